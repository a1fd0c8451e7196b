//! A checkpoint, as a player finds it.

use crate::{Id, Point};

/// A checkpoint, as a player finds it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Touch {
    /// Its identity.
    pub id: Id,
    /// Its place in the level; 0 is unnumbered.
    pub order: i64,
    /// The next lower order in its level, or 0. Only strict ordering needs it.
    pub previous_order: i64,
    /// Whether it can be used again and again, and each use is a rest.
    pub is_rest_point: bool,
    /// Its place in the scene tree, as the child index at each depth. The first wins a tie.
    pub tree_position: Vec<i32>,
    /// Pickups that it pays the first time.
    pub reward: i64,
    /// How it teleports the players, if it is a teleport checkpoint.
    pub teleport: Option<Teleport>,
    /// See [`Reached::spawn`](crate::Reached::spawn).
    pub spawn: Option<Point>,
}

impl Touch {
    /// A checkpoint with no reward and no exit.
    pub fn new(id: &str, order: i64) -> Self {
        Self { id: id.into(), order, ..Self::default() }
    }

    /// Sorts `touches` so that the one to become active is last: the highest order, and among equal
    /// orders the first in the tree.
    pub(crate) fn rank(touches: &mut [Self]) {
        touches.sort_by(|a, b| a.order.cmp(&b.order).then(b.tree_position.cmp(&a.tree_position)));
    }
}

/// How a teleport checkpoint takes the players to its exit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Teleport {
    /// Seconds for which they are held first.
    pub freeze_time: f64,
    /// Whether the level is rebuilt on the way.
    pub reloads: bool,
}
