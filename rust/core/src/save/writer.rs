//! Encoding and writing saves off the game's thread.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use super::{Backup, Folder, Save, SaveError, Slot};

/// A write to do. Each has a higher ticket than the one before it.
type Job = (Slot, (u64, Arc<Save>, Backup));

/// The slot and ticket of a [`Job`], and how it ended.
pub(super) type Outcome = (Slot, u64, Result<(), SaveError>);

/// A thread that writes saves. Of several waiting for one slot, only the newest is written.
pub(super) struct Writer {
    pub jobs: Sender<Job>,
    pub outcomes: Receiver<Outcome>,
    thread: thread::JoinHandle<()>,
}

impl Writer {
    pub fn start(folder: Folder) -> std::io::Result<Self> {
        let (jobs, waiting) = channel();
        let (finished, outcomes) = channel();
        let thread = thread::Builder::new()
            .name("checkpoints-save".into())
            .spawn(move || work(&folder, &waiting, &finished))?;
        Ok(Self { jobs, outcomes, thread })
    }

    /// Ends the thread once every job is done, and returns the outcomes that were not yet taken.
    pub fn finish(self) -> Receiver<Outcome> {
        drop(self.jobs);
        let _ = self.thread.join();
        self.outcomes
    }
}

fn work(folder: &Folder, waiting: &Receiver<Job>, finished: &Sender<Outcome>) {
    while let Ok(first) = waiting.recv() {
        let newest: BTreeMap<_, _> = std::iter::once(first).chain(waiting.try_iter()).collect();
        for (slot, (ticket, save, backup)) in newest {
            let _ = finished.send((slot.clone(), ticket, folder.write(&slot, &save, backup)));
        }
    }
}
