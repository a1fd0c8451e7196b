//! Leaving a level by a door, and arriving at one.

use checkpoints_core::{Door, Point};
use godot::prelude::*;

use super::checkpoints::Checkpoints;
use super::players::Players;
use super::{DoorInfo, Trigger};
use crate::engine::tree;

/// The group that every `CheckpointDoor` is in.
pub const GROUP: &str = "checkpoint_door";

/// What a game is told of a door's target that does not exist.
pub fn missing_scene(scene: &str) -> String {
    format!("The target scene \"{scene}\" does not exist. Name a scene file of this project.")
}

/// Where the players come out of `door`. That becomes their start in the level under `root`.
pub(super) fn arrive(
    root: &Gd<Node>,
    door: &Door,
    players: &Players,
    checkpoints: &Checkpoints,
) -> Option<Point> {
    let mut place = spawn_of(root, &door.target_door);
    if place.is_none() && !door.target_door.is_empty() {
        players.warn_once(format_args!(
            "{} has no door with the id \"{}\". Give one that Door Id, or correct Target Door \
             on the door that leads here.",
            door.scene, door.target_door
        ));
    }
    // A player whom the main scene keeps stands where the last room had it, which may be in a wall.
    let slots = players.slots();
    let is_kept =
        slots.iter().filter_map(|slot| slot.node()).any(|node| !tree::contains(root, &node));
    if place.is_none() && is_kept {
        place =
            doors_under(root).first().map(|info| info.spawn).or_else(|| checkpoints.any_spawn());
    }
    players.start_at_door(place?);
    place.map(|place| place.to_array())
}

/// Where a player arrives at the door with this id.
pub(super) fn spawn_of(root: &Gd<Node>, id: &str) -> Option<Vector2> {
    let door = doors_under(root).into_iter().find(|door| !id.is_empty() && *door.id == *id)?;
    Some(door.spawn)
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
