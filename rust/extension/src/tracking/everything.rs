//! Which nodes `SCOPE_EVERYTHING` covers, and how.

use godot::prelude::*;
use rustc_hash::FxHashSet;

use super::Tracker;
use crate::engine::{same, tree};

/// Nodes in this group are left alone, with all under them.
pub const IGNORE_GROUP: &str = "checkpoint_ignore";

const LEFT_ALONE: [&str; 7] = [
    "Camera2D",
    "AudioStreamPlayer",
    "AudioStreamPlayer2D",
    "Node3D",
    "CheckpointManager",
    "CheckpointTracker",
    "CheckpointIndicator",
];

/// What one such tracker covers.
pub struct Coverage {
    target: Gd<Node>,
    /// The targets of other trackers.
    taken: FxHashSet<InstanceId>,
    /// The nodes whose children other trackers cover.
    taken_parents: FxHashSet<InstanceId>,
}

impl Coverage {
    pub fn new<'a>(target: Gd<Node>, trackers: impl Iterator<Item = &'a dyn Tracker>) -> Self {
        let (mut taken, mut taken_parents) = <(FxHashSet<_>, FxHashSet<_>)>::default();
        for tracker in trackers {
            let list = if tracker.covers_children() { &mut taken_parents } else { &mut taken };
            list.extend(
                tracker
                    .target()
                    .filter(|other| !same(other, &target))
                    .map(|other| other.instance_id()),
            );
        }
        Self { target, taken, taken_parents }
    }

    /// The target and all that it covers under it, parents first.
    pub fn all(&self) -> Vec<Gd<Node>> {
        tree::family_where(&self.target, |node| self.enters(node))
    }

    pub fn covers(&self, node: &Gd<Node>) -> bool {
        self.target.is_ancestor_of(node)
            && tree::lineage(node)
                .take_while(|step| !same(step, &self.target))
                .all(|step| self.enters(&step))
    }

    fn enters(&self, node: &Gd<Node>) -> bool {
        // A checkpoint's look follows its progress.
        let is_free = |parent: Gd<Node>| {
            !self.taken_parents.contains(&parent.instance_id()) && !parent.is_class("Checkpoint")
        };
        let class = node.get_class();
        !self.taken.contains(&node.instance_id())
            && !node.is_in_group(IGNORE_GROUP)
            && !LEFT_ALONE.iter().any(|left| class == *left)
            && node.get_parent().is_some_and(is_free)
            && !tree::is_internal(node)
    }
}

/// Whether a node is part of a HUD, a menu or a fade.
pub fn is_interface(node: &Gd<Node>) -> bool {
    tree::lineage(node).any(|step| step.is_class("CanvasLayer"))
}
