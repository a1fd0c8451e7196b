//! Carrying out an [`Outcome`] on the running level.

use checkpoints_core::jobs::{Holder, Outcome, Part, Side};
use checkpoints_core::world::{Extent, History, Moment, ObjectState, Snapshot, WantedObjects};
use godot::prelude::*;

use crate::tracking::objects::ObjectWriter;
use crate::tracking::restore::write::{NodeWriter, Pass};
use crate::tracking::worlds::{Goal, TrackedWorlds};

/// The properties that stand for one part of a node's state, where they do not have its name.
const PROPERTIES: [(&str, &[&str]); 4] = [
    ("@timer", &["time_left", "wait_time", "paused"]),
    ("@animation", &["current_animation"]),
    ("@frames", &["animation", "frame", "frame_progress"]),
    ("progress", &["position", "rotation"]),
];

/// Sets its values. That adds and frees no node, so it is safe in the middle of any step.
pub fn write_values(worlds: &TrackedWorlds, outcome: &Outcome) {
    let level = &worlds.level.registry;
    let mut wanted =
        WantedObjects { untouched: outcome.objects.clone(), ..WantedObjects::default() };
    let mut nodes = [Snapshot::default(), Snapshot::default()];
    for (slot, write) in &outcome.writes {
        match (&slot.holder, &slot.part) {
            (Holder::Node(side, id), part) => {
                let Some(registry) = worlds.world(*side).map(|world| &world.registry) else {
                    continue;
                };
                let Some((tracked, node)) =
                    registry.with_id(id).and_then(|tracked| Some((tracked, tracked.node()?)))
                else {
                    continue;
                };
                let field = tracked
                    .plan
                    .fields
                    .iter()
                    .find(|field| *part == Part::Property(field.name.clone()));
                let now = field.and_then(|field| field.access.read(&node, registry.reader())?.ok());
                if let Some(value) = write.onto(now.as_ref()) {
                    let [room, globals] = &mut nodes;
                    let snapshot = if *side == Side::Room { room } else { globals };
                    part.write(snapshot.node_mut(id), value);
                }
            }
            (Holder::Object(key), Part::Property(name)) => {
                let table = level.reader().read_table(vec![key.clone()], &|_, _, _| {});
                let Some(now) = table.get(key) else { continue };
                if !wanted.recorded.contains(key) {
                    wanted.recorded.insert(key.clone(), ObjectState::clone(now));
                }
                if let (Some(value), Some(state)) =
                    (write.onto(now.value(name)), wanted.recorded.get_mut(key))
                {
                    state.set(name, value);
                }
            }
            _ => {}
        }
    }

    let objects = ObjectWriter::new(&level.objects, &wanted);
    objects.write_recorded(level);
    // The globals first, as in a restore.
    for (side, snapshot) in Side::BOTH.into_iter().zip(&nodes).rev() {
        let Some(registry) = worlds.world(side).map(|world| &world.registry) else { continue };
        let writer =
            NodeWriter { registry, objects: &objects, nodes_of_objects: level, pass: Pass::First };
        for state in &snapshot.nodes {
            if let Some(tracked) = registry.with_id(&state.id) {
                writer.write_changes(tracked, state);
            }
        }
    }
}

/// Frees and makes its nodes.
pub fn restore_nodes(worlds: &mut TrackedWorlds, outcome: &Outcome) {
    let [room, globals] = Side::BOTH.map(|side| {
        let mut snapshot = Snapshot::default();
        for spawn in outcome.spawned.iter().filter(|spawn| spawn.side == side) {
            snapshot.nodes.push(spawn.state.clone());
        }
        for (_, _, id) in outcome.gone.iter().filter(|(own, ..)| *own == side) {
            snapshot.gone.push(id.clone());
        }
        snapshot
    });
    worlds.restore(Goal {
        level: &room,
        globals: (!globals.is_empty()).then_some(&globals),
        objects: WantedObjects { untouched: outcome.objects.clone(), ..WantedObjects::default() },
        extent: Extent::Listed,
        history: History::Fresh,
    });
}

/// The same, but the spawns that it would free are only taken out of the tree, and are returned.
pub fn restore_nodes_and_spare(worlds: &mut TrackedWorlds, outcome: &Outcome) -> Vec<Gd<Node>> {
    for world in worlds.both() {
        world.registry.spared = Some(Vec::new());
    }
    restore_nodes(worlds, outcome);
    worlds.both().flat_map(|world| world.registry.spared.take().unwrap_or_default()).collect()
}

/// Adds what jobs of the level's start have done to the values that always return there.
pub fn change_start(worlds: &mut TrackedWorlds, outcome: &Outcome) {
    for (slot, write) in &outcome.writes {
        if let (Holder::Node(Side::Room, id), Moment::Rest | Moment::LevelStart) =
            (&slot.holder, slot.moment)
            && let Some(index) = worlds.level.registry.index_of(id)
            && let Some(start) = worlds
                .level
                .registry
                .nodes
                .get_mut(index)
                .and_then(|tracked| tracked.start.as_mut())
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

fn stands_for(part: &Part, property: &str) -> bool {
    match part {
        Part::Property(name) => {
            name.split(':').next() == Some(property)
                || PROPERTIES
                    .iter()
                    .any(|(own, properties)| **own == **name && properties.contains(&property))
        }
        Part::Pose => ["position", "rotation", "scale", "skew"].contains(&property),
        Part::Visible => property == "visible",
        Part::Motion => ["velocity", "linear_velocity", "angular_velocity"].contains(&property),
        Part::Parent => false,
        // It may stand for any of the node's variables.
        Part::Hook => true,
    }
}
