//! How a level starts: for the first time, from a save, or after a reload.

use std::sync::Arc;

use super::{Reason, Run, Touch, pickups_changed};
use crate::life::Life;
use crate::{Effect, Id, Progress, Snapshot};

impl Run {
    /// Starts a level that has no progress.
    pub fn enter(&mut self) -> Vec<Effect> {
        vec![Effect::Save]
    }

    /// Continues from saved progress, in place of what this run had.
    pub fn resume(&mut self, progress: Progress) -> Vec<Effect> {
        let replaced = std::mem::replace(&mut self.progress, progress);
        for kind in replaced.kinds() {
            self.progress.add_loose(kind, 0);
        }
        self.revive();
        let mut effects = self.arrive();
        effects.extend(self.cancel_teleport());
        effects.push(Effect::Save);
        effects
    }

    /// Continues in a rebuilt level, whether [`Effect::Reload`] asked for it or the game did.
    ///
    /// With `keep` off, a reload by the game is a restart.
    pub fn reloaded(&mut self, keep: bool) -> Vec<Effect> {
        let teleporting = self.teleport.take().is_some();
        let interrupted = self.progress.route.active().is_some()
            || self.lives.iter().any(Life::is_down)
            || !self.inbox.dooms.is_empty();
        let reason = match self.reloading.take() {
            None if !keep && !self.progress.completed => {
                self.start_over();
                let mut effects = self.arrive();
                effects.push(self.erase());
                return effects;
            }
            None if teleporting => Some(Reason::Teleport),
            None => (interrupted && !self.progress.completed).then_some(Reason::Respawn),
            asked => asked,
        };
        let down: Vec<_> = self.present().filter(|&seat| self.lives[seat].is_down()).collect();
        self.revive();
        let mut effects = self.arrive();
        match reason {
            Some(Reason::Respawn) => {
                self.lives.iter_mut().for_each(Life::come_back);
                effects.extend(self.present().map(Effect::Respawned));
            }
            Some(Reason::Teleport) => {
                // The rebuilt level has no body and no death menu for a partner who was down.
                down.iter().for_each(|&seat| self.lives[seat].come_back());
                effects.push(Effect::TeleportFinished);
                effects.extend(down.into_iter().map(Effect::Respawned));
            }
            Some(Reason::Restart | Reason::Edit) | None => {}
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

    /// Takes the level's set-up as done: the flags it set, and the autoloads as they stand.
    pub fn opened(&mut self, autoloads: Snapshot) {
        let progress = &mut self.progress;
        // A set-up script runs again after a reload, and must not undo the checkpoint's flags.
        for (name, value) in std::mem::take(&mut progress.loose_flags) {
            progress.flags.entry(name).or_insert(value);
        }
        progress.autoloads_on_entry.get_or_insert_with(|| Arc::new(autoloads));
    }

    /// Fits loaded progress to a level that may have been edited since.
    ///
    /// Returns the active checkpoint if it is gone; the one reached before it takes over.
    pub fn follow_level(&mut self, order_of: impl Fn(&str) -> Option<i64>) -> Option<Id> {
        let route = &mut self.progress.route;
        let lost = route.active().filter(|id| order_of(id).is_none()).cloned();
        route.follow(order_of);
        lost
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
