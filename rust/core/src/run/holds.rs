//! Holding checkpoints back, as during a dialogue.

use crate::Touch;

/// The holds that a game has begun, and the checkpoints that wait for their end.
#[derive(Debug, Default)]
pub(super) struct Holds {
    count: u32,
    /// Holds that a respawn or a new level has ended. The game may still release them.
    ended: u32,
    waiting: Vec<Touch>,
    /// The level was left during a hold, and no other has opened yet.
    pub was_left_holding: bool,
}

impl Holds {
    pub fn is_holding(&self) -> bool {
        self.count > 0
    }

    pub fn begin(&mut self) {
        self.count = self.count.saturating_add(1);
    }

    /// Ends one hold, and returns the checkpoints that are due. None if there was no hold to end.
    pub fn release(&mut self) -> Option<Vec<Touch>> {
        if self.count == 0 {
            // A dialogue that a respawn has cut short may still release its hold. That is no mistake.
            self.ended = self.ended.checked_sub(1)?;
            return Some(Vec::new());
        }
        self.count -= 1;
        if self.is_holding() { Some(Vec::new()) } else { Some(std::mem::take(&mut self.waiting)) }
    }

    /// Keeps checkpoints for the release. One that comes again replaces its earlier touch.
    pub fn keep(&mut self, touches: Vec<Touch>) {
        for touch in &touches {
            self.waiting.retain(|waiting| waiting.id != touch.id);
        }
        self.waiting.extend(touches);
    }

    /// Ends all holds, and drops the checkpoints that wait.
    pub fn end_all(&mut self) {
        self.ended = self.ended.saturating_add(std::mem::take(&mut self.count));
        self.waiting.clear();
    }

    /// Takes over the holds that a level's `_ready` has begun on another run.
    pub fn take_over(&mut self, other: &mut Self) {
        self.count = self.count.saturating_add(std::mem::take(&mut other.count));
    }
}
