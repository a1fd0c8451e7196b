//! Encoding and writing saves off the game's thread.

use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, JoinHandle};

use super::{Backup, Folder, Save, SaveError, Slot};

/// How one write ended.
#[derive(Debug)]
pub struct Outcome {
    /// The slot that was written.
    pub slot: Slot,
    /// What [`Writer::write`] returned for the save that was written.
    pub ticket: u64,
    /// `Ok` once the save is on the disk.
    pub result: Result<(), SaveError>,
}

/// A thread that writes saves. Of several waiting for one slot, only the newest is written.
///
/// Dropping it waits until all are.
#[derive(Debug)]
pub struct Writer {
    tickets: u64,
    jobs: Option<Sender<Job>>,
    outcomes: Receiver<Outcome>,
    thread: Option<JoinHandle<()>>,
}

enum Job {
    Write(Slot, Save, Backup, u64),
    /// Dropped once everything sent before it is written.
    Fence(Sender<()>),
}

impl Writer {
    /// Starts the thread.
    ///
    /// # Errors
    /// If the system has no thread to give.
    pub fn start(folder: Folder) -> std::io::Result<Self> {
        let (jobs, waiting) = channel();
        let (finished, outcomes) = channel();
        let thread = thread::Builder::new()
            .name("checkpoints-save".into())
            .spawn(move || work(&folder, &waiting, &finished))?;
        Ok(Self { tickets: 0, jobs: Some(jobs), outcomes, thread: Some(thread) })
    }

    /// Queues a write and returns its ticket at once.
    pub fn write(&mut self, slot: Slot, save: Save, backup: Backup) -> u64 {
        self.tickets += 1;
        self.send(Job::Write(slot, save, backup, self.tickets));
        self.tickets
    }

    /// Returns when every queued write has ended.
    pub fn wait(&self) {
        let (fence, passed) = channel();
        self.send(Job::Fence(fence));
        let _ = passed.recv();
    }

    /// The writes that have ended since the last call, oldest first.
    pub fn outcomes(&self) -> impl Iterator<Item = Outcome> {
        self.outcomes.try_iter()
    }

    fn send(&self, job: Job) {
        // The thread ends only when `jobs` is dropped, so it is there to receive.
        let _ = self.jobs.as_ref().map(|jobs| jobs.send(job));
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.jobs = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn work(folder: &Folder, waiting: &Receiver<Job>, finished: &Sender<Outcome>) {
    while let Ok(first) = waiting.recv() {
        let mut newest = BTreeMap::<Slot, (Save, Backup, u64)>::new();
        let mut fences = Vec::new();
        for job in std::iter::once(first).chain(waiting.try_iter()) {
            match job {
                Job::Write(slot, save, backup, ticket) => {
                    // An erasure that is skipped must still keep what it erased out of the backup.
                    let skipped = newest.get(&slot).map_or(Backup::Keep, |(_, backup, _)| *backup);
                    newest.insert(slot, (save, backup.max(skipped), ticket));
                }
                Job::Fence(fence) => fences.push(fence),
            }
        }
        for (slot, (save, backup, ticket)) in newest {
            let result = folder.write(&slot, &save, backup);
            let _ = finished.send(Outcome { slot, ticket, result });
        }
    }
}
