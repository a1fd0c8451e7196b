//! The project's scene files, as the core sees them.

use crate::Id;

/// What the core needs to know of a project's scene files.
pub trait SceneFiles {
    /// Whether `path` is a scene.
    fn exists(&self, path: &str) -> bool;
    /// A scene's UID, if it has one.
    fn uid_of(&self, path: &str) -> Option<Id>;
    /// Where the scene with this UID is now.
    fn path_of(&self, uid: &str) -> Option<Id>;
}
