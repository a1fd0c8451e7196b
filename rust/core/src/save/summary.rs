//! What a slot menu shows of a save. It is cached beside the folder, so that a menu reads no whole save.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::limits::VERSION;
use super::storage::Fingerprint;
use super::{GameVersion, Save};
use crate::{Id, SceneFiles, Value};

/// The outline of a save that can be loaded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The scene file in which it is continued.
    pub scene: Id,
    scene_uid: Option<Id>,
    /// That level's id.
    pub level_id: Id,
    /// What the level calls the active checkpoint, or empty.
    pub checkpoint: Id,
    /// See [`Save::saved_at`].
    pub saved_at: i64,
    /// See [`Save::play_time`].
    pub play_time: f64,
    /// See [`Save::info`].
    pub info: Option<Value>,
    /// See [`Save::deaths`].
    pub deaths: i64,
    /// Whether the last level was finished.
    pub completed: bool,
    /// See [`Save::game`].
    pub game: GameVersion,
}

/// A summary, with what tells whether it is still that of the file.
#[derive(Serialize, Deserialize)]
pub(super) struct CachedSummary {
    /// The [`CachedSummary::stamp`] of the save file that it was made from.
    pub file: u64,
    pub summary: Summary,
}

impl Summary {
    /// The summary of `save`.
    pub fn of(save: &Save) -> Self {
        let mut summary = Self {
            saved_at: save.saved_at,
            play_time: save.play_time,
            info: save.info.clone(),
            deaths: save.deaths(),
            game: save.game.clone(),
            ..Self::default()
        };
        if let Some(level) = save.last() {
            summary.scene = level.place.scene.clone();
            summary.scene_uid = save.uids.get(&level.place.scene).cloned();
            summary.level_id = level.place.id.clone();
            summary.completed = level.progress.is_completed();
            if let Some(active) = level.progress.route().active() {
                summary.checkpoint = level.progress.checkpoint_name(active).into();
            }
        }
        summary
    }

    /// Names its scene by the path that the scene has now.
    pub fn follow_moved_scene(&mut self, files: &dyn SceneFiles) {
        let Some(uid) = &self.scene_uid else { return };
        if let Some(path) = files.moved_to(&self.scene, uid) {
            // A level with no id of its own goes by its scene file.
            if self.level_id == self.scene {
                self.level_id = path.clone();
            }
            self.scene = path;
        }
    }
}

impl CachedSummary {
    /// How much of a file's start is compared. A quick edit may leave its size and time as they were.
    pub const HEAD_BYTES: u64 = 16 << 10;

    /// A hash that stands for a file with this size and time, which begins with `head`.
    pub fn stamp(fingerprint: Fingerprint, head: &[u8]) -> u64 {
        let mut hasher = DefaultHasher::new();
        (VERSION, fingerprint, head).hash(&mut hasher);
        hasher.finish()
    }
}
