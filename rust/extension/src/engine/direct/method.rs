//! Calling one of the engine's methods through its pointer.

use std::marker::PhantomData;
use std::sync::OnceLock;

use godot::prelude::*;
use godot::sys::{self, GodotFfi};

/// `is_instance_valid()`, which the bindings ask through a slower utility function.
#[inline]
pub(super) fn is_alive(node: &Gd<impl GodotClass>) -> bool {
    let id = node.instance_id_unchecked().to_i64().cast_unsigned();
    // SAFETY: the engine is running, and takes any number.
    unsafe { !(sys::get_interface().object_get_instance_from_id)(id).is_null() }
}

/// An engine method, by its hash in API 4.3. It is looked up at its first call.
pub(super) struct Method {
    class: &'static str,
    name: &'static str,
    hash: i64,
    /// The address of its method bind, or 0 in an engine that lacks it.
    bind: OnceLock<usize>,
}

impl Method {
    pub const fn new(class: &'static str, name: &'static str, hash: i64) -> Self {
        Self { class, name, hash, bind: OnceLock::new() }
    }

    /// None if `node` is freed.
    ///
    /// # Safety
    /// `node` must be of the method's class. `arguments` and `R` must be as the method declares them.
    #[inline]
    pub unsafe fn call<R: GodotFfi + Default>(
        &self,
        node: &Gd<Node>,
        arguments: &[sys::GDExtensionConstTypePtr],
        ordinary_call: impl FnOnce() -> R,
    ) -> Option<R> {
        // SAFETY: the caller's promise, and the node is alive.
        is_alive(node).then(|| unsafe { self.call_alive(node, arguments, ordinary_call) })
    }

    /// `ordinary_call` stands in where the engine lacks the method.
    ///
    /// # Safety
    /// As for [`Self::call`], and `node` must be alive.
    #[inline]
    pub unsafe fn call_alive<R: GodotFfi + Default>(
        &self,
        node: &Gd<Node>,
        arguments: &[sys::GDExtensionConstTypePtr],
        ordinary_call: impl FnOnce() -> R,
    ) -> R {
        // SAFETY: the caller's promise.
        unsafe { self.call_on(node.obj_sys(), arguments) }.unwrap_or_else(ordinary_call)
    }

    /// None in an engine that lacks the method.
    ///
    /// # Safety
    /// `object` must be alive and of the method's class. `arguments` and `R` must be as the method declares them.
    #[inline]
    pub unsafe fn call_on<R: GodotFfi + Default>(
        &self,
        object: sys::GDExtensionObjectPtr,
        arguments: &[sys::GDExtensionConstTypePtr],
    ) -> Option<R> {
        let bind = match self.bind.get_or_init(|| self.find()) {
            0 => return None,
            &address => std::ptr::with_exposed_provenance(address),
        };
        let mut result = R::default();
        // SAFETY: the caller's promise. The engine assigns to `result`, which is initialised.
        unsafe {
            let call = sys::get_interface().object_method_bind_ptrcall;
            call(bind, object, arguments.as_ptr(), result.sys_mut());
        }
        Some(result)
    }

    fn find(&self) -> usize {
        let (class, name) = (StringName::from(self.class), StringName::from(self.name));
        // SAFETY: the engine is running, and both names outlive the call.
        unsafe {
            let find = sys::get_interface().classdb_get_method_bind;
            find(class.string_sys(), name.string_sys(), self.hash).expose_provenance()
        }
    }
}

/// One of the engine's own classes. `is_class()` and the bindings' casts compare names instead.
pub struct Class {
    name: &'static str,
    tag: OnceLock<usize>,
}

impl Class {
    /// An extension's class will not do: the engine gives it the tag of its base class.
    pub const fn new(name: &'static str) -> Self {
        Self { name, tag: OnceLock::new() }
    }

    /// Whether `node` is alive, and is of this class or of one that extends it.
    #[inline]
    pub(super) fn has(&self, node: &Gd<Node>) -> bool {
        // SAFETY: the engine is running, the name outlives the call, and the node is alive.
        unsafe {
            let engine = sys::get_interface();
            let find = || {
                let name = StringName::from(self.name);
                (engine.classdb_get_class_tag)(name.string_sys()).expose_provenance()
            };
            let tag = std::ptr::with_exposed_provenance_mut(*self.tag.get_or_init(find));
            is_alive(node) && !(engine.object_cast_to)(node.obj_sys(), tag).is_null()
        }
    }
}

/// A constant getter of one of the engine's classes. `Object.get()` would first look the property up
/// in the node's script and in each of its classes.
pub struct Getter<R> {
    class: Class,
    method: Method,
    returns: PhantomData<fn() -> R>,
}

impl<R: Returned> Getter<R> {
    pub const fn new(class: &'static str, name: &'static str) -> Self {
        let method = Method::new(class, name, R::HASH);
        Self { class: Class::new(class), method, returns: PhantomData }
    }

    /// None if the node is freed, or is not of the class.
    #[inline]
    pub(super) fn get(&self, node: &Gd<Node>) -> Option<R> {
        let by_name = || {
            let result = node.clone().try_call(self.method.name, &[]).ok();
            result.and_then(|result| result.try_to().ok()).unwrap_or_default()
        };
        // SAFETY: the node is alive and of the class, and the hash stands for the signature.
        self.class.has(node).then(|| unsafe { self.method.call_alive(node, &[], by_name) })
    }
}

/// What a [`Getter`] can return.
///
/// # Safety
/// `HASH` must be that of `Self method() const`. A method's hash is made from its signature alone.
pub unsafe trait Returned: GodotFfi + FromGodot + Default {
    const HASH: i64;
}

// SAFETY: as `Node.is_processing` has it.
unsafe impl Returned for bool {
    const HASH: i64 = 36_873_697;
}

// SAFETY: as `CanvasItem.get_z_index` has it.
unsafe impl Returned for i64 {
    const HASH: i64 = 3_905_245_786;
}

// SAFETY: as `Timer.get_time_left` has it.
unsafe impl Returned for f64 {
    const HASH: i64 = 1_740_695_150;
}

// SAFETY: as `Node2D.get_position` has it.
unsafe impl Returned for Vector2 {
    const HASH: i64 = 3_341_600_327;
}

// SAFETY: as `CanvasItem.get_modulate` has it.
unsafe impl Returned for Color {
    const HASH: i64 = 3_444_240_500;
}

// SAFETY: as `CanvasItem.get_transform` has it.
unsafe impl Returned for Transform2D {
    const HASH: i64 = 3_814_499_831;
}

// SAFETY: as `Node.get_name` has it.
unsafe impl Returned for StringName {
    const HASH: i64 = 2_002_593_661;
}

// SAFETY: as `Object.get_class` has it.
unsafe impl Returned for GString {
    const HASH: i64 = 201_670_096;
}
