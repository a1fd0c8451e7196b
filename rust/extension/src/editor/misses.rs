//! The Rollback panel: what the last respawn of a debug run did not set back.

use godot::classes::{Button, EditorUndoRedoManager, Label, Tree};
use godot::prelude::*;

use super::remedies::Miss;
use super::scan::edited_scene;
use super::table;
use super::undo::Action;
use crate::engine::message::warn_about;
use crate::tracking::IGNORE_GROUP;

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
        let columns = ["Node", "Property", "At the checkpoint", "After the respawn", "What to do"];
        let (summary, table) = (Label::new_alloc(), table::new(&columns, &columns));
        table.clone().set_column_expand_ratio(4, 4);
        let mut this =
            Gd::from_object(Self { history, summary: summary.clone(), table: table.clone() });
        let buttons = [
            ("Fix", "fix", "Do what the selected row says."),
            ("Ignore", "ignore", "Put the selected row's node in the group checkpoint_ignore."),
        ]
        .map(|(text, method, tooltip)| {
            let mut button = Button::new_alloc();
            button.set_text(text);
            button.set_tooltip_text(tooltip);
            button.connect("pressed", &this.callable(method));
            button
        });
        this.set_name("CheckpointsRollback");
        table::lay_out_panel(this.clone().upcast(), summary, &buttons, &table);
        this
    }

    /// `misses` is none until a run of the edited scene has had a respawn.
    pub fn show_misses(&mut self, misses: Option<&VarArray>) {
        self.summary.set_text(match misses {
            None => "Play this scene in debug mode and die. What did not return to the checkpoint appears here.",
            Some(misses) if misses.is_empty() => "The last respawn set everything back.",
            Some(_) => "The last respawn did not set these back. Select a row, then Fix or Ignore it.",
        });
        table::clear(&mut self.table);
        for miss in misses
            .iter()
            .flat_map(|misses| misses.iter_shared())
            .filter_map(|miss| miss.try_to::<VarDictionary>().ok())
        {
            let miss = Miss::from(&miss);
            let cells = [
                miss.path.clone(),
                miss.property.clone(),
                miss.show(&miss.expected),
                miss.show(&miss.actual),
                miss.remedy().describe().into(),
            ];
            if let Some(mut row) = table::add_row(&mut self.table, &cells) {
                row.set_metadata(0, &miss.source.to_variant());
                for (column, text) in (0..).zip(&cells) {
                    row.set_tooltip_text(column, text);
                }
            }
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
        match root.get_node_or_null(&path).filter(|node| root.is_ancestor_of(node)) {
            Some(node) => {
                Action::new(&self.history, &root, "Ignore").add_to_group(&node, IGNORE_GROUP)
            }
            None => warn_about(
                &root,
                format_args!(
                    "{path} is not under this scene's root. Add it to the group {IGNORE_GROUP} in its own scene or script."
                ),
            ),
        }
    }

    /// Removes the selected row, and returns the scene's root with the row's miss.
    fn take_selected(&mut self) -> Option<(Gd<Node>, Miss)> {
        let (root, row) = (edited_scene()?, self.table.get_selected()?);
        let miss = Miss::from(&row.get_metadata(0).try_to::<VarDictionary>().ok()?);
        row.free();
        Some((root, miss))
    }
}
