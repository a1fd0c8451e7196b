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
use super::registry::fields::Field;
use super::registry::first;
use super::registry::node::TrackedNode;
use super::registry::nodes::Registry;
use super::registry::plan::SAVE_HOOK;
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

    // Most nodes are only read. The others change the registry, so they wait for a second loop.
    let mut unusual = Vec::new();
    let mut staying = StayingParents::default();
    for (index, tracked) in &registry.nodes {
        if !staying.visit(tracked, &registry.paths.root) {
            unusual.push((index, Presence::Freed));
        } else if is_ordinary(tracked) {
            snapshot.nodes.extend(read_changes(registry, tracked, moment));
        } else {
            unusual.push((index, Presence::Present));
        }
    }

    for (index, presence) in unusual {
        capture_unusual(registry, index, presence, moment, purpose, &mut snapshot);
    }
    snapshot
}

/// The last node that was visited and its parents, as far as they are known to stay in the tree.
///
/// A node is on its way out if any parent is. Nodes are mostly kept in tree order, so this spares
/// nearly all of them the walk up to the root.
#[derive(Default)]
struct StayingParents<'a>(Vec<&'a NodeId>);

impl<'a> StayingParents<'a> {
    /// Moves on to `tracked`, and tells whether its node is in the world to stay.
    #[inline]
    fn visit(&mut self, tracked: &'a TrackedNode, root: &Gd<Node>) -> bool {
        if tracked.status != NodeStatus::InPlace {
            // It may be under any parent now, and `is_standing` walks up for such a node.
            self.0.clear();
        } else if !self.return_to(tracked.home()) {
            if tracked.node().is_none_or(|node| tree::is_gone_from(root, &node)) {
                return false;
            }
            self.0.push(tracked.home());
        }

        if !tracked.is_standing(root) {
            return false;
        }
        // A fixed node counts as standing even on its way out, so it says nothing of its children.
        if tracked.origin != Origin::Fixed {
            self.0.push(&tracked.id);
        }
        true
    }

    /// Forgets the nodes below `parent`, and tells whether `parent` is known to stay.
    #[inline]
    fn return_to(&mut self, parent: &NodeId) -> bool {
        while let Some(&last) = self.0.last() {
            if last == parent {
                return true;
            }
            self.0.pop();
        }
        false
    }
}

/// Whether the level has placed the node, and it has neither left its parent nor lost a part.
#[inline]
fn is_ordinary(tracked: &TrackedNode) -> bool {
    tracked.status == NodeStatus::InPlace
        && tracked.origin == Origin::Placed
        && tracked.removals.is_none()
        && !tracked.id.is_in_spawn()
}

/// Adds a node that is gone, has moved, has lost a part, or was not placed by the level.
fn capture_unusual(
    registry: &mut Registry,
    index: usize,
    presence: Presence,
    moment: Moment,
    purpose: CapturePurpose,
    snapshot: &mut Snapshot,
) {
    let Some(tracked) = registry.nodes.get_mut(index) else { return };
    let is_returned_to = purpose == CapturePurpose::Restore && records_existence(tracked, moment);
    if is_returned_to && let Some(removals) = &mut tracked.removals {
        removals.note_capture();
    }

    let Some(tracked) = registry.nodes.get(index) else { return };
    let mut facts = tracked.facts();
    facts.presence = presence;
    match facts.recorded(moment) {
        Recorded::State => {
            if is_returned_to {
                // A restore may have to make it again, as it is set up now.
                registry.retain(index);
                if let Some(tracked) = registry.nodes.get_mut(index) {
                    note_setup(tracked);
                }
            }
            if let Some(tracked) = registry.nodes.get(index) {
                snapshot.nodes.extend(read_with_parent(registry, tracked, moment));
            }
        }
        // The parts of a spawn that is gone need no entry of their own.
        Recorded::Gone if !tracked.id.is_in_spawn() || registry.find(tracked.home()).is_some() => {
            snapshot.gone.push(tracked.id.clone());
            if is_returned_to {
                registry.retain(index);
            }
        }
        Recorded::Gone | Recorded::Nothing => {
            if is_returned_to {
                registry.release(index);
            }
        }
    }
}

/// Whether a capture of `moment` says if the node exists, and under which parent.
fn records_existence(tracked: &TrackedNode, moment: Moment) -> bool {
    moment.includes(tracked.plan.moment) && tracked.origin.is_replaceable()
}

/// What [`read`] gives, with the node's parent and its scene if the level does not tell those.
fn read_with_parent(
    registry: &Registry,
    tracked: &TrackedNode,
    moment: Moment,
) -> Option<NodeState> {
    let mut state = read(registry, tracked, moment)?;
    let mut extra = Extra { parent: None, spawn: None, ..*state.extra.unwrap_or_default() };

    if tracked.origin == Origin::Player {
        extra.parent = parent_of_player(registry, tracked, moment);
    } else if records_existence(tracked, moment)
        && let Some(node) = tracked.node()
        && let Some(parent) = node.get_parent()
    {
        let parent = registry.id_of(&parent);
        let is_made_by_code =
            matches!(tracked.origin, Origin::Spawned | Origin::FirstFrame | Origin::MadeAtStart);
        if is_made_by_code || parent != *tracked.home() {
            extra.parent = Some(parent);
            // A part that has left its spawn may outlive it, so a save must be able to make it
            // alone.
            if tracked.is_made_in_play() {
                extra.spawn = Some(spawn_of(&node, tracked));
            }
        }
    }

    state.extra = extra.boxed();
    Some(state)
}

/// One spawn or part of a spawn, as a capture would have it. A restore can make it again from now
/// on.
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
pub fn note_start(registry: &mut Registry, index: usize) {
    let Some(tracked) = registry.nodes.get(index) else { return };
    if !needs_start(tracked) {
        return;
    }
    let in_spawn = tracked.id.is_in_spawn();

    let reader = registry.reader().at_start();
    let Some(mut start) = read_with(registry, tracked, Moment::LevelStart, reader) else { return };
    first::note(registry, tracked, &start);
    if !in_spawn {
        // Play has changed nothing yet. Of a spawn that is not known, since it has no first values.
        start.marks = Marks::only(Vec::new());
    }
    for value in start.values.iter().flatten() {
        value.collect_keys(&mut registry.start_keys);
    }

    let Some(tracked) = registry.nodes.get_mut(index) else { return };
    if let Some(old) = tracked.start.take() {
        start = extend_start(old, start);
    } else if tracked.plan.counts_itself
        && let Some(instance) = &mut tracked.instance
    {
        instance.unchanged = registry.discovery.watch_for_change(&instance.node);
    }
    tracked.start = Some(start);

    // A spawn's setup is noted only once a checkpoint has it. Most are gone before that.
    if !in_spawn {
        note_setup(tracked);
    }
}

/// Whether a restore may need the node's start, and that is not known for all of its fields.
fn needs_start(tracked: &TrackedNode) -> bool {
    let plan = &tracked.plan;
    if tracked.start.as_ref().is_some_and(|start| start.names == plan.names) {
        return false;
    }
    if !tracked.id.is_in_spawn() {
        return true;
    }

    // A spawn is either in the snapshot or freed, so it needs a start only for what always returns
    // there.
    plan.fields.iter().any(|field| matches!(field.moment, Moment::Rest | Moment::LevelStart))
        || (plan.moment == Moment::LevelStart && tracked.origin != Origin::Spawned)
}

/// `old`, with the fields that only `new` has. A tracker that is added later must not move the
/// start of what was tracked before.
fn extend_start(old: NodeState, mut new: NodeState) -> NodeState {
    for (index, (name, value)) in new.names.iter().zip(&mut new.values).enumerate() {
        if let Some(earlier) = old.value(name, index) {
            *value = Some(earlier.clone());
        }
    }
    NodeState { names: new.names, values: new.values, ..old }
}

/// What a snapshot needs of a node that the level has placed. That is nothing if it is untouched.
#[inline]
fn read_changes(registry: &Registry, tracked: &TrackedNode, moment: Moment) -> Option<NodeState> {
    // A capture of the players or the globals is laid over an older one, and must say everything.
    let must_be_whole = matches!(moment, Moment::Never | Moment::LevelStart)
        || tracked.id.is_in_player()
        || !registry.paths.is_level;
    if must_be_whole {
        return read(registry, tracked, moment);
    }
    let (Some(start), Some(instance)) = (&tracked.start, &tracked.instance) else {
        return read(registry, tracked, moment);
    };

    // A level may have thousands of pickups, and an untouched one costs no call of the engine.
    let plan = &tracked.plan;
    if plan.names.is_empty() && instance.unchanged.as_ref().is_some_and(Unchanged::holds_since_load)
    {
        return None;
    }

    let mut state = read_with(registry, tracked, moment, registry.reader())?;
    let is_needed = match plan.detail {
        Detail::Basic => true,
        // What a HUD starts with depends on the globals at the time, so no value is left out.
        Detail::Partial(_) => !state.names.is_empty(),
        Detail::Everything => {
            leave_out_unchanged(&mut state, start, &plan.fields, moment);
            state.values.iter().any(Option::is_some)
                || state.pose != start.pose
                || state.visible != start.visible
                || state.extra != start.extra
        }
    };
    if !is_needed {
        return None;
    }
    state.marks = first::marks(registry, tracked, &state);
    Some(state)
}

/// Takes the values out of `state` that a restore can take from `start`.
#[inline]
fn leave_out_unchanged(state: &mut NodeState, start: &NodeState, fields: &[Field], moment: Moment) {
    // `start` has a value for every field, and `state` only for those that return to `moment`.
    let captured = fields.iter().enumerate().filter(|(_, field)| moment.includes(field.moment));
    for ((index, field), value) in captured.zip(&mut state.values) {
        if let Some(now) = value
            && is_sparse(field, now)
            && let Some(Some(first)) = start.values.get(index)
            && first == now
        {
            *value = None;
        }
    }
}

/// Whether a snapshot leaves `value` out while it is as at the start.
pub fn is_sparse(field: &Field, value: &Value) -> bool {
    if field.is_builtin {
        return true;
    }
    match value {
        Value::Object(object) => !matches!(**object, Object::Instance(_) | Object::Typed(_)),
        // A script may start a variable at random, so its own plain values are always kept.
        _ => false,
    }
}

/// Notes what the game's code has done to a node that may have to be rebuilt.
fn note_setup(tracked: &mut TrackedNode) {
    if !tracked.origin.is_replaceable() {
        return;
    }
    let Some(node) = tracked.node() else { return };

    // Reading every signal is too slow to do for each node of a level as it opens.
    let signals = if tracked.id.is_in_spawn() { None } else { Some(&*tracked.plan.own_signals) };
    tracked.recipe.note_setup(&node, &tracked.plan.other_variables, signals);
}

/// All of a node that returns to `moment`, or none if nothing does.
#[inline]
pub fn read(registry: &Registry, tracked: &TrackedNode, moment: Moment) -> Option<NodeState> {
    // A spawn has no start, and another instance of it makes its own lambdas and materials.
    let reader =
        if tracked.id.is_in_spawn() { registry.reader().at_start() } else { registry.reader() };
    let mut state = read_with(registry, tracked, moment, reader)?;
    state.marks = first::marks(registry, tracked, &state);
    Some(state)
}

/// Reads a node's state, without the marks of what play has changed.
#[inline]
fn read_with(
    registry: &Registry,
    tracked: &TrackedNode,
    moment: Moment,
    reader: Reader,
) -> Option<NodeState> {
    let node = &tracked.instance.as_ref()?.node;
    let plan = &*tracked.plan;
    let names = plan.names_at(moment);
    // Single fields may return to another moment than the node itself, with its place and its
    // hooks.
    let is_covered = moment.includes(plan.moment);
    if !is_covered && names.is_empty() {
        return None;
    }

    let Placement { pose, visible, motion } = if is_covered && tracked.has_placement() {
        tracked.placement()
    } else {
        Placement::default()
    };

    let fields = plan.fields.iter().filter(|field| moment.includes(field.moment));
    let mut values = Values::with_capacity(names.len());
    if plan.detail == Detail::Partial(Partial::Menu) && !interface::is_on_screen(node) {
        // It is closed, as a menu is in play. One that is open then is part of the HUD.
        values.extend(fields.map(|_| None));
    } else {
        values.extend(fields.map(|field| read_field(registry, tracked, field, reader)));
    }

    let custom = if is_covered && plan.hooks { call_save_hook(node, &plan.warnings) } else { None };
    let extra = if motion.is_some() || custom.is_some() {
        Some(Box::new(Extra { motion, custom, ..Extra::default() }))
    } else {
        None
    };

    Some(NodeState {
        id: tracked.id.clone(),
        pose,
        unmoved: pose.is_some() && tracked.start.as_ref().is_some_and(|start| start.pose == pose),
        visible,
        names: names.clone(),
        values,
        marks: Marks::default(),
        extra,
    })
}

/// What [`read_value`] gives, with a warning if the value cannot be kept.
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
        // Such as a tween in a variable. Nobody has asked for it by name.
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

/// What the node's save hook returns. If that is of no use, it warns and gives none.
pub fn call_save_hook(node: &Gd<Node>, warnings: &Warnings) -> Option<Value> {
    let returned = node.alive()?.try_call(SAVE_HOOK, &[]);
    let problem = match returned.map(|state| plain::to_value(&state)) {
        // This is also what a function gives that an error has stopped.
        Ok(Ok(Value::Nil)) => "failed or returned null; make it return a value, if only {}".into(),
        Ok(Ok(value)) => return Some(value),
        Ok(Err(error)) => format!("returned a value that {error}"),
        Err(_) => "could not be called; give it no parameters".into(),
    };
    warnings.once(node, format_args!("{SAVE_HOOK}() {problem}."));
    None
}

/// What a save needs to make a node that no scene file of the level has.
fn spawn_of(node: &Gd<Node>, tracked: &TrackedNode) -> Spawn {
    let mut name = node.get_name().to_string();
    if tree::is_unnamed(&name) {
        name.clear();
    }
    Spawn {
        scene: node.get_scene_file_path().to_string().into(),
        name: name.into(),
        at_start: tracked.origin == Origin::MadeAtStart,
        overrides: tracked.recipe.overrides(),
    }
}

/// A player may ride a cart as its child. Its parent is recorded even if it does not, since a
/// capture of the players is laid over an older one.
fn parent_of_player(registry: &Registry, player: &TrackedNode, moment: Moment) -> Option<NodeId> {
    if moment != Moment::Checkpoint || !registry.paths.is_level {
        return None;
    }
    Some(registry.id_of(&player.node()?.get_parent()?))
}
