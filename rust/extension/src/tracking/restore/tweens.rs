//! Tweens that loop for ever. Such a tween holds its node's place, so the node returns only if it does.

use checkpoints_core::Value;
use checkpoints_core::world::{LoopingTween, Moment, NodeState, Origin, RestoreTarget, Wanted};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use crate::engine::{cast, plain, tree};
use crate::player::body;
use crate::tracking::registry::node::TrackedNode;
use crate::tracking::registry::nodes::Registry;
use crate::tracking::registry::plan::Field;
use crate::tracking::state::placement;
use crate::waits::Looping;

/// A tween that is found within this many ticks of its node was made by that node's `_ready`.
const READY_TICKS: u64 = 2;

/// A looping tween of a tracked node.
struct Bound<'a> {
    owner: &'a TrackedNode,
    number: usize,
    tween: Looping,
}

/// Where the tweens stand whose nodes return to `moment`.
pub fn capture(registry: &Registry, moment: Moment) -> Vec<LoopingTween> {
    let mut places = Vec::new();
    for Bound { owner, number, tween } in find(registry) {
        if owner.plan.moment == moment {
            places.push(LoopingTween {
                node: owner.id.clone(),
                number,
                has_looped: tween.has_looped(),
                time: tween.time(),
                is_running: tween.is_running(),
            });
        }
    }
    places
}

/// Returns each tween to its place in `places`, or else to its beginning. Tells whether any was replayed,
/// which may have run the game's code.
pub fn restore(registry: &Registry, places: &[LoopingTween], target: &RestoreTarget) -> bool {
    let mut replays = Vec::new();
    let mut moved = FxHashMap::default();
    let places: FxHashMap<_, _> =
        places.iter().map(|place| ((&place.node, place.number), place)).collect();
    for Bound { owner, number, tween } in find(registry) {
        let (Some(instance), true) = (&owner.instance, target.covers(owner.plan.moment)) else {
            continue;
        };
        let place = match places.get(&(&owner.id, number)) {
            Some(place) => (place.has_looped, place.time, place.is_running),
            None if tween.found_on <= instance.tracked_since + READY_TICKS => {
                (false, 0.0, tween.is_running())
            }
            // Play has begun it, so it has no place to return to.
            None => continue,
        };
        let family = family(registry, &instance.node);
        let is_there = place == (tween.has_looped(), tween.time(), tween.is_running());
        // One that moves nothing is a timer in disguise, and is better left to run.
        let matters = place.2 != tween.is_running()
            || family
                .iter()
                .any(|&(index, tracked)| differs(registry, tracked, target.of(index, &tracked.id)));
        if !is_there && matters {
            moved.extend(family);
            replays.push((tween, place));
        }
    }

    // A tween starts each property from the value that it finds.
    for tracked in moved.values() {
        return_to_start(registry, tracked);
    }
    let bodies: Vec<_> = moved.values().filter_map(|tracked| cast(&tracked.node()?)).collect();
    without_physics_sync(&bodies, &mut || {
        for (tween, (has_looped, time, is_running)) in &replays {
            tween.replay(*has_looped, *time, *is_running);
        }
    });
    !replays.is_empty()
}

fn find(registry: &Registry) -> Vec<Bound<'_>> {
    let mut counts: FxHashMap<InstanceId, usize> = FxHashMap::default();
    let mut found = Vec::new();
    for (node, tween) in registry.discovery.waits.looping.with_nodes(&registry.paths.root) {
        if let Some(owner) =
            registry.watcher.index_of(node).and_then(|index| registry.nodes.get(index))
            && is_moved_by_restore(owner)
        {
            let count = counts.entry(node).or_default();
            found.push(Bound { owner, number: *count, tween });
            *count += 1;
        }
    }
    found
}

fn is_moved_by_restore(tracked: &TrackedNode) -> bool {
    tracked.origin != Origin::Player
        && !tracked.plan.detail.is_partial()
        && tracked.plan.moment != Moment::Never
}

/// The tracked nodes at and under `node`, which are those that its tween most likely moves.
fn family<'a>(registry: &'a Registry, node: &Gd<Node>) -> Vec<(usize, &'a TrackedNode)> {
    let mut family = Vec::new();
    for member in tree::family(node) {
        if let Some(index) = registry.watcher.index_of(member.instance_id())
            && let Some(tracked) = registry.nodes.get(index)
            && is_moved_by_restore(tracked)
        {
            family.push((index, tracked));
        }
    }
    family
}

/// Whether the restore will change anything of a node that a tween could hold.
fn differs(registry: &Registry, tracked: &TrackedNode, wanted: Option<Wanted>) -> bool {
    let states: Vec<&NodeState> =
        wanted.and_then(Wanted::state).into_iter().chain(&tracked.start).collect();
    if states.iter().find_map(|state| state.pose) != tracked.placement().pose {
        return true;
    }
    tracked.plan.fields.iter().enumerate().any(|(index, field)| {
        let wanted = states.iter().find_map(|state| state.value(&field.name, index));
        wanted.is_some_and(|wanted| {
            is_smooth(wanted) && read(registry, tracked, field).as_ref() != Some(wanted)
        })
    })
}

fn return_to_start(registry: &Registry, tracked: &TrackedNode) {
    let Some(node) = tracked.node() else { return };
    let start_pose = tracked.start.as_ref().map_or(tracked.recipe.pose(), |start| start.pose);
    if let Some(pose) = start_pose.filter(|pose| tracked.placement().pose != Some(*pose)) {
        placement::set_pose(&node, pose);
    }
    for (index, field) in tracked.plan.fields.iter().enumerate() {
        if let Some(first) =
            tracked.start.as_ref().and_then(|start| start.value(&field.name, index))
            && is_smooth(first)
            && field.moment != Moment::Never
            && read(registry, tracked, field).as_ref() != Some(first)
        {
            field.access.set(&node, &plain::to_variant(first));
        }
    }
}

fn read(registry: &Registry, tracked: &TrackedNode, field: &Field) -> Option<Value> {
    field.access.read(&tracked.node()?, registry.reader())?.ok()
}

/// Whether a tween could take it through values in between.
fn is_smooth(value: &Value) -> bool {
    matches!(value, Value::Float(_) | Value::Reals(..))
}

/// A platform that syncs to physics would take each place on the way only on the next tick.
fn without_physics_sync(nodes: &[Gd<Node2D>], work: &mut dyn FnMut()) {
    let mut synced = nodes.to_vec();
    synced.retain(|node| {
        node.is_class("AnimatableBody2D") && node.get("sync_to_physics").booleanize()
    });
    for platform in &mut synced {
        platform.set("sync_to_physics", &false.to_variant());
    }
    work();
    for platform in synced.iter_mut().filter(|platform| platform.is_instance_valid()) {
        body::finish_teleport(platform);
        platform.set("sync_to_physics", &true.to_variant());
    }
}
