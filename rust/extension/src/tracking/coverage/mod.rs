//! Which nodes are tracked, and by which rule.

pub mod announcement;
pub mod autoloads;
pub mod discovery;
pub mod everything;
mod partial;
pub mod rule;
pub mod tile;
pub mod tracker;
