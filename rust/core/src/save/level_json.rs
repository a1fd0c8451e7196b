//! One level of a save in JSON, or a whole game of rooms.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::limits::project_scene;
use super::number_json::Whole;
use super::record_json::{
    SavedClock, SavedRecord, from_wholes, implied_clock, implied_record, to_wholes,
};
use super::shared_json::Shared;
use super::{SavedLevel, is_project_scene};
use crate::progress::{Counts, Flags, Permanent};
use crate::world::{Layers, NodeId, Sections, Snapshot, WorldState};
use crate::{Id, LevelRecord, Place, Point, Progress, Reached, Room, Route, Scope, Worlds};

type Layer = Option<Arc<Snapshot>>;

/// One entry of a save's `levels`. The field names are the keys in the file.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Level {
    #[serde(deserialize_with = "project_scene")]
    scene: Id,
    #[serde(default, deserialize_with = "project_scene", skip_serializing_if = "is_default")]
    main_scene: Id,
    completed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    clock: Option<SavedClock>,
    reached: Vec<Checkpoint>,
    reopened: BTreeSet<Id>,
    rewarded: BTreeSet<Id>,
    banked: BTreeMap<Id, Whole>,
    flags: Flags,
    permanent_flags: Flags,
    deaths: Vec<Whole>,
    permanent_flags_on_entry: Flags,
    deaths_on_entry: Vec<Whole>,
    autoloads_on_entry: Layer,
    autoloads: Layer,
    #[serde(default, skip_serializing_if = "is_default")]
    autoloads_extra: ExtraLayers,
    /// What each copy of the globals above leaves out because the save's `globals` has it, by the copy's name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    in_globals: BTreeMap<Id, Shared>,
    world: Layer,
    #[serde(default, skip_serializing_if = "is_default")]
    world_extra: ExtraLayers,
    #[serde(default, skip_serializing_if = "is_default")]
    sections: Sections,
    #[serde(default, skip_serializing_if = "is_default")]
    players: Vec<NodeId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    record: Option<SavedRecord>,
    #[serde(default, skip_serializing_if = "is_default")]
    starts: Vec<Point>,
    /// A game of rooms has these in place of `world`, `world_extra`, `sections`, `players` and `record`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    rooms: Vec<SavedRoom>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedRoom {
    id: Id,
    #[serde(deserialize_with = "project_scene")]
    scene: Id,
    #[serde(default, deserialize_with = "project_scene", skip_serializing_if = "is_default")]
    main_scene: Id,
    world: Layer,
    #[serde(default, skip_serializing_if = "is_default")]
    world_extra: ExtraLayers,
    #[serde(default, skip_serializing_if = "is_default")]
    sections: Sections,
    #[serde(default, skip_serializing_if = "is_default")]
    players: Vec<NodeId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    record: Option<SavedRecord>,
    #[serde(default, skip_serializing_if = "is_default")]
    unvisited: bool,
}

/// The snapshots of what does not return to the checkpoint.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ExtraLayers {
    until_rest: Layer,
    permanent: Layer,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Checkpoint {
    id: Id,
    order: Whole,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    room: Option<Whole>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    spawn: Option<Point>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    position: Option<Point>,
    #[serde(default, skip_serializing_if = "is_default")]
    rest_point: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    removed: bool,
}

impl Level {
    pub fn new(level: &SavedLevel) -> Self {
        let Progress {
            route,
            rewarded,
            counts,
            flags,
            permanent,
            permanent_on_entry,
            completed,
            clock,
            worlds,
            ..
        } = level.progress.clone();

        let implied = record_of_rooms_without_one(worlds.scope, completed, &permanent);
        let mut rooms = Vec::new();
        for room in &worlds.rooms {
            rooms.push(SavedRoom::new(room, &implied));
        }
        // A level by itself has its room's fields as its own.
        let only_room = if worlds.scope == Scope::Level { rooms.pop() } else { None };
        let only_room = only_room.unwrap_or_default();

        let mut reached = Vec::new();
        for checkpoint in route.reached {
            reached.push(Checkpoint::new(checkpoint, worlds.scope));
        }
        let (autoloads, autoloads_extra) = split(&worlds.globals);
        Self {
            scene: scene_to_write(&level.place.scene),
            main_scene: scene_to_write(&level.place.main_scene),
            completed,
            clock: SavedClock::unless_implied(clock, implied_clock(!reached.is_empty())),
            reached,
            reopened: route.reopened,
            rewarded,
            banked: to_wholes(&counts.at_checkpoint),
            flags,
            permanent_flags: permanent.flags,
            deaths: permanent.deaths.into_iter().map(Whole).collect(),
            permanent_flags_on_entry: permanent_on_entry.flags,
            deaths_on_entry: permanent_on_entry.deaths.into_iter().map(Whole).collect(),
            autoloads_on_entry: worlds.globals_on_entry,
            autoloads,
            autoloads_extra,
            in_globals: BTreeMap::new(),
            players: only_room.players,
            record: only_room.record,
            world: only_room.world,
            world_extra: only_room.world_extra,
            sections: only_room.sections,
            starts: worlds.starts,
            rooms,
        }
    }

    /// Leaves out of its copies of the globals all that `globals` has too.
    pub fn share_with(&mut self, globals: &Snapshot) {
        let mut in_globals = BTreeMap::new();
        for (name, layer) in self.global_layers() {
            let Some(snapshot) = layer else { continue };
            let shared = Shared::take_from(Arc::make_mut(snapshot), globals);
            if !is_default(&shared) {
                in_globals.insert(name.into(), shared);
            }
        }
        self.in_globals = in_globals;
    }

    /// Leaves out its copies of the globals, unless it is a game of rooms.
    pub fn forget_globals(&mut self) {
        if self.rooms.is_empty() {
            for (_, layer) in self.global_layers() {
                *layer = None;
            }
        }
    }

    /// Its copies of the globals, each with its name in `in_globals`.
    fn global_layers(&mut self) -> [(&'static str, &mut Layer); 4] {
        [
            ("autoloads_on_entry", &mut self.autoloads_on_entry),
            ("autoloads", &mut self.autoloads),
            ("until_rest", &mut self.autoloads_extra.until_rest),
            ("permanent", &mut self.autoloads_extra.permanent),
        ]
    }

    /// The level `id` as the rules keep it. `globals` are the save's.
    pub fn into_saved(mut self, id: Id, globals: &Snapshot) -> SavedLevel {
        let mut in_globals = std::mem::take(&mut self.in_globals);
        for (name, layer) in self.global_layers() {
            if let (Some(shared), Some(snapshot)) = (in_globals.remove(name), layer) {
                shared.return_to(Arc::make_mut(snapshot), globals);
            }
        }

        let Self {
            scene,
            main_scene,
            world,
            world_extra,
            sections,
            players,
            record,
            rooms: mut saved_rooms,
            ..
        } = self;
        let scope = if saved_rooms.is_empty() { Scope::Level } else { Scope::Game };
        if scope == Scope::Level {
            saved_rooms.push(SavedRoom {
                id,
                scene,
                main_scene,
                world,
                world_extra,
                sections,
                players,
                record,
                unvisited: false,
            });
        }

        let permanent = read_permanent(self.permanent_flags, self.deaths);
        let implied = record_of_rooms_without_one(scope, self.completed, &permanent);
        let mut rooms = Vec::new();
        for room in saved_rooms {
            rooms.push(Arc::new(room.into_room(&implied)));
        }
        let mut reached = Vec::new();
        for checkpoint in self.reached {
            reached.push(checkpoint.into_reached(rooms.len()));
        }
        let clock = match self.clock {
            Some(clock) => clock.into_clock(),
            None => implied_clock(!reached.is_empty()),
        };

        let progress = Progress {
            route: Route { reached, reopened: self.reopened },
            rewarded: self.rewarded,
            counts: Counts::from_banked(from_wholes(self.banked)),
            flags: self.flags,
            permanent,
            permanent_on_entry: read_permanent(self.permanent_flags_on_entry, self.deaths_on_entry),
            completed: self.completed,
            clock,
            worlds: Worlds {
                scope,
                rooms,
                globals: join(self.autoloads, self.autoloads_extra),
                globals_on_entry: self.autoloads_on_entry,
                starts: self.starts,
                ..Worlds::default()
            },
            ..Progress::default()
        };
        SavedLevel { place: progress.respawn_room().cloned().unwrap_or_default(), progress }
    }
}

impl SavedRoom {
    fn new(room: &Room, implied: &LevelRecord) -> Self {
        let (world, world_extra) = split(&room.world);
        Self {
            id: room.place.id.clone(),
            scene: scene_to_write(&room.place.scene),
            main_scene: scene_to_write(&room.place.main_scene),
            world,
            world_extra,
            sections: room.sections.clone(),
            players: room.players.clone(),
            record: SavedRecord::unless_implied(&room.record, implied),
            unvisited: room.is_unvisited,
        }
    }

    fn into_room(self, implied: &LevelRecord) -> Room {
        Room {
            place: Place { id: self.id, scene: self.scene, main_scene: self.main_scene },
            world: join(self.world, self.world_extra),
            sections: self.sections,
            players: self.players,
            record: match self.record {
                Some(record) => record.into_record(),
                None => implied.clone(),
            },
            pickups: Arc::default(),
            is_unvisited: self.unvisited,
        }
    }
}

impl Checkpoint {
    fn new(reached: Reached, scope: Scope) -> Self {
        let room = match scope {
            Scope::Level => None,
            Scope::Game => i64::try_from(reached.room).ok().map(Whole),
        };
        Self {
            id: reached.id,
            order: Whole(reached.order),
            room,
            spawn: reached.spawn,
            position: reached.position,
            rest_point: reached.is_rest_point,
            removed: reached.is_removed,
        }
    }

    /// An edited save may name a room that is not there. The checkpoint then counts as missing.
    fn into_reached(self, room_count: usize) -> Reached {
        let room = usize::try_from(self.room.unwrap_or_default().0).unwrap_or(usize::MAX);
        let missing = room >= room_count;
        Reached {
            id: self.id,
            room: if missing { 0 } else { room },
            order: self.order.0,
            spawn: self.spawn,
            position: self.position,
            is_rest_point: self.rest_point,
            is_removed: self.removed,
            missing,
        }
    }
}

fn read_permanent(flags: Flags, deaths: Vec<Whole>) -> Permanent {
    Permanent { flags, deaths: deaths.into_iter().map(|count| count.0).collect() }
}

/// An older save says whether a level was completed and how often its players died, but not in which room.
fn record_of_rooms_without_one(
    scope: Scope,
    completed: bool,
    permanent: &Permanent,
) -> LevelRecord {
    match scope {
        Scope::Level => implied_record(completed, &permanent.deaths),
        Scope::Game => LevelRecord::default(),
    }
}

/// The snapshots of `world` as a file has them: the checkpoint's, and the others.
fn split(world: &WorldState) -> (Layer, ExtraLayers) {
    let Layers { checkpoint, until_rest } = world.committed.clone();
    (checkpoint, ExtraLayers { until_rest, permanent: world.permanent.clone() })
}

/// The reverse of [`split`].
fn join(checkpoint: Layer, ExtraLayers { until_rest, permanent }: ExtraLayers) -> WorldState {
    WorldState { committed: Layers { checkpoint, until_rest }, left: None, permanent }
}

/// A scene outside the project is written as none, since reading would refuse the whole save for it.
fn scene_to_write(scene: &Id) -> Id {
    if is_project_scene(scene) { scene.clone() } else { Id::default() }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
