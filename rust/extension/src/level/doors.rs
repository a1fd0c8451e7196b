//! Leaving a level by a door, and arriving at one.

use checkpoints_core::{Door, Effect, PlayerId, SceneFiles};
use godot::prelude::*;

use super::{DoorInfo, Level, Trigger};
use crate::engine::files::ProjectFiles;
use crate::engine::tree;

/// The group that every `CheckpointDoor` is in.
pub const GROUP: &str = "checkpoint_door";

/// Takes the players through a door, unless it leads nowhere. A message names `source`.
pub fn enter(level: &Level, player: PlayerId, door: Door, source: &Gd<impl Inherits<Node>>) {
    if door.scene.is_empty() || ProjectFiles.exists(&door.scene) {
        level.command(|run| run.enter_door(player, door));
    } else {
        level.run.warn_once(source, missing_scene(&door.scene));
    }
}

/// What a game is told of a door's target that does not exist.
pub fn missing_scene(scene: &str) -> String {
    format!("The target scene \"{scene}\" does not exist. Name a scene file of this project.")
}

/// Puts the players at the door that `door` leads to. That is where they have entered the level.
pub(super) fn arrive(level: &Level, door: &Door) -> Vec<Effect> {
    let doors = doors_under(&level.root);
    let wanted = &door.target_door;
    let target = doors.iter().find(|info| !wanted.is_empty() && info.id == *wanted);
    if target.is_none() && !wanted.is_empty() {
        level.warn_once(format_args!(
            "{} has no door with the id \"{wanted}\". Give one that Door Id, or correct Target Door \
            on the door that leads here.",
            door.scene
        ));
    }
    // A player whom the main scene keeps stands where the last room had it, which may be in a wall.
    let slots = level.players.slots();
    let is_kept =
        slots.iter().filter_map(|slot| slot.node()).any(|node| !tree::contains(&level.root, &node));
    let anywhere =
        || doors.first().map(|info| info.spawn).or_else(|| level.checkpoints.any_spawn());
    let Some(place) = target.map(|info| info.spawn).or_else(|| anywhere().filter(|_| is_kept))
    else {
        return Vec::new();
    };
    level.players.start_at_door(place);
    level.run.change(|run| run.move_players(place.to_array()))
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
