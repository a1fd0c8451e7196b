//! Holding a slot's lock for as long as the game keeps running.
//!
//! A game that is suspended, or stopped in a debugger, must not keep its slot from another copy for
//! good. Its own thread cannot act then, so another thread has the lock, and drops it when renewals
//! stop.

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::{self, JoinHandle};

use super::folder::{Folder, LONGEST_STALL, STALL};
use super::slot::Slot;
use super::storage::Lock;

/// Keeps a lock until it is dropped or is not renewed in time.
pub(super) struct Lease {
    /// None only while the lease is being dropped.
    keeper: Option<Keeper>,
}

/// The thread that has the lock. It ends once `renewals` is dropped, or has been silent for too
/// long.
struct Keeper {
    renewals: Sender<()>,
    thread: JoinHandle<()>,
}

impl Lease {
    /// Begins to keep `lock`. Returns none if no thread can be had, as in a browser.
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
        Some(Self { keeper: Some(Keeper { renewals, thread: thread.ok()? }) })
    }

    /// Shows that the game is running. Returns false if that comes too late, and the lock is gone.
    pub fn renew(&self) -> bool {
        // The send fails once the thread has ended.
        self.keeper.as_ref().is_some_and(|keeper| keeper.renewals.send(()).is_ok())
    }
}

impl Drop for Lease {
    /// Waits until the lock is free, so that it can be taken again at once.
    fn drop(&mut self) {
        if let Some(Keeper { renewals, thread }) = self.keeper.take() {
            drop(renewals);
            let _ = thread.join();
        }
    }
}

/// Returns when the lease is dropped or has run out. `running` is the lock of
/// [`Folder::lock_running`], which is held only while renewals come in time.
fn wait_while_renewed(
    renewed: &Receiver<()>,
    mut running: Option<Lock>,
    folder: &Folder,
    slot: &Slot,
) {
    loop {
        match renewed.recv_timeout(STALL) {
            Ok(()) => {
                // The game goes on after a stall, or another copy had this lock for a moment to
                // test it.
                if running.is_none() {
                    running = folder.lock_running(slot);
                }
            }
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
