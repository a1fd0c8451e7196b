//! The second half of a restore: setting a node's values, and only those that differ.

use std::borrow::Cow;
use std::sync::Arc;

use checkpoints_core::Value;
use checkpoints_core::world::{Moment, NodeState, Origin, Pose, RestoreTarget};
use godot::prelude::*;

use crate::engine::script::{declared_class, is_derived};
use crate::engine::{Held, plain, tree};
use crate::tracking::capture::{call_save_hook, is_sparse, read_value};
use crate::tracking::connections;
use crate::tracking::coverage::rule::Detail;
use crate::tracking::objects::{Holder, NodeIds, ObjectWriter, Variable, Written};
use crate::tracking::registry::fields::Field;
use crate::tracking::registry::first::First;
use crate::tracking::registry::node::TrackedNode;
use crate::tracking::registry::nodes::{Registry, physics_frame};
use crate::tracking::registry::plan::LOAD_HOOK;
use crate::tracking::state::placement::{self, Placement};
use crate::tracking::state::property::Access;

/// What to tell a developer of a value that could not be set back whole.
pub const INCOMPLETE: &str = "holds what cannot be made again, which was left out. Save a resource as a file, and give a class a class_name and an _init() that needs no arguments";

/// The globals are set before the level's nodes are built, and again afterwards.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pass {
    /// The only time that these nodes are set.
    Only,
    /// What a value refers to may be yet to come, so nothing is said of that.
    First,
    /// A load hook is called only if its node has changed since the first.
    Second,
}

/// Sets the values of one world's nodes.
#[derive(Clone, Copy)]
pub struct NodeWriter<'a, 'w> {
    pub registry: &'a Registry,
    pub objects: &'a ObjectWriter<'w>,
    /// The ids by which objects refer to nodes, which are the level's.
    pub nodes_of_objects: &'a dyn NodeIds,
    pub pass: Pass,
}

/// One field of a node, as the [`ObjectWriter`] sets it.
struct NodeVariable<'a> {
    node: &'a Gd<Node>,
    access: &'a Access,
}

impl NodeWriter<'_, '_> {
    /// Sets all of a node that `target` covers. Whatever `checkpoint` does not say is taken from
    /// the level's start.
    #[inline]
    pub fn write(
        &self,
        tracked: &TrackedNode,
        checkpoint: Option<&NodeState>,
        target: &RestoreTarget,
    ) {
        let Some(instance) = &tracked.instance else { return };
        let node = &instance.node;

        let own_state = own_state(tracked, checkpoint, target);
        if let Some(state) = own_state
            && tracked.origin != Origin::Player
        {
            let wanted = wanted_placement(tracked, state);
            write_placement(node, tracked.placement(), &wanted);
        }

        self.write_fields(tracked, node, |index, field| {
            if !target.covers(field.moment) {
                return None;
            }
            match checkpoint {
                Some(state) if speaks_for(state, tracked, field, index) => Some(state),
                _ => tracked.start.as_ref(),
            }
        });
        self.call_load_hook(tracked, node, own_state);
    }

    /// Sets the properties that `state` lists, whatever they return to, and nothing else.
    pub fn write_values(&self, tracked: &TrackedNode, state: &NodeState) {
        if let Some(node) = tracked.node() {
            self.write_fields(tracked, &node, |_, _| Some(state));
            self.call_load_hook(tracked, &node, Some(state));
        }
    }

    /// Like [`NodeWriter::write_values`], with whatever `state` says of the node's place and
    /// parent.
    pub fn write_changes(&self, tracked: &TrackedNode, state: &NodeState) {
        let Some(mut node) = tracked.node() else { return };
        if let Some(parent) = state.parent().and_then(|parent| self.registry.find(parent))
            && node.get_parent().is_some_and(|own| own != parent)
            && !tree::contains(&node, &parent)
        {
            // A pose is local, so the node is not to be moved to keep its global place.
            node.reparent_ex(&parent).keep_global_transform(false).done();
        }

        let wanted = Placement { pose: state.pose, visible: state.visible, motion: state.motion() };
        write_placement(&node, tracked.placement(), &wanted);
        self.write_values(tracked, state);
    }

    /// Sets each field from the state that `source` gives for it and its index.
    #[inline]
    fn write_fields<'s>(
        &self,
        tracked: &TrackedNode,
        node: &Gd<Node>,
        source: impl Fn(usize, &Field) -> Option<&'s NodeState>,
    ) {
        // Twice, because a setter may depend on a later value, as `hp` does that is clamped to
        // `max_hp`.
        for _ in 0..2 {
            let mut has_set_a_later_one = false;
            for (index, field) in tracked.plan.fields.iter().enumerate() {
                if let Some(state) = source(index, field)
                    && let Some(value) = state.value(&field.name, index)
                {
                    let value = self.resolve(tracked, field, index, value);
                    let was_set = self.write_field(tracked, field, node, &value);
                    // No field is set before the first, so none can have missed its new value.
                    has_set_a_later_one |= was_set && index > 0;
                }
            }
            if !has_set_a_later_one {
                return;
            }
        }
    }

    /// The value to set. That is `saved`, unless it is from before an update of the game.
    #[inline]
    fn resolve<'v>(
        &self,
        tracked: &TrackedNode,
        field: &Field,
        index: usize,
        saved: &'v Value,
    ) -> Cow<'v, Value> {
        let Some(outdated) = saved.outdated() else { return Cow::Borrowed(saved) };

        // A property that a tracker lists keeps its saved value, whatever the update has changed. But
        // what a rest refills it to is for the game's files to say.
        let is_refill =
            outdated.on_entry && matches!(field.moment, Moment::Rest | Moment::LevelStart);
        if (!field.listed || is_refill)
            && let Some(first) = First::of(self.registry, tracked)
        {
            let first = first.value(&field.name, index);
            return Cow::Owned(self.registry.comparer().resolve(outdated, first));
        }
        Cow::Borrowed(&outdated.saved)
    }

    /// Sets a field if it differs from `value`. Tells whether something was set that another
    /// property may depend on.
    #[inline]
    fn write_field(
        &self,
        tracked: &TrackedNode,
        field: &Field,
        node: &Gd<Node>,
        value: &Value,
    ) -> bool {
        match read_value(self.registry, tracked, field, self.registry.reader()) {
            // The node is gone, or the field's path leads nowhere.
            None => false,
            // The same objects may have other values.
            Some(Ok(current)) if current == *value && !value.holds_instances() => false,
            Some(_) => self.set_field(tracked, field, node, value),
        }
    }

    /// Sets a field, and warns if that fails. It returns what [`NodeWriter::write_field`] does.
    fn set_field(
        &self,
        tracked: &TrackedNode,
        field: &Field,
        node: &Gd<Node>,
        value: &Value,
    ) -> bool {
        if let Access::Connections = field.access {
            connections::write(self.registry, tracked, value);
            return false;
        }
        if let Access::Builtin(_) = field.access {
            field.access.set(node, &plain::to_variant(value));
            return false;
        }

        // An autoload is as old as the game, however new it is to this level.
        let may_be_new = self.registry.paths.is_level || tracked.origin != Origin::Fixed;
        let has_just_come =
            tracked.instance.as_ref().is_some_and(|own| own.tracked_since == physics_frame());
        let holder = Holder {
            nodes: self.registry,
            nodes_of_objects: self.nodes_of_objects,
            is_new: may_be_new && has_just_come,
        };
        let written =
            self.objects.write(&NodeVariable { node, access: &field.access }, value, holder);

        let problem = match written {
            Written::Incomplete if self.pass != Pass::First => Some(INCOMPLETE),
            Written::Whole if field.listed && is_read_only(node, &field.name) => {
                Some("is read-only. Track what it is worked out from")
            }
            _ => None,
        };
        if let Some(problem) = problem {
            let text = format!("\"{}\" could not be set back: it {problem}.", field.name);
            tracked.plan.warnings.once(node, text);
        }
        written != Written::Unchanged
    }

    #[inline]
    fn call_load_hook(&self, tracked: &TrackedNode, node: &Gd<Node>, state: Option<&NodeState>) {
        if !tracked.plan.hooks {
            return;
        }
        let Some(custom) = state.and_then(NodeState::custom) else { return };
        let warnings = &tracked.plan.warnings;

        if self.pass == Pass::Second && call_save_hook(node, warnings).as_ref() == Some(custom) {
            return;
        }

        if let Some(mut node) = node.alive()
            && node.try_call(LOAD_HOOK, &[plain::to_variant(custom)]).is_err()
        {
            let advice = "give it one parameter, of the type that the save hook returns";
            warnings.once(&node, format_args!("{LOAD_HOOK}() could not be called; {advice}."));
        }
    }
}

impl Variable for NodeVariable<'_> {
    fn get(&self) -> Option<Variant> {
        self.access.get(self.node)
    }

    fn set(&self, value: &Variant) {
        self.access.set(self.node, value);
    }

    fn declared_class(&self) -> String {
        match (self.access, self.node.alive()) {
            (Access::Own(name), Some(node)) => declared_class(&node, name),
            _ => String::new(),
        }
    }
}

/// The state that decides about the node itself: its place and its load hook. None if `target`
/// leaves those as they are.
#[inline]
fn own_state<'s>(
    tracked: &'s TrackedNode,
    checkpoint: Option<&'s NodeState>,
    target: &RestoreTarget,
) -> Option<&'s NodeState> {
    if !target.covers(tracked.plan.moment) {
        return None;
    }
    match checkpoint {
        Some(state) if tracked.plan.moment != Moment::LevelStart && state.is_whole() => Some(state),
        _ => tracked.start.as_ref(),
    }
}

/// Whether `state` decides about a field, and not the level's start.
#[inline]
fn speaks_for(state: &NodeState, tracked: &TrackedNode, field: &Field, index: usize) -> bool {
    // A state that was captured with this plan shares its list of names, which spares the search.
    let plan = &tracked.plan;
    let is_listed =
        Arc::ptr_eq(&state.names, plan.names_at(field.moment)) || state.names.contains(&field.name);
    if field.moment == Moment::LevelStart || !is_listed {
        return false;
    }
    if plan.detail != Detail::Everything || state.value(&field.name, index).is_some() {
        return true;
    }

    // It lists the field with no value. Either that had not changed since the start, or it could
    // not be read and is left as it is.
    let first = tracked.start.as_ref().and_then(|start| start.value(&field.name, index));
    let was_left_out = first.is_some_and(|first| is_sparse(field, first));
    !was_left_out
}

/// The placement in `state`. A job that has counted may have said only a part of it, and the rest
/// is then as at the start.
#[inline]
fn wanted_placement(tracked: &TrackedNode, state: &NodeState) -> Placement {
    let mut wanted =
        Placement { pose: pose_in(tracked, state), visible: state.visible, motion: state.motion() };
    if let Some(start) = &tracked.start {
        wanted.pose = wanted.pose.or(start.pose);
        wanted.visible = wanted.visible.or(start.visible);
        wanted.motion = wanted.motion.or(start.motion());
    }
    wanted
}

/// The pose in `state`. A node that had not moved stands where the level has it now, if that was
/// edited since.
#[inline]
fn pose_in(tracked: &TrackedNode, state: &NodeState) -> Option<Pose> {
    let [x, y, rotation, scale_x, scale_y, skew] = state.pose?;
    if state.unmoved
        && let Some(start) = &tracked.start
        && let Some([start_x, start_y, ..]) = start.pose
        && (x != start_x || y != start_y)
        // Otherwise a script has put it there, perhaps at random, and the snapshot's place holds.
        && tracked.recipe.is_authored_at(Vector2::new(start_x, start_y))
    {
        return Some([start_x, start_y, rotation, scale_x, scale_y, skew]);
    }
    state.pose
}

#[inline]
fn write_placement(node: &Gd<Node>, now: Placement, wanted: &Placement) {
    if let Some(pose) = change(now.pose, wanted.pose) {
        placement::set_pose(node, pose);
    }
    if let Some(motion) = change(now.motion, wanted.motion) {
        placement::set_motion(node, motion);
    }
    if let Some(visible) = change(now.visible, wanted.visible)
        && let Some(mut node) = node.alive()
    {
        node.set("visible", &visible.to_variant());
    }
}

/// What is `wanted`, if the node has such a thing and it differs.
fn change<T: PartialEq>(now: Option<T>, wanted: Option<T>) -> Option<T> {
    if now.is_some() && now != wanted { wanted } else { None }
}

/// Whether a property has a getter and no setter.
fn is_read_only(node: &Gd<Node>, name: &str) -> bool {
    let Some(node) = node.alive() else { return false };
    if is_derived(&node, &name.into()) {
        return true;
    }
    // The names of methods tell only for the engine's own properties.
    node.get_script().is_none()
        && node.has_method(&format!("get_{name}"))
        && !node.has_method(&format!("set_{name}"))
}
