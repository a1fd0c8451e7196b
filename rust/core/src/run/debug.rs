//! Debug mode's short cuts. Each does nothing unless debug mode is on.

use std::sync::Arc;

use super::{ReloadReason, Run, pickups_changed};
use crate::progress::TEMPORARY;
use crate::world::{NodeId, NodeState, Snapshot};
use crate::{Destination, Effect, PlayerId, Point, Reached};

impl Run {
    /// Whether this progress was changed in debug mode.
    pub(crate) fn is_debug_touched(&self) -> bool {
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
        if !self.begin_debug_command() {
            return Vec::new();
        }
        self.revive();

        let room = self.progress.worlds.current;
        let own = &mut self.progress.route;
        own.reopened.clear();
        if route.is_empty() {
            // The level's start lies before every checkpoint, in whichever room.
            own.reached.clear();
        } else {
            own.reached.retain(|reached| reached.room != room);
        }
        for reached in route {
            own.reached.push(Reached { room, ..reached });
        }

        let mut effects = self.place_all();
        effects.extend(self.cancel_teleport());
        self.commit_warp(&mut effects);
        effects.extend(self.present().map(Effect::Respawned));
        effects
    }

    /// Makes the place where this player stands the active checkpoint.
    pub fn add_temporary(&mut self, player: PlayerId, position: Point) -> Vec<Effect> {
        let mut effects = Vec::new();
        if self.is_playing(player) && !self.is_teleporting() && self.begin_debug_command() {
            self.progress.route.reach(Reached {
                id: TEMPORARY.into(),
                room: self.progress.worlds.current,
                spawn: Some(position),
                ..Reached::default()
            });
            self.commit_warp(&mut effects);
        }
        effects
    }

    /// Rebuilds a level that was edited. What is gone stays gone; the rest is as the edit has it.
    /// The players who are alive stay at their `positions`.
    pub fn reload_edited(&mut self, positions: &[Option<Point>]) -> Vec<Effect> {
        if !self.begin_debug_command() {
            return Vec::new();
        }

        for (life, position) in self.lives.iter_mut().zip(positions) {
            life.destination = match position {
                Some(position) if !life.is_down() => Destination::Point(*position),
                _ => Destination::Spawn,
            };
        }
        // The captured values would be written over the edited ones.
        if let Some(room) = self.progress.worlds.room_mut() {
            for snapshot in room.world.snapshots_mut() {
                *snapshot =
                    Arc::new(Snapshot { gone: snapshot.gone.clone(), ..Snapshot::default() });
            }
        }

        let mut effects = Vec::from_iter(self.cancel_teleport());
        self.reload(ReloadReason::Edit, &mut effects);
        effects
    }

    /// Changes what the current room's snapshots hold of a node that was edited while the game runs.
    pub fn edit_node(&mut self, id: &NodeId, edit: impl Fn(&mut NodeState)) {
        let Some(room) = self.progress.worlds.room_mut() else { return };
        for snapshot in room.world.snapshots_mut() {
            for state in &mut Arc::make_mut(snapshot).nodes {
                if state.id == *id {
                    edit(state);
                }
            }
        }
    }

    /// Tells whether a debug command may run now. In debug mode, even trying one ends all saving.
    fn begin_debug_command(&mut self) -> bool {
        self.note_debug_play();
        self.rules.debug && self.reloading.is_none()
    }

    /// Commits at the checkpoint that a debug command has made the active one, if there is any.
    fn commit_warp(&mut self, effects: &mut Vec<Effect>) {
        effects.push(Effect::Relight);
        if let Some(active) = self.progress.route.active().cloned() {
            self.progress.completed = false;
            effects.extend(pickups_changed(self.progress.bank()));
            effects.extend([Effect::Reached(active), Effect::Capture]);
        }
    }
}
