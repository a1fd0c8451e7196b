//! Returning the tracked nodes to a [`Snapshot`], writing only what differs.

use std::sync::Arc;

use checkpoints_core::{NodeState, Snapshot};
use godot::prelude::*;

use super::entry::{Body, Entry};
use super::plan::{Field, LOAD_HOOK};
use super::property::Access;
use super::rule::Moment;
use super::wanted::Want;
use super::{World, subject};
use crate::engine::message::{name_of, warn_once};
use crate::engine::{Held, plain};

/// The properties in a loaded snapshot that were not set, each as its node's path and its name.
#[derive(Default)]
pub struct Audit {
    /// The node has it, and no tracker asks for it.
    pub untracked: Vec<String>,
    /// The node has it no more.
    pub unknown: Vec<String>,
}

impl World {
    /// Returns the world to `snapshot`, or to the level's start if there is none.
    ///
    /// `played` is false in a level that has only just been made.
    pub fn restore(&mut self, snapshot: Option<&Snapshot>, played: bool) {
        self.sync();
        self.restoring = true;
        let wanted = self.wanted(snapshot);
        self.restore_structure(&wanted, played);
        // Values come last, because freeing and building run code that may change them.
        let mut transient = Vec::new();
        for (slot, entry) in &self.entries {
            let want = wanted.of(slot, entry);
            entry.write(want.state());
            if entry.transient {
                transient.push((slot, want));
            }
        }
        self.restoring = false;
        self.inherited = Default::default();
        for (slot, want) in transient {
            let entry = &mut self.entries[slot];
            entry.pinned = !matches!(want, Want::Unlisted) || entry.body().is_some();
            self.watch(slot);
            self.drop_if_spent(slot);
        }
        self.places.forget_freed();
    }

    /// Takes `snapshot` as the level's start, in place of what was seen when this world opened.
    pub fn rebase(&mut self, snapshot: &Snapshot) {
        for state in &snapshot.nodes {
            if let Some(&slot) = self.by_id.get(&state.id) {
                self.entries[slot].start = Some(state.clone());
            }
        }
    }

    /// Adds to `audit` what a restore of `snapshot` leaves unset. One node stands for its kind.
    pub fn audit(&self, snapshot: &Snapshot, audit: &mut Audit) {
        let mut checked = None;
        for state in snapshot.nodes.iter().filter(|state| !state.names.is_empty()) {
            let Some(entry) = self.by_id.get(&state.id).map(|&slot| &self.entries[slot]) else {
                continue;
            };
            let kind = Some((Arc::as_ptr(&state.names), std::ptr::from_ref(&*entry.plan)));
            if std::mem::replace(&mut checked, kind) == kind {
                continue;
            }
            let Some(node) = entry.node() else { continue };
            for name in state.names.iter().filter(|name| !entry.plan.names.contains(name)) {
                let exists = Access::parse(name, &node).exists_on(&node);
                let list = if exists { &mut audit.untracked } else { &mut audit.unknown };
                list.push(format!("{}:{name}", name_of(&node)));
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
            body.write(state);
        }
        for (index, field) in self.plan.fields.iter().enumerate() {
            // A value that could not be read at the checkpoint is left as it is.
            let listed = |state: &&NodeState| {
                Arc::ptr_eq(&state.names, &self.plan.checkpoint_names)
                    || state.names.contains(&field.name)
            };
            if let Some(state) = at(field.moment).filter(listed).or(self.start.as_ref()) {
                field.write(&body.node, state, index);
            }
        }
        if self.plan.hooks
            && let Some(custom) = whole.and_then(NodeState::custom)
            && let Some(mut node) = body.node.alive()
            && node.try_call(LOAD_HOOK, &[plain::to_variant(custom)]).is_err()
        {
            warn_once(
                &node,
                format_args!(
                    "{LOAD_HOOK}() could not be called; give it one \
                parameter, of the type that the save hook returns."
                ),
            );
        }
    }
}

impl Body {
    #[inline]
    fn write(&self, state: &NodeState) {
        let now = self.subject.bearing();
        if let Some(pose) = change(now.pose, state.pose) {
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
    #[inline]
    fn write(&self, node: &Gd<Node>, state: &NodeState, index: usize) {
        let Some(value) = state.value(&self.name, index) else { return };
        let Some(current) = self.access.get(node) else { return };
        if !plain::to_value(&current).is_ok_and(|current| current == *value) {
            self.access.set(node, &plain::to_variant(value));
        }
    }
}
