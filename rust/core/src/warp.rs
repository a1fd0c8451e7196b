//! The order in which debug mode's warps visit a level's checkpoints.

use crate::progress::TEMPORARY;
use crate::{Reached, Route, Touch};

/// Checkpoints by order, and in tree order where that is equal.
pub struct WarpOrder(Vec<Reached>);

impl WarpOrder {
    /// Sorts a level's enabled checkpoints.
    pub fn new(mut checkpoints: Vec<Touch>) -> Self {
        checkpoints.sort_by(|a, b| (a.order, &a.tree_position).cmp(&(b.order, &b.tree_position)));
        Self(checkpoints.iter().map(|touch| touch.reached(0)).collect())
    }

    /// How many lie behind the player, the active one included, and how many there are.
    pub fn position(&self, route: &Route) -> (usize, usize) {
        (self.passed(route), self.0.len())
    }

    fn passed(&self, route: &Route) -> usize {
        let index_of = |reached: &Reached| self.0.iter().position(|other| other.id == reached.id);
        route.reached().rev().find_map(index_of).map_or(0, |index| index + 1)
    }

    /// The route of a player who had played up to `target`.
    pub fn up_to(self, target: &Touch) -> Vec<Reached> {
        let is_before = |other: &Reached| other.id != target.id && other.order <= target.order;
        self.0.into_iter().take_while(is_before).chain([target.reached(0)]).collect()
    }

    /// The route that ends `steps` checkpoints on, or back. Before the first lies the level's start.
    pub fn step(self, route: &Route, steps: isize) -> Option<Vec<Reached>> {
        // From a temporary checkpoint, one back is the real one before it.
        let from_temporary = steps < 0 && route.active().is_some_and(|id| &**id == TEMPORARY);
        let end = self.passed(route).checked_add_signed(steps + isize::from(from_temporary))?;
        self.0.get(..end).map(<[_]>::to_vec)
    }
}
