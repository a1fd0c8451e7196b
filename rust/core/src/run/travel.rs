//! Leaving a level through a door.

use super::Door;
use crate::life::Countdown;

/// A door with no target protects for this long, in case the game never changes the scene.
const EXIT_TIME: f64 = 10.0;

/// The time from entering a door to the arrival.
#[derive(Clone, Debug)]
pub(super) struct Travel {
    pub door: Door,
    /// None once the other scene has been asked for.
    pub wait: Option<Countdown>,
}

impl Travel {
    pub fn new(door: Door, door_time: f64) -> Self {
        let seconds = if door.scene.is_empty() { EXIT_TIME } else { door_time };
        Self { door, wait: Some(Countdown(seconds)) }
    }

    /// Whether the players stand still. A game that changes the scene itself may walk them out.
    pub fn holds_players(&self) -> bool {
        !self.door.scene.is_empty()
    }

    /// Lets time pass, and tells whether that has ended the wait.
    pub fn advance(&mut self, delta: f64) -> bool {
        self.wait.take_if(|wait| wait.advance(delta)).is_some()
    }
}
