//! What a save may be, and what it may name.

use serde::{Deserialize, Deserializer, de};

use crate::Id;

/// The format version that is written.
pub const VERSION: i64 = 3;

/// The size of the largest save.
pub const MAX_BYTES: usize = 64 << 20;

/// The endings of files that run code as they are loaded.
const CODE_ENDINGS: [&str; 4] = ["gd", "gdc", "cs", "gdextension"];

/// Whether `path` may name a scene or resource that shipped with the game, such as a `.tscn` file or
/// an imported map. A save may name no other.
pub fn is_project_scene(path: &str) -> bool {
    let Some(file) = path.strip_prefix("res://") else { return false };
    for part in file.split(['/', '\\']) {
        // The engine and Windows tidy such a path up. It may then lead out of the project, or end
        // as a script's does.
        if part.is_empty() || part.ends_with(['.', ' ']) || part.contains([':', '\0']) {
            return false;
        }
    }

    let Some((_, ending)) = file.rsplit_once('.') else { return false };
    !CODE_ENDINGS.contains(&ending.to_lowercase().as_str())
}

/// Reads the path of a scene, and refuses one that a save may not name. An empty path names no
/// scene.
pub(super) fn project_scene<'de, D: Deserializer<'de>>(from: D) -> Result<Id, D::Error> {
    let path = Id::deserialize(from)?;
    if path.is_empty() || is_project_scene(&path) {
        Ok(path)
    } else {
        Err(de::Error::custom(format_args!("{path:?} is not a scene inside res://")))
    }
}
