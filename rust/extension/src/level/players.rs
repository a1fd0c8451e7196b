//! A level's managers and their players.

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::rc::Rc;

use checkpoints_core::{Destination, PlayerId, Run, State};
use godot::prelude::*;

use super::checkpoints::Checkpoints;
use super::{
    Levels, ManagerRef, ManagerSignal, PlayerSettings, RunHandle, SettledListener, Trigger,
};
use crate::engine::{Held, tree};
use crate::player::find::{self, Search};
use crate::player::{Context, Player};

/// Pixels that a player may move by itself in the frame in which its level begins.
const STRIDE: f32 = 32.0;

pub struct Players {
    root: Gd<Node>,
    run: RunHandle,
    checkpoints: Rc<Checkpoints>,
    slots: RefCell<Vec<Rc<PlayerSlot>>>,
    /// Where they came in, if that was by a door. A reload keeps it.
    pub(super) door_start: Cell<Option<Vector2>>,
    moves_ahead: RefCell<Vec<MoveAhead>>,
}

/// A player who was moved for the root's `_ready`.
struct MoveAhead {
    player: Gd<Node2D>,
    from: Vector2,
    to: Vector2,
}

/// The nodes of one [`PlayerId`].
#[derive(Default)]
pub struct PlayerSlot {
    pub id: PlayerId,
    manager: RefCell<Option<ManagerRef>>,
    player: RefCell<Option<Rc<Player>>>,
    pub settings: Cell<PlayerSettings>,
    /// Where the player stood when the level began.
    pub start: Cell<Option<Vector2>>,
    /// Where the root's `_ready` found it, if that was elsewhere. A game may keep that as its own start.
    pub place_in_ready: Cell<Option<Vector2>>,
    /// Where the last respawn, load or door put it.
    last_placed: Cell<Option<Vector2>>,
    /// A move was due while there was no player.
    move_pending: Cell<bool>,
}

/// What [`Players::find`] found for one manager.
pub(super) struct Found {
    pub id: PlayerId,
    pub node: Gd<Node2D>,
    pub move_pending: bool,
    /// Whether the manager has had none before.
    pub is_first: bool,
}

impl PlayerSlot {
    pub fn manager(&self) -> Option<ManagerRef> {
        self.manager.borrow().clone().filter(|manager| manager.alive().is_some())
    }

    pub fn player(&self) -> Option<Rc<Player>> {
        self.player.borrow().clone()
    }

    /// The player's node, if it is in the tree.
    pub fn node(&self) -> Option<Gd<Node2D>> {
        self.player()?.node()
    }

    pub fn position(&self) -> Option<Vector2> {
        self.node().map(|node| node.get_global_position())
    }

    fn is_occupied(&self) -> bool {
        self.manager().is_some_and(|manager| manager.in_tree().is_some()) && self.node().is_some()
    }
}

impl Players {
    pub(super) fn new(root: Gd<Node>, run: RunHandle, checkpoints: Rc<Checkpoints>) -> Self {
        Self {
            root,
            run,
            checkpoints,
            slots: RefCell::default(),
            door_start: Cell::default(),
            moves_ahead: RefCell::default(),
        }
    }

    pub fn slots(&self) -> Vec<Rc<PlayerSlot>> {
        self.slots.borrow().clone()
    }

    pub fn slot(&self, id: PlayerId) -> Option<Rc<PlayerSlot>> {
        self.slots.borrow().get(id).cloned()
    }

    pub(super) fn all(&self) -> impl Iterator<Item = Rc<Player>> + use<> {
        self.slots().into_iter().filter_map(|slot| slot.player())
    }

    /// The players that are in the tree.
    pub(super) fn nodes(&self) -> Vec<(PlayerId, Gd<Node2D>)> {
        let mut nodes = Vec::new();
        for slot in self.slots() {
            if let Some(node) = slot.node() {
                nodes.push((slot.id, node));
            }
        }
        nodes
    }

    pub fn managers(&self) -> Vec<ManagerRef> {
        self.slots.borrow().iter().filter_map(|slot| slot.manager()).collect()
    }

    /// The first manager, whose level-wide settings hold.
    pub fn primary_manager(&self) -> Option<ManagerRef> {
        self.slots.borrow().iter().find_map(|slot| slot.manager())
    }

    pub fn of_manager(&self, manager: InstanceId) -> Option<PlayerId> {
        let has =
            |slot: &Rc<PlayerSlot>| slot.manager.borrow().iter().any(|own| own.id() == manager);
        self.slots.borrow().iter().position(has)
    }

    /// The slot of the player that `node` is or lies under.
    pub fn containing(&self, node: &Gd<Node>) -> Option<Rc<PlayerSlot>> {
        self.slots()
            .into_iter()
            .find(|slot| slot.node().is_some_and(|own| tree::contains(&own, node)))
    }

    /// Gives `manager` a slot: that of one who has gone, so that its life goes on, or a new one.
    pub fn add_manager(&self, manager: &ManagerRef) {
        if self.of_manager(manager.id()).is_some() {
            return;
        }
        let is_vacant =
            |slot: &Rc<PlayerSlot>| slot.manager().is_none_or(|own| tree::is_gone(&own.node));
        let slot = self.slots().into_iter().find(is_vacant).unwrap_or_else(|| {
            let mut slots = self.slots.borrow_mut();
            let slot = Rc::new(PlayerSlot { id: slots.len(), ..PlayerSlot::default() });
            slots.push(slot.clone());
            slot
        });
        slot.manager.replace(Some(manager.clone()));
    }

    pub fn remove_manager(&self, id: PlayerId) {
        if let Some(slot) = self.slot(id) {
            drop((slot.manager.take(), slot.player.take()));
        }
    }

    /// Finds a player for each manager that has none, or that has been given another.
    pub(super) fn find(&self, search: Search) -> Vec<Found> {
        let (Some(root), slots) = (self.root.in_tree(), self.slots()) else { return Vec::new() };
        let managed = slots.iter().filter_map(|slot| {
            let manager = slot.manager().filter(|manager| manager.in_tree().is_some())?;
            Some((appointed_player(&manager), slot, manager))
        });
        let mut managed: Vec<_> = managed.collect();
        // A manager that says who its player is chooses before one that has to search.
        managed.sort_by_key(|(appointed, ..)| appointed.is_none());
        let mut found = Vec::new();
        for (appointed, slot, manager) in managed {
            let current = slot.node();
            if current.is_some() && (appointed.is_none() || appointed == current) {
                continue;
            }
            let others = slots.iter().filter(|other| other.id != slot.id && other.is_occupied());
            let taken: Vec<_> = others.filter_map(|other| Some(other.player()?.id())).collect();
            let services = &self.run.services;
            let Some(node) = find_player(&services.levels, &manager, &root, search, &taken) else {
                continue;
            };
            let is_first = slot.player().is_none();
            if slot.player().is_none_or(|old| old.id() != node.instance_id()) {
                slot.start.set(slot.start.get().or(Some(node.get_global_position())));
                let player = Player::new(node.clone(), services.areas.clone());
                slot.player.replace(Some(Rc::new(player)));
            }
            found.push(Found {
                id: slot.id,
                node,
                is_first,
                move_pending: slot.move_pending.take(),
            });
        }
        found
    }

    /// Reads each manager's settings, and hands them to the rules.
    pub(super) fn refresh(&self) {
        let (slots, checkpoint) = (self.slots(), self.checkpoints.active_spawn_info());
        let has_players = slots.iter().any(|slot| slot.node().is_some());
        let life_rules = |slot: &Rc<PlayerSlot>| {
            if let Some(manager) = slot.manager().as_ref().and_then(|manager| manager.alive()) {
                slot.settings.set(manager.player_settings());
            }
            let mut life = slot.settings.get().life;
            if let Some(checkpoint) = &checkpoint {
                life = life.overridden(checkpoint.respawn_delay, checkpoint.grace_time);
            }
            // With no player at all the rules still run, so that a reload can bring one back.
            (if has_players { slot.is_occupied() } else { slot.id == 0 }).then_some(life)
        };
        let lives: Vec<_> = slots.iter().map(life_rules).collect();
        self.run.change(|run| {
            while run.player_count() < lives.len() {
                run.add_life();
            }
            for id in 0..run.player_count() {
                run.set_life_rules(id, lives.get(id).copied().flatten());
            }
        });
    }

    /// Warns each manager that has no player. A player who was freed while down does not count.
    pub(super) fn warn_of_missing(&self) {
        let slots = self.slots();
        for slot in slots.iter().filter(|slot| !self.is_down(slot.id)) {
            let is_missing = slot.player().is_none_or(|player| !player.id().lookup_validity());
            let manager = slot.manager().filter(|_| is_missing);
            let Some(manager) = manager.and_then(|manager| manager.node.in_tree()) else {
                continue;
            };
            let advice = if slots.iter().any(|other| other.is_occupied()) {
                "This manager has no player of its own: each one has another manager already. \
                Set its Player, or remove it."
            } else {
                find::advice(&manager)
            };
            self.run.warn_once(&manager, advice);
        }
    }

    /// Puts a player where it is going to begin, for the root's `_ready` to find it there.
    pub(super) fn move_ahead(&self, id: PlayerId, mut player: Gd<Node2D>, to: Vector2) {
        let from = player.get_global_position();
        player.set_global_position(to);
        if let Some(slot) = self.slot(id) {
            slot.place_in_ready.set(Some(to));
        }
        self.moves_ahead.borrow_mut().push(MoveAhead { player, from, to });
    }

    /// Takes that back unless the game has moved the player since, so that the level's own start is known.
    pub(super) fn undo_moves_ahead(&self) {
        for MoveAhead { player, from, to } in self.moves_ahead.take() {
            if let Some(mut player) = player.in_tree()
                && player.get_global_position().distance_to(to) < 0.01
            {
                player.set_global_position(from);
            }
        }
    }

    /// Takes where each player stands as its start. One who was not rebuilt with the level keeps
    /// the start that it had `before`.
    pub(super) fn note_starts(&self, before: &[(InstanceId, Option<Vector2>)]) {
        for slot in self.slots() {
            let player = slot.player();
            let is_same = |(id, _): &&(InstanceId, _)| player.iter().any(|own| own.id() == *id);
            if let Some((_, start)) = before.iter().find(is_same) {
                slot.start.set(*start);
            } else if player.and_then(|player| player.pending_move()).is_none() {
                slot.start.set(slot.position());
            }
        }
    }

    /// Makes a door's `place` the level's start.
    pub(super) fn start_at_door(&self, place: Vector2) {
        self.door_start.set(Some(place));
        for slot in self.slots() {
            slot.start.set(Some(place));
        }
    }

    pub(super) fn starts(&self) -> Vec<(InstanceId, Option<Vector2>)> {
        let start = |slot: &Rc<PlayerSlot>| Some((slot.player()?.id(), slot.start.get()));
        self.slots().iter().filter_map(start).collect()
    }

    /// A game often adds a level, then moves the player to an entrance. That is the level's start.
    pub(super) fn follow_entrances(&self) {
        for slot in self.slots() {
            let (Some(player), Some(now)) = (slot.player(), slot.position()) else { continue };
            let left_at = player.pending_move().or(slot.start.get());
            if left_at.is_some_and(|left_at| now.distance_to(left_at) > STRIDE) {
                slot.start.set(Some(now));
                player.cancel_move();
            }
        }
    }

    /// Passes on a game's report, unless it comes from an area at the place that the player left.
    pub fn report<R: Default>(&self, id: PlayerId, report: impl FnOnce(&mut Run) -> R) -> R {
        let player = self.slot(id).and_then(|slot| slot.player());
        let is_stale = player.is_some_and(|player| player.has_stale_overlaps());
        if is_stale && self.run.services.physics.in_callback() {
            return R::default();
        }
        self.run.change(report)
    }

    /// Emits a signal on every manager.
    pub(super) fn emit_all(&self, signal: &ManagerSignal) {
        for slot in self.slots() {
            self.emit(slot.id, signal);
        }
    }

    /// What listens to the managers' `settled`.
    pub(super) fn settled_listener(&self) -> SettledListener {
        let listeners = self
            .managers()
            .into_iter()
            .filter_map(|manager| Some(manager.alive()?.settled_listener()));
        listeners.max().unwrap_or(SettledListener::None)
    }

    /// Emits a signal on one player's manager.
    pub(super) fn emit(&self, id: PlayerId, signal: &ManagerSignal) {
        let manager = self.slot(id).and_then(|slot| slot.manager());
        if let Some(manager) = manager.as_ref().and_then(|manager| manager.alive()) {
            manager.emit(signal);
        }
    }

    /// Prints a warning about the primary manager, unless it was printed before.
    pub fn warn_once(&self, text: impl Display) {
        if let Some(manager) = self.primary_manager() {
            self.run.warn_once(&manager.node, text);
        }
    }

    /// The players as far as they can be found before the level's `_ready`. A script may yet name others.
    pub(super) fn likely(&self) -> Vec<(PlayerId, Gd<Node2D>)> {
        let mut players = Vec::new();
        let mut taken = Vec::new();
        for slot in self.slots() {
            let Some(manager) = slot.manager() else { continue };
            if let Some(player) =
                find_player(&self.run.services.levels, &manager, &self.root, Search::Full, &taken)
            {
                taken.push(player.instance_id());
                players.push((slot.id, player));
            }
        }
        players
    }

    /// Runs `restore`, which sets the world back, and leaves each player at its spawn in that world.
    pub(super) fn stay_through(&self, restore: impl FnOnce()) {
        let mut before = Vec::new();
        for slot in self.slots() {
            before.push((slot.position(), self.spawn_position(slot.id), slot));
        }
        for player in self.all() {
            player.restore_parent();
        }
        restore();
        for (position, spawn, slot) in before {
            let Some(player) = slot.player() else { continue };
            player.forget_ground();
            if self.is_down(slot.id) {
                continue;
            }
            // The checkpoint may ride a platform that has just been set back, or the player may.
            let was_at_spawn = position.is_some_and(|position| position.distance_to(spawn) < 1.0);
            if slot.position() != position
                || (was_at_spawn && self.spawn_position(slot.id) != spawn)
            {
                self.finish_move(slot.id);
            }
            if let Some(place) = slot.position()
                && let Some(free) = player.free_place(place, &self.partners(slot.id))
            {
                player.finish_move(free, &[]);
            }
        }
    }

    pub fn is_down(&self, id: PlayerId) -> bool {
        self.run.read(|run| run.state(id) == State::Respawning)
    }

    /// Where this player would respawn in this room.
    pub fn spawn_position(&self, id: PlayerId) -> Vector2 {
        let first_start =
            || self.run.read(|run| run.progress().first_start(id)).map(Vector2::from_array);
        self.checkpoints
            .spawn_here()
            .or_else(first_start)
            .or_else(|| self.slot(id)?.start.get())
            .unwrap_or_default()
    }

    fn destination(&self, slot: &PlayerSlot) -> Vector2 {
        match (self.run.read(|run| run.destination(slot.id)), slot.start.get()) {
            (Destination::Point(point), _) => Vector2::from_array(point),
            (Destination::Start, Some(start)) => start,
            (Destination::SafeGround, Some(start)) => slot
                .player()
                .and_then(|player| player.safe_ground(Trigger::is_hazard))
                .or(slot.last_placed.get())
                .unwrap_or(start),
            _ => self.spawn_position(slot.id),
        }
    }

    /// The part of a move that can be done at any moment.
    pub(super) fn begin_move(&self, id: PlayerId) {
        if let Some(slot) = self.slot(id)
            && let Some(player) = slot.player()
        {
            player.begin_move(self.destination(&slot), &self.partners(id));
        }
    }

    /// The rest of a move. It needs [`Context::Safe`].
    pub(super) fn finish_move(&self, id: PlayerId) {
        let Some(slot) = self.slot(id) else { return };
        let Some(player) = slot.player().filter(|player| player.node().is_some()) else {
            return slot.move_pending.set(true);
        };
        let place = self.destination(&slot);
        if self.run.read(|run| run.destination(id)) != Destination::SafeGround {
            slot.last_placed.set(Some(place));
        }
        self.run.change(|run| run.placed(id));
        player.finish_move(place, &self.partners(id));
    }

    fn partners(&self, id: PlayerId) -> Vec<Gd<Node2D>> {
        self.slots().iter().filter(|slot| slot.id != id).filter_map(|slot| slot.node()).collect()
    }

    /// Holds, resumes and blinks the players as their lives stand.
    pub(super) fn sync(&self, context: Context) {
        for slot in self.slots() {
            let (Some(player), settings) = (slot.player(), slot.settings.get()) else { continue };
            let frozen = settings.freeze_player && self.is_down(slot.id);
            let (held, grace_left) = self.run.read(|run| {
                let blinks = settings.blink_during_grace && run.in_grace(slot.id);
                (frozen || run.is_held(), blinks.then(|| run.time_left(slot.id)))
            });
            let managed = slot.manager().is_some();
            if held && managed {
                player.hold(context);
            } else {
                player.resume(context);
            }
            player.set_blinking(grace_left.filter(|_| managed));
        }
    }

    /// Leaves no player held or dim.
    pub(super) fn release(&self, context: Context) {
        for player in self.all() {
            player.resume(context);
            player.set_blinking(None);
        }
    }
}

/// The player that `manager` names or is a child of.
pub fn appointed_player(manager: &ManagerRef) -> Option<Gd<Node2D>> {
    manager.alive()?.named_player().or_else(|| find::parent_body(&manager.node))
}

/// The player that `manager` would serve in the level at `root`, other than those `taken`.
pub fn find_player(
    levels: &Levels,
    manager: &ManagerRef,
    root: &Gd<Node>,
    search: Search,
    taken: &[InstanceId],
) -> Option<Gd<Node2D>> {
    let is_free = |node: &Gd<Node2D>| !taken.contains(&node.instance_id_unchecked());
    if let Some(player) = appointed_player(manager) {
        return Some(player).filter(is_free);
    }
    // A game that swaps levels under a main scene may keep its player there, or in an autoload.
    let in_no_level = |node: &Gd<Node2D>| is_free(node) && levels.containing(node).is_none();
    let in_main_scene = || find::search(&manager.node, &tree::top(root)?, search, in_no_level);
    let in_autoload = || find::in_groups().into_iter().filter(is_free).find(tree::in_autoload);
    find::search(&manager.node.alive()?, root, search, is_free)
        .or_else(in_main_scene)
        .or_else(in_autoload)
}
