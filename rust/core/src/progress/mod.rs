//! What a level, or a whole game of rooms, remembers. It outlives the nodes, and all players share it.

mod counts;
mod level_record;
mod overview;
mod room;
mod route;
mod worlds;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use counts::Counts;
pub(crate) use level_record::{LevelClock, Records};
pub use level_record::{LevelRecord, PlacedPickups};
pub use overview::{FoundRoom, Overview, ReachedCheckpoint};
pub use room::{Place, Room};
pub use route::{Reached, Route};
pub use worlds::{Capture, PermanentCapture, Worlds};

use crate::jobs::Outcome;
use crate::{Id, PlayerId, Point, Scope, Value};

pub(crate) type Flags = BTreeMap<Id, Value>;

/// The name of the checkpoint that a game takes wherever the player stands.
pub(crate) const HERE: &str = "<here>";
/// The id of debug mode's temporary checkpoint.
pub(crate) const TEMPORARY: &str = "<temporary>";

/// What a respawn does to a flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlagKind {
    /// It returns to its value at the checkpoint.
    RolledBack,
    /// It stays.
    Permanent,
}

/// The flags and counts that no death takes away.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Permanent {
    pub flags: Flags,
    /// By player.
    pub deaths: Vec<i64>,
}

/// A level's checkpoints, pickups, flags and world.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Progress {
    pub(crate) route: Route,
    /// Checkpoints whose reward was paid.
    pub(crate) rewarded: BTreeSet<Id>,
    pub(crate) counts: Counts,
    /// Flags as they were at the checkpoint.
    pub(crate) flags: Flags,
    /// Flags set since the checkpoint.
    pub(crate) loose_flags: Flags,
    pub(crate) permanent: Permanent,
    /// The permanent flags and deaths as they were when this attempt began. A restart returns to them.
    pub(crate) permanent_on_entry: Permanent,
    /// The level was finished. Its counts stay readable, for a results screen, until a replay.
    pub(crate) completed: bool,
    pub(crate) clock: LevelClock,
    pub(crate) worlds: Worlds,
}

impl Progress {
    /// The checkpoints that were reached.
    pub fn route(&self) -> &Route {
        &self.route
    }

    /// Pickups of `kind` that a death does not take.
    pub fn banked(&self, kind: &str) -> i64 {
        self.counts.banked(kind)
    }

    /// Pickups of `kind` collected since the checkpoint.
    pub fn loose(&self, kind: &str) -> i64 {
        self.counts.loose(kind)
    }

    /// Each kind, with its banked and loose counts.
    pub fn counts(&self) -> Vec<(Id, i64, i64)> {
        let mut counts = Vec::new();
        for kind in self.kinds() {
            let banked = self.banked(&kind);
            let loose = self.loose(&kind);
            counts.push((kind, banked, loose));
        }
        counts
    }

    /// Every kind that was ever counted, so that a count that fell to zero is still announced.
    pub(crate) fn kinds(&self) -> BTreeSet<Id> {
        self.counts.kinds()
    }

    /// The value of a flag, permanent or not.
    pub fn flag(&self, name: &str) -> Option<&Value> {
        let newest_first = [&self.loose_flags, &self.flags, &self.permanent.flags];
        newest_first.into_iter().find_map(|flags| flags.get(name))
    }

    /// How often this player has died.
    pub fn deaths(&self, player: PlayerId) -> i64 {
        self.permanent.deaths.get(player).copied().unwrap_or(0)
    }

    /// What it remembers of tracked nodes.
    pub fn worlds(&self) -> &Worlds {
        &self.worlds
    }

    /// The room that a respawn leads to: the active checkpoint's, or the first.
    pub fn respawn_room(&self) -> Option<&Place> {
        self.worlds.rooms.get(self.route.active_room()).map(|room| &room.place)
    }

    /// Whether the players are in the room that a respawn leads to.
    pub fn respawns_here(&self) -> bool {
        self.route.active_room() == self.worlds.current
    }

    /// Where a player stood when a game of rooms began, if that is where it would respawn now.
    pub fn first_start(&self, player: PlayerId) -> Option<Point> {
        if self.route.active().is_some() || !self.respawns_here() {
            return None;
        }
        self.worlds.starts.get(player).copied()
    }

    /// The id of the checkpoint that the current room calls `name`. Other rooms may use that name too.
    pub fn checkpoint_id(&self, name: &str) -> Id {
        match self.worlds.scope {
            Scope::Level => name.into(),
            Scope::Game => format!("{}:{name}", self.worlds.current).into(),
        }
    }

    /// What the checkpoint with this id is called in its own room.
    pub fn checkpoint_name<'a>(&self, id: &'a str) -> &'a str {
        if self.worlds.scope == Scope::Game
            && let Some((_room, name)) = id.split_once(':')
        {
            return name;
        }
        id
    }

    /// Whether the level was finished and has not been played since.
    pub fn is_completed(&self) -> bool {
        self.completed
    }

    /// Game seconds since the level was begun or restarted.
    pub fn level_time(&self) -> f64 {
        self.clock.seconds
    }

    /// Whether the checkpoint with this id is only a place where a player stood, and has no node.
    pub(crate) fn is_bare_position(&self, id: &str) -> bool {
        id == TEMPORARY || self.checkpoint_name(id) == HERE
    }

    /// The current room's record.
    pub(crate) fn level_record_mut(&mut self) -> Option<&mut LevelRecord> {
        Some(&mut self.worlds.room_mut()?.record)
    }

    /// Makes all that the players have gained, and every room as it was left, the commit. Returns the
    /// kinds whose counts changed.
    pub(crate) fn commit_as_left(&mut self, records: Records) -> BTreeSet<Id> {
        self.worlds.commit(records);
        self.bank()
    }

    /// What is left of a memory-only level once it has ended: its record.
    pub(crate) fn only_record(&self) -> Self {
        let mut progress = Self::default();
        if let Some(room) = self.worlds.room() {
            let room =
                Room { place: room.place.clone(), record: room.record.clone(), ..Room::default() };
            progress.worlds.rooms.push(room.into());
        }
        progress
    }

    pub(crate) fn set_flag(&mut self, name: Id, value: Value, kind: FlagKind) {
        if kind == FlagKind::Permanent {
            // The other two are read first, and would hide the permanent value.
            self.flags.remove(&name);
            self.loose_flags.remove(&name);
            self.permanent.flags.insert(name, value);
        } else {
            self.loose_flags.insert(name, value);
        }
    }

    /// Makes the flags as they are now those of the checkpoint.
    pub(crate) fn commit_flags(&mut self) {
        self.flags.append(&mut self.loose_flags);
    }

    /// Adds a job that counts to the last commit, which was made in the room with the index `room`.
    pub(crate) fn add_to_commit(&mut self, room: usize, outcome: &Outcome) {
        self.worlds.add_to_commit(room, outcome);
        self.add_flags_to_commit(outcome);
        for (kind, amount) in &outcome.pickups {
            self.counts.add_banked(kind.clone(), *amount);
        }
    }

    /// Gives the checkpoint the flags that a job has set.
    pub(crate) fn add_flags_to_commit(&mut self, outcome: &Outcome) {
        for (name, write) in outcome.flags() {
            if let Some(value) = write.onto(self.flags.get(name)) {
                self.flags.insert(name.clone(), value);
            }
        }
    }

    pub(crate) fn add_death(&mut self, player: PlayerId) {
        let deaths = &mut self.permanent.deaths;
        if deaths.len() <= player {
            deaths.resize(player + 1, 0);
        }
        if let Some(count) = deaths.get_mut(player) {
            *count = count.saturating_add(1);
        }
    }

    /// Makes loose pickups and flags safe, and returns the kinds whose counts changed.
    pub(crate) fn bank(&mut self) -> BTreeSet<Id> {
        self.commit_flags();
        self.counts.bank()
    }

    /// Drops what was gained since the checkpoint, and returns the kinds whose counts changed.
    pub(crate) fn roll_back(&mut self) -> BTreeSet<Id> {
        if self.completed && self.worlds.scope == Scope::Level {
            // The pickups of a finished level return with its world, so their counts must go.
            self.clock = LevelClock::default();
            return self.forget();
        }
        self.loose_flags.clear();
        self.worlds.roll_back();
        self.counts.roll_back()
    }

    /// Returns to an `earlier` commit, and keeps what no death takes away.
    pub(crate) fn rewind(&mut self, earlier: Self) {
        self.worlds.rewind(&earlier.worlds);
        self.counts.rewind(earlier.counts);
        self.route = earlier.route;
        self.rewarded = earlier.rewarded;
        self.flags = earlier.flags;
        // A flag that has become permanent since would be hidden by its older value.
        self.flags.retain(|name, _| !self.permanent.flags.contains_key(name));
        self.completed = false;
    }

    /// Forgets all but the level records and what is permanent. Returns the kinds whose counts changed.
    pub(crate) fn forget(&mut self) -> BTreeSet<Id> {
        self.forget_checkpoints();
        self.rewarded.clear();
        self.flags.clear();
        self.loose_flags.clear();
        self.completed = false;
        self.counts.forget()
    }

    /// Forgets the checkpoints that were reached, and the world that was captured at them.
    pub(crate) fn forget_checkpoints(&mut self) {
        self.route = Route::default();
        self.worlds.forget();
    }
}
