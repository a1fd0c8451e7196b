//! Why a save was refused. The messages are shown to a game's developer, and name the fix.

use std::io;
use std::path::PathBuf;

use thiserror::Error;

use super::{MAX_BYTES, VERSION};

/// Why some bytes are not a save, or a save cannot become bytes.
#[derive(Debug, Error)]
pub enum FormatError {
    /// There is nothing but blanks or zeros.
    #[error("it is empty or filled with zeros")]
    Empty,
    /// The save is larger than [`MAX_BYTES`].
    #[error("it is larger than the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    /// The bytes are not Unicode text.
    #[error("it is not UTF-8 text")]
    NotText,
    /// The text ends early.
    #[error("it is cut off ({0})")]
    CutOff(#[source] serde_json::Error),
    /// The text is not JSON, or does not say what a save says.
    #[error("it is not a valid save ({0})")]
    Invalid(#[source] serde_json::Error),
    /// A later release wrote it.
    #[error("it has format version {0}, newer than this game's version {VERSION}; update the game")]
    Newer(i64),
}

/// Why a slot could not be read or written.
#[derive(Debug, Error)]
pub enum SaveError {
    /// The slot's name is not a file name.
    #[error(
        "the slot name {0:?} is not a plain file name; use one such as \"slot_1\", of at most 200 \
         bytes, with no dot or space at either end and none of / \\ : * ? \" < > |"
    )]
    BadSlot(String),
    /// The file may be good but could not be loaded, so it is not written over.
    #[error(transparent)]
    NotLoaded(std::sync::Arc<SaveError>),
    /// Another process has the slot's lock.
    #[error("{}: another copy of the game is using this slot; close it, or use another slot", .0.display())]
    InUse(PathBuf),
    /// A second tab of a browser has written the slot since this one read it.
    #[error("{}: another tab of the game has saved to this slot; reload the page to go on from there, or use another slot", .0.display())]
    OtherTab(PathBuf),
    /// A copy was to be written over the save that is being played.
    #[error("{}: this slot is being played; copy to another slot", .0.display())]
    InPlay(PathBuf),
    /// There is nothing to copy or to load.
    #[error("{}: there is no such save", .0.display())]
    Missing(PathBuf),
    /// The scene in which the save is continued is not in the project.
    #[error(
        "{}: the save's scene \"{scene}\" does not exist; put it back, or give its UID to the scene that replaces it",
        path.display()
    )]
    NoScene {
        /// The save.
        path: PathBuf,
        /// The scene file.
        scene: crate::Id,
    },
    /// The game's migration has failed.
    #[error("{}: {cause}; the save was left as it is", path.display())]
    Migration {
        /// The save.
        path: PathBuf,
        /// What went wrong, and how to mend it.
        cause: String,
    },
    /// The name differs from another slot's only in case, which many disks ignore.
    #[error("the slot name {0:?} differs from the slot {1:?} only in case; use one spelling")]
    OtherCase(String, String),
    /// The file is written, but only to a browser's memory.
    #[error(
        "the browser keeps no data for this page, so the save ends with the tab; allow site data, or leave private mode"
    )]
    NotPersistent,
    /// A browser's storage did not take the file, as when it is full.
    #[error("the browser did not store the save ({0}); free some space on the device")]
    BrowserRefused(String),
    /// The operating system refused.
    #[error("{}: {source}", path.display())]
    Io {
        /// The save.
        path: PathBuf,
        /// The refusal.
        source: io::Error,
    },
    /// The file, or what was to become it, was refused. The file is as it was.
    #[error("{}: {source}", path.display())]
    Refused {
        /// The save.
        path: PathBuf,
        /// What is wrong with it.
        source: FormatError,
    },
    /// The file is damaged, and was moved out of the way.
    #[error("{}: {source}; it was kept as {}", path.display(), aside.display())]
    SetAside {
        /// The save.
        path: PathBuf,
        /// Where it is now.
        aside: PathBuf,
        /// What is wrong with it.
        source: FormatError,
    },
}

impl SaveError {
    /// The error behind a [`SaveError::NotLoaded`]. Any other error is its own cause.
    pub fn cause(&self) -> &Self {
        match self {
            Self::NotLoaded(cause) => cause,
            own => own,
        }
    }
}
