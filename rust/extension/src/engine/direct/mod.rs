//! The getters that are called on every tracked node, called directly.
//!
//! Before each engine call, cast and clone, the bindings check the object twice and take a global lock
//! to prepare an error message. That costs several times what these getters do. Here the object is
//! checked once, and a freed node gives `None`, `false` or nothing.
//! This uses the bindings' hidden API, so Cargo.toml pins their version. Only code that runs for
//! each tracked node may use it, which `cargo xtask lint` checks.

mod method;

use godot::meta::{Element, GodotType};
use godot::prelude::*;
use godot::sys::{self, GodotFfi};
pub use method::{Class, Getter};
use method::{Method, Returned, is_alive};

use super::version;

/// A node, alive or freed, to be asked directly.
#[derive(Clone, Copy)]
pub struct Direct<'n>(pub &'n Gd<Node>);

/// Which of a node's children are counted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Children {
    /// Those that `get_children()` lists.
    Listed,
    WithInternal,
}

impl Direct<'_> {
    #[inline]
    pub fn class(self) -> Option<GString> {
        let Self(node) = self;
        static GETTER: Getter<GString> = Getter::new("Object", "get_class");
        GETTER.get(node)
    }

    /// The node's script, or null.
    #[inline]
    pub fn script(self) -> Option<Variant> {
        let Self(node) = self;
        static METHOD: Method = Method::new("Object", "get_script", 1_214_101_251);
        // SAFETY: the method takes nothing and returns a `Variant`.
        unsafe { METHOD.call(node, &[], || node.get("script")) }
    }

    #[inline]
    pub fn name(self) -> Option<StringName> {
        let Self(node) = self;
        static GETTER: Getter<StringName> = Getter::new("Node", "get_name");
        GETTER.get(node)
    }

    /// Empty unless the node is the root of a scene.
    #[inline]
    pub fn scene_file(self) -> GString {
        let Self(node) = self;
        static GETTER: Getter<GString> = Getter::new("Node", "get_scene_file_path");
        GETTER.get(node).unwrap_or_default()
    }

    /// The node's groups, without the engine's own.
    #[inline]
    pub fn groups(self) -> Option<Vec<StringName>> {
        let Self(node) = self;
        static METHOD: Method = Method::new("Node", "get_groups", 3_995_934_104);

        // SAFETY: the method takes nothing and returns an array, which is only read.
        let all: VarArray = unsafe { METHOD.call(node, &[], || untyped(&node.get_groups()))? };

        let mut groups = Vec::new();
        for group in all.iter_shared() {
            if let Ok(group) = group.try_to::<StringName>()
                && !group.begins_with("_")
            {
                groups.push(group);
            }
        }
        Some(groups)
    }

    #[inline]
    pub fn is_in_group(self, group: &StringName) -> bool {
        let Self(node) = self;
        static METHOD: Method = Method::new("Node", "is_in_group", 2_619_796_661);
        // SAFETY: the method takes a `StringName` and returns a `bool`.
        unsafe { METHOD.call(node, &[group.sys()], || node.is_in_group(group)) == Some(true) }
    }

    /// The node's process mode, and whether `_process` and `_physics_process` are on.
    #[inline]
    pub fn processing(self) -> Option<(i64, bool, bool)> {
        let Self(node) = self;
        static MODE: Method = Method::new("Node", "get_process_mode", 739_966_102);
        static PROCESS: Method = Method::new("Node", "is_processing", bool::HASH);
        static PHYSICS: Method = Method::new("Node", "is_physics_processing", bool::HASH);
        // SAFETY: the methods take nothing, and return an enum and two `bool`s. None runs a script.
        unsafe {
            Some((
                MODE.call(node, &[], || i64::from(node.get_process_mode().ord()))?,
                PROCESS.call_alive(node, &[], || node.is_processing()),
                PHYSICS.call_alive(node, &[], || node.is_physics_processing()),
            ))
        }
    }

    #[inline]
    pub fn parent(self) -> Option<Gd<Node>> {
        let Self(node) = self;
        static METHOD: Method = Method::new("Node", "get_parent", 3_160_264_692);
        // SAFETY: the method takes nothing and returns a node.
        unsafe { call_for_node(&METHOD, node, &[], || node.get_parent()) }
    }

    #[inline]
    pub fn owner(self) -> Option<Gd<Node>> {
        let Self(node) = self;
        static METHOD: Method = Method::new("Node", "get_owner", 3_160_264_692);
        // SAFETY: the method takes nothing and returns a node.
        unsafe { call_for_node(&METHOD, node, &[], || node.get_owner()) }
    }

    #[inline]
    pub fn child_count(self, which: Children) -> i64 {
        let Self(node) = self;
        static METHOD: Method = Method::new("Node", "get_child_count", 894_402_480);
        let internal = which == Children::WithInternal;
        // SAFETY: the method takes a `bool` and returns an `int`.
        let count = unsafe {
            METHOD.call(node, &[internal.sys()], || {
                node.get_child_count_ex().include_internal(internal).done().into()
            })
        };
        count.unwrap_or_default()
    }

    /// One of the listed children. The engine logs an error for an index past them.
    #[inline]
    pub fn child(self, index: i64) -> Option<Gd<Node>> {
        let Self(node) = self;
        static METHOD: Method = Method::new("Node", "get_child", 541_253_412);

        // SAFETY: the method takes an `int` and a `bool`, and returns a node.
        unsafe {
            call_for_node(&METHOD, node, &[index.sys(), false.sys()], || {
                node.get_child(index.try_into().ok()?)
            })
        }
    }

    /// `node.get(name)`.
    #[inline]
    pub fn get(self, name: &StringName) -> Option<Variant> {
        let Self(node) = self;
        static METHOD: Method = Method::new("Object", "get", 2_760_726_917);
        // SAFETY: the method takes a `StringName` and returns a `Variant`.
        unsafe { METHOD.call(node, &[name.sys()], || node.get(name)) }
    }

    /// Whether the node is neither freed nor queued for deletion.
    #[inline]
    pub fn is_staying(self) -> bool {
        let Self(node) = self;
        static METHOD: Method = Method::new("Object", "is_queued_for_deletion", bool::HASH);
        // SAFETY: the method takes nothing and returns a `bool`.
        unsafe { METHOD.call(node, &[], || node.is_queued_for_deletion()) == Some(false) }
    }

    /// The id and the size of a `CollisionShape2D`'s shape.
    #[inline]
    pub fn shape(self) -> Option<(InstanceId, Vector2)> {
        static CLASS: Class = Class::new("CollisionShape2D");
        static SHAPE: Method = Method::new("CollisionShape2D", "get_shape", 522_005_891);
        static RECT: Method = Method::new("Shape2D", "get_rect", 1_639_390_495);
        static RELEASE: Method = Method::new("RefCounted", "unreference", 2_240_911_060);
        if !self.is(&CLASS) {
            return None;
        }
        // SAFETY: the node is alive and of the class. A reference is a pointer, which fits the `i64` and starts as
        // null. The engine counts that reference, so it is released here. The node's own keeps the shape alive.
        unsafe {
            let address = SHAPE.call_on::<i64>(self.0.obj_sys(), &[])?;
            if address == 0 {
                return None;
            }
            let shape = std::ptr::with_exposed_provenance_mut(address as usize);
            let id = (sys::get_interface().object_get_instance_id)(shape);
            let rect = RECT.call_on::<Rect2>(shape, &[]);
            RELEASE.call_on::<bool>(shape, &[]);
            Some((InstanceId::try_from_i64(id.cast_signed())?, rect?.size))
        }
    }

    /// What `get_incoming_connections()` gives.
    #[inline]
    pub fn incoming_connections(self) -> VarArray {
        let Self(node) = self;
        static METHOD: Method = Method::new("Object", "get_incoming_connections", 3_995_934_104);
        // SAFETY: the method takes nothing and returns an array, which is only read.
        let connections =
            unsafe { METHOD.call(node, &[], || untyped(&node.get_incoming_connections())) };
        connections.unwrap_or_default()
    }

    #[inline]
    pub fn is_inside_tree(self) -> bool {
        let Self(node) = self;
        static GETTER: Getter<bool> = Getter::new("Node", "is_inside_tree");
        GETTER.get(node) == Some(true)
    }

    /// Those of `signals` that may have a connection, which is quicker to ask than what they are.
    pub fn connected(self, signals: &[StringName]) -> Vec<&StringName> {
        let Self(node) = self;
        static METHOD: Method = Method::new("Object", "has_connections", 2_619_796_661);
        if signals.is_empty() || !is_alive(node) {
            return Vec::new();
        }
        if !version::is_at_least(4, 4) {
            // The method is new there, and looking for it earlier logs an error.
            return signals.iter().collect();
        }

        let mut connected = Vec::new();
        for signal in signals {
            // SAFETY: the node is alive. The method takes a `StringName`, returns a `bool`, and runs no script.
            if unsafe { METHOD.call_alive(node, &[signal.sys()], || true) } {
                connected.push(signal);
            }
        }
        connected
    }

    /// Whether the node is alive, and is of `class` or of one that extends it.
    #[inline]
    pub fn is(self, class: &Class) -> bool {
        class.has(self.0)
    }

    /// What `getter` gives. None if the node is freed, or is not of the getter's class.
    #[inline]
    pub fn read<R: Returned>(self, getter: &Getter<R>) -> Option<R> {
        getter.get(self.0)
    }
}

/// Another handle of the node, as a `U`.
#[inline]
pub(super) fn upcast<U: Inherits<Node>>(node: &Gd<impl Inherits<U>>) -> Option<Gd<U>> {
    if !is_alive(node) {
        return None;
    }
    // SAFETY: the node is alive and is a `U`.
    unsafe { handle(node.obj_sys()) }
}

/// The items of a typed array, in an array of the type that a direct call gives.
fn untyped<T: Element>(array: &Array<T>) -> VarArray {
    array.iter_shared().map(|item| item.to_variant()).collect()
}

/// Calls a method that returns a node, or null.
///
/// # Safety
/// As for [`Method::call`], with a method that returns a `Node`.
#[inline]
unsafe fn call_for_node(
    method: &Method,
    node: &Gd<Node>,
    arguments: &[sys::GDExtensionConstTypePtr],
    ordinary_call: impl FnOnce() -> Option<Gd<Node>>,
) -> Option<Gd<Node>> {
    // SAFETY: the caller's promise. A pointer fits the `i64`, which is little-endian and starts as 0.
    let address = unsafe { method.call(node, arguments, || address_of(ordinary_call()))? };
    if address == 0 {
        return None;
    }
    // SAFETY: the engine has just returned this node.
    unsafe { handle(std::ptr::with_exposed_provenance_mut(address as usize)) }
}

/// A node as a direct call returns it, which is 0 for none.
fn address_of(node: Option<Gd<Node>>) -> i64 {
    node.map_or(0, |node| node.obj_sys().expose_provenance() as i64)
}

/// The handle of the node at a pointer.
///
/// # Safety
/// `node` must point to a live `T`.
#[inline]
unsafe fn handle<T: Inherits<Node>>(node: sys::GDExtensionObjectPtr) -> Option<Gd<T>> {
    // SAFETY: the caller's promise. Nodes have no reference count to raise.
    Gd::try_from_ffi(unsafe { GodotFfi::new_from_sys(node.cast_const().cast()) }).ok()
}
