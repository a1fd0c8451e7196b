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
    /// The value is replaced.
    Set(Value),
    /// The value is a count, and grows by this much.
    Add(i64),
}

/// Changes to the tracked world.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The values that change.
    pub writes: BTreeMap<Slot, Write>,
    /// The nodes that are freed, each with its world and the moment that its existence returns to.
    pub gone: Vec<(Side, Moment, NodeId)>,
    /// The nodes that are added.
    pub spawned: Vec<Spawned>,
    /// The objects that those values and nodes hold, in case they are new.
    pub objects: ObjectTable,
    /// The pickups that are gained, by kind.
    pub pickups: BTreeMap<Id, i64>,
}

impl Write {
    /// The value after this write, if it was `current` before. None for an `Add` to something that
    /// is not a number.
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

    /// One write with the effect of this one and then `later`.
    fn followed_by(&self, later: Self) -> Self {
        match (self, &later) {
            (_, Self::Set(_)) => later,
            (Self::Add(first), Self::Add(second)) => Self::Add(first.saturating_add(*second)),
            (Self::Set(value), Self::Add(_)) => match later.onto(Some(value)) {
                Some(sum) => Self::Set(sum),
                None => later,
            },
        }
    }
}

impl Outcome {
    /// The outcome that takes `step` back: its values return, its spawns go, and what it freed is
    /// made again.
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

    /// Adds a write, and folds it into any earlier write to the same slot.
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

    /// Adds `amount` to the pickups of one kind.
    pub(crate) fn collect(&mut self, kind: Id, amount: i64) {
        let count = self.pickups.entry(kind).or_default();
        *count = count.saturating_add(amount);
    }

    /// The state of the node with this id, if it is among the nodes that are added.
    pub(crate) fn spawn_mut(&mut self, side: Side, id: &NodeId) -> Option<&mut NodeState> {
        for spawn in &mut self.spawned {
            if spawn.side == side && spawn.state.id == *id {
                return Some(&mut spawn.state);
            }
        }
        None
    }

    /// Keeps only what returns to a moment that `keep` accepts.
    pub fn retain(&mut self, keep: impl Fn(Moment) -> bool) {
        self.writes.retain(|slot, _| keep(slot.moment));
        self.gone.retain(|(_, moment, _)| keep(*moment));
        self.spawned.retain(|spawn| keep(spawn.moment));
    }

    /// Changes a commit's nodes. In a game of rooms the players are kept with the globals.
    pub fn apply_to_nodes(&self, room: &mut Layers, globals: &mut Layers, scope: Scope) {
        self.apply_to_layer(&mut room.checkpoint, Side::Room, Moment::Checkpoint, scope);
        self.apply_to_layer(&mut room.until_rest, Side::Room, Moment::Rest, scope);
        self.apply_to_layer(&mut globals.checkpoint, Side::Globals, Moment::Checkpoint, scope);
        self.apply_to_layer(&mut globals.until_rest, Side::Globals, Moment::Rest, scope);
    }

    /// Changes the layer in which a commit keeps what returns to `layer_moment` on `layer_side`.
    fn apply_to_layer(
        &self,
        layer: &mut Option<Arc<Snapshot>>,
        layer_side: Side,
        layer_moment: Moment,
        scope: Scope,
    ) {
        let belongs = |side: Side, moment: Moment, id: &NodeId| {
            moment == layer_moment && side_in_commit(side, id, scope) == layer_side
        };
        // A snapshot is shared with saves and earlier commits, so it is copied only to be changed.
        if self.changes_any_node(&belongs) {
            self.apply_to_snapshot(Arc::make_mut(layer.get_or_insert_default()), &belongs);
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
            // `node_mut` would list a node again that the snapshot has as gone.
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

    /// Each flag that it changes, by name.
    pub(crate) fn flags(&self) -> Vec<(&Id, &Write)> {
        let mut flags = Vec::new();
        for (slot, write) in &self.writes {
            if let (Holder::Flags, Part::Property(name)) = (&slot.holder, &slot.part) {
                flags.push((name, write));
            }
        }
        flags
    }

    /// Whether it changes, frees or adds a node that `belongs` accepts.
    fn changes_any_node(&self, belongs: &impl Fn(Side, Moment, &NodeId) -> bool) -> bool {
        for slot in self.writes.keys() {
            if let Holder::Node(side, id) = &slot.holder
                && belongs(*side, slot.moment, id)
            {
                return true;
            }
        }
        self.gone.iter().any(|(side, moment, id)| belongs(*side, *moment, id))
            || self.spawned.iter().any(|spawn| belongs(spawn.side, spawn.moment, &spawn.state.id))
    }
}

/// Where a commit keeps a node of this `side`. In a game of rooms the players go from room to room,
/// so they are kept with the globals.
pub(crate) fn side_in_commit(side: Side, id: &NodeId, scope: Scope) -> Side {
    if scope == Scope::Game && id.is_in_player() { Side::Globals } else { side }
}
