//! The slots that a game has open: what each holds, and what of it is not yet on the disk.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::lease::Lease;
use super::storage::{Fingerprint, Lock};
use super::writer::{Job, Writer};
use super::{Backup, Folder, GameVersion, Save, SaveError, Slot, Status};

/// The wait before a failed write is tried again. It doubles with each failure, up to the longest.
const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(10);

/// A game's saves. Dropping it waits for the writes in flight.
pub struct Slots {
    folder: Folder,
    writer: Writer,
    tickets: u64,
    open: BTreeMap<Slot, OpenSlot>,
    /// The lock of the slot in play. Each write in flight holds its slot's too.
    held: Option<(Slot, Option<Lease>)>,
    locks: BTreeMap<Slot, Weak<dyn Send + Sync>>,
    suspended: BTreeSet<Slot>,
    ended: Vec<Written>,
    /// Real time, as of the last poll.
    now: Duration,
}

struct OpenSlot {
    /// The newest save, or why its file may not be replaced.
    save: Result<Arc<Save>, Arc<SaveError>>,
    /// The file as it was last read or written.
    fingerprint: Option<Fingerprint>,
    /// The newest write, until it has succeeded.
    due: Option<Due>,
    /// The files that were set aside as it was read, until a level is told.
    damaged: Vec<SaveError>,
    /// Whether the file is from before a migration, and has yet to be copied.
    must_keep_file: bool,
}

#[derive(Clone, Copy)]
struct Due {
    ticket: u64,
    backup: Backup,
    failures: u32,
    /// None while the write is in flight, and after a failure that a retry cannot fix.
    retry_at: Option<Duration>,
}

/// What became of a [`Slots::update`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// A write is in flight.
    Queued,
    /// Nothing is written: the slot is suspended, or another copy of the game has saved since.
    Skipped,
}

/// How a write ended. Of the tries that fail, only the first is told.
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
        let (open, held, locks, suspended, ended, now) = Default::default();
        Self {
            writer: Writer::new(folder.clone()),
            folder,
            tickets: 0,
            open,
            held,
            locks,
            suspended,
            ended,
            now,
        }
    }

    /// Opens `slot` for a level that is starting, and returns each file that was refused. The file
    /// may have been replaced since the last level, as by a cloud sync; then it is read again,
    /// unless a write is due.
    pub fn open(&mut self, slot: &Slot) -> Vec<SaveError> {
        self.take_outcomes();
        self.ended.retain(|written| written.result.is_err()); // The level that was saved is over.
        self.open.retain(|other, open| other == slot || open.due.is_some());

        if !self.is_current(slot) {
            self.read(slot);
        }
        match self.open.get_mut(slot) {
            Some(OpenSlot { save: Err(error), .. }) => vec![SaveError::NotLoaded(error.clone())],
            Some(open) => std::mem::take(&mut open.damaged),
            None => Vec::new(),
        }
    }

    /// Whether a slot is open, and its file has not been replaced since.
    fn is_current(&self, slot: &Slot) -> bool {
        let Some(open) = self.open.get(slot) else { return false };
        let is_settled = match &open.save {
            Ok(_) => true,
            // A migration would only fail again, but a disk may answer the next time.
            Err(error) => matches!(**error, SaveError::Migration { .. }),
        };
        open.due.is_some() || (is_settled && open.fingerprint == self.folder.fingerprint(slot))
    }

    /// The save that a level of `slot` would start from, if that fits another version than `game`.
    pub fn outdated(&mut self, slot: &Slot, game: &GameVersion) -> Option<Save> {
        self.take_outcomes();
        if !self.is_current(slot) {
            let Status::Usable(summary) = self.folder.status(slot) else { return None };
            if summary.game == *game {
                return None;
            }
            self.read(slot);
        }
        self.get(slot).filter(|save| save.game != *game && !save.levels.is_empty()).cloned()
    }

    /// Replaces a slot's save by one that was migrated, and keeps the file as it was beside it. That is
    /// written before any other save, and at once if it `may_write`.
    pub fn replace_migrated(&mut self, slot: &Slot, save: Save, may_write: bool) {
        let Some(open) = self.open.get_mut(slot) else { return };
        open.save = Ok(Arc::new(save));
        open.must_keep_file = true;
        // If this fails, so does the level's next save, which is told.
        if may_write && self.update(slot, Backup::Keep, |_| {}).is_ok() {
            self.flush();
            self.ended.retain(|written| written.result.is_err());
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
        if let Some(Err(error)) = self.open.get(slot).map(|open| &open.save) {
            return Err(SaveError::NotLoaded(error.clone()));
        }
        // Another copy may have saved while this one had no lock. That is newer than a count of deaths.
        let is_outdated = |open: &OpenSlot| {
            open.due.is_none() && open.fingerprint != self.folder.fingerprint(slot)
        };
        if backup == Backup::Unchanged && self.open.get(slot).is_some_and(is_outdated) {
            return Ok(Update::Skipped);
        }
        let lock = self.lock(slot)?;
        let Some(open) = self.open.get_mut(slot) else { return Ok(Update::Skipped) };
        if open.must_keep_file {
            self.folder.keep_before_update(slot)?;
            open.must_keep_file = false;
        }
        // An erasure that is skipped must still keep what it erased out of the backup.
        let backup = open.due.map_or(backup, |due| backup.max(due.backup));
        open.due = Some(Due { ticket: 0, backup, failures: 0, retry_at: None });
        self.hold(slot, &lock);
        self.write(slot, lock);
        Ok(Update::Queued)
    }

    /// Lets other copies of the game have the slots, once the writes in flight have ended.
    pub fn unlock(&mut self) {
        self.held = None;
    }

    /// Keeps `lock` for as long as the game runs, in place of any other slot's.
    fn hold(&mut self, slot: &Slot, lock: &Lock) {
        if let Some((held, Some(lease))) = &self.held
            && held == slot
            && lease.renew()
        {
            return;
        }
        self.held = None;
        let lease = Lease::new(lock.clone(), self.folder.clone(), slot.clone());
        self.held = Some((slot.clone(), lease));
    }

    /// Takes the slot in play again, if the game has stood still for so long that it was let go.
    fn renew_lease(&mut self) {
        let Some((slot, Some(lease))) = &self.held else { return };
        if lease.renew() {
            return;
        }
        let slot = slot.clone();
        match self.lock(&slot) {
            Ok(lock) => self.hold(&slot, &lock),
            Err(_) => self.held = None,
        }
    }

    fn lock(&mut self, slot: &Slot) -> Result<Lock, SaveError> {
        let lock = self
            .locks
            .get(slot)
            .and_then(Weak::upgrade)
            .map_or_else(|| self.folder.lock(slot), Ok)?;
        self.locks.insert(slot.clone(), Arc::downgrade(&lock));
        Ok(lock)
    }

    /// Changes a slot's save. The change reaches the disk with the next [`Slots::update`].
    pub fn edit(&mut self, slot: &Slot, change: impl FnOnce(&mut Save)) {
        if !self.open.contains_key(slot) {
            self.read(slot);
        }
        if let Some(Ok(save)) = self.open.get_mut(slot).map(|open| &mut open.save) {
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
        self.renew_lease();
        self.retry(now);
        self.take_outcomes();
        std::mem::take(&mut self.ended)
    }

    /// Tries failed writes again now, and waits for all that are in flight.
    pub fn flush(&mut self) {
        self.take_outcomes();
        self.retry(Duration::MAX);
        self.writer.wait();
        self.take_outcomes();
    }

    /// Whether a slot's last update is on the disk.
    pub fn is_written(&self, slot: &Slot) -> bool {
        self.open.get(slot).is_none_or(|open| open.due.is_none())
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
        let found = match self.open.get(slot).map(|open| &open.save) {
            Some(Ok(save)) if self.is_current(slot) => Some(Save::clone(save)),
            Some(Err(error)) if self.is_current(slot) => {
                return Err(SaveError::NotLoaded(error.clone()));
            }
            _ => self.folder.inspect(slot)?,
        };
        found.filter(|save| !save.levels.is_empty()).ok_or(SaveError::Missing(self.path(slot)))
    }

    /// The same, as it is on the disk.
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
        let _lock = self.lock(slot)?;
        // A file that cannot be loaded must not become the backup.
        let was_unreadable = self.folder.keep_if_unreadable(slot)?.is_some();
        let backup = if was_unreadable { Backup::Unchanged } else { Backup::Keep };
        self.folder.write(slot, save, backup)?;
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
        self.writer.wait();
        self.take_outcomes();
        self.check_case(slot)?;
        let _lock = self.folder.fingerprint(slot).map(|_| self.lock(slot)).transpose()?;
        self.folder.delete(slot)?;
        self.ended.retain(|written| written.slot != *slot);
        self.open.remove(slot);
        self.resume(slot);
        Ok(())
    }

    /// Where the disk ignores case, `Alice` would be written over `alice`.
    fn check_case(&self, slot: &Slot) -> Result<(), SaveError> {
        let (on_disk, name) = (self.folder.slots(), slot.as_str());
        let is_twin =
            |other: &&Slot| *other != slot && other.as_str().to_lowercase() == name.to_lowercase();
        let unwritten =
            self.open.iter().filter(|(_, open)| open.due.is_some()).map(|(other, _)| other);
        match on_disk.iter().chain(unwritten).find(is_twin).filter(|_| !on_disk.contains(slot)) {
            Some(twin) => Err(SaveError::OtherCase(name.into(), twin.as_str().into())),
            None => Ok(()),
        }
    }

    fn read(&mut self, slot: &Slot) {
        let (save, damaged) = match self.check_case(slot).and_then(|()| self.folder.load(slot)) {
            Ok(loaded) => (Ok(Arc::new(loaded.save.unwrap_or_default())), loaded.damaged),
            Err(error) => (Err(Arc::new(error)), Vec::new()),
        };
        let fingerprint = self.folder.fingerprint(slot);
        let open = OpenSlot { save, fingerprint, due: None, damaged, must_keep_file: false };
        self.open.insert(slot.clone(), open);
    }

    fn retry(&mut self, now: Duration) {
        let is_due =
            |open: &OpenSlot| open.due.and_then(|due| due.retry_at).is_some_and(|at| at <= now);
        let slots: Vec<_> = self
            .open
            .iter()
            .filter(|(_, open)| is_due(open))
            .map(|(slot, _)| slot.clone())
            .collect();
        for slot in slots {
            if let Ok(lock) = self.lock(&slot) {
                self.write(&slot, lock);
            }
        }
    }

    fn write(&mut self, slot: &Slot, lock: Lock) {
        if let Some(OpenSlot { save: Ok(save), due: Some(due), .. }) = self.open.get_mut(slot) {
            self.tickets += 1;
            (due.ticket, due.retry_at) = (self.tickets, None);
            self.writer.write(Job {
                slot: slot.clone(),
                ticket: due.ticket,
                save: save.clone(),
                backup: due.backup,
                lock,
            });
        }
    }

    fn take_outcomes(&mut self) {
        for (slot, ticket, result) in self.writer.take_outcomes() {
            let Some(open) = self.open.get_mut(&slot) else { continue };
            // While a newer save is still in flight, "saved" would promise more than is true.
            let Some(due) = open.due.as_mut().filter(|due| due.ticket == ticket) else { continue };
            let (backup, is_news) = (due.backup, result.is_ok() || due.failures == 0);
            match &result {
                Ok(fingerprint) => (open.fingerprint, open.due) = (*fingerprint, None),
                Err(error) => {
                    let wait = FIRST_RETRY
                        .saturating_mul(2u32.saturating_pow(due.failures))
                        .min(LONGEST_RETRY);
                    // A save that is too large stays so.
                    due.retry_at = matches!(error, SaveError::Io { .. }).then(|| self.now + wait);
                    due.failures += 1;
                }
            }
            self.ended.extend(is_news.then(|| Written { slot, backup, result: result.map(drop) }));
        }
    }
}

impl Drop for Slots {
    fn drop(&mut self) {
        self.flush();
    }
}
