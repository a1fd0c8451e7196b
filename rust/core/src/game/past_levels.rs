//! The records of memory-only levels. Their runs end with the next scene, and no save has them.

use std::collections::BTreeMap;

use super::played::Played;
use crate::{Id, LevelKey, Progress, Run, Scope};

/// For each memory-only level that was left, a progress that has nothing but its record.
#[derive(Default)]
pub(super) struct PastLevels(BTreeMap<Id, Progress>);

impl PastLevels {
    /// Keeps the record of `played`, if that is a memory-only level which can be recognised again.
    pub fn keep(&mut self, played: &Played) {
        if let Some(key) = &played.key
            && key.slot.is_none()
            && key.scope == Scope::Level
            && !key.place.id.is_empty()
            && !played.run.is_discarded()
        {
            self.0.insert(key.progress_id(), played.run.progress().only_record());
        }
    }

    /// Gives a new `run` of the level with `key` the record of the earlier ones.
    pub fn hand_down(&self, key: &LevelKey, run: &mut Run) {
        if key.slot.is_none()
            && let Some(past) = self.0.get(&key.progress_id())
        {
            run.inherit_record(past);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Progress> {
        self.0.values()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
