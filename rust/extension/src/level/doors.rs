//! Arriving in a level: at a door, or by fast travel at a checkpoint.

use std::cell::RefCell;

use checkpoints_core::{Door, Effect, Id, Point};
use godot::prelude::*;

use super::checkpoints::Checkpoints;
use super::departure::{Departure, EntryDoor, bounds};
use super::players::Players;
use super::{DoorInfo, RunHandle, Trigger};
use crate::engine::{Held, tree};

/// The group that every `CheckpointDoor` is in.
pub const GROUP: &str = "checkpoint_door";

/// What a game is told of a door's target that does not exist.
pub fn missing_scene(scene: &str) -> String {
    format!("The target scene \"{scene}\" does not exist. Name a scene file of this project.")
}

/// What a level keeps of the players' arrival.
#[derive(Default)]
pub struct ArrivalState {
    /// What is left to do once the players stand in their places.
    pending: RefCell<Option<PendingArrival>>,
    /// The door that they came through, if it keeps motion. A reload keeps this.
    pub(super) entry: RefCell<Option<EntryDoor>>,
}

enum PendingArrival {
    Door {
        grace_time: f64,
        motion: Option<Departure>,
    },
    /// With what the level calls it.
    Checkpoint(Id),
}

/// The parts of a level that have a say in an arrival.
pub(super) struct Arrival<'a> {
    pub state: &'a ArrivalState,
    pub root: &'a Gd<Node>,
    pub run: &'a RunHandle,
    pub players: &'a Players,
    pub checkpoints: &'a Checkpoints,
}

impl Arrival<'_> {
    /// Where the players come out of `door`. That becomes their start in this level.
    pub fn begin(&self, door: &Door) -> Option<Point> {
        self.state.entry.take();
        let departure = self.run.services.departure.take();
        let place = match &door.target_checkpoint {
            Some(name) => self.begin_at_checkpoint(name),
            None => self.begin_at_door(door, departure),
        };
        let place = place.or_else(|| self.place_for_kept_players())?;
        self.players.start_at_door(place);
        Some(place.to_array())
    }

    /// Gives the players, who now stand in their places, what the arrival has for them. Returns the
    /// effects that follow from that.
    pub fn finish(&self) -> Vec<Effect> {
        match self.state.pending.take() {
            Some(PendingArrival::Checkpoint(name)) => {
                self.run.change(|run| run.arrive_at_checkpoint(&name))
            }
            Some(PendingArrival::Door { grace_time, motion }) => {
                self.run.change(|run| run.give_grace(grace_time));
                if let Some(departure) = motion {
                    for (id, player) in self.players.nodes() {
                        // The last player's turn may have run the game's code.
                        if let Some(player) = player.in_tree() {
                            departure.carry_over(id, &player);
                        }
                    }
                }
                Vec::new()
            }
            None => Vec::new(),
        }
    }

    fn begin_at_checkpoint(&self, name: &Id) -> Option<Vector2> {
        let id = self.run.read(|run| run.progress().checkpoint_id(name));
        let Some(checkpoint) = self.checkpoints.spawn_info(&id) else {
            self.players.warn_once(format_args!(
                "The checkpoint \"{name}\" is no longer in the level, so the journey ends at the \
                 level's start. Set Checkpoint Id to keep a checkpoint's saves when it is renamed."
            ));
            return None;
        };
        self.state.pending.replace(Some(PendingArrival::Checkpoint(name.clone())));
        Some(checkpoint.spawn)
    }

    fn begin_at_door(&self, door: &Door, departure: Option<Departure>) -> Option<Vector2> {
        let Some(target) = find(self.root, &door.target_door) else {
            if !door.target_door.is_empty() {
                self.players.warn_once(format_args!(
                    "{} has no door with the id \"{}\". Give one that Door Id, or correct Target Door \
                     on the door that leads here.",
                    door.scene, door.target_door
                ));
            }
            return None;
        };

        let place = place_at(&target, departure.as_ref());
        let motion = if target.keeps_motion { departure } else { None };
        if let Some(departure) = &motion
            && let Some(way_back) = departure.way_back(&target, place)
        {
            self.state.entry.replace(Some(EntryDoor { id: target.id.clone(), way_back }));
        }
        let grace_time = target.arrival_grace_time;
        self.state.pending.replace(Some(PendingArrival::Door { grace_time, motion }));
        Some(place)
    }

    /// A player whom the main scene keeps stands where the last room had it, which may be in a wall.
    /// Any door or checkpoint is better than that.
    fn place_for_kept_players(&self) -> Option<Vector2> {
        let players = self.players.nodes();
        if players.iter().all(|(_, player)| tree::contains(self.root, player)) {
            return None;
        }
        match doors_under(self.root).first() {
            Some(door) => Some(door.spawn),
            None => self.checkpoints.any_spawn(),
        }
    }
}

impl ArrivalState {
    /// Whether `player`, who touches `door`, has gone back out through the door that it arrived in.
    /// Since it never left that door, it cannot enter it.
    pub(super) fn is_going_back(&self, door: &DoorInfo, player: &Gd<Node2D>) -> bool {
        let Some(entry) = self.entry.borrow().clone() else { return false };
        let Some(area) = door.node.in_tree() else { return false };
        entry.id == door.id && entry.way_back.is_taken(bounds(&area), bounds(player).center)
    }
}

/// Where the players would arrive at the door with this id, after `departure`.
pub(super) fn place_of(
    root: &Gd<Node>,
    id: &str,
    departure: Option<&Departure>,
) -> Option<Vector2> {
    Some(place_at(&find(root, id)?, departure))
}

fn place_at(door: &DoorInfo, departure: Option<&Departure>) -> Vector2 {
    match departure {
        Some(departure) if door.keeps_motion => departure.place_at(door),
        _ => door.spawn,
    }
}

fn find(root: &Gd<Node>, id: &str) -> Option<DoorInfo> {
    if id.is_empty() {
        return None;
    }
    doors_under(root).into_iter().find(|door| *door.id == *id)
}

fn doors_under(root: &Gd<Node>) -> Vec<DoorInfo> {
    let mut doors = Vec::new();
    for node in tree::group_under(root, GROUP) {
        if let Some(Trigger::Door(info)) = Trigger::of(&node) {
            doors.push(info);
        }
    }
    doors
}
