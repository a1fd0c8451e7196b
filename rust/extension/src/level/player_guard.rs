//! Keeping the players in their places while recorded values are set.
//!
//! A setter may send a player to the start, as that of a count of lives does. That is no death, so
//! the player is put back.

use std::cell::{Cell, RefCell};

use godot::prelude::*;

use crate::engine::{Held, same};
use crate::player::body;

/// Knows a level's players, and whether the game's setters are being called.
#[derive(Default)]
pub struct PlayerGuard {
    players: RefCell<Vec<Gd<Node2D>>>,
    is_setting_values: Cell<bool>,
}

/// Where a player stood before the values were set.
struct PlayerPlace {
    player: Gd<Node2D>,
    parent: Option<Gd<Node>>,
    /// Relative to `parent`.
    position: Vector2,
}

impl PlayerGuard {
    /// Guards `player` from now on.
    pub fn add(&self, player: &Gd<Node2D>) {
        let mut players = self.players.borrow_mut();
        players.retain(|other| other.is_instance_valid() && !same(other, player));
        players.push(player.clone());
    }

    /// Whether the game's setters are being called with recorded values.
    pub fn is_setting_values(&self) -> bool {
        self.is_setting_values.get()
    }

    /// Runs `set_values`, then puts back each player that it has moved.
    pub fn run<R>(&self, set_values: impl FnOnce() -> R) -> R {
        let places = self.places();

        self.is_setting_values.set(true);
        let result = set_values();
        self.is_setting_values.set(false);

        for place in places {
            place.restore();
        }
        result
    }

    fn places(&self) -> Vec<PlayerPlace> {
        let mut places = Vec::new();
        for player in self.players.borrow().iter().filter_map(Held::in_tree) {
            let parent = player.get_parent();
            let position = player.get_position();
            places.push(PlayerPlace { player, parent, position });
        }
        places
    }
}

impl PlayerPlace {
    fn restore(self) {
        let Some(mut player) = self.player.in_tree() else { return };
        // Under another parent, the old position would be another place.
        if player.get_position() != self.position && self.parent.alive() == player.get_parent() {
            body::without_physics_sync(&self.player, || player.set_position(self.position));
        }
    }
}
