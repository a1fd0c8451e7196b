//! A level's phases, and its entry into the tree. Its exit is in `handover`.

use std::collections::BTreeSet;
use std::rc::Rc;

use checkpoints_core::{Effect, Id};
use godot::classes::node::InternalMode;
use godot::prelude::*;

use super::Level;
use super::agenda::Step;
use crate::engine::{Held, INTERNAL, Subscription, defer, same, tree};
use crate::session;
use crate::session::parking;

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
            Subscription::new(&self.root, "ready", |_| session::begin_levels()),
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
        for other in session::levels().iter().filter(|other| !same(&other.root, &self.root)) {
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
        let moved = |chair: &super::Chair| chair.player().and_then(|player| player.pending_move());
        for chair in self.chairs().iter().filter(|chair| moved(chair).is_none()) {
            chair.start.set(chair.player_position());
        }
        let carried = parking::take(&self.current_identity());
        let legacy =
            carried.filter(|_| self.arrival.borrow().reloaded).and_then(|it| self.take_over(it));
        self.phase.set(Phase::Opening);
        let noted = session::discovery().scenes().take_root_overrides(&self.root);
        self.root_overrides.set(self.root_overrides.take().or(noted));
        self.post_sentinel();
        self.open_worlds(legacy);
        if self.arrival.borrow().reloaded {
            self.preset_again();
        } else {
            self.preset(&self.checkpoints());
            self.start_in_debug();
        }
        let arrives = |step: &Step| matches!(step, Step::Effect(Effect::Place(_)));
        if self.arrival.borrow().steps.iter().any(arrives) {
            (0..self.chairs().len()).for_each(|seat| self.put(seat));
        }
        defer(self.callback(|level| {
            level.follow_entrances();
            level.finish_opening();
        }));
        self.agenda.push_front(vec![Effect::Relight.into()]);
        self.work(false);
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
        session::catch_up();
        self.prepare();
        self.phase.set(Phase::Running);
        self.finish_opening_worlds();
        let mut arrival = self.arrival.take();
        arrival.steps.extend(self.outdated_kinds().map(|kind| Effect::PickupsChanged(kind).into()));
        if arrival.loaded {
            self.follow_edits();
        }
        self.agenda.push_front(arrival.steps);
        self.work(true);
        self.mark_worlds_played();
    }

    /// The kinds that a manager counted in its last level, and that this one does not announce.
    fn outdated_kinds(&self) -> impl Iterator<Item = Id> + use<> {
        let mut kinds: BTreeSet<Id> =
            self.managers().iter().flat_map(|it| it.bind().shown_kinds.take()).collect();
        self.ask(|run| run.progress().counts())
            .iter()
            .for_each(|(kind, ..)| _ = kinds.remove(kind));
        kinds.into_iter()
    }
}
