//! How a level starts: for the first time, from a save, or after a reload.

use std::sync::Arc;

use super::{ReloadReason, Run, Touch, pickups_changed};
use crate::life::Life;
use crate::world::Snapshot;
use crate::{Destination, Effect, Id, OwnReload, Progress};

impl Run {
    /// Continues from saved progress, in place of what this run had.
    pub fn resume(&mut self, progress: Progress) -> Vec<Effect> {
        let replaced = std::mem::replace(&mut self.progress, progress);
        for kind in replaced.kinds() {
            self.progress.add_loose(kind, 0);
        }
        self.revive();
        let mut effects = vec![Effect::MatchLevel];
        effects.extend(self.arrive());
        effects.extend(self.cancel_teleport());
        effects.extend([Effect::Save, Effect::Audit, Effect::Loaded]);
        effects
    }

    /// Continues in a rebuilt level, whether [`Effect::Reload`] asked for it or the game did.
    pub fn reloaded(&mut self, own_reload: OwnReload) -> Vec<Effect> {
        let teleporting = self.teleport.take().is_some();
        let interrupted = self.progress.route.active().is_some()
            || self.lives.iter().any(Life::is_down)
            || !self.reports.deaths.is_empty();
        let reason = match self.reloading.take() {
            None if own_reload == OwnReload::Restarts && !self.progress.completed => {
                self.start_over();
                let mut effects = self.arrive();
                effects.push(self.erase());
                return effects;
            }
            None if teleporting => Some(ReloadReason::Teleport),
            None => (interrupted && !self.progress.completed).then_some(ReloadReason::Respawn),
            asked => asked,
        };
        let down: Vec<_> = self.present().filter(|&player| self.is_down(player)).collect();
        self.revive();
        let mut effects = self.arrive();
        match reason {
            Some(ReloadReason::Respawn) => {
                self.lives.iter_mut().for_each(Life::respawn);
                effects.extend(self.present().map(Effect::Respawned));
            }
            Some(ReloadReason::Teleport) => {
                // The rebuilt level has no body and no death menu for a partner who was down.
                for &player in &down {
                    self.change_life(player, Life::respawn);
                }
                effects.push(Effect::TeleportFinished);
                effects.extend(down.into_iter().map(Effect::Respawned));
            }
            Some(ReloadReason::Restart | ReloadReason::Edit) | None => {}
        }
        effects
    }

    /// Marks checkpoints that the level starts with as reached, with no reward and no snapshot.
    pub fn preset(&mut self, touches: Vec<Touch>) {
        for touch in self.acceptable(touches) {
            let route = &self.progress.route;
            if !route.has_reached(&touch.id) && !route.reopened.contains(&touch.id) {
                self.progress.route.reach(touch.reached());
            }
        }
    }

    /// The same for a level that was reloaded. After a restart, the players begin where they first
    /// did, and not at such a checkpoint.
    pub fn preset_after_reload(&mut self, touches: Vec<Touch>) {
        let restarted = self.progress.route.active().is_none();
        self.preset(touches);
        for life in self.lives.iter_mut().filter(|_| restarted) {
            if life.destination == Destination::Spawn {
                life.destination = Destination::Start;
            }
        }
    }

    /// Begins a level's start, with what was done to the run that it had until now.
    pub(crate) fn take_over(&mut self, earlier: &mut Self) {
        self.early_flags = Some(Vec::new());
        for (name, value, kind) in earlier.early_flags.take().unwrap_or_default() {
            self.set_flag(name, value, kind);
        }
        self.reports.pickups.append(&mut earlier.reports.pickups);
    }

    /// Takes the level's set-up as done: the flags it set, and the autoloads as they stand.
    pub fn opened(&mut self, autoloads: Snapshot) {
        self.early_flags = None;
        let progress = &mut self.progress;
        // A set-up script runs again after a reload, and must not undo the checkpoint's flags.
        for (name, value) in std::mem::take(&mut progress.loose_flags) {
            progress.flags.entry(name).or_insert(value);
        }
        progress.autoloads_on_entry.get_or_insert_with(|| Arc::new(autoloads));
    }

    /// Answers [`Effect::MatchLevel`]: fits loaded progress to a level that may have been edited.
    ///
    /// Returns the active checkpoint if it is gone; the one reached before it takes over.
    pub fn match_level(&mut self, order_of: impl Fn(&str) -> Option<i64>) -> Option<Id> {
        let route = &mut self.progress.route;
        let active = route.active().cloned();
        route.match_level(order_of);
        active.filter(|id| route.active() != Some(id))
    }

    /// A checkpoint was added in play. If it is the saved one that was missing, play resumes there.
    pub fn checkpoint_added(&mut self, id: &Id) -> Vec<Effect> {
        let route = &mut self.progress.route;
        let resumes = route.find(id) && route.active() == Some(id);
        let relight = route.has_reached(id).then_some(Effect::Relight);
        self.present().filter(|_| resumes).map(Effect::Place).chain(relight).collect()
    }

    fn arrive(&mut self) -> Vec<Effect> {
        self.progress.roll_back();
        let mut effects: Vec<_> = self.present().map(Effect::Place).collect();
        effects.extend([Effect::RestoreWorld, Effect::Relight]);
        effects.extend(pickups_changed(self.progress.kinds()));
        effects.push(Effect::WorldRestored);
        effects
    }
}
