//! Where a node finds its configuration warnings.
//!
//! A warning depends on other nodes, such as a wall over a spawn. If each node searched the scene
//! for itself, a large level would stall the editor. So the plugin works out all of them at once.

use godot::prelude::*;
use rustc_hash::FxHashMap;

use crate::engine::{Held, cast};

/// The group in which the plugin puts its [`WarningTable`].
pub const TABLE_GROUP: &str = "_checkpoint_warnings";

/// The warnings of each node in the edited scene.
#[derive(GodotClass)]
#[class(init, tool, internal, base = Node, rename = CheckpointWarningTable)]
pub struct WarningTable {
    pub by_node: FxHashMap<InstanceId, PackedStringArray>,
}

/// The warnings for one of this extension's nodes.
pub fn of(node: &Gd<Node>) -> PackedStringArray {
    let Some(table) = table_for(node) else { return PackedStringArray::new() };
    table.bind().by_node.get(&node.instance_id()).cloned().unwrap_or_default()
}

/// None outside the editor, and for a node that is not in the tree.
fn table_for(node: &Gd<Node>) -> Option<Gd<WarningTable>> {
    cast(&node.in_tree()?.get_tree().get_first_node_in_group(TABLE_GROUP)?)
}
