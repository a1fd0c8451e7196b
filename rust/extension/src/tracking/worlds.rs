//! A level's two worlds, its own nodes and the globals around it, with the objects that they share.
//!
//! The worlds are kept apart because a reload rebuilds the first and leaves the second as it is.

use std::sync::Arc;

use checkpoints_core::jobs::{Holder, Outcome, Side};
use checkpoints_core::world::{
    Extent, History, Layers, Moment, NodeId, ObjectTable, RestoreTarget, Snapshot, WantedObjects,
};
use checkpoints_core::{Capture, GlobalChanges, Id, PermanentCapture, Scope};
use godot::prelude::*;

use super::capture::CapturePurpose;
use super::objects::{Comparer, NodeIds, ObjectWriter, Objects, Reader, is_path};
use super::registry::paths;
use super::restore::write::{INCOMPLETE, NodeWriter, Pass};
use super::unsaved;
use super::world::World;
use crate::engine::Held;

/// Both worlds of one instance of a level.
pub struct TrackedWorlds {
    /// The level's own nodes.
    pub level: World,
    /// None while the level is closed, because its next instance takes it over.
    pub globals: Option<World>,
    /// The objects that the nodes started with, as they were then.
    pub(super) start_objects: ObjectTable,
}

/// What a restore returns the worlds to. What it does not list returns to the level's start.
pub struct Goal<'a> {
    /// What the level's own nodes return to.
    pub level: &'a Snapshot,
    /// None if the globals stay as they are.
    pub globals: Option<&'a Snapshot>,
    /// What the objects that either world holds return to.
    pub objects: WantedObjects,
    /// Which of the tracked nodes and values are set back.
    pub extent: Extent,
    /// Whether the level's nodes have been played.
    pub history: History,
}

/// Which of a world's nodes are set.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Players,
    Others,
}

/// The ids by which objects refer to nodes while no level is open.
struct NoLevel;

impl TrackedWorlds {
    /// The worlds of a level that has not been opened.
    pub fn new(level: World) -> Self {
        Self { level, globals: None, start_objects: ObjectTable::default() }
    }

    /// The level's world, and then that of the globals.
    pub fn both(&mut self) -> impl Iterator<Item = &mut World> {
        std::iter::once(&mut self.level).chain(&mut self.globals)
    }

    /// The world on `side`. None for the globals of a closed level.
    pub fn world(&self, side: Side) -> Option<&World> {
        match side {
            Side::Room => Some(&self.level),
            Side::Globals => self.globals.as_ref(),
        }
    }

    /// The world on `side`, to change it.
    pub fn world_mut(&mut self, side: Side) -> Option<&mut World> {
        match side {
            Side::Room => Some(&mut self.level),
            Side::Globals => self.globals.as_mut(),
        }
    }

    /// How many nodes both track.
    pub fn node_count(&self) -> usize {
        self.level.node_count() + self.globals.as_ref().map_or(0, World::node_count)
    }

    /// The world and the id of a node, if it is tracked.
    pub fn locate(&self, node: InstanceId) -> Option<(Side, NodeId)> {
        for side in Side::BOTH {
            if let Some(world) = self.world(side)
                && let Some(id) = world.id_of(node)
            {
                return Some((side, id.clone()));
            }
        }
        None
    }

    /// Takes in every tracked node, and notes how it stands as the level's start.
    pub fn open(&mut self) {
        for world in self.both() {
            world.open(&|_| true);
        }
        self.note_start_objects();
    }

    /// Takes the level's nodes out of the globals. A main scene's tracker may have taken in a room before
    /// that was known to be one.
    pub fn release_level_from_globals(&mut self) {
        if let Some(globals) = &mut self.globals {
            globals.remove_nodes_under(&self.level.registry.paths.root);
        }
    }

    /// The id that the level's root would have among the globals, if it stands in a main scene.
    pub fn root_among_globals(&self) -> Option<NodeId> {
        let root = self.level.registry.paths.root.in_tree()?;
        let id = self.globals.as_ref()?.registry.id_of(&root);
        (id.lineage().count() > 1).then_some(id)
    }

    /// Takes in the globals that are ready, before the level's own nodes are.
    pub fn open_ready_globals(&mut self) {
        if let Some(globals) = &mut self.globals {
            globals.open(&|node| node.is_node_ready());
            // A save is about to be laid over their objects.
            let keys = globals.registry.start_keys.clone();
            let table = self.read_with(self.level.registry.reader().at_start(), keys);
            self.level.registry.comparer().note_first(&table);
        }
    }

    /// The first values of the resources that are embedded in scenes. A reload leaves those as they are.
    pub fn embedded_at_start(&self) -> ObjectTable {
        self.start_objects
            .reachable_from(self.start_objects.keys().filter(|key| is_path(key)).cloned())
    }

    /// Takes over what [`TrackedWorlds::embedded_at_start`] gave in the level's previous instance.
    pub fn inherit_start(&mut self, embedded: &ObjectTable) {
        self.start_objects.update(embedded);
    }

    /// Catches up with the nodes that have entered and left the tree.
    pub fn sync(&mut self) {
        for world in self.both() {
            world.sync();
        }
        self.note_start_objects();
    }

    /// All that a commit keeps. The objects with the keys `of_game` are read, whatever holds them.
    pub fn capture(
        &mut self,
        of_game: impl IntoIterator<Item = Id>,
        purpose: CapturePurpose,
    ) -> Capture {
        self.sync();
        let mut capture = Capture { room: layers(&mut self.level, purpose), ..Capture::default() };
        if let Some(globals) = &mut self.globals {
            capture.globals = layers(globals, purpose);
        }
        if self.objects().keys.is_empty() {
            return capture;
        }

        for world in self.both() {
            capture.held_at_start.extend(world.held_at_start());
        }

        let mut keys = self.objects().keys.files();
        keys.extend(of_game);
        keys.extend(capture.held_at_start.iter().cloned());
        for layers in [&capture.room, &capture.globals] {
            for snapshot in [&layers.checkpoint, &layers.until_rest].into_iter().flatten() {
                keys.extend(snapshot.held_keys());
            }
        }
        capture.objects = self.read_objects(keys);
        capture
    }

    /// Leaves the players' built-in state and parts out of a capture that is taken at a death. Dying hides a
    /// player, stops it and takes its collision shape, and none of that is to be kept.
    pub fn remove_player_bodies(&self, capture: &mut Capture) {
        if let Some(room) = &mut capture.room.checkpoint {
            self.level.remove_player_bodies(Arc::make_mut(room));
        }
        if let Some(world) = &self.globals
            && let Some(globals) = &mut capture.globals.checkpoint
        {
            world.remove_player_bodies(Arc::make_mut(globals));
        }
    }

    /// What is never set back. The objects with the keys `of_game` are read, whatever holds them.
    pub fn capture_permanent(&mut self, of_game: Vec<Id>) -> PermanentCapture {
        let room = self.level.capture(Moment::Never, CapturePurpose::Restore);
        let globals = self.capture_globals(Moment::Never);
        let objects = self.read_objects([room.held_keys(), globals.held_keys(), of_game].concat());
        PermanentCapture { room, globals, objects }
    }

    /// All that is tracked outside the level, and in a game of rooms of the players too, with the
    /// objects that they hold and every resource file.
    pub fn live_globals(&mut self, scope: Scope) -> Snapshot {
        let mut globals = self.capture_globals(Moment::LevelStart);
        if scope == Scope::Game {
            globals.combine(&self.level.capture_players());
        }
        globals.objects =
            self.read_objects([globals.held_keys(), self.objects().keys.files()].concat());
        globals
    }

    /// Says what a save of `capture` will leave out.
    pub fn warn_of_unsaved(&self, capture: &Capture) {
        if self.objects().in_memory.is_empty() {
            return;
        }
        unsaved::warn_of_nodes(&self.level.registry, &capture.room);
        unsaved::warn_of_objects(&self.level.registry, &capture.objects);
        if let Some(globals) = &self.globals {
            unsaved::warn_of_nodes(&globals.registry, &capture.globals);
        }
    }

    /// Sets globals, players and objects. It changes no structure, so it is safe at any moment.
    pub fn write_globals(&self, changes: &GlobalChanges, pass: Pass) {
        let level = &self.level.registry;
        let objects = ObjectWriter::new(&level.objects, &changes.objects);
        objects.write_recorded(level);
        objects.write_start(level);
        if let Some(globals) = &self.globals {
            let writer = NodeWriter {
                registry: &globals.registry,
                objects: &objects,
                nodes_of_objects: level,
                pass,
            };
            write_listed(writer, &changes.values, &[Part::Others, Part::Players]);
        }

        let writer =
            NodeWriter { registry: level, objects: &objects, nodes_of_objects: level, pass };
        write_listed(writer, &changes.values, &[Part::Players]);
        if pass != Pass::First {
            self.warn_of_incomplete(&objects);
        }
    }

    /// Returns the worlds to `goal`.
    ///
    /// The globals come first, since the `_ready` of a rebuilt node may ask them, and again after the
    /// level, whose nodes may change them as they come and go. The players come last, since a
    /// global's setter may reset them.
    pub fn restore(&mut self, goal: Goal) {
        let Goal { extent, history, objects: mut wanted, .. } = goal;
        self.sync();
        wanted.start = self.start_objects.clone();
        if extent == Extent::WithoutPlayers {
            keep_outsiders(&mut wanted);
        }
        let store = self.level.registry.objects.clone();
        let objects = ObjectWriter::new(&store, &wanted);

        // The globals, for the first time.
        objects.write_recorded(&self.level.registry);
        if let Some(world) = &mut self.globals
            && let Some(snapshot) = goal.globals
        {
            let target = world.restore_structure(snapshot, extent, History::Played);
            let writer = NodeWriter {
                registry: &world.registry,
                objects: &objects,
                nodes_of_objects: &self.level.registry,
                pass: Pass::First,
            };
            write_part(writer, &target, Part::Others);
            world.finish_restore(&target, extent);
        }

        // The level, without its players.
        let level_target = self.level.restore_structure(goal.level, extent, history);
        let level = &self.level.registry;
        let level_writer = NodeWriter {
            registry: level,
            objects: &objects,
            nodes_of_objects: level,
            pass: Pass::Only,
        };
        write_part(level_writer, &level_target, Part::Others);
        objects.write_recorded(level);

        // The globals again, and last the players of both worlds.
        if let Some(world) = &mut self.globals
            && let Some(snapshot) = goal.globals
        {
            world.sync();
            let target = world.restore_structure(snapshot, extent, History::Fresh);
            let writer =
                NodeWriter { registry: &world.registry, pass: Pass::Second, ..level_writer };
            write_part(writer, &target, Part::Others);
            write_part(NodeWriter { pass: Pass::Only, ..writer }, &target, Part::Players);
            world.finish_restore(&target, extent);
            world.clear_pending();
        }
        write_part(level_writer, &level_target, Part::Players);
        self.level.finish_restore(&level_target, extent);
        self.warn_of_incomplete(&objects);
        self.note_start_objects();
    }

    /// Adds to `wanted` what jobs of the level's start have done to objects.
    pub fn change_objects(&self, wanted: &mut WantedObjects, done: &Outcome) {
        for slot in done.writes.keys() {
            if let Holder::Object(key) = &slot.holder
                && !wanted.recorded.contains(key)
                && let Some(start) = self.start_objects.get(key)
            {
                wanted.recorded.insert(key.clone(), start.clone());
            }
        }
        done.apply_to_objects(&mut wanted.recorded);
    }

    /// Ends a respawn in place at a checkpoint from another instance of the level. See `restore::hud`.
    pub fn restore_hud_items(&mut self, objects: impl FnOnce() -> WantedObjects) {
        if let Some(items) = self.level.hud_items_at_checkpoint() {
            self.restore(Goal {
                level: &items,
                globals: None,
                objects: objects(),
                extent: Extent::Listed,
                history: History::Fresh,
            });
        }
    }

    /// Gives the nodes that have come since the last restore the state that it had for them.
    pub fn restore_pending(&mut self, objects: impl FnOnce() -> WantedObjects) {
        if let Some(pending) = self.level.take_due() {
            self.restore(Goal {
                level: &pending,
                globals: None,
                objects: objects(),
                extent: Extent::Listed,
                history: History::Fresh,
            });
        }
    }

    fn objects(&self) -> &Objects {
        &self.level.registry.objects
    }

    fn capture_globals(&mut self, moment: Moment) -> Snapshot {
        match &mut self.globals {
            Some(globals) => globals.capture(moment, CapturePurpose::Restore),
            None => Snapshot::default(),
        }
    }

    fn read_objects(&self, keys: Vec<Id>) -> ObjectTable {
        let mut table = self.read_with(self.level.registry.reader(), keys);
        self.level.registry.comparer().mark(&mut table);
        table
    }

    fn read_with(&self, reader: Reader, keys: Vec<Id>) -> ObjectTable {
        let level = &self.level.registry;
        reader.read_table(keys, &|class, variable, error| {
            let text = format!("The tracked property \"{class}.{variable}\" {error}.");
            level.discovery.warnings.once(&level.paths.root, text);
        })
    }

    /// Reads the objects that new nodes have started with, unless those are known already.
    fn note_start_objects(&mut self) {
        let mut keys = Vec::new();
        for world in self.both() {
            keys.append(&mut world.registry.start_keys);
        }
        keys.retain(|key| !self.start_objects.contains(key));
        if !keys.is_empty() {
            let mut table = self.read_with(self.level.registry.reader().at_start(), keys);
            table.retain(|key| !self.start_objects.contains(key));
            self.level.registry.comparer().note_first(&table);
            self.start_objects.update(&table);
        }
    }

    fn warn_of_incomplete(&self, objects: &ObjectWriter) {
        let level = &self.level.registry;
        for variable in objects.take_incomplete() {
            let text = format!("\"{variable}\" could not be set back: it {INCOMPLETE}.");
            level.discovery.warnings.once(&level.paths.root, text);
        }
    }
}

/// Sets objects, and the globals of a level that has closed.
pub fn write_closed_globals(objects: &Objects, globals: &[World], changes: &GlobalChanges) {
    let objects = ObjectWriter::new(objects, &changes.objects);
    objects.write_recorded(&NoLevel);
    for world in globals {
        let writer = NodeWriter {
            registry: &world.registry,
            objects: &objects,
            nodes_of_objects: &NoLevel,
            pass: Pass::First,
        };
        write_listed(writer, &changes.values, &[Part::Others, Part::Players]);
    }
}

/// The globals of a level that has closed, with their objects and every resource file.
pub fn read_closed_globals(globals: &mut World) -> Snapshot {
    let mut snapshot = globals.capture(Moment::LevelStart, CapturePurpose::Restore);
    let objects = &globals.registry.objects;
    let keys = [snapshot.held_keys(), objects.keys.files()].concat();
    snapshot.objects = Reader::new(objects, &NoLevel).read_table(keys, &|_, _, _| {});
    Comparer { objects, nodes: &NoLevel }.mark(&mut snapshot.objects);
    snapshot
}

impl NodeIds for NoLevel {
    fn id_of(&self, node: &Gd<Node>) -> NodeId {
        paths::id_outside(node)
    }

    fn referred_to(&self, id: &NodeId) -> Option<Gd<Node>> {
        paths::find_outside(id)
    }
}

impl Part {
    fn of(id: &NodeId) -> Self {
        if id.is_in_player() { Self::Players } else { Self::Others }
    }
}

/// Captures what returns to the checkpoint, and apart from that what is remembered until a rest.
fn layers(world: &mut World, purpose: CapturePurpose) -> Layers {
    let checkpoint = Some(Arc::new(world.capture(Moment::Checkpoint, purpose)));
    let until_rest = world.capture(Moment::Rest, purpose);
    let until_rest = if until_rest.is_empty() { None } else { Some(Arc::new(until_rest)) };
    Layers { checkpoint, until_rest }
}

/// An object that has outlived a room belongs to something outside it, tracked or not. So on a
/// return, only those that come with the room are set.
fn keep_outsiders(wanted: &mut WantedObjects) {
    wanted.untouched.update(&wanted.recorded);
    wanted.recorded.retain(|key| is_path(key));
}

/// Sets each tracked node of one `part` to what `target` wants of it.
fn write_part(writer: NodeWriter, target: &RestoreTarget, part: Part) {
    for (index, tracked) in &writer.registry.nodes {
        if Part::of(&tracked.id) == part
            && let Some(wanted) = target.of(index, &tracked.id)
        {
            writer.write(tracked, wanted.state(), target);
        }
    }
}

/// Sets the values of only those nodes that `values` lists, one part after the other.
fn write_listed(writer: NodeWriter, values: &Snapshot, parts: &[Part]) {
    for part in parts {
        for state in values.nodes.iter().filter(|state| Part::of(&state.id) == *part) {
            if let Some(tracked) = writer.registry.with_id(&state.id) {
                writer.write_values(tracked, state);
            }
        }
    }
}
