//! What goes into each save besides a level's progress.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::save::{GameVersion, Save, SceneNodes, Thumbnail};
use crate::{Id, LevelKey, Progress, SceneFiles, Value};

/// What the running game adds to a save.
#[derive(Default)]
pub struct Extras {
    pub(super) play_time: f64,
    /// What `set_save_info` was last given.
    pub(super) info: Option<Value>,
    game: GameVersion,
    /// The scene files that were read, as they are in this version of the game.
    pub scenes: BTreeMap<Id, Arc<SceneNodes>>,
    /// The newest picture of the game in play.
    pub thumbnail: Option<Arc<Thumbnail>>,
}

impl Extras {
    /// Says which version of the game is running. Its files can change under it in the editor.
    pub fn set_game(&mut self, game: GameVersion) {
        if game != self.game {
            self.scenes.clear();
            self.game = game;
        }
    }

    /// The version of the game that is running.
    pub fn game(&self) -> &GameVersion {
        &self.game
    }

    /// Puts a level's progress into `save`, with the time, the info, the thumbnail and the scenes.
    pub(super) fn add_to(
        &self,
        save: &mut Save,
        key: &LevelKey,
        progress: &Progress,
        files: &dyn SceneFiles,
        now: i64,
    ) {
        // Any other save gets the version when it is brought up to date.
        if save.levels.is_empty() {
            save.game = self.game.clone();
        }
        save.put(key, progress.clone(), files);
        save.last_level = key.progress_id();
        save.saved_at = now;
        save.play_time = self.play_time;

        // A save keeps the info and the picture of an earlier launch until there are new ones.
        if self.info.is_some() {
            save.info = self.info.clone();
        }
        if self.thumbnail.is_some() {
            save.thumbnail = self.thumbnail.clone();
        }
        self.add_scenes(save, progress, files);
    }

    /// Adds the scenes of the rooms and the spawns, and those that they instance.
    fn add_scenes(&self, save: &mut Save, progress: &Progress, files: &dyn SceneFiles) {
        let mut waiting = Vec::from_iter(&progress.worlds.spawn_scenes);
        waiting.extend(progress.worlds.rooms.iter().map(|room| &room.place.scene));
        while let Some(file) = waiting.pop() {
            if save.scenes.contains_key(file) {
                continue;
            }
            let Some(scene) = self.scenes.get(file) else { continue };
            save.scenes.insert(file.clone(), scene.clone());

            // A kind that is a file is the scene of an instance, or a script.
            for kind in scene.nodes.keys().filter(|kind| kind.starts_with("res://")) {
                if let Some(uid) = files.uid_of(kind) {
                    save.uids.insert(kind.clone(), uid);
                }
                waiting.push(kind);
            }
        }
    }
}
