//! A level's record and its clock in JSON.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::number_json::Whole;
use crate::progress::LevelClock;
use crate::{Id, LevelRecord};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SavedRecord {
    times_completed: Whole,
    best_time: f64,
    best_splits: BTreeMap<Id, f64>,
    deaths: Whole,
    taken: BTreeMap<Id, Whole>,
    total: BTreeMap<Id, Whole>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SavedClock {
    seconds: f64,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    missed_start: bool,
}

impl SavedRecord {
    /// What to write for `record`. Nothing, if reading a save with no record gives the same: `implied`.
    pub fn unless_implied(record: &LevelRecord, implied: &LevelRecord) -> Option<Self> {
        if record == implied {
            return None;
        }
        Some(Self {
            times_completed: Whole(record.times_completed),
            best_time: record.best_time,
            best_splits: record.best_splits.clone(),
            deaths: Whole(record.deaths),
            taken: to_wholes(&record.taken),
            total: to_wholes(&record.total),
        })
    }

    pub fn into_record(self) -> LevelRecord {
        LevelRecord {
            times_completed: self.times_completed.0,
            best_time: self.best_time,
            best_splits: self.best_splits,
            deaths: self.deaths.0,
            taken: from_wholes(self.taken),
            total: from_wholes(self.total),
        }
    }
}

/// The record of a level whose save has none, as in formats 1 and 2.
pub(super) fn implied_record(completed: bool, deaths: &[i64]) -> LevelRecord {
    let mut record = LevelRecord { times_completed: completed.into(), ..LevelRecord::default() };
    for &of_player in deaths {
        record.deaths = record.deaths.saturating_add(of_player);
    }
    record
}

impl SavedClock {
    /// What to write for `clock`. Nothing, if reading a save with no clock gives the same: `implied`.
    pub fn unless_implied(clock: LevelClock, implied: LevelClock) -> Option<Self> {
        if clock == implied {
            return None;
        }
        Some(Self { seconds: clock.seconds, missed_start: clock.has_missed_start })
    }

    pub fn into_clock(self) -> LevelClock {
        LevelClock { seconds: self.seconds.max(0.0), has_missed_start: self.missed_start }
    }
}

/// The clock of a level whose save has none. Nobody knows how long it took to reach its checkpoints.
pub(super) fn implied_clock(has_checkpoints: bool) -> LevelClock {
    LevelClock { seconds: 0.0, has_missed_start: has_checkpoints }
}

pub(super) fn to_wholes(counts: &BTreeMap<Id, i64>) -> BTreeMap<Id, Whole> {
    counts.iter().map(|(kind, &count)| (kind.clone(), Whole(count))).collect()
}

pub(super) fn from_wholes(counts: BTreeMap<Id, Whole>) -> BTreeMap<Id, i64> {
    counts.into_iter().map(|(kind, count)| (kind, count.0)).collect()
}
