//! A [`Save`] as bytes.
//!
//! The structs here are the format. They stand apart from [`Progress`](crate::Progress) so that no change to the
//! rules can change a file by accident.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, de};

use super::level_json::Level;
use super::limits::{MAX_BYTES, VERSION};
use super::number_json::Whole;
use super::outline::Outline;
use super::{FormatError, GameVersion, Save, SceneNodes, Thumbnail, migration};
use crate::world::Snapshot;
use crate::{Id, Value};

impl Save {
    /// The save as JSON.
    ///
    /// # Errors
    /// [`FormatError::TooLarge`] if it could not be loaded again.
    pub fn encode(&self) -> Result<String, FormatError> {
        let mut levels = BTreeMap::new();
        for (id, saved) in &self.levels {
            let mut level = Level::new(saved);
            // See `Save::progress_for`.
            if *id != self.last_level {
                level.forget_globals();
            }
            level.share_with(&self.globals);
            levels.insert(id.clone(), level);
        }

        let file = File {
            version: Whole(VERSION),
            game_version: self.game.version.clone(),
            game_files: self.game.files.clone(),
            saved_at: Whole(self.saved_at),
            play_time: self.play_time,
            info: self.info.clone(),
            last_level: self.last_level.clone(),
            uids: self.uids.clone(),
            globals: self.globals.clone(),
            levels,
            scenes: self.scenes.clone(),
            thumbnail: self.thumbnail.clone(),
        };

        let mut bytes = Vec::new();
        let mut json = serde_json::Serializer::with_formatter(&mut bytes, Outline::default());
        file.serialize(&mut json).map_err(FormatError::Invalid)?;
        if bytes.len() > MAX_BYTES {
            return Err(FormatError::TooLarge);
        }
        String::from_utf8(bytes).map_err(|_| FormatError::NotText)
    }

    /// Reads a whole save, or nothing of it.
    ///
    /// # Errors
    /// The [`FormatError`] that says why these bytes are not a save of a known version.
    pub fn decode(bytes: &[u8]) -> Result<Self, FormatError> {
        if bytes.len() > MAX_BYTES {
            return Err(FormatError::TooLarge);
        }
        // A text editor may have saved it as UTF-16, or with a byte order mark. This reads both.
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        if malformed {
            return Err(FormatError::NotText);
        }
        let file = parse(&text)?;

        let mut save = Self {
            game: GameVersion { version: file.game_version, files: file.game_files },
            saved_at: file.saved_at.0,
            play_time: file.play_time,
            info: file.info,
            last_level: file.last_level,
            globals: file.globals,
            uids: file.uids,
            levels: BTreeMap::new(),
            scenes: file.scenes,
            thumbnail: file.thumbnail,
        };
        for (id, level) in file.levels {
            save.levels.insert(id.clone(), Arc::new(level.into_saved(id, &save.globals)));
        }
        if file.version.0 == 1 {
            migration::gather_globals(&mut save);
        }
        Ok(save)
    }
}

/// Reads a file of any known version, or says as exactly as it can why `text` is none.
fn parse(text: &str) -> Result<File, FormatError> {
    #[derive(Deserialize)]
    struct AnyVersion {
        version: Whole,
    }

    // An older file that holds no object reads as it is.
    let error = match serde_json::from_str(text) {
        Ok(file) => return Ok(file),
        Err(error) => error,
    };

    let version = serde_json::from_str::<AnyVersion>(text).map(|file| file.version.0);
    match version {
        Ok(version) if version > VERSION => Err(FormatError::Newer(version)),
        Ok(1 | 2) => {
            let mut json = serde_json::from_str(text).map_err(FormatError::Invalid)?;
            if !migration::move_objects_to_tables(&mut json) {
                return Err(FormatError::Invalid(error));
            }
            let converted = serde_json::to_string(&json).map_err(FormatError::Invalid)?;
            // The tree and the save are never in memory together.
            drop(json);
            serde_json::from_str(&converted).map_err(without_position)
        }
        // A power cut can leave a file of the right length that has only zeros.
        _ if text.chars().all(|c| c == '\0' || c.is_whitespace()) => Err(FormatError::Empty),
        _ if error.is_eof() => Err(FormatError::CutOff(error)),
        _ => Err(FormatError::Invalid(error)),
    }
}

/// The error of a converted text, less its line and column, which are not those of the file.
fn without_position(error: serde_json::Error) -> FormatError {
    let position = format!(" at line {} column {}", error.line(), error.column());
    FormatError::Invalid(de::Error::custom(error.to_string().trim_end_matches(&position)))
}

/// Reads the format version, and refuses one that this build does not know.
fn known_version<'de, D: Deserializer<'de>>(from: D) -> Result<Whole, D::Error> {
    match Whole::deserialize(from)? {
        Whole(known @ 1..=VERSION) => Ok(Whole(known)),
        Whole(other) => Err(de::Error::custom(format_args!("there is no format version {other}"))),
    }
}

/// The outermost object of a save file.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(deserialize_with = "known_version")]
    version: Whole,
    #[serde(default)]
    game_version: Id,
    #[serde(default)]
    game_files: Id,
    saved_at: Whole,
    #[serde(default)]
    play_time: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    info: Option<Value>,
    last_level: Id,
    #[serde(default)]
    uids: BTreeMap<Id, Id>,
    #[serde(default)]
    globals: Arc<Snapshot>,
    levels: BTreeMap<Id, Level>,
    #[serde(default)]
    scenes: BTreeMap<Id, Arc<SceneNodes>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    thumbnail: Option<Arc<Thumbnail>>,
}
