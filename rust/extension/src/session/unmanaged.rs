//! Checkpoints in a scene with no manager. They light and signal, and nothing more.

use std::cell::RefCell;

use checkpoints_core::Contacts;
use godot::prelude::*;

use super::Session;
use crate::level::token;
use crate::player::{FallLimits, Player, find};

/// The nodes in the group `player`, while there are checkpoints and no level.
#[derive(Default)]
pub struct UnmanagedPlayers(RefCell<Vec<(Player, Contacts)>>);

impl UnmanagedPlayers {
    pub fn tick(&self, session: &Session, delta: f64) {
        let mut known = self.0.take();
        if !session.services.levels.open().is_empty() || session.checkpoints.borrow().is_empty() {
            return;
        }
        let player_of = |node: Gd<Node2D>| match known
            .iter()
            .position(|(player, _)| player.id() == node.instance_id_unchecked())
        {
            Some(index) => known.swap_remove(index),
            None => (Player::new(node, session.services.areas.clone()), Contacts::default()),
        };
        let mut players: Vec<_> = find::in_groups().into_iter().map(player_of).collect();
        for (player, contacts) in &mut players {
            let sensed = player.sense(delta, FallLimits::default());
            for contact in sensed.into_iter().flat_map(|sensed| sensed.contacts) {
                let area = contact.area.instance_id_unchecked();
                let checkpoint = session.checkpoints.borrow().get(&area).cloned();
                if let Some(checkpoint) =
                    checkpoint.as_ref().and_then(|checkpoint| checkpoint.alive())
                    && checkpoint.is_enabled()
                    && contacts.enter(token(area))
                {
                    checkpoint.activate_alone();
                }
            }
            contacts.advance();
        }
        self.0.replace(players);
    }
}
