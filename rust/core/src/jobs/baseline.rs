//! A checkpoint's values, against which a job's changes are judged.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::changes::{Holder, Part, Side, Slot};
use super::outcome::{Outcome, side_in_commit};
use crate::world::{Layers, NodeId};
use crate::{Id, Scope, Value};

/// The world at one checkpoint, with the jobs that have counted since.
#[derive(Clone, Debug, Default)]
pub(crate) struct Baseline {
    pub scope: Scope,
    pub room: Layers,
    pub globals: Layers,
    pub flags: BTreeMap<Id, Value>,
}

impl Baseline {
    /// The value that the checkpoint has in `slot`, which holds `start` as the level begins. None
    /// if the checkpoint has no value for it, as for a node that was spawned later.
    pub fn value(&self, slot: &Slot, start: Option<&Value>) -> Option<Value> {
        let recorded = match (&slot.holder, &slot.part) {
            (Holder::Node(side, id), _) if !self.has_node(*side, id) => return None,
            (Holder::Node(side, id), part) => self.node_value(*side, id, part),
            (Holder::Object(key), Part::Property(name)) => self.object_value(key, name),
            (Holder::Flags, Part::Property(name)) => self.flags.get(name).cloned(),
            _ => None,
        };
        // A snapshot leaves out much of what is as at the level's start.
        recorded.or_else(|| start.cloned())
    }

    /// Whether a node existed at the checkpoint.
    pub fn has_node(&self, side: Side, id: &NodeId) -> bool {
        // The level's own nodes exist without being listed. A spawn does not.
        if !id.is_in_spawn() {
            return true;
        }
        self.layers_of(side, id).snapshots().any(|snapshot| snapshot.node(id).is_some())
    }

    /// Applies the outcome of a job that counts, so that later jobs are judged against its result.
    pub fn add(&mut self, outcome: &Outcome) {
        outcome.apply_to_nodes(&mut self.room, &mut self.globals, self.scope);

        let mut objects = self.room.objects();
        objects.update(&self.globals.objects());
        if !objects.is_empty() || !outcome.objects.is_empty() {
            outcome.apply_to_objects(&mut objects);
            // Who owns an object does not matter here, and `object_value` asks this layer first.
            Arc::make_mut(self.room.checkpoint.get_or_insert_default()).objects = objects;
        }

        for (name, write) in outcome.flags() {
            if let Some(value) = write.onto(self.flags.get(name)) {
                self.flags.insert(name.clone(), value);
            }
        }
    }

    /// The layers in which the checkpoint keeps a node.
    fn layers_of(&self, side: Side, id: &NodeId) -> &Layers {
        match side_in_commit(side, id, self.scope) {
            Side::Room => &self.room,
            Side::Globals => &self.globals,
        }
    }

    fn node_value(&self, side: Side, id: &NodeId, part: &Part) -> Option<Value> {
        // A node is in both layers if its properties return to different moments.
        for snapshot in self.layers_of(side, id).snapshots() {
            if let Some(state) = snapshot.node(id)
                && let Some(value) = part.read(state)
            {
                return Some(value);
            }
        }
        None
    }

    fn object_value(&self, key: &str, name: &str) -> Option<Value> {
        for layers in [&self.room, &self.globals] {
            for snapshot in layers.snapshots() {
                if let Some(state) = snapshot.objects.get(key) {
                    return state.value(name).cloned();
                }
            }
        }
        None
    }
}
