//! The slots that a game has open: what each holds, and what of it is not yet on the disk.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::lease::Lease;
use super::storage::{Fingerprint, Lock};
use super::writer::{Job, Writer};
use super::{Backup, Folder, Save, SaveError, Slot};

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
    held: Option<(Slot, Lease)>,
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
        let is_current = |open: &OpenSlot| {
            open.due.is_some()
                || (open.save.is_ok() && open.fingerprint == self.folder.fingerprint(slot))
        };
        if self.open.get(slot).is_some_and(is_current) { Vec::new() } else { self.read(slot) }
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
        // An erasure that is skipped must still keep what it erased out of the backup.
        let backup = open.due.map_or(backup, |due| backup.max(due.backup));
        open.due = Some(Due { ticket: 0, backup, failures: 0, retry_at: None });
        if !self.held.as_ref().is_some_and(|(held, lease)| held == slot && lease.renew()) {
            self.held = Lease::new(lock.clone()).map(|lease| (slot.clone(), lease));
        }
        self.write(slot, lock);
        Ok(Update::Queued)
    }

    /// Lets other copies of the game have the slots, once the writes in flight have ended.
    pub fn unlock(&mut self) {
        self.held = None;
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
        self.held.take_if(|(_, lease)| !lease.renew());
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

    fn read(&mut self, slot: &Slot) -> Vec<SaveError> {
        let (save, failures) =
            match self.check_case(slot).and_then(|()| self.folder.load(slot)).map_err(Arc::new) {
                Ok(loaded) => (Ok(Arc::new(loaded.save.unwrap_or_default())), loaded.damaged),
                Err(error) => (Err(error.clone()), vec![SaveError::NotLoaded(error)]),
            };
        let fingerprint = self.folder.fingerprint(slot);
        self.open.insert(slot.clone(), OpenSlot { save, fingerprint, due: None });
        failures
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
