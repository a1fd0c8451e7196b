//! Returning the tracked nodes to a [`Snapshot`], writing only what differs.

use std::sync::Arc;

use checkpoints_core::{NodeState, Pose, Snapshot};
use godot::prelude::*;

use super::entry::{Body, Entry};
use super::latecomers::LoadPhase;
use super::plan::{Field, LOAD_HOOK};
use super::rule::Moment;
use super::subject::Bearing;
use super::wanted::{Want, Wanted};
use super::{World, subject};
use crate::engine::{Held, plain};

/// Whether anything can have happened to a level's nodes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum History {
    /// The level has only just been made, so nothing in it needs a fresh instance.
    Fresh,
    /// It has been played.
    Played,
}

impl World {
    /// Returns the world to `snapshot`, or to the level's start if there is none.
    pub fn restore(&mut self, snapshot: Option<&Snapshot>, history: History) {
        self.sync();
        let wanted = self.wanted(snapshot);
        self.restore_to(&wanted, history == History::Played);
    }

    /// Returns the nodes that `snapshot` lists to it, and no others.
    pub(super) fn restore_listed(&mut self, snapshot: &Snapshot) {
        let mut wanted = self.wanted(Some(snapshot));
        wanted.partial = true;
        self.restore_to(&wanted, false);
    }

    fn restore_to(&mut self, wanted: &Wanted, played: bool) {
        self.restoring = true;
        self.restore_structure(wanted, played);
        // Values come last, because freeing and building run code that may change them.
        let mut transient = Vec::new();
        for (slot, entry) in &self.entries {
            let want = wanted.of(slot, entry);
            if wanted.skips(want) {
                continue;
            }
            entry.write(want.state());
            if entry.transient {
                transient.push((slot, want));
            }
        }
        self.restoring = false;
        self.await_rest(wanted);
        if self.age == LoadPhase::Playing {
            self.inherited = Default::default();
        }
        for (slot, want) in transient {
            let entry = &mut self.entries[slot];
            entry.pinned = !matches!(want, Want::Unlisted) || entry.body().is_some();
            self.watch(slot);
            self.drop_if_spent(slot);
        }
        self.places.forget_freed();
    }

    /// Takes `snapshot` as the level's start, in place of what was seen when this world opened.
    pub fn set_start(&mut self, snapshot: &Snapshot) {
        for state in &snapshot.nodes {
            if let Some(&slot) = self.by_id.get(&state.id) {
                let entry = &mut self.entries[slot];
                entry.start = Some(state.clone());
                entry.body.iter_mut().for_each(|body| body.stillness = None);
            }
        }
    }
}

impl Entry {
    /// Whatever `checkpoint` does not say is taken from the level's start.
    #[inline]
    fn write(&self, checkpoint: Option<&NodeState>) {
        let Some(body) = &self.body else { return };
        let at = |moment| checkpoint.filter(|_| moment == Moment::Checkpoint);
        let whole = at(self.plan.moment).or(self.start.as_ref());
        if let Some(state) = whole.filter(|_| !self.is_player()) {
            body.write(self.bearing(), state, self.pose_in(state));
        }
        let write = |(index, field): &(usize, &Field)| {
            // A value that could not be read at the checkpoint is left as it is.
            let listed = |state: &&NodeState| {
                Arc::ptr_eq(&state.names, &self.plan.checkpoint_names)
                    || state.names.contains(&field.name)
            };
            let state = at(field.moment).filter(listed).or(self.start.as_ref());
            state.is_some_and(|state| field.write(&body.node, state, *index))
        };
        let fields = self.plan.fields.iter().enumerate();
        let last_written = fields.clone().filter(write).map(|(index, _)| index).max();
        // A setter may depend on a later value, as `hp` does that is clamped to `max_hp`.
        if last_written > Some(0) {
            fields.for_each(|field| _ = write(&field));
        }
        if self.plan.hooks
            && let Some(custom) = whole.and_then(NodeState::custom)
            && let Some(mut node) = body.node.alive()
            && node.try_call(LOAD_HOOK, &[plain::to_variant(custom)]).is_err()
        {
            self.plan.warnings.once(
                &node,
                format_args!(
                    "{LOAD_HOOK}() could not be called; give it one \
                parameter, of the type that the save hook returns."
                ),
            );
        }
    }

    /// A node that had not moved stands where the level has it now, if that was edited since.
    #[inline]
    fn pose_in(&self, state: &NodeState) -> Option<Pose> {
        let mut pose = state.pose?;
        if let Some([x, y, ..]) =
            self.start.as_ref().filter(|_| state.unmoved).and_then(|it| it.pose)
            && pose[..2] != [x, y]
            && self.recipe.is_authored_at(Vector2::new(x, y))
        {
            (pose[0], pose[1]) = (x, y);
        }
        Some(pose)
    }
}

impl Body {
    #[inline]
    fn write(&self, now: Bearing, state: &NodeState, pose: Option<Pose>) {
        if let Some(pose) = change(now.pose, pose) {
            subject::set_pose(&self.node, pose);
        }
        if let Some(motion) = change(now.motion, state.motion()) {
            subject::set_motion(&self.node, motion);
        }
        if let Some(visible) = change(now.visible, state.visible)
            && let Some(mut node) = self.node.alive()
        {
            node.set("visible", &visible.to_variant());
        }
    }
}

/// What is `wanted`, if the node has such a thing and it differs.
fn change<T: PartialEq>(now: Option<T>, wanted: Option<T>) -> Option<T> {
    wanted.filter(|wanted| now.is_some_and(|now| now != *wanted))
}

impl Field {
    /// Tells whether it had to be set.
    #[inline]
    fn write(&self, node: &Gd<Node>, state: &NodeState, index: usize) -> bool {
        let Some(value) = state.value(&self.name, index) else { return false };
        let Some(current) = self.access.get(node) else { return false };
        let differs = !plain::to_value(&current).is_ok_and(|current| current == *value);
        if differs {
            self.access.set(node, &plain::to_variant(value));
        }
        differs
    }
}
