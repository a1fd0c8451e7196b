//! Where a node finds its configuration warnings.
//!
//! A warning depends on other nodes, such as a wall over a spawn. If each node searched the scene
//! for itself, a large level would stall the editor. So the plugin works out all of them at once.

use godot::prelude::*;
use rustc_hash::FxHashMap;

use crate::engine::{Held, cast};

/// The group in which the plugin puts its [`WarningTable`].
pub const GROUP: &str = "_checkpoint_warnings";

/// The warnings of each node in the edited scene.
#[derive(GodotClass)]
#[class(init, tool, internal, base = Node, rename = CheckpointWarningTable)]
pub struct WarningTable {
    pub by_node: FxHashMap<InstanceId, PackedStringArray>,
}

/// The warnings for one of this extension's nodes.
pub fn of(node: &Gd<Node>) -> PackedStringArray {
    let table = node.in_tree().and_then(|node| node.get_tree().get_first_node_in_group(GROUP));
    let table = table.and_then(|table| cast::<WarningTable>(&table));
    let found = table.and_then(|table| table.bind().by_node.get(&node.instance_id()).cloned());
    found.unwrap_or_default()
}
