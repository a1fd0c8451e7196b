//! A commit that a respawn or a rewind can return to.

use crate::Progress;
use crate::jobs::{Baseline, JobId, Tally};

/// The progress at one commit, and the jobs that were running then.
#[derive(Debug)]
pub(super) struct Commit {
    pub progress: Progress,
    /// The first job that began after it. None for the progress that a run begins with.
    pub first_later_job: Option<JobId>,
    pub tally: Tally,
}

impl Commit {
    pub fn new(progress: Progress) -> Self {
        Self { progress, first_later_job: None, tally: Tally::default() }
    }

    /// What the jobs that were running are compared with.
    pub fn baseline(&self) -> Baseline {
        let worlds = &self.progress.worlds;
        Baseline {
            scope: worlds.scope,
            room: worlds.room().map(|room| room.world.committed.clone()).unwrap_or_default(),
            globals: worlds.globals.committed.clone(),
            flags: self.progress.flags.clone(),
        }
    }

    /// The index of the room in which it was made.
    pub fn room(&self) -> usize {
        self.progress.worlds.current
    }
}
