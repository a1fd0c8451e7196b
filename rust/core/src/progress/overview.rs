//! What a map or a level select asks about a game: its rooms, checkpoints and records.

use super::Progress;
use super::level_record::LevelRecord;
use super::room::Room;
use crate::world::NodeId;
use crate::{Id, Point, Scope};

/// The progress of every level of one game, loaded or not.
#[derive(Clone, Debug, Default)]
pub struct Overview<'a> {
    levels: Vec<&'a Progress>,
}

/// A checkpoint that fast travel can lead to.
#[derive(Clone, Debug, PartialEq)]
pub struct ReachedCheckpoint {
    /// Its room's scene file.
    pub scene: Id,
    /// What that room calls it.
    pub name: Id,
    /// Where it stands in that room.
    pub position: Point,
    /// Whether it is a rest point.
    pub is_rest_point: bool,
}

/// A room, and the progress that has it.
#[derive(Clone, Copy, Debug)]
pub struct FoundRoom<'a> {
    progress: &'a Progress,
    index: usize,
    /// The room itself.
    pub room: &'a Room,
}

impl<'a> Overview<'a> {
    /// Adds the progress of a level or of a game of rooms, unless it has some for that already. So the
    /// newest must be added first.
    pub(crate) fn add(&mut self, progress: &'a Progress) {
        if !self.levels.iter().any(|known| is_of_same_level(known, progress)) {
            self.levels.push(progress);
        }
    }

    /// The room with this scene file or level id.
    pub fn find_room(&self, scene: &str) -> Option<FoundRoom<'a>> {
        for &progress in &self.levels {
            if let Some((index, room)) = progress.worlds.find_room(scene) {
                return Some(FoundRoom { progress, index, room });
            }
        }
        None
    }

    /// The scene files of the rooms that the players have been in. Those of a game of rooms come in the
    /// order in which they were first entered.
    pub fn visited_rooms(&self) -> Vec<Id> {
        let mut scenes = Vec::new();
        for progress in &self.levels {
            for room in &progress.worlds.rooms {
                let scene = &room.place.scene;
                if !room.is_unvisited && !scene.is_empty() && !scenes.contains(scene) {
                    scenes.push(scene.clone());
                }
            }
        }
        scenes
    }

    /// The reached checkpoints, room by room.
    pub fn reached_checkpoints(&self) -> Vec<ReachedCheckpoint> {
        let mut checkpoints = Vec::new();
        for &progress in &self.levels {
            for (index, room) in progress.worlds.rooms.iter().enumerate() {
                checkpoints.extend(FoundRoom { progress, index, room }.reached_checkpoints());
            }
        }
        checkpoints
    }
}

impl<'a> FoundRoom<'a> {
    /// The room that the players of `progress` are in.
    pub fn current_of(progress: &'a Progress) -> Option<Self> {
        Some(Self { progress, index: progress.worlds.current, room: progress.worlds.room()? })
    }

    /// Its reached checkpoints, by their order and then their names. A list that followed the
    /// active one would shift under a player's finger after each journey.
    pub fn reached_checkpoints(&self) -> Vec<ReachedCheckpoint> {
        let mut in_room = Vec::new();
        for reached in self.progress.route.reached() {
            if reached.room == self.index
                && !reached.is_removed
                && !self.progress.is_bare_position(&reached.id)
            {
                in_room.push(reached);
            }
        }
        in_room.sort_by_key(|reached| (reached.order, &reached.id));

        let mut checkpoints = Vec::new();
        for reached in in_room {
            checkpoints.push(ReachedCheckpoint {
                scene: self.room.place.scene.clone(),
                name: self.progress.checkpoint_name(&reached.id).into(),
                // An older save has no position until the room is entered again.
                position: reached.position.or(reached.spawn).unwrap_or_default(),
                is_rest_point: reached.is_rest_point,
            });
        }
        checkpoints
    }

    /// The room's record.
    pub fn record(&self) -> LevelRecord {
        let world = &self.room.world;
        let mut record = match self.progress.worlds.scope {
            Scope::Level => self.room.record.clone(),
            // A map shows a room as it was left, whether or not a checkpoint has followed.
            Scope::Game => self.room.record_with(world.newest()),
        };
        record.fit_taken_to_total();
        record
    }

    /// The record of a room that is being played, in which the pickups `gone` are gone now.
    pub fn record_in_play(&self, gone: &[NodeId]) -> LevelRecord {
        let mut record = self.room.record.clone();
        if self.progress.worlds.scope == Scope::Game {
            record.add_taken(self.room.pickups.taken(gone.iter()));
        }
        record.fit_taken_to_total();
        record
    }
}

/// Whether both have the same place in a save. A save holds at most one game of rooms.
fn is_of_same_level(first: &Progress, second: &Progress) -> bool {
    match (first.worlds.scope, second.worlds.scope) {
        (Scope::Game, Scope::Game) => true,
        (Scope::Level, Scope::Level) => level_id(first) == level_id(second),
        _ => false,
    }
}

fn level_id(progress: &Progress) -> Option<&Id> {
    Some(&progress.worlds.room()?.place.id)
}
