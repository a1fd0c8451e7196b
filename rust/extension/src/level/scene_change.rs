//! Putting a scene in a level's place: its own again, or another.

use checkpoints_core::{Effect, Id, OwnReload, RespawnMethod};
use godot::global::Error;
use godot::prelude::*;

use super::checkpoints::Checkpoints;
use super::identity::Identity;
use super::players::Players;
use super::{ManagerSignal, RunHandle};
use crate::engine::files::load_scene;
use crate::engine::{Held, same, tree};
use crate::rebuild::{RootOverrides, reinstantiate};

/// Each method returns the effects with which the rules go on in this level, if it stays.
pub struct SceneChanger<'a> {
    pub root: &'a Gd<Node>,
    pub run: &'a RunHandle,
    pub identity: &'a Identity,
    pub players: &'a Players,
    pub checkpoints: &'a Checkpoints,
}

impl SceneChanger<'_> {
    /// Replaces the level, which closes this instance. If it cannot be, it is restored in place.
    pub fn reload(&self, overrides: Option<RootOverrides>) -> Vec<Effect> {
        if let Some(scene) = load_scene(&self.identity.scene_file())
            && self.replace(&scene, overrides)
        {
            return Vec::new();
        }
        if self.identity.settings().respawn_method == RespawnMethod::ReloadScene
            || self.run.read(|run| run.is_teleporting())
        {
            self.players.warn_once(
                "The level has no scene file to reload, so it is restored in place. \
                 Save it as a scene, or point Level Root at one.",
            );
        }

        // This instance stands in for the one that a reload would have brought.
        let key = self.identity.key();
        let effects = self.run.with_game(|game, id| game.reload(id, &key, OwnReload::Respawns));
        let presets = self.checkpoints.presets();
        self.run.change(|run| run.preset_after_reload(presets));
        effects
    }

    /// Goes to another level, or asks the game to.
    pub fn change_to(&self, file: Id) -> Vec<Effect> {
        match load_scene(&file) {
            Some(_) if !self.identity.settings().changes_rooms => {
                self.players.emit_all(&ManagerSignal::RoomRequested(file));
                Vec::new()
            }
            Some(scene) if self.replace(&scene, None) => Vec::new(),
            _ => {
                self.players.warn_once(format_args!(
                    "The room \"{file}\" could not be loaded, so the player stays in this one. \
                     Each room needs a scene file in the project."
                ));
                self.run.change(|run| run.stay())
            }
        }
    }

    /// Puts an instance of `scene` in the level's place, and tells whether it could.
    fn replace(&self, scene: &Gd<PackedScene>, overrides: Option<RootOverrides>) -> bool {
        let Some(old) = self.root.in_tree() else { return false };
        if tree::current_scene().is_some_and(|current| same(&current, &old)) {
            return old.get_tree().change_scene_to_packed(scene) == Error::OK;
        }

        let services = &self.run.services;
        let replaced = reinstantiate(services.discovery.scenes(), &old, scene, overrides, |new| {
            self.redirect_managers(&old, new)
        });
        services.catch_up();
        replaced
    }

    /// Points the managers that outlive the level under `old` at its replacement.
    fn redirect_managers(&self, old: &Gd<Node>, new: &Gd<Node>) {
        for manager in self.players.managers() {
            if let Some(interface) = manager.alive()
                && !tree::contains(old, &manager.node)
            {
                interface.follow_root(old, new);
            }
        }
    }
}
