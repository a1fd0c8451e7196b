//! Carrying out an [`Outcome`] on the running level.

use checkpoints_core::jobs::{Holder, Outcome, Part, Side, Write};
use checkpoints_core::world::{
    Extent, History, Moment, NodeId, ObjectState, Snapshot, WantedObjects,
};
use checkpoints_core::{Id, Value};
use godot::prelude::*;

use crate::tracking::objects::ObjectWriter;
use crate::tracking::registry::node::TrackedNode;
use crate::tracking::registry::nodes::Registry;
use crate::tracking::restore::write::{NodeWriter, Pass};
use crate::tracking::worlds::{Goal, TrackedWorlds};

/// Sets the values of `outcome`. That adds and frees no node, so it is safe in the middle of any
/// step.
pub fn write_values(worlds: &TrackedWorlds, outcome: &Outcome) {
    let level = &worlds.level.registry;

    // All values are worked out before any is set, since a setter may change another.
    let mut wanted =
        WantedObjects { untouched: outcome.objects.clone(), ..WantedObjects::default() };
    let mut room = Snapshot::default();
    let mut globals = Snapshot::default();
    for (slot, write) in &outcome.writes {
        match (&slot.holder, &slot.part) {
            (Holder::Node(side, id), part) => {
                let Some(world) = worlds.world(*side) else { continue };
                let snapshot = if *side == Side::Room { &mut room } else { &mut globals };
                add_node_value(snapshot, &world.registry, id, part, write);
            }
            (Holder::Object(key), Part::Property(name)) => {
                add_object_value(&mut wanted, level, key, name, write);
            }
            _ => {}
        }
    }

    let objects = ObjectWriter::new(&level.objects, &wanted);
    objects.write_recorded(level);

    // The globals first, as in a restore.
    for (side, snapshot) in [(Side::Globals, &globals), (Side::Room, &room)] {
        let Some(world) = worlds.world(side) else { continue };
        let registry = &world.registry;
        let writer =
            NodeWriter { registry, objects: &objects, nodes_of_objects: level, pass: Pass::First };
        for state in &snapshot.nodes {
            if let Some(tracked) = registry.with_id(&state.id) {
                writer.write_changes(tracked, state);
            }
        }
    }
}

/// Adds to `snapshot` what `write` makes of one part of a node, if that node still exists.
fn add_node_value(
    snapshot: &mut Snapshot,
    registry: &Registry,
    id: &NodeId,
    part: &Part,
    write: &Write,
) {
    let Some(tracked) = registry.with_id(id) else { return };
    let Some(node) = tracked.node() else { return };

    let now = current_property(registry, tracked, &node, part);
    if let Some(value) = write.onto(now.as_ref()) {
        part.write(snapshot.node_mut(id), value);
    }
}

/// The value that `part` has now, if it is a property.
fn current_property(
    registry: &Registry,
    tracked: &TrackedNode,
    node: &Gd<Node>,
    part: &Part,
) -> Option<Value> {
    let Part::Property(name) = part else { return None };
    let field = tracked.plan.fields.iter().find(|field| field.name == *name)?;
    // `Access::read` gives nothing for the connections, unlike `capture::read_value`. That does no
    // harm: only a count that grows needs its current value, and the connections are always set
    // whole.
    field.access.read(node, registry.reader())?.ok()
}

/// Adds to `wanted` what `write` makes of one variable of an object, if that object still exists.
fn add_object_value(
    wanted: &mut WantedObjects,
    level: &Registry,
    key: &Id,
    name: &Id,
    write: &Write,
) {
    let table = level.reader().read_table(vec![key.clone()], &|_, _, _| {});
    let Some(now) = table.get(key) else { return };

    // The record starts from how the object stands, so that its other variables stay as they are.
    if !wanted.recorded.contains(key) {
        wanted.recorded.insert(key.clone(), ObjectState::clone(now));
    }
    if let Some(value) = write.onto(now.value(name))
        && let Some(record) = wanted.recorded.get_mut(key)
    {
        record.set(name, value);
    }
}

/// Frees and makes the nodes of `outcome`.
pub fn restore_nodes(worlds: &mut TrackedWorlds, outcome: &Outcome) {
    let room = nodes_of(outcome, Side::Room);
    let globals = nodes_of(outcome, Side::Globals);
    worlds.restore(Goal {
        level: &room,
        globals: (!globals.is_empty()).then_some(&globals),
        objects: WantedObjects { untouched: outcome.objects.clone(), ..WantedObjects::default() },
        extent: Extent::Listed,
        history: History::Fresh,
    });
}

/// The nodes that come and go in one world, as a snapshot lists them.
fn nodes_of(outcome: &Outcome, side: Side) -> Snapshot {
    let mut snapshot = Snapshot::default();
    for spawn in &outcome.spawned {
        if spawn.side == side {
            snapshot.nodes.push(spawn.state.clone());
        }
    }
    for (own_side, _, id) in &outcome.gone {
        if *own_side == side {
            snapshot.gone.push(id.clone());
        }
    }
    snapshot
}

/// Like [`restore_nodes`], but the spawns that it would free are only taken out of the tree, and
/// are returned.
pub fn restore_nodes_and_spare(worlds: &mut TrackedWorlds, outcome: &Outcome) -> Vec<Gd<Node>> {
    for world in worlds.both() {
        world.registry.spared = Some(Vec::new());
    }
    restore_nodes(worlds, outcome);

    let mut spared = Vec::new();
    for world in worlds.both() {
        spared.extend(world.registry.spared.take().unwrap_or_default());
    }
    spared
}

/// Adds what jobs of the level's start have done to the values that always return there.
pub fn change_start(worlds: &mut TrackedWorlds, outcome: &Outcome) {
    let registry = &mut worlds.level.registry;
    for (slot, write) in &outcome.writes {
        if matches!(slot.moment, Moment::Rest | Moment::LevelStart)
            && let Holder::Node(Side::Room, id) = &slot.holder
            && let Some(index) = registry.index_of(id)
            && let Some(tracked) = registry.nodes.get_mut(index)
            && let Some(start) = &mut tracked.start
            && let Some(value) = write.onto(None)
        {
            slot.part.write(start, value);
        }
    }
}

/// Whether `outcome` changes this property of a tracked node, or an object that the property holds.
pub fn explains(
    worlds: &TrackedWorlds,
    outcome: &Outcome,
    node: &Gd<Node>,
    property: &str,
) -> bool {
    let Some((side, id)) = worlds.locate(node.instance_id()) else { return false };
    let own = Holder::Node(side, id);

    let reader = worlds.level.registry.reader();
    let mut keys = Vec::new();
    if let Ok(value) = reader.read(&node.get(property)) {
        value.collect_keys(&mut keys);
    }
    let held = reader.read_table(keys, &|_, _, _| {});

    outcome.writes.keys().any(|slot| match &slot.holder {
        Holder::Object(key) => held.contains(key),
        holder => *holder == own && stands_for(&slot.part, property),
    })
}

/// Whether a change of `part` shows in the node's `property`.
fn stands_for(part: &Part, property: &str) -> bool {
    match part {
        Part::Property(name) => {
            // A path such as `position:x` changes a part of its first property.
            name.split(':').next() == Some(property) || properties_of(name).contains(&property)
        }
        Part::Pose => ["position", "rotation", "scale", "skew"].contains(&property),
        Part::Visible => property == "visible",
        Part::Motion => ["velocity", "linear_velocity", "angular_velocity"].contains(&property),
        Part::Parent => false,
        // It may stand for any of the node's variables.
        Part::Hook => true,
    }
}

/// The properties in which a field shows, other than the one that has its name.
fn properties_of(field: &str) -> &'static [&'static str] {
    match field {
        "@timer" => &["time_left", "wait_time", "paused"],
        "@animation" => &["current_animation"],
        "@frames" => &["animation", "frame", "frame_progress"],
        "progress" => &["position", "rotation"],
        _ => &[],
    }
}
