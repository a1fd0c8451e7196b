//! Saves: the format, the folder that holds them, and the thread that writes them.
//!
//! `docs/saves.md` describes the format.

mod error;
mod folder;
mod format;
mod lease;
mod level_json;
mod limits;
mod migration;
mod number_json;
mod outline;
mod slot;
mod slots;
mod storage;
mod value_json;
mod world_json;
mod writer;

use std::collections::BTreeMap;
use std::mem::take;
use std::sync::Arc;

pub use error::{FormatError, SaveError};
pub use folder::{Backup, Folder, Loaded};
pub use limits::{MAX_BYTES, VERSION, is_project_scene};
pub use slot::Slot;
pub use slots::{Slots, Update, Written};
pub use storage::{Disk, Fingerprint, Lock, Storage};

use crate::world::Snapshot;
use crate::{Id, LevelKey, Place, Progress, SceneFiles, Scope, Value};

/// Everything in one slot.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Save {
    /// When it was written, in seconds since 1970.
    pub saved_at: i64,
    /// Game seconds that were played.
    pub play_time: f64,
    /// What the game wants its slot menu to show.
    pub info: Option<Value>,
    /// The progress that was played last.
    pub last_level: Id,
    /// The tracked values outside any level, at the last commit.
    pub globals: Arc<Snapshot>,
    /// The UID of each scene file that is named.
    pub uids: BTreeMap<Id, Id>,
    /// The progress of each level that was entered, or of the game of rooms, by its id.
    pub levels: BTreeMap<Id, Arc<SavedLevel>>,
}

/// One level in a [`Save`], or a whole game of rooms.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SavedLevel {
    /// Where it is continued.
    pub place: Place,
    /// What it remembers. What came after the last commit is not written.
    pub progress: Progress,
}

impl Save {
    /// Stores a level's progress and globals, as of its last commit.
    pub fn put(&mut self, key: &LevelKey, mut progress: Progress, files: &dyn SceneFiles) {
        if key.scope == Scope::Level {
            progress.worlds.enter(key.place.clone());
        }
        progress.worlds.roll_back();
        if let Some(globals) = progress.worlds.saved_globals() {
            Arc::make_mut(&mut self.globals).update(&globals);
        }
        let places = progress.worlds.rooms.iter().map(|room| &room.place);
        let scenes = places.flat_map(|place| [&place.scene, &place.main_scene]);
        for scene in scenes.chain(&progress.worlds.spawn_scenes).filter(|scene| !scene.is_empty()) {
            if !self.uids.contains_key(scene) {
                self.uids.extend(files.uid_of(scene).map(|uid| (scene.clone(), uid)));
            }
        }
        let place = progress.respawn_room().unwrap_or(&key.place).clone();
        self.levels.insert(key.progress_id(), Arc::new(SavedLevel { place, progress }));
        if !self.globals.objects.is_empty() {
            let mut held_by_rooms = Vec::new();
            for level in self.levels.values() {
                held_by_rooms.extend(level.progress.worlds.mentioned_by_rooms());
            }
            Arc::make_mut(&mut self.globals).drop_unheld_objects(held_by_rooms);
        }
    }

    /// Whether it holds progress for a level.
    pub fn has_level(&self, key: &LevelKey) -> bool {
        self.levels.contains_key(&key.progress_id())
    }

    /// The progress that was played last.
    pub fn last(&self) -> Option<&SavedLevel> {
        self.levels.get(&self.last_level).map(Arc::as_ref)
    }

    /// The deaths of all players in all levels.
    pub fn deaths(&self) -> i64 {
        let counts = self.levels.values().flat_map(|level| &level.progress.record.deaths);
        counts.fold(0, |sum, &deaths| sum.saturating_add(deaths))
    }

    /// The progress to enter `level` with. Its own copy of the globals is kept only when the game
    /// resumes where it stopped. Any other time it is out of date.
    pub fn progress_for(&self, level: &str) -> Option<Progress> {
        let mut progress = self.levels.get(level)?.progress.clone();
        let is_outdated = &*self.last_level != level || progress.completed;
        if is_outdated && progress.worlds.scope == Scope::Level {
            progress.worlds.forget_globals();
        }
        Some(progress)
    }

    /// Renames each scene file that an update of the game has moved, which its UID tells.
    pub fn follow_moved_scenes(&mut self, files: &dyn SceneFiles) {
        let moved = |(path, uid): (&Id, &Id)| {
            Some((path.clone(), files.path_of(uid).filter(|now| now != path)?))
        };
        let moved: BTreeMap<Id, Id> = self.uids.iter().filter_map(moved).collect();
        if moved.is_empty() {
            return;
        }
        let renamed = |path: Id| moved.get(&path).cloned().unwrap_or(path);
        let rename = |path: &mut Id| *path = renamed(path.clone());
        let rename_place =
            |Place { id, scene, main_scene }: &mut Place| [id, scene, main_scene].map(rename);
        rename(&mut self.last_level);
        self.uids =
            take(&mut self.uids).into_iter().map(|(path, uid)| (renamed(path), uid)).collect();
        self.levels =
            take(&mut self.levels).into_iter().map(|(id, level)| (renamed(id), level)).collect();
        for level in self.levels.values_mut().map(Arc::make_mut) {
            rename_place(&mut level.place);
            for room in level.progress.worlds.rooms.iter_mut().map(Arc::make_mut) {
                rename_place(&mut room.place);
                let snapshots = room.world.snapshots_mut();
                for scene in snapshots.flat_map(|world| Arc::make_mut(world).scenes_mut()) {
                    rename(scene);
                }
            }
        }
    }
}
