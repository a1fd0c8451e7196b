//! A commit that a respawn or a rewind can return to.

use crate::Progress;
use crate::jobs::{Baseline, JobId, Jobs, Outcome, Tally, Verdict};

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

    /// Decides about the jobs that have ended, and adds those that count to its progress.
    pub fn settle(&mut self, jobs: &Jobs, is_last_chance: bool) -> Vec<Verdict> {
        let verdicts = self.tally.settle(jobs, is_last_chance);
        for gain in verdicts.iter().filter_map(gain_of) {
            self.progress.add_to_commit(self.room(), gain);
        }
        verdicts
    }

    /// The index of the room in which it was made.
    pub fn room(&self) -> usize {
        self.progress.worlds.current
    }
}

/// What a commit gains from a job. None if the job was left out, or has done nothing.
pub(super) fn gain_of(verdict: &Verdict) -> Option<&Outcome> {
    match verdict {
        Verdict::Counts { whole, .. } if !whole.is_empty() => Some(whole),
        _ => None,
    }
}
