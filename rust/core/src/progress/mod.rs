//! What a level, or a whole game of rooms, remembers. It outlives the nodes, and all players share it.

mod route;
mod worlds;

use std::collections::{BTreeMap, BTreeSet};

pub use route::{Reached, Route};
pub use worlds::{Capture, PermanentCapture, Place, Room, Worlds};

use crate::jobs::Outcome;
use crate::{Id, PlayerId, Point, Scope, Value};

pub(crate) type Flags = BTreeMap<Id, Value>;

/// What a respawn does to a flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlagKind {
    /// It returns to its value at the checkpoint.
    RolledBack,
    /// It stays.
    Permanent,
}

/// What no death takes away.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Record {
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
    pub(crate) banked: BTreeMap<Id, i64>,
    pub(crate) loose: BTreeMap<Id, i64>,
    /// Flags as they were at the checkpoint.
    pub(crate) flags: Flags,
    /// Flags set since the checkpoint.
    pub(crate) loose_flags: Flags,
    pub(crate) record: Record,
    /// The record when this attempt at the level began, for a restart.
    pub(crate) record_on_entry: Record,
    /// The level was finished. Its counts stay readable, for a results screen, until a replay.
    pub(crate) completed: bool,
    pub(crate) worlds: Worlds,
}

impl Progress {
    /// The checkpoints that were reached.
    pub fn route(&self) -> &Route {
        &self.route
    }

    /// Pickups of `kind` that a death does not take.
    pub fn banked(&self, kind: &str) -> i64 {
        self.banked.get(kind).copied().unwrap_or(0)
    }

    /// Pickups of `kind` collected since the checkpoint.
    pub fn loose(&self, kind: &str) -> i64 {
        self.loose.get(kind).copied().unwrap_or(0)
    }

    /// Each kind, with its banked and loose counts.
    pub fn counts(&self) -> Vec<(Id, i64, i64)> {
        let count = |kind: Id| (kind.clone(), self.banked(&kind), self.loose(&kind));
        self.kinds().into_iter().map(count).collect()
    }

    /// Every kind that was ever counted, so that a count that fell to zero is still announced.
    pub(crate) fn kinds(&self) -> BTreeSet<Id> {
        self.banked.keys().chain(self.loose.keys()).cloned().collect()
    }

    /// The value of a flag, permanent or not.
    pub fn flag(&self, name: &str) -> Option<&Value> {
        let layers = [&self.loose_flags, &self.flags, &self.record.flags];
        layers.into_iter().find_map(|flags| flags.get(name))
    }

    /// How often this player has died.
    pub fn deaths(&self, player: PlayerId) -> i64 {
        self.record.deaths.get(player).copied().unwrap_or(0)
    }

    /// What it remembers of tracked nodes.
    pub fn worlds(&self) -> &Worlds {
        &self.worlds
    }

    /// The room that a respawn leads to: the active checkpoint's, or the first.
    pub fn respawn_room(&self) -> Option<&Place> {
        self.worlds.rooms.get(self.route.active_room()).map(|room| &room.place)
    }

    /// Whether the players are in that room.
    pub fn respawns_here(&self) -> bool {
        self.route.active_room() == self.worlds.current
    }

    /// Where a player stood when a game of rooms began, if that is where it would respawn now.
    pub fn first_start(&self, player: PlayerId) -> Option<Point> {
        let applies = self.route.active().is_none() && self.respawns_here();
        self.worlds.starts.get(player).copied().filter(|_| applies)
    }

    /// The id of the checkpoint that the current room calls `name`. Other rooms may use that name too.
    pub fn checkpoint_id(&self, name: &str) -> Id {
        match self.worlds.scope {
            Scope::Level => name.into(),
            Scope::Game => format!("{}:{name}", self.worlds.current).into(),
        }
    }

    /// What its own room calls the checkpoint with this id.
    pub fn checkpoint_name<'a>(&self, id: &'a str) -> &'a str {
        id.split_once(':').filter(|_| self.worlds.scope == Scope::Game).map_or(id, |(_, name)| name)
    }

    /// Whether the level was finished and has not been played since.
    pub fn is_completed(&self) -> bool {
        self.completed
    }

    pub(crate) fn set_flag(&mut self, name: Id, value: Value, kind: FlagKind) {
        if kind == FlagKind::Permanent {
            self.flags.remove(&name);
            self.loose_flags.remove(&name);
            self.record.flags.insert(name, value);
        } else {
            self.loose_flags.insert(name, value);
        }
    }

    pub(crate) fn commit_flags(&mut self) {
        self.flags.append(&mut self.loose_flags);
    }

    pub(crate) fn add_loose(&mut self, kind: Id, amount: i64) {
        let count = self.loose.entry(kind).or_default();
        *count = count.saturating_add(amount);
    }

    pub(crate) fn add_banked(&mut self, kind: Id, amount: i64) {
        let count = self.banked.entry(kind).or_default();
        *count = count.saturating_add(amount);
    }

    /// Adds a job that counts to the last commit, which was made in the room with the index `room`.
    pub(crate) fn add_to_commit(&mut self, room: usize, outcome: &Outcome) {
        self.worlds.add_to_commit(room, outcome);
        self.add_flags_to_commit(outcome);
        for (kind, amount) in &outcome.pickups {
            self.add_banked(kind.clone(), *amount);
        }
    }

    pub(crate) fn add_flags_to_commit(&mut self, outcome: &Outcome) {
        for (name, write) in outcome.flags() {
            if let Some(value) = write.onto(self.flags.get(name)) {
                self.flags.insert(name.clone(), value);
            }
        }
    }

    pub(crate) fn add_death(&mut self, player: PlayerId) {
        let deaths = &mut self.record.deaths;
        deaths.resize(deaths.len().max(player + 1), 0);
        if let Some(count) = deaths.get_mut(player) {
            *count = count.saturating_add(1);
        }
    }

    /// Makes loose pickups and flags safe, and returns the kinds whose counts changed.
    pub(crate) fn bank(&mut self) -> BTreeSet<Id> {
        self.commit_flags();
        let mut changed = BTreeSet::new();
        for (kind, loose) in self.loose.iter_mut().filter(|(_, loose)| **loose != 0) {
            let banked = self.banked.entry(kind.clone()).or_default();
            *banked = banked.saturating_add(std::mem::take(loose));
            changed.insert(kind.clone());
        }
        changed
    }

    /// Drops what was gained since the checkpoint, and returns the kinds whose counts changed.
    pub(crate) fn roll_back(&mut self) -> BTreeSet<Id> {
        if self.completed && self.worlds.scope == Scope::Level {
            // The pickups of a finished level return with its world, so their counts must go.
            return self.forget();
        }
        self.loose_flags.clear();
        self.worlds.roll_back();
        zero(&mut self.loose)
    }

    /// Returns to an `earlier` commit, and keeps what no death takes away.
    pub(crate) fn rewind(&mut self, earlier: Self) {
        self.worlds.rewind(&earlier.worlds);
        zero(&mut self.banked);
        self.banked.extend(earlier.banked);
        (self.route, self.rewarded, self.flags) = (earlier.route, earlier.rewarded, earlier.flags);
        self.flags.retain(|name, _| !self.record.flags.contains_key(name));
        self.completed = false;
    }

    /// Forgets all but the record, and returns the kinds whose counts changed.
    pub(crate) fn forget(&mut self) -> BTreeSet<Id> {
        self.forget_checkpoints();
        self.rewarded.clear();
        self.flags.clear();
        self.loose_flags.clear();
        self.completed = false;
        &zero(&mut self.banked) | &zero(&mut self.loose)
    }

    pub(crate) fn forget_checkpoints(&mut self) {
        self.route = Route::default();
        self.worlds.forget();
    }
}

fn zero(counts: &mut BTreeMap<Id, i64>) -> BTreeSet<Id> {
    let cleared =
        |(kind, count): (&Id, &mut i64)| (std::mem::take(count) != 0).then(|| kind.clone());
    counts.iter_mut().filter_map(cleared).collect()
}
