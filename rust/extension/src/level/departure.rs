//! How the players left the last room, for a door that keeps their motion.

use checkpoints_core::doorway::{Bounds, Crossing, WayBack};
use checkpoints_core::{Id, PlayerId};
use godot::prelude::*;

use super::DoorInfo;
use crate::engine::Held;
use crate::player::motion::{self, Facing};
use crate::player::{Contact, body};

/// It outlives the room, since only the door arrived at says whether it is wanted.
#[derive(Clone)]
pub struct Departure {
    crossing: Crossing,
    /// The global position of the player who entered the door.
    position: Vector2,
    /// That player's. A partner gets it too, or it would drop straight back through a door in the floor.
    velocity: Vector2,
    facings: Vec<(PlayerId, Facing)>,
}

/// A door that the players were put down in, and may fall back through.
#[derive(Clone)]
pub struct EntryDoor {
    pub id: Id,
    pub way_back: WayBack,
}

impl Departure {
    /// Notes how `leader` leaves, by a `contact` with a door or else by the game's call.
    pub fn new(
        leader: &Gd<Node2D>,
        contact: Option<&Contact>,
        players: &[(PlayerId, Gd<Node2D>)],
    ) -> Self {
        let mut velocity = motion::velocity(leader);
        let mut direction = velocity;
        let mut door = None;
        if let Some(contact) = contact {
            velocity = contact.velocity;
            // A player whom a script moves has no velocity.
            direction = if velocity == Vector2::ZERO { contact.step } else { velocity };
            door = contact.area.alive().map(|area| bounds(&area.upcast()));
        }

        let mut facings = Vec::new();
        for (id, player) in players {
            facings.push((*id, Facing::of(player)));
        }
        Self {
            crossing: Crossing { door, player: bounds(leader), direction: direction.to_array() },
            position: leader.get_global_position(),
            velocity,
            facings,
        }
    }

    /// Where the players come out of `door`.
    pub fn place_at(&self, door: &DoorInfo) -> Vector2 {
        let Some(area) = door.node.in_tree() else { return door.spawn };
        let origin = self.position.to_array();
        Vector2::from_array(self.crossing.place_at(bounds(&area), door.spawn.to_array(), origin))
    }

    /// The way back out through `door`, for players who have arrived at `place`.
    pub fn way_back(&self, door: &DoorInfo, place: Vector2) -> Option<WayBack> {
        let center = place + Vector2::from_array(self.crossing.player.center) - self.position;
        self.crossing.way_back(bounds(&door.node.in_tree()?), center.to_array())
    }

    /// Has a player who has arrived move and face as it did.
    pub fn carry_over(&self, id: PlayerId, player: &Gd<Node2D>) {
        motion::set_velocity(player, self.velocity);
        if let Some((_, facing)) = self.facings.iter().find(|(own, _)| *own == id) {
            facing.apply(player);
        }
    }
}

pub fn bounds(node: &Gd<Node2D>) -> Bounds {
    let rect = body::bounds(node);
    Bounds { center: rect.center().to_array(), half_size: (rect.size / 2.0).to_array() }
}
