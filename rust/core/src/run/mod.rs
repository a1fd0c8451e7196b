//! One level being played: its progress, its lives, and the reports that wait for the next tick.

mod commands;
mod debug;
mod reports;
mod settle;
mod start;

use std::sync::Arc;

use reports::PendingReports;
pub use reports::{Pickup, Teleport, Touch};

use crate::life::{Countdown, Life};
use crate::world::{Section, Snapshot, Step};
use crate::{
    Contacts, Destination, Effect, FlagKind, Id, LifeRules, PlayerId, Progress, Rules, State, Value,
};

/// The id of debug mode's temporary checkpoint.
pub(crate) const TEMPORARY: &str = "<temporary>";

/// One level being played. It holds no node, so it lives through a reload.
///
/// A [`PlayerId`] that [`Run::add_life`] did not return is taken as a player who is not there.
#[derive(Debug, Default)]
pub struct Run {
    rules: Rules,
    progress: Progress,
    lives: Vec<Life>,
    reports: PendingReports,
    teleport: Option<(Countdown, Teleport)>,
    /// Every player has been down at once since the world was last set back.
    all_were_down: bool,
    /// Why the level is being rebuilt. Nothing counts until it is.
    reloading: Option<ReloadReason>,
    debug_touched: bool,
    /// The flags that were set while the level starts. They belong to it whichever progress it
    /// turns out to have. None once it has started.
    early_flags: Option<Vec<(Id, Value, FlagKind)>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ReloadReason {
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
    pub fn add_life(&mut self) -> PlayerId {
        self.lives.push(Life::new());
        self.lives.len() - 1
    }

    /// How many players were added.
    pub fn player_count(&self) -> usize {
        self.lives.len()
    }

    /// Takes a player's settings, or none for a player who has left and whom nobody waits for.
    pub fn set_life_rules(&mut self, player: PlayerId, rules: Option<LifeRules>) {
        if let Some(life) = self.lives.get_mut(player) {
            life.present = rules.is_some();
            life.rules = rules.unwrap_or(life.rules);
        }
    }

    /// What the level remembers.
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// The state of this player's life.
    pub fn state(&self, player: PlayerId) -> State {
        if self.is_down(player) {
            State::Respawning
        } else if self.progress.route.active().is_some() {
            State::Saved
        } else {
            State::Fresh
        }
    }

    /// Whether this player is in the grace time after a respawn.
    pub fn in_grace(&self, player: PlayerId) -> bool {
        self.lives.get(player).is_some_and(Life::in_grace)
    }

    /// Whether a hit on this player would be ignored.
    pub fn is_protected(&self, player: PlayerId) -> bool {
        self.in_grace(player) || self.is_teleporting()
    }

    /// Whether the players are held for a teleport.
    pub fn is_teleporting(&self) -> bool {
        self.teleport.is_some() || self.reloading == Some(ReloadReason::Teleport)
    }

    /// Whether the level is about to be rebuilt.
    pub fn is_reloading(&self) -> bool {
        self.reloading.is_some()
    }

    /// The last step of a section's id. See [`Sections`](crate::world::Sections).
    pub fn identify_section(&mut self, section: &Section) -> Step {
        self.progress.sections.identify(section)
    }

    /// Seconds left of the teleport, the wait or the grace time, whichever is running.
    pub fn time_left(&self, player: PlayerId) -> f64 {
        match self.teleport {
            Some((left, _)) => left.0,
            None => self.lives.get(player).map_or(0.0, Life::time_left),
        }
    }

    /// Sets a flag. A respawn takes it back unless it is permanent.
    pub fn set_flag(&mut self, name: Id, value: Value, kind: FlagKind) {
        if let Some(flags) = &mut self.early_flags {
            flags.push((name.clone(), value.clone(), kind));
        }
        self.progress.set_flag(name, value, kind);
    }

    /// Where [`Effect::Place`] takes this player.
    pub fn destination(&self, player: PlayerId) -> Destination {
        self.lives.get(player).map(|life| life.destination).unwrap_or_default()
    }

    /// Answers [`Effect::Place`]: the player has been moved.
    pub fn placed(&mut self, player: PlayerId) {
        if let Some(life) = self.lives.get_mut(player) {
            life.destination = Destination::Spawn;
            life.contacts = Contacts::after_move();
        }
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

    fn present(&self) -> impl Iterator<Item = PlayerId> + use<'_> {
        (0..).zip(&self.lives).filter(|(_, life)| life.present).map(|(player, _)| player)
    }

    fn is_down(&self, player: PlayerId) -> bool {
        self.lives.get(player).is_some_and(Life::is_down)
    }

    fn change_life(&mut self, player: PlayerId, change: impl FnOnce(&mut Life)) {
        if let Some(life) = self.lives.get_mut(player) {
            change(life);
        }
    }

    /// Whether anything that happens to this player counts.
    fn is_playing(&self, player: PlayerId) -> bool {
        self.reloading.is_none()
            && self.lives.get(player).is_some_and(|life| life.present && !life.is_down())
    }
}

fn pickups_changed(kinds: impl IntoIterator<Item = Id>) -> impl Iterator<Item = Effect> {
    kinds.into_iter().map(Effect::PickupsChanged)
}
