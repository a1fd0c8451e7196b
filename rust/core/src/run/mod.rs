//! One level being played: its progress, its lives, and the reports that wait for the next tick.

mod commands;
mod debug;
mod entry;
mod reports;
mod settle;

use std::sync::Arc;

use reports::Inbox;
pub use reports::{Pickup, Teleport, Touch};

use crate::life::{Countdown, Life};
use crate::{Effect, Id, LifeRules, Progress, Rules, Seat, Snapshot, State, Value};

/// One level being played. It holds no node, so it lives through a reload.
///
/// A [`Seat`] that [`Run::add_life`] did not return is taken as a player who is not there.
#[derive(Clone, Debug, Default)]
pub struct Run {
    rules: Rules,
    progress: Progress,
    lives: Vec<Life>,
    inbox: Inbox,
    teleport: Option<(Countdown, Teleport)>,
    /// Every player has been down at once since the world was last set back.
    wiped: bool,
    /// Why the level is being rebuilt. Nothing counts until it is.
    reloading: Option<Reason>,
    debug_touched: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reason {
    Respawn,
    Teleport,
    Restart,
    Edit,
}

impl Run {
    /// Takes the level's settings. They may change at any time.
    pub fn set_rules(&mut self, rules: Rules) {
        self.rules = rules;
    }

    /// Adds a player.
    pub fn add_life(&mut self) -> Seat {
        self.lives.push(Life::new());
        self.lives.len() - 1
    }

    /// How many players were added.
    pub fn seats(&self) -> usize {
        self.lives.len()
    }

    /// Takes a player's settings, or none for a player who has left and whom nobody waits for.
    pub fn set_life_rules(&mut self, seat: Seat, rules: Option<LifeRules>) {
        if let Some(life) = self.lives.get_mut(seat) {
            life.present = rules.is_some();
            life.rules = rules.unwrap_or(life.rules);
        }
    }

    /// What the level remembers.
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// The state of this player's life.
    pub fn state(&self, seat: Seat) -> State {
        if self.lives.get(seat).is_some_and(Life::is_down) {
            State::Respawning
        } else if self.progress.route.active().is_some() {
            State::Saved
        } else {
            State::Fresh
        }
    }

    /// Whether this player is in the grace time after a respawn.
    pub fn in_grace(&self, seat: Seat) -> bool {
        self.lives.get(seat).is_some_and(Life::in_grace)
    }

    /// Whether a hit on this player would be ignored.
    pub fn is_protected(&self, seat: Seat) -> bool {
        self.in_grace(seat) || self.is_teleporting()
    }

    /// Whether the players are held for a teleport.
    pub fn is_teleporting(&self) -> bool {
        self.teleport.is_some() || self.reloading == Some(Reason::Teleport)
    }

    /// Seconds left of the teleport, the wait or the grace time, whichever is running.
    pub fn time_left(&self, seat: Seat) -> f64 {
        match self.teleport {
            Some((left, _)) => left.0,
            None => self.lives.get(seat).map_or(0.0, Life::time_left),
        }
    }

    /// Sets a flag. A respawn takes it back unless it is permanent.
    pub fn set_flag(&mut self, name: Id, value: Value, permanent: bool) {
        self.progress.set_flag(name, value, permanent);
    }

    /// Answers [`Effect::Capture`] with the tracked nodes inside and outside the level.
    pub fn captured(&mut self, world: Snapshot, autoloads: Snapshot) {
        let progress = &mut self.progress;
        progress.commit_flags();
        if progress.completed {
            // What the player won is what a replay begins with.
            progress.autoloads_on_entry = Some(Arc::new(autoloads));
        } else if progress.route.active().is_some() {
            progress.world = Some(Arc::new(world));
            progress.autoloads = Some(Arc::new(autoloads));
        }
    }

    fn present(&self) -> impl Iterator<Item = Seat> + use<'_> {
        (0..self.lives.len()).filter(|&seat| self.lives[seat].present)
    }

    /// Whether anything that happens to this player counts.
    fn is_playing(&self, seat: Seat) -> bool {
        self.reloading.is_none()
            && self.lives.get(seat).is_some_and(|life| life.present && !life.is_down())
    }
}

fn pickups_changed(kinds: impl IntoIterator<Item = Id>) -> impl Iterator<Item = Effect> {
    kinds.into_iter().map(Effect::PickupsChanged)
}
