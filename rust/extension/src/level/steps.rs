//! Reading a level around the steps of the jobs that its run follows, and setting back those that it must.

use std::cell::{Cell, RefCell};

use checkpoints_core::StepMark;
use checkpoints_core::jobs::{Allowance, Depth, JobId, Need, Outcome, Pace, Step};

use super::RunHandle;
use super::worlds::Worlds;
use crate::tracking::TrackedWorlds;
use crate::tracking::jobs::{self, Purpose, StepReader};

/// Reads a level's tracked values before and after a step, to learn what the step has changed.
#[derive(Default)]
pub struct Steps {
    reader: RefCell<Option<StepReader>>,
    allowance: RefCell<Allowance>,
    /// The step that is being read.
    reading: Cell<Option<Reading>>,
}

/// A step before which the level was read.
struct Reading {
    depth: Depth,
    mark: StepMark,
}

impl Steps {
    /// Reads the level before a step, if that is needed. Returns whether it did.
    pub fn begin(&self, run: &RunHandle, worlds: &Worlds, job: JobId, pace: Pace) -> bool {
        self.reading.set(None);
        let need = run.with_jobs(|jobs| jobs.need(job));
        if need == Need::None {
            return false;
        }
        let depth = worlds.with_tracked(|tracked| self.read_before(tracked, need, pace)).flatten();
        match depth {
            Some(depth) => {
                let mark = run.with_jobs(|jobs| jobs.begin_step());
                self.reading.set(Some(Reading { depth, mark }));
            }
            // A frame of a tween can be done without, since the next one moves the same things.
            None if pace == Pace::Once => run.with_jobs(|jobs| jobs.miss_step(job)),
            None => {}
        }
        depth.is_some()
    }

    /// Reads the level as deeply as the allowance permits, and returns how deeply that was.
    fn read_before(&self, tracked: &mut TrackedWorlds, need: Need, pace: Pace) -> Option<Depth> {
        let depth = self.allowance.borrow_mut().spend(need, pace, tracked.node_count())?;
        let mut reader = self.reader.try_borrow_mut().ok()?;
        reader.get_or_insert_default().begin(tracked, depth);
        Some(depth)
    }

    /// Tells the run what a step did. If that is to be set back, it sets the values back, and returns
    /// the nodes that are still to be freed or made again.
    pub fn end(&self, run: &RunHandle, worlds: &Worlds, step: &Step) -> Option<Outcome> {
        let Some(Reading { depth, mark }) = self.reading.take() else {
            run.with_jobs(|jobs| jobs.add_unread_step(step));
            return None;
        };

        let is_set_back = run.with_jobs(|jobs| jobs.is_set_back(step.job));
        let purpose = if is_set_back { Purpose::SetBack } else { Purpose::Count };
        let permanent = run.read(|run| run.progress().worlds().permanent_objects());
        let changes = worlds.with_tracked(|tracked| {
            let mut reader = self.reader.try_borrow_mut().ok()?;
            Some(reader.as_mut()?.finish(tracked, depth, purpose, &permanent))
        });

        let Some(changes) = changes.flatten() else {
            // The step has ended inside a capture, a restore or another reading.
            run.with_jobs(|jobs| jobs.add_unread_step(step));
            return None;
        };

        let undo = run.with_jobs(|jobs| jobs.add_step(step, mark, changes))?;
        worlds.set_tracked(|tracked| jobs::write_values(tracked, &undo));
        if undo.gone.is_empty() && undo.spawned.is_empty() { None } else { Some(undo) }
    }

    /// Forgets what was read. It is out of date after a restore, and holds on to the game's objects.
    pub fn clear(&self) {
        self.reading.set(None);
        // Freeing an object runs the game's code, so the borrow ends first.
        let reader = self.reader.try_borrow_mut().ok().and_then(|mut reader| reader.take());
        drop(reader);
    }

    /// A physics tick has passed.
    pub fn tick(&self, worlds: &Worlds) {
        let nodes = worlds.with_tracked(|tracked| tracked.node_count());
        self.allowance.borrow_mut().tick(nodes.unwrap_or(0));
    }
}
