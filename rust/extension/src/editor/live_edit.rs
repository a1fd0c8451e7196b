//! Telling a running game what the designer changes, so that a respawn keeps it.

use godot::classes::EditorInterface;
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use rustc_hash::FxHashMap;

use super::scan::edited_scene;
use crate::engine::plain;
use crate::engine::script::named_with;

/// The selected nodes as they were on the last frame. A drag and the inspector both act on those.
#[derive(Default)]
pub struct LiveEdits(FxHashMap<(InstanceId, StringName), Variant>);

impl LiveEdits {
    /// Each change since the last call: the scene's file, a node's path, a property and its value.
    pub fn take(&mut self) -> Vec<VarArray> {
        let (before, editor, mut edits) =
            (std::mem::take(&mut self.0), EditorInterface::singleton(), Vec::new());
        let Some((root, selection)) =
            edited_scene().zip(editor.get_selection()).filter(|_| editor.is_playing_scene())
        else {
            return edits;
        };
        for node in selection.get_selected_nodes().iter_shared() {
            for name in named_with(&node.get_property_list(), PropertyUsageFlags::STORAGE) {
                let (value, key) = (node.get(&name), (node.instance_id(), name));
                if before.get(&key).is_some_and(|before| *before != value)
                    && plain::to_value(&value).is_ok()
                {
                    edits.push(varray![
                        &root.get_scene_file_path(),
                        &root.get_path_to(&node),
                        &key.1,
                        &value
                    ]);
                }
                self.0.insert(key, value);
            }
        }
        edits
    }
}
