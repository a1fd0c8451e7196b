//! A level from its entry into the tree to its exit.

use std::rc::Rc;

use checkpoints_core::{Effect, Id, Progress, Run};
use godot::classes::node::InternalMode;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::agenda::Step;
use super::worlds::Legacy;
use super::{INTERNAL, Level, Spot};
use crate::engine::{Held, Subscription, defer, same, tree};
use crate::stage;
use crate::stage::parking::{self, Neighbours};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Phase {
    /// Its root is not ready. It answers questions, and its effects wait.
    #[default]
    Entering,
    /// Its root is ready, but scene tiles and deferred `add_child` calls are still to come.
    Opening,
    Running,
    /// It is on its way out of the tree.
    Leaving,
    /// It is out of the tree.
    Left,
}

/// What makes two instances the same level.
#[derive(Clone, PartialEq)]
pub struct Identity {
    /// Its `level_id` or scene file. Empty if it has neither, and then it is like no other.
    pub level: Id,
    /// Its slot, if it is persisted.
    pub slot: Option<String>,
}

/// What a level hands to its next instance.
pub struct Carried {
    run: Run,
    keep_on_reload: bool,
    stored: Option<Progress>,
    spots: FxHashMap<Id, Spot>,
    players: Vec<CarriedPlayer>,
    legacy: Option<Legacy>,
}

struct CarriedPlayer {
    instance: Option<InstanceId>,
    start: Option<Vector2>,
    detour: Option<Vector2>,
}

/// How the level starts. It is decided early, so that `_ready` gets true answers, and shown later.
#[derive(Default)]
pub(super) struct Arrival {
    pub steps: Vec<Step>,
    /// The progress comes from a save, which may be older than the level.
    pub loaded: bool,
    reloaded: bool,
}

impl Level {
    /// Whether it has begun and is still in the tree.
    pub fn has_begun(&self) -> bool {
        matches!(self.phase.get(), Phase::Opening | Phase::Running)
    }

    /// Whether it has left the tree, or is leaving.
    pub fn is_closed(&self) -> bool {
        matches!(self.phase.get(), Phase::Leaving | Phase::Left)
    }

    /// Whether it has closed while its root is still in the tree.
    pub fn is_leaving(&self) -> bool {
        self.phase.get() == Phase::Leaving
    }

    pub(super) fn watch_root(&self) {
        let close = self.callback(|level| level.close());
        let left = self.callback(|level| level.phase.set(Phase::Left));
        self.subscriptions.replace(vec![
            Subscription::new(&self.root, "ready", |_| stage::begin_levels()),
            Subscription::new(&self.root, "tree_exiting", move |_| close()),
            Subscription::new(&self.root, "tree_exited", move |_| left()),
        ]);
    }

    /// Brings players, settings and progress up to date, before a game's call is answered.
    pub fn prepare(&self) {
        self.find_players(self.phase.get() != Phase::Running);
        self.refresh();
        // A script may set the slot or the level id in `_ready`, after something has asked.
        if self.phase.get() == Phase::Entering {
            let identity = self.current_identity();
            if self.identity.replace(Some(identity.clone())).as_ref() != Some(&identity) {
                self.find_progress(&identity);
            }
        }
    }

    pub(super) fn current_identity(&self) -> Identity {
        let settings = self.settings.borrow();
        let level = Some(settings.level_id.to_string()).filter(|id| !id.is_empty());
        Identity { level: level.unwrap_or_else(|| self.scene_file()).into(), slot: settings.slot() }
    }

    pub(super) fn scene_file(&self) -> String {
        self.root.alive().map(|root| root.get_scene_file_path().to_string()).unwrap_or_default()
    }

    fn find_progress(&self, identity: &Identity) {
        self.close_predecessors(identity);
        let parked =
            parking::peek(identity, |it| (it.run.clone(), it.keep_on_reload, it.spots.clone()));
        let reloaded = parked.is_some();
        let (run, kept, spots) = parked.unwrap_or_default();
        self.run.replace(run);
        self.torches.borrow_mut().spots = spots;
        self.refresh();
        let arrival = if reloaded {
            let keep = kept && self.settings.borrow().keep_on_reload;
            let steps = self.tell(|run| run.reloaded(keep)).into_iter().map(Step::from).collect();
            Arrival { steps, loaded: false, reloaded: true }
        } else if self.debug_start().is_some() {
            Arrival::default()
        } else {
            self.load(identity)
        };
        self.arrival.replace(arrival);
    }

    /// A game often adds the next level before the last one is freed.
    fn close_predecessors(&self, identity: &Identity) {
        for other in stage::levels().iter().filter(|other| !same(&other.root, &self.root)) {
            let twin =
                other.identity.borrow().as_ref() == Some(identity) && !identity.level.is_empty();
            if tree::is_doomed(&other.root) || (twin && self.is_sibling_of(other)) {
                other.close();
            }
        }
    }

    /// Begins the level, if its root is ready: the first frame shows it as its progress has it.
    pub fn begin(self: &Rc<Self>) {
        let ready = self.root.in_tree().is_some_and(|root| root.is_node_ready());
        if self.phase.get() != Phase::Entering || !ready {
            return;
        }
        self.prepare();
        for chair in self.chairs().iter().filter(|chair| chair.put_at.get().is_none()) {
            chair.start.set(chair.player_node().map(|node| node.get_global_position()));
        }
        let carried = parking::take(&self.current_identity());
        let legacy =
            carried.filter(|_| self.arrival.borrow().reloaded).and_then(|it| self.take_over(it));
        self.phase.set(Phase::Opening);
        self.post_sentinel();
        self.open_worlds(legacy);
        self.preset(&self.checkpoints());
        if !self.arrival.borrow().reloaded {
            self.start_in_debug();
        }
        let arrives = |step: &Step| matches!(step, Step::Effect(Effect::Place(_)));
        if self.arrival.borrow().steps.iter().any(arrives) {
            (0..self.chairs().len()).for_each(|seat| self.put(seat));
        }
        defer(self.callback(|level| level.finish_opening()));
        self.agenda.push_front(vec![Effect::Relight.into()]);
        self.work(false);
    }

    fn take_over(&self, carried: Carried) -> Option<Legacy> {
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

    /// Children leave the tree last to first, and before their parent. So this node, which is last,
    /// reports the level's exit while all in it is still whole.
    fn post_sentinel(&self) {
        let mut sentinel = Node::new_alloc();
        sentinel.set_name("CheckpointsSentinel");
        let close = self.callback(|level| level.close());
        let subscription = Subscription::new(&sentinel, "tree_exiting", move |_| close());
        self.subscriptions.borrow_mut().push(subscription);
        self.add_internal(sentinel);
    }

    pub(super) fn add_internal(&self, mut node: Gd<Node>) {
        node.set_meta(INTERNAL, &true.to_variant());
        match self.root.alive() {
            Some(mut root) => root.add_child_ex(&node).internal(InternalMode::BACK).done(),
            None => node.free(),
        }
    }

    pub(super) fn finish_opening(&self) {
        if self.phase.get() != Phase::Opening {
            return;
        }
        stage::catch_up();
        self.prepare();
        self.phase.set(Phase::Running);
        self.finish_opening_worlds();
        let arrival = self.arrival.take();
        if arrival.loaded {
            self.follow_edits();
        }
        self.agenda.push_front(arrival.steps);
        self.work(true);
        self.mark_worlds_played();
    }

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
        stage::recast();
        self.dress_players(!stage::in_callback());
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

    fn keeps_on_reload(&self) -> bool {
        let current = self.lead().map(|lead| lead.bind().level_settings());
        current.unwrap_or_else(|| self.settings.borrow().clone()).keep_on_reload
    }

    fn is_sibling_of(&self, other: &Self) -> bool {
        let parent = |level: &Self| level.root.alive()?.get_parent();
        parent(self) == parent(other)
    }

    /// Whether another level has already begun in this one's place.
    fn is_succeeded(&self) -> bool {
        stage::levels().iter().any(|other| other.has_begun() && self.is_sibling_of(other))
    }

    /// The same nodes are back in the tree, as they were. So is their progress.
    pub fn reopen(self: &Rc<Self>) {
        let Some(identity) = self.identity.borrow().clone() else {
            defer(stage::begin_levels);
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
