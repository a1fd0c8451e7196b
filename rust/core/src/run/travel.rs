//! Leaving a level through a door.

use super::Door;
use crate::jobs::{JobId, Jobs};
use crate::life::Countdown;

/// A door with no target protects for this long, in case the game never changes the scene.
const EXIT_TIME: f64 = 10.0;

/// The time from entering a door to the arrival.
#[derive(Clone, Debug)]
pub(super) struct Travel {
    pub door: Door,
    /// None once the other scene has been asked for.
    wait: Option<Countdown>,
    /// How much longer it may wait for jobs.
    patience: Countdown,
    /// The first job that began after the door was entered. In a fight there is always another.
    first_later_job: Option<JobId>,
}

impl Travel {
    pub fn new(door: Door, door_time: f64) -> Self {
        let seconds = if door.scene.is_empty() { EXIT_TIME } else { door_time };
        Self {
            patience: Countdown(door.wait_time),
            door,
            wait: Some(Countdown(seconds)),
            first_later_job: None,
        }
    }

    /// Whether the players stand still. A game that changes the scene itself may walk them out.
    pub fn holds_players(&self) -> bool {
        !self.door.scene.is_empty()
    }

    /// Seconds until the other scene is asked for, unless a job delays that.
    pub fn time_left(&self) -> f64 {
        self.wait.map_or(0.0, |wait| wait.0)
    }

    /// The jobs that should end before the scene changes.
    pub fn worth_waiting_for(&mut self, jobs: &Jobs) -> Vec<JobId> {
        let before = *self.first_later_job.get_or_insert(jobs.next_id());
        if self.holds_players() && self.wait.is_some() {
            jobs.worth_waiting_for(self.door.wait_time, before)
        } else {
            Vec::new()
        }
    }

    /// Lets time pass, and tells whether that has ended the wait.
    pub fn advance(&mut self, delta: f64, awaits_jobs: bool) -> bool {
        // Both run from the start, so that the fade is part of the wait for jobs.
        let is_out_of_patience = self.patience.advance(delta);
        let is_due = self.wait.as_mut().is_some_and(|wait| wait.advance(delta));
        let has_ended = is_due && (is_out_of_patience || !awaits_jobs);
        if has_ended {
            self.wait = None;
        }
        has_ended
    }
}
