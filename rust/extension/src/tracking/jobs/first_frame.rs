//! Nodes that appear in a level's first frame are part of its start. So what made them is too, or a
//! chest that opens in that frame would be closed by a respawn and drop its loot again.

use checkpoints_core::Value;
use checkpoints_core::jobs::{Holder, Outcome, Part, Side, Slot, Write};
use checkpoints_core::world::{Moment, NodeStatus, Origin};

use crate::tracking::capture;
use crate::tracking::registry::node::TrackedNode;
use crate::tracking::registry::nodes::Registry;
use crate::tracking::worlds::TrackedWorlds;

/// What has changed since the level opened, if any node has appeared since.
pub fn first_frame_changes(worlds: &TrackedWorlds) -> Outcome {
    let mut outcome = Outcome::default();
    if worlds.level.registry.nodes.iter().all(|(_, tracked)| tracked.origin != Origin::FirstFrame) {
        return outcome;
    }

    for side in Side::BOTH {
        let Some(world) = worlds.world(side) else { continue };
        for (_, tracked) in &world.registry.nodes {
            add_changes(&mut outcome, side, &world.registry, tracked);
        }
    }
    outcome
}

/// Adds how one node differs from its start.
fn add_changes(outcome: &mut Outcome, side: Side, registry: &Registry, tracked: &TrackedNode) {
    let moment = Moment::Checkpoint;
    if tracked.plan.moment != moment {
        return;
    }
    let Some(start) = &tracked.start else { return };

    if !tracked.is_standing(&registry.paths.root) {
        match tracked.status {
            NodeStatus::InPlace | NodeStatus::Moved => {
                outcome.gone.push((side, moment, tracked.id.clone()));
            }
            // A pickup's count is loose, and goes with a respawn.
            NodeStatus::Touched | NodeStatus::Collected => {}
            // Whether it is gone is for its section to say.
            NodeStatus::Unloaded => {}
        }
        return;
    }

    let Some(now) = capture::read(registry, tracked, moment) else { return };
    let variables = tracked.plan.fields.iter().filter(|field| !field.is_builtin);
    let variables = variables.map(|field| Part::Property(field.name.clone()));
    for part in variables.chain([Part::Visible]) {
        let Some(value) = part.read(&now) else { continue };
        // A time or a velocity has changed in any frame.
        if matches!(value, Value::Float(_) | Value::Reals(..)) {
            continue;
        }
        if part.read(start).as_ref() != Some(&value) {
            let slot = Slot { holder: Holder::Node(side, tracked.id.clone()), part, moment };
            outcome.writes.insert(slot, Write::Set(value));
        }
    }
}
