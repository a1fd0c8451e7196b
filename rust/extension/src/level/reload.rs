//! Putting a scene in a level's place: its own again, or another.

use checkpoints_core::{Id, OwnReload, RespawnMethod};
use godot::global::Error;
use godot::prelude::*;

use super::{Level, ManagerSignal, doors, effects};
use crate::engine::files::load_scene;
use crate::engine::{Held, same, tree};
use crate::player::Context;
use crate::rebuild::{RootOverrides, reinstantiate};

/// Replaces the level, which closes this instance. If it cannot be, the rules go on in place.
pub fn reload(level: &Level) {
    level.worlds.end_slow_motion();
    let overrides = level.lifecycle.root_overrides.take();
    if load_scene(&level.scene_file()).is_some_and(|scene| replace(level, &scene, overrides)) {
        return;
    }
    if level.settings().respawn_method == RespawnMethod::ReloadScene
        || level.run.read(|run| run.is_teleporting())
    {
        level.warn_once(
            "The level has no scene file to reload, so it is restored in place. \
            Save it as a scene, or point Level Root at one.",
        );
    }
    let key = level.key();
    let effects = level.run.with_game(|game, id| game.reload(id, &key, OwnReload::Respawns));
    let presets = level.checkpoints.presets();
    level.run.change(|run| run.preset_after_reload(presets));
    level.queue.push_front(effects);
}

/// Goes to another level, or asks the game to. If there is none, the rules go on in this one.
pub fn change_scene(level: &Level, file: Id) {
    let door = level.run.read(|run| run.door().cloned());
    if let Some(door) = door.filter(|_| *file == level.scene_file()) {
        level.run.change(|run| run.stay());
        return level.accept(doors::arrive(level, &door), Context::Safe);
    }
    level.worlds.end_slow_motion();
    match load_scene(&file) {
        Some(_) if !level.settings().changes_rooms => {
            effects::emit_all(level, &ManagerSignal::RoomRequested(file))
        }
        Some(scene) if replace(level, &scene, None) => {}
        _ => {
            level.warn_once(format_args!(
                "The room \"{file}\" could not be loaded, so the player stays in this one. \
                Each room needs a scene file in the project."
            ));
            level.queue.push_front(level.run.change(|run| run.stay()));
        }
    }
}

fn replace(level: &Level, scene: &Gd<PackedScene>, overrides: Option<RootOverrides>) -> bool {
    let Some(old) = level.root.in_tree() else { return false };
    if tree::current_scene().is_some_and(|current| same(&current, &old)) {
        return old.get_tree().change_scene_to_packed(scene) == Error::OK;
    }
    let follow = |new: &Gd<Node>| {
        for manager in level.players.managers() {
            if let Some(outside) = manager.alive().filter(|_| !tree::contains(&old, &manager.node))
            {
                outside.follow_root(&old, new);
            }
        }
    };
    let services = &level.run.services;
    let replaced = reinstantiate(services.discovery.scenes(), &old, scene, overrides, follow);
    (services.catch_up)();
    replaced
}
