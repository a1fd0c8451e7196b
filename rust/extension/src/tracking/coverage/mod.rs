//! Which nodes are tracked, and by which rule.

pub mod discovery;
pub mod everything;
pub mod rule;
pub mod tile;
pub mod tracker;
