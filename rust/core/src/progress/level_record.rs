//! The best that has been done in a level, over all attempts at it.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::Id;
use crate::world::NodeId;

/// What a level select shows of a level, or a map of a room. No replay or restart takes from it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LevelRecord {
    /// How often it was completed.
    pub times_completed: i64,
    /// The shortest level time at a completion, or 0 if there is none.
    pub best_time: f64,
    /// The shortest level time at each checkpoint, by what the level calls that.
    pub best_splits: BTreeMap<Id, f64>,
    /// The deaths of all players in all attempts.
    pub deaths: i64,
    /// The most of its pickups that one attempt has kept, by kind.
    pub taken: BTreeMap<Id, i64>,
    /// The pickups that it had when it was last played, by kind.
    pub total: BTreeMap<Id, i64>,
}

/// What a commit does to the records of its rooms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Records {
    /// The pickups that are gone count as taken.
    Update,
    /// They stay as they are, as in debug play.
    Keep,
}

/// The time of one attempt at a level.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct LevelClock {
    /// Game seconds since the level was begun or restarted.
    pub seconds: f64,
    /// The attempt began in a save that has no clock, so its times are too short to be records.
    pub has_missed_start: bool,
}

/// The pickups that a level comes with, by their nodes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlacedPickups(HashMap<NodeId, PlacedPickup>);

#[derive(Clone, Debug, PartialEq)]
struct PlacedPickup {
    kind: Id,
    amount: i64,
}

impl LevelRecord {
    /// Counts a completion. `time` is none if the attempt has no time that could be a record.
    pub(crate) fn add_completion(&mut self, time: Option<f64>) {
        self.times_completed = self.times_completed.saturating_add(1);
        if let Some(time) = time
            && (self.best_time <= 0.0 || time < self.best_time)
        {
            self.best_time = time;
        }
    }

    /// Notes the level time at a checkpoint, if it is the shortest so far.
    pub(crate) fn add_split(&mut self, checkpoint: Id, time: f64) {
        let best = self.best_splits.entry(checkpoint).or_insert(time);
        *best = best.min(time);
    }

    /// Takes each count of `taken` that is above its own.
    pub(crate) fn add_taken(&mut self, taken: BTreeMap<Id, i64>) {
        for (kind, count) in taken {
            let most = self.taken.entry(kind).or_default();
            *most = count.max(*most);
        }
    }

    /// Gives `taken` the kinds of `total`, and no more of each. An update may have removed pickups.
    pub(crate) fn fit_taken_to_total(&mut self) {
        let taken = std::mem::take(&mut self.taken);
        for (kind, &total) in &self.total {
            let count = taken.get(kind).copied().unwrap_or(0);
            self.taken.insert(kind.clone(), count.min(total));
        }
    }
}

impl LevelClock {
    /// The time, if it may stand as a record. A level that was restarted in this frame has none.
    pub fn time_for_record(self) -> Option<f64> {
        if self.has_missed_start || self.seconds <= 0.0 { None } else { Some(self.seconds) }
    }
}

impl PlacedPickups {
    /// Adds the node `id`, which counts as `amount` of `kind`.
    pub fn add(&mut self, id: NodeId, kind: Id, amount: i64) {
        self.0.insert(id, PlacedPickup { kind, amount });
    }

    /// Their nodes.
    pub fn ids(&self) -> impl Iterator<Item = &NodeId> {
        self.0.keys()
    }

    /// Whether the node `id` is one of them.
    pub fn contains(&self, id: &NodeId) -> bool {
        self.0.contains_key(id)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn append(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    /// What they add up to, by kind.
    pub(crate) fn total(&self) -> BTreeMap<Id, i64> {
        sum_by_kind(self.0.values())
    }

    /// What those among the `gone` nodes add up to, by kind.
    pub(crate) fn taken<'a>(&self, gone: impl Iterator<Item = &'a NodeId>) -> BTreeMap<Id, i64> {
        // Two snapshots may both have a node as gone.
        let gone: HashSet<&NodeId> = gone.collect();
        sum_by_kind(gone.into_iter().filter_map(|id| self.0.get(id)))
    }
}

fn sum_by_kind<'a>(pickups: impl Iterator<Item = &'a PlacedPickup>) -> BTreeMap<Id, i64> {
    let mut sums = BTreeMap::<Id, i64>::new();
    for pickup in pickups {
        let sum = sums.entry(pickup.kind.clone()).or_default();
        *sum = sum.saturating_add(pickup.amount);
    }
    sums
}
