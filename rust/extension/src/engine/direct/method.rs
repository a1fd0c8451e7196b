//! Calling one of the engine's methods through its pointer.

use std::marker::PhantomData;
use std::sync::OnceLock;

use godot::prelude::*;
use godot::sys::{self, GodotFfi};

use crate::engine::version;

/// `is_instance_valid()`, which the bindings ask through a slower utility function.
#[inline]
pub(super) fn is_alive(node: &Gd<impl GodotClass>) -> bool {
    let id = node.instance_id_unchecked().to_i64().cast_unsigned();
    // SAFETY: the engine is running, and takes any number.
    unsafe { !(sys::get_interface().object_get_instance_from_id)(id).is_null() }
}

/// An engine method, by the hash of its signature. It is looked up at its first call.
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

    /// Calls it on `node`. None if that is freed.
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
        if !is_alive(node) {
            return None;
        }
        // SAFETY: the caller's promise, and the node is alive.
        Some(unsafe { self.call_alive(node, arguments, ordinary_call) })
    }

    /// Calls it on a live node. `ordinary_call` stands in where the engine lacks the method.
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

    /// Calls it on any object. None in an engine that lacks the method.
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
        let class = StringName::from(self.class);
        let name = StringName::from(self.name);
        // SAFETY: the engine is running, and both names outlive the call.
        unsafe {
            let find = sys::get_interface().classdb_get_method_bind;
            find(class.string_sys(), name.string_sys(), self.hash).expose_provenance()
        }
    }
}

/// One of the engine's own classes, which a node is tested for faster than by the bindings' casts.
pub struct Class {
    name: &'static str,
    /// What stands for the class before Godot 4.7.
    tag: OnceLock<usize>,
    /// What stands for it since.
    string_name: OnceLock<StringName>,
}

impl Class {
    /// An extension's class will not do: the engine gives it the tag of its base class.
    pub const fn new(name: &'static str) -> Self {
        Self { name, tag: OnceLock::new(), string_name: OnceLock::new() }
    }

    /// Whether `node` is alive, and is of this class or of one that extends it.
    #[inline]
    pub(super) fn has(&self, node: &Gd<Node>) -> bool {
        if !is_alive(node) {
            return false;
        }
        // Godot 4.7 deprecates tags. Before it, `is_class()` compares the text of each class's name.
        // SAFETY: the node is alive.
        unsafe {
            if version::is_at_least(4, 7) { self.has_by_name(node) } else { self.has_by_tag(node) }
        }
    }

    /// # Safety
    /// `node` must be alive.
    #[inline]
    unsafe fn has_by_name(&self, node: &Gd<Node>) -> bool {
        static METHOD: Method = Method::new("Object", "is_class", 2_619_796_661);
        let name = self.string_name.get_or_init(|| StringName::from(self.name));
        // SAFETY: the caller's promise. Since 4.7 the method takes a `StringName`, and returns a `bool`.
        unsafe { METHOD.call_alive(node, &[name.sys()], || node.is_class(self.name)) }
    }

    /// # Safety
    /// `node` must be alive.
    #[inline]
    unsafe fn has_by_tag(&self, node: &Gd<Node>) -> bool {
        let tag = std::ptr::with_exposed_provenance_mut(*self.tag.get_or_init(|| self.find_tag()));
        // SAFETY: the caller's promise, and the tag is the engine's own.
        unsafe { !(sys::get_interface().object_cast_to)(node.obj_sys(), tag).is_null() }
    }

    fn find_tag(&self) -> usize {
        let name = StringName::from(self.name);
        // SAFETY: the engine is running, and the name outlives the call.
        let tag = unsafe { (sys::get_interface().classdb_get_class_tag)(name.string_sys()) };
        tag.expose_provenance()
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
        if !self.class.has(node) {
            return None;
        }
        // SAFETY: the node is alive and of the class, and the hash stands for the signature.
        Some(unsafe { self.method.call_alive(node, &[], || self.get_by_name(node)) })
    }

    /// The slow way, for an engine in which the getter has another signature.
    fn get_by_name(&self, node: &Gd<Node>) -> R {
        match node.clone().try_call(self.method.name, &[]) {
            Ok(result) => result.try_to().unwrap_or_default(),
            Err(_) => R::default(),
        }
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
