//! The `Timer` nodes that were running at the checkpoint, and the game's slow motion.

use std::cell::{Cell, RefCell};

use godot::classes::Engine;
use godot::prelude::*;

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

/// The game's speed when it is not in slow motion. It outlives levels, as the engine's time scale does.
pub struct NormalSpeed(Cell<f64>);

impl Default for NormalSpeed {
    fn default() -> Self {
        Self(Cell::new(1.0))
    }
}

impl NormalSpeed {
    /// A checkpoint is taken, or a level begins.
    pub fn note_checkpoint(&self) {
        self.0.set(time_scale());
    }

    /// Slow motion that the checkpoint caught may have ended since.
    pub fn tick(&self) {
        if self.0.get() < 1.0 {
            self.0.set(self.0.get().max(time_scale().min(1.0)));
        }
    }

    pub fn is_slow_motion(&self) -> bool {
        time_scale() < self.0.get().min(1.0)
    }

    /// Ends slow motion that began after the checkpoint. Whatever would have done that may be gone.
    pub fn end_slow_motion(&self) {
        if self.is_slow_motion() {
            Engine::singleton().set_time_scale(self.0.get());
        }
    }
}

fn time_scale() -> f64 {
    Engine::singleton().get_time_scale()
}
