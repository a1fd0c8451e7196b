//! All that is known of a game's objects. It is shared by every level, as the objects are.

use checkpoints_core::world::NodeId;
use godot::prelude::*;

use super::classes::Classes;
use super::in_memory::InMemory;
use super::keys::Keys;
use super::resources::FilePaths;

/// Between nodes and the ids by which values refer to them.
pub trait NodeIds {
    /// The id of any node.
    fn id_of(&self, node: &Gd<Node>) -> NodeId;
    /// The node that a value with this id refers to.
    fn referred_to(&self, id: &NodeId) -> Option<Gd<Node>>;
}

/// The objects that tracked variables have held.
#[derive(Default)]
pub struct Objects {
    /// The objects of the game's own classes.
    pub keys: Keys,
    /// Those classes.
    pub classes: Classes,
    /// The values that only memory can hold.
    pub in_memory: InMemory,
    /// The resources that are only referred to.
    pub files: FilePaths,
}

impl Objects {
    /// Lets go of what only this holds, as far as no restore can miss it.
    pub fn drop_unused(&self) {
        self.in_memory.drop_unused();
        self.keys.drop_unused(&self.classes);
    }

    /// A level has closed. The objects that nothing outside it holds went with it.
    pub fn level_closed(&self) {
        self.in_memory.drop_unused();
        self.keys.leave_behind(&self.classes);
    }
}
