//! The project's files, as the core sees them.

use crate::Id;

/// What the core needs to know of a project's files.
pub trait SceneFiles {
    /// Whether `path` is a scene.
    fn exists(&self, path: &str) -> bool;
    /// A file's UID, if it has one.
    fn uid_of(&self, path: &str) -> Option<Id>;
    /// Where the file with this UID is now.
    fn path_of(&self, uid: &str) -> Option<Id>;

    /// Where the file with this UID is now, if that is no longer `path`.
    fn moved_to(&self, path: &str, uid: &str) -> Option<Id> {
        self.path_of(uid).filter(|now| **now != *path)
    }
}
