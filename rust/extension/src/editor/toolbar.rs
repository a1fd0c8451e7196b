//! The buttons in the 2D view's toolbar.

use godot::classes::{Button, EditorInterface, EditorUndoRedoManager, MenuButton};
use godot::prelude::*;

use super::canvas_tools::Tool;
use super::numbering::{DIRECTIONS, number};
use super::play::play_from;
use super::saves::SavesDialog;
use super::scan::edited_scene;
use super::set_up::SetUpDialog;
use super::table;
use crate::engine::{cast, tree};
use crate::nodes::Checkpoint;

const SET_UP: &str = "Set Up This Level...";
const PLAY_FROM_CLICK: &str = "Play From the Next Click";
const SAVES: &str = "Saves...";

/// The toolbar. Its signals go to methods, because the bindings warn of any closure connected in
/// the editor.
#[derive(GodotClass)]
#[class(no_init, tool, internal, base = HBoxContainer, rename = CheckpointToolbar)]
pub struct Toolbar {
    pub history: Gd<EditorUndoRedoManager>,
    pub tool: Tool,
    menu: Gd<MenuButton>,
    play: Gd<Button>,
    add_torch: Gd<Button>,
    set_up: Gd<SetUpDialog>,
    saves: Gd<SavesDialog>,
}

#[godot_api]
impl Toolbar {
    pub fn new(history: Gd<EditorUndoRedoManager>) -> Gd<Self> {
        let menu = new_menu();
        let mut play = button(
            "Play From Here",
            "Play",
            "Run this scene in debug mode, starting at the selected checkpoint.",
        );
        let mut add_torch = button(
            "Add Torch",
            "Add",
            "Each click stands a checkpoint on the ground. Esc ends it.",
        );
        let set_up = SetUpDialog::new(history.clone());
        let saves = SavesDialog::new();

        let children: [Gd<Node>; 5] = [
            menu.clone().upcast(),
            play.clone().upcast(),
            add_torch.clone().upcast(),
            set_up.clone().upcast(),
            saves.clone().upcast(),
        ];
        let mut this = Gd::from_object(Self {
            history,
            tool: Tool::None,
            menu: menu.clone(),
            play: play.clone(),
            add_torch: add_torch.clone(),
            set_up,
            saves,
        });

        if let Some(mut popup) = menu.get_popup() {
            popup.connect("index_pressed", &this.callable("on_menu"));
        }
        play.connect("pressed", &this.callable("play_from_here"));
        add_torch.set_toggle_mode(true);
        add_torch.connect("toggled", &this.callable("on_add_torch"));

        this.set_name("CheckpointsToolbar");
        for child in &children {
            this.add_child(child);
        }
        this
    }

    /// Shows the buttons that apply to the edited scene and the selection.
    pub fn update(&mut self, is_level: bool) {
        self.play.set_visible(selected_checkpoint().is_some());
        self.add_torch.set_visible(is_level);
        // Esc ends the tool, and the button must follow.
        self.add_torch.set_pressed_no_signal(self.tool == Tool::AddTorch);
    }

    #[func]
    fn on_add_torch(&mut self, is_on: bool) {
        self.tool = if is_on { Tool::AddTorch } else { Tool::None };
    }

    #[func]
    fn on_menu(&mut self, index: i32) {
        let Some(popup) = self.menu.get_popup() else { return };
        let label = popup.get_item_text(index).to_string();
        match &*label {
            SET_UP => SetUpDialog::open(self.set_up.clone()),
            PLAY_FROM_CLICK => self.tool = Tool::PlayFromClick,
            SAVES => SavesDialog::open(self.saves.clone()),
            _ => {
                if let Some((_, direction)) = DIRECTIONS.iter().find(|(own, _)| *own == label)
                    && let Some(root) = edited_scene()
                {
                    number(&root, *direction, &self.history);
                }
            }
        }
    }

    #[func]
    fn play_from_here(&self) {
        if let Some(root) = edited_scene()
            && let Some(checkpoint) = selected_checkpoint()
        {
            play_from(root.get_path_to(&checkpoint).to_variant());
        }
    }
}

/// The Checkpoints menu. [`Toolbar::on_menu`] knows its items by their labels.
fn new_menu() -> Gd<MenuButton> {
    let mut menu = MenuButton::new_alloc();
    menu.set_text("Checkpoints");
    menu.set_flat(false);
    menu.set_theme_type_variation("FlatMenuButton");
    if let Some(mut popup) = menu.get_popup() {
        popup.add_item(SET_UP);
        popup.add_separator();
        for (label, _) in DIRECTIONS {
            popup.add_item(label);
        }
        popup.add_separator();
        popup.add_item(PLAY_FROM_CLICK);
        popup.add_item(SAVES);
    }
    menu
}

fn button(text: &str, icon: &str, tooltip: &str) -> Gd<Button> {
    let mut button = Button::new_alloc();
    button.set_text(text);
    button.set_tooltip_text(tooltip);
    button.set_theme_type_variation("FlatButton");
    button.set_button_icon(table::editor_icon(icon).as_ref());
    button
}

/// The checkpoint that the first selected node is, or is a part of.
fn selected_checkpoint() -> Option<Gd<Checkpoint>> {
    let selected = EditorInterface::singleton().get_selection()?.get_selected_nodes();
    tree::lineage(&selected.front()?).find_map(|node| cast(&node))
}
