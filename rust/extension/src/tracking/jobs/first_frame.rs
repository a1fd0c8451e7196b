//! Nodes that appear in a level's first frame are part of its start. So what made them is too, or a chest
//! that opens in that frame would be closed by a respawn and drop its loot again.

use checkpoints_core::Value;
use checkpoints_core::jobs::{Holder, Outcome, Part, Side, Slot, Write};
use checkpoints_core::world::{Moment, NodeStatus, Origin};

use crate::tracking::capture;
use crate::tracking::worlds::TrackedWorlds;

/// What has changed since the level opened, if any node has appeared since.
pub fn first_frame_changes(worlds: &TrackedWorlds) -> Outcome {
    let mut outcome = Outcome::default();
    if worlds.level.registry.nodes.iter().all(|(_, tracked)| tracked.origin != Origin::FirstFrame) {
        return outcome;
    }
    for side in Side::BOTH {
        let Some(registry) = worlds.world(side).map(|world| &world.registry) else { continue };
        for (_, tracked) in &registry.nodes {
            let Some(start) =
                tracked.start.as_ref().filter(|_| tracked.plan.moment == Moment::Checkpoint)
            else {
                continue;
            };
            if !tracked.is_standing(&registry.paths.root) {
                // A pickup's count is loose, and goes with a respawn.
                if !matches!(
                    tracked.status,
                    NodeStatus::Touched | NodeStatus::Collected | NodeStatus::Unloaded
                ) {
                    outcome.gone.push((side, Moment::Checkpoint, tracked.id.clone()));
                }
                continue;
            }
            let Some(now) = capture::read(registry, tracked, Moment::Checkpoint) else { continue };
            let variables = tracked.plan.fields.iter().filter(|field| !field.is_builtin);
            for part in
                variables.map(|field| Part::Property(field.name.clone())).chain([Part::Visible])
            {
                // A time or a velocity has changed in any frame.
                if let Some(value) = part.read(&now)
                    && !matches!(value, Value::Float(_) | Value::Reals(..))
                    && part.read(start).as_ref() != Some(&value)
                {
                    let slot = Slot {
                        holder: Holder::Node(side, tracked.id.clone()),
                        part,
                        moment: Moment::Checkpoint,
                    };
                    outcome.writes.insert(slot, Write::Set(value));
                }
            }
        }
    }
    outcome
}
