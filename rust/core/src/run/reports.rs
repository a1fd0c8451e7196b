//! What happens to a player between two ticks. It is queued here and settled in `settle`.

use super::Run;
use crate::contacts::Contact;
use crate::{Id, PlayerId, Touch};

/// A way out of a level.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Door {
    /// The thing in the world, if any.
    pub token: Option<u64>,
    /// The scene file that it leads to. Empty if the game changes the scene itself.
    pub scene: Id,
    /// The door at which the players arrive there, or empty.
    pub target_door: Id,
    /// For fast travel, what that scene calls the checkpoint at which they arrive.
    pub target_checkpoint: Option<Id>,
    /// Whether taking it finishes the level.
    pub completes_level: bool,
    /// The most game seconds that it waits for jobs which have just begun.
    pub wait_time: f64,
}

impl Door {
    /// The [`Door::wait_time`] that holds unless a game sets another.
    pub const DEFAULT_WAIT_TIME: f64 = 1.5;
}

/// Something collected.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pickup {
    /// What is counted.
    pub kind: Id,
    /// How many.
    pub amount: i64,
    /// The thing in the world, if any. Two reports of it on one tick count once.
    pub token: Option<u64>,
    /// Whether the thing stays gone after a death. Then its count does too, so it is banked at once.
    pub is_kept: bool,
}

impl Pickup {
    /// The kind of a checkpoint's reward, and of whatever names no other.
    pub const DEFAULT_KIND: &str = "pickup";
}

/// How a player has died. Of several on one tick the greatest counts, so the order of the reports does not matter.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum DeathReport {
    Fall,
    Hit(Id),
    Kill(Id),
}

/// What waits for the next tick, each with the player that it has happened to.
#[derive(Clone, Debug, Default)]
pub(super) struct PendingReports {
    pub deaths: Vec<(PlayerId, DeathReport)>,
    pub pickups: Vec<(PlayerId, Pickup)>,
    /// What the game has passed to `collect()`, even for a player who is down, since a job may count all the
    /// same. What it has spent is here as a negative amount.
    pub asked_for: Vec<(Id, i64)>,
    pub touches: Vec<(PlayerId, Touch)>,
    /// Returns to safe ground, with their causes.
    pub recoveries: Vec<(PlayerId, Id)>,
}

impl PendingReports {
    /// The death that counts for this player, if any was reported.
    pub fn death(&self, player: PlayerId) -> Option<&DeathReport> {
        let mut greatest = None;
        for (whose, death) in &self.deaths {
            if *whose == player {
                greatest = greatest.max(Some(death));
            }
        }
        greatest
    }

    /// Drops all that was reported of this player.
    pub fn discard(&mut self, player: PlayerId) {
        self.deaths.retain(|(whose, _)| *whose != player);
        self.pickups.retain(|(whose, _)| *whose != player);
        self.recoveries.retain(|(whose, _)| *whose != player);
        self.touches.retain(|(whose, _)| *whose != player);
    }

    /// Whether the thing with this token is among the pickups already.
    fn has_pickup(&self, token: u64) -> bool {
        self.pickups.iter().any(|(_, pickup)| pickup.token == Some(token))
    }
}

impl Run {
    /// Reports a hit, and tells whether it will kill.
    pub fn report_hit(&mut self, player: PlayerId) -> bool {
        self.report_hit_by(player, "hit".into())
    }

    /// Reports a hit with a cause of its own, and tells whether it will kill.
    pub fn report_hit_by(&mut self, player: PlayerId, cause: Id) -> bool {
        !self.in_grace(player) && self.report_death(player, DeathReport::Hit(cause))
    }

    /// Reports a fall, which grace does not stop.
    pub fn report_fall(&mut self, player: PlayerId) {
        self.report_death(player, DeathReport::Fall);
    }

    /// Reports a death that neither grace nor debug mode stops.
    pub fn kill(&mut self, player: PlayerId, cause: Id) {
        self.report_death(player, DeathReport::Kill(cause));
    }

    /// Reports something that returns the player to safe ground. It is no death.
    pub fn report_recovery(&mut self, player: PlayerId, cause: Id) {
        if self.is_playing(player) && !self.holds_players() {
            self.reports.recoveries.push((player, cause));
        }
    }

    /// Reports that the player overlaps a door on this tick, and tells whether it has just walked in.
    pub fn overlap_door(&mut self, player: PlayerId, area: u64) -> bool {
        self.lives.get_mut(player).is_some_and(|life| life.contacts.add(area) == Contact::Entered)
    }

    /// Reports a pickup.
    pub fn collect(&mut self, player: PlayerId, pickup: Pickup) {
        match pickup.token {
            Some(token) if self.reports.has_pickup(token) => return,
            Some(_) => {}
            None => self.reports.asked_for.push((pickup.kind.clone(), pickup.amount)),
        }
        if self.is_playing(player) {
            self.reports.pickups.push((player, pickup));
        }
    }

    /// Reports that the player has come to a checkpoint that is enabled.
    pub fn touch(&mut self, player: PlayerId, touch: Touch) {
        if self.is_playing(player) && !self.holds_players() {
            self.reports.touches.push((player, touch));
        }
    }

    /// Reports that the player overlaps an enabled checkpoint on this tick, which is a touch if it
    /// has just come there. Being moved into one that was reached is none.
    pub fn overlap(&mut self, player: PlayerId, area: u64, touch: Touch) {
        let Some(life) = self.lives.get_mut(player) else { return };
        match life.contacts.add(area) {
            Contact::Placed if self.progress.route.has_reached(&touch.id) => {}
            Contact::Placed | Contact::Entered => self.touch(player, touch),
            Contact::Stayed => {}
        }
    }

    /// Reports whether something holds the player up, which tells a ledge from a spawn over a pit.
    pub fn report_support(&mut self, player: PlayerId, supported: bool) {
        if let Some(life) = self.lives.get_mut(player) {
            life.supported = supported;
        }
    }

    /// Queues a death, unless the player cannot die now. Tells whether it was queued.
    fn report_death(&mut self, player: PlayerId, death: DeathReport) -> bool {
        let counts = self.is_playing(player) && !self.holds_players() && self.travel.is_none();
        if counts {
            self.reports.deaths.push((player, death));
        }
        counts
    }
}
