//! Holding a slot's lock for as long as the game keeps running.

use std::sync::mpsc::{Sender, channel};
use std::thread;
use std::time::Duration;

use super::Lock;

/// A copy of the game that stands still for this long, as one does that is suspended or stopped in a
/// debugger, lets another have the slot.
const PATIENCE: Duration = Duration::from_millis(150);

/// Keeps a lock until it is dropped or is not renewed in time.
pub(super) struct Lease(Sender<()>);

impl Lease {
    /// None where there are no threads, and so no other copies either.
    pub fn new(lock: Lock) -> Option<Self> {
        let (renewals, renewed) = channel();
        let hold = move || {
            while renewed.recv_timeout(PATIENCE).is_ok() {}
            drop(lock);
        };
        let builder = (!cfg!(target_family = "wasm"))
            .then(|| thread::Builder::new().name("checkpoints-lock".into()));
        builder?.spawn(hold).ok().map(|_| Self(renewals))
    }

    /// Tells whether it still holds.
    pub fn renew(&self) -> bool {
        self.0.send(()).is_ok()
    }
}
