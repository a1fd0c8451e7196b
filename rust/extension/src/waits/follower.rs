//! Joining waits into jobs, and announcing their steps.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use checkpoints_core::jobs::{BegunBy, Ending, JobId, Jobs, Pace, Step, WaitKind};
use godot::classes::object::ConnectFlags;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::clocks::{self, Source};
use super::finder::{Finder, NewWait, NoTimers, Occasion, Survey};
use super::looping::LoopingTweens;
use super::signal_waits::{NewSignalWait, SignalWaits};
use super::tweens::{Progress, Tweens};
use crate::engine::{defer, tree};

/// Waits that nothing asks about are checked for having been cancelled once in this many ticks.
const SWEEP_INTERVAL: u32 = 30;

/// Whatever reads the world around a step.
pub trait StepListener {
    /// The jobs whose tweens it reads in every frame.
    fn followed_jobs(&self) -> Vec<JobId>;
    /// Game code of this job is about to run. Returns whether that is read.
    fn begin_step(&self, job: JobId, pace: Pace) -> bool;
    /// It has run.
    fn end_step(&self, step: &Step);
}

/// Every wait in the game, while any level tracks something.
pub struct Waits {
    this: Weak<Self>,
    pub jobs: RefCell<Jobs>,
    pub looping: LoopingTweens,
    listener: Weak<dyn StepListener>,
    followed: RefCell<Option<Followed>>,
    step: RefCell<Option<OpenStep>>,
    begun_by: Cell<BegunBy>,
    ticks: Cell<u32>,
}

struct Followed {
    finder: Finder,
    signals: SignalWaits,
    tweens: Tweens,
    /// The area whose touch began each job.
    touches: FxHashMap<JobId, InstanceId>,
}

/// The step that is running.
struct OpenStep {
    step: Step,
    runner: Runner,
    pace: Pace,
    is_read: bool,
    /// The awaits on play's signals that it may resume.
    awaiting: Vec<InstanceId>,
    /// Set to have the calls that it defers enclosed too.
    encloses_deferred: Option<Rc<Cell<bool>>>,
}

/// What runs a step.
#[derive(Clone)]
enum Runner {
    /// The signal of the wait with this key.
    Signal(InstanceId, Option<Source>),
    Tweens,
    /// The calls that the job's last step deferred.
    Deferred,
}

impl Waits {
    pub fn new(listener: Weak<dyn StepListener>) -> Rc<Self> {
        Rc::new_cyclic(|this| Self {
            this: this.clone(),
            jobs: RefCell::default(),
            looping: LoopingTweens::default(),
            listener,
            followed: RefCell::default(),
            step: RefCell::default(),
            begun_by: Cell::default(),
            ticks: Cell::new(0),
        })
    }

    pub fn is_on(&self) -> bool {
        self.followed.borrow().is_some()
    }

    /// Begins to follow waits, if it does not yet. What begins in this frame and the next belongs to a
    /// level's start.
    pub fn start_level(&self) {
        self.catch_up();
        self.jobs.borrow_mut().note_level_start();
        if !self.is_on() {
            let this = self.this.clone();
            let on_marker = move |begins, is_last| {
                if let Some(this) = this.upgrade() {
                    this.on_marker(begins, is_last);
                }
            };
            let tweens = Tweens::new(Rc::new(on_marker));
            let (signals, touches) = Default::default();
            self.followed.replace(Some(Followed {
                finder: Finder::new(),
                signals,
                tweens,
                touches,
            }));
        }
    }

    /// Leaves every wait alone from now on.
    pub fn stop(&self) {
        drop((self.followed.take(), self.step.take()));
        self.jobs.borrow_mut().clear();
    }

    /// Looks for new waits after the `_ready` of each script under `root`, so that those of different
    /// nodes are different jobs.
    pub fn separate_ready_calls(&self, root: &Gd<Node>) {
        if !self.is_on() {
            return;
        }
        let on_ready = self.hook("checkpoints_ready", Self::catch_up);
        for mut node in tree::find_all::<Node>(root) {
            if node.has_method("_ready") && node.get_script().is_some() && !node.is_node_ready() {
                node.connect_flags("ready", &on_ready, ConnectFlags::ONE_SHOT);
            }
        }
    }

    /// A physics tick or a drawn frame begins.
    pub fn begin_frame(&self) {
        if self.is_on() {
            // The marker that should have ended a step may have been killed.
            self.end_step_if(&|runner| matches!(runner, Runner::Tweens | Runner::Deferred));
            self.adopt(Survey::Nowhere, Occasion::Frame);
            self.prepare_tweens();
        }
    }

    /// Has the listener's jobs enclosed on the engine's next pass over its tweens.
    pub fn prepare_tweens(&self) {
        let jobs =
            self.listener.upgrade().map(|listener| listener.followed_jobs()).unwrap_or_default();
        self.with(|followed| followed.tweens.prepare_pass(&jobs));
    }

    /// A physics tick of `delta` game seconds has ended, and the levels have seen the jobs that have.
    pub fn end_tick(&self, delta: f64) {
        self.jobs.borrow_mut().tick(delta);
        self.with(|followed| followed.finder.try_to_start());
        if self.ticks.replace(self.ticks.get().wrapping_add(1)).is_multiple_of(SWEEP_INTERVAL) {
            self.sweep();
        }
    }

    /// Takes in the waits that have begun. In a step they are its forks.
    pub fn catch_up(&self) {
        self.adopt(Survey::Nowhere, Occasion::Passing);
    }

    /// The same, before a checkpoint or a restore, when none may be missed.
    pub fn find_all(&self) {
        self.adopt(Survey::AllNodes, Occasion::Frame);
    }

    /// A checkpoint has taken in the forks of the running step as jobs of their own.
    pub fn forget_forks(&self) {
        if let Some(open) = self.step.borrow_mut().as_mut() {
            open.step.forks.clear();
        }
    }

    /// Runs `work`, in which the manager calls the game. No respawn sets back the jobs that this begins.
    pub fn for_manager<R>(&self, work: impl FnOnce() -> R) -> R {
        self.catch_up();
        let before = self.begun_by.replace(BegunBy::Manager);
        let result = work();
        self.catch_up();
        self.begun_by.set(before);
        result
    }

    /// The job whose step is running, and at which pace.
    pub fn current_step(&self) -> Option<(JobId, Pace)> {
        self.step.borrow().as_ref().map(|open| (open.step.job, open.pace))
    }

    /// The game has just killed the player, or ordered a respawn or a change of scene.
    pub fn note_move(&self) {
        self.catch_up();
        if let Some((job, _)) = self.current_step() {
            self.jobs.borrow_mut().note_move(job);
        }
    }

    /// The game's handlers of a player's touch of `area` have just run.
    pub fn note_touch(&self, area: InstanceId) {
        let first = self.jobs.borrow().next_id();
        for job in self.adopt(Survey::Nowhere, Occasion::Passing) {
            if job >= first {
                self.with(|followed| followed.touches.insert(job, area));
            }
        }
    }

    /// Follows the next timeout of a `Timer` node as a job. None if that calls nothing.
    pub fn follow_timeout(&self, timer: &Gd<Node>) -> Option<JobId> {
        let key = timer.instance_id();
        if clocks::runs_on_another_thread(timer) {
            return None;
        }
        if let Some(job) = self.with(|followed| followed.signals.job_of(key))? {
            return Some(job);
        }
        let wait = NewSignalWait::of_timeout(key, timer);
        if !wait.has_handlers() {
            return None;
        }
        let job = self.jobs.borrow_mut().begin_timeout(wait.label.clone());
        self.follow(job, NewWait::Signal(wait), false);
        Some(job)
    }

    /// Ends those of `jobs` whose wait was cancelled.
    pub fn check(&self, jobs: &[JobId]) {
        let running = self.current_step().map(|(job, _)| job);
        for &job in jobs.iter().filter(|&&job| Some(job) != running) {
            let ending = self.with(|followed| match followed.tweens.check(job) {
                Some(Progress::Running) => None,
                Some(Progress::Finished) => Some(Ending::Finished),
                Some(Progress::Killed) => Some(Ending::Cancelled),
                None => followed.signals.remove_if_cancelled(job).then_some(Ending::Cancelled),
            });
            if let Some(Some(ending)) = ending {
                self.jobs.borrow_mut().end(job, ending);
            }
        }
    }

    /// Each job whose wait is connected straight to a node's `queue_free`, with that node.
    pub fn frees(&self) -> Vec<(JobId, Gd<Node>)> {
        self.with(|followed| [followed.signals.frees(), followed.tweens.frees()].concat())
            .unwrap_or_default()
    }

    /// Each job that a player's touch has just begun, with the area that was touched.
    pub fn touches(&self) -> Vec<(JobId, Gd<Node>)> {
        let mut touches = Vec::new();
        for (job, area) in self.with(|followed| followed.touches.clone()).unwrap_or_default() {
            self.check(&[job]);
            if self.jobs.borrow().may_end_soon(job) {
                touches.extend(Gd::try_from_instance_id(area).ok().map(|area| (job, area)));
            }
        }
        touches
    }

    /// Each await on a signal of a node that only play emits: its state, that node and the signal.
    pub fn awaiting_play(&self) -> Vec<(InstanceId, Gd<Node>, StringName)> {
        self.with(|followed| followed.finder.awaiting_play()).unwrap_or_default()
    }

    /// Whether one of those awaits has been resumed by play, or cancelled.
    pub fn is_lost(&self, state: InstanceId) -> bool {
        self.with(|followed| followed.finder.is_lost(state)) == Some(true)
    }

    /// Why `SceneTreeTimer`s are not followed, if other waits are.
    pub fn why_no_timers(&self) -> Option<NoTimers> {
        self.with(|followed| followed.finder.why_no_timers())?
    }

    /// `work` must not run the game's code.
    fn with<R>(&self, work: impl FnOnce(&mut Followed) -> R) -> Option<R> {
        self.followed.try_borrow_mut().ok()?.as_mut().map(work)
    }

    fn hook(&self, name: &'static str, work: impl Fn(&Self) + 'static) -> Callable {
        let this = self.this.clone();
        Callable::from_fn(name, move |_| {
            if let Some(this) = this.upgrade() {
                work(&this);
            }
        })
    }

    fn sweep(&self) {
        let suspects = self.with(|followed| {
            followed.finder.forget_ended();
            followed.touches.retain(|job, _| self.jobs.borrow().may_end_soon(*job));
            [followed.signals.without_object(), followed.tweens.jobs()].concat()
        });
        self.check(&suspects.unwrap_or_default());
        self.looping.forget_ended();
    }

    fn find(&self, survey: Survey, occasion: Occasion) -> (Vec<NewWait>, bool) {
        let found = self.with(|Followed { finder, signals, tweens, .. }| {
            finder.find(signals, tweens, survey, occasion)
        });
        let found = found.unwrap_or_default();
        for tween in found.looping {
            self.looping.add(tween);
        }
        (found.waits, found.ends_awaiting_play)
    }

    /// Makes a job of each new wait, and returns those.
    fn adopt(&self, survey: Survey, occasion: Occasion) -> Vec<JobId> {
        let (waits, _) = self.find(survey, occasion);
        self.begin_jobs(waits)
    }

    fn begin_jobs(&self, waits: Vec<NewWait>) -> Vec<JobId> {
        let mut begun = Vec::new();
        for wait in waits {
            let parent = self.current_step().map(|(job, _)| job);
            let job = self.jobs.borrow_mut().begin(
                wait.kind(),
                wait.label(),
                self.begun_by.get(),
                parent,
            );
            self.follow(job, wait, false);
            begun.push(job);
        }
        if let Some(open) = self.step.borrow_mut().as_mut() {
            open.step.forks.extend(&begun);
        }
        begun
    }

    fn follow(&self, job: JobId, wait: NewWait, is_newest: bool) {
        match wait {
            NewWait::Signal(wait) => {
                let key = wait.key;
                let hooks = [
                    self.hook("checkpoints_before", move |this| this.before_signal(key)),
                    self.hook("checkpoints_after", move |this| this.after_signal(key)),
                ];
                self.with(|followed| followed.signals.add(job, wait, hooks, is_newest));
            }
            NewWait::Tweens(batch) => {
                let on_part = self.hook("checkpoints_part", move |this| this.on_tween_part(job));
                self.with(|followed| followed.tweens.add(job, batch, &on_part));
            }
        }
    }

    fn before_signal(&self, key: InstanceId) {
        let Some(Some(fired)) = self.with(|followed| followed.signals.take(key)) else { return };
        if fired.is_cancelled {
            return self.jobs.borrow_mut().end(fired.job, Ending::Cancelled);
        }
        if self.current_step().is_some() {
            // Another step has emitted the signal, so all that follows is that step's.
            return self.jobs.borrow_mut().end(fired.job, Ending::Finished);
        }
        let is_frame = fired.kind == WaitKind::Frame;
        let step = Step { job: fired.job, is_frame, ends_wait: true, ..Step::default() };
        let pace = if is_frame { Pace::EachFrame } else { Pace::Once };
        self.begin_step(step, Runner::Signal(key, fired.source), pace);
    }

    fn after_signal(&self, key: InstanceId) {
        self.end_step_if(&|runner| matches!(runner, Runner::Signal(own, _) if *own == key));
    }

    fn on_marker(&self, begins: Option<JobId>, is_last: bool) {
        self.end_step_if(&|runner| matches!(runner, Runner::Tweens));
        if !is_last || begins.is_some() {
            self.catch_up();
        }
        if let Some(job) = begins
            && self.current_step().is_none()
            && self.with(|followed| followed.tweens.end_step_behind(job)) == Some(true)
        {
            self.begin_step(Step { job, ..Step::default() }, Runner::Tweens, Pace::EachFrame);
        }
        if is_last {
            // Nodes are freed after the tweens, and the next new objects take their slots.
            self.hook("checkpoints_catch_up", Self::catch_up).call_deferred(&[]);
        }
    }

    /// What follows in this frame is a tween's callback or its `finished`.
    fn on_tween_part(&self, job: JobId) {
        match self.current_step() {
            None if self.with(|followed| followed.tweens.end_step_behind(job)) == Some(true) => {
                self.begin_step(Step { job, ..Step::default() }, Runner::Tweens, Pace::Once);
            }
            Some((running, Pace::EachFrame)) if running == job => {
                self.announce_end(&Step { job, ..Step::default() });
                let is_read = self.announce_beginning(job, Pace::Once);
                if let Some(open) = self.step.borrow_mut().as_mut() {
                    open.pace = Pace::Once;
                    open.is_read = is_read;
                }
            }
            _ => {}
        }
    }

    fn begin_step(&self, step: Step, runner: Runner, pace: Pace) {
        // A marker has looked ahead of the tweens.
        if !matches!(runner, Runner::Tweens) {
            self.catch_up();
        }
        let job = step.job;
        let is_read = self.announce_beginning(job, pace);
        // The engine runs deferred calls in order, so two more enclose those that this step makes.
        let mut encloses_deferred = None;
        if !matches!(runner, Runner::Deferred)
            && (is_read || pace == Pace::Once || matches!(runner, Runner::Tweens))
        {
            let is_wanted = encloses_deferred.insert(Rc::new(Cell::new(false))).clone();
            let is_frame = step.is_frame;
            let begin = self.hook("checkpoints_deferred", move |this| {
                this.begin_deferred(job, is_frame, is_wanted.get())
            });
            begin.call_deferred(&[]);
        }
        let mut awaiting = Vec::new();
        if is_read {
            awaiting = self.with(|followed| followed.finder.still_awaiting()).unwrap_or_default();
        }
        self.step.replace(Some(OpenStep {
            step,
            runner,
            pace,
            is_read,
            awaiting,
            encloses_deferred,
        }));
    }

    fn begin_deferred(&self, job: JobId, is_frame: bool, is_wanted: bool) {
        // The marker that should have ended a step may not have run.
        self.end_step_if(&|runner| matches!(runner, Runner::Tweens));
        if is_wanted && self.current_step().is_none() {
            self.begin_step(
                Step { job, is_frame, ..Step::default() },
                Runner::Deferred,
                Pace::Once,
            );
        }
    }

    fn end_step_if(&self, is_meant: &dyn Fn(&Runner) -> bool) {
        let (job, runner, is_read) = match self.step.borrow().as_ref() {
            Some(open) if is_meant(&open.runner) => {
                (open.step.job, open.runner.clone(), open.is_read && open.pace == Pace::Once)
            }
            _ => return,
        };
        let (survey, ends_wait) = match &runner {
            Runner::Signal(_, source) => (source.clone().map_or(Survey::Nowhere, Survey::At), true),
            Runner::Tweens => {
                let progress = self.with(|followed| followed.tweens.check(job)).flatten();
                (Survey::Nowhere, progress != Some(Progress::Running))
            }
            Runner::Deferred => (Survey::Nowhere, false),
        };
        let occasion = if ends_wait { Occasion::WaitEnded } else { Occasion::Passing };
        let (mut waits, ends_awaiting_play) =
            self.find(if is_read { Survey::AllNodes } else { survey }, occasion);

        let has_new_tweens = waits.iter().any(|wait| matches!(wait, NewWait::Tweens(_)));

        // A coroutine awaits last of all, so the job goes on in the newest wait.
        let has_no_wait = ends_wait || !self.jobs.borrow().is_running(job);
        let next = waits.pop_if(|_| has_no_wait && !ends_awaiting_play);
        self.begin_jobs(waits);
        let next_kind = next.as_ref().map(NewWait::kind);
        if let Some(wait) = next {
            self.jobs.borrow_mut().go_on(job, wait.kind(), wait.label());
            self.follow(job, wait, next_kind == Some(WaitKind::Frame));
        } else if ends_wait {
            let ending = if ends_awaiting_play { Ending::AwaitsPlay } else { Ending::Finished };
            self.jobs.borrow_mut().end(job, ending);
        }

        let Some(mut open) = self.step.take() else { return };
        let is_one_of_many =
            open.pace == Pace::EachFrame && (!ends_wait || next_kind == Some(WaitKind::Frame));
        if let Some(is_wanted) = open.encloses_deferred.filter(|_| !is_one_of_many) {
            is_wanted.set(true);
            let this = self.this.clone();
            defer(move || {
                if let Some(this) = this.upgrade() {
                    this.end_step_if(&|runner| matches!(runner, Runner::Deferred));
                }
            });
        }
        self.with(|followed| followed.finder.note_resumed(&open.awaiting));
        open.step.ends_wait = ends_wait;
        self.announce_end(&open.step);
        // They take their first step in this very frame, unless the engine is at its tweens already.
        if has_new_tweens && !matches!(runner, Runner::Tweens) {
            self.prepare_tweens();
        }
    }

    fn announce_beginning(&self, job: JobId, pace: Pace) -> bool {
        self.listener.upgrade().is_some_and(|listener| listener.begin_step(job, pace))
    }

    fn announce_end(&self, step: &Step) {
        self.jobs.borrow_mut().note_step(step);
        if let Some(listener) = self.listener.upgrade() {
            listener.end_step(step);
        }
    }
}
