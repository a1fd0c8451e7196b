//! Reading and changing a save by the names that a game knows: for menus and migrations.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::update::rename_in_room;
use super::{Save, SavedLevel};
use crate::value::Changed;
use crate::world::{NodeId, NodeState, ObjectState, Snapshot, Step, WorldState};
use crate::{Id, LevelRecord, Overview, Progress, Room, Scope, Value};

/// A save, with no level loaded.
#[derive(Clone, Debug, Default)]
pub struct OpenedSave(pub Save);

/// One variable in a save.
#[derive(Clone, Copy, Debug)]
pub struct VariablePath<'a> {
    /// A path from the level's root. With no scene it is an autoload's name, a resource file or a class.
    pub node: &'a str,
    /// The variable's name.
    pub variable: &'a str,
    /// The level's scene file or id, or empty.
    pub scene: &'a str,
}

/// A room of a save.
struct RoomIndex {
    level: Id,
    index: usize,
}

impl OpenedSave {
    /// Stands for every node of a level, in [`OpenedSave::rename_variable`].
    pub const ANY_NODE: &str = "*";

    /// The saved value of a variable.
    pub fn value(&self, path: VariablePath) -> Option<&Value> {
        let name = Id::from(path.variable);
        let id = self.node_id(path)?;
        let mut snapshots = Vec::new();
        if let Some((_, room)) = self.room(path.scene) {
            snapshots.extend(room.world.snapshots().map(Arc::as_ref));
        }
        if self.is_global(path, &id) {
            snapshots.push(&self.0.globals);
        }
        // What is never set back comes last among a room's snapshots, and outranks the others.
        for snapshot in snapshots.into_iter().rev() {
            let state = snapshot.nodes.iter().find(|state| state.id == id);
            let of_node = state.and_then(|state| state.value(&name, 0));
            let of_file = snapshot.objects.get(path.node).and_then(|state| state.value(&name));
            if let Some(value) = of_node.or(of_file) {
                return Some(value.as_saved());
            }
        }
        None
    }

    /// The saved state of the object with this key.
    pub fn object(&self, key: &str) -> Option<&ObjectState> {
        self.0.snapshots().find_map(|snapshot| snapshot.objects.get(key)).map(Arc::as_ref)
    }

    /// Gives a variable a value, as if play had. Tells whether the save has such a level.
    pub fn set_value(&mut self, path: VariablePath, value: &Value) -> bool {
        let Some(id) = self.node_id(path) else { return false };
        let name = Id::from(path.variable);
        if path.node.starts_with("res://") {
            return self.set_in_file(path.node, &name, value);
        }
        if self.is_global(path, &id) {
            self.set_global(&id, &name, value);
            return true;
        }
        let Some(room) = self.room_mut(path.scene) else { return false };
        set_in_world(&mut room.world, &id, &name, value);
        true
    }

    /// Gives a variable the name `to`. Tells whether the save had it.
    pub fn rename_variable(&mut self, path: VariablePath, to: &str) -> bool {
        let Some(id) = self.node_id(path) else { return false };
        // Renaming drops the variable that has the new name, which here would be the variable itself.
        if path.variable == to {
            return self.value(path).is_some();
        }

        let to = Id::from(to);
        let mut is_renamed = false;
        if self.is_global(path, &id) {
            self.0.for_each_global_snapshot_mut(|snapshot| {
                is_renamed |= rename_in_nodes(snapshot, path, &id, &to);
            });
        } else if let Some(room) = self.room_mut(path.scene) {
            for snapshot in room.world.snapshots_mut() {
                is_renamed |= rename_in_nodes(Arc::make_mut(snapshot), path, &id, &to);
            }
        }

        // With no scene, the path may name a resource file or a class, whose objects any room can hold.
        if path.scene.is_empty() {
            self.0.for_each_snapshot_mut(|snapshot| {
                is_renamed |= rename_in_objects(snapshot, path, &to);
            });
        }
        is_renamed
    }

    /// Gives a node another path, with all under it. With no `scene` it is an autoload. Tells whether
    /// the save has such a level.
    pub fn rename_node(&mut self, scene: &str, from: &NodeId, to: &NodeId) -> bool {
        let mut rename = |id: &NodeId| after_move(id, from, to);
        if scene.is_empty() {
            self.0.for_each_global_snapshot_mut(|snapshot| snapshot.rename_nodes(&mut rename));
            return true;
        }
        let Some((RoomIndex { level, index }, room)) = self.room(scene) else { return false };

        // The migration has the last word, so neither path is looked for in the edited scene.
        let file = room.place.scene.clone();
        if let Some(nodes) = self.0.scenes.get_mut(&file).map(Arc::make_mut) {
            nodes.forget(from);
            nodes.forget(to);
        }
        let checkpoint_ids = self.0.checkpoint_ids();
        let Some(level) = self.level_mut(&level) else { return false };
        rename_in_room(&mut level.progress, index, &checkpoint_ids, &mut rename);
        true
    }

    /// Has a level or a room start afresh. Tells whether the save had it.
    pub fn forget_level(&mut self, scene: &str) -> bool {
        let Some((RoomIndex { level, index }, _)) = self.room(scene) else { return false };
        let Some(level) = self.level_mut(&level) else { return false };
        forget_room(&mut level.progress, index);
        if let Some(place) = level.progress.respawn_room() {
            level.place = place.clone();
        }
        true
    }

    /// The names of the autoloads of which play has changed something. A main scene cannot be told from
    /// one, so a save that has a main scene gives none.
    pub fn played_autoloads(&self) -> BTreeSet<Id> {
        let mut names = BTreeSet::new();
        let mut rooms = self.0.levels.values().flat_map(|level| &level.progress.worlds.rooms);
        if rooms.any(|room| !room.place.main_scene.is_empty()) {
            return names;
        }
        for state in self.0.globals.nodes.iter().filter(|state| state.marks.has_any()) {
            if let Some(Step::Name(name)) = state.id.steps().last() {
                names.insert(name.clone());
            }
        }
        names
    }

    /// The record of the level or the room `scene`, if the save has that.
    pub fn level_record(&self, scene: &str) -> Option<LevelRecord> {
        let mut overview = Overview::default();
        overview.add(self.progress_of(scene)?);
        Some(overview.find_room(scene)?.record())
    }

    /// The progress that has the level or the room `scene`.
    fn progress_of(&self, scene: &str) -> Option<&Progress> {
        let (RoomIndex { level, .. }, _) = self.room(scene)?;
        Some(&self.0.levels.get(&level)?.progress)
    }

    fn room(&self, scene: &str) -> Option<(RoomIndex, &Room)> {
        for (level, saved) in &self.0.levels {
            if let Some((index, room)) = saved.progress.worlds.find_room(scene) {
                return Some((RoomIndex { level: level.clone(), index }, room));
            }
        }
        None
    }

    fn room_mut(&mut self, scene: &str) -> Option<&mut Room> {
        let (RoomIndex { level, index }, _) = self.room(scene)?;
        self.level_mut(&level)?.progress.worlds.rooms.get_mut(index).map(Arc::make_mut)
    }

    fn level_mut(&mut self, id: &Id) -> Option<&mut SavedLevel> {
        self.0.levels.get_mut(id).map(Arc::make_mut)
    }

    /// The id that the save has for a node. A player's is not its path.
    fn node_id(&self, path: VariablePath) -> Option<NodeId> {
        let id = NodeId::parse(path.node.trim_start_matches("/root/"))?;
        if let Some((_, room)) = self.room(path.scene) {
            for (number, player) in room.players.iter().enumerate() {
                if let Some(in_player) = id.moved(player, &Step::Player(number).into()) {
                    return Some(in_player);
                }
            }
        }
        Some(id)
    }

    /// Whether the save keeps the node `id` among the globals, and not in a room.
    fn is_global(&self, path: VariablePath, id: &NodeId) -> bool {
        if path.scene.is_empty() {
            return true;
        }
        // In a game of rooms the players are among the globals.
        let scope = self.progress_of(path.scene).map(|progress| progress.worlds.scope);
        id.is_in_player() && scope == Some(Scope::Game)
    }

    /// Sets a property in the save's globals, and in the copies of them that a load would use.
    fn set_global(&mut self, id: &NodeId, name: &Id, value: &Value) {
        let old = property(&self.0.globals, id, name).cloned();
        set_property(Arc::make_mut(&mut self.0.globals), id, name, value);
        for (key, level) in &mut self.0.levels {
            let worlds = &mut Arc::make_mut(level).progress.worlds;
            // See `Save::progress_for`: the copies of the other levels are never read.
            if *key != self.0.last_level && worlds.scope == Scope::Level {
                continue;
            }
            // A restart returns to the value on entry. That is left alone if play has gone on from it.
            if let Some(entry) = &mut worlds.globals_on_entry
                && property(entry, id, name) == old.as_ref()
            {
                set_property(Arc::make_mut(entry), id, name, value);
            }
            set_in_world(&mut worlds.globals, id, name, value);
        }
    }

    /// Sets a variable of a resource file. Tells whether the save has that file.
    fn set_in_file(&mut self, file: &str, name: &Id, value: &Value) -> bool {
        let mut is_set = false;
        self.0.for_each_snapshot_mut(|snapshot| {
            if let Some(state) = snapshot.objects.get_mut(file) {
                state.set(name, value.clone());
                state.marks.add(name, Changed::Whole);
                is_set = true;
            }
        });
        is_set
    }
}

/// The id of a node once `from` has moved to `to`. It is the same unless it is, or is under, `from`.
fn after_move(id: &NodeId, from: &NodeId, to: &NodeId) -> NodeId {
    id.moved(from, to).unwrap_or_else(|| id.clone())
}

fn property<'a>(snapshot: &'a Snapshot, id: &NodeId, name: &Id) -> Option<&'a Value> {
    snapshot.nodes.iter().find(|state| state.id == *id)?.value(name, 0)
}

/// Sets a property, and marks it as changed by play, so that an update does not replace it.
fn set_property(snapshot: &mut Snapshot, id: &NodeId, name: &Id, value: &Value) {
    let state = snapshot.node_mut(id);
    state.set(name, value.clone());
    state.marks.add(name, Changed::Whole);
}

/// Sets a property in the snapshots that have it, or else in that of the checkpoint.
fn set_in_world(world: &mut WorldState, id: &NodeId, name: &Id, value: &Value) {
    let mut is_set = false;
    for snapshot in world.snapshots_mut() {
        if property(snapshot, id, name).is_some() {
            set_property(Arc::make_mut(snapshot), id, name, value);
            is_set = true;
        }
    }
    if !is_set {
        let checkpoint = world.committed.checkpoint.get_or_insert_default();
        set_property(Arc::make_mut(checkpoint), id, name, value);
    }
}

/// Renames the variable at `path` in the node `id`, or in every node. Tells whether any had it.
fn rename_in_nodes(snapshot: &mut Snapshot, path: VariablePath, id: &NodeId, to: &Id) -> bool {
    let mut is_renamed = false;
    for state in &mut snapshot.nodes {
        if state.id == *id || path.node == OpenedSave::ANY_NODE {
            is_renamed |= rename_property(state, path.variable, to);
        }
    }
    is_renamed
}

/// Renames the variable at `path` in the objects of that file or class. Tells whether any had it.
fn rename_in_objects(snapshot: &mut Snapshot, path: VariablePath, to: &Id) -> bool {
    let mut is_renamed = false;
    for (key, state) in snapshot.objects.iter_mut() {
        if **key == *path.node || *state.class == *path.node {
            is_renamed |= rename_object_variable(state, path.variable, to);
        }
    }
    is_renamed
}

/// Renames a property of a node, in place of any that is called `to`. Tells whether it had `from`.
fn rename_property(state: &mut NodeState, from: &str, to: &Id) -> bool {
    if !state.names.iter().any(|name| &**name == from) {
        return false;
    }
    let mut names = Vec::new();
    for (name, value) in state.names.iter().zip(std::mem::take(&mut state.values)) {
        if name != to {
            names.push(if &**name == from { to.clone() } else { name.clone() });
            state.values.push(value);
        }
    }
    state.names = names.into();
    state.marks.rename(from, to);
    true
}

/// Renames a variable of an object, in place of any that is called `to`. Tells whether it had `from`.
fn rename_object_variable(state: &mut ObjectState, from: &str, to: &Id) -> bool {
    if state.value(from).is_none() {
        return false;
    }
    state.variables.retain(|(name, _)| name != to);
    for (name, _) in &mut state.variables {
        if &**name == from {
            *name = to.clone();
        }
    }
    state.marks.rename(from, to);
    true
}

/// Has the room with this index start afresh, and forgets its checkpoints.
fn forget_room(progress: &mut Progress, index: usize) {
    if progress.worlds.scope == Scope::Level {
        // Its pickups return, so their counts must go. What the autoloads have stays.
        let globals = progress.worlds.globals.clone();
        progress.forget();
        progress.worlds.globals = globals;
        progress.clock = Default::default();
    } else {
        progress.route.reached.retain(|reached| reached.room != index);
        // The players' starting positions are those in the first room.
        if index == 0 {
            progress.worlds.starts.clear();
        }
    }
    if let Some(room) = progress.worlds.rooms.get_mut(index) {
        *room = Arc::new(Room { place: room.place.clone(), ..Room::default() });
    }
}
