//! Reading a level around the steps of the jobs that its run follows, and setting back those that it must.

use std::cell::{Cell, RefCell};

use checkpoints_core::StepMark;
use checkpoints_core::jobs::{Allowance, Depth, JobId, Need, Outcome, Pace, Step};

use super::RunHandle;
use super::worlds::Worlds;
use crate::tracking::jobs::{self, Purpose, StepReader};

#[derive(Default)]
pub struct Steps {
    reader: RefCell<Option<StepReader>>,
    allowance: RefCell<Allowance>,
    /// The step that is being read.
    reading: Cell<Option<(Depth, StepMark)>>,
}

impl Steps {
    /// Reads the level before a step, if that is needed. Returns whether it did.
    pub fn begin(&self, run: &RunHandle, worlds: &Worlds, job: JobId, pace: Pace) -> bool {
        self.reading.set(None);
        let need = run.with_jobs(|jobs| jobs.need(job));
        if need == Need::None {
            return false;
        }
        let depth = worlds.with_tracked(|tracked| {
            let depth = self.allowance.borrow_mut().spend(need, pace, tracked.node_count())?;
            self.reader.try_borrow_mut().ok()?.get_or_insert_default().begin(tracked, depth);
            Some(depth)
        });
        match depth.flatten() {
            Some(depth) => self.reading.set(Some((depth, run.with_jobs(|jobs| jobs.begin_step())))),
            // A frame of a tween can be done without, since the next one moves the same things.
            None if pace == Pace::Once => run.with_jobs(|jobs| jobs.miss_step(job)),
            None => {}
        }
        depth.flatten().is_some()
    }

    /// Tells the run what a step did. If that is to be set back, it sets the values back, and returns
    /// the nodes that are still to be freed or made again.
    pub fn end(&self, run: &RunHandle, worlds: &Worlds, step: &Step) -> Option<Outcome> {
        let read = self.reading.take().and_then(|(depth, mark)| {
            let is_set_back = run.with_jobs(|jobs| jobs.is_set_back(step.job));
            let purpose = if is_set_back { Purpose::SetBack } else { Purpose::Count };
            let permanent = run.read(|run| run.progress().worlds().permanent_objects());
            let changes = worlds.with_tracked(|tracked| {
                Some(
                    self.reader
                        .try_borrow_mut()
                        .ok()?
                        .as_mut()?
                        .finish(tracked, depth, purpose, &permanent),
                )
            });
            Some((mark, changes??))
        });
        let Some((mark, changes)) = read else {
            run.with_jobs(|jobs| jobs.add_unread_step(step));
            return None;
        };
        let undo = run.with_jobs(|jobs| jobs.add_step(step, mark, changes))?;
        worlds.set_tracked(|tracked| jobs::write_values(tracked, &undo));
        (!undo.gone.is_empty() || !undo.spawned.is_empty()).then_some(undo)
    }

    /// Forgets what was read. It is out of date after a restore, and holds on to the game's objects.
    pub fn clear(&self) {
        self.reading.set(None);
        // Freeing an object runs the game's code.
        let reader = self.reader.try_borrow_mut().ok().and_then(|mut reader| reader.take());
        drop(reader);
    }

    /// A physics tick has passed.
    pub fn tick(&self, worlds: &Worlds) {
        let nodes = worlds.with_tracked(|tracked| tracked.node_count());
        self.allowance.borrow_mut().tick(nodes.unwrap_or(0));
    }
}
