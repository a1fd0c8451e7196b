//! Encoding and writing saves off the game's thread, where there are threads.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, JoinHandle};

use super::storage::{Fingerprint, Lock};
use super::{Backup, Folder, Save, SaveError, Slot};

/// A write to do.
pub(super) struct Job {
    pub slot: Slot,
    /// Tells it from the slot's other writes. Each job has a higher ticket than the one before it.
    pub ticket: u64,
    pub save: Arc<Save>,
    pub backup: Backup,
    /// The slot's lock, which is kept until the write has ended.
    pub lock: Lock,
}

/// How a [`Job`] has ended.
pub(super) struct Finished {
    pub slot: Slot,
    pub ticket: u64,
    /// The fingerprint of the file that it has left, or why it has failed.
    pub result: Result<Option<Fingerprint>, SaveError>,
}

/// Writes saves. Of several waiting for one slot, only the newest is written.
pub(super) struct Writer {
    folder: Folder,
    /// Started by the first write after a [`Writer::wait`].
    worker: Option<Worker>,
    finished_sender: Sender<Finished>,
    finished: Receiver<Finished>,
}

/// The thread that writes. It ends once `jobs` is dropped and all that was sent is done.
struct Worker {
    jobs: Sender<Job>,
    thread: JoinHandle<()>,
}

impl Writer {
    pub fn new(folder: Folder) -> Self {
        let (finished_sender, finished) = channel();
        Self { folder, worker: None, finished_sender, finished }
    }

    /// Queues a write. Where no thread can be had, as in a browser, it is done before this returns.
    pub fn write(&mut self, job: Job) {
        if self.worker.is_none() && !cfg!(target_family = "wasm") {
            self.worker = self.start_worker();
        }
        // A send fails only if its receiver is gone, and both outlive their senders here.
        match &self.worker {
            Some(worker) => drop(worker.jobs.send(job)),
            None => drop(self.finished_sender.send(run(&self.folder, job))),
        }
    }

    /// Waits until every job is done.
    pub fn wait(&mut self) {
        if let Some(Worker { jobs, thread }) = self.worker.take() {
            // This is what ends the thread's loop.
            drop(jobs);
            let _ = thread.join();
        }
    }

    /// The jobs that have ended since the last call. One that a newer job has replaced is never
    /// listed.
    pub fn take_finished(&self) -> Vec<Finished> {
        self.finished.try_iter().collect()
    }

    fn start_worker(&self) -> Option<Worker> {
        let (jobs, waiting) = channel();
        let folder = self.folder.clone();
        let finished = self.finished_sender.clone();

        let builder = thread::Builder::new().name("checkpoints-save".into());
        let thread = builder.spawn(move || work(&folder, &waiting, &finished)).ok()?;
        Some(Worker { jobs, thread })
    }
}

/// The loop of the worker's thread.
fn work(folder: &Folder, waiting: &Receiver<Job>, finished: &Sender<Finished>) {
    while let Ok(first) = waiting.recv() {
        // Jobs pile up during a slow write. Each holds a whole save, so a slot's last one is
        // enough.
        let mut newest = BTreeMap::from([(first.slot.clone(), first)]);
        for job in waiting.try_iter() {
            newest.insert(job.slot.clone(), job);
        }

        for job in newest.into_values() {
            let _ = finished.send(run(folder, job));
        }
    }
}

fn run(folder: &Folder, job: Job) -> Finished {
    let Job { slot, ticket, save, backup, lock } = job;
    // The fingerprint is taken under the lock, so that it cannot be that of another copy's write.
    let result = folder.write(&slot, &save, backup).map(|()| folder.fingerprint(&slot));
    drop(lock);
    Finished { slot, ticket, result }
}
