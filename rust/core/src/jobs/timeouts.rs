//! The `Timer` nodes that were running at a checkpoint. If the timeout of one kills the player, it would
//! do so again after every respawn, so it returns to how the level starts it.

use super::changes::Slot;
use super::outcome::{Outcome, Write};
use super::running::{JobId, Jobs, Step};
use crate::Value;

/// The jobs that those timeouts have begun.
#[derive(Debug, Default)]
pub(crate) struct Timeouts(Vec<Timeout>);

#[derive(Clone, Debug)]
struct Timeout {
    job: JobId,
    timer: Slot,
    start: Value,
}

impl Timeouts {
    /// `job` is the timeout of the timer whose state is at `timer`, and was `start` as the level began.
    pub fn add(&mut self, job: JobId, timer: Slot, start: Value) {
        self.0.push(Timeout { job, timer, start });
    }

    /// What a timeout begins may kill as well.
    pub fn add_step(&mut self, step: &Step) {
        if let Some(timeout) = self.0.iter().find(|timeout| timeout.job == step.job).cloned() {
            for &job in &step.forks {
                self.0.push(Timeout { job, ..timeout.clone() });
            }
        }
    }

    /// What the checkpoint gains from the timeouts that have killed.
    pub fn settle(&mut self, jobs: &Jobs) -> Outcome {
        let mut outcome = Outcome::default();
        self.0.retain(|timeout| {
            let Some(job) = jobs.get(timeout.job) else { return false };
            if job.moves_player {
                outcome.writes.insert(timeout.timer.clone(), Write::Set(timeout.start.clone()));
            }
            !job.moves_player && !jobs.is_loop(job)
        });
        outcome
    }
}
