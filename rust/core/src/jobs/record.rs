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

/// What a job that counts does to its checkpoint and to the running level.
#[derive(Debug)]
pub(crate) struct Counted {
    /// All that the checkpoint gains.
    pub whole: Outcome,
    /// The part of that which a respawn has taken from the running level.
    pub lacking: Outcome,
}

impl JobRecord {
    /// Adds a step.
    pub fn add(&mut self, step: &StepChanges, baseline: &Baseline) {
        // Spawns come first, so that a change to one of them finds it.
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

    /// Notes that a respawn has set the world back, and with it all that the job had done so far.
    pub fn take_back(&mut self) {
        self.taken_back.append(take(&mut self.done));
    }

    /// All that the job has done, now that it counts in full.
    pub fn into_counted(self, baseline: &Baseline) -> Counted {
        let mut lacking = self.taken_back.clone();
        // A value that the job has set again since the respawn is right in the level already.
        lacking.writes.retain(|slot, _| !matches!(self.done.writes.get(slot), Some(Write::Set(_))));
        // A respawn does not return the other values to the checkpoint.
        lacking.retain(|moment| moment == Moment::Checkpoint);

        let mut whole = self.taken_back;
        whole.append(self.done);
        // A gain becomes a value here, since a snapshot may have no count to add it to. Another job may
        // have added to that count meanwhile.
        for (slot, write) in &mut whole.writes {
            let count = baseline.value(slot, self.at_checkpoint.get(slot));
            if let Some(value) = write.onto(count.as_ref()) {
                *write = Write::Set(value);
            }
        }
        Counted { whole, lacking }
    }

    /// What a job that has not ended in time does to the checkpoint: only the values that it has
    /// returned to how the level starts them change, as when a power-up wears off.
    pub fn into_returns(self) -> Outcome {
        let mut outcome = Outcome::default();
        for (slot, value) in self.returned {
            outcome.writes.insert(slot, Write::Set(value));
        }
        outcome
    }

    fn add_change(&mut self, change: &Change, baseline: &Baseline) {
        let slot = &change.slot;

        // A node that the job has spawned is recorded whole, so its state just follows.
        if let Holder::Node(side, id) = &slot.holder
            && let Some(state) = self.done.spawn_mut(*side, id)
        {
            slot.part.write(state, change.new.clone());
            return;
        }

        let Some(at_checkpoint) = self.checkpoint_value(change, baseline) else {
            self.add_change_to_new_value(change);
            return;
        };
        // If the step found another value than this, play has changed it since the checkpoint.
        let expected = self.expected(slot, &at_checkpoint);

        // This is all that counts of the job if it turns out not to end in time.
        let is_return = change.start.as_ref() == Some(&change.new) && slot.part != Part::Pose;
        if is_return && change.old == expected {
            self.returned.insert(slot.clone(), change.new.clone());
        } else {
            self.returned.remove(slot);
        }

        match judge(change, &expected) {
            Judgement::Keep(write) => {
                self.at_checkpoint.entry(slot.clone()).or_insert(at_checkpoint);
                self.done.write(slot.clone(), write);
            }
            Judgement::Ignore => {}
            Judgement::Conflict => self.note_conflict(slot),
        }
    }

    /// Adds a change to a value that the checkpoint does not have. That is no conflict if the job
    /// itself has made the object.
    fn add_change_to_new_value(&mut self, change: &Change) {
        if let (Holder::Object(key), Part::Property(name)) =
            (&change.slot.holder, &change.slot.part)
            && let Some(state) = self.done.objects.get_mut(key)
        {
            state.set(name, change.new.clone());
        } else if matches!(change.kind, ValueKind::Variable | ValueKind::Enum) {
            self.note_conflict(&change.slot);
        }
    }

    fn add_free(&mut self, node: &Freed, baseline: &Baseline) {
        let id = &node.state.id;

        // A node that the job has both spawned and freed leaves no trace.
        if self.done.spawn_mut(node.side, id).is_some() {
            self.done.spawned.retain(|spawn| spawn.side != node.side || spawn.state.id != *id);
            return;
        }

        // Play has spawned the node since the checkpoint. No part stands for a node's existence,
        // but a message names only the node for any part that is not a property.
        if !baseline.has_node(node.side, id) {
            let holder = Holder::Node(node.side, id.clone());
            self.note_conflict(&Slot { holder, part: Part::Visible, moment: node.moment });
            return;
        }

        // A step does not show what it has read. If play has changed a variable of the node, that
        // may be why it was freed, as in `if taken: queue_free()`.
        for variable in &node.variables {
            let Some(at_checkpoint) = self.checkpoint_value(variable, baseline) else { continue };
            let expected = self.expected(&variable.slot, &at_checkpoint);
            if variable.old != expected && !is_continuous(&variable.old, &expected) {
                self.note_conflict(&variable.slot);
            }
        }
        self.done.gone.push((node.side, node.moment, id.clone()));
    }

    /// Notes that play had changed `slot` before the job did. Only the first conflict is kept.
    fn note_conflict(&mut self, slot: &Slot) {
        if self.conflict.is_none() {
            self.conflict = Some(slot.clone());
        }
    }

    /// The checkpoint's value in the slot of `change`, if it has one.
    fn checkpoint_value(&self, change: &Change, baseline: &Baseline) -> Option<Value> {
        match self.at_checkpoint.get(&change.slot) {
            // Looking a node up takes long, and a tween changes its pose in every frame.
            Some(known) if change.kind == ValueKind::BuiltIn => Some(known.clone()),
            _ => baseline.value(&change.slot, change.start.as_ref()),
        }
    }

    /// The value that a slot would have if only this job had run since the checkpoint.
    fn expected(&self, slot: &Slot, at_checkpoint: &Value) -> Value {
        if let Some(write) = self.done.writes.get(slot)
            && let Some(written) = write.onto(Some(at_checkpoint))
        {
            return written;
        }
        at_checkpoint.clone()
    }
}

/// What one change by a job means for its checkpoint.
enum Judgement {
    /// The checkpoint gets this write.
    Keep(Write),
    /// The checkpoint stays as it is, and the job may still count.
    Ignore,
    /// The job may have built on what play did, so it cannot count.
    Conflict,
}

/// Judges a change. `expected` is the value that it would have found if play had changed nothing.
fn judge(change: &Change, expected: &Value) -> Judgement {
    let play_has_changed_it = change.old != *expected;
    let play_has_changed_a_measure = play_has_changed_it && is_continuous(&change.old, expected);

    // A gain is right on top of any count, whatever play has added or spent.
    if change.kind == ValueKind::Variable
        && !play_has_changed_a_measure
        && let Some(gain) = gain(change)
    {
        return Judgement::Keep(Write::Add(gain));
    }
    if !play_has_changed_it {
        return Judgement::Keep(Write::Set(change.new.clone()));
    }

    match change.kind {
        // It shows play's progress too, and the game shows the checkpoint's by itself.
        ValueKind::Shown => Judgement::Ignore,
        // The job may have spent a key that play has found, and that a respawn takes back.
        ValueKind::Variable | ValueKind::Enum if !play_has_changed_a_measure => Judgement::Conflict,
        // Measures and the engine's state change all the time, and hold no progress.
        ValueKind::Variable | ValueKind::Enum | ValueKind::BuiltIn => {
            Judgement::Keep(Write::Set(changed_components(change, expected)))
        }
    }
}

/// By how much a count has grown, if it has. A float that holds whole numbers is a count too.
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
    if gain > 0 { Some(gain) } else { None }
}

/// Whether two values of one slot show it to be a measure, such as a time or a velocity. Those
/// change in every frame, so it says nothing that play has changed one.
fn is_continuous(found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (Value::Float(found), Value::Float(expected)) => {
            !is_whole(found.0) || !is_whole(expected.0)
        }
        (Value::Reals(..), Value::Reals(..)) => true,
        _ => false,
    }
}

fn is_whole(number: f64) -> bool {
    number.fract() == 0.0
}

/// The new value of `change`. In a vector, the components that the step has not changed are taken
/// from `expected`, since a job may lift what play moves sideways.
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
