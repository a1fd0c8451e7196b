//! A level's exit from the tree, and what it hands to its next instance.

use std::rc::Rc;

use checkpoints_core::{Id, Progress, Run, Snapshot};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::lifecycle::Phase;
use super::worlds::Legacy;
use super::{Level, Spot};
use crate::engine::{Held, defer};
use crate::session;
use crate::session::parking::{self, Neighbours};

/// What a level hands to its next instance.
pub struct Carried {
    pub(super) run: Run,
    pub(super) keep_on_reload: bool,
    stored: Option<Progress>,
    pub(super) spots: FxHashMap<Id, Spot>,
    players: Vec<CarriedPlayer>,
    legacy: Option<Legacy>,
}

struct CarriedPlayer {
    instance: Option<InstanceId>,
    start: Option<Vector2>,
    detour: Option<Vector2>,
}

impl Level {
    /// Ends this instance of the level, and parks its progress in case another one follows.
    pub fn close(&self) {
        if self.is_closed() {
            return;
        }
        let was = self.phase.get();
        if was == Phase::Running {
            self.finish_saving();
        }
        self.phase.set(Phase::Leaving);
        session::recast();
        self.dress_players(!session::in_callback());
        let counts = self.ask(|run| run.progress().counts());
        let shown = || counts.iter().filter(|it| (it.1, it.2) != (0, 0)).map(|it| it.0.clone());
        self.managers().iter().for_each(|it| it.bind().shown_kinds.set(shown().collect()));
        let legacy = self.close_worlds();
        let identity = self.identity.borrow().clone().filter(|it| !it.level.is_empty());
        if let Some(identity) = identity.filter(|_| was != Phase::Entering && !self.is_succeeded())
        {
            let carried = Carried {
                run: self.ask(Run::clone),
                keep_on_reload: self.keeps_on_reload(),
                stored: self.stored.borrow().clone(),
                spots: self.torches.borrow().spots.clone(),
                players: self
                    .chairs()
                    .iter()
                    .map(|chair| CarriedPlayer {
                        instance: chair.player().map(|player| player.id()),
                        start: chair.start.get(),
                        detour: chair.detour.get(),
                    })
                    .collect(),
                legacy,
            };
            parking::park(identity, carried, self.neighbours.borrow().clone());
        }
    }

    /// Whether it has closed, and its progress waits for another instance.
    pub fn is_parked(&self) -> bool {
        let identity = self.identity.borrow().clone();
        let closed = self.is_closed() && self.root.is_instance_valid();
        identity.is_some_and(|it| closed && parking::peek(&it, |_| ()).is_some())
    }

    /// Hands on what a game has ordered after the close. `reload_current_scene()` takes the level
    /// out of the tree at once, and a `reset_checkpoint()` on the next line would be lost.
    pub fn amend_parked(&self) {
        let Some(identity) = self.identity.borrow().clone().filter(|_| self.is_closed()) else {
            return;
        };
        parking::amend(&identity, |carried| {
            if let Some(legacy) = &mut carried.legacy
                && self.ask(|run| run.progress().is_completed())
                && self.agenda.take_capture()
            {
                let autoloads = legacy.capture_outside();
                self.tell(|run| run.captured(Snapshot::default(), autoloads));
            }
            self.finish_saving();
            carried.run = self.ask(Run::clone);
            carried.stored = self.stored.borrow().clone();
        });
    }

    pub(super) fn take_over(&self, carried: Carried) -> Option<Legacy> {
        self.stored.replace(carried.stored);
        for (chair, before) in self.chairs().iter().zip(carried.players) {
            chair.detour.set(before.detour);
            // A player who lives outside the level was not rebuilt, and does not stand at its start.
            if chair.player().is_some_and(|player| Some(player.id()) == before.instance) {
                chair.start.set(before.start);
            }
        }
        carried.legacy
    }

    fn keeps_on_reload(&self) -> bool {
        let current = self.lead().map(|lead| lead.bind().level_settings());
        current.unwrap_or_else(|| self.settings.borrow().clone()).keep_on_reload
    }

    pub(super) fn is_sibling_of(&self, other: &Self) -> bool {
        let parent = |level: &Self| level.root.alive()?.get_parent();
        parent(self) == parent(other)
    }

    /// Whether another level has already begun in this one's place.
    fn is_succeeded(&self) -> bool {
        session::levels().iter().any(|other| other.has_begun() && self.is_sibling_of(other))
    }

    /// The same nodes are back in the tree, as they were. So is their progress.
    pub fn reopen(self: &Rc<Self>) {
        let Some(identity) = self.identity.borrow().clone() else {
            defer(session::begin_levels);
            return self.phase.set(Phase::Entering);
        };
        self.neighbours.replace(Rc::new(Neighbours::of(&self.root)));
        self.phase.set(Phase::Opening);
        let legacy = parking::take(&identity).and_then(|carried| carried.legacy);
        defer(self.callback({
            let legacy = std::cell::Cell::new(legacy);
            move |level| {
                level.open_worlds(legacy.take());
                level.finish_opening();
            }
        }));
    }
}
