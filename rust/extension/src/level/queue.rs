//! The effects that wait to be carried out.
//!
//! A command given from a signal handler joins the end of the queue, so handlers never nest.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use checkpoints_core::Effect;
use checkpoints_core::save::Backup;

/// A handler that answers `player_respawned` with `respawn_player()` would never let the queue
/// empty. After this many commands from handlers, the rest waits for the next drain.
const MAX_CHAINED: u32 = 256;

#[derive(Default)]
pub struct EffectQueue {
    effects: RefCell<VecDeque<Effect>>,
    draining: Cell<bool>,
    /// How many commands have joined since the last drain began.
    chained: Cell<u32>,
    /// Whether a deferred call is on its way to drain it.
    pub is_drain_scheduled: Cell<bool>,
}

impl EffectQueue {
    /// Adds the effects of one command at the end.
    pub fn push(&self, effects: Vec<Effect>) {
        if !effects.is_empty() {
            self.chained.set(self.chained.get().saturating_add(1));
        }
        self.effects.borrow_mut().extend(effects);
    }

    /// Adds effects that come before all that wait.
    pub fn push_front(&self, effects: Vec<Effect>) {
        for effect in effects.into_iter().rev() {
            self.effects.borrow_mut().push_front(effect);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.effects.borrow().is_empty()
    }

    /// Whether the world has yet to be set back.
    pub fn has_restore(&self) -> bool {
        self.effects.borrow().contains(&Effect::RestoreWorld)
    }

    /// Carries out effects until one is not `allowed`. Returns false if it is already doing so.
    pub fn drain(&self, allowed: impl Fn(&Effect) -> bool, carry_out: impl Fn(Effect)) -> bool {
        if self.draining.replace(true) {
            return false;
        }
        self.chained.set(0);
        while self.chained.get() < MAX_CHAINED {
            // The borrow ends before the effect runs, since its handlers may add more.
            let next = self.effects.borrow_mut().pop_front_if(|effect| allowed(effect));
            let Some(effect) = next else { break };
            carry_out(effect);
        }
        self.draining.set(false);
        true
    }

    /// Removes the writes that wait, and returns the one that stands for them all.
    pub fn take_saves(&self) -> Option<Backup> {
        let mut effects = self.effects.borrow_mut();
        let strongest = effects.iter().filter_map(backup_of).max();
        effects.retain(|effect| backup_of(effect).is_none());
        strongest
    }

    /// Removes a capture that waits for nothing but announcements, and tells whether there was one.
    pub fn take_capture(&self) -> bool {
        self.take_next(&[Effect::Capture])
    }

    /// Like [`EffectQueue::take_capture`], for the capture of a death that keeps the world.
    pub fn take_keep_world(&self) -> bool {
        self.take_next(&[Effect::KeepWorld])
    }

    /// Like [`EffectQueue::take_capture`], for a rest and the capture that follows it.
    pub fn take_rest_and_capture(&self) -> bool {
        self.take_next(&[Effect::Rest, Effect::Capture])
    }

    /// Removes `wanted`, if those are the next effects that touch the world.
    fn take_next(&self, wanted: &[Effect]) -> bool {
        let mut effects = self.effects.borrow_mut();
        let mut next = Vec::new();
        for (index, effect) in effects.iter().enumerate() {
            if touches_world(effect) && next.len() < wanted.len() {
                next.push(index);
            }
        }
        if !next.iter().filter_map(|&index| effects.get(index)).eq(wanted) {
            return false;
        }
        // From the back, so that the other indices stay right.
        for index in next.into_iter().rev() {
            effects.remove(index);
        }
        true
    }
}

/// What `effect` does with the save's backup, if it is a write.
fn backup_of(effect: &Effect) -> Option<Backup> {
    match effect {
        Effect::Save => Some(Backup::Keep),
        Effect::Erase => Some(Backup::Discard),
        _ => None,
    }
}

/// Whether `effect` captures the tracked nodes, or sets them back.
fn touches_world(effect: &Effect) -> bool {
    matches!(
        effect,
        Effect::Capture
            | Effect::KeepWorld
            | Effect::RestoreWorld
            | Effect::RestoreRoom
            | Effect::Rest
            | Effect::Reload
    )
}
