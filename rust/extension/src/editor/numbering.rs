//! "Number checkpoints".

use std::collections::BTreeSet;

use checkpoints_core::numbering::{Direction, claim_id, orders};
use godot::classes::EditorUndoRedoManager;
use godot::prelude::*;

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
pub fn number(root: &Gd<Node>, direction: Direction, history: &mut Gd<EditorUndoRedoManager>) {
    let checkpoints = tree::find_all::<Checkpoint>(root);
    let places: Vec<_> =
        checkpoints.iter().map(|node| node.get_global_position().to_array()).collect();
    let mut taken = BTreeSet::new();
    // A duplicated checkpoint has its original's id, and needs its own as much as one with none.
    let ids = checkpoints.iter().map(|node| node.get("checkpoint_id").to_string());
    let keeps: Vec<_> = ids.map(|id| !id.is_empty() && taken.insert(id)).collect();

    history.create_action_ex("Number Checkpoints").custom_context(root).done();
    let orders = orders(&places, direction);
    for ((checkpoint, order), keeps) in checkpoints.iter().zip(orders).zip(keeps) {
        let mut change = |property: &str, value: Variant| {
            history.add_do_property(checkpoint, property, &value);
            history.add_undo_property(checkpoint, property, &checkpoint.get(property));
        };
        change("order", order.to_variant());
        if !keeps {
            // Its path is the id that it has had so far, so existing saves still find it.
            let id = claim_id(
                &Paths::plain(root.clone()).path_of(&checkpoint.clone().upcast()).to_string(),
                &mut taken,
            );
            change("checkpoint_id", StringName::from(&id).to_variant());
        }
        // A change inside an instanced scene is saved only if that instance's children are editable.
        let owners = std::iter::successors(checkpoint.get_owner(), |owner| owner.get_owner());
        for owner in owners.filter(|owner| owner != root && !root.is_editable_instance(owner)) {
            history.add_do_method(root, "set_editable_instance", vslice![owner, true]);
            history.add_undo_method(root, "set_editable_instance", vslice![owner, false]);
        }
    }
    history.commit_action();
}
