//! The engine's resources that are part of a scene file. They outlive the level for as long as that
//! file is loaded, so its next instance would start with what play has made of them.

use crate::engine::plain;
use crate::tracking::registry::nodes::Registry;
use crate::tracking::state::property::Access;
use crate::tracking::state::resources;

/// Returns the embedded resources of all tracked nodes to the level's start.
pub fn reset(registry: &Registry) {
    for (_, tracked) in &registry.nodes {
        // A player's resources go on with it.
        if tracked.id.is_in_player() {
            continue;
        }
        let Some(start) = &tracked.start else { continue };

        for (index, field) in tracked.plan.fields.iter().enumerate() {
            if let Access::Builtin(builtin) = field.access
                && resources::NAMES.contains(&builtin.name)
                && let Some(first) = start.value(&field.name, index)
                // It is null if the node had no such resource.
                && first.kind().is_some()
                && let Some(node) = tracked.node()
                && (builtin.get)(&node).as_ref() != Some(first)
                && resources::is_embedded(builtin.name, &node)
            {
                (builtin.set)(&node, &plain::to_variant(first));
            }
        }
    }
}
