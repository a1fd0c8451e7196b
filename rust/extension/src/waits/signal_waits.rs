//! The waits that end with one signal: a `SceneTreeTimer`, or an await on a node's clock or on a frame.

use checkpoints_core::Id;
use checkpoints_core::jobs::{JobId, WaitKind};
use godot::classes::SceneTreeTimer;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::clocks::Source;
use super::handlers::{self, Handler, Hooks};

/// A wait that is not followed yet.
pub struct NewSignalWait {
    /// The timer, or the await's state.
    pub key: InstanceId,
    pub kind: WaitKind,
    pub label: Id,
    source: Source,
    /// The handlers that make up its step.
    enclosed: Vec<Handler>,
}

/// What an await waits for.
pub enum Awaited {
    /// A `SceneTreeTimer`.
    Timer(InstanceId),
    /// A frame, or a node's clock that is running.
    Clock(NewSignalWait),
    /// One part of a tween.
    Tweener(Source, Handler),
    /// Another coroutine, by its state.
    Coroutine(InstanceId),
    /// A whole tween, which is followed by itself.
    Tween,
    /// A signal that only play emits.
    Play(Source),
}

/// What is known of the handlers behind a new wait's own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// There are none, since the wait has only just begun.
    Last,
    Unknown,
}

/// The signal waits that are followed. It holds no reference to a timer or an await, so that those
/// end when they would have.
#[derive(Default)]
pub struct SignalWaits {
    by_job: FxHashMap<JobId, SignalWait>,
    /// The job of each wait, by the wait's key.
    jobs: FxHashMap<InstanceId, JobId>,
}

struct SignalWait {
    /// The timer, or the await's state.
    key: InstanceId,
    /// The object that emits the signal. For a timer that is the key too.
    source: InstanceId,
    signal: StringName,
    kind: WaitKind,
    hooks: Hooks,
    /// The nodes and awaits that it calls.
    targets: Vec<InstanceId>,
}

/// A wait whose signal is being emitted.
pub struct Fired {
    pub job: JobId,
    pub kind: WaitKind,
    pub source: Option<Source>,
    /// All that it would have called is gone.
    pub is_cancelled: bool,
}

impl NewSignalWait {
    /// The wait of a `SceneTreeTimer`. None for one that calls nothing, or has ended.
    pub fn of_timer(key: InstanceId) -> Option<Self> {
        let timer = Gd::<SceneTreeTimer>::try_from_instance_id(key).ok()?;
        let seconds = timer.get_time_left();
        let source = Source::new(timer, "timeout");
        let enclosed = handlers::of(&source);
        if !enclosed.iter().any(Handler::is_of_game) {
            return None;
        }

        let only_frees = enclosed.iter().all(|handler| handler.freed_node().is_some());
        let kind = if only_frees { WaitKind::Lifetime(seconds) } else { WaitKind::Clock(seconds) };
        let label = match first_called_node(&enclosed) {
            Some(node) => format!("a timer of {}", node.get_name()).into(),
            None => "an await on a timer".into(),
        };
        Some(Self { key, kind, label, source, enclosed })
    }

    /// The next timeout of a `Timer` node, with all its handlers. `key` must name nothing else.
    pub fn of_timeout(key: InstanceId, timer: &Gd<Node>) -> Self {
        let source = Source::new(timer.clone(), "timeout");
        let label = format!("the timeout of {}", timer.get_name()).into();
        // Awaits are followed as jobs of their own.
        let mut enclosed = handlers::of(&source);
        enclosed.retain(|handler| handler.is_of_game() && handler.awaiting_state().is_none());
        Self { key, kind: WaitKind::Timeout, label, source, enclosed }
    }

    /// Whether its signal calls anything of the game's.
    pub fn has_handlers(&self) -> bool {
        !self.enclosed.is_empty()
    }
}

/// The first node that one of `handlers` calls. An await's handler calls its state, which is no node.
fn first_called_node(handlers: &[Handler]) -> Option<Gd<Node>> {
    handlers.iter().find_map(|handler| handler.callable.object()?.try_cast().ok())
}

/// What the await with this state waits for. None if it has been resumed or cancelled.
pub fn awaited_by(key: InstanceId) -> Option<Awaited> {
    let (source, handler) = handlers::awaited_by(&Gd::try_from_instance_id(key).ok()?)?;

    let class = source.object.get_class();
    if class == "SceneTreeTimer" {
        return Some(Awaited::Timer(source.object.instance_id()));
    }
    if source.object.is_class("Tweener") {
        return Some(Awaited::Tweener(source, handler));
    }
    if class == "GDScriptFunctionState" {
        return Some(Awaited::Coroutine(source.object.instance_id()));
    }
    if class == "Tween" {
        return Some(Awaited::Tween);
    }

    let Some(kind) = source.wait_kind() else { return Some(Awaited::Play(source)) };
    // The signal's other handlers are not part of it. They run again when the restored clock does.
    Some(Awaited::Clock(NewSignalWait {
        key,
        kind,
        label: source.label(),
        source,
        enclosed: vec![handler],
    }))
}

impl SignalWaits {
    /// Follows a wait, by putting `hooks` around its handlers.
    pub fn add(&mut self, job: JobId, wait: NewSignalWait, hooks: Hooks, place: Place) {
        let NewSignalWait { key, kind, source, enclosed, .. } = wait;
        let targets = enclosed.iter().filter_map(|handler| handler.callable.object_id()).collect();

        // All handlers of a `SceneTreeTimer` are its wait's own. Any other signal may have more,
        // which must keep their turns. To list those of a frame is slow, so it is spared if it can be.
        let is_await = key != source.object.instance_id();
        if (is_await && place == Place::Unknown) || source.object.is_class("Timer") {
            enclose_among_others(&source, &enclosed, &hooks);
        } else {
            handlers::enclose(&source, &enclosed, &[], &hooks);
        }

        let Source { object, signal } = source;
        let wait = SignalWait { key, source: object.instance_id(), signal, kind, hooks, targets };
        self.jobs.insert(key, job);
        self.by_job.insert(job, wait);
    }

    /// Whether the timer or the await with this id is followed.
    pub fn has(&self, key: InstanceId) -> bool {
        self.jobs.contains_key(&key)
    }

    /// The job of the timer or the await with this id.
    pub fn job_of(&self, key: InstanceId) -> Option<JobId> {
        self.jobs.get(&key).copied()
    }

    /// A timer that is followed has got another await.
    pub fn enclose_new_handlers(&self, timer: InstanceId) {
        if let Some(wait) = self.jobs.get(&timer).and_then(|job| self.by_job.get(job))
            && let Some(source) = wait.source()
        {
            handlers::enclose_newer(&source, &wait.hooks);
        }
    }

    /// Takes a wait whose signal is being emitted.
    pub fn take(&mut self, key: InstanceId) -> Option<Fired> {
        let job = self.jobs.remove(&key)?;
        let wait = self.by_job.remove(&job)?;
        let source = wait.source();
        // The engine has disconnected the one-shot handlers by now, but it holds their awaits.
        let is_cancelled =
            !wait.targets.is_empty() && !wait.targets.iter().any(|target| target.lookup_validity());
        Some(Fired { job, kind: wait.kind, source, is_cancelled })
    }

    /// Stops following a job's wait if nothing is left for it to call, and tells whether it did.
    pub fn remove_if_cancelled(&mut self, job: JobId) -> bool {
        let Some(wait) = self.by_job.get(&job) else { return false };
        if wait.is_pending() {
            return false;
        }
        self.remove(job);
        true
    }

    /// The jobs whose timer or await no longer exists.
    pub fn without_object(&self) -> Vec<JobId> {
        let mut jobs = Vec::new();
        for (key, job) in &self.jobs {
            if !key.lookup_validity() {
                jobs.push(*job);
            }
        }
        jobs
    }

    /// Each job whose timer is connected straight to a node's `queue_free`, with that node.
    pub fn frees(&self) -> Vec<(JobId, Gd<Node>)> {
        let mut frees = Vec::new();
        for (job, wait) in &self.by_job {
            if let Some(source) = wait.source()
                && source.object.is_class("SceneTreeTimer")
            {
                for node in handlers::of(&source).iter().filter_map(Handler::freed_node) {
                    frees.push((*job, node));
                }
            }
        }
        frees
    }

    /// Stops following a job's wait.
    fn remove(&mut self, job: JobId) {
        if let Some(wait) = self.by_job.remove(&job) {
            self.jobs.remove(&wait.key);
            wait.disconnect();
        }
    }
}

impl Drop for SignalWaits {
    fn drop(&mut self) {
        for wait in self.by_job.values() {
            wait.disconnect();
        }
    }
}

impl SignalWait {
    /// Whether its signal would still call anything of the game's.
    fn is_pending(&self) -> bool {
        let Some(source) = self.source() else { return false };
        let is_timer = self.key == self.source;
        if is_timer {
            return handlers::of(&source).iter().any(Handler::is_of_game);
        }

        // An await's connection says nothing, since the engine removes that as the signal begins.
        // With `true`, its state also checks that the object and the script still exist.
        let Ok(mut state) = Gd::<Object>::try_from_instance_id(self.key) else { return false };
        state.call("is_valid", &[true.to_variant()]).booleanize()
    }

    /// Its signal, unless the object that emits it is gone.
    fn source(&self) -> Option<Source> {
        Some(Source {
            object: Gd::try_from_instance_id(self.source).ok()?,
            signal: self.signal.clone(),
        })
    }

    fn disconnect(&self) {
        if let Some(source) = self.source() {
            handlers::remove(&source, &self.hooks);
        }
    }
}

/// Puts `hooks` around the handlers from the first of `own` to the last, and keeps the order of all.
fn enclose_among_others(source: &Source, own: &[Handler], hooks: &Hooks) {
    let all = handlers::of(source);
    let start = all.iter().position(|handler| handler.is_among(own)).unwrap_or(all.len());
    let end = match all.iter().rposition(|handler| handler.is_among(own)) {
        Some(last) => last + 1,
        None => all.len(),
    };
    let enclosed = all.get(start..end).unwrap_or_default();
    let later = all.get(end..).unwrap_or_default();
    handlers::enclose(source, enclosed, later, hooks);
}
