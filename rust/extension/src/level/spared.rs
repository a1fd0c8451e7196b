//! The nodes that a job has added after a respawn, which were taken out of the level again.
//!
//! The job may still hold one in a local variable, and a call on a freed node can crash the engine. So they
//! are freed only when their job has ended, or the level.

use std::cell::RefCell;

use checkpoints_core::jobs::JobId;
use godot::prelude::*;

use crate::engine::Held;

#[derive(Default)]
pub struct SparedNodes(RefCell<Vec<(JobId, Gd<Node>)>>);

impl SparedNodes {
    pub fn add(&self, job: JobId, nodes: Vec<Gd<Node>>) {
        self.0.borrow_mut().extend(nodes.into_iter().map(|node| (job, node)));
    }

    /// Frees those whose job does not `run` any more. One that the game has put back into the tree stays.
    pub fn free_unless(&self, runs: impl Fn(JobId) -> bool) {
        let ended: Vec<_> = self.0.borrow_mut().extract_if(.., |(job, _)| !runs(*job)).collect();
        for (_, node) in ended {
            if let Some(mut node) = node.alive().filter(|node| node.get_parent().is_none()) {
                node.queue_free();
            }
        }
    }
}
