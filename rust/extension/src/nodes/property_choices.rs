//! What the inspector offers for a tracker's Properties.

use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use crate::engine::script::{named_with, script_variables};
use crate::engine::tree;
use crate::tracking::is_trackable;

/// A folder may have thousands of children, and they are of a few kinds.
const MAX_SAMPLES: usize = 20;
/// These are tracked without being listed, or are no state.
const NEEDLESS: [&str; 10] = [
    "position",
    "rotation",
    "scale",
    "skew",
    "visible",
    "script",
    "editor_description",
    "name",
    "owner",
    "unique_name_in_owner",
];

/// The script variables of the nodes that a tracker with this `target` covers, then those of their children,
/// then the engine's properties.
pub fn for_target(tracker: &Node, target: &NodePath, covers_children: bool) -> Vec<String> {
    if !tracker.is_inside_tree() {
        return Vec::new();
    }
    let Some(target) = tracker.get_node_or_null(target) else { return Vec::new() };
    let samples = if covers_children { some_children(&target) } else { vec![target] };

    let mut own = Vec::new();
    let mut of_children = Vec::new();
    let mut of_engine = Vec::new();
    for node in &samples {
        own.extend(script_variables(node).iter().map(StringName::to_string));
        for child in some_children(node) {
            for name in script_variables(&child).iter() {
                of_children.push(format!("{}:{name}", child.get_name()));
            }
        }
        // A tracker's own list would ask for this one again.
        if is_trackable(node) {
            let stored = named_with(&node.get_property_list(), PropertyUsageFlags::STORAGE);
            of_engine.extend(stored.iter().map(StringName::to_string));
        }
    }

    let mut choices = Vec::new();
    for choice in [own, of_children, of_engine].concat() {
        if !choices.contains(&choice) && !NEEDLESS.contains(&&*choice) {
            choices.push(choice);
        }
    }
    choices
}

fn some_children(node: &Gd<Node>) -> Vec<Gd<Node>> {
    tree::children(node).into_iter().filter(is_trackable).take(MAX_SAMPLES).collect()
}
