//! Play From Here, and from a save.

use checkpoints_core::SceneFiles;
use checkpoints_core::save::{Save, Slot};
use godot::classes::{EditorFileSystemDirectory, EditorInterface, FileAccess, ProjectSettings};
use godot::prelude::*;

use super::scan::{SceneScan, edited_scene};
use crate::debug::PlayFrom;
use crate::engine::files::{ProjectFiles, path_of};
use crate::engine::message::{warn, warn_about};
use crate::level::doors::missing_scene;

/// Runs the edited scene in debug mode, from the checkpoint at a path or from a position.
pub fn play_from(start: Variant) {
    let Some(root) = edited_scene() else { return };
    let scene = root.get_scene_file_path();
    if scene.is_empty() {
        return warn_about(&root, "Save the scene before you play it from here.");
    }
    let has_player = SceneScan::of(&root).player().is_some();
    let Some(to_run) = has_player.then(|| scene.clone()).or_else(|| main_scene_for(&scene)) else {
        return warn_about(
            &root,
            "It cannot be played from here: it has no player, and no main scene with a \
            CheckpointManager was found. Add a player, or put the manager beside the main scene's.",
        );
    };
    if !(PlayFrom { scene, start }).write() {
        return warn_about(&root, "It cannot be played from here: the folder .godot is read-only.");
    }
    EditorInterface::singleton().play_custom_scene(&to_run);
}

/// Runs the game in debug mode from the save in `slot`, which stays as it is.
pub fn play_from_save(slot: &Slot, save: &Save) {
    let Some(level) = save.last() else { return };
    let scene = GString::from(&*level.place.scene);
    let outermost = [&level.place.main_scene, &level.place.scene];
    let Some(to_run) = outermost.into_iter().find(|file| ProjectFiles.exists(file)) else {
        return warn(format_args!(
            "The save cannot be played: {}",
            missing_scene(&level.place.scene)
        ));
    };
    if !(PlayFrom { scene, start: StringName::from(slot.as_str()).to_variant() }).write() {
        return warn("The save cannot be played: the folder .godot is read-only.");
    }
    EditorInterface::singleton().play_custom_scene(&**to_run);
}

/// The scene that keeps the manager while rooms are swapped under it: one that names `room`, or else
/// one with no checkpoints of its own.
fn main_scene_for(room: &GString) -> Option<GString> {
    let mut files = Vec::new();
    list_scenes(
        &EditorInterface::singleton().get_resource_filesystem()?.get_filesystem()?,
        &mut files,
    );
    let first = path_of(
        &ProjectSettings::singleton().get_setting("application/run/main_scene").stringify(),
    );
    let rank = |file: GString| {
        let text = FileAccess::get_file_as_string(&file).to_string();
        let is_room = ["type=\"Checkpoint\"", "type=\"CheckpointDoor\"", "/checkpoint.tscn"]
            .iter()
            .any(|mark| text.contains(mark));
        let is_host =
            text.contains("type=\"CheckpointManager\"") && text.contains("instance=") && !is_room;
        is_host.then(|| {
            ((text.contains(&room.to_string()), text.contains("level_root"), file == &*first), file)
        })
    };
    files
        .into_iter()
        .filter(|file| file != room)
        .filter_map(rank)
        .max_by_key(|(rank, _)| *rank)
        .map(|(_, file)| file)
}

fn list_scenes(folder: &Gd<EditorFileSystemDirectory>, files: &mut Vec<GString>) {
    files.extend(
        (0..folder.get_file_count())
            .map(|index| folder.get_file_path(index))
            .filter(|file| file.ends_with(".tscn")),
    );
    for inner in (0..folder.get_subdir_count()).filter_map(|index| folder.clone().get_subdir(index))
    {
        list_scenes(&inner, files);
    }
}
