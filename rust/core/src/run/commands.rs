//! What a game orders. A command takes effect at once, without waiting for the tick.

use super::{ReloadReason, Run, Touch, pickups_changed};
use crate::life::{Life, LifeState};
use crate::{Effect, Id, PlayerId};

impl Run {
    /// Reaches a checkpoint under the same rules as a touch. Returns none if it is refused.
    pub fn activate(&mut self, player: PlayerId, touch: Touch) -> Option<Vec<Effect>> {
        if !self.is_playing(player) || self.is_teleporting() || self.reports.death(player).is_some()
        {
            return None;
        }
        let accepted = self.acceptable(vec![touch]);
        if accepted.is_empty() {
            return None;
        }
        let mut effects = Vec::new();
        self.settle_gains(accepted, &mut effects);
        Some(effects)
    }

    /// Makes a checkpoint usable again, whatever its order. What it banked and captured stays.
    pub fn reset(&mut self, id: Id) -> Vec<Effect> {
        let was_reached = self.progress.route.has_reached(&id);
        let mut effects = vec![Effect::Relight];
        if self.progress.route.active() == Some(&id) {
            effects.extend(self.cancel_teleport());
        }
        self.progress.route.reopen(id);
        if was_reached {
            effects.push(self.erase());
        }
        effects
    }

    /// Respawns a player now, alive or down. It is no death.
    pub fn respawn(&mut self, player: PlayerId) -> Vec<Effect> {
        let mut effects = Vec::new();
        if self.reloading.is_some() || player >= self.lives.len() {
            return effects;
        }
        if let Some(finished) = self.cancel_teleport() {
            effects.extend(self.present().map(Effect::Place));
            effects.push(finished);
        }
        self.change_life(player, Life::die);
        self.note_all_down();
        self.finish_respawn(player, self.rules.respawn_method, &mut effects);
        effects
    }

    /// Respawns every player now, as if all had been down.
    pub fn respawn_all(&mut self) -> Vec<Effect> {
        let players: Vec<_> = self.present().collect();
        self.all_were_down = true;
        players.into_iter().flat_map(|player| self.respawn(player)).collect()
    }

    /// Forgets checkpoints, pickups, flags and the world, and moves nothing.
    pub fn forget(&mut self) -> Vec<Effect> {
        let mut effects = self.forget_attempt();
        effects.push(self.erase());
        effects
    }

    /// Forgets everything, permanent flags and deaths too, because its save was deleted.
    pub(crate) fn abandon(&mut self) -> Vec<Effect> {
        self.progress.record = Default::default();
        self.progress.record_on_entry = Default::default();
        self.progress.forget_autoloads();
        self.forget_attempt()
    }

    /// Returns everything to how it was on first entry.
    pub fn restart(&mut self) -> Vec<Effect> {
        let mut effects: Vec<_> = self.present().map(Effect::Place).collect();
        self.start_over();
        effects.push(Effect::Relight);
        effects.extend(self.cancel_teleport());
        effects.push(self.erase());
        self.reload(ReloadReason::Restart, &mut effects);
        effects
    }

    /// Banks, then forgets the checkpoints and the world, so that a replay starts fresh.
    pub fn complete(&mut self) -> Vec<Effect> {
        let mut effects = Vec::from_iter((!self.progress.completed).then_some(Effect::Completed));
        self.debug_touched |= self.rules.debug;
        let mut kinds = self.settle_pickups(&mut effects);
        self.reports.touches.clear();
        let progress = &mut self.progress;
        kinds.append(&mut progress.bank());
        progress.forget_checkpoints();
        progress.record_on_entry = progress.record.clone();
        progress.completed = true;
        effects.push(Effect::Relight);
        effects.extend(pickups_changed(kinds));
        effects.extend(self.cancel_teleport());
        effects.extend([Effect::Capture, Effect::Save]);
        effects
    }

    pub(super) fn start_over(&mut self) {
        self.progress.forget();
        self.progress.record = self.progress.record_on_entry.clone();
        self.revive();
    }

    /// Everyone is alive, unprotected, and has nothing queued.
    pub(super) fn revive(&mut self) {
        self.reports = Default::default();
        self.all_were_down = false;
        for life in &mut self.lives {
            life.state = LifeState::Alive;
        }
    }

    pub(super) fn erase(&mut self) -> Effect {
        self.debug_touched |= self.rules.debug;
        Effect::Erase
    }

    fn forget_attempt(&mut self) -> Vec<Effect> {
        self.reports.touches.clear();
        self.reports.pickups.clear();
        let mut effects = vec![Effect::Relight];
        effects.extend(pickups_changed(self.progress.forget()));
        effects.extend(self.cancel_teleport());
        effects
    }
}
