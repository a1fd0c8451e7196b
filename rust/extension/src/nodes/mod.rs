//! The classes that a game sees. They hold settings and pass calls on; their doc comments are the
//! editor's F1 help.
//!
//! A script that extends one of them replaces its `_ready` and `_process`, so they work from
//! notifications. Methods take `this` in place of `self`, so that no borrow is held while a game's
//! handler runs and calls back.

mod checkpoint;
mod hazard;
mod indicator;
mod inspector;
mod manager;
mod nullable;
mod pickup;
mod tracker;
mod validator;
pub mod warnings;

pub use checkpoint::Checkpoint;
pub use hazard::CheckpointHazard;
pub use manager::CheckpointManager;
pub use tracker::CheckpointTracker;
