//! Values that are more than plain data: nodes, resource files, and the game's own objects.
//!
//! A variable holds only the key of an object. The object has one record, which is read once and
//! written once. It is set back in place, so that whoever shares it sees that.

mod build;
mod classes;
mod containers;
mod first;
mod in_memory;
mod keys;
mod launch;
mod matching;
mod read;
mod resources;
mod store;
mod updates;
mod write;

pub use build::Holder;
pub use read::Reader;
pub use resources::is_path;
pub use store::{NodeIds, Objects};
pub use updates::Comparer;
pub use write::{ObjectWriter, Variable, Written};
