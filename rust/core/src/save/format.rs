//! A [`Save`] as bytes.
//!
//! The structs here are the format. They stand apart from [`Progress`] so that no change to the
//! rules can change a file by accident.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, de};

use super::number_json::Whole;
use super::outline::Outline;
use super::{FormatError, Save, SavedLevel};
use crate::progress::{Flags, Record};
use crate::world::{Sections, Snapshot};
use crate::{Id, Point, Progress, Reached, Route};

/// The format version that is written.
pub const VERSION: i64 = 1;

/// The size of the largest save.
pub const MAX_BYTES: usize = 64 << 20;

impl Save {
    /// The save as JSON.
    ///
    /// # Errors
    /// [`FormatError::TooLarge`] if it could not be loaded again.
    pub fn encode(&self) -> Result<String, FormatError> {
        let file = File {
            version: Whole(VERSION),
            saved_at: Whole(self.saved_at),
            last_level: self.last_level.clone(),
            levels: self.levels.iter().map(|(id, level)| (id.clone(), level.into())).collect(),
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
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        if malformed {
            return Err(FormatError::NotText);
        }
        let file: File = serde_json::from_str(&text).map_err(|error| diagnose(&text, error))?;
        let levels = file.levels.into_iter().map(|(id, level)| (id, level.into())).collect();
        Ok(Self { saved_at: file.saved_at.0, last_level: file.last_level, levels })
    }
}

fn diagnose(text: &str, error: serde_json::Error) -> FormatError {
    #[derive(Deserialize)]
    struct AnyVersion {
        version: Whole,
    }
    match serde_json::from_str(text) {
        Ok(AnyVersion { version: Whole(found) }) if found > VERSION => FormatError::Newer(found),
        _ if text.chars().all(|c| c == '\0' || c.is_whitespace()) => FormatError::Empty,
        _ if error.is_eof() => FormatError::CutOff(error),
        _ => FormatError::Invalid(error),
    }
}

/// Whether `path` names a scene that shipped with the game. A save may name no other.
pub fn is_project_scene(path: &str) -> bool {
    let inside =
        |file: &str| !file.contains(':') && file.split(['/', '\\']).all(|part| part != "..");
    path.strip_prefix("res://").is_some_and(inside)
        && [".tscn", ".scn"].iter().any(|ending| path.ends_with(ending))
}

pub(super) fn project_scene<'de, D: Deserializer<'de>>(from: D) -> Result<Id, D::Error> {
    let path = Id::deserialize(from)?;
    if path.is_empty() || is_project_scene(&path) {
        Ok(path)
    } else {
        Err(de::Error::custom(format_args!("{path:?} is not a scene inside res://")))
    }
}

fn current_version<'de, D: Deserializer<'de>>(from: D) -> Result<Whole, D::Error> {
    match Whole::deserialize(from)? {
        Whole(VERSION) => Ok(Whole(VERSION)),
        Whole(other) => Err(de::Error::custom(format_args!("there is no format version {other}"))),
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(deserialize_with = "current_version")]
    version: Whole,
    saved_at: Whole,
    last_level: Id,
    levels: BTreeMap<Id, Level>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Level {
    #[serde(deserialize_with = "project_scene")]
    scene: Id,
    completed: bool,
    reached: Vec<Checkpoint>,
    reopened: BTreeSet<Id>,
    rewarded: BTreeSet<Id>,
    banked: BTreeMap<Id, Whole>,
    flags: Flags,
    permanent_flags: Flags,
    deaths: Vec<Whole>,
    permanent_flags_on_entry: Flags,
    deaths_on_entry: Vec<Whole>,
    autoloads_on_entry: Option<Arc<Snapshot>>,
    autoloads: Option<Arc<Snapshot>>,
    #[serde(default, skip_serializing_if = "Sections::is_empty")]
    sections: Sections,
    world: Option<Arc<Snapshot>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Checkpoint {
    id: Id,
    order: Whole,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    spawn: Option<Point>,
}

impl From<&SavedLevel> for Level {
    fn from(level: &SavedLevel) -> Self {
        let progress = level.progress.clone();
        let checkpoint =
            |Reached { id, order, spawn, .. }| Checkpoint { id, order: Whole(order), spawn };
        Self {
            scene: level.scene.clone(),
            completed: progress.completed,
            reached: progress.route.reached.into_iter().map(checkpoint).collect(),
            reopened: progress.route.reopened,
            rewarded: progress.rewarded,
            banked: progress.banked.into_iter().map(|(kind, n)| (kind, Whole(n))).collect(),
            flags: progress.flags,
            permanent_flags: progress.record.flags,
            deaths: progress.record.deaths.into_iter().map(Whole).collect(),
            permanent_flags_on_entry: progress.record_on_entry.flags,
            deaths_on_entry: progress.record_on_entry.deaths.into_iter().map(Whole).collect(),
            autoloads_on_entry: progress.autoloads_on_entry,
            autoloads: progress.autoloads,
            sections: progress.sections,
            world: progress.world,
        }
    }
}

impl From<Level> for SavedLevel {
    fn from(level: Level) -> Self {
        let reached =
            |Checkpoint { id, order, spawn }| Reached { id, order: order.0, spawn, missing: false };
        let record = |flags, deaths: Vec<Whole>| Record {
            flags,
            deaths: deaths.into_iter().map(|count| count.0).collect(),
        };
        let progress = Progress {
            route: Route {
                reached: level.reached.into_iter().map(reached).collect(),
                reopened: level.reopened,
            },
            rewarded: level.rewarded,
            banked: level.banked.into_iter().map(|(kind, count)| (kind, count.0)).collect(),
            flags: level.flags,
            record: record(level.permanent_flags, level.deaths),
            record_on_entry: record(level.permanent_flags_on_entry, level.deaths_on_entry),
            completed: level.completed,
            sections: level.sections,
            world: level.world,
            autoloads: level.autoloads,
            autoloads_on_entry: level.autoloads_on_entry,
            ..Progress::default()
        };
        Self { scene: level.scene, progress }
    }
}
