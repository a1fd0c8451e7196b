//! The tracked part of a level: capturing it, and returning it to a capture.
//!
//! Nodes announce themselves when they enter the tree (`coverage`) and when they leave
//! (`registry`). Only a capture or a restore visits them all.

mod adopt;
mod capture;
mod connections;
mod coverage;
pub mod jobs;
mod objects;
mod registry;
mod restore;
mod state;
mod unsaved;
mod world;
mod worlds;

pub use capture::CapturePurpose;
pub use coverage::announcement::{Source, is_trackable};
pub use coverage::autoloads::ProjectAutoloads;
pub use coverage::discovery::Discovery;
pub use coverage::everything::{IGNORE_GROUP, is_watched};
pub use coverage::rule::{Detail, Rule};
pub use coverage::tracker::Tracker;
pub use objects::Objects;
pub use registry::paths::{LoadPhase, Paths};
pub use restore::audit::{Audit, Unknown};
pub use restore::target::SpawnRecipes;
pub use restore::write::Pass;
pub use state::placement::Unchanged;
pub use state::property::Access;
pub use state::{interface, sound};
pub use world::World;
pub use worlds::{Goal, TrackedWorlds, read_closed_globals, write_closed_globals};
