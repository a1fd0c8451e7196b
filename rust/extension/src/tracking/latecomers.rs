//! Nodes of the level that arrive after it is ready, and so after its checkpoint was restored.
//!
//! A script that awaits a frame before it adds its coins does so again in each instance of the
//! level. Taken for spawns, they would be doubled by a reload and lost at an early death.

use checkpoints_core::{Id, Snapshot};
use rustc_hash::FxHashMap;

use super::World;
use super::identity;
use super::wanted::{Want, Wanted};

/// How far a level has come, which decides what a new node is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LoadPhase {
    /// It is setting itself up, and all that arrives is part of it.
    Opening,
    /// Its first physics tick or drawn frame. What arrives is taken as part of it, and is saved as
    /// a spawn is, too.
    FirstFrame,
    /// One of those is still to come, but what arrives now answers to play and is a spawn.
    EarlyPlay,
    /// What arrives by itself is a spawn.
    Playing,
}

#[derive(Default)]
pub struct Latecomers {
    /// What the last restore found no node for.
    awaited: Snapshot,
    /// Whether one of them may be there now.
    due: bool,
    /// How many of the level's nodes its code has added under each parent.
    counts: FxHashMap<Id, usize>,
}

impl Latecomers {
    /// Counts a node that the level's code has added, and returns its number under `parent`. That is
    /// what its index would be if no restore had come between.
    pub fn count(&mut self, parent: &Id) -> usize {
        let count = self.counts.entry(parent.clone()).or_default();
        std::mem::replace(count, *count + 1)
    }

    /// A node of the level has arrived.
    pub fn note_arrival(&mut self) {
        self.due |= self.awaited != Snapshot::default();
    }

    /// Adds what is still awaited, so that a section keeps its state until it is loaded.
    pub fn carry_into(&self, snapshot: &mut Snapshot) {
        snapshot.nodes.extend_from_slice(&self.awaited.nodes);
        snapshot.gone.extend_from_slice(&self.awaited.gone);
    }
}

impl World {
    /// Gives the nodes that have arrived since the last restore the state that it had for them.
    pub fn restore_pending(&mut self) {
        if self.latecomers.due {
            let awaited = std::mem::take(&mut self.latecomers.awaited);
            self.restore_listed(&awaited);
        }
    }

    /// Forgets the states that wait, because their checkpoint was forgotten.
    pub fn clear_pending(&mut self) {
        (self.latecomers.awaited, self.latecomers.due) = Default::default();
    }

    /// Moves on to `age`. What is still awaited from the first frame when that ends is made as a
    /// spawn is.
    pub fn set_phase(&mut self, age: LoadPhase) {
        if self.age != LoadPhase::Playing {
            self.sync();
            self.age = age;
            if age == LoadPhase::Playing {
                self.latecomers.counts = FxHashMap::default();
                self.latecomers.note_arrival();
            }
        }
    }

    /// The id of a node of the first frame: the one that it would have had in the level's `_ready`.
    pub(super) fn early_id(&mut self, parent: &Id, name: &str) -> Id {
        let numbered = (self.latecomers.count(parent)..).map(|number| format!("#{number}"));
        let named = (!crate::engine::tree::is_unnamed(name)).then(|| name.to_owned());
        let mut ids = named.into_iter().chain(numbered).map(|it| identity::join(parent, &it));
        ids.find(|id| !self.by_id.contains_key(id)).unwrap_or_default()
    }

    /// Notes what `wanted` lists and no entry stands for.
    pub(super) fn await_rest(&mut self, wanted: &Wanted) {
        self.clear_pending();
        let is_absent = |id: &str| !identity::is_transient(id) && !self.by_id.contains_key(id);
        let mut absent: Vec<_> = wanted.unmatched().filter(|(id, _)| is_absent(id)).collect();
        absent.sort_by_key(|(id, _)| *id);
        for (id, want) in absent {
            match want {
                Want::As(state) => self.latecomers.awaited.nodes.push(state.clone()),
                _ => self.latecomers.awaited.gone.push(id.into()),
            }
        }
    }
}
