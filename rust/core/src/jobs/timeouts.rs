//! The `Timer` nodes that were running at a checkpoint. If the timeout of one kills the player, it would
//! do so again after every respawn, so it returns to how the level starts it.

use super::changes::Slot;
use super::outcome::{Outcome, Write};
use super::running::{JobId, Jobs, Step};
use crate::Value;

/// The jobs that the timeouts of such timers have begun.
#[derive(Debug, Default)]
pub(crate) struct Timeouts(Vec<Timeout>);

/// A job that is a timer's timeout, or a fork of one.
#[derive(Clone, Debug)]
struct Timeout {
    job: JobId,
    /// Where the timer's state is tracked.
    timer: Slot,
    /// The timer's state as the level began.
    start: Value,
}

impl Timeouts {
    /// `job` is the timeout of the timer whose state is at `timer`, and was `start` as the level began.
    pub fn add(&mut self, job: JobId, timer: Slot, start: Value) {
        self.0.push(Timeout { job, timer, start });
    }

    /// Follows the forks of a timeout's step too, since they may kill as well.
    pub fn add_step(&mut self, step: &Step) {
        let Some(parent) = self.0.iter().find(|timeout| timeout.job == step.job).cloned() else {
            return;
        };
        for &fork in &step.forks {
            self.0.push(Timeout { job: fork, ..parent.clone() });
        }
    }

    /// Returns the writes that reset, in the checkpoint, each timer whose timeout has killed the
    /// player.
    pub fn settle(&mut self, jobs: &Jobs) -> Outcome {
        let mut outcome = Outcome::default();
        self.0.retain(|timeout| {
            let Some(job) = jobs.get(timeout.job) else { return false };
            if job.moves_player {
                outcome.writes.insert(timeout.timer.clone(), Write::Set(timeout.start.clone()));
                return false;
            }
            // What a loop does much later is no longer the doing of the timeout.
            !jobs.is_loop(job)
        });
        outcome
    }
}
