//! The settlement of one tick: deaths, then pickups, then checkpoints, then time.

use std::collections::BTreeSet;
use std::mem::take;

use super::reports::{DeathReport, PendingReports};
use super::{Pickup, ReloadReason, Run, Teleporting, pickups_changed};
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
        // In a game of rooms, the next checkpoint ends `completed`, and the clock goes on.
        if !self.progress.completed {
            self.progress.clock.seconds += delta;
        }
        let was_teleporting = self.teleport.is_some();
        for life in &mut self.lives {
            life.contacts.advance();
        }

        let died = self.settle_deaths(&mut effects);
        self.settle_recoveries(&mut effects);
        let mut touches = Vec::new();
        for (_player, touch) in take(&mut self.reports.touches) {
            touches.push(touch);
        }
        let accepted = self.acceptable(touches);
        self.settle_gains(accepted, &mut effects);

        for player in 0..self.lives.len() {
            if !died.contains(&player) {
                self.advance_life(player, delta, &mut effects);
            }
        }
        if was_teleporting {
            self.advance_teleport(delta, &mut effects);
        }
        self.advance_travel(delta, &mut effects);
        effects
    }

    /// Puts down the players whose deaths were reported. Returns the players who died or fell.
    fn settle_deaths(&mut self, effects: &mut Vec<Effect>) -> Vec<PlayerId> {
        let mut died = Vec::new();
        let mut back_at_once = Vec::new();
        for player in 0..self.lives.len() {
            let Some(death) = self.reports.death(player).cloned() else { continue };
            died.push(player);
            // A death comes first: nothing else that the player did on this tick counts.
            self.reports.discard(player);
            self.note_debug_play();

            let Some(life) = self.lives.get_mut(player) else { continue };
            if self.rules.debug && death == DeathReport::Fall {
                life.fall_forgiven();
                effects.push(Effect::Forgiven(player));
                // With no wait, a spawn over a pit would make the player fall on every tick.
                if life.has_found_ground() {
                    back_at_once.push(player);
                }
                continue;
            }

            life.die();
            self.count_death(player);
            let cause = match death {
                DeathReport::Fall => "fall".into(),
                DeathReport::Hit(cause) | DeathReport::Kill(cause) => cause,
            };
            effects.push(Effect::Died(player, cause));
        }

        self.note_all_down();
        // The death is saved at once, so that quitting does not undo what it has cost.
        if !died.is_empty() && self.all_were_down && self.rules.death == DeathRule::KeepsWorld {
            if self.death_keeps_world() {
                self.keep_world(effects);
            } else {
                // During a hold nothing new is kept, but the death is a rest all the same.
                self.progress.worlds.rest();
            }
        }
        for player in back_at_once {
            self.finish_respawn(player, RespawnMethod::InPlace, self.rules.death, effects);
        }
        died
    }

    /// Returns players to safe ground, each once however often it was reported.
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

    /// If every player is down now, the next respawn sets the world back.
    pub(super) fn note_all_down(&mut self) {
        if self.has_players() && self.present().all(|player| self.is_down(player)) {
            self.all_were_down = true;
        }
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
            if self.reports.death(player).is_some() {
                continue;
            }
            self.note_debug_play();
            if is_kept {
                self.progress.counts.add_banked(kind.clone(), amount);
            } else {
                self.progress.counts.add_loose(kind.clone(), amount);
            }
            kinds.insert(kind);
            if let Some(token) = token {
                effects.push(Effect::Collected(token));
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
        self.note_debug_play();
        self.progress.completed = false;

        let mut rests = Vec::new();
        for touch in &accepted {
            if touch.is_rest_point {
                rests.push(Effect::Rested(touch.id.clone()));
            }
        }
        if !rests.is_empty() {
            self.progress.worlds.rest();
            effects.push(Effect::Rest);
        }

        let mut split = None;
        for touch in &accepted {
            // Only the last is announced, since that becomes the active one.
            split = self.take_split(&touch.id);
            self.progress.route.reach(touch.reached(self.progress.worlds.current));
            // A checkpoint can be reached again and again, and pays only once.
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
            self.teleport = Some(Teleporting {
                time_left: Countdown(teleport.freeze_time),
                reloads: teleport.reloads,
            });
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

    /// Lets time pass for a player's grace time, or for its wait to respawn.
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
                // If it waits, the next tick finds the time up again.
                if !(reloads && self.awaits_jobs) {
                    self.finish_respawn(player, method, self.rules.death, effects);
                }
            }
            None => {}
        }
    }

    /// Lets time pass for a teleport, and ends it once that is up.
    fn advance_teleport(&mut self, delta: f64, effects: &mut Vec<Effect>) {
        let Some(teleport) = &mut self.teleport else { return };
        let is_due = teleport.time_left.advance(delta);
        let reloads = teleport.reloads;
        if !is_due || (reloads && self.awaits_jobs) {
            return;
        }

        self.teleport = None;
        if reloads {
            self.reload(ReloadReason::Teleport, effects);
        } else {
            effects.extend(self.place_all());
            effects.push(Effect::TeleportFinished);
        }
    }

    /// Lets time pass in a door, and asks for the other scene once that is up.
    fn advance_travel(&mut self, delta: f64, effects: &mut Vec<Effect>) {
        let Some(travel) = &mut self.travel else { return };
        let has_wait_ended = travel.advance(delta, self.awaits_jobs);
        if !has_wait_ended {
            return;
        }

        if travel.holds_players() {
            effects.push(Effect::ChangeScene(travel.door.scene.clone()));
        } else {
            // The game was to change the scene itself, and has not. Play goes on here.
            self.travel = None;
        }
    }

    /// Commits what the players have gained, and asks for the current room to be committed too. The
    /// rollback that follows then has nothing to take but what a rest sets back.
    fn keep_world(&mut self, effects: &mut Vec<Effect>) {
        let kinds = self.progress.commit_as_left(self.records());
        effects.extend([Effect::KeepWorld, Effect::Save]);
        effects.extend(pickups_changed(kinds));
    }

    /// Respawns one player. The world goes back too, unless another player has kept it going.
    /// `death` is the level's own rule, except in a rewind, which always rolls back.
    pub(super) fn finish_respawn(
        &mut self,
        player: PlayerId,
        method: RespawnMethod,
        death: DeathRule,
        effects: &mut Vec<Effect>,
    ) {
        self.reports.discard(player);
        self.change_life(player, Life::respawn);
        // Only the first player to come back deals with the world.
        let all_were_down = take(&mut self.all_were_down);
        if !all_were_down {
            effects.extend([Effect::Place(player), Effect::Respawned(player)]);
            return;
        }

        // A hold on checkpoints, or a finished level, overrules the rule. The world was kept at the death
        // already, and this adds what the game has done during the wait.
        if death == DeathRule::KeepsWorld && self.death_keeps_world() {
            self.keep_world(effects);
        }
        self.holds.end_all();
        // Every respawn is a rest too: what has Restore To: On Rest returns to the level's start.
        self.progress.worlds.rest();
        let kinds = self.progress.roll_back();

        // Also before a reload, since a player in a main scene outlives that.
        if self.progress.respawns_here() {
            effects.push(Effect::Place(player));
        }
        if method == RespawnMethod::ReloadScene || !self.progress.respawns_here() {
            // The new instance of the level announces the counts and the respawn.
            self.reload(ReloadReason::Respawn, effects);
        } else {
            effects.push(Effect::RestoreWorld);
            effects.extend(pickups_changed(kinds));
            effects.extend([Effect::WorldRestored, Effect::Respawned(player)]);
        }
    }

    /// Asks for the level to be rebuilt, or for the room of the respawn if that is another.
    pub(super) fn reload(&mut self, reason: ReloadReason, effects: &mut Vec<Effect>) {
        self.reports = PendingReports::default();
        let is_asked_for_already = self.is_reloading();
        self.reloading = Some(reason);
        if is_asked_for_already {
            return;
        }

        let stays = reason == ReloadReason::Edit || self.progress.worlds.scope == Scope::Level;
        match self.way_to_respawn_room() {
            Some(change_scene) if !stays => effects.push(change_scene),
            _ => effects.push(Effect::Reload),
        }
    }

    /// The change of scene that leads to the room of the respawn, unless the players are in it.
    pub(crate) fn way_to_respawn_room(&self) -> Option<Effect> {
        if self.progress.respawns_here() {
            return None;
        }
        Some(Effect::ChangeScene(self.progress.respawn_room()?.scene.clone()))
    }

    /// Ends a teleport that a command has overtaken. Returns the announcement, if there was one to end.
    pub(super) fn cancel_teleport(&mut self) -> Option<Effect> {
        self.teleport.take()?;
        Some(Effect::TeleportFinished)
    }
}
