//! Reading and setting one piece of a node: its place, a property, or built-in state.

mod animation;
mod animation_tree;
pub mod builtin;
mod cells;
pub mod interface;
pub mod native;
mod parts;
pub mod placement;
mod processing;
pub mod property;
pub mod resources;
pub mod sound;
pub mod timer;
pub mod view;
