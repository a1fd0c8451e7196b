//! One run with what the game knows of its level: its key, and whether it is in the tree.

use super::last_save::LastSave;
use crate::save::Slot;
use crate::{Effect, Id, LevelKey, OwnReload, Place, Run, Scope};

/// Where a run's level is.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) enum Presence {
    InTree,
    /// Its level has left the tree. If the same level comes next, that was a reload.
    Waiting {
        /// The current scene's file while the level ran: its own, or its main scene's.
        host: Id,
    },
    /// A game of rooms, while a menu or another scene is shown.
    Away,
    /// No new instance of its level continues it.
    #[default]
    Over,
}

/// The scenes that have been shown since a run's level left the tree.
#[derive(Debug, Default)]
enum ShownSince {
    #[default]
    Nothing,
    /// Only the scene with this file.
    One(Id),
    /// Several, or one whose file is not known.
    Unknown,
}

/// A run that is or was played.
#[derive(Debug, Default)]
pub(super) struct Played {
    pub run: Run,
    /// None until a level has attached to it.
    pub key: Option<LevelKey>,
    pub presence: Presence,
    /// What it means if the game itself reloads the level, as that had it set when it left.
    pub own_reload: OwnReload,
    shown_since: ShownSince,
    pub last_save: LastSave,
}

impl Played {
    /// Whether a level that starts may continue it.
    pub fn is_waiting(&self) -> bool {
        matches!(self.presence, Presence::Waiting { .. } | Presence::Away)
    }

    pub fn scope(&self) -> Scope {
        self.key.as_ref().map_or(Scope::Level, |key| key.scope)
    }

    /// The slot that it is saved to, if it is persisted under a valid name.
    pub fn valid_slot(&self) -> Option<Slot> {
        self.key.as_ref()?.valid_slot()
    }

    /// Whether the level with `key` is its own level again, with no door or menu in between.
    pub fn is_reloaded_as(&self, key: &LevelKey) -> bool {
        let is_same_place = self.key.as_ref().is_some_and(|last| last.place.id == key.place.id);
        is_same_place && self.presence != Presence::Away && self.run.door().is_none()
    }

    /// Whether it is a game of rooms whose players are on their way to the level with `key`.
    pub fn is_on_its_way_to(&self, key: &LevelKey) -> bool {
        if self.scope() != Scope::Game || !self.is_waiting() {
            return false;
        }
        let was_sent = self.run.door().is_some_and(|door| door.scene == key.place.scene);
        // With no door, a menu in between may have chosen another slot.
        let is_next_scene = match &self.shown_since {
            ShownSince::Nothing => true,
            ShownSince::One(scene) => *scene == key.place.scene,
            ShownSince::Unknown => false,
        };
        was_sent || (is_next_scene && key.scope == Scope::Game)
    }

    /// Whether anything that follows can depend on how its level stands as it is left.
    pub fn outlives_level(&self) -> bool {
        let is_kept =
            self.key.as_ref().is_some_and(|key| key.scope == Scope::Game || key.slot.is_some());
        (is_kept || self.run.death_keeps_world())
            && !self.run.is_reloading()
            && !self.run.is_finished()
    }

    /// Its level has begun, or is back in the tree.
    pub fn begin(&mut self) {
        self.presence = Presence::InTree;
        self.own_reload = OwnReload::Respawns;
        self.last_save.note_begun(self.run.progress());
    }

    /// Its level has left the tree. Tells whether it was in the tree until now.
    pub fn leave(&mut self, own_reload: OwnReload) -> bool {
        let Some(key) = &self.key else { return false };
        if self.presence != Presence::InTree {
            return false;
        }

        self.presence = if self.ends_with_level(key) {
            Presence::Over
        } else {
            let Place { scene, main_scene, .. } = &key.place;
            let host = if main_scene.is_empty() { scene } else { main_scene };
            Presence::Waiting { host: host.clone() }
        };
        self.own_reload = own_reload;
        self.shown_since = ShownSince::Nothing;
        self.run.end_checkpoint_holds();
        true
    }

    /// Whether nothing can continue it once its level, which has `key`, is gone.
    fn ends_with_level(&self, key: &LevelKey) -> bool {
        if self.run.is_discarded() {
            return true;
        }
        match key.scope {
            // A level with no id cannot be recognised again.
            Scope::Level => key.place.id.is_empty(),
            Scope::Game => {
                let goes_on = self.run.door().is_some() || self.run.is_reloading();
                // Its save was deleted, as on a game over.
                !self.last_save.exists() && !goes_on
            }
        }
    }

    /// Continues in the level with `key`. A reload restarts if the old or the new level says so.
    pub fn continue_in(&mut self, key: &LevelKey, mut own_reload: OwnReload) -> Vec<Effect> {
        if self.own_reload == OwnReload::Restarts {
            own_reload = OwnReload::Restarts;
        }
        let is_reload = self.is_reloaded_as(key);
        self.key = Some(key.clone());

        // The game has changed the scene on a death, without waiting for the respawn.
        if !is_reload && self.run.is_lost() {
            self.run.expect_respawn();
        }

        let mut effects = Vec::new();
        if is_reload && own_reload == OwnReload::Respawns {
            // This is asked first, since counting the death changes who is down.
            let keeps_world = self.run.own_reload_keeps_world();
            effects.extend(self.run.count_own_reload());
            if keeps_world {
                self.run.keep_what_was_left();
                self.last_save.mark_outdated();
            }
        }

        // A room that is entered for the first time stays on the map, whatever comes next.
        let worlds = self.run.progress().worlds();
        if key.scope == Scope::Game && worlds.find_room(&key.place.id).is_none() {
            self.last_save.note_new_room();
        }

        effects.extend(match key.scope {
            Scope::Level => self.run.reloaded(own_reload),
            Scope::Game if is_reload && !self.run.is_reloading() => {
                self.run.room_reloaded(own_reload)
            }
            Scope::Game => self.run.enter_room(key.place.clone()),
        });
        effects
    }

    /// Whether the players walk into the level with `key` as they are, so that nothing is set back.
    pub fn is_walking_into(&self, key: &LevelKey) -> bool {
        !self.is_reloaded_as(key) && !self.run.is_reloading() && !self.run.is_lost()
    }

    /// The current scene is now `file`.
    pub fn scene_changed(&mut self, file: &str) {
        match &self.presence {
            Presence::Away => self.shown_since = ShownSince::Unknown,
            Presence::Waiting { host } if **host != *file => {
                self.shown_since = ShownSince::One(file.into());
                self.stop_expecting_reload();
            }
            Presence::Waiting { .. } | Presence::InTree | Presence::Over => {}
        }
    }

    /// Another scene has been shown in place of its level, under the same current scene.
    pub fn level_replaced(&mut self) {
        if matches!(self.shown_since, ShownSince::Nothing) {
            self.shown_since = ShownSince::Unknown;
        }
        self.stop_expecting_reload();
    }

    /// What comes next is no reload. A game of rooms goes on waiting, and a level is over.
    pub fn stop_expecting_reload(&mut self) {
        if self.is_waiting() {
            self.presence = match self.scope() {
                Scope::Game => Presence::Away,
                Scope::Level => Presence::Over,
            };
        }
    }

    /// Ends it, if it is waiting. One whose level is in the tree plays on.
    pub fn stop_waiting(&mut self) {
        if self.is_waiting() {
            self.presence = Presence::Over;
        }
    }

    /// Takes the slot that its level has as it is left. Whether it is persisted at all cannot change.
    pub fn note_slot(&mut self, slot: Option<String>) {
        if let Some(key) = &mut self.key
            && key.slot.is_some()
            && slot.is_some()
            && !self.run.is_discarded()
        {
            key.slot = slot;
        }
    }
}
