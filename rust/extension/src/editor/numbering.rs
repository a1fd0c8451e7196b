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
    let mut action = Action::new(history, root, "Number Checkpoints");
    for (checkpoint, order) in checkpoints.iter().zip(orders(&places, direction)) {
        action.set(&checkpoint.clone().upcast(), "order", order);
    }
    give_missing_ids(root, checkpoints, &mut action);
}

fn give_missing_ids(root: &Gd<Node>, checkpoints: Vec<Gd<Checkpoint>>, action: &mut Action) {
    // All ids that stay must be known before the first new one is chosen.
    let mut taken = BTreeSet::new();
    let mut without_id = Vec::new();
    for checkpoint in checkpoints {
        // A duplicated checkpoint has its original's id, and needs its own as much as one with none.
        let id = checkpoint.get("checkpoint_id").to_string();
        if id.is_empty() || !taken.insert(id) {
            without_id.push(checkpoint.upcast::<Node>());
        }
    }

    for checkpoint in without_id {
        // Its path is the id that it has had so far, so existing saves still find it.
        let path = Paths::plain(root.clone()).path_of(&checkpoint).to_string();
        let id = claim_id(&path, &mut taken);
        action.set(&checkpoint, "checkpoint_id", StringName::from(&id));
    }
}

/// Gives a duplicated or pasted checkpoint the next order and an id of its own.
#[derive(Default)]
pub struct Duplicates {
    /// The scene roots and the checkpoints of all earlier scans.
    seen: FxHashSet<InstanceId>,
}

impl Duplicates {
    /// Renumbers the checkpoints that are new in `scan`, and tells whether it changed any.
    pub fn renumber(&mut self, scan: &SceneScan) -> bool {
        let Some(root) = &scan.root else { return false };
        let is_new_scene = self.seen.insert(root.instance_id());
        let mut new = Vec::new();
        let mut old = Vec::new();
        for info in &scan.checkpoints {
            if self.seen.insert(info.node.instance_id()) {
                new.push(info);
            } else {
                old.push(info);
            }
        }
        // To open a scene must not change it.
        if is_new_scene {
            return false;
        }

        let mut taken: BTreeSet<_> = old.iter().map(|info| info.id.clone()).collect();
        let mut last_order = scan.last_order();
        let mut has_changed = false;
        for info in new {
            // One that lies inside an instanced scene is that scene's to number.
            let mut node = info.node.clone();
            if node.get_owner() != scan.root {
                continue;
            }
            if info.order != 0 && old.iter().any(|other| other.order == info.order) {
                last_order += 1;
                node.set("order", &last_order.to_variant());
                has_changed = true;
            }
            if taken.contains(&info.id) {
                let id = claim_id(&info.name, &mut taken);
                node.set("checkpoint_id", &StringName::from(&id).to_variant());
                has_changed = true;
            }
        }
        has_changed
    }
}
