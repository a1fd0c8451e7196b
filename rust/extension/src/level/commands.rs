//! The commands that need more than the rules: a node turned into an id, or a player into a seat.

use checkpoints_core::Run;
use godot::prelude::*;

use super::Level;
use crate::engine::message::{name_of, warn_once};
use crate::nodes::Checkpoint;

impl Level {
    /// Reaches `checkpoint` for `player`, or for the first player who can. Tells whether it did.
    pub fn activate(&self, checkpoint: &Gd<Checkpoint>, player: Option<&Gd<Node>>) -> bool {
        let seats = match player.map(|node| (node, self.seat_of_player(node))) {
            None => 0..self.chairs().len(),
            Some((_, Some(seat))) => seat..seat + 1,
            Some((node, None)) => {
                warn_once(
                    checkpoint,
                    format_args!(
                        "activate() was given {}, which is not a \
                    player. Pass the player, or nothing.",
                        name_of(node)
                    ),
                );
                return false;
            }
        };
        let touch = self.touch_of(checkpoint).filter(|_| checkpoint.bind().is_enabled());
        let Some(touch) = touch else { return false };
        let effects = seats
            .into_iter()
            .find_map(|seat| self.report(seat, |it| it.activate(seat, touch.clone())));
        effects.map(|effects| self.command(|_| effects)).is_some()
    }

    /// Makes `checkpoint` usable again.
    pub fn reset(&self, checkpoint: &Gd<Checkpoint>) {
        if let Some(id) = self.id_of(checkpoint) {
            self.command(|run| run.reset(id));
        }
    }

    /// Whether `checkpoint` was reached.
    pub fn has_reached(&self, checkpoint: &Gd<Checkpoint>) -> bool {
        self.id_of(checkpoint)
            .is_some_and(|id| self.ask(|run| run.progress().route().has_reached(&id)))
    }

    /// Respawns every player at once, so that the world goes back too.
    pub fn respawn_all(&self) {
        self.command(Run::respawn_all);
    }

    /// Finishes the level.
    pub fn complete(&self) {
        self.note_completion();
        self.command(Run::complete);
    }
}
