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
    watched: Vec<Watched>,
    /// The index in `watched` of the node that was compared last.
    turn: usize,
}

struct Watched {
    node: Gd<Node>,
    fingerprint: Option<u32>,
}

#[godot_api]
impl ChangeWatcher {
    #[func]
    fn on_edit(&self) {
        self.changed.set(true);
    }

    #[func]
    fn on_node_changed(&self, node: Gd<Node>) {
        // The tree signals the editor's own nodes too.
        if node.is_part_of_edited_scene() {
            self.on_edit();
        }
    }

    /// Connects every signal that tells of an edit.
    pub fn connect(this: &Gd<Self>, plugin: &mut Gd<EditorPlugin>) {
        let on_edit = this.callable("on_edit");
        plugin.connect("scene_changed", &on_edit.unbind(1));
        ProjectSettings::singleton().connect("settings_changed", &on_edit);
        if let Some(mut history) = plugin.get_undo_redo() {
            history.connect("history_changed", &on_edit);
            history.connect("version_changed", &on_edit);
        }

        let on_node_changed = this.callable("on_node_changed");
        for signal in
            ["node_added", "node_removed", "node_renamed", "node_configuration_warning_changed"]
        {
            plugin.get_tree().connect(signal, &on_node_changed);
        }
    }

    /// Takes the scene as it is now for unchanged, and watches `nodes` from here on.
    pub fn watch(&mut self, nodes: &[Gd<Node>]) {
        self.watched.clear();
        for node in nodes {
            self.watched.push(Watched { node: node.clone(), fingerprint: fingerprint(node) });
        }
        self.changed.set(false);
    }

    /// Whether the scene has changed since [`Self::watch`]. Call it once in a frame.
    pub fn has_changed(&mut self) -> bool {
        self.turn = (self.turn + 1) % self.watched.len().max(1);
        if self.changed.get() {
            return true;
        }
        let Some(watched) = self.watched.get(self.turn) else { return false };
        fingerprint(&watched.node) != watched.fingerprint
    }
}

/// A hash of a node's place and, if it is one of ours, its settings. None if it has left the tree.
fn fingerprint(node: &Gd<Node>) -> Option<u32> {
    let node = node.in_tree()?;
    let mut values = varray![&node.get("global_transform")];
    if node.get_class().begins_with("Checkpoint") {
        let class = StringName::from(&node.get_class());
        let settings =
            ClassDb::singleton().class_get_property_list_ex(&class).no_inheritance(true).done();
        for info in settings.iter_shared() {
            values.push(&node.get(&field::<StringName>(&info, "name")?));
        }
    }
    Some(values.hash_u32())
}
