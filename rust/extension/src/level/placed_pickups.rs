//! The pickups that a level comes with, from which its record counts `taken` and `total`.

use checkpoints_core::PlacedPickups;
use checkpoints_core::world::NodeId;

use super::{RunHandle, Trigger};
use crate::tracking::World;

/// Tells `run` of the pickups that stand in `level` now.
pub fn note(run: &RunHandle, level: &World) {
    let mut pickups = PlacedPickups::default();
    for pickup in level.placed_pickups() {
        if let Some(Trigger::Pickup(own, _)) = Trigger::of(&pickup.node) {
            pickups.add(pickup.id.clone(), own.kind, own.amount);
        } else if let Some(kind) = pickup.kind {
            // A game's own coin has its kind from its tracker, and counts as one.
            pickups.add(pickup.id.clone(), kind.clone(), 1);
        }
    }
    run.change(|run| run.add_placed_pickups(pickups));
}

/// Those of the pickups that `run` was told of which are gone from `level` now. None if `run` has
/// no room.
pub fn gone(run: &RunHandle, level: &World) -> Option<Vec<NodeId>> {
    let pickups = run.read(|run| Some(run.progress().worlds().room()?.pickups().clone()))?;
    let mut gone = Vec::new();
    for id in pickups.ids() {
        if level.is_gone(id) == Some(true) {
            gone.push(id.clone());
        }
    }
    Some(gone)
}
