//! Giving checkpoints their orders and ids.

use std::collections::BTreeSet;

use checkpoints_core::numbering::{Direction, claim_id, orders};
use godot::classes::EditorUndoRedoManager;
use godot::prelude::*;
use rustc_hash::FxHashSet;

use super::scan::SceneScan;
use super::undo::Action;
use crate::engine::tree;
use crate::nodes::Checkpoint;
use crate::tracking::Paths;

/// The menu's entries.
pub const DIRECTIONS: [(&str, Direction); 5] = [
    ("Number Left to Right", Direction::LeftToRight),
    ("Number Right to Left", Direction::RightToLeft),
    ("Number Upward", Direction::Upward),
    ("Number Downward", Direction::Downward),
    ("Number in Tree Order", Direction::TreeOrder),
];

/// Sets each checkpoint's order, and gives an id to each that has none, as one step to undo.
pub fn number(root: &Gd<Node>, direction: Direction, history: &Gd<EditorUndoRedoManager>) {
    let checkpoints = tree::find_all::<Checkpoint>(root);
    let places: Vec<_> =
        checkpoints.iter().map(|node| node.get_global_position().to_array()).collect();
    let mut taken = BTreeSet::new();
    // A duplicated checkpoint has its original's id, and needs its own as much as one with none.
    let ids = checkpoints.iter().map(|node| node.get("checkpoint_id").to_string());
    let keeps: Vec<_> = ids.map(|id| !id.is_empty() && taken.insert(id)).collect();

    let mut action = Action::new(history, root, "Number Checkpoints");
    let numbered = checkpoints.into_iter().map(Gd::upcast).zip(orders(&places, direction));
    for ((checkpoint, order), keeps) in numbered.zip(keeps) {
        action.set(&checkpoint, "order", order);
        if !keeps {
            // Its path is the id that it has had so far, so existing saves still find it.
            let path = Paths::plain(root.clone()).path_of(&checkpoint).to_string();
            action.set(
                &checkpoint,
                "checkpoint_id",
                StringName::from(&claim_id(&path, &mut taken)),
            );
        }
    }
}

/// Gives a duplicated or pasted checkpoint the next order and an id of its own.
#[derive(Default)]
pub struct Duplicates {
    seen: FxHashSet<InstanceId>,
}

impl Duplicates {
    /// Tells whether it changed any.
    pub fn renumber(&mut self, scan: &SceneScan) -> bool {
        let is_new_scene =
            scan.root.as_ref().is_none_or(|root| self.seen.insert(root.instance_id()));
        let (new, old): (Vec<_>, Vec<_>) =
            scan.checkpoints.iter().partition(|info| self.seen.insert(info.node.instance_id()));
        let mut taken: BTreeSet<_> = old.iter().map(|info| info.id.clone()).collect();
        let (mut last, mut changed) = (scan.last_order(), false);
        for info in new.iter().filter(|info| !is_new_scene && info.node.get_owner() == scan.root) {
            let mut node = info.node.clone();
            if info.order != 0 && old.iter().any(|other| other.order == info.order) {
                last += 1;
                node.set("order", &last.to_variant());
                changed = true;
            }
            if taken.contains(&info.id) {
                node.set(
                    "checkpoint_id",
                    &StringName::from(&claim_id(&info.name, &mut taken)).to_variant(),
                );
                changed = true;
            }
        }
        changed
    }
}
