//! A level's managers and their players.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use checkpoints_core::{Seat, State};
use godot::prelude::*;

use super::{Level, PlayerSettings};
use crate::engine::message::warn_once;
use crate::engine::{Held, same, tree};
use crate::nodes::CheckpointManager;
use crate::player::{Context, Player, find};

type Manager = Gd<CheckpointManager>;

/// Pixels that a player may move by itself in the frame in which its level begins.
const STRIDE: f32 = 32.0;

/// The nodes of one [`Seat`].
#[derive(Default)]
pub(super) struct Chair {
    manager: RefCell<Option<Manager>>,
    player: RefCell<Option<Rc<Player>>>,
    pub settings: Cell<PlayerSettings>,
    /// Where the player stood when the level began.
    pub start: Cell<Option<Vector2>>,
    /// Where to go next in place of the spawn.
    pub detour: Cell<Option<Vector2>>,
    /// A move was due while there was no player.
    pub owed: Cell<bool>,
    /// The checkpoints that the player stands in. Only coming to one is a touch.
    pub touching: RefCell<Vec<InstanceId>>,
    /// Ticks in which a checkpoint that the player was put into is not taken for a new touch.
    pub settling: Cell<u8>,
}

impl Chair {
    pub fn manager(&self) -> Option<Manager> {
        self.manager.borrow().alive()
    }

    pub fn player(&self) -> Option<Rc<Player>> {
        self.player.borrow().clone()
    }

    pub fn player_node(&self) -> Option<Gd<Node2D>> {
        self.player()?.node()
    }

    pub fn player_position(&self) -> Option<Vector2> {
        self.player_node().map(|node| node.get_global_position())
    }

    pub fn is_taken(&self) -> bool {
        self.manager().in_tree().is_some() && self.player_node().is_some()
    }

    pub fn refresh(&self) -> PlayerSettings {
        if let Some(manager) = self.manager() {
            self.settings.set(manager.bind().player_settings());
        }
        self.settings.get()
    }

    fn set_player(&self, player: Option<Gd<Node2D>>) {
        let player = player.map(|node| Player::new(node, crate::session::sensed_areas()));
        self.player.replace(player.map(Rc::new));
    }
}

impl Level {
    pub(super) fn chairs(&self) -> Vec<Rc<Chair>> {
        self.chairs.borrow().clone()
    }

    pub(super) fn chair(&self, seat: Seat) -> Option<Rc<Chair>> {
        self.chairs.borrow().get(seat).cloned()
    }

    /// The player in this seat, if it is in the tree.
    pub fn player_node(&self, seat: Seat) -> Option<Gd<Node2D>> {
        self.chair(seat)?.player_node()
    }

    pub(super) fn players(&self) -> impl Iterator<Item = Rc<Player>> + use<> {
        self.chairs().into_iter().filter_map(|chair| chair.player())
    }

    pub(super) fn managers(&self) -> Vec<Manager> {
        self.chairs.borrow().iter().filter_map(|chair| chair.manager()).collect()
    }

    /// The first manager, whose level-wide settings hold.
    pub fn lead(&self) -> Option<Manager> {
        self.chairs.borrow().iter().find_map(|chair| chair.manager())
    }

    /// The seat that `manager` has here.
    pub fn seat_of(&self, manager: &Manager) -> Option<Seat> {
        let has = |chair: &Rc<Chair>| chair.manager.borrow().iter().any(|it| same(it, manager));
        self.chairs.borrow().iter().position(has)
    }

    /// The seat of the player that `node` is or lies under.
    pub fn seat_of_player(&self, node: &Gd<Node>) -> Option<Seat> {
        let has =
            |chair: &Rc<Chair>| chair.player_node().is_some_and(|it| tree::contains(&it, node));
        self.chairs.borrow().iter().position(has)
    }

    /// The manager of the player that `node` is or lies under.
    pub fn manager_of_player(&self, node: &Gd<Node>) -> Option<Manager> {
        self.chair(self.seat_of_player(node)?)?.manager()
    }

    /// Gives `manager` a seat: that of one who has gone, so that its life goes on, or a new one.
    pub fn seat(&self, manager: &Manager) {
        if self.seat_of(manager).is_some() {
            return;
        }
        let vacant = |chair: &Rc<Chair>| chair.manager().is_none_or(|it| tree::is_gone(&it));
        let chair = self.chairs().into_iter().find(vacant).unwrap_or_else(|| {
            let chair = Rc::<Chair>::default();
            self.chairs.borrow_mut().push(chair.clone());
            chair
        });
        chair.manager.replace(Some(manager.clone()));
    }

    /// Frees a seat.
    pub fn unseat(&self, seat: Seat) {
        if let Some(chair) = self.chair(seat) {
            chair.manager.take();
            chair.set_player(None);
        }
    }

    /// The player that `manager` would serve in the level at `root`, other than those `taken`.
    pub fn find_player(
        manager: &Manager,
        root: &Gd<Node>,
        thorough: bool,
        taken: &[InstanceId],
    ) -> Option<Gd<Node2D>> {
        let free = |node: &Gd<Node2D>| !taken.contains(&node.instance_id_unchecked());
        let node = manager.clone().upcast::<Node>();
        // A game that swaps levels under a main scene may keep its player there, or in an autoload.
        let elsewhere = |node: &Gd<Node2D>| free(node) && crate::session::level_at(node).is_none();
        let search = if thorough { find::Search::Full } else { find::Search::Quick };
        let around = || find::search(&node, &tree::top(root)?, search, elsewhere);
        let autoload =
            || find::in_groups().into_iter().find(|it| free(it) && tree::in_autoload(it));
        Self::appointed_player(manager).map(|player| Some(player).filter(free)).unwrap_or_else(
            || find::search(&node, root, search, free).or_else(around).or_else(autoload),
        )
    }

    /// The player that `manager` names or is a child of.
    pub fn appointed_player(manager: &Manager) -> Option<Gd<Node2D>> {
        let named = manager.bind().named_player();
        named.or_else(|| find::parent_body(&manager.clone().upcast()))
    }

    /// Finds a player for each manager that has none, or that has been given another.
    pub fn find_players(&self, thorough: bool) {
        let Some(root) = self.root.in_tree() else { return };
        let chairs = self.chairs();
        let manned = chairs.iter().enumerate().filter_map(|(seat, chair)| {
            let manager = chair.manager().in_tree()?;
            Some((Self::appointed_player(&manager), seat, chair, manager))
        });
        let mut manned: Vec<_> = manned.collect();
        // A manager that says who its player is chooses before one that has to search.
        manned.sort_by_key(|(appointed, ..)| appointed.is_none());
        for (appointed, seat, chair, manager) in manned {
            let current = chair.player_node();
            if current.is_some() && appointed.is_none_or(|it| Some(it) == current) {
                continue;
            }
            let others =
                chairs.iter().filter(|other| !Rc::ptr_eq(other, chair) && other.is_taken());
            let taken: Vec<_> = others.filter_map(|other| Some(other.player()?.id())).collect();
            let Some(node) = Self::find_player(&manager, &root, thorough, &taken) else { continue };
            if chair.player().is_none_or(|old| old.id() != node.instance_id_unchecked()) {
                chair.start.set(chair.start.get().or(Some(node.get_global_position())));
                chair.set_player(Some(node.clone()));
                self.introduce_player(seat, &node);
            }
            if chair.owed.take() {
                self.queue([checkpoints_core::Effect::Place(seat)]);
            }
        }
    }

    /// Tells each manager that has no player. A player who was freed while down is not missed.
    pub(super) fn check_players(&self) {
        let chairs = self.chairs();
        for (seat, chair) in chairs.iter().enumerate() {
            let gone = chair.player().is_none_or(|player| !player.id().lookup_validity());
            let down = self.ask(|run| run.state(seat) == State::Respawning);
            match chair.manager().in_tree().filter(|_| gone && !down) {
                Some(manager) if chairs.iter().any(|other| other.is_taken()) => warn_once(
                    &manager,
                    "This manager has no player of its own: each one has another manager already. \
                    Set its Player, or remove it.",
                ),
                Some(manager) => warn_once(&manager, find::advice(&manager.clone().upcast())),
                None => {}
            }
        }
    }

    /// A game often adds a level, then moves the player to an entrance. That is the level's start.
    pub(super) fn follow_entrances(&self) {
        for chair in self.chairs() {
            let now = chair.player_position();
            let Some(player) = chair.player() else { continue };
            let left_at = player.pending_move().or(chair.start.get());
            if now.zip(left_at).is_some_and(|(now, left_at)| now.distance_to(left_at) > STRIDE) {
                chair.start.set(now);
                player.cancel_move();
            }
        }
    }

    /// Where this player would respawn now.
    pub fn spawn_position(&self, seat: Seat) -> Vector2 {
        let start = || self.chair(seat)?.start.get();
        self.active_spot().map(|spot| spot.spawn).or_else(start).unwrap_or_default()
    }

    fn destination(&self, seat: Seat, chair: &Chair) -> Vector2 {
        chair.detour.get().unwrap_or_else(|| self.spawn_position(seat))
    }

    /// The part of a move that can be done at any moment.
    pub(super) fn put(&self, seat: Seat) {
        let Some(chair) = self.chair(seat) else { return };
        let place = self.destination(seat, &chair);
        if let Some(player) = chair.player().filter(|player| player.node().is_some()) {
            chair.touching.take();
            chair.settling.set(3);
            player.begin_move(place, &self.other_players(seat));
        }
    }

    /// The rest of a move, at a safe moment.
    pub(super) fn land(&self, seat: Seat) {
        let Some(chair) = self.chair(seat) else { return };
        let Some(player) = chair.player().filter(|player| player.node().is_some()) else {
            return chair.owed.set(true);
        };
        self.check_active_checkpoint();
        let place = self.destination(seat, &chair);
        if player.pending_move() != Some(place) {
            self.put(seat);
        }
        chair.detour.take();
        player.finish_move(place, &self.other_players(seat));
    }

    fn other_players(&self, seat: Seat) -> Vec<Gd<Node2D>> {
        let others = (0..self.chairs().len()).filter(|&other| other != seat);
        others.filter_map(|other| self.player_node(other)).collect()
    }

    /// Holds, releases and blinks the players as their lives stand.
    pub(super) fn dress_players(&self, safe: bool) {
        for (seat, chair) in self.chairs().iter().enumerate() {
            let (Some(player), settings) = (chair.player(), chair.settings.get()) else { continue };
            let (held, grace_left) = self.ask(|run| {
                let down = run.state(seat) == State::Respawning;
                let blinks = settings.blink_during_grace && run.in_grace(seat);
                let held = (down && settings.freeze_player) || run.is_teleporting();
                (held, blinks.then(|| run.time_left(seat)))
            });
            let managed = chair.manager().is_some() && !self.is_closed();
            let context = if safe { Context::Safe } else { Context::Callback };
            if held && managed {
                player.hold(context);
            } else {
                player.resume(context);
            }
            player.set_blinking(grace_left.filter(|_| managed));
        }
    }
}
