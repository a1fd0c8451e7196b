//! The `Timer` nodes that were running at the checkpoint.

use std::cell::{Cell, RefCell};

use super::RunHandle;
use crate::engine::Held;
use crate::tracking::jobs::RunningTimer;

/// A timeout is followed from this many seconds before it is due. Doing that for every timer at once
/// would slow the checkpoint down.
const NOTICE: f64 = 0.25;

/// Follows the first timeout of each such timer, in case it kills the player.
#[derive(Default)]
pub struct CheckpointTimers {
    /// Those that are not followed yet, each with its time left at the checkpoint. The next is last.
    waiting: RefCell<Vec<(f64, RunningTimer)>>,
    elapsed: Cell<f64>,
}

impl CheckpointTimers {
    /// The level stands as at its checkpoint, with these timers running.
    pub fn reset(&self, timers: Vec<RunningTimer>) {
        let mut waiting: Vec<_> =
            timers.into_iter().map(|timer| (timer.node.get_time_left(), timer)).collect();
        waiting.sort_by(|(first, _), (second, _)| second.total_cmp(first));
        self.waiting.replace(waiting);
        self.elapsed.set(0.0);
    }

    /// Lets `delta` game seconds pass.
    pub fn tick(&self, run: &RunHandle, delta: f64) {
        self.elapsed.set(self.elapsed.get() + delta);
        let is_due = |(left, _): &mut (f64, RunningTimer)| *left <= self.elapsed.get() + NOTICE;
        while let Some((_, timer)) = self.waiting.borrow_mut().pop_if(is_due) {
            if let Some(node) = timer.node.in_tree()
                && !node.is_stopped()
                && node.get_time_left() <= 2.0 * NOTICE
                && let Some(start) = timer.start
                && let Some(job) = run.services.waits.follow_timeout(&node.upcast())
            {
                run.with_jobs(|jobs| jobs.note_timeout(job, timer.slot, start));
            }
        }
    }
}
