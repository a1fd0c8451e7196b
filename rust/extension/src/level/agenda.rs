//! Carrying out effects, in order, each as soon as the engine allows it.
//!
//! A command given from a signal handler joins the end of the queue, so handlers never nest.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use checkpoints_core::save::Backup;
use checkpoints_core::{Effect, Run, Seat};
use godot::prelude::*;

use super::Level;
use super::lifecycle::Phase;
use crate::engine::message::warn_once;
use crate::engine::{defer, emit};
use crate::nodes::Checkpoint;
use crate::visuals::Look;

/// A handler that answers `player_respawned` with `respawn_player()` would never let the queue
/// empty. After this many commands from handlers, the rest waits for the next tick.
const MAX_CHAINED: u32 = 256;

pub(super) enum Step {
    Effect(Effect),
    Saved,
    SaveFailed(String),
    Loaded,
    LoadFailed(String),
    /// Report what the snapshot that was just restored could not set.
    Audit,
}

impl From<Effect> for Step {
    fn from(effect: Effect) -> Self {
        Self::Effect(effect)
    }
}

#[derive(Default)]
pub(super) struct Agenda {
    steps: RefCell<VecDeque<Step>>,
    working: Cell<bool>,
    chained: Cell<u32>,
    /// Whether a call to finish at a safe moment is on its way.
    called: Cell<bool>,
}

impl Agenda {
    pub fn push_front(&self, steps: Vec<Step>) {
        let mut queue = self.steps.borrow_mut();
        steps.into_iter().rev().for_each(|step| queue.push_front(step));
    }

    /// Removes the writes that wait, and returns the one that stands for them all.
    pub fn take_saves(&self) -> Option<Backup> {
        let backup = |step: &Step| match step {
            Step::Effect(Effect::Save) => Some(Backup::Keep),
            Step::Effect(Effect::Erase) => Some(Backup::Discard),
            _ => None,
        };
        let mut steps = self.steps.borrow_mut();
        let strongest = steps.iter().filter_map(backup).max();
        steps.retain(|step| backup(step).is_none());
        strongest
    }

    /// Removes a capture that waits for nothing but announcements, and tells whether there was one.
    pub fn take_capture(&self) -> bool {
        let mut steps = self.steps.borrow_mut();
        let next = steps.iter().position(|step| {
            matches!(step, Step::Effect(Effect::Capture | Effect::RestoreWorld | Effect::Reload))
        });
        let due = next.filter(|&index| matches!(steps[index], Step::Effect(Effect::Capture)));
        due.and_then(|index| steps.remove(index)).is_some()
    }
}

impl Level {
    /// Gives the rules a command, and carries out as much of it as is allowed right now.
    pub fn command(&self, order: impl FnOnce(&mut Run) -> Vec<Effect>) {
        let effects = self.tell(order);
        self.accept(effects, false);
        self.work(false);
    }

    /// Queues effects, and does what a caller must find done on its next line.
    pub(super) fn accept(&self, effects: Vec<Effect>, safe: bool) {
        self.note_for_playtest(&effects);
        let placed =
            |effect: &Effect| if let Effect::Place(seat) = effect { Some(*seat) } else { None };
        let moves: Vec<Seat> = effects.iter().filter_map(placed).collect();
        if !effects.is_empty() {
            // A checkpoint may free itself as soon as it hears that it was reached.
            self.active_spot();
            self.agenda.chained.set(self.agenda.chained.get() + 1);
        }
        self.agenda.steps.borrow_mut().extend(effects.into_iter().map(Step::from));
        self.dress_players(safe);
        moves.into_iter().for_each(|seat| self.put(seat));
    }

    /// Queues steps for the next safe moment.
    pub(super) fn queue(&self, steps: impl IntoIterator<Item = impl Into<Step>>) {
        self.agenda.steps.borrow_mut().extend(steps.into_iter().map(Into::into));
        self.call_back();
    }

    fn call_back(&self) {
        if !self.agenda.called.replace(true) {
            defer(self.callback(|level| {
                level.agenda.called.set(false);
                level.work(true);
            }));
        }
    }

    /// Works through the queue. `safe` says that no physics callback or game code is under way.
    pub(super) fn work(&self, safe: bool) {
        if !self.has_begun() || self.worlds_are_busy() || self.agenda.working.replace(true) {
            return;
        }
        self.agenda.chained.set(0);
        while self.has_begun() && self.agenda.chained.get() < MAX_CHAINED {
            let mut steps = self.agenda.steps.borrow_mut();
            let Some(step) = steps.pop_front_if(|step| self.may_do(step, safe)) else { break };
            drop(steps);
            self.carry_out(step);
        }
        self.agenda.working.set(false);
        if safe {
            self.dress_players(true);
        } else if !self.agenda.steps.borrow().is_empty() {
            self.call_back();
        }
    }

    fn may_do(&self, step: &Step, safe: bool) -> bool {
        let running = self.phase.get() == Phase::Running;
        match step {
            Step::Effect(Effect::Place(_) | Effect::RestoreWorld | Effect::Reload) => {
                safe && running
            }
            Step::Effect(Effect::Capture | Effect::Save | Effect::Erase) => running,
            _ => true,
        }
    }

    fn carry_out(&self, step: Step) {
        match step {
            Step::Effect(effect) => self.apply(effect),
            Step::Saved => self.tell_all("saved", &[]),
            Step::Loaded => self.tell_all("loaded", &[]),
            Step::SaveFailed(message) => self.tell_failure("save_failed", "save", &message),
            Step::LoadFailed(message) => self.tell_failure("load_failed", "load", &message),
            Step::Audit => self.audit_worlds(),
        }
    }

    fn apply(&self, effect: Effect) {
        match effect {
            Effect::Place(seat) => {
                self.dress_players(true);
                self.land(seat);
            }
            Effect::RestoreWorld => self.restore_worlds(),
            Effect::Reload => self.reload(),
            Effect::Ignite(id) => {
                self.checkpoint(&id).iter().for_each(|it| Checkpoint::show(it, Look::Igniting));
            }
            Effect::Relight => self.relight(),
            Effect::Capture => self.capture_worlds(),
            Effect::Save => drop(self.save(Backup::Keep)),
            Effect::Erase => drop(self.save(Backup::Discard)),
            Effect::Collected(token) => self.take_pickup(token),
            Effect::PickupsChanged(kind) => {
                let counts =
                    self.ask(|run| [run.progress().banked(&kind), run.progress().loose(&kind)]);
                self.tell_all(
                    "pickups_changed",
                    vslice![StringName::from(&*kind), counts[0], counts[1]],
                );
            }
            Effect::Reached(id) => {
                let position = self.spot(&id).map(|spot| spot.position).unwrap_or_default();
                self.tell_all("checkpoint_reached", vslice![position]);
            }
            Effect::Died(seat, cause) => {
                self.tell_one(seat, "player_died", vslice![StringName::from(&*cause)]);
            }
            Effect::Forgiven(_) => {}
            Effect::WorldRestored => self.tell_all("world_restored", &[]),
            Effect::Respawned(seat) => {
                self.tell_one(seat, "player_respawned", vslice![self.spawn_position(seat)]);
            }
            Effect::GraceEnded(seat) => self.tell_one(seat, "grace_ended", &[]),
            Effect::TeleportStarted => self.tell_all("teleport_started", &[]),
            Effect::TeleportFinished => self.tell_all("teleport_finished", &[]),
        }
    }

    fn tell_one(&self, seat: Seat, signal: &str, arguments: &[Variant]) {
        if let Some(manager) = self.chair(seat).and_then(|chair| chair.manager()) {
            emit(&manager, signal, arguments);
        }
    }

    fn tell_all(&self, signal: &str, arguments: &[Variant]) {
        self.managers().iter().for_each(|manager| emit(manager, signal, arguments));
    }

    fn tell_failure(&self, signal: &str, verb: &str, message: &str) {
        self.lead()
            .iter()
            .for_each(|lead| warn_once(lead, format_args!("Could not {verb}: {message}")));
        self.tell_all(signal, vslice![message]);
    }
}
