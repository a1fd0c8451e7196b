//! Nodes of the level that arrive after it is ready, and so after its checkpoint was restored.
//!
//! A script that awaits a frame before it adds its coins does so again in each instance of the
//! level. Taken for spawns, they would be doubled by a reload and lost at an early death.

use checkpoints_core::{Id, Snapshot};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::World;
use super::identity;
use super::wanted::{Want, Wanted};

/// How far a level has come, which decides what a new node is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Age {
    /// It is setting itself up, and all that arrives is part of it.
    Opening,
    /// Its first frame. What arrives is taken as part of it, and is saved as a spawn is, too.
    Young,
    /// What arrives by itself is a spawn.
    Grown,
}

#[derive(Default)]
pub struct Latecomers {
    /// What the last restore found no node for.
    awaited: Snapshot,
    /// Whether one of them may be there now.
    due: bool,
    /// How many of each kind have arrived under each parent in the first frame.
    counts: FxHashMap<Id, usize>,
}

impl Latecomers {
    /// The id of a node that arrives in the first frame. Its name and index would depend on what a
    /// restore has done to its siblings.
    pub fn next_id(&mut self, parent: &str, node: &Gd<Node>) -> Id {
        let file = node.get_scene_file_path().get_file().get_basename();
        let kind = if file.is_empty() { node.get_class() } else { file };
        let stem = identity::join(parent, &format!("+{kind}"));
        let count = self.counts.entry(stem.clone()).or_default();
        *count += 1;
        format!("{stem} {count}").into()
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
    pub fn restore_latecomers(&mut self) {
        if self.latecomers.due {
            let awaited = std::mem::take(&mut self.latecomers.awaited);
            self.restore_listed(&awaited);
        }
    }

    /// Forgets the states that wait, because their checkpoint was forgotten.
    pub fn await_nothing(&mut self) {
        (self.latecomers.awaited, self.latecomers.due) = Default::default();
    }

    /// Ends the first frame. What is awaited from it and has not come is then made as a spawn is.
    pub fn grow_up(&mut self) {
        if self.age == Age::Young {
            self.sync();
            self.age = Age::Grown;
            self.latecomers.counts = FxHashMap::default();
            self.latecomers.note_arrival();
        }
    }

    /// Notes what `wanted` lists and no entry stands for.
    pub(super) fn await_rest(&mut self, wanted: &Wanted) {
        self.await_nothing();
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
