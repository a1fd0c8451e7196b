//! What a level does first, once its nodes are ready.

use crate::{Effect, Point, Reached, Run, Scope};

/// The effects with which a level opens.
#[derive(Clone, Debug, Default)]
pub struct Opening(Vec<Effect>);

/// How the players have come into a level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Entrance {
    /// It was reloaded under them.
    Reload,
    /// Through a door, to this place if the level has one for them.
    Door(Option<Point>),
    /// The game has changed to it.
    SceneChange,
}

impl Opening {
    /// An opening that begins with `effects`, which come from loading or continuing the progress.
    pub fn new(effects: Vec<Effect>) -> Self {
        Self(effects)
    }

    /// Debug mode's start at a position. Nothing is announced, since nobody has played yet.
    pub fn at_position(run: &mut Run, position: Point) -> Self {
        let mut effects = run.move_players(position);
        effects.extend(run.add_temporary(0, position));
        Self::unannounced(effects)
    }

    /// Debug mode's start at the last checkpoint of `route`.
    pub fn at_checkpoint(run: &mut Run, route: Vec<Reached>) -> Self {
        Self::unannounced(run.warp(route))
    }

    /// Adds how the players have come. A door's place wins over the checkpoint's.
    pub fn enter(&mut self, run: &mut Run, entrance: Entrance) {
        if let Entrance::Door(Some(place)) = entrance {
            self.0.retain(|effect| !matches!(effect, Effect::Place(_)));
            // In front, so that the players are in place for all the other effects.
            self.0.splice(..0, run.move_players(place));
        }

        let is_new_room = match entrance {
            Entrance::Reload => false,
            Entrance::Door(_) => true,
            // Only in a game of rooms is another scene another room.
            Entrance::SceneChange => run.progress().worlds().scope() == Scope::Game,
        };
        if let Entrance::Door(_) = entrance {
            self.0.push(Effect::Arrived);
        }
        if is_new_room {
            self.0.push(Effect::RoomEntered);
        }
    }

    /// Whether the players begin elsewhere than where the scene has them.
    pub fn moves_players(&self) -> bool {
        self.0.iter().any(|effect| matches!(effect, Effect::Place(_)))
    }

    /// The effects, in order.
    pub fn into_effects(self) -> Vec<Effect> {
        self.0
    }

    /// An opening of `effects`, without those that tell the game of a checkpoint or a respawn.
    fn unannounced(mut effects: Vec<Effect>) -> Self {
        effects.retain(|effect| !matches!(effect, Effect::Reached(_) | Effect::Respawned(_)));
        Self(effects)
    }
}
