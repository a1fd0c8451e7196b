//! The slots that a game has open: what each holds, and what of it is not yet on the disk.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use super::writer::{Outcome, Writer};
use super::{Backup, Folder, Save, SaveError, Slot};

/// A game's saves. Dropping it waits for the writes in flight.
pub struct Slots {
    folder: Folder,
    writer: Option<Writer>,
    tickets: u64,
    /// The newest save of each open slot, or why its file may not be replaced.
    open: BTreeMap<Slot, Result<Arc<Save>, Arc<SaveError>>>,
    /// The newest write of each slot, until it has succeeded.
    due: BTreeMap<Slot, (u64, Backup)>,
    suspended: BTreeSet<Slot>,
    ended: Vec<Written>,
}

/// What [`Slots::open`] found.
#[derive(Debug, Default)]
pub struct Opened {
    /// Whether the slot now holds another save than before.
    pub reloaded: bool,
    /// Each file that was refused.
    pub failures: Vec<SaveError>,
}

/// What became of a [`Slots::update`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    /// A write is in flight.
    Queued,
    /// The slot is suspended, and was not changed.
    Skipped,
}

/// How a write ended.
#[derive(Debug)]
pub struct Written {
    /// The slot that was written.
    pub slot: Slot,
    /// `Ok` once its newest save is on the disk.
    pub result: Result<(), SaveError>,
}

impl Slots {
    /// The saves in `folder`, which is not touched yet.
    pub fn new(folder: Folder) -> Self {
        let (open, due, suspended, ended) = Default::default();
        Self { folder, writer: None, tickets: 0, open, due, suspended, ended }
    }

    /// Reads `slot` for a level that is starting. The file may have been replaced since the last
    /// one, as by a cloud sync; only unwritten play outranks it.
    pub fn open(&mut self, slot: &Slot) -> Opened {
        self.flush();
        self.ended.retain(|written| written.result.is_err()); // The level that was saved is over.
        if self.due.contains_key(slot) {
            return Opened::default();
        }
        let before = self.open.remove(slot).and_then(Result::ok);
        let failures = self.read(slot);
        Opened { reloaded: before.as_deref() != self.get(slot), failures }
    }

    /// The newest save of an open slot, unless its file could not be read.
    pub fn get(&self, slot: &Slot) -> Option<&Save> {
        self.open.get(slot)?.as_deref().ok()
    }

    /// Changes a slot's save, and queues a write.
    ///
    /// # Errors
    /// If the file may be good but could not be read. It is never written over.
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
        let Some(save) = self.open.get(slot).cloned() else { return Ok(Update::Skipped) };
        let save = save.map_err(SaveError::NotLoaded)?;
        // An erasure that is skipped must still keep what it erased out of the backup.
        let backup = self.due.get(slot).map_or(backup, |(_, due)| backup.max(*due));
        let no_thread = |source| SaveError::Io { path: self.folder.path(slot), source };
        let writer = self.writer.take().map_or_else(|| Writer::start(self.folder.clone()), Ok);
        let writer = self.writer.insert(writer.map_err(no_thread)?);
        self.tickets += 1;
        let _ = writer.jobs.send((slot.clone(), (self.tickets, save, backup)));
        self.due.insert(slot.clone(), (self.tickets, backup));
        Ok(Update::Queued)
    }

    /// Changes a slot's save. The change reaches the disk with the next [`Slots::update`].
    pub fn edit(&mut self, slot: &Slot, change: impl FnOnce(&mut Save)) {
        if !self.open.contains_key(slot) {
            self.read(slot);
        }
        if let Some(Ok(save)) = self.open.get_mut(slot) {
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

    /// The writes that have ended since the last call. `_now` is any clock that counts real time.
    pub fn poll(&mut self, _now: Duration) -> Vec<Written> {
        while let Some(Ok(outcome)) = self.writer.as_ref().map(|writer| writer.outcomes.try_recv())
        {
            self.record(outcome);
        }
        std::mem::take(&mut self.ended)
    }

    /// Waits for the writes in flight.
    pub fn flush(&mut self) {
        for outcome in self.writer.take().into_iter().flat_map(Writer::finish) {
            self.record(outcome);
        }
    }

    /// Whether a slot's last update is on the disk.
    pub fn is_written(&self, slot: &Slot) -> bool {
        !self.due.contains_key(slot)
    }

    /// The save in `slot` as it is on the disk, if there is a usable one.
    pub fn peek(&mut self, slot: &Slot) -> Option<Arc<Save>> {
        self.flush();
        self.folder.peek(slot).map(Arc::new)
    }

    /// Every usable save on the disk, by slot.
    pub fn list(&mut self) -> Vec<(Slot, Arc<Save>)> {
        self.flush();
        let slots = self.folder.slots().into_iter();
        slots.filter_map(|slot| self.peek(&slot).map(|save| (slot, save))).collect()
    }

    /// Deletes a slot's save and its backup.
    ///
    /// # Errors
    /// If the system refuses.
    pub fn delete(&mut self, slot: &Slot) -> Result<(), SaveError> {
        self.flush();
        self.folder.delete(slot)?;
        self.ended.retain(|written| written.slot != *slot);
        self.open.remove(slot);
        self.due.remove(slot);
        self.resume(slot);
        Ok(())
    }

    fn read(&mut self, slot: &Slot) -> Vec<SaveError> {
        let (save, failures) = match self.folder.load(slot).map_err(Arc::new) {
            Ok(loaded) => (Ok(Arc::new(loaded.save.unwrap_or_default())), loaded.damaged),
            Err(error) => (Err(error.clone()), vec![SaveError::NotLoaded(error)]),
        };
        self.open.insert(slot.clone(), save);
        failures
    }

    fn record(&mut self, (slot, ticket, result): Outcome) {
        // While a newer save is still in flight, "saved" would promise more than is true.
        let is_newest = self.due.get(&slot).is_some_and(|(newest, _)| *newest == ticket);
        if result.is_err() || (is_newest && self.due.remove(&slot).is_some()) {
            self.ended.push(Written { slot, result });
        }
    }
}

impl Drop for Slots {
    fn drop(&mut self) {
        self.flush();
    }
}
