//! Saves: the format, the folder that holds them, and the thread that writes them.
//!
//! `docs/saves.md` describes the format.

mod compact_json;
mod editing;
mod error;
mod folder;
mod format;
mod lease;
mod level_json;
mod limits;
mod migration;
mod number_json;
mod outline;
mod record_json;
mod scene_nodes;
mod shared_json;
mod slot;
mod slots;
mod storage;
mod summary;
mod thumbnail;
pub mod update;
mod value_json;
mod world_json;
mod writer;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use editing::{OpenedSave, VariablePath};
pub use error::{FormatError, SaveError};
pub use folder::{Backup, Folder, Loaded, Status};
pub use limits::{MAX_BYTES, VERSION, is_project_scene};
pub use scene_nodes::{PlacedNode, SceneNodes};
use serde::{Deserialize, Serialize};
pub use slot::Slot;
pub use slots::{Slots, Update, Written};
pub use storage::{Disk, Fingerprint, Lock, Storage};
pub use summary::Summary;
pub use thumbnail::{Pixels, Thumbnail};

use crate::world::Snapshot;
use crate::{Id, LevelKey, Place, Progress, SceneFiles, Scope, Value};

/// Everything in one slot.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Save {
    /// The game that it fits.
    pub game: GameVersion,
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
    /// The UID of each file that is named.
    pub uids: BTreeMap<Id, Id>,
    /// The progress of each level that was entered, or of the game of rooms, by its id.
    pub levels: BTreeMap<Id, Arc<SavedLevel>>,
    /// The nodes of each scene file that was played, by which they are found again after an edit.
    pub scenes: BTreeMap<Id, Arc<SceneNodes>>,
    /// A picture of the game.
    pub thumbnail: Option<Arc<Thumbnail>>,
}

/// Tells one release of a game from another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct GameVersion {
    /// The version in the project's settings.
    pub version: Id,
    /// A hash of the files that can give a tracked value.
    pub files: Id,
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
        // A script may have changed the level's id since it was entered.
        if key.scope == Scope::Level {
            progress.worlds.enter(key.place.clone());
        }
        progress.worlds.roll_back();

        if let Some(globals) = progress.worlds.saved_globals() {
            Arc::make_mut(&mut self.globals).update(&globals);
        }
        update::note_uids(&mut self.uids, &progress, files);
        let place = progress.respawn_room().unwrap_or(&key.place).clone();
        self.levels.insert(key.progress_id(), Arc::new(SavedLevel { place, progress }));
        self.drop_unheld_objects();
    }

    /// Drops the objects that neither a global nor any room holds. They would pile up for ever.
    fn drop_unheld_objects(&mut self) {
        if self.globals.objects.is_empty() {
            return;
        }
        let mut held_by_rooms = Vec::new();
        for level in self.levels.values() {
            held_by_rooms.extend(level.progress.worlds.mentioned_by_rooms());
        }
        Arc::make_mut(&mut self.globals).drop_unheld_objects(held_by_rooms);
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
        let mut sum: i64 = 0;
        for level in self.levels.values() {
            for &of_player in &level.progress.permanent.deaths {
                sum = sum.saturating_add(of_player);
            }
        }
        sum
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

    /// The snapshots of the globals and of every room.
    fn snapshots(&self) -> impl Iterator<Item = &Snapshot> {
        let mut snapshots = vec![&self.globals];
        for level in self.levels.values() {
            let worlds = &level.progress.worlds;
            snapshots.extend(worlds.globals.snapshots().chain(&worlds.globals_on_entry));
            for room in &worlds.rooms {
                snapshots.extend(room.world.snapshots());
            }
        }
        snapshots.into_iter().map(Arc::as_ref)
    }

    fn for_each_snapshot_mut(&mut self, mut change: impl FnMut(&mut Snapshot)) {
        self.for_each_global_snapshot_mut(&mut change);
        self.for_each_room_snapshot_mut(change);
    }

    fn for_each_global_snapshot_mut(&mut self, mut change: impl FnMut(&mut Snapshot)) {
        change(Arc::make_mut(&mut self.globals));
        for level in self.levels.values_mut().map(Arc::make_mut) {
            for snapshot in level.progress.worlds.global_snapshots_mut() {
                change(Arc::make_mut(snapshot));
            }
        }
    }

    fn for_each_room_snapshot_mut(&mut self, mut change: impl FnMut(&mut Snapshot)) {
        for level in self.levels.values_mut().map(Arc::make_mut) {
            for room in level.progress.worlds.rooms.iter_mut().map(Arc::make_mut) {
                for snapshot in room.world.snapshots_mut() {
                    change(Arc::make_mut(snapshot));
                }
            }
        }
    }

    /// Every `checkpoint_id` that its scenes set.
    fn checkpoint_ids(&self) -> BTreeSet<Id> {
        self.scenes.values().flat_map(|scene| &scene.checkpoint_ids).cloned().collect()
    }
}
