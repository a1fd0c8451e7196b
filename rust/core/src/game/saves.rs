//! Reading and writing a run's progress in its slot, and the slot's play time and info.

use super::extras::Extras;
use crate::save::update::follow_moved_files;
use crate::save::{Backup, Save, SaveError, Slot, Slots, Update};
use crate::{Effect, LevelKey, Progress, SceneFiles};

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

pub(super) struct Saves {
    pub slots: Slots,
    pub files: Box<dyn SceneFiles>,
    /// The slot of the game in play, once a level has begun. Memory-only play has none.
    current: Option<Option<String>>,
    saved_play_time: f64,
    pub extras: Extras,
}

impl Saves {
    pub fn new(slots: Slots, files: Box<dyn SceneFiles>) -> Self {
        Self { slots, files, current: None, saved_play_time: 0.0, extras: Extras::default() }
    }

    /// Reads a level's slot, and returns what went wrong.
    pub fn open(&mut self, key: &LevelKey) -> Vec<Effect> {
        let Some(slot) = key.slot.as_deref().filter(|_| !key.place.id.is_empty()) else {
            return Vec::new();
        };
        let failures = match Slot::new(slot) {
            Ok(slot) => {
                let failures = self.slots.open(&slot);
                self.slots.edit(&slot, |save| follow_moved_files(save, &*self.files));
                if self.slots.get(&slot).is_some_and(|save| save.last_level == key.progress_id()) {
                    self.slots.resume(&slot);
                }
                failures
            }
            Err(error) => vec![error],
        };
        failures.iter().map(|error| Effect::LoadFailed(error.to_string())).collect()
    }

    pub fn get(&self, key: &LevelKey) -> Option<&Save> {
        self.slots.get(&key.valid_slot()?)
    }

    /// The save that a level of `slot` would start from, with each file where it is now.
    pub fn newest(&mut self, slot: &Slot) -> Result<Save, SaveError> {
        let mut save = self.slots.newest(slot)?;
        follow_moved_files(&mut save, &*self.files);
        Ok(save)
    }

    /// The same, or none. It does not wait for the writes of a slot that is being played, since a map
    /// may ask on every frame.
    pub fn newest_without_waiting(&mut self, slot: &Slot) -> Option<Save> {
        if self.is_playing(slot)
            && let Some(save) = self.slots.get(slot)
        {
            return Some(save.clone());
        }
        self.newest(slot).ok()
    }

    /// The slot of the game in play, which is none if that is memory-only. Before any game it is `default`.
    pub fn slot_in_play(&self, default: &str) -> Option<String> {
        match &self.current {
            Some(slot) => slot.clone(),
            None => Some(default.to_owned()),
        }
    }

    /// Whether a level belongs to another game than the one in play, or none is.
    pub fn is_other_game(&self, key: &LevelKey) -> bool {
        match &self.current {
            // A memory-only level, such as a bonus stage, does not end a persisted game.
            Some(current) => key.slot.is_some() && *current != key.slot,
            None => true,
        }
    }

    pub fn is_in_a_game(&self) -> bool {
        self.current.is_some()
    }

    /// Makes a level's slot that of the game in play. Tells whether that is another game than before.
    pub fn make_current(&mut self, key: &LevelKey) -> bool {
        if !self.is_other_game(key) {
            return false;
        }
        if self.is_in_a_game() {
            self.extras.info = None;
            self.extras.thumbnail = None;
        }
        self.current = Some(key.slot.clone());
        self.set_play_time(self.get(key).map_or(0.0, |save| save.play_time));
        true
    }

    pub fn set_play_time(&mut self, seconds: f64) {
        (self.extras.play_time, self.saved_play_time) = (seconds, seconds);
    }

    /// Whether the game in play is memory-only or is in `slot`.
    pub fn is_current(&self, slot: &str) -> bool {
        self.current
            .as_ref()
            .is_some_and(|current| current.as_deref().is_none_or(|own| own == slot))
    }

    /// Whether the game in play is in `slot`.
    pub fn is_playing(&self, slot: &Slot) -> bool {
        self.current.as_ref().and_then(Option::as_deref) == Some(slot.as_str())
    }

    pub fn end_game(&mut self) {
        self.current = None;
        self.extras.info = None;
        self.extras.thumbnail = None;
        self.set_play_time(0.0);
    }

    pub fn has_unsaved_play_time(&self) -> bool {
        self.extras.play_time - self.saved_play_time >= NOTABLE_PLAY_TIME
    }

    /// Adds a level's progress, the play time and the info to `save`.
    pub fn fill(&self, save: &mut Save, key: &LevelKey, progress: &Progress, now: i64) {
        self.extras.add_to(save, key, progress, &*self.files, now);
    }

    /// Queues a write with a level's progress in it.
    pub fn write(
        &mut self,
        key: &LevelKey,
        progress: &Progress,
        backup: Backup,
        now: i64,
    ) -> Result<(), NotSaved> {
        let failed = |error: SaveError| NotSaved::Failed(error.to_string());
        let slot = key.slot.as_deref().ok_or(NotSaved::MemoryOnly)?;
        if key.place.id.is_empty() {
            let advice = "the level has no scene file; set Level Id on its CheckpointManager";
            return Err(NotSaved::Failed(advice.into()));
        }
        let slot = Slot::new(slot).map_err(failed)?;
        let add = |save: &mut Save| self.extras.add_to(save, key, progress, &*self.files, now);
        match self.slots.update(&slot, backup, add).map_err(failed)? {
            Update::Skipped => return Err(NotSaved::DebugPlay),
            Update::Queued => self.saved_play_time = self.extras.play_time,
        }
        Ok(())
    }
}
