//! Changing the edited scene as one step to undo.

use godot::classes::{EditorUndoRedoManager, ProjectSettings};
use godot::prelude::*;

/// One step of the undo history. Its changes are made when it is dropped.
pub struct Action {
    history: Gd<EditorUndoRedoManager>,
    root: Gd<Node>,
}

impl Action {
    /// Begins a step called `name` in the history of the scene under `root`.
    pub fn new(history: &Gd<EditorUndoRedoManager>, root: &Gd<Node>, name: &str) -> Self {
        let mut history = history.clone();
        history.create_action_ex(name).custom_context(root).done();
        // The project's settings have a history of their own, and one undo must take those back too.
        history.force_fixed_history();
        Self { history, root: root.clone() }
    }

    /// Changes a property of a node of the scene.
    pub fn set(&mut self, node: &Gd<Node>, property: &str, value: impl ToGodot) {
        self.history.add_do_property(node, property, &value.to_variant());
        self.history.add_undo_property(node, property, &node.get(property));
        self.make_editable(node);
    }

    /// Changes a project setting, and writes `project.godot`.
    pub fn set_setting(&mut self, name: &str, value: &Variant) {
        let settings = ProjectSettings::singleton();
        let old = settings.get_setting(name);
        if old == *value {
            return;
        }
        self.history.add_do_method(&settings, "set_setting", vslice![name, *value]);
        self.history.add_do_method(&settings, "save", &[]);
        self.history.add_undo_method(&settings, "set_setting", vslice![name, old]);
        self.history.add_undo_method(&settings, "save", &[]);
    }

    /// Calls a method of `object`, with other arguments to undo it.
    pub fn call(
        &mut self,
        object: &Gd<Object>,
        method: &str,
        to_do: &[Variant],
        to_undo: &[Variant],
    ) {
        self.history.add_do_method(object, method, to_do);
        self.history.add_undo_method(object, method, to_undo);
    }

    /// Adds a node to a group that is saved with the scene.
    pub fn add_to_group(&mut self, node: &Gd<Node>, group: &str) {
        self.history.add_do_method(node, "add_to_group", vslice![group, true]);
        self.history.add_undo_method(node, "remove_from_group", vslice![group]);
        self.make_editable(node);
    }

    /// Adds `node` to `parent` at `index`, of which -1 is the last.
    pub fn add(&mut self, parent: &Gd<Node>, node: &Gd<Node>, index: i32) {
        self.history.add_do_method(parent, "add_child", vslice![*node, true]);
        self.history.add_do_method(parent, "move_child", vslice![*node, index]);
        // A node with no owner is not saved.
        self.history.add_do_property(node, "owner", &self.root.to_variant());
        // The history then frees the node, once the step is undone and cannot be redone.
        self.history.add_do_reference(node);
        self.history.add_undo_method(parent, "remove_child", vslice![*node]);
    }

    /// A change inside an instanced scene is saved only if that instance's children are editable.
    fn make_editable(&mut self, node: &Gd<Node>) {
        let root = &self.root;
        for owner in std::iter::successors(node.get_owner(), |owner| owner.get_owner()) {
            if owner == *root || root.is_editable_instance(&owner) {
                continue;
            }
            self.history.add_do_method(root, "set_editable_instance", vslice![owner, true]);
            self.history.add_undo_method(root, "set_editable_instance", vslice![owner, false]);
        }
    }
}

impl Drop for Action {
    fn drop(&mut self) {
        self.history.commit_action();
    }
}
