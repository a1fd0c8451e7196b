//! Which level is played, and where its progress is kept.

use crate::{Id, Place, Scope};

/// Which level is played, and where its progress is kept.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LevelKey {
    /// The level. If its id is empty, it is like no other.
    pub place: Place,
    /// Whether it is a room of a game.
    pub scope: Scope,
    /// Its slot, if it is persisted.
    pub slot: Option<String>,
}

impl LevelKey {
    /// What a save keeps its progress under. All rooms of a game share one.
    pub fn progress_id(&self) -> Id {
        match self.scope {
            Scope::Level => self.place.id.clone(),
            Scope::Game => "<game>".into(),
        }
    }

    /// Whether both have the same progress.
    pub fn shares_progress_with(&self, other: &Self) -> bool {
        (self.progress_id(), &self.slot) == (other.progress_id(), &other.slot)
    }
}
