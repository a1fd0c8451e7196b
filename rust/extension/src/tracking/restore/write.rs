//! The second half of a restore: setting a node's values, and only those that differ.

use std::sync::Arc;

use checkpoints_core::Value;
use checkpoints_core::value::Object;
use checkpoints_core::world::{Moment, NodeState, Origin, Pose, RestoreTarget};
use godot::prelude::*;

use crate::engine::script::is_derived;
use crate::engine::{Held, plain};
use crate::tracking::capture::is_sparse;
use crate::tracking::coverage::rule::Detail;
use crate::tracking::objects;
use crate::tracking::registry::node::TrackedNode;
use crate::tracking::registry::nodes::Registry;
use crate::tracking::registry::plan::{Field, LOAD_HOOK};
use crate::tracking::state::placement::{self, Placement};
use crate::tracking::state::property::Access;
use crate::tracking::state::timer;

/// Whatever `checkpoint` does not say is taken from the level's start.
#[inline]
pub fn write(
    registry: &Registry,
    tracked: &TrackedNode,
    checkpoint: Option<&NodeState>,
    target: &RestoreTarget,
) {
    let Some(node) = tracked.instance.as_ref().map(|instance| &instance.node) else { return };
    let (plan, start) = (&tracked.plan, tracked.start.as_ref());
    let at = |moment| checkpoint.filter(|_| moment != Moment::LevelStart);
    let whole = at(plan.moment).filter(|state| state.is_whole()).or(start);
    let whole = whole.filter(|_| target.covers(plan.moment));
    if let Some(state) = whole.filter(|_| tracked.origin != Origin::Player) {
        write_placement(node, tracked.placement(), state, pose_in(tracked, state));
    }
    write_fields(registry, tracked, node, |index, field| {
        // A value that could not be read at the checkpoint is left as it is.
        let lists_field = |state: &&NodeState| {
            let is_left_out = || {
                state.value(&field.name, index).is_none()
                    && start
                        .and_then(|start| start.value(&field.name, index))
                        .is_some_and(|first| is_sparse(field, first))
            };
            (Arc::ptr_eq(&state.names, plan.names_at(field.moment))
                || state.names.contains(&field.name))
                && (plan.detail == Detail::Basic || !is_left_out())
        };
        let is_safe = |_: &&NodeState| &*field.name != timer::NAME || !timer::delays_a_reload(node);
        let recorded = at(field.moment).filter(lists_field).filter(is_safe);
        recorded.or(start).filter(|_| target.covers(field.moment))
    });
    call_load_hook(tracked, node, whole);
}

/// Sets the properties that `state` lists, whatever they return to, and nothing else.
pub fn write_values(registry: &Registry, tracked: &TrackedNode, state: &NodeState) {
    if let Some(node) = tracked.node() {
        write_fields(registry, tracked, &node, |_, _| Some(state));
        call_load_hook(tracked, &node, Some(state));
    }
}

#[inline]
fn write_fields<'a>(
    registry: &Registry,
    tracked: &TrackedNode,
    node: &Gd<Node>,
    source: impl Fn(usize, &Field) -> Option<&'a NodeState>,
) {
    let write = |(index, field): &(usize, &Field)| {
        source(*index, field).is_some_and(|state| write_field(registry, field, node, state, *index))
    };
    let fields = tracked.plan.fields.iter().enumerate();
    let last_written = fields.clone().filter(write).map(|(index, _)| index).max();
    // A setter may depend on a later value, as `hp` does that is clamped to `max_hp`.
    if last_written > Some(0) {
        for field in fields {
            write(&field);
        }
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
fn write_field(
    registry: &Registry,
    field: &Field,
    node: &Gd<Node>,
    state: &NodeState,
    index: usize,
) -> bool {
    let Some(value) = state.value(&field.name, index) else { return false };
    match objects::read_property(registry, &field.access, node) {
        None => false,
        Some(Ok(current)) if current == *value => false,
        Some(_) => set_field(registry, field, node, value),
    }
}

/// Tells whether another property may depend on it.
fn set_field(registry: &Registry, field: &Field, node: &Gd<Node>, value: &Value) -> bool {
    if let Access::Builtin(_) = field.access {
        field.access.set(node, &plain::to_variant(value));
        return false;
    }
    let Some(current) = field.access.get(node) else { return false };
    let declared = match (&field.access, node.alive()) {
        (Access::Own(name), Some(node)) if objects::holds_objects(value) => {
            objects::declared_class(&node, name)
        }
        _ => String::new(),
    };
    let new = objects::resolve(registry, value, &current, &declared);
    if let Some(new) = &new {
        field.access.set(node, new);
    }
    let is_read_only =
        || field.listed && new.as_ref() != Some(&current) && is_read_only(node, &field.name);
    let problem = match value {
        // What it referred to is gone, or lies outside the level.
        Value::Object(object) if matches!(**object, Object::Node(_)) => None,
        _ if new.is_none() => Some(
            "holds what cannot be made again. Save a resource as a file, and give a class a class_name and an _init() that needs no arguments",
        ),
        _ if is_read_only() => Some("is read-only. Track what it is worked out from"),
        _ => None,
    };
    if let Some(problem) = problem {
        registry
            .discovery
            .warnings
            .once(node, format_args!("\"{}\" could not be set back: it {problem}.", field.name));
    }
    true
}

/// Whether a property has a getter and no setter.
fn is_read_only(node: &Gd<Node>, name: &str) -> bool {
    let Some(node) = node.alive() else { return false };
    let has = |prefix: &str| node.has_method(&format!("{prefix}{name}"));
    is_derived(&node, &name.into()) || (node.get_script().is_none() && has("get_") && !has("set_"))
}
