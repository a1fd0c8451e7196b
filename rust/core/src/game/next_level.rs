//! What waits for the next level to start: a door, an imported save, or the order to continue.

use crate::save::Save;
use crate::{Door, LevelKey};

/// How far the game has come since it was launched, begun anew or loaded.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Launch {
    /// No level has begun.
    #[default]
    Starting,
    /// The next level to start is replaced by the saved one.
    Continuing,
    Playing,
}

#[derive(Default)]
pub(super) struct NextLevel {
    pub launch: Launch,
    /// Progress that was imported before its level was entered.
    pub imported: Option<Save>,
    /// The door that the players are coming through.
    pub door: Option<Door>,
    /// The game for which the globals were set ahead of the level, if that is not the one in play.
    previewed_game: Option<PreviewedGame>,
}

struct PreviewedGame {
    /// None if it is memory-only.
    slot: Option<String>,
}

impl NextLevel {
    /// Nothing waits, but for what `launch` orders.
    pub fn new(launch: Launch) -> Self {
        Self { launch, ..Self::default() }
    }

    /// The door that the players are coming through, if it leads to the level with `key`.
    pub fn door_to(&self, key: &LevelKey) -> Option<Door> {
        self.door.clone().filter(|door| door.scene == key.place.scene)
    }

    /// Takes the imported save, if it has progress for the level with `key`.
    pub fn take_import(&mut self, key: &LevelKey) -> Option<Save> {
        self.imported.take_if(|save| save.has_level(key))
    }

    /// The globals are about to be set for the game of `key`, which is not the one in play. Tells
    /// whether that is news.
    pub fn preview_game(&mut self, key: &LevelKey) -> bool {
        if self.previewed_game.as_ref().is_some_and(|game| game.slot == key.slot) {
            return false;
        }
        self.previewed_game = Some(PreviewedGame { slot: key.slot.clone() });
        true
    }

    /// Whether the globals have the values of another game than that of `key`. `is_other_game` says
    /// whether it differs from the one that was in play.
    pub fn has_wrong_globals(&self, key: &LevelKey, is_other_game: bool) -> bool {
        match &self.previewed_game {
            // A script may have changed the slot since the globals were set.
            Some(game) => game.slot != key.slot,
            None => is_other_game,
        }
    }

    /// The level with `key` has begun. Returns the door that the players have come through.
    pub fn begin(&mut self, key: &LevelKey) -> Option<Door> {
        self.launch = Launch::Playing;
        self.previewed_game = None;
        self.door.take().filter(|door| door.scene == key.place.scene)
    }
}
