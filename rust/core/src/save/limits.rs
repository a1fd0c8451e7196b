//! What a save may be, and what it may name.

use serde::{Deserialize, Deserializer, de};

use crate::Id;

/// The format version that is written.
pub const VERSION: i64 = 3;

/// The size of the largest save.
pub const MAX_BYTES: usize = 64 << 20;

/// The endings of files that run code as they are loaded.
const CODE: [&str; 4] = ["gd", "gdc", "cs", "gdextension"];

/// Whether `path` may name a scene or resource that shipped with the game, such as a `.tscn` file or
/// an imported map. A save may name no other.
pub fn is_project_scene(path: &str) -> bool {
    let Some(file) = path.strip_prefix("res://") else { return false };
    for part in file.split(['/', '\\']) {
        // The engine and Windows tidy such a path up, after which it may end as a script's does.
        if part.is_empty() || part.ends_with(['.', ' ']) || part.contains([':', '\0']) {
            return false;
        }
    }
    file.rsplit_once('.').is_some_and(|(_, ending)| !CODE.contains(&&*ending.to_lowercase()))
}

pub(super) fn project_scene<'de, D: Deserializer<'de>>(from: D) -> Result<Id, D::Error> {
    let path = Id::deserialize(from)?;
    if path.is_empty() || is_project_scene(&path) {
        Ok(path)
    } else {
        Err(de::Error::custom(format_args!("{path:?} is not a scene inside res://")))
    }
}
