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

    /// How many checkpoints lie behind the player, the active one included, and how many there are.
    pub fn position(&self, route: &Route) -> (usize, usize) {
        (self.passed(route), self.0.len())
    }

    /// How many checkpoints lie behind the player, the active one included.
    fn passed(&self, route: &Route) -> usize {
        // The newest may not be in the list, as a temporary checkpoint is not.
        for reached in route.reached().rev() {
            if let Some(index) = self.0.iter().position(|checkpoint| checkpoint.id == reached.id) {
                return index + 1;
            }
        }
        0
    }

    /// The route of a player who had played up to `target`.
    pub fn up_to(self, target: &Touch) -> Vec<Reached> {
        let mut route = Vec::new();
        for checkpoint in self.0 {
            // The order is tested too, in case the target is not in the list.
            if checkpoint.id == target.id || checkpoint.order > target.order {
                break;
            }
            route.push(checkpoint);
        }
        route.push(target.reached(0));
        route
    }

    /// The route that ends `steps` checkpoints on, or back if that is negative. An empty route is
    /// the level's start. None if the step leads past either end.
    pub fn step(self, route: &Route, steps: isize) -> Option<Vec<Reached>> {
        // From a temporary checkpoint, one back is the real one before it, which was the last
        // passed.
        let is_at_temporary = route.active().is_some_and(|id| &**id == TEMPORARY);
        let steps = if is_at_temporary && steps < 0 { steps + 1 } else { steps };

        let end = self.passed(route).checked_add_signed(steps)?;
        Some(self.0.get(..end)?.to_vec())
    }
}
