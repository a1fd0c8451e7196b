//! The tweens that are followed.
//!
//! The engine steps its tweens in the order in which they were made, and has no signal for that. So a
//! *marker*, a tween of this extension's own, is put behind each batch of new ones. What runs between two
//! markers is that batch's step. A marker is paused unless it is needed.

use std::cell::Cell;
use std::rc::Rc;

use checkpoints_core::Id;
use checkpoints_core::jobs::JobId;
use godot::classes::tween::{TweenPauseMode, TweenProcessMode};
use godot::classes::{Engine, Tween};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::clocks::Source;
use super::handlers::{self, Handler};
use super::looping::bound_name;
use super::new_objects::serial_of;
use crate::engine::tree;

/// Seconds for which a marker could run.
const FOR_EVER: f64 = 1e12;

/// What a marker calls as the engine comes to it.
pub type OnMarker = Rc<dyn Fn(AtMarker)>;

/// Where the engine is in its pass over the tweens.
#[derive(Clone, Copy)]
pub struct AtMarker {
    /// The job whose step begins here.
    pub begins: Option<JobId>,
    /// Whether all known tweens lie ahead of this marker.
    pub is_last: bool,
}

/// Tweens that were made together, and are not followed yet.
pub struct NewBatch {
    /// The tweens that end, oldest first.
    tweens: Vec<Gd<Tween>>,
    /// The tweens that loop for ever.
    pub looping: Vec<Gd<Tween>>,
    /// The awaits on single tweeners. They go on before the tween says that the part has finished.
    pub awaited_parts: Vec<(Source, Handler)>,
    markers: Markers,
}

/// The batches that are followed, each as one job.
pub struct Tweens {
    batches: FxHashMap<JobId, Batch>,
    /// The marker behind all tweens that are known.
    last: Rc<Marker>,
    on_marker: OnMarker,
}

struct Batch {
    members: Vec<Member>,
    markers: Markers,
}

/// The two markers around a batch. The one behind is also ahead of the next batch.
struct Markers {
    ahead: Rc<Marker>,
    behind: Rc<Marker>,
}

/// One tween of a batch. It is held by its id, so that it ends when it would have.
struct Member {
    id: InstanceId,
    has_finished: Rc<Cell<bool>>,
    /// The engine does not tell whether a tween runs on physics ticks, so it is watched.
    mode: Option<TweenProcessMode>,
    last_seen: Option<Sighting>,
}

/// How far a tween had run ahead of one pass.
struct Sighting {
    pass: TweenProcessMode,
    elapsed: f64,
}

struct Marker {
    tween: Option<Gd<Tween>>,
    /// The fields of its next [`AtMarker`], which it shares with its tween's callback.
    begins: Rc<Cell<Option<JobId>>>,
    is_last: Rc<Cell<bool>>,
    /// When its tween was made, relative to all other objects.
    serial: u64,
}

/// How a tween or a batch stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Running,
    Finished,
    Killed,
}

impl Tweens {
    /// Tweens that exist already are left alone.
    pub fn new(on_marker: OnMarker) -> Self {
        Self { batches: FxHashMap::default(), last: Marker::new(&on_marker), on_marker }
    }

    /// The tweens that were made since the last call, if any.
    pub fn find_new(&mut self) -> Option<NewBatch> {
        let all = tree::get()?.get_processed_tweens();

        // The list is in the order of making, so the new ones are those behind the last marker.
        let mut new = Vec::new();
        for index in (0..all.len()).rev() {
            let Some(tween) = all.get(index) else { continue };
            if serial_of(tween.instance_id()) <= self.last.serial {
                break;
            }
            if tween.is_valid() {
                new.push(tween);
            }
        }
        new.reverse();

        // A game may kill every tween that it finds, and then make new ones with no marker ahead of them.
        if new.is_empty() && self.last.is_alive() {
            return None;
        }

        let ahead = std::mem::replace(&mut self.last, Marker::new(&self.on_marker));
        ahead.is_last.set(false);
        let (looping, tweens) = new.into_iter().partition(|tween| tween.get_loops_left() < 0);
        Some(NewBatch {
            tweens,
            looping,
            awaited_parts: Vec::new(),
            markers: Markers { ahead, behind: self.last.clone() },
        })
    }

    /// Follows a batch. `on_part` is called whenever one of its tweens has finished a part.
    pub fn add(&mut self, job: JobId, batch: NewBatch, on_part: &Callable) {
        for (source, handler) in &batch.awaited_parts {
            handlers::precede(source, handler, on_part);
        }
        let members = batch.tweens.into_iter().map(|tween| Member::new(tween, on_part)).collect();
        self.batches.insert(job, Batch { members, markers: batch.markers });
    }

    /// Has the steps of these jobs enclosed on the engine's next pass over its tweens.
    pub fn prepare_pass(&mut self, jobs: &[JobId]) {
        let mode = current_mode();
        self.last.run();

        // What is made between the first marker and a tween's signal is then known to be that tween's.
        let markers_ahead = self.batches.values().map(|batch| &batch.markers.ahead);
        if let Some(first) = markers_ahead.min_by_key(|marker| marker.serial) {
            first.run();
        }

        for job in jobs {
            let Some(batch) = self.batches.get_mut(job) else { continue };
            // Each member is asked, since that is also how it learns its mode.
            let mut may_step = false;
            for member in &mut batch.members {
                may_step |= member.may_step(mode);
            }
            if may_step {
                batch.markers.ahead.begins.set(Some(*job));
                batch.markers.ahead.run();
                batch.markers.behind.run();
            }
        }
    }

    /// Has the marker behind a job's batch end its step. Returns false if the job has no batch.
    pub fn end_step_behind(&self, job: JobId) -> bool {
        let Some(batch) = self.batches.get(&job) else { return false };
        batch.markers.behind.run();
        true
    }

    /// How a job's batch stands. It is no longer followed unless that is [`Progress::Running`].
    pub fn check(&mut self, job: JobId) -> Option<Progress> {
        let mut progress = Progress::Finished;
        for member in &self.batches.get(&job)?.members {
            match member.progress() {
                Progress::Running => return Some(Progress::Running),
                Progress::Killed => progress = Progress::Killed,
                Progress::Finished => {}
            }
        }
        self.batches.remove(&job);
        Some(progress)
    }

    /// The job of each batch.
    pub fn jobs(&self) -> Vec<JobId> {
        self.batches.keys().copied().collect()
    }

    /// Each job with a tween whose end is connected straight to a node's `queue_free`, with that node.
    pub fn frees(&self) -> Vec<(JobId, Gd<Node>)> {
        let mut frees = Vec::new();
        for (job, batch) in &self.batches {
            for tween in batch.members.iter().filter_map(Member::tween) {
                let connected = handlers::of(&Source::new(tween, "finished"));
                for node in connected.iter().filter_map(Handler::freed_node) {
                    frees.push((*job, node));
                }
            }
        }
        frees
    }
}

impl NewBatch {
    /// The newest of its tweens that end. None if it has none.
    pub fn newest(&self) -> Option<InstanceId> {
        self.tweens.last().map(Gd::instance_id)
    }

    /// What a message calls it.
    pub fn label(&self) -> Id {
        match self.tweens.last().and_then(bound_name) {
            Some(name) => format!("a tween of {name}").into(),
            None => "a tween".into(),
        }
    }
}

impl Member {
    fn new(mut tween: Gd<Tween>, on_part: &Callable) -> Self {
        // Afterwards the engine cannot tell a tween that has finished from one that was killed.
        let has_finished = Rc::new(Cell::new(false));
        let noted = has_finished.clone();
        tween.connect("step_finished", on_part);
        tween.connect("finished", &Callable::from_fn("finished", move |_| noted.set(true)));
        Self { id: tween.instance_id(), has_finished, mode: None, last_seen: None }
    }

    /// Its tween, unless the engine is done with that.
    fn tween(&self) -> Option<Gd<Tween>> {
        Gd::<Tween>::try_from_instance_id(self.id).ok().filter(|tween| tween.is_valid())
    }

    fn progress(&self) -> Progress {
        let has_finished = self.has_finished.get();
        match self.tween() {
            // One that has finished may have been started again, and one that has not may be paused.
            Some(tween) if tween.is_running() || !has_finished => Progress::Running,
            _ if has_finished => Progress::Finished,
            _ => Progress::Killed,
        }
    }

    /// Whether the coming `pass` may step it.
    fn may_step(&mut self, pass: TweenProcessMode) -> bool {
        let Some(tween) = self.tween() else { return false };
        let elapsed = tween.get_total_elapsed_time();
        // Only a pass of the other kind lies between two calls with different modes.
        if let Some(last) = self.last_seen.replace(Sighting { pass, elapsed })
            && last.pass != pass
            && last.elapsed != elapsed
        {
            self.mode = Some(last.pass);
        }
        tween.is_running() && self.mode.is_none_or(|mode| mode == pass)
    }
}

impl Marker {
    /// A marker behind all tweens that exist.
    fn new(on_marker: &OnMarker) -> Rc<Self> {
        let tween = tree::get().and_then(|mut tree| tree.create_tween());
        let marker = Self {
            serial: tween.as_ref().map_or(0, |tween| serial_of(tween.instance_id())),
            tween,
            begins: Rc::default(),
            is_last: Rc::new(Cell::new(true)),
        };
        if let Some(mut tween) = marker.tween.clone() {
            let on_step = marker.callback(tween.instance_id(), on_marker.clone());
            // A game's tween may run while the tree is paused.
            tween.set_pause_mode(TweenPauseMode::PROCESS);
            tween.tween_method(&on_step, &0.0.to_variant(), &1.0.to_variant(), FOR_EVER);
            tween.set_process_mode(current_mode());
        }
        Rc::new(marker)
    }

    /// What its tween calls on each step. A reference to that tween would keep both alive for ever.
    fn callback(&self, tween: InstanceId, on_marker: OnMarker) -> Callable {
        let begins = self.begins.clone();
        let is_last = self.is_last.clone();
        Callable::from_fn("checkpoints_marker", move |_| {
            // It stays paused until `run` is called again.
            if let Ok(mut tween) = Gd::<Tween>::try_from_instance_id(tween) {
                tween.pause();
            }
            on_marker(AtMarker { begins: begins.take(), is_last: is_last.get() });
        })
    }

    /// False once a game has killed its tween.
    fn is_alive(&self) -> bool {
        self.tween.as_ref().is_some_and(|tween| tween.is_valid())
    }

    /// Has the engine come to it once, on its next pass.
    fn run(&self) {
        if let Some(mut tween) = self.tween.clone()
            && tween.is_valid()
        {
            tween.set_process_mode(current_mode());
            tween.play();
        }
    }
}

impl Drop for Marker {
    fn drop(&mut self) {
        if let Some(tween) = &mut self.tween {
            tween.kill();
        }
    }
}

/// The kind of pass that the engine makes over its tweens at the end of this frame or tick.
fn current_mode() -> TweenProcessMode {
    if Engine::singleton().is_in_physics_frame() {
        TweenProcessMode::PHYSICS
    } else {
        TweenProcessMode::IDLE
    }
}
