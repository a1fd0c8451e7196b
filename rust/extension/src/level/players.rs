//! A level's managers and their players.

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::rc::Rc;

use checkpoints_core::{Destination, PlayerId, Run, State};
use godot::prelude::*;

use super::checkpoints::Checkpoints;
use super::player_search::{appointed_player, find_player};
use super::player_slot::{PlayerSlot, PlayerStart};
use super::{ManagerRef, ManagerSignal, RunHandle, SettledListener, Trigger};
use crate::engine::{Held, tree};
use crate::player::find::{self, Search};
use crate::player::{Context, Player};

/// Pixels that a player may move by itself in the frame in which its level begins.
const STRIDE: f32 = 32.0;

/// A level's slots, in the order of their ids.
pub struct Players {
    root: Gd<Node>,
    run: RunHandle,
    checkpoints: Rc<Checkpoints>,
    slots: RefCell<Vec<Rc<PlayerSlot>>>,
    /// Where they came in, if that was by a door. A reload keeps it.
    pub(super) door_start: Cell<Option<Vector2>>,
}

/// What [`Players::find`] found for one manager.
pub(super) struct Found {
    pub id: PlayerId,
    pub node: Gd<Node2D>,
    /// Whether a move was due while there was no player.
    pub move_pending: bool,
    /// Whether the manager has had none before.
    pub is_first: bool,
}

/// A slot whose manager is in the tree, and may need a player.
struct Seeker<'a> {
    slot: &'a PlayerSlot,
    manager: ManagerRef,
    /// The player that the manager names or is a child of.
    appointed: Option<Gd<Node2D>>,
}

/// How a player stood before the world was set back.
struct BeforeRestore {
    slot: Rc<PlayerSlot>,
    position: Option<Vector2>,
    spawn: Vector2,
}

impl Players {
    pub(super) fn new(root: Gd<Node>, run: RunHandle, checkpoints: Rc<Checkpoints>) -> Self {
        Self { root, run, checkpoints, slots: RefCell::default(), door_start: Cell::default() }
    }

    /// A copy of the list, which the game's code may change while the caller goes through it.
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

    /// The id of the player that this manager serves.
    pub fn of_manager(&self, manager: InstanceId) -> Option<PlayerId> {
        self.slots.borrow().iter().position(|slot| slot.has_manager(manager))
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
        let slot = match self.slots().into_iter().find(|slot| slot.is_vacant()) {
            Some(vacant) => vacant,
            None => self.add_slot(),
        };
        slot.set_manager(manager.clone());
    }

    fn add_slot(&self) -> Rc<PlayerSlot> {
        let mut slots = self.slots.borrow_mut();
        let slot = Rc::new(PlayerSlot::new(slots.len()));
        slots.push(slot.clone());
        slot
    }

    pub fn remove_manager(&self, id: PlayerId) {
        if let Some(slot) = self.slot(id) {
            slot.vacate();
        }
    }

    /// Finds a player for each manager that has none, or that has been given another.
    pub(super) fn find(&self, search: Search) -> Vec<Found> {
        let Some(root) = self.root.in_tree() else { return Vec::new() };
        let services = &self.run.services;
        let slots = self.slots();

        let mut found = Vec::new();
        for Seeker { slot, manager, appointed } in seekers(&slots) {
            let current = slot.node();
            let keeps_player = current.is_some() && (appointed.is_none() || appointed == current);
            if keeps_player {
                continue;
            }
            let taken = players_of_others(&slots, slot.id);
            let Some(node) = find_player(&services.levels, &manager, &root, search, &taken) else {
                continue;
            };

            let is_first = slot.player().is_none();
            slot.set_player(&node, &services.areas);
            let move_pending = slot.move_pending.take();
            found.push(Found { id: slot.id, node, is_first, move_pending });
        }
        found
    }

    /// Reads each manager's settings, and hands them to the rules.
    pub(super) fn refresh(&self) {
        let slots = self.slots();
        let checkpoint = self.checkpoints.active_spawn_info();
        let has_players = slots.iter().any(|slot| slot.node().is_some());

        let mut lives = Vec::with_capacity(slots.len());
        for slot in &slots {
            if let Some(manager) = slot.manager()
                && let Some(manager) = manager.alive()
            {
                slot.settings.set(manager.player_settings());
            }
            let mut life = slot.settings.get().life;
            if let Some(checkpoint) = &checkpoint {
                life = life.overridden(checkpoint.respawn_delay, checkpoint.grace_time);
            }
            // With no player at all the rules still run, so that a reload can bring one back.
            let takes_part = if has_players { slot.is_occupied() } else { slot.id == 0 };
            lives.push(takes_part.then_some(life));
        }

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
        for slot in &slots {
            if self.is_down(slot.id)
                || slot.player().is_some_and(|player| player.id().lookup_validity())
            {
                continue;
            }
            let Some(manager) = slot.manager().and_then(|manager| manager.node.in_tree()) else {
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

    /// Takes where each player stands as its start. One who was not rebuilt with the level keeps
    /// the start that it had `before`.
    pub(super) fn note_starts(&self, before: &[PlayerStart]) {
        for slot in self.slots() {
            let Some(player) = slot.player() else {
                slot.start.set(None);
                continue;
            };
            if let Some(start) = before.iter().find(|start| start.player == player.id()) {
                slot.start.set(start.place);
            } else if player.pending_move().is_none() {
                // One who is being moved has left its start already.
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

    /// Where each player started, for [`Players::note_starts`] in the level's next instance.
    pub(super) fn starts(&self) -> Vec<PlayerStart> {
        let mut starts = Vec::new();
        for slot in self.slots() {
            if let Some(player) = slot.player() {
                starts.push(PlayerStart { player: player.id(), place: slot.start.get() });
            }
        }
        starts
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
        let mut strongest = SettledListener::None;
        for manager in self.managers() {
            if let Some(manager) = manager.alive() {
                strongest = strongest.max(manager.settled_listener());
            }
        }
        strongest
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
            let position = slot.position();
            let spawn = self.spawn_position(slot.id);
            before.push(BeforeRestore { slot, position, spawn });
        }
        for player in self.all() {
            player.restore_parent();
        }
        restore();

        for BeforeRestore { slot, position, spawn } in before {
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
            // A crate or an enemy may have been set back onto the spawn.
            if let Some(place) = slot.position()
                && let Some(free) = player.free_place(place, &self.partners(slot.id))
            {
                player.finish_move(free, &[]);
            }
        }
    }

    /// Whether this player has died, and waits for its respawn.
    pub fn is_down(&self, id: PlayerId) -> bool {
        self.run.read(|run| run.state(id) == State::Respawning)
    }

    /// Where this player would respawn in this room.
    pub fn spawn_position(&self, id: PlayerId) -> Vector2 {
        if let Some(spawn) = self.checkpoints.spawn_here() {
            return spawn;
        }
        if let Some(first_start) = self.run.read(|run| run.progress().first_start(id)) {
            return Vector2::from_array(first_start);
        }
        self.slot(id).and_then(|slot| slot.start.get()).unwrap_or_default()
    }

    /// Where the move that the rules have ordered for this player leads.
    fn destination(&self, slot: &PlayerSlot) -> Vector2 {
        let destination = self.run.read(|run| run.destination(slot.id));
        match (destination, slot.start.get()) {
            (Destination::Point(point), _) => Vector2::from_array(point),
            (Destination::Start, Some(start)) => start,
            (Destination::SafeGround, Some(start)) => {
                let ground =
                    slot.player().and_then(|player| player.safe_ground(Trigger::is_hazard));
                ground.or(slot.last_placed.get()).unwrap_or(start)
            }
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
            // The move is made when a player is found.
            slot.move_pending.set(true);
            return;
        };
        let place = self.destination(&slot);
        if self.run.read(|run| run.destination(id)) != Destination::SafeGround {
            slot.last_placed.set(Some(place));
        }
        self.run.change(|run| run.placed(id));
        player.finish_move(place, &self.partners(id));
    }

    /// The other players that are in the tree.
    fn partners(&self, id: PlayerId) -> Vec<Gd<Node2D>> {
        self.slots().iter().filter(|slot| slot.id != id).filter_map(|slot| slot.node()).collect()
    }

    /// Has each player stand still or move, and blink or not, to match the run's state.
    pub(super) fn sync(&self, context: Context) {
        for slot in self.slots() {
            let Some(player) = slot.player() else { continue };
            let settings = slot.settings.get();
            // Once its manager is gone, nothing would ever let a player go again.
            let has_manager = slot.manager().is_some();

            let is_held_while_down = settings.freeze_player && self.is_down(slot.id);
            let is_held_for_door_or_teleport = self.run.read(Run::holds_players);
            let is_held = has_manager && (is_held_while_down || is_held_for_door_or_teleport);
            let blinks = has_manager
                && settings.blink_during_grace
                && self.run.read(|run| run.in_grace(slot.id));
            let grace_left =
                if blinks { Some(self.run.read(|run| run.time_left(slot.id))) } else { None };

            if is_held {
                player.hold(context);
            } else {
                player.resume(context);
            }
            player.set_blinking(grace_left);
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

/// The slots whose managers are in the tree, in the order in which they choose their players.
fn seekers(slots: &[Rc<PlayerSlot>]) -> Vec<Seeker<'_>> {
    let mut seekers = Vec::new();
    for slot in slots {
        if let Some(manager) = slot.manager()
            && manager.in_tree().is_some()
        {
            seekers.push(Seeker { slot, appointed: appointed_player(&manager), manager });
        }
    }
    // A manager that says who its player is chooses before one that has to search.
    seekers.sort_by_key(|seeker| seeker.appointed.is_none());
    seekers
}

/// The players that have a manager in another slot than `own`.
fn players_of_others(slots: &[Rc<PlayerSlot>], own: PlayerId) -> Vec<InstanceId> {
    let mut players = Vec::new();
    for slot in slots {
        if slot.id != own
            && slot.is_occupied()
            && let Some(player) = slot.player()
        {
            players.push(player.id());
        }
    }
    players
}
