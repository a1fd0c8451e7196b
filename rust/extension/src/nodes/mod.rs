//! The classes that a game sees. They hold settings and pass calls on; their doc comments are the
//! editor's F1 help.
//!
//! A script that extends one of them replaces its `_ready` and `_process`, so they work from
//! notifications. Methods take `this` in place of `self`, so that no borrow is held while a game's
//! handler runs and calls back.

mod checkpoint;
mod door;
mod hazard;
mod indicator;
mod inspector;
mod manager;
mod nullable;
mod pickup;
mod property_choices;
mod reentry;
mod tracker;
mod validator;
pub mod warnings;

pub use checkpoint::Checkpoint;
pub use door::CheckpointDoor;
use godot::prelude::*;
pub use hazard::CheckpointHazard;
pub use manager::CheckpointManager;
pub use tracker::CheckpointTracker;

use crate::engine::OwnClass;
use crate::level::{Activation, DoorInfo, Trigger};

/// What it takes to use a checkpoint or a door.
pub fn activation_of(node: &Gd<Node>) -> Option<Activation> {
    match Trigger::of(node)? {
        Trigger::Checkpoint(activation) | Trigger::Door(DoorInfo { activation, .. }) => {
            Some(activation)
        }
        _ => None,
    }
}

/// A prompt is left visible in the editor, and is hidden until a player is in range.
fn hide_prompt(node: &Gd<Node>) {
    if let Some(mut prompt) = activation_of(node).and_then(|activation| activation.prompt) {
        prompt.hide();
    }
}

/// Tells the lower layers which classes are this extension's.
pub fn register_classes() {
    OwnClass::register(vec![
        (OwnClass::Manager, manager::CheckpointManager::class_id()),
        (OwnClass::Tracker, tracker::CheckpointTracker::class_id()),
        (OwnClass::Indicator, indicator::CheckpointIndicator::class_id()),
        (OwnClass::Checkpoint, Checkpoint::class_id()),
        (OwnClass::Pickup, pickup::CheckpointPickup::class_id()),
        (OwnClass::Door, door::CheckpointDoor::class_id()),
        (OwnClass::Hazard, hazard::CheckpointHazard::class_id()),
    ]);
}
