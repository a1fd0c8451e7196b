//! A checkpoint's values, against which a job's changes are judged.

use std::collections::BTreeMap;

use super::changes::{Holder, Part, Side, Slot};
use super::outcome::{Outcome, side_in_commit};
use crate::world::{Layers, NodeId, NodeState};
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
    /// What the checkpoint has for a value that starts as `start`. None if its holder is newer.
    pub fn value(&self, slot: &Slot, start: Option<&Value>) -> Option<Value> {
        let Slot { holder, part, .. } = slot;
        let recorded = match (holder, part) {
            (Holder::Node(side, id), _) if !self.has_node(*side, id) => return None,
            (Holder::Node(side, id), _) => {
                self.states(*side, id).find_map(|state| part.read(state))
            }
            (Holder::Object(key), Part::Property(name)) => self.object_value(key, name),
            (Holder::Flags, Part::Property(name)) => self.flags.get(name).cloned(),
            _ => None,
        };
        // A snapshot leaves out much of what is as at the level's start.
        recorded.or_else(|| start.cloned())
    }

    /// Whether a node existed at the checkpoint.
    pub fn has_node(&self, side: Side, id: &NodeId) -> bool {
        !id.is_in_spawn() || self.states(side, id).next().is_some()
    }

    /// Takes in a job that counts.
    pub fn add(&mut self, outcome: &Outcome) {
        outcome.apply_to_nodes(&mut self.room, &mut self.globals, self.scope);
        let mut objects = self.room.objects();
        objects.update(&self.globals.objects());
        if !objects.is_empty() || !outcome.objects.is_empty() {
            outcome.apply_to_objects(&mut objects);
            // Who owns an object does not matter here, and this layer is asked first.
            std::sync::Arc::make_mut(self.room.checkpoint.get_or_insert_default()).objects =
                objects;
        }
        for (name, write) in outcome.flags() {
            if let Some(value) = write.onto(self.flags.get(name)) {
                self.flags.insert(name.clone(), value);
            }
        }
    }

    fn states<'a>(&'a self, side: Side, id: &'a NodeId) -> impl Iterator<Item = &'a NodeState> {
        let layers = match side_in_commit(side, id, self.scope) {
            Side::Room => &self.room,
            Side::Globals => &self.globals,
        };
        let snapshots = [&layers.checkpoint, &layers.until_rest].into_iter().flatten();
        snapshots.filter_map(move |snapshot| snapshot.nodes.iter().find(|state| state.id == *id))
    }

    fn object_value(&self, key: &str, name: &str) -> Option<Value> {
        for layers in [&self.room, &self.globals] {
            for snapshot in [&layers.checkpoint, &layers.until_rest].into_iter().flatten() {
                if let Some(state) = snapshot.objects.get(key) {
                    return state.value(name).cloned();
                }
            }
        }
        None
    }
}
