//! Set Up This Level: a dialog that shows what was found, and adds it as one step to undo.

mod autoloads;
mod dialog;
mod folder;
mod found;
mod kind;
mod refills;

pub use dialog::SetUpDialog;
pub use found::tracker;
