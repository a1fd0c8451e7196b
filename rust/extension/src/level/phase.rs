//! How far a level has come on its way into and out of the tree.

use std::cell::Cell;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Step {
    /// Its root is not ready. It answers questions, and its effects wait.
    #[default]
    Entering,
    /// Its root is ready, but scene tiles and deferred `add_child` calls are still to come.
    Opening,
    Running,
    /// It is on its way out of the tree.
    Leaving,
    /// It is out of the tree.
    Left,
}

#[derive(Default)]
pub struct Phase(Cell<Step>);

impl Phase {
    pub(super) fn set(&self, step: Step) {
        self.0.set(step);
    }

    /// Whether its root has yet to be ready.
    pub fn is_entering(&self) -> bool {
        self.0.get() == Step::Entering
    }

    pub(super) fn is_opening(&self) -> bool {
        self.0.get() == Step::Opening
    }

    /// Whether it has begun and is still in the tree.
    pub fn has_begun(&self) -> bool {
        matches!(self.0.get(), Step::Opening | Step::Running)
    }

    pub fn is_running(&self) -> bool {
        self.0.get() == Step::Running
    }

    /// Whether it has left the tree, or is leaving.
    pub fn is_closed(&self) -> bool {
        matches!(self.0.get(), Step::Leaving | Step::Left)
    }

    /// Whether it has closed while its root is still in the tree.
    pub fn is_leaving(&self) -> bool {
        self.0.get() == Step::Leaving
    }
}
