//! What is known of each tracked node, whether or not it still exists.

pub mod fields;
pub mod first;
pub mod node;
pub mod nodes;
pub mod paths;
pub mod plan;
pub mod removals;
mod touches;
