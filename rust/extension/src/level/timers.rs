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
    /// Those that are not followed yet. The one that is due next is last.
    waiting: RefCell<Vec<WaitingTimer>>,
    /// Game seconds since the checkpoint.
    elapsed: Cell<f64>,
}

struct WaitingTimer {
    timer: RunningTimer,
    /// Its time left at the checkpoint.
    due_at: f64,
}

impl CheckpointTimers {
    /// The level stands as at its checkpoint, with these timers running.
    pub fn reset(&self, timers: Vec<RunningTimer>) {
        let mut waiting = Vec::with_capacity(timers.len());
        for timer in timers {
            waiting.push(WaitingTimer { due_at: timer.node.get_time_left(), timer });
        }
        waiting.sort_by(|first, second| second.due_at.total_cmp(&first.due_at));
        self.waiting.replace(waiting);
        self.elapsed.set(0.0);
    }

    /// Lets `delta` game seconds pass.
    pub fn tick(&self, run: &RunHandle, delta: f64) {
        self.elapsed.set(self.elapsed.get() + delta);
        while let Some(timer) = self.pop_due() {
            // The game may have stopped or restarted it since the checkpoint.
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

    /// Removes the next timer, if it is time to follow it.
    fn pop_due(&self) -> Option<RunningTimer> {
        let horizon = self.elapsed.get() + NOTICE;
        let due = self.waiting.borrow_mut().pop_if(|waiting| waiting.due_at <= horizon)?;
        Some(due.timer)
    }
}
