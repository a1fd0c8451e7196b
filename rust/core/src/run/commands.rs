//! What a game orders. A command takes effect at once, without waiting for the tick.

use super::reports::PendingReports;
use super::{Door, ReloadReason, Run, Travel, pickups_changed};
use crate::life::Life;
use crate::progress::{HERE, LevelClock, Permanent};
use crate::{
    Capture, DeathRule, Destination, Effect, Id, PlayerId, Point, Progress, RespawnMethod, Scope,
    Touch,
};

impl Run {
    /// Reaches a checkpoint under the same rules as a touch. Returns none if it is refused.
    pub fn activate(&mut self, player: PlayerId, touch: Touch) -> Option<Vec<Effect>> {
        if !self.may_act(player) {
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

    /// Commits, with `spawn` as the place to return to. Returns none if the player cannot.
    pub fn checkpoint_at(&mut self, player: PlayerId, spawn: Point) -> Option<Vec<Effect>> {
        if !self.may_act(player) {
            return None;
        }
        let mut effects = Vec::new();
        self.settle_gains(vec![self.touch_at(spawn)], &mut effects);
        Some(effects)
    }

    /// A touch of a checkpoint that has no node, and is only the place `spawn`.
    fn touch_at(&self, spawn: Point) -> Touch {
        Touch { id: self.progress.checkpoint_id(HERE), spawn: Some(spawn), ..Touch::default() }
    }

    /// Whether a manual save can be made of this moment.
    pub fn may_copy(&self, player: PlayerId) -> bool {
        self.may_act(player) && !self.holds.is_holding() && !self.is_finished()
    }

    /// The progress as it would be after [`Run::checkpoint_at`] and this `capture`. The run stays as it is.
    pub fn progress_with_checkpoint_at(&self, spawn: Point, capture: Capture) -> Progress {
        let mut progress = self.progress.clone();
        progress.bank();
        progress.completed = false;
        let touch = self.touch_at(spawn);
        progress.route.reach(touch.reached(progress.worlds.current));
        progress.worlds.note_capture(capture);
        progress.worlds.commit(self.records());
        progress
    }

    /// Keeps checkpoints from being taken until [`Run::release_checkpoints`] is called as often.
    pub fn hold_checkpoints(&mut self) {
        self.holds.begin();
    }

    /// Ends one hold. After the last, it takes the checkpoints that have waited. None if there was no hold.
    pub fn release_checkpoints(&mut self) -> Option<Vec<Effect>> {
        let waiting = self.holds.release()?;
        let mut effects = Vec::new();
        for touch in waiting {
            // This is asked for each, since the one before may have begun a teleport.
            if self.is_lost() || self.is_reloading() || self.is_teleporting() {
                break;
            }
            // A place that the game has asked for has no order to be accepted in.
            let is_place = touch.id == self.progress.checkpoint_id(HERE);
            let accepted = if is_place { vec![touch] } else { self.acceptable(vec![touch]) };
            if !accepted.is_empty() {
                self.settle_gains(accepted, &mut effects);
            }
        }
        Some(effects)
    }

    /// Ends all holds, because the level has left the tree.
    pub(crate) fn end_checkpoint_holds(&mut self) {
        self.holds.was_left_holding = self.holds.is_holding();
        self.holds.end_all();
    }

    /// Takes the players through a door. From now on they cannot die.
    pub fn enter_door(&mut self, player: PlayerId, door: Door) -> Vec<Effect> {
        // A door with no target does not hold the players, so they could enter it again and again.
        let is_second_exit = self.travel.is_some() && door.scene.is_empty();
        if !self.is_playing(player) || self.holds_players() || is_second_exit {
            return Vec::new();
        }

        // The door wins over a hazard that was touched on the same tick.
        self.reports.deaths.clear();
        self.reports.recoveries.clear();

        let mut effects = Vec::new();
        if let Some(token) = door.token {
            effects.push(Effect::DoorEntered(token));
        }
        if door.completes_level {
            effects.extend(self.complete());
        }
        self.travel = Some(Travel::new(door, self.rules.door_time));
        effects
    }

    /// Answers [`Effect::ChangeScene`] if the scene is missing, or is this one: play goes on here.
    pub fn stay(&mut self) -> Vec<Effect> {
        self.travel = None;
        if self.is_reloading() && !self.is_discarded() { self.return_here() } else { Vec::new() }
    }

    /// Moves every player to a place in this level.
    pub fn move_players(&mut self, place: Point) -> Vec<Effect> {
        for life in &mut self.lives {
            life.destination = Destination::Point(place);
        }
        self.place_all()
    }

    /// Ignores hits on a player for at least this long, which may be infinite. 0 ends that, and leaves
    /// the grace time after a respawn or a door as it is.
    pub fn protect(&mut self, player: PlayerId, seconds: f64) -> Vec<Effect> {
        let Some(life) = self.lives.get_mut(player) else { return Vec::new() };
        if seconds > 0.0 {
            life.protect(seconds);
            return Vec::new();
        }
        let hits_kill_again = life.end_protection();
        if hits_kill_again { vec![Effect::GraceEnded(player)] } else { Vec::new() }
    }

    /// Gives every player a grace time of at least this long.
    pub fn give_grace(&mut self, seconds: f64) {
        for life in &mut self.lives {
            life.extend_grace(seconds);
        }
    }

    /// Whether the players have `amount` pickups of `kind`, banked or loose.
    pub fn can_spend(&self, kind: &str, amount: i64) -> bool {
        amount >= 0 && self.progress.counts.can_spend(kind, amount)
    }

    /// Takes `amount` pickups of `kind`, the loose ones first. Returns none if there are too few.
    pub fn spend(&mut self, kind: Id, amount: i64) -> Option<Vec<Effect>> {
        if !self.can_spend(&kind, amount) {
            return None;
        }
        if amount == 0 {
            return Some(Vec::new());
        }
        self.note_debug_play();
        self.progress.counts.spend(&kind, amount);
        // If a job has spent them, that may yet count at the checkpoint.
        self.reports.asked_for.push((kind.clone(), -amount));
        Some(vec![Effect::PickupsChanged(kind)])
    }

    /// Whether a door or fast travel can begin for this player now.
    pub fn may_travel(&self, player: PlayerId) -> bool {
        self.may_act(player)
    }

    /// Ends fast travel at the checkpoint that the current room calls `name`. It becomes the active one
    /// and commits, but is no rest.
    pub fn arrive_at_checkpoint(&mut self, name: &str) -> Vec<Effect> {
        let id = self.progress.checkpoint_id(name);
        if !self.progress.route.reach_again(&id) {
            return Vec::new();
        }
        self.note_debug_play();
        self.progress.completed = false;

        let mut effects = vec![Effect::Relight];
        let mut kinds = self.settle_pickups(&mut effects);
        kinds.append(&mut self.progress.bank());
        effects.extend(pickups_changed(kinds));
        effects.extend([Effect::Reached(id), Effect::Capture, Effect::Save]);
        effects
    }

    /// Returns to the commit before the last one. Returns none if there is none.
    pub fn rewind(&mut self) -> Option<Vec<Effect>> {
        if self.commits.len() < 2 || self.reloading.is_some() || self.travel.is_some() {
            return None;
        }
        self.commits.pop_back();
        self.progress.rewind(self.commits.back()?.progress.clone());
        self.note_debug_play();

        let mut effects = vec![Effect::Relight, Effect::Save];
        effects.extend(pickups_changed(self.progress.kinds()));
        // A rewind sets the world back even where a death does not.
        effects.extend(self.respawn_all_by(DeathRule::RollsBack));
        Some(effects)
    }

    /// Whether this player is alive, free to move, and not about to die on this tick.
    fn may_act(&self, player: PlayerId) -> bool {
        self.is_playing(player) && !self.holds_players() && self.reports.death(player).is_none()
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
        self.respawn_by(player, self.rules.death)
    }

    /// Respawns a player now. `death` says what becomes of the world if that leaves nobody playing.
    fn respawn_by(&mut self, player: PlayerId, death: DeathRule) -> Vec<Effect> {
        let mut effects = Vec::new();
        if self.reloading.is_some() || player >= self.lives.len() {
            return effects;
        }
        self.travel = None;
        if let Some(finished) = self.cancel_teleport() {
            effects.extend(self.place_all());
            effects.push(finished);
        }

        // The player is down for no time at all, so that the world goes back if nobody else is up.
        self.change_life(player, Life::die);
        self.note_all_down();
        self.finish_respawn(player, self.rules.respawn_method, death, &mut effects);
        effects
    }

    /// The game has put a player back at the start, which is its own way of dying. The respawn is at once.
    pub fn died_by_game(&mut self, player: PlayerId) -> Vec<Effect> {
        if !self.is_playing(player) || self.is_teleporting() || self.travel.is_some() {
            return Vec::new();
        }
        let mut effects = vec![self.count_death_by_game(player)];
        self.change_life(player, Life::die);
        self.note_all_down();
        self.finish_respawn(player, RespawnMethod::InPlace, self.rules.death, &mut effects);
        effects
    }

    /// Counts a death that the game has carried out itself, and returns its announcement.
    pub(super) fn count_death_by_game(&mut self, player: PlayerId) -> Effect {
        self.note_debug_play();
        self.count_death(player);
        Effect::Died(player, "game".into())
    }

    /// Respawns every player now, as if all had been down.
    pub fn respawn_all(&mut self) -> Vec<Effect> {
        self.respawn_all_by(self.rules.death)
    }

    fn respawn_all_by(&mut self, death: DeathRule) -> Vec<Effect> {
        let players: Vec<PlayerId> = self.present().collect();
        self.all_were_down = true;
        let mut effects = Vec::new();
        for player in players {
            effects.extend(self.respawn_by(player, death));
        }
        effects
    }

    /// Forgets checkpoints, pickups, flags and the world, and moves nothing.
    pub fn forget(&mut self) -> Vec<Effect> {
        let before = self.progress.worlds.clone();
        let mut effects = self.forget_attempt();
        if before.scope == Scope::Game {
            self.progress.worlds.keep_uncommitted(&before);
        }
        effects.push(self.erase());
        effects
    }

    /// Forgets everything, permanent flags and deaths too, because its save was deleted.
    pub(crate) fn abandon(&mut self) -> Vec<Effect> {
        self.progress.permanent = Permanent::default();
        self.progress.permanent_on_entry = Permanent::default();
        self.progress.worlds.forget_permanent();
        self.progress.worlds.forget_globals();
        self.progress.worlds.forget_records();
        self.progress.clock = LevelClock::default();
        self.shown_on_entry = None;
        self.forget_attempt()
    }

    /// Returns everything to how it was on first entry.
    pub fn restart(&mut self) -> Vec<Effect> {
        let mut effects = self.place_all();
        self.start_over();
        effects.push(Effect::Relight);
        effects.extend(self.cancel_teleport());
        effects.push(self.erase());
        self.reload(ReloadReason::Restart, &mut effects);
        effects
    }

    /// Banks, then forgets the checkpoints and the world, so that a replay starts fresh.
    pub fn complete(&mut self) -> Vec<Effect> {
        self.note_debug_play();
        let mut effects = Vec::new();
        // A door and the game's own call may both complete the level. That counts once.
        if !self.progress.completed {
            effects.push(Effect::Completed);
            if self.may_save() {
                self.record_completion();
            }
        }

        let mut kinds = self.settle_pickups(&mut effects);
        kinds.append(&mut self.progress.bank());
        // A checkpoint that was touched on this tick would take the completion back.
        self.reports.touches.clear();

        // A game of rooms goes on after its end, so only a level is made ready for a replay.
        if self.progress.worlds.scope == Scope::Level {
            self.shown_on_entry = None;
            self.progress.forget_checkpoints();
            self.progress.permanent_on_entry = self.progress.permanent.clone();
        }
        self.progress.completed = true;

        effects.push(Effect::Relight);
        effects.extend(pickups_changed(kinds));
        effects.extend(self.cancel_teleport());
        // What the players hold has been given up if a restart or a respawn is under way.
        if !matches!(self.reloading, Some(ReloadReason::Restart | ReloadReason::Respawn)) {
            effects.push(Effect::Capture);
        }
        effects.push(Effect::Save);
        effects
    }

    /// Adds a completion, with its time, to the level's record.
    fn record_completion(&mut self) {
        let time = self.progress.clock.time_for_record();
        if let Some(record) = self.progress.level_record_mut() {
            record.add_completion(time);
        }
    }

    /// Ends it for good, while its level may still be in the tree.
    pub(crate) fn discard(&mut self) {
        self.reloading = Some(ReloadReason::Replaced);
        self.travel = None;
    }

    /// Whether another run has taken over, as after a new game or a load.
    pub fn is_discarded(&self) -> bool {
        self.reloading == Some(ReloadReason::Replaced)
    }

    /// Returns the progress and the lives to how they were on first entry. The records stay.
    pub(super) fn start_over(&mut self) {
        self.commits.clear();
        self.progress.forget();
        self.progress.permanent = self.progress.permanent_on_entry.clone();
        self.progress.clock = LevelClock::default();
        self.progress.worlds.forget_visits();
        self.revive();
    }

    /// Everyone is alive, unprotected, and has nothing queued.
    pub(super) fn revive(&mut self) {
        self.reports = PendingReports::default();
        self.all_were_down = false;
        self.travel = None;
        for life in &mut self.lives {
            life.revive();
        }
    }

    /// Orders a save that leaves no backup of the progress which was just given up.
    pub(super) fn erase(&mut self) -> Effect {
        self.note_debug_play();
        Effect::Erase
    }

    /// Forgets checkpoints, pickups, flags and the world, and returns the announcements of that.
    fn forget_attempt(&mut self) -> Vec<Effect> {
        self.reports.touches.clear();
        self.reports.pickups.clear();
        self.commits.clear();
        let mut effects = vec![Effect::Relight];
        effects.extend(pickups_changed(self.progress.forget()));
        effects.extend(self.cancel_teleport());
        effects
    }
}
