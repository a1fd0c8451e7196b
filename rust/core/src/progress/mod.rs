//! What a level remembers. It outlives the level's nodes, and all its players share it.

mod route;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use route::{Reached, Route};

use crate::world::{Sections, Snapshot};
use crate::{Id, PlayerId, Value};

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
    pub(crate) sections: Sections,
    pub(crate) world: Option<Arc<Snapshot>>,
    pub(crate) autoloads: Option<Arc<Snapshot>>,
    pub(crate) autoloads_on_entry: Option<Arc<Snapshot>>,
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

    /// The tracked nodes inside the level, at the checkpoint.
    pub fn world(&self) -> Option<&Arc<Snapshot>> {
        self.world.as_ref()
    }

    /// The tracked nodes outside the level, at the checkpoint.
    pub fn autoloads(&self) -> Option<&Arc<Snapshot>> {
        self.autoloads.as_ref()
    }

    /// The tracked nodes outside the level, when it was first entered. No reload rebuilds them.
    pub fn autoloads_on_entry(&self) -> Option<&Arc<Snapshot>> {
        self.autoloads_on_entry.as_ref()
    }

    /// Whether the level was finished and has not been played since.
    pub fn is_completed(&self) -> bool {
        self.completed
    }

    /// Forgets the autoloads, whose values are out of date after play in another level.
    pub(crate) fn forget_autoloads(&mut self) {
        self.autoloads = None;
        self.autoloads_on_entry = None;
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
        if self.completed {
            // The pickups of a finished level return with its world, so their counts must go.
            return self.forget();
        }
        self.loose_flags.clear();
        zero(&mut self.loose)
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
        self.world = None;
        self.autoloads = None;
    }
}

fn zero(counts: &mut BTreeMap<Id, i64>) -> BTreeSet<Id> {
    let cleared =
        |(kind, count): (&Id, &mut i64)| (std::mem::take(count) != 0).then(|| kind.clone());
    counts.iter_mut().filter_map(cleared).collect()
}
