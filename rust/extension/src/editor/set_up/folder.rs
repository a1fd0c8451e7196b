//! Setting up the other levels of a folder, in their files.
//!
//! The new nodes are added to a file's text. To save an instance again would keep whatever its tool
//! scripts had done to it.

use godot::classes::packed_scene::GenEditState;
use godot::classes::{DirAccess, EditorInterface, FileAccess, SubViewport};
use godot::prelude::*;

use super::found::Found;
use crate::engine::files::load_scene;
use crate::engine::same;

/// A level's file, with its text before and after.
pub struct Edit {
    pub file: GString,
    pub before: GString,
    pub after: GString,
}

/// The text scenes beside `file`. Those that are open may have unsaved changes, and are left out.
pub fn scenes_beside(file: &GString) -> Vec<GString> {
    if file.is_empty() {
        return Vec::new();
    }
    let folder = file.get_base_dir();
    let open = EditorInterface::singleton().get_open_scenes();
    let mut scenes = Vec::new();
    for name in DirAccess::get_files_at(&folder).as_slice() {
        let scene = folder.path_join(name);
        if name.get_extension() == "tscn" && !open.contains(&scene) {
            scenes.push(scene);
        }
    }
    scenes
}

/// What sets up `file`, if it is a level with a player and no manager. It is looked at under `host`.
pub fn edit_of(file: &GString, refilled: &[String], host: &mut Gd<Node>) -> Option<Edit> {
    let root = load_scene(&file.to_string())?
        .instantiate_ex()
        .edit_state(GenEditState::INSTANCE)
        .done()?;
    let mut viewport = SubViewport::new_alloc();
    viewport.add_child(&root);
    host.add_child(&viewport);
    let nodes = new_nodes(&root, &Found::in_scene(&root), refilled);
    viewport.free();

    let before = FileAccess::get_file_as_string(file);
    let after = GString::from(&with_nodes(&before.to_string(), &nodes?));
    Some(Edit { file: file.clone(), before, after })
}

/// The nodes that the level under `root` lacks, as the text of a scene file. None if it is to be left alone.
fn new_nodes(root: &Gd<Node>, found: &Found, refilled: &[String]) -> Option<String> {
    let player = found.player.as_ref().filter(|player| !same(player, root))?;
    // With no ground it is the player's own scene, or a menu.
    let fall_line = found.fall_line?;
    if found.manager.is_some() || root.has_node("CheckpointManager") {
        return None;
    }

    let player_path = path_text(root, player);
    let mut links = String::from("\"player\"");
    let mut spawn = String::new();
    if let Some(point) = &found.spawn_point {
        links += ", \"own_spawn_point\"";
        spawn = format!("own_spawn_point = {}\n", path_text(root, point));
    }

    let mut text = format!(
        "[node name=\"CheckpointManager\" type=\"CheckpointManager\" parent=\".\" node_paths=PackedStringArray({links})]\n\
         player = {player_path}\ndetect_deaths = true\n{spawn}fall_limit_enabled = true\nfall_limit_y = {fall_line:.1}\n\n"
    );
    if !found.tracks_root {
        text +=
            "[node name=\"LevelTracker\" type=\"CheckpointTracker\" parent=\".\"]\nscope = 2\n\n";
    }
    if !found.has_refills && !refilled.is_empty() {
        let target = player_path;
        let properties: PackedStringArray = refilled.iter().map(GString::from).collect();
        let properties = godot::global::var_to_str(&properties.to_variant());
        text += &format!(
            "[node name=\"PlayerTracker\" type=\"CheckpointTracker\" parent=\".\"]\ntarget = {target}\nscope = 2\n\n\
             [node name=\"RestTracker\" type=\"CheckpointTracker\" parent=\".\"]\ntarget = {target}\n\
             properties = {properties}\nrestore_to = 2\n\n"
        );
    }
    Some(text)
}

/// The path to `node` from a child of `root`, as a scene file writes it.
fn path_text(root: &Gd<Node>, node: &Gd<Node2D>) -> GString {
    let path = NodePath::from(&format!("../{}", root.get_path_to(node)));
    godot::global::var_to_str(&path.to_variant())
}

/// The text of `scene`, with `nodes` after its own. A scene file lists its nodes first, and then its
/// connections and its editable instances.
fn with_nodes(scene: &str, nodes: &str) -> String {
    let mut lines: Vec<&str> = scene.lines().collect();
    let last_of_nodes = lines.iter().rposition(|line| !may_follow_nodes(line));
    let tail = lines.split_off(last_of_nodes.map_or(0, |index| index + 1));
    let text = format!("{}\n\n{nodes}{}", lines.join("\n"), tail.join("\n").trim());
    format!("{}\n", text.trim_end())
}

fn may_follow_nodes(line: &str) -> bool {
    line.is_empty() || line.starts_with("[connection ") || line.starts_with("[editable ")
}

#[cfg(test)]
mod tests {
    use super::with_nodes;

    #[test]
    fn nodes_go_before_the_connections_whatever_the_line_ends() {
        let scene = "[node a]\ntext = \"\n[connection x]\n\"\n\n[connection b]\n\n[editable c]\n";
        let expected = scene.replace("[connection b]", "[node new]\n\n[connection b]");
        assert_eq!(with_nodes(scene, "[node new]\n\n"), expected);
        assert_eq!(with_nodes(&scene.replace('\n', "\r\n"), "[node new]\n\n"), expected);
        assert_eq!(with_nodes("[node a]", "[node new]\n\n"), "[node a]\n\n[node new]\n");
    }
}
