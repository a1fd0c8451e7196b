//! What the rollback check knows of the jobs that were running at the checkpoint.

use std::collections::BTreeSet;

use checkpoints_core::jobs::{Holder, LeftOut, Outcome, Part, Reason, Side};
use checkpoints_core::world::NodeId;
use godot::prelude::*;

use super::miss;
use crate::engine::OwnClass;
use crate::engine::message::name_of;
use crate::level::Level;

/// The property of a miss that is about a job.
pub const WORK: &str = "work in flight";

/// What has come of the last checkpoint's jobs.
#[derive(Default)]
pub struct JobNotes {
    /// What the jobs that have counted did. The checkpoint differs from its record by that.
    pub counted: Outcome,
    left_out: Vec<LeftOut>,
    awaits: Vec<Await>,
}

/// An await on a tracked node's signal, which was waiting at the checkpoint.
struct Await {
    /// Its `GDScriptFunctionState`.
    state: InstanceId,
    /// What a message calls it.
    label: String,
}

impl JobNotes {
    /// Notes the awaits that only play can end.
    pub fn at_checkpoint(level: &Level) -> Self {
        let mut notes = Self::default();
        for (state, node, signal) in level.run.services.waits.awaiting_play() {
            if level.locate(node.instance_id()).is_some() && !OwnClass::Checkpoint.has(&node) {
                let label = format!("an await on {}:{signal}", name_of(&node));
                notes.awaits.push(Await { state, label });
            }
        }
        notes
    }

    /// Notes jobs that did not count at the checkpoint.
    pub fn leave_out(&mut self, jobs: &[LeftOut]) {
        self.left_out.extend_from_slice(jobs);
    }

    /// The nodes that the counted jobs have freed, added or moved to another parent.
    pub fn changed_nodes(&self) -> BTreeSet<(Side, NodeId)> {
        let mut nodes = BTreeSet::new();
        for (side, _, id) in &self.counted.gone {
            nodes.insert((*side, id.clone()));
        }
        for spawn in &self.counted.spawned {
            nodes.insert((spawn.side, spawn.state.id.clone()));
        }
        for slot in self.counted.writes.keys() {
            if let (Holder::Node(side, id), Part::Parent) = (&slot.holder, &slot.part) {
                nodes.insert((*side, id.clone()));
            }
        }
        nodes
    }

    /// A miss for each job whose first half the checkpoint has, and whose second half it lacks.
    pub fn misses(&self, level: &Level) -> Vec<VarDictionary> {
        let mut misses = Vec::new();
        for LeftOut { label, reason } in &self.left_out {
            let fate = match reason {
                Reason::Cancelled => "it was cancelled, so its end is not in the checkpoint".into(),
                Reason::Conflict(slot) => {
                    format!("it is left out, because play had changed {slot} too")
                }
                Reason::Unread => {
                    "it is left out, because it could not be followed to its end".into()
                }
                Reason::RunsOn => "it began after the checkpoint, and loops on".into(),
            };
            misses.push(job_miss(label, &fate));
        }
        for Await { state, label } in &self.awaits {
            if level.run.services.waits.is_lost(*state) {
                misses.push(job_miss(
                    label,
                    "nothing awaits that any more; use hold_checkpoints() around it",
                ));
            }
        }
        misses
    }
}

/// A job belongs to no node, so its miss names the level's root.
fn job_miss(label: &str, fate: &str) -> VarDictionary {
    miss::new(&NodePath::from("."), WORK, label, fate)
}
