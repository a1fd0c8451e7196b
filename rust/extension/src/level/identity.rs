//! Which level this is: its settings as last seen, and what its progress is kept under.

use std::cell::RefCell;

use checkpoints_core::{Id, LevelKey, Place, Scope};
use godot::prelude::*;

use super::{LevelSettings, ManagerRef, RunHandle};
use crate::engine::Held;

pub struct Identity {
    root: Gd<Node>,
    run: RunHandle,
    /// The primary manager's.
    settings: RefCell<LevelSettings>,
    /// The file of the scene that it stands in, or empty if it is the scene.
    pub main_scene: RefCell<Id>,
    /// The scope and slot of the game that it is a room of, if its own settings say otherwise.
    game_settings: RefCell<Option<GameSettings>>,
}

/// What all rooms of one game must agree on.
#[derive(Clone)]
struct GameSettings {
    scope: Scope,
    slot: Option<String>,
}

impl Identity {
    pub fn new(root: Gd<Node>, run: RunHandle) -> Self {
        Self {
            root,
            run,
            settings: RefCell::default(),
            main_scene: RefCell::default(),
            game_settings: RefCell::default(),
        }
    }

    pub fn settings(&self) -> LevelSettings {
        self.settings.borrow().clone()
    }

    /// Reads the settings again, which a game may change at any moment.
    pub fn read_settings(&self, managers: &[ManagerRef]) {
        let mut managers = managers.iter().filter_map(|manager| manager.alive());
        let Some(primary) = managers.next() else { return };
        let mut settings = primary.level_settings();
        // Debug mode is on if any manager asks for it.
        settings.debug |= managers.any(|other| other.level_settings().debug);
        self.settings.replace(settings);
    }

    /// Takes the scope and the slot of the game with this `key`, in place of its own.
    pub fn join_game(&self, key: LevelKey) {
        self.game_settings.replace(Some(GameSettings { scope: key.scope, slot: key.slot }));
    }

    pub fn scene_file(&self) -> String {
        self.root.alive().map(|root| root.get_scene_file_path().to_string()).unwrap_or_default()
    }

    pub fn key(&self) -> LevelKey {
        let settings = self.settings();
        let scene = Id::from(self.scene_file());
        let id = if settings.level_id.is_empty() {
            scene.clone()
        } else {
            settings.level_id.to_string().into()
        };
        let place = Place { id, scene, main_scene: self.main_scene.borrow().clone() };
        if let Some(GameSettings { scope, slot }) = self.game_settings.borrow().clone() {
            return LevelKey { place, scope, slot };
        }
        let slot = settings.slot().map(|slot| self.run.services.game.borrow().resolve_slot(slot));
        LevelKey { place, scope: settings.scope, slot }
    }

    /// Whether its own scope or slot is not that of its game. A room's `_ready` may set its slot, so only
    /// after that is a difference a mistake.
    pub fn differs_from_its_game(&self) -> bool {
        // With the game's settings taken out, `key()` answers with the level's own.
        let Some(of_game) = self.game_settings.take() else { return false };
        let own = self.key();
        let differs = own.scope != of_game.scope || own.slot != of_game.slot;
        if differs {
            self.game_settings.replace(Some(of_game));
        }
        differs
    }

    /// Warns each manager whose level-wide settings are not the first one's.
    pub fn warn_of_disagreement(&self, managers: &[ManagerRef]) {
        for other in managers.iter().skip(1) {
            let Some(theirs) = other.alive().map(|other| other.level_settings()) else { continue };
            let names = self.settings().differences(&theirs).join(", ");
            if !names.is_empty() {
                let advice = "The first one's values hold; give both the same.";
                let text =
                    format!("This manager differs from the level's first in {names}. {advice}");
                self.run.warn_once(&other.node, text);
            }
        }
    }
}
