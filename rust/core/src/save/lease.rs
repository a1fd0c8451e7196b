//! Holding a slot's lock for as long as the game keeps running.

use std::sync::mpsc::{Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::Lock;

/// A copy of the game that stands still for this long, as one does that is suspended or stopped in a
/// debugger, lets another have the slot.
const RENEWAL_TIMEOUT: Duration = Duration::from_millis(150);

/// Keeps a lock until it is dropped or is not renewed in time.
pub(super) struct Lease(Option<(Sender<()>, JoinHandle<()>)>);

impl Lease {
    /// None where there are no threads, and so no other copies either.
    pub fn new(lock: Lock) -> Option<Self> {
        let (renewals, renewed) = channel();
        let hold = move || {
            while renewed.recv_timeout(RENEWAL_TIMEOUT).is_ok() {}
            drop(lock);
        };
        let builder = (!cfg!(target_family = "wasm"))
            .then(|| thread::Builder::new().name("checkpoints-lock".into()));
        builder?.spawn(hold).ok().map(|thread| Self(Some((renewals, thread))))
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
