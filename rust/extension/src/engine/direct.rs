//! The getters that are called on every tracked node, called directly.
//!
//! Before each engine call the bindings check the object twice and take a global lock to prepare an
//! error message. That costs more than these getters do. Here the object is checked once.

use std::sync::LazyLock;

use godot::prelude::*;
use godot::sys::{self, GodotFfi};

/// An engine method. The hashes are those of API 4.3, which every later engine still answers to.
struct Method(sys::GDExtensionMethodBindPtr);

// SAFETY: a method bind is immutable, and lives as long as the engine.
unsafe impl Send for Method {}
// SAFETY: as above.
unsafe impl Sync for Method {}

static GET: LazyLock<Method> = LazyLock::new(|| Method::find("Object", "get", 2_760_726_917));
static IS_QUEUED: LazyLock<Method> =
    LazyLock::new(|| Method::find("Object", "is_queued_for_deletion", 36_873_697));
static IS_VISIBLE: LazyLock<Method> =
    LazyLock::new(|| Method::find("CanvasItem", "is_visible", 36_873_697));
static GET_TRANSFORM: LazyLock<Method> =
    LazyLock::new(|| Method::find("CanvasItem", "get_transform", 3_814_499_831));
static GET_CLASS: LazyLock<Method> =
    LazyLock::new(|| Method::find("Object", "get_class", 201_670_096));
static GET_SCRIPT: LazyLock<Method> =
    LazyLock::new(|| Method::find("Object", "get_script", 1_214_101_251));
static GET_NAME: LazyLock<Method> =
    LazyLock::new(|| Method::find("Node", "get_name", 2_002_593_661));
static GET_GROUPS: LazyLock<Method> =
    LazyLock::new(|| Method::find("Node", "get_groups", 3_995_934_104));
static GET_PARENT: LazyLock<Method> =
    LazyLock::new(|| Method::find("Node", "get_parent", 3_160_264_692));
static GET_OWNER: LazyLock<Method> =
    LazyLock::new(|| Method::find("Node", "get_owner", 3_160_264_692));

/// The node's class, or none if it is freed.
#[inline]
pub fn class(node: &Gd<Node>) -> Option<GString> {
    // SAFETY: the node is alive, and the method takes nothing and returns a `String`.
    node.is_instance_valid().then(|| unsafe { GET_CLASS.call(node.obj_sys(), &[]) })
}

/// The node's script or null, or none if the node is freed.
#[inline]
pub fn script(node: &Gd<Node>) -> Option<Variant> {
    // SAFETY: the node is alive, and the method takes nothing and returns a `Variant`.
    node.is_instance_valid().then(|| unsafe { GET_SCRIPT.call(node.obj_sys(), &[]) })
}

/// The node's name, or none if it is freed.
#[inline]
pub fn name(node: &Gd<Node>) -> Option<StringName> {
    // SAFETY: the node is alive, and the method takes nothing and returns a `StringName`.
    node.is_instance_valid().then(|| unsafe { GET_NAME.call(node.obj_sys(), &[]) })
}

/// The node's groups, or none if it is freed.
#[inline]
pub fn groups(node: &Gd<Node>) -> Option<Array<StringName>> {
    // SAFETY: the node is alive, and the method takes nothing and returns an array of this type.
    node.is_instance_valid().then(|| unsafe { GET_GROUPS.call(node.obj_sys(), &[]) })
}

/// The addresses of the node's parent and owner, to tell if they are those of the node before it.
#[inline]
pub fn parent_and_owner(node: &Gd<Node>) -> Option<[i64; 2]> {
    // SAFETY: the node is alive. Each method takes nothing and returns a pointer, which fits.
    node.is_instance_valid().then(|| unsafe {
        [GET_PARENT.call(node.obj_sys(), &[]), GET_OWNER.call(node.obj_sys(), &[])]
    })
}

/// `node.get(name)`, or none if the node is freed.
#[inline]
pub fn get(node: &Gd<Node>, name: &StringName) -> Option<Variant> {
    // SAFETY: the node is alive, and the method takes a `StringName` and returns a `Variant`.
    node.is_instance_valid().then(|| unsafe { GET.call(node.obj_sys(), &[name.sys()]) })
}

/// Whether the node is neither freed nor queued for deletion.
#[inline]
pub fn is_staying(node: &Gd<Node>) -> bool {
    // SAFETY: the node is alive, and the method takes nothing and returns a `bool`.
    node.is_instance_valid() && !unsafe { IS_QUEUED.call::<bool>(node.obj_sys(), &[]) }
}

/// The node's local transform and its visibility, or none if it is freed.
#[inline]
pub fn placement(node: &Gd<Node2D>) -> Option<(Transform2D, bool)> {
    // SAFETY: the node is alive and a `CanvasItem`. Neither method runs a script, so the first
    // cannot free it. They take nothing, and return a `Transform2D` and a `bool`.
    node.is_instance_valid().then(|| unsafe {
        (GET_TRANSFORM.call(node.obj_sys(), &[]), IS_VISIBLE.call(node.obj_sys(), &[]))
    })
}

impl Method {
    fn find(class: &str, name: &str, hash: i64) -> Self {
        let (class, name) = (StringName::from(class), StringName::from(name));
        // SAFETY: the engine is running, and both names outlive the call.
        Self(unsafe {
            (sys::get_interface().classdb_get_method_bind)(
                class.string_sys(),
                name.string_sys(),
                hash,
            )
        })
    }

    /// # Safety
    /// `object` must be alive and of the method's class. `arguments` and `R` must be as the method
    /// declares them.
    #[inline]
    unsafe fn call<R: GodotFfi + Default>(
        &self,
        object: sys::GDExtensionObjectPtr,
        arguments: &[sys::GDExtensionConstTypePtr],
    ) -> R {
        let mut result = R::default();
        // SAFETY: the caller's promise. The engine assigns to `result`, which is initialised.
        unsafe {
            let call = sys::get_interface().object_method_bind_ptrcall;
            call(self.0, object, arguments.as_ptr(), result.sys_mut());
        }
        result
    }
}
