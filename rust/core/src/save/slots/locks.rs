//! The locks by which this copy of the game keeps other copies from its slots.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use crate::save::lease::Lease;
use crate::save::storage::Lock;
use crate::save::{Folder, SaveError, Slot};

/// The locks that this process has. A slot is locked while it is in play, and while a write to it
/// is in flight.
pub(super) struct Locks {
    folder: Folder,
    /// Each lock that was taken. They are weak, so a lock ends when its last user drops it.
    taken: BTreeMap<Slot, Weak<dyn Send + Sync>>,
    in_play: Option<SlotInPlay>,
}

/// The slot that was saved to last. It stays locked between its writes.
struct SlotInPlay {
    slot: Slot,
    lease: Lease,
}

impl Locks {
    pub fn new(folder: Folder) -> Self {
        Self { folder, taken: BTreeMap::new(), in_play: None }
    }

    /// Locks `slot` until the result and all its clones are dropped.
    ///
    /// # Errors
    /// If another copy of the game has the slot, or the system refuses.
    pub fn lock(&mut self, slot: &Slot) -> Result<Lock, SaveError> {
        // The system would refuse a second lock on the slot even to this process, so the first is
        // shared.
        if let Some(lock) = self.taken.get(slot).and_then(Weak::upgrade) {
            return Ok(lock);
        }
        let lock = self.folder.lock(slot)?;
        self.taken.insert(slot.clone(), Arc::downgrade(&lock));
        Ok(lock)
    }

    /// Makes `slot` the slot in play, in place of any other, and keeps its `lock` while the game
    /// runs.
    pub fn hold(&mut self, slot: &Slot, lock: &Lock) {
        if let Some(in_play) = &self.in_play
            && in_play.slot == *slot
            && in_play.lease.renew()
        {
            return;
        }

        // The old lease ends first. If it is of the same slot, it may still have the lock that
        // shows this copy to be running, which the new one needs.
        self.release();
        if let Some(lease) = Lease::new(lock.clone(), self.folder.clone(), slot.clone()) {
            self.in_play = Some(SlotInPlay { slot: slot.clone(), lease });
        }
    }

    /// Shows that the game is still running. If it has stood still for so long that the slot in
    /// play was let go, this takes that slot again.
    pub fn renew(&mut self) {
        let Some(in_play) = &self.in_play else { return };
        if in_play.lease.renew() {
            return;
        }

        let slot = in_play.slot.clone();
        match self.lock(&slot) {
            Ok(lock) => self.hold(&slot, &lock),
            // Another copy may have taken it meanwhile. The next save tries again, and reports
            // that.
            Err(_) => self.release(),
        }
    }

    /// Lets go of the slot in play. A write in flight keeps its own lock.
    pub fn release(&mut self) {
        self.in_play = None;
    }
}
