//! Reading the tracked nodes into a [`Snapshot`].

use checkpoints_core::Value;
use checkpoints_core::value::Object;
use checkpoints_core::world::{
    Extra, Marks, Moment, NodeId, NodeState, NodeStatus, Origin, Presence, Recorded, Snapshot,
    Spawn, Values,
};
use godot::prelude::*;

use super::connections;
use super::coverage::rule::{Detail, Partial};
use super::objects::Reader;
use super::registry::first;
use super::registry::node::TrackedNode;
use super::registry::nodes::Registry;
use super::registry::plan::{Field, SAVE_HOOK};
use super::state::interface;
use super::state::placement::{Placement, Unchanged};
use super::state::property::Access;
use crate::engine::message::Warnings;
use crate::engine::{Held, plain, tree};

/// What a capture is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CapturePurpose {
    /// A restore may return to it, so the nodes that it names are remembered, and others let go.
    Restore,
    /// It is only written to a file. A respawn goes on returning to an earlier one.
    Copy,
}

/// The world as it stands, with all that returns to `moment`.
pub fn capture(registry: &mut Registry, moment: Moment, purpose: CapturePurpose) -> Snapshot {
    let mut snapshot =
        Snapshot { nodes: Vec::with_capacity(registry.nodes.len()), ..Snapshot::default() };
    let (mut unusual, root) = (Vec::new(), &registry.paths.root);
    // A node is on its way out if its parent is. These are the last node and its parents, which are not.
    let mut staying = Vec::new();
    for (index, tracked) in &registry.nodes {
        let in_place = tracked.status == NodeStatus::InPlace;
        while staying.pop_if(|id| !in_place || *id != tracked.home()).is_some() {}
        let is_gone = || tracked.node().is_none_or(|node| tree::is_gone_from(root, &node));
        if in_place && staying.is_empty() && !is_gone() {
            staying.push(tracked.home());
        }
        let is_standing = (!in_place || !staying.is_empty()) && tracked.is_standing(root);
        if is_standing && tracked.origin != Origin::Fixed {
            staying.push(&tracked.id);
        }
        let is_ordinary =
            in_place && tracked.origin == Origin::Placed && tracked.removals.is_none();
        if is_standing && is_ordinary && !tracked.id.is_in_spawn() {
            snapshot.nodes.extend(read_changes(registry, tracked, moment));
        } else {
            unusual.push((index, if is_standing { Presence::Present } else { Presence::Freed }));
        }
    }
    for (index, presence) in unusual {
        capture_unusual(registry, index, presence, moment, purpose, &mut snapshot);
    }
    snapshot
}

/// A node that is gone, has moved, has lost a part, or was not placed by the level.
fn capture_unusual(
    registry: &mut Registry,
    index: usize,
    presence: Presence,
    moment: Moment,
    purpose: CapturePurpose,
    snapshot: &mut Snapshot,
) -> Option<()> {
    let tracked = registry.nodes.get_mut(index)?;
    let is_covered = moment.includes(tracked.plan.moment) && tracked.origin.is_replaceable();
    let is_returned_to = is_covered && purpose == CapturePurpose::Restore;
    if is_returned_to && let Some(removals) = &mut tracked.removals {
        removals.departure = None;
        removals.lost_earlier.append(&mut removals.lost);
    }
    let tracked = registry.nodes.get(index)?;
    let mut facts = tracked.facts();
    facts.presence = presence;
    match facts.recorded(moment) {
        Recorded::State => {
            if is_returned_to {
                registry.retain(index);
                note_setup(registry.nodes.get_mut(index)?);
            }
            let tracked = registry.nodes.get(index)?;
            let mut state = read(registry, tracked, moment)?;
            let node = tracked.node().filter(|_| is_covered);
            let parent = node.as_ref().and_then(|node| Some(registry.id_of(&node.get_parent()?)));
            let has_no_home = matches!(
                tracked.origin,
                Origin::Spawned | Origin::FirstFrame | Origin::MadeAtStart
            );
            let parent = parent.filter(|parent| has_no_home || parent != tracked.home());
            // A part that has left its spawn may outlive it, so a save must be able to make it alone.
            let spawn = match &node {
                Some(node) if parent.is_some() && tracked.is_made_in_play() => {
                    Some(spawn_of(node, tracked))
                }
                _ => None,
            };
            let parent = parent.or_else(|| parent_of_player(registry, tracked, moment));
            state.extra = Extra { parent, spawn, ..*state.extra.unwrap_or_default() }.boxed();
            snapshot.nodes.push(state);
        }
        // The parts of a spawn that is gone need no entry of their own.
        Recorded::Gone if !tracked.id.is_in_spawn() || registry.find(tracked.home()).is_some() => {
            snapshot.gone.push(tracked.id.clone());
            if is_returned_to {
                registry.retain(index);
            }
        }
        _ if is_returned_to => registry.release(index),
        _ => {}
    }
    Some(())
}

/// One spawn or part of a spawn, as a capture would have it. A restore can make it again from now on.
pub fn capture_spawn(registry: &mut Registry, index: usize) -> Option<NodeState> {
    let moment = registry.nodes.get(index)?.plan.moment;
    let mut snapshot = Snapshot::default();
    capture_unusual(
        registry,
        index,
        Presence::Present,
        moment,
        CapturePurpose::Restore,
        &mut snapshot,
    );
    snapshot.nodes.pop()
}

/// Notes how a node stands as its start, if that is not known yet.
pub fn note_start(registry: &mut Registry, index: usize) -> Option<()> {
    let tracked = registry.nodes.get(index)?;
    let (plan, in_spawn) = (tracked.plan.clone(), tracked.id.is_in_spawn());
    let returns_there =
        plan.fields.iter().any(|field| matches!(field.moment, Moment::Rest | Moment::LevelStart))
            || (plan.moment == Moment::LevelStart && tracked.origin != Origin::Spawned);
    let is_known = tracked.start.as_ref().is_some_and(|start| start.names == plan.names);
    if is_known || (in_spawn && !returns_there) {
        return None;
    }
    let mut start = read_with(registry, tracked, Moment::LevelStart, registry.reader().at_start())?;
    first::note(registry, tracked, &start);
    if !in_spawn {
        start.marks = Marks::only(Vec::new());
    }
    for value in start.values.iter().flatten() {
        value.collect_keys(&mut registry.start_keys);
    }
    let tracked = registry.nodes.get_mut(index)?;
    // A tracker that is added later must not move the start of what was tracked before.
    if let Some(old) = tracked.start.take() {
        for (index, (name, value)) in start.names.iter().zip(&mut start.values).enumerate() {
            *value = old.value(name, index).cloned().or(value.take());
        }
        start = NodeState { names: start.names, values: start.values, ..old };
    } else if let Some(instance) = tracked.instance.as_mut().filter(|_| plan.counts_itself) {
        instance.unchanged = registry.discovery.watch_for_change(&instance.node);
    }
    tracked.start = Some(start);
    if !in_spawn {
        note_setup(tracked);
    }
    Some(())
}

/// What a snapshot needs of a node that the level has placed. That is nothing if it is untouched.
#[inline]
fn read_changes(registry: &Registry, tracked: &TrackedNode, moment: Moment) -> Option<NodeState> {
    // A capture of the players or the globals is laid over an older one, and must say everything.
    let is_whole =
        matches!(moment, Moment::Never | Moment::LevelStart) || tracked.id.is_in_player();
    let (Some(start), Some(instance)) = (&tracked.start, &tracked.instance) else {
        return read(registry, tracked, moment);
    };
    if is_whole || !registry.paths.is_level {
        return read(registry, tracked, moment);
    }
    let plan = &tracked.plan;
    if plan.names.is_empty() && instance.unchanged.as_ref().is_some_and(Unchanged::holds_since_load)
    {
        return None;
    }
    let mut state = read_with(registry, tracked, moment, registry.reader())?;
    // What a HUD starts with depends on the globals at the time.
    if plan.detail != Detail::Everything {
        if plan.detail != Detail::Basic && state.names.is_empty() {
            return None;
        }
        state.marks = first::marks(registry, tracked, &state);
        return Some(state);
    }
    let fields = plan.fields.iter().enumerate().filter(|(_, field)| moment.includes(field.moment));
    for ((index, field), value) in fields.zip(&mut state.values) {
        // A script may start a variable at random, so its own plain values are always kept.
        value.take_if(|value| {
            is_sparse(field, value)
                && start.values.get(index).is_some_and(|first| first.as_ref() == Some(value))
        });
    }
    let is_untouched = state.values.iter().all(Option::is_none)
        && (state.pose, state.visible, &state.extra) == (start.pose, start.visible, &start.extra);
    if is_untouched {
        return None;
    }
    state.marks = first::marks(registry, tracked, &state);
    Some(state)
}

/// Whether a snapshot leaves `value` out while it is as at the start.
pub fn is_sparse(field: &Field, value: &Value) -> bool {
    field.is_builtin
        || matches!(value, Value::Object(object) if !matches!(**object, Object::Instance(_) | Object::Typed(_)))
}

fn note_setup(tracked: &mut TrackedNode) {
    if let Some(node) = tracked.node().filter(|_| tracked.origin.is_replaceable()) {
        let signals = (!tracked.id.is_in_spawn()).then_some(&*tracked.plan.own_signals);
        tracked.recipe.note_setup(&node, &tracked.plan.other_variables, signals);
    }
}

/// All that returns to `moment`, or none if nothing does.
#[inline]
pub fn read(registry: &Registry, tracked: &TrackedNode, moment: Moment) -> Option<NodeState> {
    // A spawn has no start, and another instance of it makes its own lambdas and materials.
    let reader =
        if tracked.id.is_in_spawn() { registry.reader().at_start() } else { registry.reader() };
    let mut state = read_with(registry, tracked, moment, reader)?;
    state.marks = first::marks(registry, tracked, &state);
    Some(state)
}

#[inline]
fn read_with(
    registry: &Registry,
    tracked: &TrackedNode,
    moment: Moment,
    reader: Reader,
) -> Option<NodeState> {
    let (node, plan) = (&tracked.instance.as_ref()?.node, &*tracked.plan);
    let (names, is_covered) = (plan.names_at(moment), moment.includes(plan.moment));
    if !is_covered && names.is_empty() {
        return None;
    }
    let is_placed = is_covered && tracked.origin != Origin::Player && !plan.detail.is_partial();
    let Placement { pose, visible, motion } =
        if is_placed { tracked.placement() } else { Placement::default() };
    let fields = plan.fields.iter().filter(|field| moment.includes(field.moment));
    let mut values = Values::with_capacity(names.len());
    if plan.detail == Detail::Partial(Partial::Menu) && !interface::is_on_screen(node) {
        // It is closed, as a menu is in play. One that is open then is part of the HUD.
        values.extend(fields.map(|_| None));
    } else {
        values.extend(fields.map(|field| read_field(registry, tracked, field, reader)));
    }
    let custom = if is_covered && plan.hooks { call_save_hook(node, &plan.warnings) } else { None };
    let extra = (motion.is_some() || custom.is_some())
        .then(|| Box::new(Extra { motion, custom, ..Extra::default() }));
    let unmoved = pose.is_some() && tracked.start.as_ref().is_some_and(|start| start.pose == pose);
    let (id, names) = (tracked.id.clone(), names.clone());
    Some(NodeState { id, pose, unmoved, visible, names, values, marks: Marks::default(), extra })
}

#[inline]
fn read_field(
    registry: &Registry,
    tracked: &TrackedNode,
    field: &Field,
    reader: Reader,
) -> Option<Value> {
    let node = &tracked.instance.as_ref()?.node;
    let warnings = &registry.discovery.warnings;
    match read_value(registry, tracked, field, reader)? {
        Ok(value) => Some(value),
        Err(plain::NotPlain::Object) if !field.listed => None,
        Err(error) => {
            warnings.once(node, format_args!("The tracked property \"{}\" {error}.", field.name));
            None
        }
    }
}

/// One field of a tracked node. None if the node is gone or the field's path leads nowhere.
#[inline]
pub fn read_value(
    registry: &Registry,
    tracked: &TrackedNode,
    field: &Field,
    reader: Reader,
) -> Option<Result<Value, plain::NotPlain>> {
    match &field.access {
        Access::Connections => Some(Ok(connections::read(registry, tracked))),
        access => access.read(&tracked.instance.as_ref()?.node, reader),
    }
}

/// What the node's save hook returns.
pub fn call_save_hook(node: &Gd<Node>, warnings: &Warnings) -> Option<Value> {
    let problem = match node.alive()?.try_call(SAVE_HOOK, &[]).map(|state| plain::to_value(&state))
    {
        // This is also what a function gives that an error has stopped.
        Ok(Ok(Value::Nil)) => "failed or returned null; make it return a value, if only {}".into(),
        Ok(Ok(value)) => return Some(value),
        Ok(Err(error)) => format!("returned a value that {error}"),
        Err(_) => "could not be called; give it no parameters".into(),
    };
    warnings.once(node, format_args!("{SAVE_HOOK}() {problem}."));
    None
}

fn spawn_of(node: &Gd<Node>, tracked: &TrackedNode) -> Spawn {
    let name = Some(node.get_name().to_string()).filter(|name| !tree::is_unnamed(name));
    Spawn {
        scene: node.get_scene_file_path().to_string().into(),
        name: name.unwrap_or_default().into(),
        at_start: tracked.origin == Origin::MadeAtStart,
        overrides: tracked.recipe.overrides(),
    }
}

/// A player may ride a cart as its child. This is said even if it does not, since a capture of the
/// players is laid over an older one.
fn parent_of_player(registry: &Registry, tracked: &TrackedNode, moment: Moment) -> Option<NodeId> {
    if tracked.origin != Origin::Player || moment != Moment::Checkpoint || !registry.paths.is_level
    {
        return None;
    }
    Some(registry.id_of(&tracked.node()?.get_parent()?))
}
