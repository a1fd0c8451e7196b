//! How a level starts: for the first time, from a save, or after a reload.

use std::sync::Arc;

use super::commit::Commit;
use super::{EarlyFlag, ReloadReason, Run, pickups_changed};
use crate::life::Life;
use crate::world::old_rooms::take_room;
use crate::world::{NodeId, Snapshot};
use crate::{
    Contacts, Destination, Effect, Id, OwnReload, Place, PlacedPickups, Point, Progress, Scope,
    Touch,
};

impl Run {
    /// Begins in `place` with no progress.
    pub(crate) fn begin(&mut self, scope: Scope, place: Place) {
        self.progress.worlds.scope = scope;
        self.progress.worlds.enter(place);
    }

    /// Continues in `place` from saved progress, which replaces what this run had.
    pub fn resume(&mut self, progress: Progress, place: Place) -> Vec<Effect> {
        let replaced = std::mem::replace(&mut self.progress, progress);
        self.progress.worlds.enter(place);
        // No save has the pickups of a room, and one that is open does not count them again.
        if let Some(open) = replaced.worlds.room()
            && !open.pickups.is_empty()
            && let Some(room) = self.progress.worlds.room_mut()
        {
            room.add_pickups(PlacedPickups::clone(&open.pickups));
        }
        // A kind that the save does not have falls to zero, and that must be announced too.
        for kind in replaced.kinds() {
            self.progress.counts.add_loose(kind, 0);
        }

        self.revive();
        self.commits = [Commit::new(self.progress.clone())].into();
        let mut effects = vec![Effect::MatchLevel];
        effects.extend(self.arrive());
        // They are set again after the rollback, which would drop them.
        for EarlyFlag { name, value, kind } in self.early_flags.clone().unwrap_or_default() {
            self.progress.set_flag(name, value, kind);
        }
        effects.extend(self.cancel_teleport());
        // In a game of rooms, entering one is no commit.
        if self.progress.worlds.scope == Scope::Level {
            effects.push(Effect::Save);
        }
        effects.extend([Effect::Audit, Effect::Loaded]);
        effects
    }

    /// Goes to the room of the respawn, if loaded progress has the players in another.
    pub fn go_to_respawn_room(&mut self) -> Option<Effect> {
        let change = self.way_to_respawn_room()?;
        self.reloading = Some(ReloadReason::Restart);
        Some(change)
    }

    /// Continues in a room that the players were sent to, or have walked into.
    pub(crate) fn enter_room(&mut self, place: Place) -> Vec<Effect> {
        self.progress.worlds.enter(place);
        if self.reloading.is_some() {
            let mut effects = vec![Effect::MatchLevel];
            effects.extend(self.return_here());
            effects.push(Effect::AuditRoom);
            return effects;
        }

        // A player who is down comes along with the partner who has taken the door.
        let down = self.players_down();
        for &player in &down {
            self.change_life(player, Life::respawn);
        }
        self.travel = None;
        let mut effects = vec![Effect::MatchLevel, Effect::RestoreRoom, Effect::Relight];
        effects.extend(pickups_changed(self.progress.kinds()));
        effects.extend(self.cancel_teleport());
        effects.extend(down.into_iter().map(Effect::Respawned));
        effects.push(Effect::AuditRoom);
        effects
    }

    /// Counts the death and rolls back, in a level that is left while every player is down.
    pub(crate) fn take_death(&mut self) {
        // A death that was reported on this tick has not been counted yet.
        self.tick(0.0);
        self.progress.worlds.rest();
        self.progress.roll_back();
    }

    /// The next room that is entered ends a respawn.
    pub(crate) fn expect_respawn(&mut self) {
        self.reloading.get_or_insert(ReloadReason::Respawn);
    }

    /// The game has reloaded the level itself. That may be its way of dying.
    pub(crate) fn count_own_reload(&mut self) -> Option<Effect> {
        let is_explained = self.is_reloading()
            || self.is_teleporting()
            || self.travel.is_some()
            || self.is_finished()
            || self.lives.iter().any(Life::is_down);
        if is_explained || !self.rules.detect_deaths {
            return None;
        }

        let player = self.present().next()?;
        self.change_life(player, Life::die);
        Some(self.count_death_by_game(player))
    }

    /// Whether the game's own reload of the level, if it came now, would be a respawn that keeps the world.
    pub(crate) fn own_reload_keeps_world(&self) -> bool {
        let is_respawn =
            self.rules.detect_deaths || self.progress.route.active().is_some() || self.is_lost();
        self.death_keeps_world() && !self.is_reloading() && is_respawn
    }

    /// Takes over the record of an `earlier` attempt at this memory-only level.
    pub(crate) fn inherit_record(&mut self, earlier: &Progress) {
        if let Some(room) = earlier.worlds.room()
            && let Some(record) = self.progress.level_record_mut()
        {
            record.clone_from(&room.record);
        }
    }

    /// Continues after the game has reloaded a room. A respawn may lead on to another.
    pub(crate) fn room_reloaded(&mut self, own_reload: OwnReload) -> Vec<Effect> {
        let mut effects = Vec::new();
        if own_reload == OwnReload::Restarts {
            self.start_over();
            effects.push(self.erase());
        }
        if self.progress.respawns_here() {
            effects.extend(self.reloaded(OwnReload::Respawns));
        } else {
            self.progress.roll_back();
            self.reloading = None;
            self.reload(ReloadReason::Respawn, &mut effects);
        }
        effects
    }

    /// Ends a reload in the room that the players are in, even if it should have led to another.
    pub(super) fn return_here(&mut self) -> Vec<Effect> {
        let mut effects = self.reloaded(OwnReload::Respawns);
        if !self.progress.respawns_here() {
            // Those effects place nobody in a room that is not the respawn's.
            effects.splice(..0, self.place_all());
        }
        effects
    }

    /// Continues in a rebuilt level, whether [`Effect::Reload`] asked for it or the game did.
    pub fn reloaded(&mut self, own_reload: OwnReload) -> Vec<Effect> {
        let was_teleporting = self.teleport.take().is_some();
        let reason = match self.reloading.take() {
            Some(asked_for) => Some(asked_for),
            None if own_reload == OwnReload::Restarts && !self.is_finished() => {
                self.start_over();
                let mut effects = self.arrive();
                effects.push(self.erase());
                return effects;
            }
            None if was_teleporting => Some(ReloadReason::Teleport),
            None if self.is_own_reload_a_respawn() => Some(ReloadReason::Respawn),
            None => None,
        };

        let down = self.players_down();
        self.revive();
        let mut effects = self.arrive();
        match reason {
            Some(ReloadReason::Respawn) => {
                self.progress.worlds.rest();
                for life in &mut self.lives {
                    life.respawn();
                }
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
            Some(ReloadReason::Restart | ReloadReason::Edit | ReloadReason::Replaced) | None => {}
        }
        effects
    }

    /// Whether a reload that the game has made by itself is announced as a respawn.
    fn is_own_reload_a_respawn(&self) -> bool {
        let has_death = self.lives.iter().any(Life::is_down) || !self.reports.deaths.is_empty();
        (has_death || self.progress.route.active().is_some()) && !self.is_finished()
    }

    /// Marks checkpoints that the level starts with as reached, with no reward and no snapshot.
    pub fn preset(&mut self, touches: Vec<Touch>) {
        for touch in self.acceptable(touches) {
            let route = &self.progress.route;
            if !route.has_reached(&touch.id) && !route.reopened.contains(&touch.id) {
                self.progress.route.reach(touch.reached(self.progress.worlds.current));
            }
        }
    }

    /// [`Run::preset`] for a level that was reloaded. After a restart, the players begin where they
    /// first did, and not at such a checkpoint.
    pub fn preset_after_reload(&mut self, touches: Vec<Touch>) {
        let restarted = self.progress.route.active().is_none();
        self.preset(touches);
        if restarted && self.progress.route.active().is_some() {
            for life in &mut self.lives {
                if life.destination == Destination::Spawn {
                    life.destination = Destination::Start;
                }
            }
        }
    }

    /// Begins a level's start. The level has had the run `earlier` until now, and the flags, pickups and
    /// holds that its `_ready` has put there move here.
    pub(crate) fn take_over(&mut self, earlier: &mut Self) {
        self.early_flags = Some(Vec::new());
        for life in &mut self.lives {
            life.contacts = Contacts::after_move();
        }
        for EarlyFlag { name, value, kind } in earlier.early_flags.take().unwrap_or_default() {
            self.set_flag(name, value, kind);
        }
        self.reports.pickups.append(&mut earlier.reports.pickups);
        self.holds.take_over(&mut earlier.holds);
    }

    /// Takes the level's set-up as done: the flags it set, the globals as they stand, and where the
    /// players start.
    pub(crate) fn opened(&mut self, globals: Snapshot, starts: Vec<Point>) {
        self.holds.was_left_holding = false;
        let progress = &mut self.progress;
        for flag in self.early_flags.take().unwrap_or_default() {
            // A set-up script runs again after a reload, and must not undo the checkpoint's flags.
            if let Some(value) = progress.loose_flags.remove(&flag.name) {
                progress.flags.entry(flag.name).or_insert(value);
            }
        }

        progress.worlds.note_entry(globals);
        if progress.worlds.scope == Scope::Game && progress.worlds.starts.is_empty() {
            progress.worlds.starts = starts;
        }

        // A rewind from the first checkpoint leads here.
        if self.commits.is_empty() {
            self.commits.push_back(Commit::new(progress.clone()));
        }
    }

    /// Says where each player stands in the current room's scene.
    pub fn note_player_paths(&mut self, paths: Vec<NodeId>) {
        if self.progress.worlds.room().is_some_and(|room| room.players != paths)
            && let Some(room) = self.progress.worlds.room_mut()
        {
            room.players = paths;
        }
    }

    /// Adds `nodes` to the current room, and takes them out of the globals, where the room is `root`.
    pub(crate) fn adopt_room(&mut self, nodes: Snapshot, root: &NodeId) {
        let commits = self.commits.iter_mut().map(|commit| &mut commit.progress);
        for progress in commits.chain([&mut self.progress]) {
            for globals in progress.worlds.global_snapshots_mut() {
                take_room(Arc::make_mut(globals), root);
            }
            if let Some(room) = progress.worlds.room_mut() {
                let own = room.world.committed.checkpoint.get_or_insert_default();
                Arc::make_mut(own).combine(&nodes);
            }
        }
    }

    /// Commits what a HUD has `shown` since play began, where a respawn would return to that moment.
    /// After a reload, its `_ready` reads the globals before they are set back.
    pub fn note_shown_values(&mut self, shown: Snapshot) {
        if self.progress.worlds.globals_on_entry.is_none() {
            self.shown_on_entry = Some(Arc::new(shown));
        }
        if self.progress.respawns_here()
            && let Some(room) = self.progress.worlds.room_mut()
            && room.world.committed.checkpoint.is_none()
        {
            room.world.committed.checkpoint.clone_from(&self.shown_on_entry);
        }
    }

    /// Answers [`Effect::MatchLevel`]: fits loaded progress to a level that may have been edited.
    ///
    /// Returns the active checkpoint if it is gone; the one reached before it takes over.
    pub fn match_level(&mut self, order_of: impl Fn(&str) -> Option<i64>) -> Option<Id> {
        let route = &mut self.progress.route;
        let active = route.active().cloned();
        route.match_level(self.progress.worlds.current, order_of);
        if route.active() == active.as_ref() { None } else { active }
    }

    /// A checkpoint was added in play. If it is the saved one that was missing, play resumes there.
    pub fn checkpoint_added(&mut self, id: &Id) -> Vec<Effect> {
        let route = &mut self.progress.route;
        let was_missing = route.mark_present(id);

        let mut effects = Vec::new();
        if was_missing && route.active() == Some(id) {
            effects = self.place_all();
        }
        if self.progress.route.has_reached(id) {
            effects.push(Effect::Relight);
        }
        effects
    }

    /// Rolls back, and has a level that was just built show the last commit.
    fn arrive(&mut self) -> Vec<Effect> {
        self.progress.roll_back();

        let mut effects = Vec::new();
        if self.progress.respawns_here() {
            effects = self.place_all();
        }
        effects.extend([Effect::RestoreWorld, Effect::Relight]);
        // A new level's HUD knows no count yet, so all are announced.
        effects.extend(pickups_changed(self.progress.kinds()));
        effects.push(Effect::WorldRestored);
        effects
    }
}
