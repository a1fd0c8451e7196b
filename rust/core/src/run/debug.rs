//! Debug mode's short cuts. Each does nothing unless debug mode is on.

use std::sync::Arc;

use super::{Reason, Run, pickups_changed};
use crate::{Effect, Reached, Route, Seat, Snapshot};

impl Run {
    /// Whether debug mode has had a hand in this progress.
    pub fn is_debug_touched(&self) -> bool {
        self.debug_touched
    }

    /// Whether this progress may be written to a player's save, or erase it.
    pub fn may_save(&self) -> bool {
        !self.debug_touched && !self.rules.debug
    }

    /// Makes `route` the reached checkpoints and moves everyone to its last, or to the start.
    ///
    /// The world stays as it is, and is what later deaths return to.
    pub fn warp(&mut self, route: Vec<Reached>) -> Vec<Effect> {
        if !self.may_cheat() {
            return Vec::new();
        }
        self.revive();
        self.progress.route = Route { reached: route, ..Route::default() };
        let mut effects: Vec<_> = self.present().map(Effect::Place).collect();
        effects.extend(self.cancel_teleport());
        self.stake(&mut effects);
        effects.extend(self.present().map(Effect::Respawned));
        effects
    }

    /// Makes an unnumbered checkpoint the active one, even if it already is.
    pub fn plant(&mut self, seat: Seat, id: &str) -> Vec<Effect> {
        let mut effects = Vec::new();
        if self.is_playing(seat) && !self.is_teleporting() && self.may_cheat() {
            self.progress.route.reach(Reached { id: id.into(), order: 0 });
            self.stake(&mut effects);
        }
        effects
    }

    /// Rebuilds a level that was edited. What is gone stays gone; the rest is as the edit has it.
    pub fn reload_edited(&mut self) -> Vec<Effect> {
        let mut effects = Vec::new();
        if self.may_cheat() {
            if let Some(world) = &mut self.progress.world {
                *world = Arc::new(Snapshot { nodes: Vec::new(), gone: world.gone.clone() });
            }
            effects.extend(self.cancel_teleport());
            self.reload(Reason::Edit, &mut effects);
        }
        effects
    }

    fn may_cheat(&mut self) -> bool {
        self.debug_touched |= self.rules.debug;
        self.rules.debug && self.reloading.is_none()
    }

    fn stake(&mut self, effects: &mut Vec<Effect>) {
        effects.push(Effect::Relight);
        if let Some(active) = self.progress.route.active().cloned() {
            self.progress.completed = false;
            effects.extend(pickups_changed(self.progress.bank()));
            effects.extend([Effect::Reached(active), Effect::Capture]);
        }
    }
}
