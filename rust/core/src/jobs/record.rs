//! What one job has done since a checkpoint, and whether that can be part of it.

use std::collections::BTreeMap;
use std::mem::take;

use super::baseline::Baseline;
use super::changes::{Change, Freed, Holder, Part, Slot, StepChanges, ValueKind};
use super::outcome::{Outcome, Write};
use crate::Value;
use crate::world::Moment;

/// The steps of one job and its forks.
#[derive(Debug, Default)]
pub(crate) struct JobRecord {
    /// What it has done since the checkpoint, or since the last respawn.
    done: Outcome,
    /// What it had done before that, and the respawn has taken back.
    taken_back: Outcome,
    /// The checkpoint's value of each slot that it has written.
    at_checkpoint: BTreeMap<Slot, Value>,
    /// The values that it has returned to how the level starts them.
    returned: BTreeMap<Slot, Value>,
    /// The first thing that it changed or freed after play had.
    pub conflict: Option<Slot>,
}

impl JobRecord {
    /// Adds a step.
    pub fn add(&mut self, step: &StepChanges, baseline: &Baseline) {
        self.done.spawned.extend_from_slice(&step.spawned);
        for change in &step.values {
            self.add_change(change, baseline);
        }
        for node in &step.freed {
            self.add_free(node, baseline);
        }
        self.done.objects.update(&step.objects);
        for (kind, amount) in &step.pickups {
            self.done.collect(kind.clone(), *amount);
        }
    }

    /// Whether it has freed a node. That cancels whatever else the node waited for.
    pub fn has_freed(&self) -> bool {
        !self.done.gone.is_empty() || !self.taken_back.gone.is_empty()
    }

    /// Whether it has called `collect()`.
    pub fn has_collected(&self) -> bool {
        !self.done.pickups.is_empty() || !self.taken_back.pickups.is_empty()
    }

    /// A respawn has set the world back, with all that it had done so far.
    pub fn take_back(&mut self) {
        self.taken_back.append(take(&mut self.done));
    }

    /// All that it has done, to be added to the checkpoint, and what of that the running level lacks.
    pub fn into_outcomes(self, baseline: &Baseline) -> [Outcome; 2] {
        let mut lacking = self.taken_back.clone();
        lacking.writes.retain(|slot, _| !matches!(self.done.writes.get(slot), Some(Write::Set(_))));
        lacking.retain(|moment| moment == Moment::Checkpoint);

        let mut whole = self.taken_back;
        whole.append(self.done);
        // A gain becomes a value here, since a snapshot may have no count to add it to. Another job may
        // have added to that count meanwhile.
        for (slot, write) in &mut whole.writes {
            let start = self.at_checkpoint.get(slot).cloned();
            let count = baseline.value(slot, start.as_ref());
            if let Some(value) = write.onto(count.as_ref()) {
                *write = Write::Set(value);
            }
        }
        [whole, lacking]
    }

    /// What a longer job does to the checkpoint: it only ends what it began.
    pub fn into_returns(self) -> Outcome {
        let mut outcome = Outcome::default();
        for (slot, value) in self.returned {
            outcome.writes.insert(slot, Write::Set(value));
        }
        outcome
    }

    fn add_change(&mut self, change: &Change, baseline: &Baseline) {
        let slot = &change.slot;
        if let Holder::Node(side, id) = &slot.holder
            && let Some(state) = self.done.spawn_mut(*side, id)
        {
            return slot.part.write(state, change.new.clone());
        }
        let Some(at_checkpoint) = self.checkpoint_value(change, baseline) else {
            return self.add_change_of_newer(change);
        };
        let expected = self.expected(slot, &at_checkpoint);
        let is_as_expected = change.old == expected;

        let is_return = change.start.as_ref() == Some(&change.new) && slot.part != Part::Pose;
        if is_return && is_as_expected {
            self.returned.insert(slot.clone(), change.new.clone());
        } else {
            self.returned.remove(slot);
        }

        let write = match (change.kind, gain(change)) {
            (ValueKind::Variable, Some(gain))
                if is_as_expected || !is_continuous_pair(change, &expected) =>
            {
                Write::Add(gain)
            }
            _ if is_as_expected => Write::Set(change.new.clone()),
            // It shows play's progress too, and the game shows the checkpoint's by itself.
            (ValueKind::Shown, _) => return,
            (ValueKind::BuiltIn, _) => Write::Set(changed_components(change, &expected)),
            _ if is_continuous_pair(change, &expected) => {
                Write::Set(changed_components(change, &expected))
            }
            (ValueKind::Variable | ValueKind::Enum, _) => {
                self.conflict.get_or_insert_with(|| slot.clone());
                return;
            }
        };
        self.at_checkpoint.entry(slot.clone()).or_insert(at_checkpoint);
        self.done.write(slot.clone(), write);
    }

    /// The checkpoint has nothing for this value. The job itself may have made its object.
    fn add_change_of_newer(&mut self, change: &Change) {
        if let (Holder::Object(key), Part::Property(name)) =
            (&change.slot.holder, &change.slot.part)
            && let Some(state) = self.done.objects.get_mut(key)
        {
            state.set(name, change.new.clone());
        } else if matches!(change.kind, ValueKind::Variable | ValueKind::Enum) {
            self.conflict.get_or_insert_with(|| change.slot.clone());
        }
    }

    fn add_free(&mut self, node: &Freed, baseline: &Baseline) {
        let id = &node.state.id;
        if self.done.spawn_mut(node.side, id).is_some() {
            return self
                .done
                .spawned
                .retain(|spawn| spawn.side != node.side || spawn.state.id != *id);
        }
        if !baseline.has_node(node.side, id) {
            let holder = Holder::Node(node.side, id.clone());
            self.conflict.get_or_insert(Slot { holder, part: Part::Visible, moment: node.moment });
            return;
        }
        // A step does not show what it has read, but `if taken: queue_free()` may well be it.
        for variable in &node.variables {
            if let Some(at_checkpoint) = self.checkpoint_value(variable, baseline) {
                let expected = self.expected(&variable.slot, &at_checkpoint);
                if variable.old != expected && !is_continuous_pair(variable, &expected) {
                    self.conflict.get_or_insert_with(|| variable.slot.clone());
                }
            }
        }
        self.done.gone.push((node.side, node.moment, id.clone()));
    }

    fn checkpoint_value(&self, change: &Change, baseline: &Baseline) -> Option<Value> {
        match self.at_checkpoint.get(&change.slot) {
            // Looking a node up takes long, and a tween changes its pose in every frame.
            Some(known) if change.kind == ValueKind::BuiltIn => Some(known.clone()),
            _ => baseline.value(&change.slot, change.start.as_ref()),
        }
    }

    /// The value that a slot would have if only this job had run since the checkpoint.
    fn expected(&self, slot: &Slot, at_checkpoint: &Value) -> Value {
        let written = self.done.writes.get(slot).and_then(|write| write.onto(Some(at_checkpoint)));
        written.unwrap_or_else(|| at_checkpoint.clone())
    }
}

/// By how much a count has grown. A float that holds whole numbers is a count too.
fn gain(change: &Change) -> Option<i64> {
    let gain = match (&change.old, &change.new) {
        (Value::Int(old), Value::Int(new)) => new.checked_sub(*old)?,
        // A speed that returns to 100 has not gained anything.
        (Value::Float(_), _) if change.start.as_ref() == Some(&change.new) => return None,
        (Value::Float(old), Value::Float(new)) if is_whole(old.0) && is_whole(new.0) => {
            (new.0 - old.0) as i64
        }
        _ => return None,
    };
    (gain > 0).then_some(gain)
}

/// Whether it is a measure such as a time or a velocity. Those change in every frame, so that play has
/// changed one says nothing.
fn is_continuous_pair(change: &Change, expected: &Value) -> bool {
    match (&change.old, expected) {
        (Value::Float(old), Value::Float(expected)) => !is_whole(old.0) || !is_whole(expected.0),
        (Value::Reals(..), Value::Reals(..)) => true,
        _ => false,
    }
}

fn is_whole(number: f64) -> bool {
    number.fract() == 0.0
}

/// The new value. Of a vector it takes only the components that the step has changed, since a job may
/// lift what play moves sideways.
fn changed_components(change: &Change, expected: &Value) -> Value {
    match (&change.old, &change.new, expected) {
        (Value::Reals(_, old), Value::Reals(kind, new), Value::Reals(_, expected))
            if old.len() == new.len() && new.len() == expected.len() =>
        {
            let mut merged = Vec::new();
            for ((old, new), expected) in old.iter().zip(new).zip(expected) {
                merged.push(if old == new { *expected } else { *new });
            }
            Value::Reals(*kind, merged.into())
        }
        _ => change.new.clone(),
    }
}
