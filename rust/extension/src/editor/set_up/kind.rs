//! The kinds of game that Set Up offers.

use checkpoints_core::Scope;

/// What a game does with its levels and with a death.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GameKind {
    Levels,
    Rooms,
    /// A death does not roll back.
    RoomsThatKeep,
}

impl GameKind {
    /// In the order in which the dialog lists them.
    pub const ALL: [Self; 3] = [Self::Levels, Self::Rooms, Self::RoomsThatKeep];

    /// The kind that has these settings, or is nearest to them.
    pub fn of(scope: Scope, death_rolls_back: bool) -> Self {
        match scope {
            Scope::Level => Self::Levels,
            Scope::Game if death_rolls_back => Self::Rooms,
            Scope::Game => Self::RoomsThatKeep,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Levels => "Levels: each has its own checkpoints",
            Self::Rooms => "Rooms of one world: one checkpoint, and each room stays as it was left",
            Self::RoomsThatKeep => {
                "Rooms of one world, where a death is a rest and nothing is lost"
            }
        }
    }

    /// As the manager's `PROGRESS_` constant.
    pub fn progress_scope(self) -> i64 {
        match self {
            Self::Levels => 0,
            Self::Rooms | Self::RoomsThatKeep => 1,
        }
    }

    pub fn death_rolls_back(self) -> bool {
        self != Self::RoomsThatKeep
    }
}
