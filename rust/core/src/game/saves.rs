//! Reading and writing a run's progress in its slot, and which slot is in play.

use super::extras::Extras;
use crate::save::update::follow_moved_files;
use crate::save::{Backup, Save, SaveError, Slot, Slots, Update};
use crate::{Effect, Id, LevelKey, Place, Progress, SceneFiles};

/// Seconds of play that are worth a write of their own when a level is left.
const NOTABLE_PLAY_TIME: f64 = 5.0;

/// Why no write was queued.
#[derive(Debug, PartialEq, Eq)]
pub enum NotSaved {
    /// The level is not persisted.
    MemoryOnly,
    /// The progress was changed in debug mode or was discarded, or the slot skipped the update.
    DebugPlay,
    /// The file and the cause.
    Failed(String),
}

/// The game that is being played.
enum InPlay {
    /// No level has begun since the launch, or since the last game ended.
    Nothing,
    MemoryOnly,
    Slot(String),
}

pub(super) struct Saves {
    pub slots: Slots,
    pub files: Box<dyn SceneFiles>,
    pub extras: Extras,
    /// What a manager's slot `default` stands for.
    pub default_slot: String,
    in_play: InPlay,
    /// The play time that the last write had.
    pub saved_play_time: f64,
}

impl Saves {
    pub fn new(slots: Slots, files: Box<dyn SceneFiles>, default_slot: String) -> Self {
        Self {
            slots,
            files,
            extras: Extras::default(),
            default_slot,
            in_play: InPlay::Nothing,
            saved_play_time: 0.0,
        }
    }

    /// Reads a level's slot, and returns what went wrong.
    pub fn open(&mut self, key: &LevelKey) -> Vec<Effect> {
        let Some(name) = &key.slot else { return Vec::new() };
        if key.place.id.is_empty() {
            return Vec::new();
        }
        let slot = match Slot::new(name) {
            Ok(slot) => slot,
            Err(error) => return vec![Effect::LoadFailed(error.to_string())],
        };

        let failures = self.slots.open(&slot);
        self.slots.edit(&slot, |save| follow_moved_files(save, &*self.files));
        // The game goes on where it was saved, so earlier debug play is no part of it.
        if self.slots.get(&slot).is_some_and(|save| save.last_level == key.progress_id()) {
            self.slots.resume(&slot);
        }
        failures.iter().map(|error| Effect::LoadFailed(error.to_string())).collect()
    }

    /// The save in a level's slot, if that slot is open.
    pub fn get(&self, key: &LevelKey) -> Option<&Save> {
        self.slots.get(&key.valid_slot()?)
    }

    /// A save as it is on the disk, with each file where it is now.
    pub fn on_disk(&mut self, slot: &Slot) -> Result<Save, SaveError> {
        let mut save = self.slots.on_disk(slot)?;
        follow_moved_files(&mut save, &*self.files);
        Ok(save)
    }

    /// The save that a level of `slot` would start from, with each file where it is now.
    pub fn newest(&mut self, slot: &Slot) -> Result<Save, SaveError> {
        let mut save = self.slots.newest(slot)?;
        follow_moved_files(&mut save, &*self.files);
        Ok(save)
    }

    /// [`Saves::newest`] of a level's slot, if there is such a save.
    pub fn newest_for(&mut self, key: &LevelKey) -> Option<Save> {
        self.newest(&key.valid_slot()?).ok()
    }

    /// [`Saves::newest`] of the slot `name`, if there is such a save. It does not wait for the writes of
    /// a slot that is being played, since a map may ask on every frame.
    pub fn newest_without_waiting(&mut self, name: &str) -> Option<Save> {
        let slot = Slot::new(name).ok()?;
        if self.is_playing(name)
            && let Some(save) = self.slots.get(&slot)
        {
            return Some(save.clone());
        }
        self.newest(&slot).ok()
    }

    /// The slot of the game in play, or none if that is memory-only. Before any game it is the default.
    pub fn slot_in_play(&self) -> Option<String> {
        match &self.in_play {
            InPlay::Nothing => Some(self.default_slot.clone()),
            InPlay::MemoryOnly => None,
            InPlay::Slot(slot) => Some(slot.clone()),
        }
    }

    /// Whether a level belongs to another game than the one in play, or no game is in play.
    pub fn is_other_game(&self, key: &LevelKey) -> bool {
        match &key.slot {
            Some(slot) => !self.is_playing(slot),
            // A memory-only level, such as a bonus stage, does not end a persisted game.
            None => !self.is_in_a_game(),
        }
    }

    /// Whether a level has the default slot while another is in play. Its `_ready` most likely sets that.
    pub fn may_set_its_slot_later(&self, key: &LevelKey) -> bool {
        key.slot.as_ref() == Some(&self.default_slot)
            && self.is_in_a_game()
            && self.is_other_game(key)
    }

    /// Whether the game in play is in the slot `name`.
    pub fn is_playing(&self, name: &str) -> bool {
        matches!(&self.in_play, InPlay::Slot(slot) if slot == name)
    }

    /// Whether the game in play has no slot.
    pub fn is_memory_only(&self) -> bool {
        matches!(self.in_play, InPlay::MemoryOnly)
    }

    fn is_in_a_game(&self) -> bool {
        !matches!(self.in_play, InPlay::Nothing)
    }

    /// Makes a level's slot that of the game in play. Tells whether that is another game than before.
    pub fn make_current(&mut self, key: &LevelKey) -> bool {
        if !self.is_other_game(key) {
            return false;
        }
        // What was set while no game was in play is meant for this one.
        if self.is_in_a_game() {
            self.extras.info = None;
            self.extras.thumbnail = None;
        }
        self.in_play = match &key.slot {
            Some(slot) => InPlay::Slot(slot.clone()),
            None => InPlay::MemoryOnly,
        };
        self.set_play_time(self.get(key).map_or(0.0, |save| save.play_time));
        true
    }

    /// Makes `save` that of the game in play, and puts it in the slot of `key` without writing it.
    pub fn adopt(&mut self, key: &LevelKey, save: Save) {
        self.make_current(key);
        self.set_play_time(save.play_time);
        self.extras.info = save.info.clone();
        self.extras.thumbnail = None;
        if let Some(slot) = key.valid_slot() {
            self.slots.edit(&slot, |old| *old = save);
        }
    }

    pub fn end_game(&mut self) {
        self.in_play = InPlay::Nothing;
        self.extras.info = None;
        self.extras.thumbnail = None;
        self.set_play_time(0.0);
    }

    fn set_play_time(&mut self, seconds: f64) {
        self.extras.play_time = seconds;
        self.saved_play_time = seconds;
    }

    pub fn has_unsaved_play_time(&self) -> bool {
        self.extras.play_time - self.saved_play_time >= NOTABLE_PLAY_TIME
    }

    /// A copy of the save in a level's slot, or a new save, with `progress` and the extras in it.
    pub fn copy_with(&mut self, key: &LevelKey, progress: &Progress, now: i64) -> Save {
        let mut save = self.newest_for(key).unwrap_or_default();
        self.extras.add_to(&mut save, key, progress, &*self.files, now);
        save
    }

    /// Puts a level's progress in its slot. It reaches the disk with the slot's next write.
    pub fn put(&mut self, slot: &Slot, key: &LevelKey, progress: Progress) {
        self.slots.edit(slot, |save| save.put(key, progress, &*self.files));
    }

    /// Queues a write with a level's progress in it.
    pub fn write(
        &mut self,
        key: &LevelKey,
        progress: &Progress,
        backup: Backup,
        now: i64,
        play_time: f64,
    ) -> Result<(), NotSaved> {
        let name = key.slot.as_deref().ok_or(NotSaved::MemoryOnly)?;
        if key.place.id.is_empty() {
            let advice = "the level has no scene file; set Level Id on its CheckpointManager";
            return Err(NotSaved::Failed(advice.into()));
        }
        let slot = Slot::new(name).map_err(failed)?;

        let update = self.slots.update(&slot, backup, |save| {
            self.extras.add_to(save, key, progress, &*self.files, now);
            save.play_time = play_time;
        });
        match update.map_err(failed)? {
            Update::Skipped => Err(NotSaved::DebugPlay),
            Update::Queued => {
                self.saved_play_time = play_time;
                Ok(())
            }
        }
    }

    /// The scene file in which `save`, which was read from `slot`, goes on.
    pub fn scene_to_open(&self, save: &Save, slot: &Slot) -> Result<Id, SaveError> {
        let path = self.slots.path(slot);
        let Some(level) = save.last() else { return Err(SaveError::Missing(path)) };

        if let Some(scene) = self.outermost_scene(&level.place) {
            return Ok(scene);
        }
        // An update has removed that room. Any other is better than a lost game.
        for room in &level.progress.worlds.rooms {
            if let Some(scene) = self.outermost_scene(&room.place) {
                return Ok(scene);
            }
        }
        Err(SaveError::NoScene { path, scene: level.place.scene.clone() })
    }

    /// The main scene that `place` stands in, or else its own. None if its own no longer exists.
    fn outermost_scene(&self, place: &Place) -> Option<Id> {
        if !self.files.exists(&place.scene) {
            None
        } else if self.files.exists(&place.main_scene) {
            Some(place.main_scene.clone())
        } else {
            Some(place.scene.clone())
        }
    }

    /// Announces that the save in the slot of `key` goes on in a `scene` which does not exist.
    pub fn missing_scene(&self, key: &LevelKey, scene: Id) -> Effect {
        let path = key.valid_slot().map(|slot| self.slots.path(&slot)).unwrap_or_default();
        Effect::LoadFailed(SaveError::NoScene { path, scene }.to_string())
    }
}

fn failed(error: SaveError) -> NotSaved {
    NotSaved::Failed(error.to_string())
}
