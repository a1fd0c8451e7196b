//! What a map or a level select asks about rooms, whether or not they are loaded.

use checkpoints_core::world::NodeId;
use checkpoints_core::{Door, FoundRoom, Id, LevelRecord, Overview, PlayerId, SceneFiles};
use godot::classes::Os;
use godot::prelude::*;

use super::{DoorSource, Level};
use crate::engine::files::{ProjectFiles, load_scene};
use crate::engine::{Held, tree};
use crate::rebuild::paths_in;

/// A question that names something which the game does not have.
#[derive(Debug, thiserror::Error)]
pub enum Unknown {
    #[error("there is no scene \"{0}\". Pass a level's scene file, or its Level Id")]
    Scene(Id),
    #[error("{scene} has no node \"{path}\". Pass a path from that scene's root")]
    Node { scene: Id, path: String },
    #[error(
        "no checkpoint \"{name}\" was reached in {scene}. Pass a scene and an id from get_reached_checkpoints()"
    )]
    Checkpoint { scene: Id, name: Id },
}

/// Answers a `question` about all rooms or levels of the game that `level` belongs to.
pub fn overview<R>(level: &Level, question: impl FnOnce(&Overview) -> R) -> R {
    level.run.with_game(|game, id| game.overview(Some(id), question))
}

/// The record of the level `scene` in `overview`. One that was never played has an empty record.
pub fn record_in(overview: &Overview, scene: &Id) -> Result<LevelRecord, Unknown> {
    match overview.find_room(scene) {
        Some(found) => Ok(found.record()),
        None => empty_record(scene),
    }
}

/// The record of a level that was never played, if there is such a level.
pub fn empty_record(scene: &Id) -> Result<LevelRecord, Unknown> {
    require_scene(scene)?;
    Ok(LevelRecord::default())
}

/// The record of the level `scene`, in the game that `level` belongs to.
pub fn record(level: &Level, scene: &Id) -> Result<LevelRecord, Unknown> {
    if is_shown(level, scene)
        && let Some(gone) = level.worlds.gone_pickups()
        && let Some(record) =
            level.run.read(|run| Some(FoundRoom::current_of(run.progress())?.record_in_play(&gone)))
    {
        return Ok(record);
    }
    overview(level, |overview| record_in(overview, scene))
}

/// Whether the node at `path` in the room `scene` is gone at this moment.
pub fn is_gone(level: &Level, scene: &Id, path: &str) -> Result<bool, Unknown> {
    let path = path.trim_start_matches("./").trim_end_matches('/');
    let Some(id) = NodeId::parse(path) else { return Err(unknown_node(scene, path)) };

    if is_shown(level, scene) {
        if let Some(is_gone) = level.worlds.is_gone(&id) {
            return Ok(is_gone);
        }
        // An untracked node is gone if its scene has it and the level does not.
        return match level.root.alive().and_then(|root| root.get_node_or_null(path)) {
            Some(node) => Ok(tree::is_doomed(&node)),
            None if scene_has_node(&level.scene_file(), path) => Ok(true),
            None => Err(unknown_node(scene, path)),
        };
    }

    let room = overview(level, |overview| Some(overview.find_room(scene)?.room.clone()));
    let Some(room) = room else {
        // Nothing is gone from a room that was never entered.
        require_scene(scene)?;
        return if may_have_node(scene, path) { Ok(false) } else { Err(unknown_node(scene, path)) };
    };
    if room.is_gone(&id) {
        Ok(true)
    } else if room.has_state_of(&id) || may_have_node(&room.place.scene, path) {
        Ok(false)
    } else {
        Err(unknown_node(scene, path))
    }
}

/// Takes the players to the checkpoint that the room `scene` calls `name`. Returns false if `player`
/// is down or held. A message would name `manager`.
pub fn travel_to_checkpoint(
    level: &Level,
    player: PlayerId,
    scene: &Id,
    name: Id,
    manager: Gd<Node>,
) -> Result<bool, Unknown> {
    let reached = overview(level, |overview| {
        let in_room = overview.find_room(scene)?.reached_checkpoints();
        in_room.into_iter().find(|checkpoint| checkpoint.name == name)
    });

    let Some(checkpoint) = reached else {
        return Err(Unknown::Checkpoint { scene: scene.clone(), name });
    };

    // An update may have removed the room.
    require_scene(&checkpoint.scene)?;
    if !level.run.read(|run| run.may_travel(player)) {
        return Ok(false);
    }

    let door = Door {
        scene: checkpoint.scene,
        target_checkpoint: Some(name),
        wait_time: Door::DEFAULT_WAIT_TIME,
        ..Door::default()
    };
    level.enter_door(player, door, DoorSource::Call(manager));
    Ok(true)
}

/// Whether `scene` is this level, and its nodes stand as its progress has them. Until then, and while a
/// respawn is about to set them back, the snapshots know better.
fn is_shown(level: &Level, scene: &Id) -> bool {
    let place = level.key().place;
    let is_this_level = !scene.is_empty() && (place.scene == *scene || place.id == *scene);
    is_this_level
        && level.phase.is_running()
        && !level.queue.has_restore()
        && level.worlds.is_restored()
}

fn unknown_node(scene: &Id, path: &str) -> Unknown {
    Unknown::Node { scene: scene.clone(), path: path.to_owned() }
}

fn require_scene(scene: &Id) -> Result<(), Unknown> {
    if ProjectFiles.exists(scene) { Ok(()) } else { Err(Unknown::Scene(scene.clone())) }
}

/// Whether `scene` has a node at `path`, as far as is known. Looking loads the scene, and a map may ask
/// about hundreds. So only a debug build looks.
fn may_have_node(scene: &str, path: &str) -> bool {
    !Os::singleton().is_debug_build() || scene_has_node(scene, path)
}

fn scene_has_node(scene: &str, path: &str) -> bool {
    let Some(scene) = load_scene(scene) else { return false };
    paths_in(&scene).iter().any(|own| own == path)
}
