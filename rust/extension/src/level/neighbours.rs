//! The other levels that are in the tree while one begins or ends.

use std::rc::Rc;

use checkpoints_core::{LevelKey, Scope};
use godot::prelude::*;

use super::{Level, Levels};
use crate::engine::{Held, same, tree};

/// The open levels other than the one at `root`.
pub struct Neighbours<'a> {
    pub levels: &'a Levels,
    pub root: &'a Gd<Node>,
}

impl Neighbours<'_> {
    /// Those under the same parent.
    pub fn siblings(&self) -> Vec<Rc<Level>> {
        let mut levels = self.all();
        levels.retain(|other| parent_of(&other.root) == parent_of(self.root));
        levels
    }

    /// Those that are about to be freed.
    pub fn doomed(&self) -> Vec<Rc<Level>> {
        let mut levels = self.all();
        levels.retain(|other| tree::is_doomed(&other.root));
        levels
    }

    /// The one that still plays the progress under `key`. A game often adds the next level, or
    /// this one again, before the last one is freed.
    pub fn predecessor(&self, key: &LevelKey) -> Option<Rc<Level>> {
        let mut candidates = self.siblings();
        // A game's rooms need not share a parent.
        if key.scope == Scope::Game {
            candidates.extend(self.all());
        }
        candidates
            .into_iter()
            .find(|other| other.phase.is_running() && other.key().shares_progress_with(key))
    }

    fn all(&self) -> Vec<Rc<Level>> {
        let mut levels = self.levels.open();
        levels.retain(|other| !same(&other.root, self.root));
        levels
    }
}

fn parent_of(root: &Gd<Node>) -> Option<Gd<Node>> {
    root.alive()?.get_parent()
}
