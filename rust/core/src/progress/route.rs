//! Which checkpoints were reached, and which may be next.

use std::collections::BTreeSet;

use crate::{Id, LitMode, Ordering};

/// A checkpoint that was reached.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reached {
    /// Its identity.
    pub id: Id,
    /// Its place in the level; 0 is unnumbered.
    pub order: i64,
}

/// The reached checkpoints, oldest first. The last is the active one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Route {
    pub(crate) reached: Vec<Reached>,
    /// Checkpoints that were reset, and so are usable whatever their order.
    pub(crate) reopened: BTreeSet<Id>,
}

impl Route {
    /// Where a respawn leads.
    pub fn active(&self) -> Option<&Id> {
        self.reached.last().map(|reached| &reached.id)
    }

    /// The reached checkpoints, oldest first.
    pub fn reached(&self) -> &[Reached] {
        &self.reached
    }

    /// Whether this checkpoint was reached.
    pub fn has_reached(&self, id: &str) -> bool {
        self.reached.iter().any(|reached| &*reached.id == id)
    }

    /// The checkpoints that are shown lit.
    pub fn lit(&self, mode: LitMode) -> &[Reached] {
        match mode {
            LitMode::Reached => &self.reached,
            LitMode::ActiveOnly => &self.reached[self.reached.len().saturating_sub(1)..],
        }
    }

    fn is_active(&self, id: &str) -> bool {
        self.active().is_some_and(|active| &**active == id)
    }

    pub(crate) fn accepts(&self, id: &str, order: i64, ordering: Ordering) -> bool {
        match ordering {
            Ordering::LastTouched => !self.is_active(id),
            Ordering::Forward if self.has_reached(id) => false,
            Ordering::Forward => {
                order == 0
                    || self.reopened.contains(id)
                    || self.reached.iter().all(|reached| reached.order < order)
            }
        }
    }

    pub(crate) fn reach(&mut self, checkpoint: Reached) {
        self.reopened.remove(&checkpoint.id);
        self.reached.retain(|reached| reached.id != checkpoint.id);
        self.reached.push(checkpoint);
    }

    pub(crate) fn reopen(&mut self, id: Id) {
        self.reached.retain(|reached| reached.id != id);
        self.reopened.insert(id);
    }

    /// Follows an edited level: drops checkpoints that are gone and takes the others' new orders.
    pub(crate) fn follow(&mut self, order_of: impl Fn(&str) -> Option<i64>) {
        self.reached.retain_mut(|reached| {
            order_of(&reached.id).map(|order| reached.order = order).is_some()
        });
    }
}
