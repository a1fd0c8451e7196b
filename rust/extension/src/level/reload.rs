//! Rebuilding a level from its scene file.

use checkpoints_core::{OwnReload, RespawnMethod};
use godot::global::Error;
use godot::prelude::*;

use super::Level;
use crate::engine::{Held, same, tree};
use crate::rebuild::{load_scene, reinstantiate};

/// Replaces the level, which closes this instance. If it cannot be, the rules go on in place.
pub fn reload(level: &Level) {
    let file = level.scene_file();
    if let Some(root) = level.root.in_tree().filter(|_| !file.is_empty())
        && let Some(scene) = load_scene(&file.as_str().into())
        && replace(level, &root, &scene)
    {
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
    let effects = level.run.with_game(|game, id| game.reload(id, OwnReload::Respawns));
    let presets = level.checkpoints.presets();
    level.run.change(|run| run.preset_after_reload(presets));
    level.queue.push_front(effects);
}

fn replace(level: &Level, old: &Gd<Node>, scene: &Gd<PackedScene>) -> bool {
    if tree::current_scene().is_some_and(|current| same(&current, old)) {
        return old.get_tree().change_scene_to_packed(scene) == Error::OK;
    }
    let follow = |new: &Gd<Node>| {
        for manager in level.players.managers() {
            if let Some(outside) = manager.alive().filter(|_| !tree::contains(old, &manager.node)) {
                outside.follow_root(new);
            }
        }
    };
    let overrides = level.lifecycle.root_overrides.take();
    reinstantiate(level.run.services.discovery.scenes(), old, scene, overrides, follow)
}
