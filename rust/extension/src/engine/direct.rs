//! The getters that are called on every tracked node, called directly.
//!
//! Before each engine call the bindings check the object twice and take a global lock to prepare an
//! error message. That costs more than these getters do. Here the object is checked once.
//! This uses the bindings' hidden API, so Cargo.toml pins their version.

use std::marker::PhantomData;
use std::sync::LazyLock;

use godot::init::GdextBuild;
use godot::prelude::*;
use godot::sys::{self, GodotFfi};

/// An engine method, by its hash in API 4.3. It is null in an engine that lacks it, and the bindings'
/// ordinary call is then made.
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

static GET_PROCESS_MODE: LazyLock<Method> =
    LazyLock::new(|| Method::find("Node", "get_process_mode", 739_966_102));
static IS_PROCESSING: LazyLock<Method> =
    LazyLock::new(|| Method::find("Node", "is_processing", 36_873_697));
static IS_PHYSICS_PROCESSING: LazyLock<Method> =
    LazyLock::new(|| Method::find("Node", "is_physics_processing", 36_873_697));

/// It came with Godot 4.4.
static HAS_CONNECTIONS: LazyLock<Method> = LazyLock::new(|| match GdextBuild::since_api("4.4") {
    true => Method::find("Object", "has_connections", 2_619_796_661),
    false => Method(std::ptr::null()),
});

/// The node's class, or none if it is freed.
#[inline]
pub fn class(node: &Gd<Node>) -> Option<GString> {
    // SAFETY: the method takes nothing and returns a `String`.
    unsafe { GET_CLASS.call(node, &[], || node.get_class()) }
}

/// The node's script or null, or none if the node is freed.
#[inline]
pub fn script(node: &Gd<Node>) -> Option<Variant> {
    // SAFETY: the method takes nothing and returns a `Variant`.
    unsafe { GET_SCRIPT.call(node, &[], || node.get("script")) }
}

/// The node's name, or none if it is freed.
#[inline]
pub fn name(node: &Gd<Node>) -> Option<StringName> {
    // SAFETY: the method takes nothing and returns a `StringName`.
    unsafe { GET_NAME.call(node, &[], || node.get_name()) }
}

/// The node's groups without the engine's own, or none if it is freed.
#[inline]
pub fn groups(node: &Gd<Node>) -> Option<Vec<StringName>> {
    let ordinary = || node.get_groups().iter_shared().map(|group| group.to_variant()).collect();
    // SAFETY: the method takes nothing and returns an array, which is only read.
    let all: VarArray = unsafe { GET_GROUPS.call(node, &[], ordinary)? };
    let names = all.iter_shared().filter_map(|group| group.try_to::<StringName>().ok());
    Some(names.filter(|group| !group.begins_with("_")).collect())
}

/// The node's process mode and whether `_process` and `_physics_process` are on, or none if it is freed.
#[inline]
pub fn processing(node: &Gd<Node>) -> Option<(i64, bool, bool)> {
    // SAFETY: the methods take nothing, and return an enum and two `bool`s. None runs a script.
    unsafe {
        Some((
            GET_PROCESS_MODE.call(node, &[], || i64::from(node.get_process_mode().ord()))?,
            IS_PROCESSING.call_alive(node, &[], || node.is_processing()),
            IS_PHYSICS_PROCESSING.call_alive(node, &[], || node.is_physics_processing()),
        ))
    }
}

/// The addresses of the node's parent and owner, to tell if they are those of the node before it.
#[inline]
pub fn parent_and_owner(node: &Gd<Node>) -> Option<[i64; 2]> {
    let address = |other: Option<Gd<Node>>| other.map_or(0, |other| other.obj_sys() as i64);
    // SAFETY: each method takes nothing and returns a pointer, which fits.
    unsafe {
        Some([
            GET_PARENT.call(node, &[], || address(node.get_parent()))?,
            GET_OWNER.call(node, &[], || address(node.get_owner()))?,
        ])
    }
}

/// `node.get(name)`, or none if the node is freed.
#[inline]
pub fn get(node: &Gd<Node>, name: &StringName) -> Option<Variant> {
    // SAFETY: the method takes a `StringName` and returns a `Variant`.
    unsafe { GET.call(node, &[name.sys()], || node.get(name)) }
}

/// Whether the node is neither freed nor queued for deletion.
#[inline]
pub fn is_staying(node: &Gd<Node>) -> bool {
    // SAFETY: the method takes nothing and returns a `bool`.
    unsafe { IS_QUEUED.call(node, &[], || node.is_queued_for_deletion()) == Some(false) }
}

/// False if nothing is connected to the node's signal, which is quicker to ask than what is.
#[inline]
pub fn may_have_connections(node: &Gd<Node>, signal: &StringName) -> bool {
    // SAFETY: the method takes a `StringName` and returns a `bool`.
    unsafe { HAS_CONNECTIONS.call(node, &[signal.sys()], || true) == Some(true) }
}

/// The node's local transform and its visibility, or none if it is freed.
#[inline]
pub fn placement(node: &Gd<Node2D>) -> Option<(Transform2D, bool)> {
    // SAFETY: the node is a `CanvasItem`. The methods take nothing, and return a `Transform2D` and a
    // `bool`. Neither runs a script, so the first cannot free the node.
    unsafe {
        let transform = GET_TRANSFORM.call(node, &[], || node.get_transform())?;
        Some((transform, IS_VISIBLE.call_alive(node, &[], || node.is_visible())))
    }
}

/// A constant getter of one of the engine's classes. `Object.get()` first looks the name up in the
/// node's script and in each of its classes, which takes ten times as long as the getter does.
pub struct Getter<R> {
    method: Method,
    class_tag: usize,
    returns: PhantomData<fn() -> R>,
}

/// What a [`Getter`] can return.
///
/// # Safety
/// The engine must return `Self` from every method with this hash, and take no arguments.
pub unsafe trait Returned: GodotFfi + Default {
    /// A method's hash is made from its signature alone.
    const HASH: i64;
}

// SAFETY: each is the hash of `T method() const` in the engine's API.
unsafe impl Returned for bool {
    const HASH: i64 = 36_873_697;
}
// SAFETY: as above.
unsafe impl Returned for i64 {
    const HASH: i64 = 3_905_245_786;
}
// SAFETY: as above.
unsafe impl Returned for f64 {
    const HASH: i64 = 1_740_695_150;
}
// SAFETY: as above.
unsafe impl Returned for Vector2 {
    const HASH: i64 = 3_341_600_327;
}
// SAFETY: as above.
unsafe impl Returned for Color {
    const HASH: i64 = 3_444_240_500;
}

impl<R: Returned> Getter<R> {
    /// None if the class has no such method.
    pub fn find(class: &str, name: &str) -> Option<Self> {
        let (method, class) = (Method::find(class, name, R::HASH), StringName::from(class));
        // SAFETY: the engine is running, and the name outlives the call.
        let tag = unsafe { (sys::get_interface().classdb_get_class_tag)(class.string_sys()) };
        let (class_tag, returns) = (tag.expose_provenance(), PhantomData);
        (!method.0.is_null()).then_some(Self { method, class_tag, returns })
    }

    /// None if the node is freed, or is not of the class.
    #[inline]
    pub fn get(&self, node: &Gd<Node>) -> Option<R> {
        let tag = std::ptr::with_exposed_provenance_mut(self.class_tag);
        // SAFETY: the node is alive when it is cast, and of the method's class when that is called.
        unsafe {
            let is_of_class = node.is_instance_valid()
                && !(sys::get_interface().object_cast_to)(node.obj_sys(), tag).is_null();
            is_of_class.then(|| self.method.call_alive(node, &[], R::default))
        }
    }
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

    /// None if `object` is freed.
    ///
    /// # Safety
    /// `object` must be of the method's class. `arguments` and `R` must be as the method declares them.
    #[inline]
    unsafe fn call<T: GodotClass, R: GodotFfi + Default>(
        &self,
        object: &Gd<T>,
        arguments: &[sys::GDExtensionConstTypePtr],
        ordinary_call: impl FnOnce() -> R,
    ) -> Option<R> {
        // SAFETY: the caller's promise, and the object is alive.
        object
            .is_instance_valid()
            .then(|| unsafe { self.call_alive(object, arguments, ordinary_call) })
    }

    /// # Safety
    /// As for [`Self::call`], and `object` must be alive.
    #[inline]
    unsafe fn call_alive<T: GodotClass, R: GodotFfi + Default>(
        &self,
        object: &Gd<T>,
        arguments: &[sys::GDExtensionConstTypePtr],
        ordinary_call: impl FnOnce() -> R,
    ) -> R {
        if self.0.is_null() {
            return ordinary_call();
        }
        let mut result = R::default();
        // SAFETY: the caller's promise. The engine assigns to `result`, which is initialised.
        unsafe {
            let call = sys::get_interface().object_method_bind_ptrcall;
            call(self.0, object.obj_sys(), arguments.as_ptr(), result.sys_mut());
        }
        result
    }
}
