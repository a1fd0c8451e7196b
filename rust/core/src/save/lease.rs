//! Holding a slot's lock for as long as the game keeps running.

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::{self, JoinHandle};

use super::folder::{Folder, LONGEST_STALL, STALL};
use super::slot::Slot;
use super::storage::Lock;

/// Keeps a lock until it is dropped or is not renewed in time.
pub(super) struct Lease(Option<(Sender<()>, JoinHandle<()>)>);

impl Lease {
    /// None where there are no threads, and so no other copies either.
    pub fn new(lock: Lock, folder: Folder, slot: Slot) -> Option<Self> {
        if cfg!(target_family = "wasm") {
            return None;
        }
        let (renewals, renewed) = channel();
        let running = folder.lock_running(&slot);
        let thread = thread::Builder::new().name("checkpoints-lock".into()).spawn(move || {
            wait_while_renewed(&renewed, running, &folder, &slot);
            drop(lock);
        });
        Some(Self(Some((renewals, thread.ok()?))))
    }

    /// Tells whether it still holds.
    pub fn renew(&self) -> bool {
        self.0.as_ref().is_some_and(|(renewals, _)| renewals.send(()).is_ok())
    }
}

impl Drop for Lease {
    /// Waits until the lock is free, so that it can be taken again at once.
    fn drop(&mut self) {
        if let Some((renewals, thread)) = self.0.take() {
            drop(renewals);
            let _ = thread.join();
        }
    }
}

fn wait_while_renewed(
    renewed: &Receiver<()>,
    mut running: Option<Lock>,
    folder: &Folder,
    slot: &Slot,
) {
    loop {
        match renewed.recv_timeout(STALL) {
            Ok(()) if running.is_none() => running = folder.lock_running(slot),
            Ok(()) => {}
            Err(RecvTimeoutError::Disconnected) => return,
            Err(RecvTimeoutError::Timeout) => {
                // Another copy that wants the slot now waits to see whether this one goes on.
                running = None;
                if renewed.recv_timeout(LONGEST_STALL).is_err() {
                    return;
                }
            }
        }
    }
}
