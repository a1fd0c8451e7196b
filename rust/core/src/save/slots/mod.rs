//! The slots that a game has open: what each holds, and what of it is not yet on the disk.

mod locks;
mod pending_write;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use self::locks::Locks;
use self::pending_write::PendingWrite;
use super::storage::{Fingerprint, Lock};
use super::writer::{Finished, Job, Writer};
use super::{Backup, Folder, GameVersion, Save, SaveError, Slot, Status};

/// A game's saves. Dropping it waits for the writes in flight.
pub struct Slots {
    folder: Folder,
    writer: Writer,
    locks: Locks,
    /// The ticket of the last write that was handed to the writer.
    last_ticket: u64,
    open: BTreeMap<Slot, OpenSlot>,
    /// The slots whose updates are skipped.
    suspended: BTreeSet<Slot>,
    /// The writes that have ended since the last poll.
    ended: Vec<Written>,
    /// Real time, as of the last poll.
    now: Duration,
}

/// A slot whose save is held in memory.
struct OpenSlot {
    /// The newest save, or why its file may not be replaced.
    save: Result<Arc<Save>, Arc<SaveError>>,
    /// The file as it was last read or written.
    fingerprint: Option<Fingerprint>,
    /// The newest write, until it has succeeded.
    pending: Option<PendingWrite>,
    /// The files that were set aside as it was read, until a level is told.
    damaged: Vec<SaveError>,
    /// Whether the file is from before a migration, and has yet to be copied.
    must_keep_file: bool,
}

/// What became of a [`Slots::update`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// A write is in flight.
    Queued,
    /// Nothing is written: the slot is suspended, or another copy of the game has saved since.
    Skipped,
}

/// How a write ended. Of the tries that fail, only the first is reported.
#[derive(Debug)]
pub struct Written {
    /// The slot that was written.
    pub slot: Slot,
    /// What was done with the save that it replaced.
    pub backup: Backup,
    /// `Ok` once its newest save is on the disk.
    pub result: Result<(), SaveError>,
}

impl Slots {
    /// The saves in `folder`, which is not touched yet.
    pub fn new(folder: Folder) -> Self {
        Self {
            writer: Writer::new(folder.clone()),
            locks: Locks::new(folder.clone()),
            folder,
            last_ticket: 0,
            open: BTreeMap::new(),
            suspended: BTreeSet::new(),
            ended: Vec::new(),
            now: Duration::ZERO,
        }
    }

    /// Opens `slot` for a level that is starting, and returns each file that was refused. The file
    /// may have been replaced since the last level, as by a cloud sync; then it is read again,
    /// unless a write is pending.
    pub fn open(&mut self, slot: &Slot) -> Vec<SaveError> {
        self.collect_finished();
        // The level that was saved is over, and the new one must not announce that save as its own.
        self.forget_successes();
        // Another slot stays in memory only while its newest save is nowhere else.
        self.open.retain(|other, open| other == slot || open.pending.is_some());

        if !self.is_current(slot) {
            self.read(slot);
        }
        match self.open.get_mut(slot) {
            Some(OpenSlot { save: Err(error), .. }) => vec![SaveError::NotLoaded(error.clone())],
            Some(open) => std::mem::take(&mut open.damaged),
            None => Vec::new(),
        }
    }

    /// The save that a level of `slot` would start from, if that fits another version than `game`.
    pub fn outdated(&mut self, slot: &Slot, game: &GameVersion) -> Option<Save> {
        self.collect_finished();
        if !self.is_current(slot) {
            // The summary is cached, so a save that fits is not read just to learn that.
            let Status::Usable(summary) = self.folder.status(slot) else { return None };
            if summary.game == *game {
                return None;
            }
            self.read(slot);
        }

        let save = self.get(slot)?;
        // A slot with no file is open as an empty save, which has nothing to update.
        if save.game == *game || save.levels.is_empty() {
            return None;
        }
        Some(save.clone())
    }

    /// Replaces a slot's save by one that was migrated. The old file is copied aside before the
    /// next write. If `may_write`, that write happens now.
    pub fn replace_migrated(&mut self, slot: &Slot, save: Save, may_write: bool) {
        let Some(open) = self.open.get_mut(slot) else { return };
        open.save = Ok(Arc::new(save));
        open.must_keep_file = true;

        // If this fails, so does the level's next save, and that failure is reported.
        if may_write && self.update(slot, Backup::Keep, |_| {}).is_ok() {
            self.flush();
            // No player has saved, so there is nothing to announce.
            self.forget_successes();
        }
    }

    /// Keeps a slot from being loaded or written, because its migration has failed for this `cause`.
    pub fn refuse(&mut self, slot: &Slot, cause: String) {
        if let Some(open) = self.open.get_mut(slot) {
            open.save = Err(Arc::new(SaveError::Migration { path: self.folder.path(slot), cause }));
        }
    }

    /// The newest save of an open slot, unless its file could not be read.
    pub fn get(&self, slot: &Slot) -> Option<&Save> {
        self.open.get(slot)?.save.as_deref().ok()
    }

    /// Changes a slot's save, and queues a write.
    ///
    /// # Errors
    /// If the file may be good but could not be read, or is another process's. It is not written over.
    pub fn update(
        &mut self,
        slot: &Slot,
        backup: Backup,
        change: impl FnOnce(&mut Save),
    ) -> Result<Update, SaveError> {
        if self.suspended.contains(slot) {
            return Ok(Update::Skipped);
        }
        self.edit(slot, change);
        let Some(open) = self.open.get_mut(slot) else { return Ok(Update::Skipped) };
        if let Err(error) = &open.save {
            return Err(SaveError::NotLoaded(error.clone()));
        }

        // Another copy may have saved while this one had no lock. That save is worth more than this
        // update, which only brings a count of deaths or the like.
        if backup == Backup::Unchanged
            && open.pending.is_none()
            && open.fingerprint != self.folder.fingerprint(slot)
        {
            return Ok(Update::Skipped);
        }

        let lock = self.locks.lock(slot)?;
        if open.must_keep_file {
            self.folder.keep_before_update(slot)?;
            open.must_keep_file = false;
        }
        open.pending = Some(PendingWrite::new(backup, open.pending.as_ref()));
        self.locks.hold(slot, &lock);
        self.start_write(slot, lock);
        Ok(Update::Queued)
    }

    /// Lets other copies of the game have the slots, once the writes in flight have ended.
    pub fn unlock(&mut self) {
        self.locks.release();
    }

    /// Changes a slot's save. The change reaches the disk with the next [`Slots::update`].
    pub fn edit(&mut self, slot: &Slot, change: impl FnOnce(&mut Save)) {
        if !self.open.contains_key(slot) {
            self.read(slot);
        }
        if let Some(OpenSlot { save: Ok(save), .. }) = self.open.get_mut(slot) {
            // The save is copied if the writer still has it.
            change(Arc::make_mut(save));
        }
    }

    /// Skips a slot's updates until it is resumed or deleted, so that debug play is not saved.
    pub fn suspend(&mut self, slot: &Slot) {
        self.suspended.insert(slot.clone());
    }

    /// Undoes [`Slots::suspend`].
    pub fn resume(&mut self, slot: &Slot) {
        self.suspended.remove(slot);
    }

    /// Tries failed writes again, and returns those that have ended. `now` counts real time.
    pub fn poll(&mut self, now: Duration) -> Vec<Written> {
        self.now = now;
        self.locks.renew();
        self.retry(now);
        self.collect_finished();
        std::mem::take(&mut self.ended)
    }

    /// Tries failed writes again now, and waits for all that are in flight.
    pub fn flush(&mut self) {
        // First, so that a write that has only just failed is tried again too.
        self.collect_finished();
        self.retry(Duration::MAX);
        self.writer.wait();
        self.collect_finished();
    }

    /// Whether a slot's last update is on the disk.
    pub fn is_written(&self, slot: &Slot) -> bool {
        self.open.get(slot).is_none_or(|open| open.pending.is_none())
    }

    /// The save in `slot` as it is on the disk, if there is a usable one.
    pub fn peek(&mut self, slot: &Slot) -> Option<Save> {
        self.flush();
        self.folder.peek(slot)
    }

    /// The save that a level of `slot` would start from. That may be newer than the file.
    ///
    /// # Errors
    /// Why there is none.
    pub fn newest(&mut self, slot: &Slot) -> Result<Save, SaveError> {
        self.flush();
        let found = match self.open.get(slot) {
            Some(open) if self.is_current(slot) => match &open.save {
                Ok(save) => Some(Save::clone(save)),
                Err(error) => return Err(SaveError::NotLoaded(error.clone())),
            },
            _ => self.folder.inspect(slot)?,
        };
        match found {
            Some(save) if !save.levels.is_empty() => Ok(save),
            _ => Err(SaveError::Missing(self.path(slot))),
        }
    }

    /// The save in `slot` as it is on the disk.
    ///
    /// # Errors
    /// Why there is none.
    pub fn on_disk(&mut self, slot: &Slot) -> Result<Save, SaveError> {
        self.flush();
        self.folder.inspect(slot)?.ok_or(SaveError::Missing(self.path(slot)))
    }

    /// What `slot` holds on the disk.
    pub fn status(&mut self, slot: &Slot) -> Status {
        self.flush();
        self.folder.status(slot)
    }

    /// The file of `slot`.
    pub fn path(&self, slot: &Slot) -> PathBuf {
        self.folder.path(slot)
    }

    /// Writes `save` to a slot that is not in play, and waits until it is on the disk. A file that could
    /// not be loaded is set aside first.
    ///
    /// # Errors
    /// If the system refuses, another copy of the game is using it, or the file may be another slot's.
    pub fn write_copy(&mut self, slot: &Slot, save: &Save) -> Result<(), SaveError> {
        self.flush();
        self.check_case(slot)?;
        let _lock = self.locks.lock(slot)?;

        // A file that cannot be loaded must not become the backup.
        let was_unreadable = self.folder.keep_if_unreadable(slot)?.is_some();
        let backup = if was_unreadable { Backup::Unchanged } else { Backup::Keep };
        self.folder.write(slot, save, backup)?;

        // What is in memory of the slot is out of date now.
        self.open.remove(slot);
        self.ended.push(Written { slot: slot.clone(), backup, result: Ok(()) });
        Ok(())
    }

    /// Sets aside a slot's file if it cannot be loaded, and returns what was wrong with it.
    ///
    /// # Errors
    /// If the system refuses.
    pub fn keep_if_unreadable(&mut self, slot: &Slot) -> Result<Option<SaveError>, SaveError> {
        self.flush();
        self.check_case(slot)?;
        self.folder.keep_if_unreadable(slot)
    }

    /// The slots that have a file.
    pub fn list(&mut self) -> Vec<Slot> {
        self.flush();
        self.folder.slots()
    }

    /// Deletes a slot's save and its backup.
    ///
    /// # Errors
    /// If the system refuses, another copy of the game is using it, or the file may be another slot's.
    pub fn delete(&mut self, slot: &Slot) -> Result<(), SaveError> {
        // A write in flight would bring the file back. Failed writes are not tried again first.
        self.writer.wait();
        self.collect_finished();
        self.check_case(slot)?;

        // A lock is a file too, which is not made for a slot that has no save.
        let has_file = self.folder.fingerprint(slot).is_some();
        let _lock = if has_file { Some(self.locks.lock(slot)?) } else { None };
        self.folder.delete(slot)?;

        self.ended.retain(|written| written.slot != *slot);
        self.open.remove(slot);
        self.resume(slot);
        Ok(())
    }

    /// Whether a slot is open, and what is in memory is at least as new as its file.
    fn is_current(&self, slot: &Slot) -> bool {
        let Some(open) = self.open.get(slot) else { return false };
        if open.pending.is_some() {
            return true;
        }
        // A migration would only fail again, but a disk may answer the next time.
        if let Err(error) = &open.save
            && !matches!(**error, SaveError::Migration { .. })
        {
            return false;
        }
        open.fingerprint == self.folder.fingerprint(slot)
    }

    /// Refuses a new slot whose name differs from another's only in case. Where the disk ignores
    /// case, `Alice` would be written over `alice`.
    fn check_case(&self, slot: &Slot) -> Result<(), SaveError> {
        let mut existing = self.folder.slots();
        // With a file under this very name, the slot cannot be mistaken for another.
        if existing.contains(slot) {
            return Ok(());
        }
        // A slot's first save may still be on its way to the disk.
        for (other, open) in &self.open {
            if open.pending.is_some() {
                existing.push(other.clone());
            }
        }

        let lowercase = slot.as_str().to_lowercase();
        for other in &existing {
            if other != slot && other.as_str().to_lowercase() == lowercase {
                return Err(SaveError::OtherCase(slot.as_str().into(), other.as_str().into()));
            }
        }
        Ok(())
    }

    /// Opens `slot` from its file, in place of what was in memory. With no file, its save is empty.
    fn read(&mut self, slot: &Slot) {
        let (save, damaged) = match self.check_case(slot).and_then(|()| self.folder.load(slot)) {
            Ok(loaded) => (Ok(Arc::new(loaded.save.unwrap_or_default())), loaded.damaged),
            Err(error) => (Err(Arc::new(error)), Vec::new()),
        };
        // After the load, which may have put the backup in the file's place.
        let fingerprint = self.folder.fingerprint(slot);
        let open = OpenSlot { save, fingerprint, pending: None, damaged, must_keep_file: false };
        self.open.insert(slot.clone(), open);
    }

    /// Starts each failed write again whose wait is over by `now`.
    fn retry(&mut self, now: Duration) {
        let mut due = Vec::new();
        for (slot, open) in &self.open {
            if open.pending.as_ref().is_some_and(|pending| pending.is_retry_due(now)) {
                due.push(slot.clone());
            }
        }
        for slot in due {
            // A write that gets no lock stays due, and the next poll tries it again.
            if let Ok(lock) = self.locks.lock(&slot) {
                self.start_write(&slot, lock);
            }
        }
    }

    /// Hands a slot's pending write to the writer, with the save as it is now.
    fn start_write(&mut self, slot: &Slot, lock: Lock) {
        let Some(OpenSlot { save: Ok(save), pending: Some(pending), .. }) = self.open.get_mut(slot)
        else {
            return;
        };
        self.last_ticket += 1;
        pending.note_try(self.last_ticket);
        self.writer.write(Job {
            slot: slot.clone(),
            ticket: self.last_ticket,
            save: save.clone(),
            backup: pending.backup(),
            lock,
        });
    }

    /// Takes in the writes that the writer has finished, and keeps for the next poll those that are
    /// news.
    fn collect_finished(&mut self) {
        for Finished { slot, ticket, result } in self.writer.take_finished() {
            let Some(open) = self.open.get_mut(&slot) else { continue };
            let Some(pending) = &mut open.pending else { continue };
            // While a newer save is still in flight, "saved" would promise more than is true.
            if !pending.has_ticket(ticket) {
                continue;
            }

            let backup = pending.backup();
            match result {
                Ok(fingerprint) => {
                    open.fingerprint = fingerprint;
                    open.pending = None;
                    self.ended.push(Written { slot, backup, result: Ok(()) });
                }
                Err(error) => {
                    let is_first_failure = !pending.has_failed();
                    pending.note_failure(&error, self.now);
                    if is_first_failure {
                        self.ended.push(Written { slot, backup, result: Err(error) });
                    }
                }
            }
        }
    }

    /// Keeps the next poll from reporting the writes that have succeeded so far.
    fn forget_successes(&mut self) {
        self.ended.retain(|written| written.result.is_err());
    }
}

impl Drop for Slots {
    fn drop(&mut self) {
        self.flush();
    }
}
