//! One player's place in a level: its manager, its node, and where it starts.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use checkpoints_core::PlayerId;
use godot::prelude::*;

use super::{ManagerRef, PlayerSettings};
use crate::engine::tree;
use crate::player::{Player, SensedAreas};

/// The nodes of one [`PlayerId`]. It outlives both, so that a life goes on when they are replaced.
#[derive(Default)]
pub struct PlayerSlot {
    pub id: PlayerId,
    manager: RefCell<Option<ManagerRef>>,
    player: RefCell<Option<Rc<Player>>>,
    /// The manager's, as they were last read.
    pub settings: Cell<PlayerSettings>,
    /// Where the player stood when the level began.
    pub start: Cell<Option<Vector2>>,
    /// Where the root's `_ready` found it, if that was elsewhere. A game may keep that as its own start.
    pub place_in_ready: Cell<Option<Vector2>>,
    /// Where the last respawn, load or door put it.
    pub(super) last_placed: Cell<Option<Vector2>>,
    /// A move was due while there was no player.
    pub(super) move_pending: Cell<bool>,
}

/// Where a player started, kept for the level's next instance in case the player outlives this one.
pub struct PlayerStart {
    pub player: InstanceId,
    pub place: Option<Vector2>,
}

impl PlayerSlot {
    pub(super) fn new(id: PlayerId) -> Self {
        Self { id, ..Self::default() }
    }

    /// The manager, unless it was freed.
    pub fn manager(&self) -> Option<ManagerRef> {
        self.manager.borrow().clone().filter(|manager| manager.alive().is_some())
    }

    /// The player that was found last. Its node may be gone.
    pub fn player(&self) -> Option<Rc<Player>> {
        self.player.borrow().clone()
    }

    /// The player's node, if it is in the tree.
    pub fn node(&self) -> Option<Gd<Node2D>> {
        self.player()?.node()
    }

    /// The player's global position, if it is in the tree.
    pub fn position(&self) -> Option<Vector2> {
        self.node().map(|node| node.get_global_position())
    }

    /// Whether both its manager and its player are in the tree.
    pub(super) fn is_occupied(&self) -> bool {
        self.manager().is_some_and(|manager| manager.in_tree().is_some()) && self.node().is_some()
    }

    /// Whether its manager is gone, so that another may take it.
    pub(super) fn is_vacant(&self) -> bool {
        self.manager().is_none_or(|manager| tree::is_gone(&manager.node))
    }

    pub(super) fn has_manager(&self, manager: InstanceId) -> bool {
        self.manager.borrow().as_ref().is_some_and(|own| own.id() == manager)
    }

    pub(super) fn set_manager(&self, manager: ManagerRef) {
        self.manager.replace(Some(manager));
    }

    /// Makes `node` the player, unless it is already. The first one's position is the start.
    pub(super) fn set_player(&self, node: &Gd<Node2D>, areas: &SensedAreas) {
        if self.player().is_some_and(|old| old.id() == node.instance_id()) {
            return;
        }
        if self.start.get().is_none() {
            self.start.set(Some(node.get_global_position()));
        }
        self.player.replace(Some(Rc::new(Player::new(node.clone(), areas.clone()))));
    }

    /// Lets go of the manager and the player.
    pub(super) fn vacate(&self) {
        // Dropping a player resumes it, which can run the game's code. So the manager goes first.
        self.manager.take();
        self.player.take();
    }
}
