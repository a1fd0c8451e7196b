//! Telling a running game what the designer changes, so that a respawn keeps it.

use godot::classes::EditorInterface;
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use rustc_hash::FxHashMap;

use super::scan::edited_scene;
use crate::engine::plain;
use crate::engine::script::named_with;

/// Each property of the selected nodes, as it was on the last frame. A drag and the inspector both
/// act on those nodes.
#[derive(Default)]
pub struct LiveEdits(FxHashMap<(InstanceId, StringName), Variant>);

impl LiveEdits {
    /// Each change since the last call: the scene's file, a node's path, a property and its value.
    pub fn take(&mut self) -> Vec<VarArray> {
        // What is not selected any more is forgotten.
        let before = std::mem::take(&mut self.0);
        let editor = EditorInterface::singleton();
        if !editor.is_playing_scene() {
            return Vec::new();
        }
        let Some(root) = edited_scene() else { return Vec::new() };
        let Some(selection) = editor.get_selection() else { return Vec::new() };

        let mut edits = Vec::new();
        for node in selection.get_selected_nodes().iter_shared() {
            for name in named_with(&node.get_property_list(), PropertyUsageFlags::STORAGE) {
                let value = node.get(&name);
                let key = (node.instance_id(), name.clone());
                let has_changed = before.get(&key).is_some_and(|before| *before != value);
                // An object cannot be sent to another process.
                if has_changed && plain::to_value(&value).is_ok() {
                    let path = root.get_path_to(&node);
                    edits.push(varray![&root.get_scene_file_path(), &path, &name, &value]);
                }
                self.0.insert(key, value);
            }
        }
        edits
    }
}
