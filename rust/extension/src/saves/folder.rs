//! Where saves are kept.

use std::path::PathBuf;

use godot::classes::ProjectSettings;
use godot::prelude::*;

use crate::engine::message::{Warnings, warn};
use crate::engine::settings::SAVE_FOLDER;

/// The folder that the project's settings name, or the default if no game could write there.
pub fn folder(warnings: &Warnings) -> PathBuf {
    let mut named = SAVE_FOLDER.get();
    let is_absolute = GString::from(&named).is_absolute_path() && !named.contains("://");
    if !named.starts_with("user://") && !is_absolute {
        let text = format!(
            "The project setting {} is \"{named}\", so saves go to {}. Name a folder under user://.",
            SAVE_FOLDER.name, SAVE_FOLDER.default
        );
        if !named.is_empty() && warnings.is_new_in_game(&text) {
            warn(text);
        }
        named = SAVE_FOLDER.default.into();
    }
    ProjectSettings::singleton().globalize_path(&named).simplify_path().to_string().into()
}
