//! Saves as a game's code sees them, and bringing them up to date after an update of the game.

mod folder;
mod game_files;
mod migration;
mod record;
mod save;
mod scene_nodes;
pub mod thumbnail;
mod updates;
mod variants;

pub use folder::folder;
pub use record::describe_record;
pub use save::CheckpointSave;
pub use updates::Updates;
