//! The settlement of one tick: deaths, then pickups, then checkpoints, then time.

use std::collections::BTreeSet;
use std::mem::take;

use super::reports::DeathReport;
use super::{Pickup, ReloadReason, Run, pickups_changed};
use crate::life::{Countdown, Ended, Life};
use crate::{DeathRule, Destination, Effect, Id, PlayerId, RespawnMethod, Scope, Split, Touch};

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
        self.reports.asked_for.clear();
        if !self.is_finished() {
            self.progress.clock.seconds += delta;
        }
        let was_teleporting = self.teleport.is_some();
        for life in &mut self.lives {
            life.contacts.advance();
        }

        let died = self.settle_deaths(&mut effects);
        self.settle_recoveries(&mut effects);
        let touches = take(&mut self.reports.touches).into_iter().map(|(_, touch)| touch).collect();
        let accepted = self.acceptable(touches);
        self.settle_gains(accepted, &mut effects);

        for player in (0..self.lives.len()).filter(|player| !died.contains(player)) {
            self.advance_life(player, delta, &mut effects);
        }
        if was_teleporting
            && let Some((left, teleport)) = &mut self.teleport
            && left.advance(delta)
            && !(teleport.reloads && self.awaits_jobs)
        {
            self.finish_teleport(&mut effects);
        }
        if let Some(travel) = &mut self.travel
            && travel.advance(delta, self.awaits_jobs)
        {
            effects.extend(
                travel.holds_players().then(|| Effect::ChangeScene(travel.door.scene.clone())),
            );
            self.travel.take_if(|travel| !travel.holds_players());
        }
        effects
    }

    /// Returns the players who died or fell.
    fn settle_deaths(&mut self, effects: &mut Vec<Effect>) -> Vec<PlayerId> {
        let reported = |player| Some((player, self.reports.death(player)?.clone()));
        let deaths: Vec<_> = (0..self.lives.len()).filter_map(reported).collect();
        let mut back_at_once = Vec::new();
        for (player, death) in &deaths {
            let Some(life) = self.lives.get_mut(*player) else { continue };
            self.reports.discard(*player);
            self.debug_touched |= self.rules.debug;
            if self.rules.debug && *death == DeathReport::Fall {
                life.fall_forgiven();
                effects.push(Effect::Forgiven(*player));
                back_at_once.extend(life.has_found_ground().then_some(*player));
                continue;
            }
            life.die();
            self.count_death(*player);
            let cause = match death {
                DeathReport::Fall => "fall".into(),
                DeathReport::Hit(cause) | DeathReport::Kill(cause) => cause.clone(),
            };
            effects.push(Effect::Died(*player, cause));
        }
        self.note_all_down();
        // The death is saved at once, so that quitting does not undo what it has cost.
        if !deaths.is_empty() && self.all_were_down && self.death_keeps_world() {
            self.keep_world(effects);
        }
        for player in back_at_once {
            self.finish_respawn(player, RespawnMethod::InPlace, self.rules.death, effects);
        }
        deaths.into_iter().map(|(player, _)| player).collect()
    }

    fn settle_recoveries(&mut self, effects: &mut Vec<Effect>) {
        let mut seen = BTreeSet::new();
        for (player, cause) in take(&mut self.reports.recoveries) {
            if seen.insert(player) {
                self.change_life(player, |life| {
                    life.respawn();
                    life.destination = Destination::SafeGround;
                });
                effects.extend([Effect::Place(player), Effect::Recovered(player, cause)]);
            }
        }
    }

    pub(super) fn note_all_down(&mut self) {
        let down = |player| self.is_down(player);
        self.all_were_down |= self.present().next().is_some() && self.present().all(down);
    }

    /// Those of `touches` that are accepted, each once, with the one to become active last.
    pub(super) fn acceptable(&self, mut touches: Vec<Touch>) -> Vec<Touch> {
        let mut seen = BTreeSet::new();
        touches.retain(|touch| {
            self.progress.route.accepts(touch, self.progress.worlds.current, self.rules.ordering)
                && seen.insert(touch.id.clone())
        });
        Touch::rank(&mut touches);
        touches
    }

    /// Counts the queued pickups of players who are not about to die, and returns their kinds.
    pub(super) fn settle_pickups(&mut self, effects: &mut Vec<Effect>) -> BTreeSet<Id> {
        let mut kinds = BTreeSet::new();
        for (player, Pickup { kind, amount, token, is_kept }) in take(&mut self.reports.pickups) {
            if self.reports.death(player).is_none() {
                if is_kept {
                    self.progress.counts.add_banked(kind.clone(), amount);
                } else {
                    self.progress.counts.add_loose(kind.clone(), amount);
                }
                self.debug_touched |= self.rules.debug;
                kinds.insert(kind);
                effects.extend(token.map(Effect::Collected));
            }
        }
        kinds
    }

    /// Counts the queued pickups, then reaches the `accepted` checkpoints.
    pub(super) fn settle_gains(&mut self, mut accepted: Vec<Touch>, effects: &mut Vec<Effect>) {
        if self.holds.is_holding() {
            self.holds.keep(take(&mut accepted));
        }
        let mut kinds = self.settle_pickups(effects);
        let Some(active) = accepted.last() else {
            effects.extend(pickups_changed(kinds));
            return;
        };
        self.debug_touched |= self.rules.debug;
        self.progress.completed = false;
        let rests = accepted.iter().filter(|touch| touch.is_rest_point);
        let rests: Vec<_> = rests.map(|touch| Effect::Rested(touch.id.clone())).collect();
        if !rests.is_empty() {
            self.progress.worlds.rest();
            effects.push(Effect::Rest);
        }
        let mut split = None;
        for touch in &accepted {
            // Only the last is announced, since that becomes the active one.
            split = self.take_split(&touch.id);
            self.progress.route.reach(touch.reached(self.progress.worlds.current));
            if touch.reward != 0 && self.progress.rewarded.insert(touch.id.clone()) {
                self.progress.counts.add_loose(Pickup::DEFAULT_KIND.into(), touch.reward);
            }
            effects.push(Effect::Ignite(touch.id.clone()));
        }
        kinds.append(&mut self.progress.bank());
        effects.push(Effect::Relight);
        effects.extend(pickups_changed(kinds));
        effects.push(Effect::Reached(active.id.clone()));
        effects.extend(split.map(Effect::SplitReached));
        effects.extend(rests);
        effects.extend([Effect::Capture, Effect::Save]);
        if let Some(teleport) = active.teleport {
            self.teleport = Some((Countdown(teleport.freeze_time), teleport));
            self.reports.deaths.clear();
            self.reports.touches.clear();
            effects.push(Effect::TeleportStarted);
        }
    }

    /// Notes the level time at a checkpoint that is about to be reached, unless it has been already.
    fn take_split(&mut self, id: &Id) -> Option<Split> {
        if self.progress.route.has_reached(id) || self.progress.is_bare_position(id) {
            return None;
        }
        let name = Id::from(self.progress.checkpoint_name(id));
        let clock = self.progress.clock;
        let sets_records = self.may_save();

        let record = self.progress.level_record_mut()?;
        let best_time = record.best_splits.get(&name).copied().unwrap_or(0.0);
        if sets_records && let Some(time) = clock.time_for_record() {
            record.add_split(name, time);
        }
        Some(Split { time: clock.seconds, best_time })
    }

    fn advance_life(&mut self, player: PlayerId, delta: f64, effects: &mut Vec<Effect>) {
        let Some(life) = self.lives.get_mut(player) else { return };
        // An earlier player's respawn may have begun a reload on this very tick.
        if !life.present || self.reloading.is_some() {
            return;
        }
        match life.advance(delta) {
            Some(Ended::Grace) => effects.push(Effect::GraceEnded(player)),
            Some(Ended::Wait { forgiven }) => {
                let method =
                    if forgiven { RespawnMethod::InPlace } else { self.rules.respawn_method };
                let reloads =
                    method == RespawnMethod::ReloadScene || !self.progress.respawns_here();
                if !(reloads && self.awaits_jobs) {
                    self.finish_respawn(player, method, self.rules.death, effects);
                }
            }
            None => {}
        }
    }

    /// Commits what the players have gained, and asks for the current room to be committed too. The
    /// rollback that follows then has nothing to take but what a rest sets back.
    fn keep_world(&mut self, effects: &mut Vec<Effect>) {
        let kinds = self.progress.commit_as_left(self.may_save());
        effects.extend([Effect::KeepWorld, Effect::Save]);
        effects.extend(pickups_changed(kinds));
    }

    /// Respawns one player. The world goes back too, unless another player has kept it going.
    pub(super) fn finish_respawn(
        &mut self,
        player: PlayerId,
        method: RespawnMethod,
        death: DeathRule,
        effects: &mut Vec<Effect>,
    ) {
        self.reports.discard(player);
        self.change_life(player, Life::respawn);
        if !take(&mut self.all_were_down) {
            return effects.extend([Effect::Place(player), Effect::Respawned(player)]);
        }
        self.holds.end_all();
        if death == DeathRule::KeepsWorld && !self.is_finished() {
            self.keep_world(effects);
        }
        self.progress.worlds.rest();
        let kinds = self.progress.roll_back();
        effects.extend(self.progress.respawns_here().then_some(Effect::Place(player)));
        if method == RespawnMethod::ReloadScene || !self.progress.respawns_here() {
            self.reload(ReloadReason::Respawn, effects);
        } else {
            effects.push(Effect::RestoreWorld);
            effects.extend(pickups_changed(kinds));
            effects.extend([Effect::WorldRestored, Effect::Respawned(player)]);
        }
    }

    fn finish_teleport(&mut self, effects: &mut Vec<Effect>) {
        if self.teleport.take().is_some_and(|(_, teleport)| teleport.reloads) {
            self.reload(ReloadReason::Teleport, effects);
        } else {
            effects.extend(self.present().map(Effect::Place));
            effects.push(Effect::TeleportFinished);
        }
    }

    pub(super) fn reload(&mut self, reason: ReloadReason, effects: &mut Vec<Effect>) {
        self.reports = Default::default();
        if self.reloading.replace(reason).is_none() {
            let stays = reason == ReloadReason::Edit || self.progress.worlds.scope == Scope::Level;
            effects.push(self.way_to_respawn_room().filter(|_| !stays).unwrap_or(Effect::Reload));
        }
    }

    /// The change of scene that leads to the room of the respawn, unless the players are in it.
    pub(crate) fn way_to_respawn_room(&self) -> Option<Effect> {
        let room = self.progress.respawn_room().filter(|_| !self.progress.respawns_here())?;
        Some(Effect::ChangeScene(room.scene.clone()))
    }

    /// Ends a teleport that a command has overtaken.
    pub(super) fn cancel_teleport(&mut self) -> Option<Effect> {
        self.teleport.take().map(|_| Effect::TeleportFinished)
    }
}
