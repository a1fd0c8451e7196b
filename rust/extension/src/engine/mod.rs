//! The engine's basics, in the forms that are safe whatever a game has done to its nodes.

pub mod browser;
mod bundle;
pub mod direct;
pub mod files;
pub mod message;
mod numbers;
mod own_class;
pub mod physics;
pub mod plain;
pub mod script;
pub mod script_text;
pub mod settings;
mod subscription;
pub mod tree;
mod uids;
pub mod version;

pub use bundle::{bundle, unique_ids};
use direct::Direct;
use godot::prelude::*;
pub use own_class::OwnClass;
pub use subscription::Subscription;

/// A node that was stored, and that the game may have freed since. Using a freed `Gd` panics.
pub trait Held<T: Inherits<Node>> {
    /// The node, unless it was freed.
    fn alive(&self) -> Option<Gd<T>>;

    /// The node, if it is in the scene tree.
    fn in_tree(&self) -> Option<Gd<T>> {
        let node = self.alive()?;
        let is_inside = Direct(&direct::upcast(&node)?).is_inside_tree();
        is_inside.then_some(node)
    }
}

impl<T: Inherits<Node>> Held<T> for Gd<T> {
    fn alive(&self) -> Option<Gd<T>> {
        direct::upcast::<T>(self)
    }
}

impl<T: Inherits<Node>> Held<T> for Option<Gd<T>> {
    fn alive(&self) -> Option<Gd<T>> {
        self.as_ref()?.alive()
    }
}

/// `node` as a `T`, if it is one.
pub fn cast<T: Inherits<Node>>(node: &Gd<impl Inherits<Node>>) -> Option<Gd<T>> {
    direct::upcast::<Node>(node)?.try_cast().ok()
}

/// Whether two handles, freed or not, are of one object.
pub fn same(a: &Gd<impl GodotClass>, b: &Gd<impl GodotClass>) -> bool {
    a.instance_id_unchecked() == b.instance_id_unchecked()
}

/// The id of the live object that `variant` holds. `Variant::object_id` panics on a freed one.
pub fn object_id(variant: &Variant) -> Option<InstanceId> {
    if variant.get_type() != VariantType::OBJECT {
        return None;
    }
    let object = variant.try_to::<Gd<Object>>().ok()?;
    Some(object.instance_id_unchecked())
}

/// Whether this is the editor, in which no game logic may run.
pub fn in_editor() -> bool {
    godot::init::is_editor_hint()
}

/// Runs `work` once the engine has finished what it is doing, when nodes and bodies may change.
pub fn defer(work: impl Fn() + 'static) {
    Callable::from_fn("checkpoints", move |_| work()).call_deferred(&[]);
}

/// A field of one of the engine's dictionaries, such as an entry of a property list.
pub fn field<T: FromGodot>(info: &VarDictionary, key: &str) -> Option<T> {
    info.get(key)?.try_to_relaxed().ok()
}
