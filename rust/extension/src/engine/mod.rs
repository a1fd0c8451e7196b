//! The engine's basics, in the forms that are safe whatever a game has done to its nodes.

pub mod browser;
pub mod direct;
pub mod files;
pub mod message;
mod numbers;
pub mod physics;
pub mod plain;
pub mod script;
mod subscription;
pub mod tree;

use godot::prelude::*;
pub use subscription::Subscription;

/// A node that was stored, and that the game may have freed since. Using a freed `Gd` panics.
pub trait Held<T: Inherits<Node>> {
    /// The node, unless it was freed.
    fn alive(&self) -> Option<Gd<T>>;

    /// The node, if it is in the scene tree.
    fn in_tree(&self) -> Option<Gd<T>> {
        self.alive().filter(|node| node.upcast_ref::<Node>().is_inside_tree())
    }
}

impl<T: Inherits<Node>> Held<T> for Gd<T> {
    fn alive(&self) -> Option<Gd<T>> {
        self.is_instance_valid().then(|| self.clone())
    }
}

impl<T: Inherits<Node>> Held<T> for Option<Gd<T>> {
    fn alive(&self) -> Option<Gd<T>> {
        self.as_ref()?.alive()
    }
}

/// `node` as a `T`, if it is one.
pub fn cast<T: Inherits<Node>>(node: &Gd<impl Inherits<Node>>) -> Option<Gd<T>> {
    node.alive()?.upcast::<Node>().try_cast().ok()
}

/// Whether two handles, freed or not, are of one object.
pub fn same(a: &Gd<impl GodotClass>, b: &Gd<impl GodotClass>) -> bool {
    a.instance_id_unchecked() == b.instance_id_unchecked()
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
