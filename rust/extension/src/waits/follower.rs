//! Joining waits into jobs, and announcing their steps.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use checkpoints_core::jobs::{BegunBy, Ending, JobId, Jobs, Pace, Step, WaitKind};
use godot::classes::object::ConnectFlags;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::clocks::{self, Source};
use super::finder::{Finder, Found, NewWait, NoTimers, Occasion, Survey};
use super::handlers::Hooks;
use super::looping::LoopingTweens;
use super::signal_waits::{NewSignalWait, Place, SignalWaits};
use super::tweens::{AtMarker, Progress, Tweens};
use crate::engine::{defer, tree};

/// Waits that nothing asks about are checked for having been cancelled once in this many ticks.
const SWEEP_INTERVAL: u32 = 30;

/// Whatever reads the world around a step.
pub trait StepListener {
    /// The jobs whose tweens it reads in every frame.
    fn followed_jobs(&self) -> Vec<JobId>;
    /// Game code of this job is about to run. Returns whether that is read.
    fn begin_step(&self, job: JobId, pace: Pace) -> bool;
    /// The code that `begin_step` announced has run.
    fn end_step(&self, step: &Step);
}

/// Every wait in the game, while any level tracks something.
pub struct Waits {
    this: Weak<Self>,
    pub jobs: RefCell<Jobs>,
    pub looping: LoopingTweens,
    listener: Weak<dyn StepListener>,
    /// None while no wait is followed.
    followed: RefCell<Option<Followed>>,
    step: RefCell<Option<OpenStep>>,
    /// What a job that begins now is begun by.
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
    /// Whether the listener reads the world around it.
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

/// What the search at the end of a step has come to.
struct StepEnd {
    /// Whether the wait that ran the step is over.
    ends_wait: bool,
    /// The wait in which the job goes on, if it has a new one.
    next_wait: Option<WaitKind>,
    has_new_tweens: bool,
}

impl Followed {
    fn find(&mut self, survey: Survey, occasion: Occasion) -> Found {
        self.finder.find(&self.signals, &mut self.tweens, survey, occasion)
    }

    /// Stops following a job's wait if that has ended, and tells how it has.
    fn remove_if_ended(&mut self, job: JobId) -> Option<Ending> {
        match self.tweens.check(job) {
            Some(Progress::Running) => None,
            Some(Progress::Finished) => Some(Ending::Finished),
            Some(Progress::Killed) => Some(Ending::Cancelled),
            // It has no tweens, so it waits for a signal.
            None if self.signals.remove_if_cancelled(job) => Some(Ending::Cancelled),
            None => None,
        }
    }
}

impl Waits {
    /// It follows nothing until [`Waits::start_level`].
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

    /// Whether waits are being followed.
    pub fn is_on(&self) -> bool {
        self.followed.borrow().is_some()
    }

    /// Begins to follow waits, if it does not yet. What begins in this frame and the next belongs to a
    /// level's start.
    pub fn start_level(&self) {
        self.catch_up();
        self.jobs.borrow_mut().note_level_start();
        if self.is_on() {
            return;
        }

        let this = self.this.clone();
        let tweens = Tweens::new(Rc::new(move |marker| {
            if let Some(this) = this.upgrade() {
                this.on_marker(marker);
            }
        }));
        self.followed.replace(Some(Followed {
            finder: Finder::new(),
            signals: SignalWaits::default(),
            tweens,
            touches: FxHashMap::default(),
        }));
    }

    /// Leaves every wait alone from now on.
    pub fn stop(&self) {
        self.followed.take();
        self.step.take();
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
            self.end_step_if(|runner| matches!(runner, Runner::Tweens | Runner::Deferred));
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

        let tick = self.ticks.get();
        self.ticks.set(tick.wrapping_add(1));
        if tick.is_multiple_of(SWEEP_INTERVAL) {
            self.sweep();
        }
    }

    /// Takes in the waits that have begun. In a step they are its forks.
    pub fn catch_up(&self) {
        self.adopt(Survey::Nowhere, Occasion::Passing);
    }

    /// Takes in the waits that have begun, and misses none. A checkpoint and a restore need that.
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
        // A wait is put down to whoever is at work when it is found, so both ends need a search.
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
        if let Some(job) = self.running_job() {
            self.jobs.borrow_mut().note_move(job);
        }
    }

    /// The game's handlers of a player's touch of `area` have just run.
    pub fn note_touch(&self, area: InstanceId) {
        for job in self.adopt(Survey::Nowhere, Occasion::Passing) {
            self.with(|followed| followed.touches.insert(job, area));
        }
    }

    /// Follows the next timeout of a `Timer` node as a job. None if that calls nothing.
    pub fn follow_timeout(&self, timer: &Gd<Node>) -> Option<JobId> {
        let key = timer.instance_id();
        if clocks::runs_on_another_thread(timer) {
            return None;
        }
        let known_job = self.with(|followed| followed.signals.job_of(key))?;
        if known_job.is_some() {
            return known_job;
        }

        let wait = NewSignalWait::of_timeout(key, timer);
        if !wait.has_handlers() {
            return None;
        }
        let job = self.jobs.borrow_mut().begin_timeout(wait.label.clone());
        self.follow(job, NewWait::Signal(wait), Place::Unknown);
        Some(job)
    }

    /// Ends those of `jobs` whose wait was cancelled, or whose tweens have finished.
    pub fn check(&self, jobs: &[JobId]) {
        // The job whose step is running is between two waits, and only that step's end can tell.
        let running = self.running_job();
        for &job in jobs {
            if Some(job) != running
                && let Some(ending) = self.with(|followed| followed.remove_if_ended(job)).flatten()
            {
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
        // A copy, since `check` needs the borrow.
        let begun = self.with(|followed| followed.touches.clone()).unwrap_or_default();
        for (job, area) in begun {
            self.check(&[job]);
            if self.jobs.borrow().may_end_soon(job)
                && let Ok(area) = Gd::try_from_instance_id(area)
            {
                touches.push((job, area));
            }
        }
        touches
    }

    /// Each await on a signal of a node that only play emits: its state, that node and the signal.
    pub fn awaiting_play(&self) -> Vec<(InstanceId, Gd<Node>, StringName)> {
        self.with(|followed| followed.finder.awaiting_play()).unwrap_or_default()
    }

    /// Whether an await of the last [`Waits::awaiting_play`] has been resumed by play, or cancelled.
    pub fn is_lost(&self, state: InstanceId) -> bool {
        self.with(|followed| followed.finder.is_lost(state)) == Some(true)
    }

    /// Why `SceneTreeTimer`s are not followed, if other waits are.
    pub fn why_no_timers(&self) -> Option<NoTimers> {
        self.with(|followed| followed.finder.why_no_timers())?
    }

    fn running_job(&self) -> Option<JobId> {
        self.current_step().map(|(job, _)| job)
    }

    /// Runs `work`, which must not run the game's code, on what is followed. None if nothing is, or if
    /// another such call is under way.
    fn with<R>(&self, work: impl FnOnce(&mut Followed) -> R) -> Option<R> {
        self.followed.try_borrow_mut().ok()?.as_mut().map(work)
    }

    /// A callable for the engine that runs `work`, and does nothing once this is dropped.
    fn hook(&self, name: &'static str, work: impl Fn(&Self) + 'static) -> Callable {
        let this = self.this.clone();
        Callable::from_fn(name, move |_| {
            if let Some(this) = this.upgrade() {
                work(&this);
            }
        })
    }

    /// Forgets what has ended with no signal.
    fn sweep(&self) {
        let suspects = self.with(|followed| {
            followed.finder.forget_ended();
            followed.touches.retain(|job, _| self.jobs.borrow().may_end_soon(*job));
            [followed.signals.without_object(), followed.tweens.jobs()].concat()
        });
        self.check(&suspects.unwrap_or_default());
        self.looping.forget_ended();
    }

    /// Searches for new waits. The looping tweens that it finds are taken in here.
    fn find(&self, survey: Survey, occasion: Occasion) -> Found {
        let mut found = self.with(|followed| followed.find(survey, occasion)).unwrap_or_default();
        for tween in found.looping.drain(..) {
            self.looping.add(tween);
        }
        found
    }

    /// Makes a job of each new wait, and returns those.
    fn adopt(&self, survey: Survey, occasion: Occasion) -> Vec<JobId> {
        self.begin_jobs(self.find(survey, occasion).waits)
    }

    /// Makes a job of each of `waits`. In a step they are its forks.
    fn begin_jobs(&self, waits: Vec<NewWait>) -> Vec<JobId> {
        let mut begun = Vec::new();
        for wait in waits {
            let parent = self.running_job();
            let begun_by = self.begun_by.get();
            let job = self.jobs.borrow_mut().begin(wait.kind(), wait.label(), begun_by, parent);
            self.follow(job, wait, Place::Unknown);
            begun.push(job);
        }
        if let Some(open) = self.step.borrow_mut().as_mut() {
            open.step.forks.extend(&begun);
        }
        begun
    }

    /// Encloses a wait, so that its steps are announced as those of `job`.
    fn follow(&self, job: JobId, wait: NewWait, place: Place) {
        match wait {
            NewWait::Signal(wait) => {
                let key = wait.key;
                let hooks = Hooks {
                    before: self.hook("checkpoints_before", move |this| this.before_signal(key)),
                    after: self.hook("checkpoints_after", move |this| this.after_signal(key)),
                };
                self.with(|followed| followed.signals.add(job, wait, hooks, place));
            }
            NewWait::Tweens(batch) => {
                let on_part = self.hook("checkpoints_part", move |this| this.on_tween_part(job));
                self.with(|followed| followed.tweens.add(job, batch, &on_part));
            }
        }
    }

    /// The signal of the wait with this key is about to call the game.
    fn before_signal(&self, key: InstanceId) {
        let Some(fired) = self.with(|followed| followed.signals.take(key)).flatten() else {
            return;
        };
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
        self.end_step_if(|runner| matches!(runner, Runner::Signal(own, _) if *own == key));
    }

    /// The engine has stepped the tweens ahead of a marker, and goes on to those behind it.
    fn on_marker(&self, AtMarker { begins, is_last }: AtMarker) {
        self.end_step_if(|runner| matches!(runner, Runner::Tweens));
        // What has begun so far must not be taken for a fork of the tweens that follow.
        if !is_last || begins.is_some() {
            self.catch_up();
        }
        if let Some(job) = begins
            && self.current_step().is_none()
        {
            self.begin_tween_step(job, Pace::EachFrame);
        }
        if is_last {
            // Nodes are freed after the tweens, and the next new objects take their slots.
            self.hook("checkpoints_catch_up", Self::catch_up).call_deferred(&[]);
        }
    }

    /// A tween has finished a part. What follows in this frame is its callback or its `finished`.
    fn on_tween_part(&self, job: JobId) {
        match self.current_step() {
            None => self.begin_tween_step(job, Pace::Once),
            // The motion so far and the callback are announced as two steps, each at its own pace.
            Some((running, Pace::EachFrame)) if running == job => {
                self.announce_end(&Step { job, ..Step::default() });
                let is_read = self.announce_beginning(job, Pace::Once);
                if let Some(open) = self.step.borrow_mut().as_mut() {
                    open.pace = Pace::Once;
                    open.is_read = is_read;
                }
            }
            Some(_) => {}
        }
    }

    /// Begins a step of a job's tweens, if it has a marker behind them that will end the step.
    fn begin_tween_step(&self, job: JobId, pace: Pace) {
        if self.with(|followed| followed.tweens.end_step_behind(job)) == Some(true) {
            self.begin_step(Step { job, ..Step::default() }, Runner::Tweens, pace);
        }
    }

    fn begin_step(&self, step: Step, runner: Runner, pace: Pace) {
        // Older waits must not be taken for its forks. Ahead of tweens, a marker has seen to that.
        if !matches!(runner, Runner::Tweens) {
            self.catch_up();
        }
        let is_read = self.announce_beginning(step.job, pace);

        let may_enclose_deferred = match runner {
            Runner::Signal(..) => is_read || pace == Pace::Once,
            Runner::Tweens => true,
            Runner::Deferred => false,
        };
        let encloses_deferred =
            if may_enclose_deferred { Some(self.defer_beginning(&step)) } else { None };

        let mut awaiting = Vec::new();
        if is_read {
            awaiting = self.with(|followed| followed.finder.still_awaiting()).unwrap_or_default();
        }
        let open = OpenStep { step, runner, pace, is_read, awaiting, encloses_deferred };
        self.step.replace(Some(open));
    }

    /// The engine runs deferred calls in order, so two more enclose those that a step makes. This
    /// defers the first, which begins a step only if the returned cell has been set by then.
    fn defer_beginning(&self, step: &Step) -> Rc<Cell<bool>> {
        let Step { job, is_frame, .. } = *step;
        let is_wanted = Rc::new(Cell::new(false));
        let shared = is_wanted.clone();
        let begin = self.hook("checkpoints_deferred", move |this| {
            let is_wanted = shared.get();
            // The marker that should have ended a step may not have run.
            this.end_step_if(|runner| matches!(runner, Runner::Tweens));
            if is_wanted && this.current_step().is_none() {
                let step = Step { job, is_frame, ..Step::default() };
                this.begin_step(step, Runner::Deferred, Pace::Once);
            }
        });
        begin.call_deferred(&[]);
        is_wanted
    }

    /// Defers the second of the two calls that [`Waits::defer_beginning`] tells of.
    fn defer_end(&self) {
        let this = self.this.clone();
        defer(move || {
            if let Some(this) = this.upgrade() {
                this.end_step_if(|runner| matches!(runner, Runner::Deferred));
            }
        });
    }

    /// Ends the running step, if its runner `is_meant`.
    fn end_step_if(&self, is_meant: impl Fn(&Runner) -> bool) {
        let step = self.step.borrow();
        let Some(open) = step.as_ref() else { return };
        if !is_meant(&open.runner) {
            return;
        }
        let job = open.step.job;
        let runner = open.runner.clone();
        // To survey every node costs too much for a step that comes in each frame.
        let survey = match &runner {
            _ if open.is_read && open.pace == Pace::Once => Survey::AllNodes,
            Runner::Signal(_, Some(source)) => Survey::At(source.clone()),
            _ => Survey::Nowhere,
        };
        drop(step);

        // The step stays open meanwhile, so that the waits that it has begun become its forks.
        let end = self.take_in_waits_of_step(job, &runner, survey);
        self.close_step(&end);

        // New tweens take their first step in this very frame, unless the engine is at its tweens.
        if end.has_new_tweens && !matches!(runner, Runner::Tweens) {
            self.prepare_tweens();
        }
    }

    /// Finds the waits that a step of `job` has begun, and has the job go on in one of them, or end.
    fn take_in_waits_of_step(&self, job: JobId, runner: &Runner, survey: Survey) -> StepEnd {
        let ends_wait = match runner {
            Runner::Signal(..) => true,
            Runner::Tweens => {
                let progress = self.with(|followed| followed.tweens.check(job)).flatten();
                progress != Some(Progress::Running)
            }
            Runner::Deferred => false,
        };
        let occasion = if ends_wait { Occasion::WaitEnded } else { Occasion::Passing };
        let Found { mut waits, ends_awaiting_play, .. } = self.find(survey, occasion);
        let has_new_tweens = waits.iter().any(|wait| matches!(wait, NewWait::Tweens(_)));

        // A coroutine awaits last of all, so the job goes on in the newest wait.
        let has_no_wait = ends_wait || !self.jobs.borrow().is_running(job);
        let next = if has_no_wait && !ends_awaiting_play { waits.pop() } else { None };
        self.begin_jobs(waits);

        let next_wait = next.as_ref().map(NewWait::kind);
        if let Some(wait) = next {
            self.jobs.borrow_mut().go_on(job, wait.kind(), wait.label());
            let place = if wait.kind() == WaitKind::Frame { Place::Last } else { Place::Unknown };
            self.follow(job, wait, place);
        } else if ends_wait {
            let ending = if ends_awaiting_play { Ending::AwaitsPlay } else { Ending::Finished };
            self.jobs.borrow_mut().end(job, ending);
        }
        StepEnd { ends_wait, next_wait, has_new_tweens }
    }

    /// Takes the running step, and announces its end.
    fn close_step(&self, end: &StepEnd) {
        let Some(mut open) = self.step.take() else { return };

        // To enclose the deferred calls of a step that comes in each frame would cost too much.
        let comes_again = !end.ends_wait || end.next_wait == Some(WaitKind::Frame);
        let is_one_of_many = open.pace == Pace::EachFrame && comes_again;
        if let Some(is_wanted) = open.encloses_deferred
            && !is_one_of_many
        {
            is_wanted.set(true);
            self.defer_end();
        }

        self.with(|followed| followed.finder.note_resumed(&open.awaiting));
        open.step.ends_wait = end.ends_wait;
        self.announce_end(&open.step);
    }

    /// Returns whether the listener reads the step.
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
