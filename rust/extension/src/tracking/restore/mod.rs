//! Returning tracked nodes to a snapshot: first which nodes exist, then their values.

pub mod audit;
mod build;
pub mod embedded;
pub mod hud;
mod layout;
pub mod structure;
pub mod target;
pub mod tweens;
pub mod write;
