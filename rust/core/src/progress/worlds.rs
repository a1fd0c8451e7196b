//! What progress remembers of tracked nodes: those of each room, and the globals.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::level_record::{LevelRecord, Records};
use super::room::{Place, Room};
use crate::jobs::Outcome;
use crate::world::ownership::{self, Surroundings};
use crate::world::{Extent, Layers, ObjectTable, Snapshot, WantedObjects, WorldState};
use crate::{Id, Point, Scope};

/// The tracked nodes inside the current room and outside it, at one moment.
#[derive(Clone, Debug, Default)]
pub struct Capture {
    /// Those inside.
    pub room: Layers,
    /// Those outside.
    pub globals: Layers,
    /// The objects that either holds, and those of [`Worlds::game_objects`] that still exist.
    pub objects: ObjectTable,
    /// The objects that are held by variables which return to the level's start.
    pub held_at_start: Vec<Id>,
}

/// The tracked values that are never set back, at one moment.
#[derive(Clone, Debug, Default)]
pub struct PermanentCapture {
    /// The nodes inside the current room.
    pub room: Snapshot,
    /// The nodes outside it.
    pub globals: Snapshot,
    /// The objects that either holds, and those of [`Worlds::permanent_objects`] that still exist.
    pub objects: ObjectTable,
}

/// The rooms and the globals.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Worlds {
    pub(crate) scope: Scope,
    /// In the order in which they were first entered.
    pub(crate) rooms: Vec<Arc<Room>>,
    /// The one that the players are in.
    pub(crate) current: usize,
    /// Autoloads and the like, and in a game of rooms the players too.
    pub(crate) globals: WorldState,
    /// The globals when play began. No reload rebuilds them.
    pub(crate) globals_on_entry: Option<Arc<Snapshot>>,
    /// Where each player stood when a game of rooms began.
    pub(crate) starts: Vec<Point>,
    /// The scene files of the spawns that were captured, whose UIDs a save needs.
    pub(crate) spawn_scenes: BTreeSet<Id>,
    /// The other files that the captures of rooms name. A save needs their UIDs too.
    pub(crate) named_files: BTreeSet<Id>,
}

impl Worlds {
    /// Whether it is of one level or of a game of rooms.
    pub fn scope(&self) -> Scope {
        self.scope
    }

    /// The room that the players are in, if anything is known of it.
    pub fn room(&self) -> Option<&Room> {
        self.rooms.get(self.current).map(Arc::as_ref)
    }

    /// The room with this scene file or level id, and its index.
    pub fn find_room(&self, scene: &str) -> Option<(usize, &Room)> {
        for (index, room) in self.rooms.iter().enumerate() {
            if !scene.is_empty() && (*room.place.scene == *scene || *room.place.id == *scene) {
                return Some((index, room));
            }
        }
        None
    }

    /// The room that the players are in. Progress that has entered none gets a nameless one.
    pub(crate) fn room_mut(&mut self) -> Option<&mut Room> {
        if self.rooms.is_empty() {
            self.rooms.push(Arc::default());
        }
        self.rooms.get_mut(self.current).map(Arc::make_mut)
    }

    /// How the nodes in the current room should stand. None means as at its start.
    pub fn wanted(&self) -> Option<Arc<Snapshot>> {
        let room = self.room().and_then(|room| room.world.wanted());
        if self.scope == Scope::Level {
            return room;
        }

        // In a game of rooms the players are kept among the globals, but are restored with the room.
        let Some(globals) = self.globals.wanted() else { return room };
        let players = Arc::unwrap_or_clone(globals).take_players();
        let mut all = Arc::unwrap_or_clone(room.unwrap_or_default());
        all.combine(&players);
        Some(Arc::new(all))
    }

    /// How the nodes outside the current room should stand.
    pub fn wanted_globals(&self) -> Option<Arc<Snapshot>> {
        self.over_entry(self.globals.wanted())
    }

    /// What a restore of this `extent` does with objects.
    pub fn wanted_objects(&self, extent: Extent) -> WantedObjects {
        let of_game = match self.wanted_globals() {
            Some(globals) => globals.objects.clone(),
            None => ObjectTable::default(),
        };

        // Later tables win, so each object has the values that its longest-lived holder has for it.
        let mut all = ObjectTable::default();
        if let Some(room) = self.room() {
            all.update(&room.world.newest().objects());
            all.update(&of_game);
            all.update(&room.world.permanent_objects());
            all.update(&self.globals.permanent_objects());
        } else {
            all.update(&of_game);
        }

        let mut recorded = all.clone();
        match extent {
            Extent::Whole | Extent::Only(_) => {}
            Extent::WithoutPlayers => recorded.retain(|key| !of_game.contains(key)),
            Extent::Listed => recorded = ObjectTable::default(),
        }
        all.retain(|key| !recorded.contains(key));
        WantedObjects { recorded, untouched: all, start: ObjectTable::default() }
    }

    /// The keys of the objects that the game owns. A capture reads them even if nothing in the
    /// current room holds them.
    pub fn game_objects(&self) -> BTreeSet<Id> {
        let newest = self.globals.newest();
        let layers = [&self.globals_on_entry, &newest.checkpoint, &newest.until_rest];
        let mut keys = BTreeSet::new();
        for layer in layers.into_iter().flatten() {
            keys.extend(layer.objects.keys().cloned());
        }
        keys
    }

    /// The keys of the game's objects that are never set back.
    pub fn permanent_objects(&self) -> Vec<Id> {
        self.globals.permanent_objects().keys().cloned().collect()
    }

    /// The keys that the rooms of a save hold, whoever has the records.
    pub(crate) fn mentioned_by_rooms(&self) -> Vec<Id> {
        let mut keys = Vec::new();
        for room in &self.rooms {
            let WorldState { committed, permanent, .. } = &room.world;
            for layer in [&committed.checkpoint, &committed.until_rest, permanent] {
                keys.extend(ownership::mentioned_by(layer));
            }
        }
        keys
    }

    /// Who else may hold the objects of the room with the index `own`.
    fn surroundings_of(&self, own: usize) -> Surroundings<'_> {
        let mut other_rooms = Vec::new();
        for (index, room) in self.rooms.iter().enumerate() {
            if index != own {
                other_rooms.push(&room.world);
            }
        }
        Surroundings { other_rooms, of_game: self.game_objects() }
    }

    /// How a save has the nodes outside the current room.
    pub(crate) fn saved_globals(&self) -> Option<Arc<Snapshot>> {
        self.over_entry(self.globals.saved())
    }

    /// The globals as they were when play began, with the `newer` values laid over them.
    fn over_entry(&self, newer: Option<Arc<Snapshot>>) -> Option<Arc<Snapshot>> {
        let Some(newer) = newer else { return self.globals_on_entry.clone() };
        let Some(mut all) = self.globals_on_entry.clone() else { return Some(newer) };

        let merged = Arc::make_mut(&mut all);
        merged.update(&newer);
        merged.drop_unheld_objects(newer.objects.keys().cloned());
        Some(all)
    }

    /// The scene files of the spawns that were captured.
    pub fn spawn_scenes(&self) -> Vec<Id> {
        self.spawn_scenes.iter().cloned().collect()
    }

    /// Every snapshot of the globals.
    pub(crate) fn global_snapshots_mut(&mut self) -> impl Iterator<Item = &mut Arc<Snapshot>> {
        self.globals.snapshots_mut().chain(&mut self.globals_on_entry)
    }

    /// The globals when play began.
    pub fn globals_on_entry(&self) -> Option<&Arc<Snapshot>> {
        self.globals_on_entry.as_ref()
    }

    /// Makes `place` the current room.
    pub(crate) fn enter(&mut self, place: Place) {
        let known = match self.scope {
            // A level has one room, whatever it is called by now.
            Scope::Level if !self.rooms.is_empty() => Some(0),
            _ => self.rooms.iter().position(|room| room.place.id == place.id),
        };
        self.current = known.unwrap_or(self.rooms.len());
        if known.is_none() {
            self.rooms.push(Arc::default());
        }

        if let Some(room) = self.room_mut() {
            room.place = place;
            room.is_unvisited = false;
        }
    }

    /// Notes the globals that a room lists for the first time, as they stand.
    pub(crate) fn note_entry(&mut self, mut globals: Snapshot) {
        if let Some(known) = &self.globals_on_entry {
            globals.update(known);
        }
        globals.drop_unheld_objects([]);
        self.globals_on_entry = Some(Arc::new(globals));
    }

    /// Notes how the current room and the globals stand.
    pub(crate) fn note_capture(&mut self, capture: Capture) {
        let Capture { mut room, mut globals, objects, held_at_start } = capture;
        if self.scope == Scope::Game {
            // If the players live outside the room, that is where their values are.
            let mut players = room.take_players();
            players.combine(&globals);
            globals = players;
        }
        for layer in [&room.checkpoint, &room.until_rest].into_iter().flatten() {
            self.spawn_scenes.extend(layer.scenes().cloned());
        }

        // This room may track fewer globals than the last one did.
        let mut all = self.globals.newest().clone();
        all.update(&globals);

        // An object that does not exist at present, as in a section that is away, keeps its record.
        let mut table = self.room().map(|own| own.world.newest().objects()).unwrap_or_default();
        table.update(&all.objects());
        table.update(&objects);
        ownership::assign(
            &table,
            &held_at_start,
            &mut room,
            &mut all,
            &self.surroundings_of(self.current),
        );

        for layer in [&room.checkpoint, &room.until_rest].into_iter().flatten() {
            layer.collect_files(&mut self.named_files);
        }
        self.globals.left = Some(all);
        if let Some(current) = self.room_mut() {
            current.world.left = Some(room);
        }
    }

    /// Notes what is never set back, and tells whether that has changed.
    pub(crate) fn remember(&mut self, capture: PermanentCapture) -> bool {
        let PermanentCapture { mut room, mut globals, objects } = capture;
        if self.scope == Scope::Game {
            globals.combine(&room.take_players());
        }

        let before = self.room().map(|own| own.world.clone()).unwrap_or_default();
        let is_room_empty = room.is_empty();
        let mut of_room = before.permanent_with(room);
        // An empty capture is passed over, since the globals' may come from a level that does not track them.
        // A room's has seen all that the room has, so its last spawn is gone.
        if is_room_empty && let Some(layer) = &mut of_room {
            Arc::make_mut(layer).nodes.retain(|state| !state.id.is_in_spawn());
        }
        let mut of_game = self.globals.permanent_with(globals);

        let mut table = before.permanent_objects();
        table.update(&self.globals.permanent_objects());
        table.update(&objects);
        ownership::assign_permanent(
            &table,
            &mut of_room,
            &mut of_game,
            &self.surroundings_of(self.current),
        );

        let has_room_changed = of_room != before.permanent;
        let has_game_changed = of_game != self.globals.permanent;
        if let Some(layer) = &of_room {
            layer.collect_files(&mut self.named_files);
        }
        if has_room_changed && let Some(own) = self.room_mut() {
            own.world.permanent = of_room;
        }
        self.globals.permanent = of_game;
        has_room_changed || has_game_changed
    }

    /// Adds a job that counts to the last commit, which was made in the room with the index `room`.
    pub(crate) fn add_to_commit(&mut self, room: usize, outcome: &Outcome) {
        let Some(own) = self.rooms.get(room) else { return };
        let mut of_room = own.world.committed.clone();
        let mut of_game = self.globals.committed.clone();
        outcome.apply_to_nodes(&mut of_room, &mut of_game, self.scope);

        // The job may have handed an object from a chest to the player.
        let mut table = of_room.objects();
        table.update(&of_game.objects());
        outcome.apply_to_objects(&mut table);
        let mut held_at_start = Vec::new();
        for layer in [&of_room.until_rest, &of_game.until_rest].into_iter().flatten() {
            held_at_start.extend(layer.objects.keys().cloned());
        }
        ownership::assign(
            &table,
            &held_at_start,
            &mut of_room,
            &mut of_game,
            &self.surroundings_of(room),
        );

        for spawn in outcome.spawned.iter().filter_map(|node| node.state.spawn()) {
            self.spawn_scenes.insert(spawn.scene.clone());
        }
        self.globals.committed = of_game;
        if let Some(own) = self.rooms.get_mut(room) {
            Arc::make_mut(own).world.committed = of_room;
        }
    }

    /// Makes all that was captured since the last commit the commit.
    pub(crate) fn commit(&mut self, records: Records) {
        if records == Records::Update {
            for room in &mut self.rooms {
                if let Some(left) = &room.world.left {
                    let record = room.record_with(left);
                    Arc::make_mut(room).record = record;
                }
            }
        }

        self.change(|world| world.left.is_some(), WorldState::commit);
    }

    /// Drops all that was captured since the last commit.
    pub(crate) fn roll_back(&mut self) {
        self.change(|world| world.left.is_some(), |world| world.left = None);
    }

    /// Returns what lasts until a rest to its start, in every room and in the globals.
    pub(crate) fn rest(&mut self) {
        self.change(
            |world| world.committed.until_rest.is_some() || world.left.is_some(),
            WorldState::rest,
        );
    }

    /// Forgets all but what is never set back.
    pub(crate) fn forget(&mut self) {
        self.change(|_| true, WorldState::forget);
    }

    /// Forgets what is never set back.
    pub(crate) fn forget_permanent(&mut self) {
        self.change(|_| true, |world| world.permanent = None);
    }

    /// Has no room but the first count as visited.
    pub(crate) fn forget_visits(&mut self) {
        for room in self.rooms.iter_mut().skip(1) {
            Arc::make_mut(room).is_unvisited = true;
        }
    }

    /// Forgets every room's record, and keeps the totals, which only a level that opens counts again.
    pub(crate) fn forget_records(&mut self) {
        for room in self.rooms.iter_mut().map(Arc::make_mut) {
            let total = std::mem::take(&mut room.record.total);
            room.record = LevelRecord { total, ..LevelRecord::default() };
        }
    }

    /// Forgets the globals, whose values are out of date after play in another level.
    pub(crate) fn forget_globals(&mut self) {
        self.globals = WorldState::default();
        self.globals_on_entry = None;
    }

    /// Has everything stand as it did `before`, until the next commit or rollback. A room that
    /// started over alone would give its items a second time.
    pub(crate) fn keep_uncommitted(&mut self, before: &Self) {
        self.globals.left = Some(before.globals.newest().clone());
        for (room, before) in self.rooms.iter_mut().zip(&before.rooms) {
            Arc::make_mut(room).world.left = Some(before.world.newest().clone());
        }
    }

    /// Returns to an `earlier` commit, and keeps what is never set back.
    pub(crate) fn rewind(&mut self, earlier: &Self) {
        self.forget();
        self.globals.committed = earlier.globals.committed.clone();
        for (room, earlier) in self.rooms.iter_mut().zip(&earlier.rooms) {
            Arc::make_mut(room).world.committed = earlier.world.committed.clone();
        }
    }

    /// Makes a `change` to the globals, and to each room for which `applies` holds. Rooms are shared with
    /// the save and the commits, so one that is changed must be copied.
    fn change(&mut self, applies: impl Fn(&WorldState) -> bool, change: impl Fn(&mut WorldState)) {
        for room in &mut self.rooms {
            if applies(&room.world) {
                change(&mut Arc::make_mut(room).world);
            }
        }
        change(&mut self.globals);
    }
}
