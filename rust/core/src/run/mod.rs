//! One level being played: its progress, its lives, and the reports that wait for the next tick.

mod commands;
mod commit;
mod debug;
mod holds;
mod jobs;
mod reports;
mod settle;
mod start;
mod travel;

use std::collections::VecDeque;
use std::sync::Arc;

use commit::Commit;
use holds::Holds;
use jobs::JobState;
pub use jobs::{RunJobs, Settlement, StepMark};
use reports::PendingReports;
pub use reports::{Door, Pickup};
use travel::Travel;

use crate::jobs::{JobId, Jobs};
use crate::life::{Countdown, Life};
use crate::progress::Records;
use crate::world::{NodeId, Section, Snapshot, Step};
use crate::{
    Capture, Contacts, DeathRule, Destination, Effect, FlagKind, Id, LifeRules, PermanentCapture,
    PlacedPickups, PlayerId, Point, Progress, Rules, Scope, State, Value,
};

/// How many commits back a rewind can go.
const MAX_REWINDS: usize = 8;

/// One level being played, or a whole game of rooms. It holds no node, so it lives through a reload.
///
/// A [`PlayerId`] that [`Run::add_life`] did not return is taken as a player who is not there.
#[derive(Debug, Default)]
pub struct Run {
    /// What a HUD showed when play began.
    shown_on_entry: Option<Arc<Snapshot>>,
    rules: Rules,
    progress: Progress,
    lives: Vec<Life>,
    reports: PendingReports,
    teleport: Option<Teleporting>,
    travel: Option<Travel>,
    /// The progress at the last few commits, oldest first.
    commits: VecDeque<Commit>,
    jobs: JobState,
    /// Whether a door, or a respawn that reloads, waits for a job on this tick.
    awaits_jobs: bool,
    holds: Holds,
    /// Every player has been down at once since the world was last set back.
    all_were_down: bool,
    /// Why the level is being rebuilt. Nothing counts until it is.
    reloading: Option<ReloadReason>,
    /// The progress was changed in debug mode, and so must never be saved.
    debug_touched: bool,
    /// The flags that were set while the level starts. They belong to it whichever progress it
    /// turns out to have. None once it has started.
    early_flags: Option<Vec<EarlyFlag>>,
}

/// A teleport for which the players are held.
#[derive(Clone, Copy, Debug)]
struct Teleporting {
    time_left: Countdown,
    /// Whether it ends by rebuilding the level.
    reloads: bool,
}

/// A flag that was set while the level starts.
#[derive(Clone, Debug)]
struct EarlyFlag {
    name: Id,
    value: Value,
    kind: FlagKind,
}

/// Why a level is being rebuilt or replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ReloadReason {
    Respawn,
    Teleport,
    Restart,
    /// The scene was edited while the game runs.
    Edit,
    /// Another run takes over: the game was begun anew, or is continued from a save.
    Replaced,
}

impl Run {
    /// Takes the level's settings. They may change at any time.
    pub fn set_rules(&mut self, rules: Rules) {
        self.rules = rules;
    }

    /// Adds a player.
    pub fn add_life(&mut self) -> PlayerId {
        self.lives.push(Life::new());
        self.lives.len() - 1
    }

    /// How many players were added.
    pub fn player_count(&self) -> usize {
        self.lives.len()
    }

    /// Takes a player's settings, or none for a player who has left and whom nobody waits for.
    pub fn set_life_rules(&mut self, player: PlayerId, rules: Option<LifeRules>) {
        if let Some(life) = self.lives.get_mut(player) {
            life.present = rules.is_some();
            life.rules = rules.unwrap_or(life.rules);
        }
    }

    /// What the level remembers.
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// The state of this player's life.
    pub fn state(&self, player: PlayerId) -> State {
        if self.is_down(player) {
            State::Respawning
        } else if self.progress.route.active().is_some() {
            State::Saved
        } else {
            State::Fresh
        }
    }

    /// Whether this player is in the grace time after a respawn.
    pub fn in_grace(&self, player: PlayerId) -> bool {
        self.lives.get(player).is_some_and(Life::in_grace)
    }

    /// Whether a hit on this player would be ignored.
    pub fn is_protected(&self, player: PlayerId) -> bool {
        self.in_grace(player) || self.is_teleporting() || self.travel.is_some()
    }

    /// Whether the players stand still for a teleport or a change of room.
    pub fn holds_players(&self) -> bool {
        self.is_teleporting() || self.travel.as_ref().is_some_and(Travel::holds_players)
    }

    /// The door that the players are leaving by.
    pub fn door(&self) -> Option<&Door> {
        self.travel.as_ref().map(|travel| &travel.door)
    }

    /// Seconds until all players are taken elsewhere. Infinite unless that will happen by itself.
    pub fn time_to_move(&self) -> f64 {
        if self.is_reloading() {
            return 0.0;
        }
        if let Some(travel) = &self.travel
            && travel.holds_players()
        {
            return travel.time_left();
        }
        if let Some(teleport) = self.teleport {
            return teleport.time_left.0;
        }

        // The first respawn moves everything, but only if nobody is still playing.
        let mut soonest = f64::INFINITY;
        for life in self.lives.iter().filter(|life| life.present) {
            if !life.is_down() {
                return f64::INFINITY;
            }
            if life.rules.auto_respawn {
                soonest = soonest.min(life.time_left());
            }
        }
        soonest
    }

    /// Whether every player is down, or will be on this tick.
    pub fn is_lost(&self) -> bool {
        self.all_were_down
            || (self.has_players() && self.present().all(|player| self.is_dying(player)))
    }

    /// Whether this player is down, or will be on this tick.
    pub fn is_dying(&self, player: PlayerId) -> bool {
        self.is_down(player) || self.reports.death(player).is_some()
    }

    /// Whether the players are held for a teleport.
    pub fn is_teleporting(&self) -> bool {
        self.teleport.is_some() || self.reloading == Some(ReloadReason::Teleport)
    }

    /// Whether the level is about to be rebuilt or replaced.
    pub fn is_reloading(&self) -> bool {
        self.reloading.is_some()
    }

    /// The last step of a section's id. See [`Sections`](crate::world::Sections).
    pub fn identify_section(&mut self, section: &Section) -> Step {
        match self.progress.worlds.room_mut() {
            Some(room) => room.sections.identify(section),
            None => section.step.clone(),
        }
    }

    /// Seconds left of the teleport, the wait or the grace time, whichever is running.
    pub fn time_left(&self, player: PlayerId) -> f64 {
        match self.teleport {
            Some(teleport) => teleport.time_left.0,
            None => self.lives.get(player).map_or(0.0, Life::time_left),
        }
    }

    /// Sets a flag. A respawn takes it back unless it is permanent.
    pub fn set_flag(&mut self, name: Id, value: Value, kind: FlagKind) {
        if let Some(flags) = &mut self.early_flags {
            flags.push(EarlyFlag { name: name.clone(), value: value.clone(), kind });
        }
        self.progress.set_flag(name, value, kind);
    }

    /// Where [`Effect::Place`] takes this player.
    pub fn destination(&self, player: PlayerId) -> Destination {
        match self.lives.get(player) {
            Some(life) => life.destination,
            None => Destination::Spawn,
        }
    }

    /// Answers [`Effect::Place`]: the player has been moved.
    pub fn placed(&mut self, player: PlayerId) {
        if let Some(life) = self.lives.get_mut(player) {
            life.destination = Destination::Spawn;
            life.contacts = Contacts::after_move();
        }
    }

    /// Answers [`Effect::Capture`]: commits every room and the globals. Tells whether a
    /// respawn now returns there.
    pub fn captured(&mut self, capture: Capture) -> bool {
        self.progress.commit_flags();
        if self.is_finished() {
            // What the player won is what a replay begins with.
            self.progress.worlds.globals_on_entry = capture.globals.checkpoint;
            self.commits.clear();
            return false;
        }
        // A handler may have reset the checkpoint between its announcement and this capture.
        if self.progress.route.active().is_none() && !self.progress.completed {
            return false;
        }

        self.progress.worlds.note_capture(capture);
        self.progress.worlds.commit(self.records());
        while self.commits.len() > MAX_REWINDS {
            self.commits.pop_front();
        }
        self.commits.push_back(Commit::new(self.progress.clone()));
        true
    }

    /// Whether a death would keep the world as it stands. A finished level starts afresh all the same. And
    /// while checkpoints are held the world is in no state to be kept, so a death returns to the commit.
    pub fn death_keeps_world(&self) -> bool {
        let is_holding = self.holds.is_holding() || self.holds.was_left_holding;
        self.rules.death == DeathRule::KeepsWorld && !self.is_finished() && !is_holding
    }

    /// Commits before a hold begins, in a game whose deaths keep the world. A death during the hold then
    /// takes only what has happened since. With no `capture`, the level has not been played yet.
    pub fn commit_before_hold(&mut self, capture: Option<Capture>) -> Vec<Effect> {
        if let Some(capture) = capture {
            self.progress.worlds.note_capture(capture);
        }
        let kinds = self.progress.commit_as_left(self.records());
        self.replace_last_commit();
        pickups_changed(kinds).collect()
    }

    /// Answers [`Effect::KeepWorld`]: commits all but what a rest sets back. The active checkpoint
    /// stays, and so does the one that a rewind leads to.
    pub fn kept_world(&mut self, capture: Capture) {
        self.progress.worlds.note_capture(capture);
        self.keep_what_was_left();
    }

    /// Commits the rooms as they were last captured, but for what a rest sets back.
    pub(crate) fn keep_what_was_left(&mut self) {
        self.progress.commit_as_left(self.records());
        self.progress.worlds.rest();

        self.replace_last_commit();
    }

    /// Makes the progress as it is the last commit. That is no new checkpoint, so a rewind passes over it.
    fn replace_last_commit(&mut self) {
        self.commits.pop_back();
        self.commits.push_back(Commit::new(self.progress.clone()));
    }

    /// Adds to the pickups that the current room comes with.
    pub fn add_placed_pickups(&mut self, pickups: PlacedPickups) {
        if let Some(room) = self.progress.worlds.room_mut() {
            room.add_pickups(pickups);
        }
    }

    /// Counts the pickups that are `gone` as taken in the level's record, now that it is finished.
    pub fn record_taken(&mut self, gone: &[NodeId]) {
        if self.may_save()
            && let Some(room) = self.progress.worlds.room_mut()
        {
            room.record.add_taken(room.pickups.taken(gone.iter()));
        }
    }

    /// Notes what a map shows of a reached checkpoint.
    pub fn describe_checkpoint(&mut self, id: &str, position: Point, is_rest_point: bool) {
        self.progress.route.describe(id, position, is_rest_point);
    }

    /// Notes how the world stands as a rest begins, and forgets what the rest sets back. That
    /// decides which objects it sets back too: those that nothing longer-lived holds.
    pub fn rest_from(&mut self, capture: Capture) {
        self.progress.worlds.note_capture(capture);
        self.progress.worlds.rest();
    }

    /// Takes a rest into the last commit, which was captured before its nodes could be set back.
    pub fn rest_after_capture(&mut self) {
        self.progress.worlds.rest();
        if let Some(commit) = self.commits.back_mut() {
            commit.progress.worlds.rest();
        }
    }

    /// Whether it is a level that was completed, whose replay starts fresh. A room is never replayed.
    pub fn is_finished(&self) -> bool {
        self.progress.completed && self.progress.worlds.scope == Scope::Level
    }

    /// Counts the pickups of this tick now, ahead of a capture that must agree with the counts.
    pub fn count_pickups(&mut self) -> Vec<Effect> {
        let mut effects = Vec::new();
        self.settle_gains(Vec::new(), &mut effects);
        effects
    }

    /// Counts the pickups of the last tick in a level that is being left.
    pub fn settle_before_leaving(&mut self) -> Vec<Effect> {
        let mut effects = Vec::new();
        self.settle_pickups(&mut effects);
        effects
    }

    /// Notes how the level stands as the players leave it alive.
    pub(crate) fn left(&mut self, capture: Capture) {
        self.progress.worlds.note_capture(capture);
    }

    /// What the running `jobs` mean to it.
    pub fn jobs<'a>(&'a mut self, jobs: &'a Jobs) -> RunJobs<'a> {
        let Self { jobs: state, commits, progress, reports, .. } = self;
        RunJobs { state, commits, progress, reports, jobs }
    }

    /// Decides whether the level must stay for this tick, so that jobs which have just begun can end.
    /// Returns the jobs that it waits for.
    pub fn wait_for_jobs(&mut self, jobs: &Jobs) -> Vec<JobId> {
        let mut awaited = Vec::new();
        if let Some(travel) = &mut self.travel {
            awaited = travel.worth_waiting_for(jobs);
        } else if self.all_were_down || self.teleport.is_some() {
            // A reload ends every job, so only those that can still count are worth the wait.
            awaited = jobs.worth_waiting_for(Door::DEFAULT_WAIT_TIME, jobs.next_id());
            awaited.retain(|&job| self.jobs(jobs).may_count(job));
        }
        awaited.retain(|&job| !self.jobs(jobs).is_set_back(job));
        self.awaits_jobs = !awaited.is_empty();
        awaited
    }

    /// The jobs that a door would wait for if it were entered now.
    pub fn unsettled_jobs(&mut self, jobs: &Jobs) -> Vec<JobId> {
        let mut awaited = jobs.worth_waiting_for(Door::DEFAULT_WAIT_TIME, jobs.next_id());
        awaited.retain(|&job| !self.jobs(jobs).is_set_back(job));
        awaited
    }

    /// Makes the state in which a level was left its last commit.
    pub(crate) fn commit_as_left(&mut self) {
        self.progress.commit_as_left(self.records());
    }

    /// Notes the tracked values that are never set back, inside and outside the level. Tells whether
    /// they have changed.
    pub(crate) fn remember(&mut self, capture: PermanentCapture) -> bool {
        let has_changed = self.progress.worlds.remember(capture);
        // A pickup that no death returns is taken from the moment that it is gone.
        if has_changed
            && self.may_save()
            && let Some(room) = self.progress.worlds.room_mut()
        {
            room.record = room.record_with(&room.world.committed);
        }
        has_changed
    }

    /// Whether a commit made now may set records. Debug play sets none.
    fn records(&self) -> Records {
        if self.may_save() { Records::Update } else { Records::Keep }
    }

    /// Call it with each change to the progress. One that is made in debug mode ends all saving.
    fn note_debug_play(&mut self) {
        if self.rules.debug {
            self.debug_touched = true;
        }
    }

    /// The players who have not left the level.
    fn present(&self) -> impl Iterator<Item = PlayerId> + use<'_> {
        (0..self.lives.len()).filter(|&player| self.is_present(player))
    }

    fn is_present(&self, player: PlayerId) -> bool {
        self.lives.get(player).is_some_and(|life| life.present)
    }

    fn has_players(&self) -> bool {
        self.present().next().is_some()
    }

    fn players_down(&self) -> Vec<PlayerId> {
        self.present().filter(|&player| self.is_down(player)).collect()
    }

    /// Has every player moved to its destination.
    fn place_all(&self) -> Vec<Effect> {
        self.present().map(Effect::Place).collect()
    }

    fn is_down(&self, player: PlayerId) -> bool {
        self.lives.get(player).is_some_and(Life::is_down)
    }

    /// Adds a death to the player's count, and to the level's record.
    fn count_death(&mut self, player: PlayerId) {
        self.progress.add_death(player);
        if self.may_save()
            && let Some(record) = self.progress.level_record_mut()
        {
            record.deaths = record.deaths.saturating_add(1);
        }
    }

    fn change_life(&mut self, player: PlayerId, change: impl FnOnce(&mut Life)) {
        if let Some(life) = self.lives.get_mut(player) {
            change(life);
        }
    }

    /// Whether anything that happens to this player counts.
    fn is_playing(&self, player: PlayerId) -> bool {
        !self.is_reloading() && self.is_present(player) && !self.is_down(player)
    }
}

/// Announces the counts of each of `kinds`.
fn pickups_changed(kinds: impl IntoIterator<Item = Id>) -> impl Iterator<Item = Effect> {
    kinds.into_iter().map(Effect::PickupsChanged)
}
