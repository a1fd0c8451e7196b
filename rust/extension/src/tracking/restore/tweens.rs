//! Tweens that loop for ever. Such a tween holds its node's place, so the node returns only if it
//! does.

use checkpoints_core::Value;
use checkpoints_core::world::{LoopingTween, Moment, NodeState, RestoreTarget, Wanted};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use crate::engine::{cast, plain, tree};
use crate::player::body;
use crate::tracking::registry::fields::Field;
use crate::tracking::registry::node::TrackedNode;
use crate::tracking::registry::nodes::Registry;
use crate::tracking::state::placement;
use crate::waits::Looping;

/// A tween that is found within this many ticks of its node was made by that node's `_ready`.
const READY_TICKS: u64 = 2;

/// A looping tween of a tracked node.
struct Bound<'a> {
    owner: &'a TrackedNode,
    /// Which of its node's looping tweens it is.
    number: usize,
    tween: Looping,
}

/// Where a tween stands.
#[derive(Clone, Copy, PartialEq)]
struct Place {
    has_looped: bool,
    time: f64,
    is_running: bool,
}

impl Place {
    fn of(tween: &Looping) -> Self {
        Self { has_looped: tween.has_looped(), time: tween.time(), is_running: tween.is_running() }
    }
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

/// Returns each tween to its place in `places`, or else to its beginning. Tells whether any was
/// replayed, which may have run the game's code.
pub fn restore(registry: &Registry, places: &[LoopingTween], target: &RestoreTarget) -> bool {
    let mut recorded = FxHashMap::default();
    for &LoopingTween { ref node, number, has_looped, time, is_running } in places {
        recorded.insert((node, number), Place { has_looped, time, is_running });
    }

    let mut replays = Vec::new();
    let mut moved = FxHashMap::default();
    for Bound { owner, number, tween } in find(registry) {
        let Some(instance) = &owner.instance else { continue };
        if !target.covers(owner.plan.moment) {
            continue;
        }

        let now = Place::of(&tween);
        let wanted = match recorded.get(&(&owner.id, number)) {
            Some(&place) => place,
            None if tween.found_on <= instance.tracked_since + READY_TICKS => {
                Place { has_looped: false, time: 0.0, ..now }
            }
            // Play has begun it, so it has no place to return to.
            None => continue,
        };
        if wanted == now {
            continue;
        }

        // One that moves nothing is a timer in disguise, and is better left to run.
        let family = family(registry, &instance.node);
        let matters = wanted.is_running != now.is_running
            || family
                .iter()
                .any(|&(index, tracked)| differs(registry, tracked, target.of(index, &tracked.id)));
        if matters {
            moved.extend(family);
            replays.push((tween, wanted));
        }
    }

    // A tween starts each property from the value that it finds.
    for tracked in moved.values() {
        return_to_start(registry, tracked);
    }

    // A platform that syncs to physics would take each place on the way only on the next tick.
    let platforms = stop_physics_sync(moved.values().filter_map(|tracked| tracked.node()));
    for (tween, place) in &replays {
        tween.replay(place.has_looped, place.time, place.is_running);
    }
    resume_physics_sync(platforms);

    !replays.is_empty()
}

/// The looping tweens of the nodes that a restore moves.
fn find(registry: &Registry) -> Vec<Bound<'_>> {
    let mut counts: FxHashMap<InstanceId, usize> = FxHashMap::default();
    let mut found = Vec::new();
    for (node, tween) in registry.discovery.waits.looping.with_nodes(&registry.paths.root) {
        if let Some(owner) = registry.tracked(node)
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
    tracked.has_placement() && tracked.plan.moment != Moment::Never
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
    // What the snapshot does not say is taken from the level's start.
    let states: [Option<&NodeState>; 2] = [wanted.and_then(Wanted::state), tracked.start.as_ref()];

    let pose = states.iter().flatten().find_map(|state| state.pose);
    if pose != tracked.placement().pose {
        return true;
    }
    for (index, field) in tracked.plan.fields.iter().enumerate() {
        let value = states.iter().flatten().find_map(|state| state.value(&field.name, index));
        if value.is_some_and(|value| is_tweened_away(registry, tracked, field, value)) {
            return true;
        }
    }
    false
}

/// Gives a node the pose and the smooth values that it started with.
fn return_to_start(registry: &Registry, tracked: &TrackedNode) {
    let Some(node) = tracked.node() else { return };

    let start_pose = match &tracked.start {
        Some(start) => start.pose,
        None => tracked.recipe.pose(),
    };
    if let Some(pose) = start_pose
        && tracked.placement().pose != start_pose
    {
        placement::set_pose(&node, pose);
    }

    let Some(start) = &tracked.start else { return };
    for (index, field) in tracked.plan.fields.iter().enumerate() {
        if field.moment != Moment::Never
            && let Some(first) = start.value(&field.name, index)
            && is_tweened_away(registry, tracked, field, first)
        {
            // A smooth value holds no objects, so it needs no `ObjectWriter`.
            field.access.set(&node, &plain::to_variant(first));
        }
    }
}

/// Whether `value` is one that a tween could change, and the field has another now.
fn is_tweened_away(
    registry: &Registry,
    tracked: &TrackedNode,
    field: &Field,
    value: &Value,
) -> bool {
    if !is_smooth(value) {
        return false;
    }
    // `Access::read` gives nothing for the connections, unlike `capture::read_value`. Those are
    // never smooth, so they do not get this far.
    let now = tracked.node().and_then(|node| field.access.read(&node, registry.reader()));
    !matches!(now, Some(Ok(now)) if now == *value)
}

/// Whether a tween could take it through values in between.
fn is_smooth(value: &Value) -> bool {
    matches!(value, Value::Float(_) | Value::Reals(..))
}

/// Turns `sync_to_physics` off for those of `nodes` that have it on, and returns them.
fn stop_physics_sync(nodes: impl Iterator<Item = Gd<Node>>) -> Vec<Gd<Node2D>> {
    let mut platforms = Vec::new();
    for node in nodes {
        if let Some(mut platform) = cast::<Node2D>(&node)
            && platform.is_class("AnimatableBody2D")
            && platform.get("sync_to_physics").booleanize()
        {
            platform.set("sync_to_physics", &false.to_variant());
            platforms.push(platform);
        }
    }
    platforms
}

fn resume_physics_sync(platforms: Vec<Gd<Node2D>>) {
    for mut platform in platforms {
        // A tween's callback may have freed it.
        if platform.is_instance_valid() {
            body::finish_teleport(&platform);
            platform.set("sync_to_physics", &true.to_variant());
        }
    }
}
