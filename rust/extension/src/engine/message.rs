//! Messages to a game's developer. Each names a node and says what to change.

use std::cell::RefCell;
use std::fmt::Display;
use std::rc::Rc;

use godot::prelude::*;
use rustc_hash::FxHashSet;

use super::Held;

/// Prints a warning that is about no node.
pub fn warn(text: impl Display) {
    godot::global::push_warning(&[format!("Checkpoints: {text}").to_variant()]);
}

/// Prints a warning about `node`.
pub fn warn_about(node: &Gd<impl Inherits<Node>>, text: impl Display) {
    warn(format_args!("{}: {text}", name_of(node)));
}

/// The warnings that were printed, so that a mistake that is met on every tick is said once.
/// Its clones share one list.
#[derive(Clone, Default)]
pub struct Warnings(Rc<RefCell<FxHashSet<Warning>>>);

#[derive(PartialEq, Eq, Hash)]
struct Warning {
    /// None for one that is said once in the whole game.
    node: Option<InstanceId>,
    text: String,
}

impl Warnings {
    /// Prints a warning about `node`, unless it was printed before.
    pub fn once(&self, node: &Gd<impl Inherits<Node>>, text: impl Display) {
        let text = text.to_string();
        let warning = Warning { node: Some(node.instance_id_unchecked()), text: text.clone() };
        let is_new = self.0.borrow_mut().insert(warning);
        if is_new {
            warn_about(node, text);
        }
    }

    /// Whether `text` comes up for the first time since the game was started.
    pub fn is_new_in_game(&self, text: &str) -> bool {
        self.0.borrow_mut().insert(Warning { node: None, text: text.to_owned() })
    }
}

/// The node's path, or its name while it has none.
pub fn name_of(node: &Gd<impl Inherits<Node>>) -> String {
    match node.alive().map(Gd::upcast::<Node>) {
        Some(node) if node.is_inside_tree() => node.get_path().to_string(),
        Some(node) => node.get_name().to_string(),
        None => "a freed node".into(),
    }
}
