//! Which nodes `SCOPE_EVERYTHING` covers, and how.

use std::rc::Rc;

use godot::prelude::*;
use rustc_hash::FxHashSet;

use super::tracker::Tracker;
use crate::engine::direct::Direct;
use crate::engine::{OwnClass, same, tree};

/// Nodes in this group are left alone, with all under them.
pub const IGNORE_GROUP: &str = "checkpoint_ignore";

/// The nodes that one tracker of everything covers.
pub struct Coverage {
    target: Gd<Node>,
    /// The targets of other trackers.
    taken: FxHashSet<InstanceId>,
    /// The nodes whose children other trackers cover.
    taken_parents: FxHashSet<InstanceId>,
    ignore_group: StringName,
    /// The classes that are left alone, though not those that extend them.
    exact_classes: [GString; 3],
    /// A checkpoint's children are left alone, since its look follows its progress.
    checkpoint_class: GString,
}

impl Coverage {
    /// The coverage of `target`, which leaves out what the other `trackers` have taken.
    pub fn new(target: Gd<Node>, trackers: &[Rc<dyn Tracker>], players: &[InstanceId]) -> Self {
        let mut taken = FxHashSet::default();
        let mut taken_parents = FxHashSet::default();
        for tracker in trackers {
            let Some(other) = tracker.target() else { continue };
            let other = other.instance_id();
            if other == target.instance_id() {
                continue;
            }

            // A tracker of a player's health, say, does not take the rest of that player.
            if tracker.covers_children() {
                taken_parents.insert(other);
            } else if tracker.covers_everything() || !players.contains(&other) {
                taken.insert(other);
            }
        }

        Self {
            target,
            taken,
            taken_parents,
            ignore_group: IGNORE_GROUP.into(),
            exact_classes: [
                OwnClass::Manager.name(),
                OwnClass::Tracker.name(),
                OwnClass::Indicator.name(),
            ],
            checkpoint_class: OwnClass::Checkpoint.name(),
        }
    }

    /// The target and all that it covers under it, parents first.
    pub fn all(&self) -> Vec<Gd<Node>> {
        tree::family_where(&self.target, |node| self.enters(node))
    }

    /// Whether it covers `node` as one of those under the target.
    pub fn covers(&self, node: &Gd<Node>) -> bool {
        if same(node, &self.target) || !tree::contains(&self.target, node) {
            return false;
        }
        let mut below_target = tree::lineage(node).take_while(|step| !same(step, &self.target));
        below_target.all(|step| self.enters(&step))
    }

    /// Whether it covers `node`, given that it covers its parent.
    fn enters(&self, node: &Gd<Node>) -> bool {
        !self.taken.contains(&node.instance_id_unchecked())
            && !Direct(node).is_in_group(&self.ignore_group)
            && Direct(node).class().is_some_and(|class| !self.exact_classes.contains(&class))
            && Direct(node).parent().is_some_and(|parent| self.allows_children_of(&parent))
            && !tree::is_internal(node)
    }

    fn allows_children_of(&self, parent: &Gd<Node>) -> bool {
        !self.taken_parents.contains(&parent.instance_id_unchecked())
            && Direct(parent).class().is_some_and(|class| class != self.checkpoint_class)
    }
}

/// Whether a node that has entered the tree is under `target`, and outside the group that is left
/// alone.
pub fn is_watched(target: &Gd<Node>, node: &Gd<Node>, ignore_group: &StringName) -> bool {
    for step in tree::lineage(node) {
        if same(&step, target) {
            return !same(node, target);
        }
        if Direct(&step).is_in_group(ignore_group) {
            return false;
        }
    }
    false
}
