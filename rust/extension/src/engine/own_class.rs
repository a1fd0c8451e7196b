//! Telling this extension's own nodes from a game's, in the layers below the one that defines them.

use std::sync::OnceLock;

use godot::meta::ClassId;
use godot::prelude::*;

/// What one of this extension's node classes is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OwnClass {
    /// It runs a level.
    Manager,
    /// It asks for other nodes to be tracked.
    Tracker,
    /// It shows a level's state.
    Indicator,
    /// A checkpoint.
    Checkpoint,
    /// A pickup that counts itself.
    Pickup,
    /// A door.
    Door,
    /// A hazard.
    Hazard,
}

static CLASSES: OnceLock<Vec<(OwnClass, ClassId)>> = OnceLock::new();

impl OwnClass {
    /// Says which class each is. The layer that defines them calls this as the extension loads.
    pub fn register(classes: Vec<(Self, ClassId)>) {
        let _ = CLASSES.set(classes);
    }

    /// What `get_class()` gives for such a node.
    pub fn name(self) -> GString {
        let Some(classes) = CLASSES.get() else { return GString::new() };
        match classes.iter().find(|(own, _)| *own == self) {
            Some((_, class)) => class.to_gstring(),
            None => GString::new(),
        }
    }

    /// Whether `node`, which must be alive, is of this class.
    pub fn has(self, node: &Gd<Node>) -> bool {
        node.get_class() == self.name()
    }
}
