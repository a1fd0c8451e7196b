//! A level and its save.

use std::cell::RefCell;

use checkpoints_core::save::{Backup, Save, SaveError};
use checkpoints_core::{Progress, Run};
use godot::global::Error;

use super::agenda::Step;
use super::lifecycle::{Arrival, Phase};
use super::{Identity, Level};
use crate::engine::message::{warn, warn_once};
use crate::save::{self, Entry, Written};
use crate::session::{self, parking};

const NAMELESS: &str = "the level has no scene file; set Level Id on its CheckpointManager";

thread_local! {
    /// Progress that was imported before its level was entered.
    static IMPORTED: RefCell<Option<Save>> = RefCell::default();
}

/// Keeps imported progress for the next level that it has progress for.
pub fn hold_import(save: Save) {
    IMPORTED.set(Some(save));
}

/// Tells the game of the writes that have ended.
pub fn announce_writes() {
    announce(save::take_written(false));
}

/// Deletes a save, and the progress in memory that belongs to it.
///
/// # Errors
/// If the name is no slot's, or the system refuses.
pub fn delete_slot(slot: &str) -> Result<(), SaveError> {
    save::delete(slot)?;
    parking::forget_slot(slot);
    for level in session::levels().iter().filter(|level| level.slot().as_deref() == Some(slot)) {
        level.stored.take();
        level.command(Run::abandon);
    }
    Ok(())
}

fn announce(writes: Vec<Written>) {
    for Written { slot, failure } in writes {
        let mut levels = session::levels();
        levels.retain(|level| level.slot().as_ref() == Some(&slot));
        for level in &levels {
            level.queue([failure.clone().map_or(Step::Saved, Step::SaveFailed)]);
            level.work(false);
        }
        if let Some(failure) = failure.filter(|_| levels.is_empty()) {
            warn(format_args!("Could not save: {failure}"));
        }
    }
}

impl Level {
    fn slot(&self) -> Option<String> {
        self.settings.borrow().slot()
    }

    /// What a message calls the place that the progress came from.
    pub(super) fn source_of_progress(&self) -> String {
        let file = |slot| format!("user://checkpoints/{slot}.json");
        self.slot().map_or_else(|| "the imported text".into(), file)
    }

    /// Starts the run from what was imported or saved, or else afresh.
    pub(super) fn load(&self, identity: &Identity) -> Arrival {
        let imported =
            IMPORTED.with_borrow_mut(|it| it.take_if(|it| it.levels.contains_key(&identity.level)));
        let mut found = match &identity.slot {
            Some(slot) if !identity.level.is_empty() => save::load(slot, &identity.level),
            _ => save::Found::default(),
        };
        if let Some(save) = imported {
            found.progress = self.adopt_import(save);
        }
        let mut arrival = Arrival::default();
        arrival.loaded = found.progress.is_some();
        arrival.steps.extend(found.failures.into_iter().map(Step::LoadFailed));
        match found.progress {
            Some(progress) => arrival.steps.extend(self.resume(progress)),
            None => arrival.steps.extend(self.tell(Run::enter).into_iter().map(Step::from)),
        }
        arrival
    }

    fn adopt_import(&self, save: Save) -> Option<Progress> {
        let progress = save.progress_for(&self.current_identity().level, true)?;
        self.slot().iter().for_each(|slot| save::adopt(slot, save.clone()));
        Some(progress)
    }

    fn resume(&self, progress: Progress) -> impl Iterator<Item = Step> + use<> {
        let effects = self.tell(|run| run.resume(progress));
        effects.into_iter().map(Step::from).chain([Step::Audit, Step::Loaded])
    }

    /// Fits loaded progress to the level as it is now.
    pub(super) fn follow_edits(&self) {
        let order_of = |id: &str| self.checkpoint(id).map(|checkpoint| checkpoint.bind().order());
        if let (Some(lost), Some(lead)) = (self.tell(|run| run.follow_level(order_of)), self.lead())
        {
            warn_once(
                &lead,
                format_args!(
                    "The saved checkpoint \"{lost}\" is no longer in the \
                level, so the one reached before it is used. Set Checkpoint Id to keep a \
                checkpoint's saves when it is renamed."
                ),
            );
        }
    }

    fn entry(&self) -> Entry {
        let progress = self.ask(|run| run.progress().clone());
        Entry { level: self.current_identity().level, scene: self.scene_file(), progress }
    }

    /// Queues a write. `OK` means that one is in flight.
    pub(super) fn save(&self, backup: Backup) -> Error {
        let Some(slot) = self.slot() else { return Error::ERR_UNCONFIGURED };
        if !self.ask(Run::may_save) {
            return Error::ERR_SKIP;
        }
        let entry = self.entry();
        let progress = entry.progress.clone();
        let stored = match entry.level.is_empty() {
            true => Err(NAMELESS.into()),
            false => save::store(&slot, entry, backup),
        };
        match stored {
            Ok(true) => {
                self.stored.replace(Some(progress));
                self.identity.replace(Some(self.current_identity()));
                Error::OK
            }
            Ok(false) => Error::ERR_SKIP,
            Err(message) => {
                self.queue([Step::SaveFailed(message)]);
                Error::ERR_FILE_CANT_WRITE
            }
        }
    }

    /// A handler of `checkpoint_reached` runs before the capture, and must not get the old world.
    fn capture_if_due(&self) {
        if self.phase.get() == Phase::Running
            && !self.worlds_are_busy()
            && self.agenda.take_capture()
        {
            self.capture_worlds();
        }
    }

    /// Writes now, and returns once the save is on the disk.
    pub fn flush(&self) -> Error {
        self.capture_if_due();
        let mut result = self.save(Backup::Keep);
        if result == Error::OK {
            let (writes, slot) = (save::take_written(true), self.slot());
            let last = writes.iter().rfind(|written| Some(&written.slot) == slot.as_ref());
            if last.is_some_and(|written| written.failure.is_some()) {
                result = Error::ERR_FILE_CANT_WRITE;
            }
            announce(writes);
        }
        self.work(false);
        result
    }

    /// Does the saving that is still on the agenda of a level that is closing.
    pub(super) fn finish_saving(&self) {
        self.capture_if_due();
        // A respawn keeps deaths and permanent flags, so quitting keeps them too.
        let behind = |stored: &Progress| self.ask(|run| !run.progress().has_same_record(stored));
        let unsaved = self.stored.borrow().as_ref().is_some_and(behind).then_some(Backup::Keep);
        if let Some(backup) = self.agenda.take_saves().max(unsaved) {
            let _ = self.save(backup);
        }
        if let Some(slot) = self.slot().filter(|_| self.ask(Run::is_debug_touched)) {
            save::taint(&slot);
        }
    }

    /// The progress as text, with the slot's other levels if it is persisted.
    pub fn export(&self) -> Option<String> {
        self.capture_if_due();
        let others = self.slot().and_then(|slot| save::peek(&slot)).unwrap_or_default();
        let failed =
            |error: &_| self.queue([Step::SaveFailed(format!("the exported text: {error}"))]);
        self.entry().added_to(others).encode().inspect_err(failed).ok()
    }

    /// Continues from `save`, as if the level had been entered with it.
    pub fn import(&self, save: Result<Save, String>) -> Error {
        let level = self.current_identity().level;
        let missing =
            || (Error::ERR_DOES_NOT_EXIST, format!("it holds no progress for \"{level}\""));
        let progress = save.map_err(|cause| (Error::ERR_PARSE_ERROR, cause));
        let result = match progress.and_then(|save| self.adopt_import(save).ok_or_else(missing)) {
            Ok(progress) if self.phase.get() == Phase::Running => {
                let steps: Vec<_> = self.resume(progress).collect();
                self.follow_edits();
                (0..self.chairs().len()).for_each(|seat| self.put(seat));
                self.queue(steps);
                Error::OK
            }
            Ok(progress) => {
                let steps = self.resume(progress).collect();
                let mut arrival = self.arrival.borrow_mut();
                (arrival.steps, arrival.loaded) = (steps, true);
                Error::OK
            }
            Err((error, cause)) => {
                self.queue([Step::LoadFailed(format!("the imported text: {cause}"))]);
                error
            }
        };
        self.work(false);
        result
    }
}
