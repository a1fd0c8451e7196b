//! Set Up's dialog.

use godot::classes::file_access::ModeFlags;
use godot::classes::resource_loader::CacheMode;
use godot::classes::{
    CheckBox, ConfirmationDialog, EditorInterface, EditorUndoRedoManager, FileAccess, Label,
    OptionButton, ResourceLoader, Tree, VBoxContainer,
};
use godot::prelude::*;

use super::found::Found;
use super::{autoloads, folder};
use crate::editor::scan::{edited_scene, property};
use crate::editor::undo::Action;
use crate::engine::message::warn_about;
use crate::engine::settings::{PERSISTENCE, PROGRESS_SCOPE};

/// In the order of the manager's `PROGRESS_` constants.
const KINDS: [&str; 2] = [
    "Levels: each has its own checkpoints",
    "Rooms of one world: one checkpoint, and each room stays as it was left",
];

#[derive(GodotClass)]
#[class(no_init, tool, internal, base = ConfirmationDialog, rename = CheckpointSetUpDialog)]
pub struct SetUpDialog {
    history: Gd<EditorUndoRedoManager>,
    found: Gd<Label>,
    kind: Gd<OptionButton>,
    saves: Gd<CheckBox>,
    autoloads: Gd<Tree>,
    whole_folder: Gd<CheckBox>,
}

#[godot_api]
impl SetUpDialog {
    pub fn new(history: Gd<EditorUndoRedoManager>) -> Gd<Self> {
        let mut dialog = Self {
            history,
            found: Label::new_alloc(),
            kind: OptionButton::new_alloc(),
            saves: CheckBox::new_alloc(),
            autoloads: autoloads::new_table(),
            whole_folder: CheckBox::new_alloc(),
        };
        for kind in KINDS {
            dialog.kind.add_item(kind);
        }
        dialog.saves.set_text("Save at each checkpoint");
        dialog.whole_folder.set_text("Set up the other levels of this folder too");
        dialog.whole_folder.set_tooltip_text(
            "Each .tscn file with a player, ground and no manager, unless it is open.",
        );
        let height = 220.0 * EditorInterface::singleton().get_editor_scale();
        dialog.autoloads.set_custom_minimum_size(Vector2::new(0.0, height));

        let (mut list, mut heading) = (VBoxContainer::new_alloc(), Label::new_alloc());
        heading.set_text("For the whole game");
        heading.set_theme_type_variation("HeaderSmall");
        list.add_child(&dialog.found);
        list.add_child(&dialog.whole_folder);
        list.add_child(&heading);
        list.add_child(&dialog.kind);
        list.add_child(&dialog.saves);
        list.add_child(&dialog.autoloads);

        let mut this = Gd::from_object(dialog);
        this.set_name("CheckpointsSetUp");
        this.set_title("Set Up This Level");
        this.set_ok_button_text("Set Up");
        this.add_child(&list);
        let apply = this.callable("apply");
        this.upcast_mut::<ConfirmationDialog>().connect("confirmed", &apply);
        this
    }

    pub fn open(mut this: Gd<Self>) {
        let Some(root) = edited_scene() else { return };
        this.bind_mut().fill(&root);
        this.reset_size();
        this.popup_centered();
    }

    /// Shows the answers that hold now, so that they are given only once.
    fn fill(&mut self, root: &Gd<Node>) {
        let found = Found::in_scene(root);
        let own = |name: &str| {
            found.manager.as_ref().and_then(|manager| property(manager, name)).unwrap_or(0)
        };
        self.found.set_text(&found.lines(root).join("\n"));
        self.kind.select(i32::from(PROGRESS_SCOPE.unless_set(own("progress_scope")) == 1));
        self.saves.set_pressed(PERSISTENCE.unless_set(own("persistence")) == 1);
        self.whole_folder.set_pressed(false);
        self.whole_folder
            .set_visible(!folder::scenes_beside(&root.get_scene_file_path()).is_empty());
        autoloads::fill(&mut self.autoloads, &found.targets);
    }

    #[func(gd_self)]
    fn apply(this: Gd<Self>) {
        let Some(root) = edited_scene() else { return };
        let mut edits = Vec::new();
        if this.bind().whole_folder.is_pressed() {
            for file in folder::scenes_beside(&root.get_scene_file_path()) {
                edits.extend(folder::edit_of(&file, &mut this.clone().upcast()));
            }
        }
        let dialog = this.bind();
        let mut action = Action::new(&dialog.history, &root, "Set Up This Level");
        Found::in_scene(&root).set_up(&root, &mut action);
        action.set_setting(PROGRESS_SCOPE.name, &dialog.kind.get_selected().to_variant());
        action.set_setting(PERSISTENCE.name, &i64::from(dialog.saves.is_pressed()).to_variant());
        autoloads::apply(&dialog.autoloads, &mut action);
        for folder::Edit { file, before, after } in edits {
            godot_print!("Checkpoints: set up {file}");
            action.call(
                &this.clone().upcast(),
                "replace_text",
                vslice![file, before, after],
                vslice![file, after, before],
            );
        }
    }

    /// Gives a scene file the text `new`, unless it was edited since it had the text `old`.
    #[func(gd_self)]
    fn replace_text(this: Gd<Self>, file: GString, old: GString, new: GString) {
        let is_unchanged = FileAccess::get_file_as_string(&file) == old;
        let Some(mut opened) =
            is_unchanged.then(|| FileAccess::open(&file, ModeFlags::WRITE)).flatten()
        else {
            return warn_about(
                &this,
                format_args!("{file} was edited since, or cannot be written. It is left as it is."),
            );
        };
        opened.store_string(&new);
        opened.close();
        if ResourceLoader::singleton().has_cached(&file) {
            ResourceLoader::singleton().load_ex(&file).cache_mode(CacheMode::REPLACE).done();
        }
    }
}
