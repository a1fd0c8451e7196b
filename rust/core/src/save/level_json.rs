//! One level of a save in JSON, or a whole game of rooms.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::limits::project_scene;
use super::number_json::Whole;
use super::shared_json::Shared;
use super::{SavedLevel, is_project_scene};
use crate::progress::{Flags, Record};
use crate::world::{Layers, NodeId, Sections, Snapshot, WorldState};
use crate::{Id, Place, Point, Progress, Reached, Room, Route, Scope, Worlds};

type Layer = Option<Arc<Snapshot>>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Level {
    #[serde(deserialize_with = "project_scene")]
    scene: Id,
    #[serde(default, deserialize_with = "project_scene", skip_serializing_if = "is_default")]
    main_scene: Id,
    completed: bool,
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
    /// What those leave to the save's `globals`, under their names.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    in_globals: BTreeMap<Id, Shared>,
    world: Layer,
    #[serde(default, skip_serializing_if = "is_default")]
    world_extra: ExtraLayers,
    #[serde(default, skip_serializing_if = "is_default")]
    sections: Sections,
    #[serde(default, skip_serializing_if = "is_default")]
    players: Vec<NodeId>,
    #[serde(default, skip_serializing_if = "is_default")]
    starts: Vec<Point>,
    /// A game of rooms has these in place of `world`, `world_extra`, `sections` and `players`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    rooms: Vec<SavedRoom>,
}

#[derive(Serialize, Deserialize)]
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
}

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
}

impl Level {
    pub fn new(level: &SavedLevel) -> Self {
        let Progress {
            route,
            rewarded,
            banked,
            flags,
            record,
            record_on_entry,
            completed,
            worlds,
            ..
        } = level.progress.clone();
        let in_rooms = worlds.scope == Scope::Game;
        let checkpoint = |Reached { id, order, room, spawn, .. }| Checkpoint {
            id,
            order: Whole(order),
            room: i64::try_from(room).ok().filter(|_| in_rooms).map(Whole),
            spawn,
        };
        let mut rooms: Vec<_> = worlds.rooms.iter().map(|room| SavedRoom::new(room)).collect();
        let only = rooms.pop_if(|_| !in_rooms).unwrap_or_else(|| SavedRoom::new(&Room::default()));
        let (autoloads, autoloads_extra) = split(&worlds.globals);
        Self {
            scene: shipped(&level.place.scene),
            main_scene: shipped(&level.place.main_scene),
            completed,
            reached: route.reached.into_iter().map(checkpoint).collect(),
            reopened: route.reopened,
            rewarded,
            banked: banked.into_iter().map(|(kind, count)| (kind, Whole(count))).collect(),
            flags,
            permanent_flags: record.flags,
            deaths: record.deaths.into_iter().map(Whole).collect(),
            permanent_flags_on_entry: record_on_entry.flags,
            deaths_on_entry: record_on_entry.deaths.into_iter().map(Whole).collect(),
            autoloads_on_entry: worlds.globals_on_entry,
            autoloads,
            autoloads_extra,
            in_globals: BTreeMap::new(),
            players: only.players,
            world: only.world,
            world_extra: only.world_extra,
            sections: only.sections,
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

    fn global_layers(&mut self) -> [(&'static str, &mut Layer); 4] {
        [
            ("autoloads_on_entry", &mut self.autoloads_on_entry),
            ("autoloads", &mut self.autoloads),
            ("until_rest", &mut self.autoloads_extra.until_rest),
            ("permanent", &mut self.autoloads_extra.permanent),
        ]
    }

    pub fn into_saved(mut self, id: Id, globals: &Snapshot) -> SavedLevel {
        let mut in_globals = std::mem::take(&mut self.in_globals);
        for (name, layer) in self.global_layers() {
            if let (Some(shared), Some(snapshot)) = (in_globals.remove(name), layer) {
                shared.return_to(Arc::make_mut(snapshot), globals);
            }
        }

        let Self { scene, main_scene, world, world_extra, sections, players, mut rooms, .. } = self;
        let scope = if rooms.is_empty() { Scope::Level } else { Scope::Game };
        if scope == Scope::Level {
            rooms.push(SavedRoom { id, scene, main_scene, world, world_extra, sections, players });
        }
        let reached = |Checkpoint { id, order, room, spawn }| {
            let room = room
                .map_or(Some(0), |room| usize::try_from(room.0).ok())
                .filter(|&room| room < rooms.len());
            Reached { id, order: order.0, room: room.unwrap_or(0), spawn, missing: room.is_none() }
        };
        let record = |flags, deaths: Vec<Whole>| Record {
            flags,
            deaths: deaths.into_iter().map(|count| count.0).collect(),
        };
        let progress = Progress {
            route: Route {
                reached: self.reached.into_iter().map(reached).collect(),
                reopened: self.reopened,
            },
            rewarded: self.rewarded,
            banked: self.banked.into_iter().map(|(kind, count)| (kind, count.0)).collect(),
            flags: self.flags,
            record: record(self.permanent_flags, self.deaths),
            record_on_entry: record(self.permanent_flags_on_entry, self.deaths_on_entry),
            completed: self.completed,
            worlds: Worlds {
                scope,
                rooms: rooms.into_iter().map(|room| Arc::new(room.into_room())).collect(),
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
    fn new(Room { place, world, sections, players }: &Room) -> Self {
        let (world, world_extra) = split(world);
        let (scene, main_scene) = (shipped(&place.scene), shipped(&place.main_scene));
        Self {
            id: place.id.clone(),
            scene,
            main_scene,
            world,
            world_extra,
            sections: sections.clone(),
            players: players.clone(),
        }
    }

    fn into_room(self) -> Room {
        let Self { id, scene, main_scene, world, world_extra, sections, players } = self;
        Room {
            place: Place { id, scene, main_scene },
            world: join(world, world_extra),
            sections,
            players,
        }
    }
}

fn split(world: &WorldState) -> (Layer, ExtraLayers) {
    let Layers { checkpoint, until_rest } = world.committed.clone();
    (checkpoint, ExtraLayers { until_rest, permanent: world.permanent.clone() })
}

fn join(checkpoint: Layer, ExtraLayers { until_rest, permanent }: ExtraLayers) -> WorldState {
    WorldState { committed: Layers { checkpoint, until_rest }, left: None, permanent }
}

fn shipped(scene: &Id) -> Id {
    if is_project_scene(scene) { scene.clone() } else { Id::default() }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
