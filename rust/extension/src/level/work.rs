//! A level's work in flight, at each of the moments that it matters.

use std::cell::Cell;

use checkpoints_core::jobs::{JobId, Outcome, Pace, Step, Write};
use checkpoints_core::{Door, Effect, Settlement};
use godot::prelude::*;

use super::RunHandle;
use super::spared::SparedNodes;
use super::steps::Steps;
use super::timers::CheckpointTimers;
use super::worlds::Worlds;
use crate::engine::script_text;
use crate::player::Context;
use crate::tracking::jobs::{self, RunningTimer};
use crate::waits::{self, Waits};

/// What a level keeps to follow its awaits, timers and tweens.
#[derive(Default)]
pub struct WorkState {
    steps: Steps,
    timers: CheckpointTimers,
    spared: SparedNodes,
    /// Game seconds for which some job has been worth waiting for.
    unsettled_for: Cell<Option<f64>>,
}

/// The parts of a level that are needed to deal with its work in flight.
pub struct Work<'a> {
    pub(super) state: &'a WorkState,
    pub(super) run: &'a RunHandle,
    pub(super) worlds: &'a Worlds,
}

/// Whether anything listens to `settled`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SettledListener {
    None,
    Handler,
    /// An `await`. It must be resumed even if the level is settled already, or never settles.
    Await,
}

impl Work<'_> {
    /// The level has set itself up. `has_start_values` says that some of its values always return there.
    pub(super) fn open(&self, has_start_values: bool) {
        self.waits().start_level();
        self.waits().find_all();
        self.run.with_jobs(|jobs| jobs.note_opened(has_start_values));
        self.run.services.normal_speed.note_checkpoint();
        self.follow_from_here();
    }

    /// The level has just been captured.
    pub(super) fn after_capture(&self) {
        self.waits().forget_forks();
        self.run.services.normal_speed.note_checkpoint();
        self.follow_from_here();
        self.follow_timers();
    }

    /// The level is about to be set back to its checkpoint.
    pub(super) fn before_restore(&self) -> Settlement {
        self.waits().find_all();
        self.end_slow_motion();
        let mut settlement = self.settle(true);
        // The restore gives the level all that it lacks.
        settlement.lacking = Outcome::default();
        self.state.steps.clear();
        self.run.with_jobs(|jobs| jobs.note_restore());
        self.waits().jobs.borrow_mut().note_respawn();
        settlement
    }

    /// The level has been set back to its checkpoint.
    pub(super) fn after_restore(&self) {
        self.follow_from_here();
        self.follow_timers();
    }

    /// Starts reading afresh, because the manager itself has changed the level. A step may be running.
    pub(super) fn follow_from_here(&self) {
        self.state.steps.clear();
        if let Some((job, pace)) = self.waits().current_step() {
            self.begin_step(job, pace);
        }
        self.waits().prepare_tweens();
    }

    /// A player is about to die, or the game has ordered a respawn.
    pub(super) fn note_death(&self) {
        self.waits().note_move();
        self.waits().jobs.borrow_mut().note_death();
        self.run.with_jobs(|jobs| jobs.note_death());
    }

    /// Whether the code that is running belongs to a job that is set back.
    pub(super) fn is_in_set_back_step(&self) -> bool {
        self.waits()
            .current_step()
            .is_some_and(|(job, _)| self.run.with_jobs(|jobs| jobs.is_set_back(job)))
    }

    pub(super) fn followed_jobs(&self) -> Vec<JobId> {
        self.run.with_jobs(|jobs| jobs.read_in_every_frame())
    }

    pub(super) fn begin_step(&self, job: JobId, pace: Pace) -> bool {
        self.state.steps.begin(self.run, self.worlds, job, pace)
    }

    /// Returns the nodes that are still to be freed or made again, if the step is set back.
    pub(super) fn end_step(&self, step: &Step) -> Option<Outcome> {
        self.state.steps.end(self.run, self.worlds, step)
    }

    /// Undoes what a step of `job` has freed and added.
    pub(super) fn set_nodes_back(&self, job: JobId, undo: &Outcome) {
        self.waits().for_manager(|| {
            self.worlds.set_tracked(|tracked| {
                self.state.spared.add(job, jobs::restore_nodes_and_spare(tracked, undo))
            })
        });
    }

    /// Frees and makes the nodes of `outcome`.
    fn restore_nodes(&self, outcome: &Outcome) {
        if !outcome.gone.is_empty() || !outcome.spawned.is_empty() {
            self.waits().for_manager(|| {
                self.worlds.set_tracked(|tracked| jobs::restore_nodes(tracked, outcome))
            });
        }
    }

    /// Runs before the rules do on every physics tick. `delta` is none while the tree is paused.
    pub(super) fn tick(&self, delta: Option<f64>) -> Settlement {
        self.run.services.normal_speed.tick();
        self.state.steps.tick(self.worlds);
        self.state.spared.free_unless(|job| self.waits().jobs.borrow().is_running(job));
        self.state.timers.tick(self.run, delta.unwrap_or(0.0));
        let settlement = self.settle(false);
        if !settlement.lacking.is_empty() {
            self.restore_nodes(&settlement.lacking);
            self.waits().for_manager(|| {
                self.worlds.set_tracked(|tracked| jobs::write_values(tracked, &settlement.lacking))
            });
        }
        if self.run.with_jobs(|jobs| jobs.is_idle()) {
            self.state.steps.clear();
        }
        settlement
    }

    /// Has a door or a reload wait on this tick, if a job is worth it.
    pub(super) fn hold_for_jobs(&self) {
        let awaited = self.run.change(|run| run.wait_for_jobs(&self.waits().jobs.borrow()));
        self.waits().check(&awaited);
    }

    /// Whether no job is worth waiting for.
    pub fn is_settled(&self) -> bool {
        self.waits().find_all();
        self.waits().check(&self.unsettled_jobs());
        self.unsettled_jobs().is_empty()
    }

    /// Whether `settled` is due on this tick of `delta` seconds.
    pub(super) fn has_settled(&self, listener: SettledListener, delta: f64) -> bool {
        let unsettled_for = self.state.unsettled_for.take();
        if listener == SettledListener::None {
            return false;
        }
        self.waits().check(&self.unsettled_jobs());
        if self.unsettled_jobs().is_empty() {
            return unsettled_for.is_some() || listener == SettledListener::Await;
        }

        // In a fight there is always another job, and an exit must not wait for ever.
        let seconds = if listener == SettledListener::Await {
            unsettled_for.unwrap_or(0.0) + delta
        } else {
            0.0
        };
        if seconds <= Door::DEFAULT_WAIT_TIME {
            self.state.unsettled_for.set(Some(seconds));
        }
        seconds > Door::DEFAULT_WAIT_TIME
    }

    /// The level ends before its work does, so nothing more can be observed. Returns what has come of
    /// its checkpoint's jobs, and what is taken to happen to the level as it is left.
    pub(super) fn close(&self) -> (Settlement, Outcome) {
        self.waits().note_move();
        self.waits().find_all();
        let mut settlement = self.settle(true);
        let mut unfinished = Outcome::default();

        for (job, node) in self.pending_frees() {
            if self.run.with_jobs(|jobs| jobs.is_set_back(job)) {
                continue;
            }
            let gone = self
                .worlds
                .with_tracked(|tracked| jobs::gone_with(tracked, &node))
                .unwrap_or_default();
            unfinished.gone.extend_from_slice(&gone);
            settlement.at_checkpoint.append(self.run.with_jobs(|jobs| jobs.count_frees(job, gone)));
        }
        if !settlement.at_checkpoint.is_empty() {
            self.run.with_game(|game, id| game.note_changed_commit(id));
        }
        unfinished.append(self.leave_timers());

        self.state.steps.clear();
        self.state.spared.free_unless(|_| false);
        self.run.with_jobs(|jobs| jobs.note_closed());
        (settlement, unfinished)
    }

    /// Ends slow motion that began after the checkpoint, in a level that tracks anything.
    pub(super) fn end_slow_motion(&self) {
        if self.waits().is_on() {
            self.run.services.normal_speed.end_slow_motion();
        }
    }

    /// What the running `Timer` nodes do to a level that is being left.
    fn leave_timers(&self) -> Outcome {
        let mut outcome = Outcome::default();
        let timers = self.running_timers();
        for timer in &timers {
            for node in waits::freed_by(&timer.node) {
                let gone = self.worlds.with_tracked(|tracked| jobs::gone_with(tracked, &node));
                outcome.gone.extend(gone.unwrap_or_default());
            }
        }

        let is_slow_motion = self.run.services.normal_speed.is_slow_motion();
        for timer in jobs::reloading_timers(&timers, is_slow_motion) {
            if let Some(start) = timer.start.clone() {
                outcome.writes.extend([(timer.slot.clone(), Write::Set(start))]);
            }
        }

        // One of the timers may be all that would have ended the slow motion.
        if !timers.is_empty() {
            self.end_slow_motion();
        }
        outcome
    }

    /// The nodes that running jobs are taken to free before they end, each with its job.
    fn pending_frees(&self) -> Vec<(JobId, Gd<Node>)> {
        let mut frees = self.waits().frees();
        // An area that was touched and can free itself, such as a coin in its flourish, is taken to do so.
        for (job, area) in self.waits().touches() {
            let scripts = script_text::tokens_of(&area);
            if scripts.iter().any(|script| script.can_call_on_itself("queue_free")) {
                frees.push((job, area));
            }
        }
        frees
    }

    /// The tracked `Timer` nodes that are running. Empty while the worlds are busy.
    fn running_timers(&self) -> Vec<RunningTimer> {
        self.worlds.with_tracked(|tracked| jobs::running_timers(tracked)).unwrap_or_default()
    }

    /// Applies what the jobs that have ended did to the checkpoint and to the level's start.
    fn settle(&self, is_last_chance: bool) -> Settlement {
        self.waits().check(&self.run.with_jobs(|jobs| jobs.followed()));
        let settlement = self.run.with_jobs(|jobs| jobs.settle(is_last_chance));
        if !settlement.at_checkpoint.is_empty() {
            self.run.with_game(|game, id| game.note_changed_commit(id));
        }
        if !settlement.at_start.is_empty() {
            self.worlds.with_tracked(|tracked| jobs::change_start(tracked, &settlement.at_start));
        }
        settlement
    }

    /// Starts to follow the timers that are running now, as those of the checkpoint.
    fn follow_timers(&self) {
        if self.waits().is_on() {
            self.state.timers.reset(self.running_timers());
            self.state.timers.tick(self.run, 0.0);
        }
    }

    fn unsettled_jobs(&self) -> Vec<JobId> {
        self.run.change(|run| run.unsettled_jobs(&self.waits().jobs.borrow()))
    }

    fn waits(&self) -> &Waits {
        &self.run.services.waits
    }
}

/// Whether these effects tell of a death. A respawn that the game has ordered is its way of dying, and
/// one that comes by itself is the end of an earlier death.
pub(super) fn is_death(effects: &[Effect], context: Context) -> bool {
    effects.iter().any(|effect| match effect {
        Effect::Died(..) | Effect::Forgiven(_) => true,
        Effect::RestoreWorld | Effect::Reload => context == Context::Callback,
        _ => false,
    })
}
