//! The counts of pickups.

use std::collections::{BTreeMap, BTreeSet};

use crate::Id;

/// How many pickups of each kind the players have, and how many a respawn would leave them.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Counts {
    /// As they were at the checkpoint.
    pub at_checkpoint: BTreeMap<Id, i64>,
    since_checkpoint: CountChanges,
}

/// What has happened to the counts since the checkpoint. A respawn takes it back.
#[derive(Clone, Debug, Default, PartialEq)]
struct CountChanges {
    loose: BTreeMap<Id, i64>,
    /// The banked ones that were spent.
    spent: BTreeMap<Id, i64>,
    /// The loose ones that were spent. They may yet turn out to belong to the checkpoint.
    spent_loose: BTreeMap<Id, i64>,
}

impl Counts {
    pub fn from_banked(banked: BTreeMap<Id, i64>) -> Self {
        Self { at_checkpoint: banked, since_checkpoint: CountChanges::default() }
    }

    /// What a respawn would leave of `kind`.
    pub fn at_checkpoint(&self, kind: &str) -> i64 {
        count(&self.at_checkpoint, kind)
    }

    pub fn banked(&self, kind: &str) -> i64 {
        count(&self.at_checkpoint, kind).saturating_sub(count(&self.since_checkpoint.spent, kind))
    }

    pub fn loose(&self, kind: &str) -> i64 {
        count(&self.since_checkpoint.loose, kind)
    }

    /// Every kind that was ever counted, so that a count that fell to zero is still announced.
    pub fn kinds(&self) -> BTreeSet<Id> {
        self.at_checkpoint.keys().chain(self.since_checkpoint.loose.keys()).cloned().collect()
    }

    pub fn add_loose(&mut self, kind: Id, amount: i64) {
        add(&mut self.since_checkpoint.loose, kind, amount);
    }

    /// Adds to the checkpoint's count, which stays at zero or above. A negative `amount` was spent by a
    /// job that counts at the checkpoint. That job may have paid with loose ones, which this never had.
    pub fn add_banked(&mut self, kind: Id, amount: i64) {
        let lowest = count(&self.at_checkpoint, &kind).max(0).saturating_neg();
        add(&mut self.at_checkpoint, kind, amount.max(lowest));
    }

    pub fn can_spend(&self, kind: &str, amount: i64) -> bool {
        amount <= self.banked(kind).saturating_add(self.loose(kind))
    }

    /// Takes `amount`, the loose ones first. [`Counts::can_spend`] must hold.
    pub fn spend(&mut self, kind: &Id, amount: i64) {
        let from_loose = amount.min(self.loose(kind));
        add(&mut self.since_checkpoint.loose, kind.clone(), -from_loose);
        add(&mut self.since_checkpoint.spent_loose, kind.clone(), from_loose);
        add(&mut self.since_checkpoint.spent, kind.clone(), amount - from_loose);
    }

    /// Gives back `amount` that was spent since the checkpoint.
    pub fn refund(&mut self, kind: &Id, amount: i64) {
        let to_banked = amount.min(count(&self.since_checkpoint.spent, kind));
        add(&mut self.since_checkpoint.spent, kind.clone(), -to_banked);
        add(&mut self.since_checkpoint.loose, kind.clone(), amount - to_banked);
    }

    /// Takes away `amount` loose ones, because the checkpoint's count has them now.
    pub fn remove_loose(&mut self, kind: &Id, amount: i64) {
        let CountChanges { loose, spent, spent_loose } = &mut self.since_checkpoint;
        let still_loose = amount.min(count(loose, kind));
        add(loose, kind.clone(), -still_loose);

        // Those that play has spent meanwhile must not come back as banked ones.
        let already_spent = (amount - still_loose).min(count(spent_loose, kind));
        add(spent_loose, kind.clone(), -already_spent);
        add(spent, kind.clone(), already_spent);
    }

    /// Brings a banked count that has fallen below zero back to zero. The loose ones make up for as much
    /// as they can.
    pub fn clear_debt(&mut self, kind: &Id) {
        let debt =
            self.banked(kind).saturating_neg().min(count(&self.since_checkpoint.spent, kind));
        if debt > 0 {
            let from_loose = debt.min(self.loose(kind));
            add(&mut self.since_checkpoint.spent, kind.clone(), -debt);
            add(&mut self.since_checkpoint.loose, kind.clone(), -from_loose);
        }
    }

    /// Makes the counts as they are now those of the checkpoint. Returns the kinds that had loose ones.
    pub fn bank(&mut self) -> BTreeSet<Id> {
        self.since_checkpoint.spent_loose.clear();
        for (kind, spent) in std::mem::take(&mut self.since_checkpoint.spent) {
            add(&mut self.at_checkpoint, kind, -spent);
        }
        for (kind, &loose) in &self.since_checkpoint.loose {
            if loose != 0 {
                add(&mut self.at_checkpoint, kind.clone(), loose);
            }
        }
        zero(&mut self.since_checkpoint.loose)
    }

    /// Returns to the checkpoint's counts. Returns the kinds that have changed.
    pub fn roll_back(&mut self) -> BTreeSet<Id> {
        self.since_checkpoint.spent_loose.clear();
        let mut changed = zero(&mut self.since_checkpoint.loose);
        changed.append(&mut zero(&mut self.since_checkpoint.spent));
        changed
    }

    /// Takes the counts of an `earlier` checkpoint as the checkpoint's.
    pub fn rewind(&mut self, earlier: Self) {
        zero(&mut self.at_checkpoint);
        self.at_checkpoint.extend(earlier.at_checkpoint);
    }

    /// Sets every count to zero. Returns the kinds that have changed.
    pub fn forget(&mut self) -> BTreeSet<Id> {
        let mut changed = self.roll_back();
        changed.append(&mut zero(&mut self.at_checkpoint));
        changed
    }
}

fn count(counts: &BTreeMap<Id, i64>, kind: &str) -> i64 {
    counts.get(kind).copied().unwrap_or(0)
}

fn add(counts: &mut BTreeMap<Id, i64>, kind: Id, amount: i64) {
    let count = counts.entry(kind).or_default();
    *count = count.saturating_add(amount);
}

/// Sets each count to zero and keeps its kind. Returns the kinds that were not at zero.
fn zero(counts: &mut BTreeMap<Id, i64>) -> BTreeSet<Id> {
    let mut changed = BTreeSet::new();
    for (kind, count) in counts {
        if *count != 0 {
            *count = 0;
            changed.insert(kind.clone());
        }
    }
    changed
}
