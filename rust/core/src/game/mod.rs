//! The owner of all progress: each level's [`Run`], when it ends, and the saves that it goes to.

mod runs;

pub use runs::{LevelKey, RunId};
use runs::{Presence, Runs};

use crate::save::{Backup, Save, SaveError, Slot, Slots, Update};
use crate::{Effect, Id, OwnReload, Run};

const NAMELESS: &str = "the level has no scene file; set Level Id on its CheckpointManager";

/// All progress in a process.
pub struct Game {
    runs: Runs,
    slots: Slots,
    /// Progress that was imported before its level was entered.
    imported: Option<Save>,
    /// Whether any level has been saved since the launch.
    has_saved: bool,
}

/// Why no write was queued.
#[derive(Debug, PartialEq, Eq)]
pub enum NotSaved {
    /// The level is not persisted.
    MemoryOnly,
    /// Debug mode has had a hand in the progress.
    DebugPlay,
    /// The file and the cause.
    Failed(String),
}

impl Game {
    /// A game that has not begun, with its saves in `slots`.
    pub fn new(slots: Slots) -> Self {
        Self { runs: Runs::default(), slots, imported: None, has_saved: false }
    }

    /// The saves, for a menu.
    pub fn slots(&mut self) -> &mut Slots {
        &mut self.slots
    }

    /// A run for a level that is entering the tree, and whose key is not known yet.
    pub fn add_run(&mut self) -> RunId {
        self.runs.add()
    }

    /// A run. One that was dropped reads as a level in which nothing has happened.
    pub fn run(&self, id: RunId) -> &Run {
        &self.runs.get(id).run
    }

    /// A run, to give it reports and commands.
    pub fn run_mut(&mut self, id: RunId) -> &mut Run {
        &mut self.runs.get_mut(id).run
    }

    /// The key that a run's progress is kept under, once it has one.
    pub fn key(&self, id: RunId) -> Option<&LevelKey> {
        self.runs.get(id).key.as_ref()
    }

    /// Whether a run waits for its level to be reloaded.
    pub fn is_waiting(&self, id: RunId) -> bool {
        matches!(self.runs.get(id).presence, Presence::Waiting { .. })
    }

    /// Whether any run waits for a level with this key.
    pub fn awaits(&self, key: &LevelKey) -> bool {
        self.runs.waiting_for(key).is_some()
    }

    /// Finds the run for a level that is starting: the one that waits for it, or a new one.
    ///
    /// A script may change the key in `_ready`. So this changes no other run, and may be repeated.
    pub fn attach(&mut self, earlier: RunId, key: LevelKey) -> RunId {
        let id = self.runs.waiting_for(&key).unwrap_or_else(|| self.runs.add());
        let mut earlier_run = std::mem::take(self.run_mut(earlier));
        self.run_mut(id).take_over(&mut earlier_run);
        *self.run_mut(earlier) = earlier_run;
        self.runs.get_mut(id).key = Some(key);
        id
    }

    /// Continues a run that has waited for its level. It restarts if the old or new level says so.
    pub fn reload(&mut self, id: RunId, own_reload: OwnReload) -> Vec<Effect> {
        let played = self.runs.get_mut(id);
        let restarts = played.own_reload == OwnReload::Restarts;
        let effects = played.run.reloaded(if restarts { OwnReload::Restarts } else { own_reload });
        self.take_import(id).unwrap_or(effects)
    }

    fn take_import(&mut self, id: RunId) -> Option<Vec<Effect>> {
        let key = self.key(id)?.clone();
        let save = self.imported.take_if(|save| save.has_level(&key))?;
        self.import(id, &key, save)
    }

    /// Starts a new run from what was imported or saved, or else afresh.
    pub fn load(&mut self, id: RunId) -> Vec<Effect> {
        let Some(key) = self.key(id).cloned() else { return Vec::new() };
        let mut effects = Vec::new();
        let mut progress = None;
        match key.slot.as_deref().filter(|_| !key.level.is_empty()).map(Slot::new) {
            Some(Ok(slot)) => {
                let failures = self.slots.open(&slot).failures;
                effects.extend(failures.iter().map(|error| Effect::LoadFailed(error.to_string())));
                let save = self.slots.get(&slot);
                progress = save.and_then(|save| save.progress_for(&key.level, !self.has_saved));
                if save.is_some_and(|save| save.last_level == key.level) {
                    self.slots.resume(&slot);
                }
            }
            Some(Err(error)) => effects.push(Effect::LoadFailed(error.to_string())),
            None => {}
        }
        let resumed = self.take_import(id);
        let resumed = resumed.or_else(|| Some(self.run_mut(id).resume(progress?)));
        effects.extend(resumed.unwrap_or_else(|| vec![Effect::Save]));
        effects
    }

    /// A run's level has begun, or is back in the tree. Unless that was a reload, the levels that
    /// were left before it are over.
    pub fn begin(&mut self, id: RunId) {
        if !self.is_waiting(id) {
            self.runs.end_waiting(|_, _| true);
        }
        let played = self.runs.get_mut(id);
        (played.presence, played.own_reload) = (Presence::InTree, OwnReload::Respawns);
    }

    /// A run's level has left the tree, while `host` was the file of the current scene.
    pub fn leave(&mut self, id: RunId, host: Id, own_reload: OwnReload) {
        let played = self.runs.get_mut(id);
        if played.presence == Presence::InTree {
            let is_named = played.key.as_ref().is_some_and(|key| !key.level.is_empty());
            played.presence = if is_named { Presence::Waiting { host } } else { Presence::Over };
            played.own_reload = own_reload;
        }
    }

    /// The current scene is now `file`. Only the levels that it hosted can still be reloaded.
    pub fn scene_changed(&mut self, file: &str) {
        self.runs.end_waiting(|_, host| host != file);
    }

    /// Another scene has been shown in place of a run's level, so that no reload will follow.
    pub fn level_replaced(&mut self, id: RunId) {
        if self.is_waiting(id) {
            self.runs.get_mut(id).presence = Presence::Over;
        }
    }

    /// Drops the runs that do not wait and are not `used`: a level whose nodes are kept out of the
    /// tree goes on with its run when they return.
    pub fn drop_runs(&mut self, used: &[RunId]) {
        self.runs.drop_unused(used);
    }

    /// Queues a write of a run's progress, which is kept under `key` from now on.
    ///
    /// # Errors
    /// The reason why nothing will be written.
    pub fn save(
        &mut self,
        id: RunId,
        key: LevelKey,
        scene: &str,
        backup: Backup,
        now: i64,
    ) -> Result<(), NotSaved> {
        let failed = |error: SaveError| NotSaved::Failed(error.to_string());
        let slot = key.slot.as_deref().ok_or(NotSaved::MemoryOnly)?;
        let played = self.runs.get_mut(id);
        if !played.run.may_save() {
            return Err(NotSaved::DebugPlay);
        }
        if key.level.is_empty() {
            return Err(NotSaved::Failed(NAMELESS.into()));
        }
        let (slot, progress) = (Slot::new(slot).map_err(failed)?, played.run.progress());
        let put = |save: &mut Save| save.put(key.level.clone(), scene, progress.clone(), now);
        if self.slots.update(&slot, backup, put).map_err(failed)? == Update::Skipped {
            return Err(NotSaved::DebugPlay);
        }
        played.saved_record = Some(progress.record.clone());
        played.key = Some(key);
        self.has_saved = true;
        Ok(())
    }

    /// Whether deaths or permanent flags have changed since a run was saved. A respawn keeps them,
    /// so quitting must too.
    pub fn has_unsaved_record(&self, id: RunId) -> bool {
        let played = self.runs.get(id);
        played.saved_record.as_ref().is_some_and(|saved| *saved != played.run.progress().record)
    }

    /// After debug play, keeps later levels from writing to the slot, until the game resumes its
    /// save or deletes it.
    pub fn keep_debug_play_out(&mut self, id: RunId, key: &LevelKey) {
        if let Some(slot) = key.valid_slot().filter(|_| self.run(id).is_debug_touched()) {
            self.slots.suspend(&slot);
        }
    }

    /// A run's progress as a save, with the slot's other levels if it is persisted.
    pub fn export(&mut self, id: RunId, key: LevelKey, scene: &str, now: i64) -> Save {
        let saved = key.valid_slot().and_then(|slot| self.slots.peek(&slot));
        let mut save = saved.as_deref().cloned().unwrap_or_default();
        save.put(key.level, scene, self.run(id).progress().clone(), now);
        save
    }

    /// Continues a run from `save`, which the slot then holds. None if it lacks the level.
    pub fn import(&mut self, id: RunId, key: &LevelKey, save: Save) -> Option<Vec<Effect>> {
        let progress = save.progress_for(&key.level, true)?;
        if let Some(slot) = key.valid_slot() {
            self.slots.edit(&slot, |old| *old = save);
        }
        Some(self.run_mut(id).resume(progress))
    }

    /// Keeps `save` for the next level that it has progress for, even if that is a reload.
    pub fn import_later(&mut self, save: Save) {
        self.imported = Some(save);
    }

    /// Deletes a save, and ends the progress that waits under it.
    ///
    /// # Errors
    /// If the name is no slot's, or the system refuses.
    pub fn delete_save(&mut self, slot: &str) -> Result<(), SaveError> {
        self.slots.delete(&Slot::new(slot)?)?;
        self.runs.end_waiting(|key, _| key.slot.as_deref() == Some(slot));
        Ok(())
    }

    /// Forgets all that a run has, because its save was deleted.
    pub fn abandon(&mut self, id: RunId) -> Vec<Effect> {
        let played = self.runs.get_mut(id);
        played.saved_record = None;
        played.run.abandon()
    }
}
