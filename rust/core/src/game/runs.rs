//! The runs that a game holds: finding the one for a level, and ending those that nothing continues.

use std::collections::BTreeMap;
use std::mem::take;

use super::played::{Played, Presence};
use crate::save::Slot;
use crate::{Capture, LevelKey, Run, Scope};

/// Names one of a [`Game`](super::Game)'s runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RunId(u64);

#[derive(Default)]
pub(super) struct Runs {
    /// Oldest first, since ids count up.
    played: BTreeMap<RunId, Played>,
    /// How many ids were handed out.
    added: u64,
    /// What an id with no entry reads as.
    blank: Played,
    /// The level that was left last, with its players alive. Entering another commits it.
    last_left: Option<RunId>,
}

impl Runs {
    /// A new id. Its entry is made when it is first changed.
    pub fn add(&mut self) -> RunId {
        self.added += 1;
        RunId(self.added)
    }

    pub fn get(&self, id: RunId) -> &Played {
        self.played.get(&id).unwrap_or(&self.blank)
    }

    pub fn get_mut(&mut self, id: RunId) -> &mut Played {
        self.played.entry(id).or_default()
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &Played> {
        self.played.values().rev()
    }

    /// The newest run that waits for a level with this key.
    pub fn waiting_for(&self, key: &LevelKey) -> Option<RunId> {
        for (id, played) in self.played.iter().rev() {
            if played.is_waiting()
                && let Some(own) = &played.key
                && own.shares_progress_with(key)
            {
                return Some(*id);
            }
        }
        None
    }

    /// Finds or adds the run for the level with `key`. It takes over what that level's `_ready` has
    /// done to the run `earlier`.
    pub fn attach(&mut self, earlier: RunId, key: &LevelKey) -> RunId {
        let id = match self.waiting_for(key) {
            Some(id) => id,
            None => self.add(),
        };
        if id == earlier {
            self.get_mut(id).run.take_over(&mut Run::default());
        } else {
            // The map cannot lend two runs at once.
            let mut earlier_run = take(&mut self.get_mut(earlier).run);
            self.get_mut(id).run.take_over(&mut earlier_run);
            self.get_mut(earlier).run = earlier_run;
        }

        let played = self.get_mut(id);
        if !played.is_waiting() {
            played.run.begin(key.scope, key.place.clone());
            played.key = Some(key.clone());
        }
        id
    }

    /// Whether a level that saves to `slot` is in the tree.
    pub fn is_playing(&self, slot: &Slot) -> bool {
        self.played.values().any(|played| {
            played.valid_slot().as_ref() == Some(slot)
                && played.presence == Presence::InTree
                && !played.run.is_discarded()
        })
    }

    /// Notes how a run's level is left. With no `capture` all players are down: it rolls back.
    pub fn note_leaving(&mut self, id: RunId, capture: Option<Capture>) {
        self.last_left = None;
        let played = self.get_mut(id);
        let Some(capture) = capture else {
            played.run.take_death();
            return;
        };
        played.run.left(capture);
        // In a game of rooms, leaving one is no commit.
        if played.scope() == Scope::Level && played.run.may_save() {
            self.last_left = Some(id);
        }
    }

    /// Takes the level that was left last, if it has the same slot as `next`.
    pub fn take_last_left(&mut self, next: &LevelKey) -> Option<&mut Played> {
        let id = self.last_left?;
        if self.get(id).key.as_ref()?.slot != next.slot {
            return None;
        }
        self.last_left = None;
        Some(self.get_mut(id))
    }

    /// Keeps the level that was left last from being committed.
    pub fn forget_last_left(&mut self) {
        self.last_left = None;
    }

    /// The current scene is now `file`.
    pub fn scene_changed(&mut self, file: &str) {
        for played in self.played.values_mut() {
            played.scene_changed(file);
        }
    }

    /// A level of this `scope` has begun with a new run, so no run that waits is being reloaded.
    pub fn note_new_run(&mut self, scope: Scope) {
        for played in self.played.values_mut() {
            match scope {
                // A game of rooms outlasts a level with progress of its own.
                Scope::Level => played.stop_expecting_reload(),
                Scope::Game => played.stop_waiting(),
            }
        }
    }

    /// Ends the progress that waits under any key for which `ends` holds.
    pub fn end_waiting(&mut self, ends: impl Fn(&LevelKey) -> bool) {
        for (id, played) in &mut self.played {
            if played.key.as_ref().is_some_and(&ends) {
                played.stop_waiting();
                if self.last_left == Some(*id) {
                    self.last_left = None;
                }
            }
        }
    }

    /// Ends every run for good, those whose levels are still in the tree too.
    pub fn discard_all(&mut self) {
        for played in self.played.values_mut() {
            played.run.discard();
            played.stop_waiting();
        }
        self.last_left = None;
    }

    /// Drops the runs that are over, unless they are `used` or have yet to be committed.
    pub fn drop_unused(&mut self, used: &[RunId]) {
        self.played.retain(|id, played| {
            played.presence != Presence::Over || used.contains(id) || self.last_left == Some(*id)
        });
    }
}
