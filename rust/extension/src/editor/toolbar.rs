//! The buttons in the 2D view's toolbar.

use godot::classes::{Button, EditorInterface, EditorUndoRedoManager, MenuButton, Os};
use godot::prelude::*;

use super::numbering::{DIRECTIONS, number};
use super::scan::edited_scene;
use crate::debug::PLAY_FROM;
use crate::engine::message::warn_about;
use crate::engine::{cast, tree};
use crate::nodes::Checkpoint;

/// Its signals go to methods, because the bindings warn of any closure connected in the editor.
#[derive(GodotClass)]
#[class(no_init, tool, internal, base = HBoxContainer, rename = CheckpointToolbar)]
pub struct Toolbar {
    history: Gd<EditorUndoRedoManager>,
    play: Gd<Button>,
}

#[godot_api]
impl Toolbar {
    pub fn new(history: Gd<EditorUndoRedoManager>) -> Gd<Self> {
        let (mut menu, mut play) = (MenuButton::new_alloc(), Button::new_alloc());
        let mut this = Gd::from_object(Self { history, play: play.clone() });
        menu.set_text("Checkpoints");
        menu.set_flat(false);
        menu.set_theme_type_variation("FlatMenuButton");
        if let Some(mut popup) = menu.get_popup() {
            for (label, _) in DIRECTIONS {
                popup.add_item(label);
            }
            popup.connect("index_pressed", &this.callable("number_checkpoints"));
        }
        play.set_text("Play From Here");
        play.set_tooltip_text("Run this scene in debug mode, starting at the selected checkpoint.");
        play.set_theme_type_variation("FlatButton");
        let theme = EditorInterface::singleton().get_editor_theme();
        play.set_button_icon(
            theme.and_then(|theme| theme.get_icon("Play", "EditorIcons")).as_ref(),
        );
        play.connect("pressed", &this.callable("play_from_here"));
        this.set_name("CheckpointsToolbar");
        this.add_child(&menu);
        this.add_child(&play);
        this
    }

    pub fn follow_selection(&mut self) {
        self.play.set_visible(selected_checkpoint().is_some());
    }

    #[func]
    fn number_checkpoints(&mut self, choice: u32) {
        if let (Some(&(_, direction)), Some(root)) =
            (DIRECTIONS.get(choice as usize), edited_scene())
        {
            number(&root, direction, &mut self.history);
        }
    }

    /// Takes no `self`: saving before the run shows a progress dialog, which runs frames.
    #[func(gd_self)]
    fn play_from_here(_this: Gd<Self>) {
        let Some((root, checkpoint)) = edited_scene().zip(selected_checkpoint()) else { return };
        let file = root.get_scene_file_path();
        if file.is_empty() {
            return warn_about(&checkpoint, "Save the scene before you play it from here.");
        }
        let os = Os::singleton();
        os.set_environment(PLAY_FROM, &format!("{file}\n{}", root.get_path_to(&checkpoint)));
        EditorInterface::singleton().play_custom_scene(&file);
        os.unset_environment(PLAY_FROM);
    }
}

fn selected_checkpoint() -> Option<Gd<Checkpoint>> {
    let selected = EditorInterface::singleton().get_selection()?.get_selected_nodes();
    tree::lineage(&selected.front()?).find_map(|node| cast(&node))
}
