//! Checkpoints in a scene with no manager. They light and signal, and nothing more.

use std::cell::RefCell;

use checkpoints_core::Contacts;

use super::Session;
use crate::level::token;
use crate::player::{FallLimits, Player, find};

/// The nodes in the group `player`, while there are checkpoints and no level.
#[derive(Default)]
pub struct UnmanagedPlayers(RefCell<Vec<UnmanagedPlayer>>);

struct UnmanagedPlayer {
    player: Player,
    /// The checkpoints that it is in, so that each is activated only as it enters.
    contacts: Contacts,
}

impl UnmanagedPlayers {
    /// Lights the checkpoints that a player has entered on this tick.
    pub fn tick(&self, session: &Session, delta: f64) {
        // The list is out of its cell while the game's handlers run, and is dropped once a level begins.
        let mut known = self.0.take();
        if !session.services.levels.open().is_empty() || session.checkpoints.borrow().is_empty() {
            return;
        }

        let mut players = Vec::new();
        for node in find::in_groups() {
            let id = node.instance_id_unchecked();
            players.push(match known.iter().position(|known| known.player.id() == id) {
                Some(index) => known.swap_remove(index),
                None => UnmanagedPlayer {
                    player: Player::new(node, session.services.areas.clone()),
                    contacts: Contacts::default(),
                },
            });
        }

        for player in &mut players {
            player.touch_checkpoints(session, delta);
            player.contacts.advance();
        }
        self.0.replace(players);
    }
}

impl UnmanagedPlayer {
    fn touch_checkpoints(&mut self, session: &Session, delta: f64) {
        let Some(sensed) = self.player.sense(delta, FallLimits::default()) else { return };
        for contact in sensed.contacts {
            let area = contact.area.instance_id_unchecked();
            let Some(checkpoint) = session.checkpoints.borrow().get(&area).cloned() else {
                continue;
            };
            if let Some(checkpoint) = checkpoint.alive()
                && checkpoint.is_enabled()
                && self.contacts.enter(token(area))
            {
                checkpoint.activate_alone();
            }
        }
    }
}
