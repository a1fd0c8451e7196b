//! Which checkpoints were reached, and which may be next.

use std::collections::BTreeSet;

use crate::{Id, LitMode, Ordering, Point, Touch};

/// A checkpoint that was reached.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reached {
    /// Its identity.
    pub id: Id,
    /// Its room, by the order in which the rooms were first entered.
    pub(crate) room: usize,
    /// Its place in its room; 0 is unnumbered.
    pub order: i64,
    /// Its spawn position, if the level does not start with it, and so cannot be asked.
    pub spawn: Option<Point>,
    /// Where it stands in its room, as last seen.
    pub(crate) position: Option<Point>,
    /// Whether it is a rest point.
    pub(crate) is_rest_point: bool,
    /// An update has taken it out of its scene file. A map leaves it out until its room has it again.
    pub(crate) is_removed: bool,
    /// A save has it and the level does not. It is passed over, and kept in case it comes back.
    pub(crate) missing: bool,
}

/// The reached checkpoints, oldest first. The last is the active one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Route {
    pub(crate) reached: Vec<Reached>,
    /// Checkpoints that were reset, and so are usable whatever their order.
    pub(crate) reopened: BTreeSet<Id>,
}

impl Route {
    /// The reached checkpoints, oldest first, without those that the level no longer has.
    pub fn reached(&self) -> impl DoubleEndedIterator<Item = &Reached> {
        self.reached.iter().filter(|reached| !reached.missing)
    }

    /// Where a respawn leads.
    pub fn active(&self) -> Option<&Id> {
        self.reached().next_back().map(|reached| &reached.id)
    }

    /// The active checkpoint's room, or the first.
    pub(crate) fn active_room(&self) -> usize {
        self.reached().next_back().map_or(0, |reached| reached.room)
    }

    /// Whether this checkpoint was reached.
    pub fn has_reached(&self, id: &str) -> bool {
        self.reached().any(|reached| &*reached.id == id)
    }

    /// See [`Reached::spawn`].
    pub fn spawn_of(&self, id: &str) -> Option<Point> {
        self.reached().rfind(|reached| &*reached.id == id)?.spawn
    }

    /// The checkpoints that are shown lit.
    pub fn lit(&self, mode: LitMode) -> BTreeSet<Id> {
        let mut lit = BTreeSet::new();
        match mode {
            LitMode::ActiveOnly => lit.extend(self.active().cloned()),
            LitMode::Reached => lit.extend(self.reached().map(|reached| reached.id.clone())),
        }
        lit
    }

    /// Whether a touch of a checkpoint in the room with the index `room` reaches it.
    pub(crate) fn accepts(&self, touch: &Touch, room: usize, ordering: Ordering) -> bool {
        let in_room = self.reached().filter(|reached| reached.room == room);
        let furthest = in_room.map(|reached| reached.order).max().unwrap_or(0);
        match ordering {
            _ if touch.is_rest_point => true,
            Ordering::LastTouched => self.active() != Some(&touch.id),
            _ if self.has_reached(&touch.id) => false,
            _ if touch.order == 0 || self.reopened.contains(&touch.id) => true,
            Ordering::Forward => furthest < touch.order,
            // No numbered checkpoint may lie between the furthest one and this one.
            Ordering::Strict => (touch.previous_order..touch.order).contains(&furthest),
        }
    }

    /// Makes `checkpoint` the active one.
    pub(crate) fn reach(&mut self, checkpoint: Reached) {
        self.reopened.remove(&checkpoint.id);
        self.reached.retain(|reached| reached.id != checkpoint.id);
        self.reached.push(checkpoint);
    }

    /// Makes a reached checkpoint the active one again. Tells whether there is one with this id.
    pub(crate) fn reach_again(&mut self, id: &str) -> bool {
        let Some(checkpoint) = self.reached().find(|reached| &*reached.id == id).cloned() else {
            return false;
        };
        self.reach(checkpoint);
        true
    }

    /// Notes what a map shows of a reached checkpoint.
    pub(crate) fn describe(&mut self, id: &str, position: Point, is_rest_point: bool) {
        if let Some(reached) = self.reached.iter_mut().find(|reached| &*reached.id == id) {
            reached.position = Some(position);
            reached.is_rest_point = is_rest_point;
            reached.is_removed = false;
        }
    }

    /// Has a checkpoint count as not reached, and be usable whatever its order.
    pub(crate) fn reopen(&mut self, id: Id) {
        self.reached.retain(|reached| reached.id != id);
        self.reopened.insert(id);
    }

    /// Follows an edited level: takes each checkpoint's new order, or notes that it is missing.
    pub(crate) fn match_level(&mut self, room: usize, order_of: impl Fn(&str) -> Option<i64>) {
        for reached in self.reached.iter_mut().filter(|reached| reached.room == room) {
            let order = order_of(&reached.id);
            reached.order = order.unwrap_or(reached.order);
            // One with a spawn position was added in play, so no level starts with it.
            reached.missing = order.is_none() && reached.spawn.is_none();
        }
    }

    /// A checkpoint was added to the level. Tells whether it was missing.
    pub(crate) fn mark_present(&mut self, id: &str) -> bool {
        let found = self.reached.iter_mut().find(|reached| reached.missing && &*reached.id == id);
        let Some(reached) = found else { return false };
        reached.missing = false;
        true
    }
}

impl Touch {
    /// What the route keeps of this touch, which was made in the room with the index `room`.
    pub(crate) fn reached(&self, room: usize) -> Reached {
        Reached {
            id: self.id.clone(),
            room,
            order: self.order,
            spawn: self.spawn,
            position: None,
            is_rest_point: self.is_rest_point,
            is_removed: false,
            missing: false,
        }
    }
}
