//! Encoding and writing saves off the game's thread, where there are threads.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, JoinHandle};

use super::storage::{Fingerprint, Lock};
use super::{Backup, Folder, Save, SaveError, Slot};

/// A write to do. Each has a higher ticket than the one before it.
pub(super) struct Job {
    pub slot: Slot,
    pub ticket: u64,
    pub save: Arc<Save>,
    pub backup: Backup,
    pub lock: Lock,
}

/// The slot and ticket of a [`Job`], and the file that it left.
pub(super) type Outcome = (Slot, u64, Result<Option<Fingerprint>, SaveError>);

/// Writes saves. Of several waiting for one slot, only the newest is written.
pub(super) struct Writer {
    folder: Folder,
    thread: Option<(Sender<Job>, JoinHandle<()>)>,
    finished: Sender<Outcome>,
    outcomes: Receiver<Outcome>,
}

impl Writer {
    pub fn new(folder: Folder) -> Self {
        let (finished, outcomes) = channel();
        Self { folder, thread: None, finished, outcomes }
    }

    pub fn write(&mut self, job: Job) {
        if self.thread.is_none() && !cfg!(target_family = "wasm") {
            let ((jobs, waiting), folder, finished) =
                (channel(), self.folder.clone(), self.finished.clone());
            let builder = thread::Builder::new().name("checkpoints-save".into());
            self.thread = builder
                .spawn(move || work(&folder, &waiting, &finished))
                .ok()
                .map(|thread| (jobs, thread));
        }
        match &self.thread {
            Some((jobs, _)) => drop(jobs.send(job)),
            None => drop(self.finished.send(run(&self.folder, job))),
        }
    }

    /// Waits until every job is done.
    pub fn wait(&mut self) {
        if let Some((jobs, thread)) = self.thread.take() {
            drop(jobs);
            let _ = thread.join();
        }
    }

    pub fn take_outcomes(&self) -> Vec<Outcome> {
        self.outcomes.try_iter().collect()
    }
}

fn work(folder: &Folder, waiting: &Receiver<Job>, finished: &Sender<Outcome>) {
    while let Ok(first) = waiting.recv() {
        let jobs = std::iter::once(first).chain(waiting.try_iter());
        let newest: BTreeMap<_, _> = jobs.map(|job| (job.slot.clone(), job)).collect();
        for job in newest.into_values() {
            let _ = finished.send(run(folder, job));
        }
    }
}

fn run(folder: &Folder, Job { slot, ticket, save, backup, lock }: Job) -> Outcome {
    let result = folder.write(&slot, &save, backup).map(|()| folder.fingerprint(&slot));
    drop(lock);
    (slot, ticket, result)
}
