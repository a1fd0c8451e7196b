//! Finding the waits that have begun since it last looked.

use std::cmp::Reverse;

use checkpoints_core::Id;
use checkpoints_core::jobs::WaitKind;
use godot::classes::Tween;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::clocks::{self, Source};
use super::handlers::{self, Handler};
use super::new_objects::{Effort, Kind, NewObjects, Refusal, serial_of};
use super::signal_waits::{Awaited, NewSignalWait, SignalWaits, awaited_by};
use super::tweens::{NewBatch, Tweens};
use crate::engine::{settings, tree};

/// How often the search for timers is tried while other threads are making objects.
const MAX_TRIES: u32 = 600;

/// One wait that has begun.
pub enum NewWait {
    Signal(NewSignalWait),
    Tweens(NewBatch),
}

/// What one search has found.
#[derive(Default)]
pub struct Found {
    /// Oldest first.
    pub waits: Vec<NewWait>,
    /// The new tweens that loop for ever, which are no waits.
    pub looping: Vec<Gd<Tween>>,
    /// Whether the newest of all is an await on a signal that only play emits.
    pub ends_awaiting_play: bool,
}

/// Where to look while new objects cannot be found. Tweens and frames are always looked at.
#[derive(Clone, Default)]
pub enum Survey {
    #[default]
    Nowhere,
    At(Source),
    AllNodes,
}

/// Why a search is made, which decides how thorough it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    /// One of the many times in a frame.
    Passing,
    /// Once in a frame, the engine is asked for its tweens even if no new one was seen.
    Frame,
    /// A job that went on unseen would be taken to have finished.
    WaitEnded,
}

/// Why `SceneTreeTimer`s are not followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NoTimers {
    TurnedOff,
    Unsupported,
}

/// Finds new waits, and keeps the awaits that only play can end.
pub struct Finder {
    objects: Result<NewObjects, NoTimers>,
    /// How often the start of `objects` may still be tried.
    tries_left: u32,
    /// The awaits on signals that only play emits, by their states.
    awaiting_play: FxHashMap<InstanceId, PlaySignal>,
    /// The states of those that debug mode has asked about, until a step that is read resumes them.
    watched: Vec<InstanceId>,
}

/// A signal that only play emits. It does not keep its object alive.
struct PlaySignal {
    object: InstanceId,
    name: StringName,
}

/// A timer or a wait, with the serial of its newest object, by which those sort into their order.
struct Dated<T> {
    serial: u64,
    item: T,
}

/// The new objects of one search, by what they wait for.
#[derive(Default)]
struct Sorted {
    waits: Vec<Dated<NewWait>>,
    timers: Vec<Dated<InstanceId>>,
    /// The awaits on single tweeners.
    awaited_parts: Vec<(Source, Handler)>,
    /// The serial of the newest await on a signal that only play emits, or 0.
    newest_awaiting_play: u64,
    has_tween: bool,
}

impl Finder {
    /// A finder of the waits that begin from now on.
    pub fn new() -> Self {
        let is_on = settings::FIND_TIMERS.get();
        let mut finder = Self {
            objects: Err(if is_on { NoTimers::Unsupported } else { NoTimers::TurnedOff }),
            tries_left: if is_on { MAX_TRIES } else { 0 },
            awaiting_play: FxHashMap::default(),
            watched: Vec::new(),
        };
        finder.try_to_start();
        finder
    }

    /// Starts the search for new objects, unless that is running or has failed for good.
    pub fn try_to_start(&mut self) {
        if self.tries_left == 0 {
            return;
        }
        let Some(tree) = tree::get() else { return };
        match NewObjects::new(&tree) {
            Ok(objects) => {
                self.objects = Ok(objects);
                self.tries_left = 0;
            }
            Err(Refusal::Busy) => self.tries_left -= 1,
            Err(Refusal::Unsupported) => self.tries_left = 0,
        }
    }

    /// None while timers are followed, or may yet be.
    pub fn why_no_timers(&self) -> Option<NoTimers> {
        match self.objects {
            Err(cause) if self.tries_left == 0 => Some(cause),
            _ => None,
        }
    }

    /// Each await on a signal of a node that only play emits: its state, that node and the signal.
    pub fn awaiting_play(&mut self) -> Vec<(InstanceId, Gd<Node>, StringName)> {
        self.forget_ended();
        self.watched = self.awaiting_play.keys().copied().collect();
        let mut awaits = Vec::new();
        for (state, signal) in &self.awaiting_play {
            if let Ok(node) = Gd::try_from_instance_id(signal.object) {
                awaits.push((*state, node, signal.name.clone()));
            }
        }
        awaits
    }

    /// The awaits of the last [`Finder::awaiting_play`] that still wait.
    pub fn still_awaiting(&self) -> Vec<InstanceId> {
        self.watched.iter().copied().filter(|state| state.lookup_validity()).collect()
    }

    /// Stops watching the awaits that a step has resumed, since those are part of its job.
    /// `awaiting_before` is what [`Finder::still_awaiting`] gave ahead of that step.
    pub fn note_resumed(&mut self, awaiting_before: &[InstanceId]) {
        self.watched.retain(|state| state.lookup_validity() || !awaiting_before.contains(state));
    }

    /// Whether an await of the last [`Finder::awaiting_play`] has ended outside any job.
    pub fn is_lost(&self, state: InstanceId) -> bool {
        self.watched.contains(&state) && !state.lookup_validity()
    }

    /// Forgets the awaits on play's signals that have been resumed or cancelled.
    pub fn forget_ended(&mut self) {
        self.awaiting_play.retain(|state, _| state.lookup_validity());
    }

    /// The waits that `signals` and `tweens` do not have yet.
    pub fn find(
        &mut self,
        signals: &SignalWaits,
        tweens: &mut Tweens,
        survey: Survey,
        occasion: Occasion,
    ) -> Found {
        let objects = match &mut self.objects {
            Ok(objects) if occasion == Occasion::WaitEnded => {
                objects.find(Effort::NewestForCertain)
            }
            Ok(objects) => objects.find(Effort::Quick),
            Err(_) => survey_awaits(survey, signals),
        };
        let Sorted { mut waits, timers, awaited_parts, newest_awaiting_play, has_tween } =
            self.sort_out(objects, signals);
        add_timer_waits(timers, signals, &mut waits);

        // The engine lists all of its tweens or none, so it is asked only if there may be a new one.
        let may_have_tweens = has_tween
            || self.objects.is_err()
            || occasion == Occasion::Frame
            || (occasion == Occasion::WaitEnded && waits.is_empty());
        let mut looping = Vec::new();
        if may_have_tweens && let Some(mut batch) = tweens.find_new() {
            looping = std::mem::take(&mut batch.looping);
            batch.awaited_parts = awaited_parts;
            if let Some(newest) = batch.newest() {
                waits.push(Dated { serial: serial_of(newest), item: NewWait::Tweens(batch) });
            }
        }

        waits.sort_by_key(|wait| wait.serial);
        let newest_wait = waits.last().map_or(0, |wait| wait.serial);
        Found {
            waits: waits.into_iter().map(|wait| wait.item).collect(),
            looping,
            ends_awaiting_play: newest_awaiting_play > newest_wait,
        }
    }

    /// Asks each new object what it waits for.
    fn sort_out(&mut self, mut objects: Vec<(Kind, InstanceId)>, signals: &SignalWaits) -> Sorted {
        let mut sorted = Sorted::default();
        // The list may grow on the way.
        let mut next = 0;
        while let Some(&(kind, id)) = objects.get(next) {
            next += 1;
            let awaited = match kind {
                Kind::Timer => Some(Awaited::Timer(id)),
                Kind::Await => awaited_by(id),
                Kind::Tween => {
                    sorted.has_tween = true;
                    continue;
                }
            };

            let serial = serial_of(id);
            match awaited {
                // Either half of `await create_timer()` will do.
                Some(Awaited::Timer(timer)) => match sorted.timers.last_mut() {
                    Some(last) if last.item == timer => last.serial = serial,
                    _ => sorted.timers.push(Dated { serial, item: timer }),
                },
                Some(Awaited::Clock(wait)) => {
                    sorted.waits.push(Dated { serial, item: NewWait::Signal(wait) });
                }
                Some(Awaited::Play(Source { object, signal })) => {
                    sorted.newest_awaiting_play = sorted.newest_awaiting_play.max(serial);
                    let signal = PlaySignal { object: object.instance_id(), name: signal };
                    self.awaiting_play.insert(id, signal);
                }
                Some(Awaited::Tweener(source, handler)) => {
                    sorted.awaited_parts.push((source, handler));
                }
                // A caller awaits after its callee has, and leads to that if it was missed.
                Some(Awaited::Coroutine(callee)) => {
                    if !signals.has(callee) && !objects.contains(&(Kind::Await, callee)) {
                        objects.push((Kind::Await, callee));
                    }
                }
                Some(Awaited::Tween) | None => {}
            }
        }
        sorted
    }
}

/// Adds a wait for each of `timers` that is not followed yet.
fn add_timer_waits(
    mut timers: Vec<Dated<InstanceId>>,
    signals: &SignalWaits,
    waits: &mut Vec<Dated<NewWait>>,
) {
    // A timer that several awaits share is one wait, which is as new as the last of them.
    timers.sort_by_key(|timer| (timer.item, Reverse(timer.serial)));
    timers.dedup_by_key(|timer| timer.item);

    for Dated { serial, item: timer } in timers {
        if signals.has(timer) {
            signals.enclose_new_handlers(timer);
        } else if let Some(wait) = NewSignalWait::of_timer(timer) {
            waits.push(Dated { serial, item: NewWait::Signal(wait) });
        }
    }
}

impl NewWait {
    pub fn kind(&self) -> WaitKind {
        match self {
            Self::Signal(wait) => wait.kind,
            Self::Tweens(_) => WaitKind::Open,
        }
    }

    /// What a message calls it.
    pub fn label(&self) -> Id {
        match self {
            Self::Signal(wait) => wait.label.clone(),
            Self::Tweens(batch) => batch.label(),
        }
    }
}

/// The awaits that are not followed yet, found from the signals that they wait for.
fn survey_awaits(survey: Survey, signals: &SignalWaits) -> Vec<(Kind, InstanceId)> {
    let mut sources = clocks::frames();
    match survey {
        Survey::Nowhere => {}
        Survey::At(source) if source.object.is_instance_valid() => sources.push(source),
        Survey::At(_) => {}
        Survey::AllNodes => sources.extend(clocks::of_all_nodes()),
    }

    let mut states = Vec::new();
    for source in &sources {
        states.extend(handlers::of(source).iter().filter_map(Handler::awaiting_state));
    }
    states.retain(|state| !signals.has(*state));
    states.sort();
    states.dedup();
    states.into_iter().map(|state| (Kind::Await, state)).collect()
}
