//! Bringing a save in line with a game that was updated since.
//!
//! The order is: [`follow_moved_files`], the game's own migration, [`follow_edited_scenes`], and
//! [`follow_new_values`].

mod files;
mod nodes;
mod values;

pub use files::follow_moved_files;
pub(super) use files::note_uids;
pub(super) use nodes::rename_in_room;
pub use nodes::{Unmatched, follow_edited_scenes};
pub use values::follow_new_values;
