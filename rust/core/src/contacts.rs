//! Only coming to a checkpoint is a touch. Standing in one is not.

use std::collections::BTreeSet;

/// How a player came to overlap an area.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Contact {
    /// It was there on the tick before.
    Stayed,
    /// It was moved there, as by a respawn.
    Placed,
    /// It came there by itself.
    Entered,
}

/// The areas that one player stands in, each as a number that the caller gives it.
#[derive(Clone, Debug, Default)]
pub struct Contacts {
    /// The areas of the last tick.
    before: BTreeSet<u64>,
    /// The areas that were reported on this tick so far.
    now: BTreeSet<u64>,
    /// Ticks in which a new contact is still the result of the last move.
    settling: u8,
}

impl Contacts {
    /// Physics takes this many ticks to notice a body that was moved into an area.
    const SETTLING_TICKS: u8 = 3;

    /// Notes a contact on this tick, and tells whether it is new.
    pub fn enter(&mut self, area: u64) -> bool {
        self.add(area) != Contact::Stayed
    }

    /// Ends the tick.
    pub fn advance(&mut self) {
        self.before = std::mem::take(&mut self.now);
        self.settling = self.settling.saturating_sub(1);
    }

    /// Notes a contact on this tick, and tells how it came about.
    pub(crate) fn add(&mut self, area: u64) -> Contact {
        let is_reported_twice = !self.now.insert(area);
        if is_reported_twice || self.before.contains(&area) {
            Contact::Stayed
        } else if self.settling > 0 {
            Contact::Placed
        } else {
            Contact::Entered
        }
    }

    /// The contacts of a player who has just been moved. What it touches in the next few ticks
    /// counts as [`Contact::Placed`].
    pub(crate) fn after_move() -> Self {
        Self { settling: Self::SETTLING_TICKS, ..Self::default() }
    }
}
