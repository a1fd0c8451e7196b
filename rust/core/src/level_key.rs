//! Which level is played, and where its progress is kept.

use crate::{Id, Place, Scope};

/// Which level is played, and where its progress is kept.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LevelKey {
    /// The level. One whose id is empty cannot be recognised again, and is not saved.
    pub place: Place,
    /// Whether it is a room of a game.
    pub scope: Scope,
    /// Its slot, if it is persisted.
    pub slot: Option<String>,
}

impl LevelKey {
    /// The id under which a save keeps the level's progress. All rooms of a game share one.
    pub fn progress_id(&self) -> Id {
        match self.scope {
            Scope::Level => self.place.id.clone(),
            Scope::Game => "<game>".into(),
        }
    }

    /// Whether both levels keep their progress in the same place: one slot, and one id in it.
    pub fn shares_progress_with(&self, other: &Self) -> bool {
        self.progress_id() == other.progress_id() && self.slot == other.slot
    }
}
