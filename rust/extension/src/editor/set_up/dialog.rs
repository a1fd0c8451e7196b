//! Set Up's dialog.

use checkpoints_core::Scope;
use godot::classes::control::SizeFlags;
use godot::classes::file_access::ModeFlags;
use godot::classes::resource_loader::CacheMode;
use godot::classes::{
    CheckBox, ConfirmationDialog, EditorInterface, EditorUndoRedoManager, FileAccess,
    HBoxContainer, Label, LineEdit, OptionButton, ResourceLoader, Tree, VBoxContainer,
};
use godot::prelude::*;

use super::found::Found;
use super::kind::GameKind;
use super::{autoloads, folder, refills};
use crate::editor::scan::edited_scene;
use crate::editor::undo::Action;
use crate::engine::message::warn_about;
use crate::engine::settings::{DEATH_ROLLS_BACK, PERSISTENCE, PROGRESS_SCOPE};

#[derive(GodotClass)]
#[class(no_init, tool, internal, base = ConfirmationDialog, rename = CheckpointSetUpDialog)]
pub struct SetUpDialog {
    history: Gd<EditorUndoRedoManager>,
    found: Gd<Label>,
    kind: Gd<OptionButton>,
    /// The row of `refilled`, which is shown only for the kind of game that needs it.
    refilled_row: Gd<HBoxContainer>,
    refilled: Gd<LineEdit>,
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
            refilled_row: HBoxContainer::new_alloc(),
            refilled: LineEdit::new_alloc(),
            saves: CheckBox::new_alloc(),
            autoloads: autoloads::new_table(),
            whole_folder: CheckBox::new_alloc(),
        };
        for kind in GameKind::ALL {
            dialog.kind.add_item(kind.title());
        }

        let mut refilled_title = Label::new_alloc();
        refilled_title.set_text("A rest refills the player's");
        dialog.refilled.set_placeholder("health, is_dead");
        dialog.refilled.set_tooltip_text(
            "The variables that a death uses up. A rest returns them to how the game starts.",
        );
        dialog.refilled.set_h_size_flags(SizeFlags::EXPAND_FILL);
        dialog.refilled_row.add_child(&refilled_title);
        dialog.refilled_row.add_child(&dialog.refilled);

        dialog.saves.set_text("Save at each checkpoint");
        dialog.whole_folder.set_text("Set up the other levels of this folder too");
        dialog.whole_folder.set_tooltip_text(
            "Each .tscn file with a player, ground and no manager, unless it is open.",
        );
        let height = 220.0 * EditorInterface::singleton().get_editor_scale();
        dialog.autoloads.set_custom_minimum_size(Vector2::new(0.0, height));

        let mut list = VBoxContainer::new_alloc();
        let mut heading = Label::new_alloc();
        heading.set_text("For the whole game");
        heading.set_theme_type_variation("HeaderSmall");
        list.add_child(&dialog.found);
        list.add_child(&dialog.whole_folder);
        list.add_child(&heading);
        list.add_child(&dialog.kind);
        list.add_child(&dialog.refilled_row);
        list.add_child(&dialog.saves);
        list.add_child(&dialog.autoloads);

        let mut kind = dialog.kind.clone();
        let mut this = Gd::from_object(dialog);
        kind.connect("item_selected", &this.callable("on_kind_selected"));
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
        self.found.set_text(&found.lines(root).join("\n"));

        let scope = if PROGRESS_SCOPE.unless_set(found.manager_choice("progress_scope")) == 1 {
            Scope::Game
        } else {
            Scope::Level
        };
        self.kind.select(GameKind::of(scope, DEATH_ROLLS_BACK.get()) as i32);
        let suggested = found.player.as_ref().map(refills::suggestion).unwrap_or_default();
        self.refilled.set_text(&suggested.join(", "));
        self.show_refilled_row();
        self.saves.set_pressed(PERSISTENCE.unless_set(found.manager_choice("persistence")) == 1);
        self.whole_folder.set_pressed(false);
        self.whole_folder
            .set_visible(!folder::scenes_beside(&root.get_scene_file_path()).is_empty());
        autoloads::fill(&mut self.autoloads, &found.targets);
    }

    #[func]
    fn on_kind_selected(&mut self, _index: i64) {
        self.show_refilled_row();
    }

    fn show_refilled_row(&mut self) {
        let is_needed = !self.selected_kind().death_rolls_back();
        self.refilled_row.set_visible(is_needed);
    }

    fn selected_kind(&self) -> GameKind {
        let index = usize::try_from(self.kind.get_selected()).unwrap_or_default();
        GameKind::ALL.get(index).copied().unwrap_or(GameKind::Levels)
    }

    fn refilled_variables(&self) -> Vec<String> {
        if self.selected_kind().death_rolls_back() {
            return Vec::new();
        }
        refills::parse(&self.refilled.get_text().to_string())
    }

    #[func(gd_self)]
    fn apply(this: Gd<Self>) {
        let Some(root) = edited_scene() else { return };
        let kind = this.bind().selected_kind();
        let refilled = this.bind().refilled_variables();
        let mut edits = Vec::new();
        if this.bind().whole_folder.is_pressed() {
            for file in folder::scenes_beside(&root.get_scene_file_path()) {
                edits.extend(folder::edit_of(&file, &refilled, &mut this.clone().upcast()));
            }
        }

        let dialog = this.bind();
        let mut action = Action::new(&dialog.history, &root, "Set Up This Level");
        Found::in_scene(&root).set_up(&root, &refilled, &mut action);
        action.set_setting(PROGRESS_SCOPE.name, &kind.progress_scope().to_variant());

        // A game of levels may have turned it off by hand, and no kind stands for that.
        if kind != GameKind::Levels || PROGRESS_SCOPE.get() != kind.progress_scope() {
            action.set_setting(DEATH_ROLLS_BACK.name, &kind.death_rolls_back().to_variant());
        }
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
        // Opening a file to write empties it.
        let opened = if is_unchanged { FileAccess::open(&file, ModeFlags::WRITE) } else { None };
        let Some(mut opened) = opened else {
            return warn_about(
                &this,
                format_args!("{file} was edited since, or cannot be written. It is left as it is."),
            );
        };
        opened.store_string(&new);
        opened.close();
        // The editor would go on using the scene as it had loaded it.
        if ResourceLoader::singleton().has_cached(&file) {
            ResourceLoader::singleton().load_ex(&file).cache_mode(CacheMode::REPLACE).done();
        }
    }
}
