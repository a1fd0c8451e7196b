//! The tracked nodes' side of work that has not ended: running timers, and nodes that are about to
//! go.

use checkpoints_core::Value;
use checkpoints_core::jobs::{Holder, Part, Side, Slot};
use checkpoints_core::world::{Moment, NodeId};
use godot::classes::{Area2D, Timer};
use godot::prelude::*;

use crate::engine::{cast, script_text, tree};
use crate::tracking::state::timer;
use crate::tracking::worlds::TrackedWorlds;

/// A tracked `Timer` that is running.
pub struct RunningTimer {
    pub node: Gd<Timer>,
    /// Where a snapshot has its state.
    pub slot: Slot,
    /// That state as the level began.
    pub start: Option<Value>,
}

/// The level's timers whose state is tracked, and that are running.
pub fn running_timers(worlds: &TrackedWorlds) -> Vec<RunningTimer> {
    let mut timers = Vec::new();
    for (_, tracked) in &worlds.level.registry.nodes {
        if tracked.plan.is_timer
            && let Some(instance) = &tracked.instance
            && timer::is_running(&instance.node)
            && let Some(node) = cast::<Timer>(&instance.node)
        {
            let part = Part::Property(timer::NAME.into());
            let start = tracked.start.as_ref().and_then(|start| part.read(start));
            let slot = Slot {
                holder: Holder::Node(Side::Room, tracked.id.clone()),
                part,
                moment: tracked.plan.moment,
            };
            timers.push(RunningTimer { node, slot, start });
        }
    }
    timers
}

/// Those of `timers` that belong to an area whose script can reload the scene, and that look like
/// its countdown: they run once, or the game is in slow motion.
pub fn reloading_timers(timers: &[RunningTimer], is_slow_motion: bool) -> Vec<&RunningTimer> {
    let mut found = Vec::new();
    for timer in timers {
        if (timer.node.is_one_shot() || is_slow_motion)
            && let Some(parent) = timer.node.get_parent()
            && cast::<Area2D>(&parent).is_some()
            && can_reload_scene(&parent)
        {
            found.push(timer);
        }
    }
    found
}

fn can_reload_scene(node: &Gd<Node>) -> bool {
    script_text::tokens_of(node).iter().any(|script| script.mentions("reload_current_scene"))
}

/// The tracked nodes that would go if `node` were freed. None do unless it is tracked itself.
pub fn gone_with(worlds: &TrackedWorlds, node: &Gd<Node>) -> Vec<(Side, Moment, NodeId)> {
    let registry = &worlds.level.registry;
    let mut gone = Vec::new();
    for member in tree::family(node) {
        if let Some(tracked) = registry.tracked(member.instance_id())
            && tracked.origin.is_replaceable()
        {
            gone.push((Side::Room, tracked.plan.moment, tracked.id.clone()));
        } else if member == *node {
            // The node itself comes first in its family.
            break;
        }
    }
    gone
}
