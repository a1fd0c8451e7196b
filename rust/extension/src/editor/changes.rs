//! Noticing that the edited scene has changed, so that an idle editor does no work.

use std::cell::Cell;

use godot::classes::{ClassDb, EditorPlugin, ProjectSettings};
use godot::prelude::*;

use crate::engine::{Held, field};

/// Hears of the designer's edits by signal. A `@tool` script can set a property with no signal, so
/// one watched node a frame is also compared with how it was.
#[derive(GodotClass)]
#[class(init, tool, internal, base = RefCounted, rename = CheckpointChangeWatcher)]
pub struct ChangeWatcher {
    changed: Cell<bool>,
    watched: Vec<(Gd<Node>, Option<u32>)>,
    next: usize,
}

#[godot_api]
impl ChangeWatcher {
    #[func]
    fn on_edit(&self) {
        self.changed.set(true);
    }

    #[func]
    fn on_node_changed(&self, node: Gd<Node>) {
        if node.is_part_of_edited_scene() {
            self.on_edit();
        }
    }

    pub fn connect(this: &Gd<Self>, plugin: &mut Gd<EditorPlugin>) {
        let on_edit = this.callable("on_edit");
        plugin.connect("scene_changed", &on_edit.unbind(1));
        ProjectSettings::singleton().connect("settings_changed", &on_edit);
        if let Some(mut history) = plugin.get_undo_redo() {
            history.connect("history_changed", &on_edit);
            history.connect("version_changed", &on_edit);
        }
        for change in ["added", "removed", "renamed", "configuration_warning_changed"] {
            plugin.get_tree().connect(&format!("node_{change}"), &this.callable("on_node_changed"));
        }
    }

    /// Takes the scene as it is now for unchanged.
    pub fn watch(&mut self, nodes: &[Gd<Node>]) {
        self.watched = nodes.iter().map(|node| (node.clone(), fingerprint(node))).collect();
        self.changed.set(false);
    }

    pub fn has_changed(&mut self) -> bool {
        self.next = (self.next + 1) % self.watched.len().max(1);
        let differs = |(node, before): &(_, _)| fingerprint(node) != *before;
        self.changed.get() || self.watched.get(self.next).is_some_and(differs)
    }
}

/// A hash of a node's place and, if it is one of ours, its settings.
fn fingerprint(node: &Gd<Node>) -> Option<u32> {
    let (node, classes) = (node.in_tree()?, ClassDb::singleton());
    let mut values = varray![&node.get("global_transform")];
    if node.get_class().begins_with("Checkpoint") {
        let class = StringName::from(&node.get_class());
        let settings = classes.class_get_property_list_ex(&class);
        for info in settings.no_inheritance(true).done().iter_shared() {
            values.push(&node.get(&field::<StringName>(&info, "name")?));
        }
    }
    Some(values.hash_u32())
}
