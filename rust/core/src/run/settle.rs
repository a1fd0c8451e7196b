//! The settlement of one tick: deaths, then pickups, then checkpoints, then time.

use std::collections::BTreeSet;
use std::mem::take;

use super::reports::Doom;
use super::{Pickup, Reason, Run, Touch, pickups_changed};
use crate::life::{Countdown, Phase};
use crate::{Effect, Id, RespawnMethod, Seat};

impl Run {
    /// Settles what was reported since the last tick, and lets `delta` game seconds pass.
    ///
    /// A wait, grace time or teleport that starts on this tick keeps its full length.
    pub fn tick(&mut self, delta: f64) -> Vec<Effect> {
        let mut effects = Vec::new();
        if self.reloading.is_some() {
            return effects;
        }
        let delta = if delta.is_finite() { delta.max(0.0) } else { 0.0 };
        let was_teleporting = self.teleport.is_some();

        let stricken = self.settle_deaths(&mut effects);
        let touches = take(&mut self.inbox.touches).into_iter().map(|(_, touch)| touch).collect();
        let accepted = self.acceptable(touches);
        self.settle_gains(accepted, &mut effects);

        for seat in (0..self.lives.len()).filter(|seat| !stricken.contains(seat)) {
            self.advance_life(seat, delta, &mut effects);
        }
        if was_teleporting && self.teleport.as_mut().is_some_and(|(left, _)| left.advance(delta)) {
            self.finish_teleport(&mut effects);
        }
        effects
    }

    /// Returns the players who died or fell.
    fn settle_deaths(&mut self, effects: &mut Vec<Effect>) -> Vec<Seat> {
        let doomed = |seat| Some((seat, self.inbox.doom(seat)?.clone()));
        let dooms: Vec<_> = (0..self.lives.len()).filter_map(doomed).collect();
        let mut back_at_once = Vec::new();
        for (seat, doom) in &dooms {
            let forgiven = self.rules.debug && *doom == Doom::Fall;
            self.inbox.discard(*seat);
            self.lives[*seat].go_down(forgiven);
            self.debug_touched |= self.rules.debug;
            if forgiven {
                effects.push(Effect::Forgiven(*seat));
                back_at_once.extend(self.lives[*seat].found_footing().then_some(*seat));
                continue;
            }
            self.progress.add_death(*seat);
            let cause = match doom {
                Doom::Fall => "fall".into(),
                Doom::Hit => "hit".into(),
                Doom::Kill(cause) => cause.clone(),
            };
            effects.push(Effect::Died(*seat, cause));
        }
        self.note_wipe();
        for seat in back_at_once {
            self.bring_back(seat, RespawnMethod::InPlace, effects);
        }
        dooms.into_iter().map(|(seat, _)| seat).collect()
    }

    pub(super) fn note_wipe(&mut self) {
        let down = |seat: Seat| self.lives[seat].is_down();
        self.wiped |= self.present().next().is_some() && self.present().all(down);
    }

    /// Those of `touches` that are accepted, each once, with the one to become active last.
    pub(super) fn acceptable(&self, mut touches: Vec<Touch>) -> Vec<Touch> {
        let mut seen = BTreeSet::new();
        touches.retain(|touch| {
            self.progress.route.accepts(&touch.id, touch.order, self.rules.ordering)
                && seen.insert(touch.id.clone())
        });
        Touch::rank(&mut touches);
        touches
    }

    /// Counts the queued pickups of players who are not about to die, and returns their kinds.
    pub(super) fn settle_pickups(&mut self, effects: &mut Vec<Effect>) -> BTreeSet<Id> {
        let mut kinds = BTreeSet::new();
        for (seat, Pickup { kind, amount, token }) in take(&mut self.inbox.pickups) {
            if self.inbox.doom(seat).is_none() {
                self.progress.add_loose(kind.clone(), amount);
                self.debug_touched |= self.rules.debug;
                kinds.insert(kind);
                effects.extend(token.map(Effect::Collected));
            }
        }
        kinds
    }

    /// Counts the queued pickups, then reaches the `accepted` checkpoints.
    pub(super) fn settle_gains(&mut self, accepted: Vec<Touch>, effects: &mut Vec<Effect>) {
        let mut kinds = self.settle_pickups(effects);
        let Some(active) = accepted.last() else {
            effects.extend(pickups_changed(kinds));
            return;
        };
        self.debug_touched |= self.rules.debug;
        self.progress.completed = false;
        for touch in &accepted {
            self.progress.route.reach(touch.reached());
            if touch.reward != 0 && self.progress.rewarded.insert(touch.id.clone()) {
                self.progress.add_loose(Pickup::DEFAULT_KIND.into(), touch.reward);
            }
            effects.push(Effect::Ignite(touch.id.clone()));
        }
        kinds.append(&mut self.progress.bank());
        effects.push(Effect::Relight);
        effects.extend(pickups_changed(kinds));
        effects.extend([Effect::Reached(active.id.clone()), Effect::Capture, Effect::Save]);
        if let Some(teleport) = active.teleport {
            self.teleport = Some((Countdown(teleport.freeze_time), teleport));
            self.inbox.dooms.clear();
            self.inbox.touches.clear();
            effects.push(Effect::TeleportStarted);
        }
    }

    fn advance_life(&mut self, seat: Seat, delta: f64, effects: &mut Vec<Effect>) {
        if self.reloading.is_some() || !self.lives[seat].present {
            return;
        }
        match self.lives[seat].advance(delta) {
            Some(Phase::Grace(_)) => {
                self.lives[seat].phase = Phase::Alive;
                effects.push(Effect::GraceEnded(seat));
            }
            Some(Phase::Down { forgiven, .. }) => {
                let method =
                    if forgiven { RespawnMethod::InPlace } else { self.rules.respawn_method };
                self.bring_back(seat, method, effects);
            }
            Some(Phase::Alive) | None => {}
        }
    }

    /// Respawns one player. The world goes back too, unless another player has kept it going.
    pub(super) fn bring_back(
        &mut self,
        seat: Seat,
        method: RespawnMethod,
        effects: &mut Vec<Effect>,
    ) {
        self.inbox.discard(seat);
        self.lives[seat].come_back();
        effects.push(Effect::Place(seat));
        if !take(&mut self.wiped) {
            effects.push(Effect::Respawned(seat));
        } else if method == RespawnMethod::ReloadScene {
            self.progress.roll_back();
            self.reload(Reason::Respawn, effects);
        } else {
            let kinds = self.progress.roll_back();
            effects.push(Effect::RestoreWorld);
            effects.extend(pickups_changed(kinds));
            effects.extend([Effect::WorldRestored, Effect::Respawned(seat)]);
        }
    }

    fn finish_teleport(&mut self, effects: &mut Vec<Effect>) {
        if self.teleport.take().is_some_and(|(_, teleport)| teleport.reloads) {
            self.reload(Reason::Teleport, effects);
        } else {
            effects.extend(self.present().map(Effect::Place));
            effects.push(Effect::TeleportFinished);
        }
    }

    pub(super) fn reload(&mut self, reason: Reason, effects: &mut Vec<Effect>) {
        self.inbox = Default::default();
        if self.reloading.replace(reason).is_none() {
            effects.push(Effect::Reload);
        }
    }

    /// Ends a teleport that a command has overtaken.
    pub(super) fn cancel_teleport(&mut self) -> Option<Effect> {
        self.teleport.take().map(|_| Effect::TeleportFinished)
    }
}
