//! The second half of a restore: setting a node's values, and only those that differ.

use std::sync::Arc;

use checkpoints_core::world::{Moment, NodeState, Origin, Pose, RestoreTarget};
use godot::prelude::*;

use super::node::TrackedNode;
use super::placement::{self, Placement};
use super::plan::{Field, LOAD_HOOK};
use crate::engine::{Held, plain};

/// Whatever `checkpoint` does not say is taken from the level's start.
#[inline]
pub fn write(tracked: &TrackedNode, checkpoint: Option<&NodeState>, target: &RestoreTarget) {
    let Some(node) = tracked.instance.as_ref().map(|instance| &instance.node) else { return };
    let (plan, start) = (&tracked.plan, tracked.start.as_ref());
    let at = |moment| checkpoint.filter(|_| moment != Moment::LevelStart);
    let whole = at(plan.moment).filter(|state| state.is_whole()).or(start);
    let whole = whole.filter(|_| target.covers(plan.moment));
    if let Some(state) = whole.filter(|_| tracked.origin != Origin::Player) {
        write_placement(node, tracked.placement(), state, pose_in(tracked, state));
    }
    write_fields(tracked, node, |field| {
        // A value that could not be read at the checkpoint is left as it is.
        let lists_it = |state: &&NodeState| {
            Arc::ptr_eq(&state.names, plan.names_at(field.moment))
                || state.names.contains(&field.name)
        };
        at(field.moment).filter(lists_it).or(start).filter(|_| target.covers(field.moment))
    });
    call_load_hook(tracked, node, whole);
}

/// Sets the properties that `state` lists, whatever they return to, and nothing else.
pub fn write_values(tracked: &TrackedNode, state: &NodeState) {
    if let Some(node) = tracked.node() {
        write_fields(tracked, &node, |_| Some(state));
        call_load_hook(tracked, &node, Some(state));
    }
}

#[inline]
fn write_fields<'a>(
    tracked: &TrackedNode,
    node: &Gd<Node>,
    source: impl Fn(&Field) -> Option<&'a NodeState>,
) {
    let write = |(index, field): &(usize, &Field)| {
        source(field).is_some_and(|state| write_field(field, node, state, *index))
    };
    let fields = tracked.plan.fields.iter().enumerate();
    let last_written = fields.clone().filter(write).map(|(index, _)| index).max();
    // A setter may depend on a later value, as `hp` does that is clamped to `max_hp`.
    if last_written > Some(0) {
        fields.for_each(|field| _ = write(&field));
    }
}

#[inline]
fn call_load_hook(tracked: &TrackedNode, node: &Gd<Node>, state: Option<&NodeState>) {
    if tracked.plan.hooks
        && let Some(custom) = state.and_then(NodeState::custom)
        && let Some(mut node) = node.alive()
        && node.try_call(LOAD_HOOK, &[plain::to_variant(custom)]).is_err()
    {
        let advice = "give it one parameter, of the type that the save hook returns";
        tracked
            .plan
            .warnings
            .once(&node, format_args!("{LOAD_HOOK}() could not be called; {advice}."));
    }
}

/// A node that had not moved stands where the level has it now, if that was edited since.
#[inline]
fn pose_in(tracked: &TrackedNode, state: &NodeState) -> Option<Pose> {
    let mut pose = state.pose?;
    if let Some([x, y, ..]) =
        tracked.start.as_ref().filter(|_| state.unmoved).and_then(|start| start.pose)
        && pose[..2] != [x, y]
        && tracked.recipe.is_authored_at(Vector2::new(x, y))
    {
        (pose[0], pose[1]) = (x, y);
    }
    Some(pose)
}

#[inline]
fn write_placement(node: &Gd<Node>, now: Placement, state: &NodeState, pose: Option<Pose>) {
    if let Some(pose) = change(now.pose, pose) {
        placement::set_pose(node, pose);
    }
    if let Some(motion) = change(now.motion, state.motion()) {
        placement::set_motion(node, motion);
    }
    if let Some(visible) = change(now.visible, state.visible)
        && let Some(mut node) = node.alive()
    {
        node.set("visible", &visible.to_variant());
    }
}

/// What is `wanted`, if the node has such a thing and it differs.
fn change<T: PartialEq>(now: Option<T>, wanted: Option<T>) -> Option<T> {
    wanted.filter(|wanted| now.is_some_and(|now| now != *wanted))
}

/// Tells whether it had to be set.
#[inline]
fn write_field(field: &Field, node: &Gd<Node>, state: &NodeState, index: usize) -> bool {
    let Some(value) = state.value(&field.name, index) else { return false };
    let Some(current) = field.access.get(node) else { return false };
    let differs = !plain::to_value(&current).is_ok_and(|current| current == *value);
    if differs {
        field.access.set(node, &plain::to_variant(value));
    }
    differs
}
