//! Play From Here, and from a save.

use checkpoints_core::SceneFiles;
use checkpoints_core::save::{Save, Slot};
use godot::classes::{EditorFileSystemDirectory, EditorInterface, FileAccess, ProjectSettings};
use godot::prelude::*;

use super::launcher::launch;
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

    // A room with no player of its own is played inside a main scene.
    let has_player = SceneScan::of(&root).player().is_some();
    let to_run = if has_player { Some(scene.clone()) } else { main_scene_for(&scene) };
    let Some(to_run) = to_run else {
        return warn_about(
            &root,
            "It cannot be played from here: it has no player, and no main scene with a \
            CheckpointManager was found. Add a player, or put the manager beside the main scene's.",
        );
    };

    launch(to_run, PlayFrom { scene, start });
}

/// Runs the game in debug mode from the save in `slot`, which stays as it is.
pub fn play_from_save(slot: &Slot, save: &Save) {
    let Some(level) = save.last() else { return };

    // A room that was played inside a main scene needs that again.
    let candidates = [&level.place.main_scene, &level.place.scene];
    let Some(to_run) = candidates.into_iter().find(|file| ProjectFiles.exists(file)) else {
        return warn(format_args!(
            "The save cannot be played: {}",
            missing_scene(&level.place.scene)
        ));
    };

    let request = PlayFrom {
        scene: GString::from(&*level.place.scene),
        start: StringName::from(slot.as_str()).to_variant(),
    };
    launch(GString::from(&**to_run), request);
}

/// How likely a scene is to be a room's main scene. An earlier field outweighs the later ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Likelihood {
    names_the_room: bool,
    sets_level_root: bool,
    starts_the_game: bool,
}

/// The scene that most likely keeps the manager while rooms such as `room` are swapped under it.
fn main_scene_for(room: &GString) -> Option<GString> {
    let project = EditorInterface::singleton().get_resource_filesystem()?.get_filesystem()?;
    let mut files = Vec::new();
    list_scenes(project, &mut files);
    files.retain(|file| file != room);

    let setting = ProjectSettings::singleton().get_setting("application/run/main_scene");
    let first_scene = path_of(&setting.stringify());

    let mut candidates = Vec::new();
    for file in files {
        // To search a file's text loads none of its resources.
        let text = FileAccess::get_file_as_string(&file).to_string();
        if may_be_main_scene(&text) {
            let likelihood = Likelihood {
                names_the_room: text.contains(&room.to_string()),
                sets_level_root: text.contains("level_root"),
                starts_the_game: file == &*first_scene,
            };
            candidates.push((likelihood, file));
        }
    }
    let (_, likeliest) = candidates.into_iter().max_by_key(|(likelihood, _)| *likelihood)?;
    Some(likeliest)
}

/// Whether a `.tscn` file has a manager and instances a scene, but has no checkpoint or door of its own.
fn may_be_main_scene(text: &str) -> bool {
    let marks_of_room = ["type=\"Checkpoint\"", "type=\"CheckpointDoor\"", "/checkpoint.tscn"];
    let is_room = marks_of_room.iter().any(|mark| text.contains(mark));
    text.contains("type=\"CheckpointManager\"") && text.contains("instance=") && !is_room
}

/// Adds each `.tscn` file in `folder`, at any depth.
fn list_scenes(folder: Gd<EditorFileSystemDirectory>, files: &mut Vec<GString>) {
    for index in 0..folder.get_file_count() {
        let file = folder.get_file_path(index);
        if file.ends_with(".tscn") {
            files.push(file);
        }
    }
    for index in 0..folder.get_subdir_count() {
        if let Some(inner) = folder.get_subdir(index) {
            list_scenes(inner, files);
        }
    }
}
