//! The Rollback panel: what the last respawn of a debug run did not set back.

use godot::classes::{Button, EditorUndoRedoManager, Label, Tree};
use godot::prelude::*;

use super::remedies::Miss;
use super::scan::edited_scene;
use super::table;
use super::undo::Action;
use crate::engine::message::warn_about;
use crate::tracking::IGNORE_GROUP;

const COLUMNS: [&str; 5] =
    ["Node", "Property", "At the checkpoint", "After the respawn", "What to do"];
const REMEDY_COLUMN: i32 = 4;

/// The bottom panel, with a row for each miss.
#[derive(GodotClass)]
#[class(no_init, tool, internal, base = VBoxContainer, rename = CheckpointRollbackPanel)]
pub struct RollbackPanel {
    history: Gd<EditorUndoRedoManager>,
    summary: Gd<Label>,
    table: Gd<Tree>,
}

#[godot_api]
impl RollbackPanel {
    pub fn new(history: Gd<EditorUndoRedoManager>) -> Gd<Self> {
        let summary = Label::new_alloc();
        let mut table = table::new(&COLUMNS, &COLUMNS);
        table.set_column_expand_ratio(REMEDY_COLUMN, 4);
        let mut this =
            Gd::from_object(Self { history, summary: summary.clone(), table: table.clone() });

        let buttons = [
            button("Fix", "Do what the selected row says.", &this.callable("fix")),
            button(
                "Ignore",
                "Put the selected row's node in the group checkpoint_ignore.",
                &this.callable("ignore"),
            ),
        ];
        this.set_name("CheckpointsRollback");
        table::lay_out_panel(this.clone().upcast(), summary, &buttons, &table);
        this
    }

    /// `misses` is none until a run of the edited scene has had a respawn.
    pub fn show_misses(&mut self, misses: Option<&VarArray>) {
        self.summary.set_text(summary(misses));
        table::clear(&mut self.table);
        let Some(misses) = misses else { return };
        for miss in misses.iter_shared() {
            if let Ok(miss) = miss.try_to::<VarDictionary>() {
                self.add_row(&Miss::from(&miss));
            }
        }
    }

    fn add_row(&mut self, miss: &Miss) {
        let cells = [
            miss.path.clone(),
            miss.property.clone(),
            miss.show(&miss.expected),
            miss.show(&miss.actual),
            miss.remedy().describe().into(),
        ];
        let Some(mut row) = table::add_row(&mut self.table, &cells) else { return };
        // For `take_selected`.
        row.set_metadata(0, &miss.source.to_variant());
        // A long value is cut off in its cell.
        for (column, text) in (0..).zip(&cells) {
            row.set_tooltip_text(column, text);
        }
    }

    #[func]
    fn fix(&mut self) {
        let Some((root, miss)) = self.take_selected() else { return };
        miss.fix(&root, &self.history);
    }

    #[func]
    fn ignore(&mut self) {
        let Some((root, Miss { path, .. })) = self.take_selected() else { return };
        // An absolute path, such as an autoload's, may name one of the editor's own nodes here.
        match root.get_node_or_null(&path) {
            Some(node) if root.is_ancestor_of(&node) => {
                Action::new(&self.history, &root, "Ignore").add_to_group(&node, IGNORE_GROUP);
            }
            _ => warn_about(
                &root,
                format_args!(
                    "{path} is not under this scene's root. Add it to the group {IGNORE_GROUP} in \
                     its own scene or script."
                ),
            ),
        }
    }

    /// Removes the selected row, and returns the scene's root with the row's miss.
    fn take_selected(&mut self) -> Option<(Gd<Node>, Miss)> {
        let root = edited_scene()?;
        let row = self.table.get_selected()?;
        let miss = Miss::from(&row.get_metadata(0).try_to::<VarDictionary>().ok()?);
        row.free();
        Some((root, miss))
    }
}

fn summary(misses: Option<&VarArray>) -> &'static str {
    match misses {
        None => {
            "Play this scene in debug mode and die. What did not return to the checkpoint appears \
             here."
        }
        Some(misses) if misses.is_empty() => "The last respawn set everything back.",
        Some(_) => "The last respawn did not set these back. Select a row, then Fix or Ignore it.",
    }
}

fn button(text: &str, tooltip: &str, on_pressed: &Callable) -> Gd<Button> {
    let mut button = Button::new_alloc();
    button.set_text(text);
    button.set_tooltip_text(tooltip);
    button.connect("pressed", on_pressed);
    button
}
