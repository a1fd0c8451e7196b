//! What is known of each tracked node, whether or not it still exists.

mod death_signs;
pub mod dying;
pub mod node;
pub mod nodes;
pub mod paths;
pub mod plan;
pub mod removals;
