//! The levels of a session.

use std::cell::RefCell;
use std::rc::Rc;

use checkpoints_core::jobs::{JobId, Pace, Step};
use godot::prelude::*;

use super::Level;
use crate::engine::{same, tree};
use crate::waits::StepListener;

/// Every level whose root exists. One that has left the tree stays, since it may come back.
#[derive(Default)]
pub struct Levels(RefCell<Vec<Rc<Level>>>);

impl Levels {
    pub fn add(&self, level: Rc<Level>) {
        self.0.borrow_mut().push(level);
    }

    pub fn all(&self) -> Vec<Rc<Level>> {
        self.0.borrow().clone()
    }

    /// Those that are in the tree.
    pub fn open(&self) -> Vec<Rc<Level>> {
        self.0.borrow().iter().filter(|level| !level.phase.is_closed()).cloned().collect()
    }

    /// Those that have set themselves up.
    pub fn running(&self) -> Vec<Rc<Level>> {
        self.0.borrow().iter().filter(|level| level.phase.is_running()).cloned().collect()
    }

    pub fn with_root(&self, root: &Gd<Node>) -> Option<Rc<Level>> {
        self.0.borrow().iter().find(|level| same(&level.root, root)).cloned()
    }

    /// The innermost open level that contains `node`.
    pub fn containing(&self, node: &Gd<impl Inherits<Node>>) -> Option<Rc<Level>> {
        for ancestor in tree::lineage(node) {
            if let Some(level) = self.with_root(&ancestor)
                && !level.phase.is_closed()
            {
                return Some(level);
            }
        }
        None
    }

    /// Whether `node` is in a level, open or not. A room that was left may stay in the tree for a while.
    pub fn is_in_any(&self, node: &Gd<Node>) -> bool {
        for ancestor in tree::lineage(node) {
            let Some(level) = self.with_root(&ancestor) else { continue };
            // A closed level counts only if it stands in a main scene.
            if !level.phase.is_closed() || !level.identity.main_scene.borrow().is_empty() {
                return true;
            }
        }
        false
    }

    pub fn retain(&self, keep: impl Fn(&Rc<Level>) -> bool) {
        // Dropping a level resumes its players, which can run the game's code.
        let dropped: Vec<_> = self.0.borrow_mut().extract_if(.., |level| !keep(level)).collect();
        drop(dropped);
    }
}

impl StepListener for Levels {
    fn followed_jobs(&self) -> Vec<JobId> {
        self.running().iter().flat_map(|level| level.work().followed_jobs()).collect()
    }

    fn begin_step(&self, job: JobId, pace: Pace) -> bool {
        let mut is_read = false;
        for level in self.running() {
            is_read |= level.work().begin_step(job, pace);
        }
        is_read
    }

    fn end_step(&self, step: &Step) {
        for level in self.running() {
            level.end_step(step);
        }
    }
}
