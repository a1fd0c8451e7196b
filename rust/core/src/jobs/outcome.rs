//! What a job's steps add up to, and how that changes a snapshot.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::changes::{Holder, Part, Side, Slot, Spawned, StepChanges};
use crate::value::Exact;
use crate::world::{Layers, Moment, NodeId, NodeState, ObjectTable, Snapshot};
use crate::{Id, Scope, Value};

/// What becomes of one value.
#[derive(Clone, Debug, PartialEq)]
pub enum Write {
    /// It is replaced.
    Set(Value),
    /// It is a count, and grows.
    Add(i64),
}

/// Changes to the tracked world.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The values that change.
    pub writes: BTreeMap<Slot, Write>,
    /// The nodes that go, with what their existence returns to.
    pub gone: Vec<(Side, Moment, NodeId)>,
    /// The nodes that come.
    pub spawned: Vec<Spawned>,
    /// The objects that those values and nodes hold, in case they are new.
    pub objects: ObjectTable,
    /// The pickups that are gained, by kind.
    pub pickups: BTreeMap<Id, i64>,
}

impl Write {
    /// The value that it makes of `current`. None if that is no count to add to.
    pub fn onto(&self, current: Option<&Value>) -> Option<Value> {
        match (self, current) {
            (Self::Set(value), _) => Some(value.clone()),
            (Self::Add(gain), Some(Value::Int(count))) => {
                Some(Value::Int(count.saturating_add(*gain)))
            }
            (Self::Add(gain), Some(Value::Float(count))) => {
                Some(Value::Float(Exact(count.0 + *gain as f64)))
            }
            (Self::Add(_), _) => None,
        }
    }

    fn followed_by(&self, later: Self) -> Self {
        match (self, &later) {
            (Self::Add(first), Self::Add(second)) => Self::Add(first.saturating_add(*second)),
            (Self::Set(value), Self::Add(_)) => later.onto(Some(value)).map_or(later, Self::Set),
            (_, Self::Set(_)) => later,
        }
    }
}

impl Outcome {
    /// What takes a step back.
    pub fn undoing(step: StepChanges) -> Self {
        let mut outcome = Self { objects: step.objects, ..Self::default() };
        for change in step.values {
            outcome.writes.insert(change.slot, Write::Set(change.old));
        }
        for spawn in step.spawned {
            outcome.gone.push((spawn.side, spawn.moment, spawn.state.id));
        }
        for node in step.freed {
            outcome.spawned.push(Spawned {
                side: node.side,
                moment: node.moment,
                state: node.state,
            });
        }
        outcome
    }

    /// Whether it changes nothing.
    pub fn is_empty(&self) -> bool {
        self.writes.is_empty()
            && self.gone.is_empty()
            && self.spawned.is_empty()
            && self.pickups.is_empty()
    }

    /// Adds a write after those that it has.
    pub(crate) fn write(&mut self, slot: Slot, write: Write) {
        let combined = match self.writes.get(&slot) {
            Some(earlier) => earlier.followed_by(write),
            None => write,
        };
        self.writes.insert(slot, combined);
    }

    /// Adds what happened `later`.
    pub fn append(&mut self, later: Self) {
        for (slot, write) in later.writes {
            self.write(slot, write);
        }
        self.gone.extend(later.gone);
        self.spawned.extend(later.spawned);
        self.objects.update(&later.objects);
        for (kind, amount) in later.pickups {
            self.collect(kind, amount);
        }
    }

    pub(crate) fn collect(&mut self, kind: Id, amount: i64) {
        let count = self.pickups.entry(kind).or_default();
        *count = count.saturating_add(amount);
    }

    /// The node with this id among those that come.
    pub(crate) fn spawn_mut(&mut self, side: Side, id: &NodeId) -> Option<&mut NodeState> {
        let spawn =
            self.spawned.iter_mut().find(|spawn| spawn.side == side && spawn.state.id == *id)?;
        Some(&mut spawn.state)
    }

    /// Keeps only what returns to a moment that `keep` accepts.
    pub fn retain(&mut self, keep: impl Fn(Moment) -> bool) {
        self.writes.retain(|slot, _| keep(slot.moment));
        self.gone.retain(|(_, moment, _)| keep(*moment));
        self.spawned.retain(|spawn| keep(spawn.moment));
    }

    /// Changes a commit's nodes. In a game of rooms the players are kept with the globals.
    pub fn apply_to_nodes(&self, room: &mut Layers, globals: &mut Layers, scope: Scope) {
        for (side, layers) in [(Side::Room, room), (Side::Globals, globals)] {
            let layers = [
                (Moment::Checkpoint, &mut layers.checkpoint),
                (Moment::Rest, &mut layers.until_rest),
            ];
            for (moment, layer) in layers {
                let belongs = |own_side: Side, own_moment: Moment, id: &NodeId| {
                    own_moment == moment && side_in_commit(own_side, id, scope) == side
                };
                if self.touches(&belongs) {
                    self.apply_to_snapshot(Arc::make_mut(layer.get_or_insert_default()), &belongs);
                }
            }
        }
    }

    /// Changes the nodes of `snapshot` that `belongs` accepts.
    pub fn apply_to_snapshot(
        &self,
        snapshot: &mut Snapshot,
        belongs: &impl Fn(Side, Moment, &NodeId) -> bool,
    ) {
        for spawn in &self.spawned {
            if belongs(spawn.side, spawn.moment, &spawn.state.id) {
                snapshot.gone.retain(|id| *id != spawn.state.id);
                *snapshot.node_mut(&spawn.state.id) = spawn.state.clone();
            }
        }
        for (slot, write) in &self.writes {
            if let Holder::Node(side, id) = &slot.holder
                && belongs(*side, slot.moment, id)
                && !snapshot.gone.contains(id)
            {
                let state = snapshot.node_mut(id);
                if let Some(value) = write.onto(slot.part.read(state).as_ref()) {
                    slot.part.write(state, value);
                }
            }
        }
        let mut gone = Vec::new();
        for (side, moment, id) in &self.gone {
            if belongs(*side, *moment, id) {
                gone.push(id.clone());
            }
        }
        snapshot.mark_gone(&gone);
    }

    /// Changes the objects of `table`, and adds those that it lacks.
    pub fn apply_to_objects(&self, table: &mut ObjectTable) {
        for (key, state) in self.objects.iter() {
            if !table.contains(key) {
                table.insert(key.clone(), state.clone());
            }
        }
        for (slot, write) in &self.writes {
            if let (Holder::Object(key), Part::Property(name)) = (&slot.holder, &slot.part)
                && let Some(state) = table.get_mut(key)
                && let Some(value) = write.onto(state.value(name))
            {
                state.set(name, value);
            }
        }
    }

    /// The flags that it sets.
    pub(crate) fn flags(&self) -> Vec<(&Id, &Write)> {
        let mut flags = Vec::new();
        for (slot, write) in &self.writes {
            if let (Holder::Flags, Part::Property(name)) = (&slot.holder, &slot.part) {
                flags.push((name, write));
            }
        }
        flags
    }

    fn touches(&self, belongs: &impl Fn(Side, Moment, &NodeId) -> bool) -> bool {
        let writes = |slot: &Slot| matches!(&slot.holder, Holder::Node(side, id) if belongs(*side, slot.moment, id));
        self.writes.keys().any(writes)
            || self.gone.iter().any(|(side, moment, id)| belongs(*side, *moment, id))
            || self.spawned.iter().any(|spawn| belongs(spawn.side, spawn.moment, &spawn.state.id))
    }
}

/// Where a commit keeps a node of this `side`.
pub(crate) fn side_in_commit(side: Side, id: &NodeId, scope: Scope) -> Side {
    if scope == Scope::Game && id.is_in_player() { Side::Globals } else { side }
}
