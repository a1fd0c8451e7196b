//! Saves: the format, the folder that holds them, and the thread that writes them.
//!
//! `docs/saves.md` describes the format.

mod error;
mod folder;
mod format;
mod number_json;
mod outline;
mod slot;
mod slots;
mod value_json;
mod world_json;
mod writer;

use std::collections::BTreeMap;

pub use error::{FormatError, SaveError};
pub use folder::{Backup, Folder, Loaded};
pub use format::{MAX_BYTES, VERSION, is_project_scene};
pub use slot::Slot;
pub use slots::{Opened, Slots, Update, Written};

use crate::{Id, LevelKey, Progress};

/// Everything in one slot.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Save {
    /// When it was written, in seconds since 1970.
    pub saved_at: i64,
    /// The level that was entered last.
    pub last_level: Id,
    /// Each level that was entered, by its id.
    pub levels: BTreeMap<Id, SavedLevel>,
}

/// One level in a [`Save`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SavedLevel {
    /// Its scene file, or empty if it has none in the project.
    pub scene: Id,
    /// What it remembers. Loose pickups and flags are not written.
    pub progress: Progress,
}

impl Save {
    /// Stores a level's progress and makes it the last level.
    pub fn put(&mut self, level: Id, scene: &str, progress: Progress, now: i64) {
        let scene = if is_project_scene(scene) { scene.into() } else { Id::default() };
        self.levels.insert(level.clone(), SavedLevel { scene, progress });
        self.last_level = level;
        self.saved_at = now;
    }

    /// Whether it holds progress for a level.
    pub fn has_level(&self, key: &LevelKey) -> bool {
        self.levels.contains_key(&key.level)
    }

    /// The level that was entered last.
    pub fn last(&self) -> Option<&SavedLevel> {
        self.levels.get(&self.last_level)
    }

    /// The deaths of all players in all levels.
    pub fn deaths(&self) -> i64 {
        let counts = self.levels.values().flat_map(|level| &level.progress.record.deaths);
        counts.fold(0, |sum, &deaths| sum.saturating_add(deaths))
    }

    /// The progress to enter `level` with. `at_launch` means that no level was played before it.
    ///
    /// Its autoloads are kept only when the game resumes where it stopped. Any other time they
    /// are older than the live ones.
    pub fn progress_for(&self, level: &str, at_launch: bool) -> Option<Progress> {
        let mut progress = self.levels.get(level)?.progress.clone();
        if &*self.last_level != level || (progress.completed && !at_launch) {
            progress.forget_autoloads();
        }
        Some(progress)
    }
}
