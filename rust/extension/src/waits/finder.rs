//! Finding the waits that have begun since it last looked.

use checkpoints_core::Id;
use checkpoints_core::jobs::WaitKind;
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
    pub looping: Vec<Gd<godot::classes::Tween>>,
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

/// Why it looks, which decides how hard.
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

pub struct Finder {
    objects: Result<NewObjects, NoTimers>,
    tries_left: u32,
    /// The awaits on signals that only play emits, by their states.
    awaiting_play: FxHashMap<InstanceId, (InstanceId, StringName)>,
    /// Those that debug mode has asked about, until a step that is read resumes them.
    watched: Vec<InstanceId>,
}

impl Finder {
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
        let Some(tree) = tree::get().filter(|_| self.tries_left > 0) else { return };
        match NewObjects::new(&tree) {
            Ok(objects) => (self.objects, self.tries_left) = (Ok(objects), 0),
            Err(Refusal::Busy) => self.tries_left -= 1,
            Err(Refusal::Unsupported) => self.tries_left = 0,
        }
    }

    pub fn why_no_timers(&self) -> Option<NoTimers> {
        self.objects.as_ref().err().copied().filter(|_| self.tries_left == 0)
    }

    /// Each await on a signal of a node that only play emits: its state, that node and the signal.
    pub fn awaiting_play(&mut self) -> Vec<(InstanceId, Gd<Node>, StringName)> {
        self.forget_ended();
        self.watched = self.awaiting_play.keys().copied().collect();
        let mut awaits = Vec::new();
        for (state, (source, signal)) in &self.awaiting_play {
            awaits.extend(
                Gd::try_from_instance_id(*source).ok().map(|node| (*state, node, signal.clone())),
            );
        }
        awaits
    }

    /// Those of the last [`Finder::awaiting_play`] that still wait.
    pub fn still_awaiting(&self) -> Vec<InstanceId> {
        self.watched.iter().copied().filter(|state| state.lookup_validity()).collect()
    }

    /// A step has run, before which these still waited. What it has resumed is part of its job.
    pub fn note_resumed(&mut self, awaiting_before: &[InstanceId]) {
        self.watched.retain(|state| state.lookup_validity() || !awaiting_before.contains(state));
    }

    /// Whether one of those awaits has ended outside any job.
    pub fn is_lost(&self, state: InstanceId) -> bool {
        self.watched.contains(&state) && !state.lookup_validity()
    }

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
        let mut objects = match &mut self.objects {
            Ok(objects) => objects.find(if occasion == Occasion::WaitEnded {
                Effort::NewestForCertain
            } else {
                Effort::Quick
            }),
            Err(_) => survey_awaits(survey, signals),
        };
        // Each with the serial of its newest object.
        let mut waits: Vec<(u64, NewWait)> = Vec::new();
        let mut found = Found::default();
        let mut newest_awaiting_play = 0;
        let mut awaited_parts = Vec::new();
        let mut timers: Vec<(InstanceId, u64)> = Vec::new();

        let mut next = 0;
        while let Some(&(kind, id)) = objects.get(next) {
            next += 1;
            let awaited = match kind {
                Kind::Timer => Some(Awaited::Timer(id)),
                Kind::Await => awaited_by(id),
                Kind::Tween => None,
            };
            match awaited {
                // Either half of `await create_timer()` will do.
                Some(Awaited::Timer(timer)) => match timers.last_mut() {
                    Some((last, serial)) if *last == timer => *serial = serial_of(id),
                    _ => timers.push((timer, serial_of(id))),
                },
                Some(Awaited::Clock(wait)) => waits.push((serial_of(id), NewWait::Signal(wait))),
                Some(Awaited::Play(source)) => {
                    newest_awaiting_play = newest_awaiting_play.max(serial_of(id));
                    self.awaiting_play.insert(id, (source.object.instance_id(), source.signal));
                }
                Some(Awaited::Tweener(source, handler)) => awaited_parts.push((source, handler)),
                // A caller awaits after its callee has, and leads to that if it was missed.
                Some(Awaited::Coroutine(state))
                    if !signals.has(state) && !objects.contains(&(Kind::Await, state)) =>
                {
                    objects.push((Kind::Await, state))
                }
                Some(Awaited::Coroutine(_) | Awaited::Tween) | None => {}
            }
        }
        timers.sort_by_key(|&(timer, serial)| (timer, std::cmp::Reverse(serial)));
        timers.dedup_by_key(|(timer, _)| *timer);
        for (timer, serial) in timers {
            if signals.has(timer) {
                signals.enclose_new_handlers(timer);
            } else if let Some(wait) = NewSignalWait::of_timer(timer) {
                waits.push((serial, NewWait::Signal(wait)));
            }
        }

        let is_missing = occasion == Occasion::WaitEnded && waits.is_empty();
        let may_have_tweens = occasion == Occasion::Frame
            || is_missing
            || self.objects.is_err()
            || objects.iter().any(|(kind, _)| *kind == Kind::Tween);
        if may_have_tweens && let Some(mut batch) = tweens.find_new() {
            found.looping = std::mem::take(&mut batch.looping);
            batch.awaited_parts = awaited_parts;
            if let Some(newest) = batch.newest() {
                waits.push((serial_of(newest), NewWait::Tweens(batch)));
            }
        }
        waits.sort_by_key(|(serial, _)| *serial);
        found.ends_awaiting_play =
            newest_awaiting_play > waits.last().map_or(0, |(serial, _)| *serial);
        found.waits = waits.into_iter().map(|(_, wait)| wait).collect();
        found
    }
}

impl NewWait {
    pub fn kind(&self) -> WaitKind {
        match self {
            Self::Signal(wait) => wait.kind,
            Self::Tweens(_) => WaitKind::Open,
        }
    }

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
