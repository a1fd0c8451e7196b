//! The Rollback panel: what the last respawn of a debug run did not set back.

use godot::classes::{Button, EditorUndoRedoManager, Label, Tree};
use godot::prelude::*;

use super::scan::edited_scene;
use super::undo::Action;
use super::{set_up, table};
use crate::debug::WORK;
use crate::engine::field;
use crate::engine::message::warn_about;
use crate::nodes::CheckpointTracker;
use crate::tracking::IGNORE_GROUP;
use crate::tracking::interface::is_interface;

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
        let columns = ["Node", "Property", "At the checkpoint", "After the respawn"];
        let (summary, table) = (Label::new_alloc(), table::new(&columns, &columns));
        let mut this =
            Gd::from_object(Self { history, summary: summary.clone(), table: table.clone() });
        let buttons = [
            ("Track", "track", "Add a tracker for the selected row."),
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
            Some(_) => "The last respawn did not set these back. Select a row, then Track or Ignore it.",
        });
        table::clear(&mut self.table);
        for miss in misses
            .iter()
            .flat_map(|misses| misses.iter_shared())
            .filter_map(|miss| miss.try_to::<VarDictionary>().ok())
        {
            let cell = |key| {
                field::<Variant>(&miss, key).map(|value| value.to_string()).unwrap_or_default()
            };
            table::add_row(&mut self.table, &["path", "property", "expected", "actual"].map(cell));
        }
    }

    #[func]
    fn track(&mut self) {
        let Some((root, path, property)) = self.take_selected() else { return };
        if property == WORK {
            return warn_about(
                &root,
                "No tracker mends work in flight. Call hold_checkpoints() before that work, and release_checkpoints() after it.",
            );
        }
        let is_autoload = path.starts_with('/');
        // A node that was spawned in play is tracked through the nearest one above it.
        let mut paths = std::iter::successors(Some(&*path), |path| Some(path.rsplit_once('/')?.0));
        let known = paths.find(|path| is_autoload || root.has_node(*path)).unwrap_or(".");
        let name = format!("{}Tracker", known.rsplit(['/', '.']).next().unwrap_or_default());
        let mut tracker =
            set_up::tracker(&name, &if is_autoload { known.into() } else { format!("../{known}") });
        if known == path
            && property != "exists"
            && property != "time_left"
            && property != "current_animation"
        {
            tracker.set(
                "properties",
                &PackedStringArray::from([GString::from(&property)]).to_variant(),
            );
        }
        // Everything leaves alone what is added to a HUD or freed from it, such as a row's hearts.
        if property == "exists" && root.get_node_or_null(known).as_ref().is_some_and(is_interface) {
            let row = path.rsplit_once('/').map_or(".", |(row, _)| row);
            tracker.set("target", &NodePath::from(&format!("../{row}")).to_variant());
            tracker.set("scope", &CheckpointTracker::SCOPE_CHILDREN.to_variant());
        }
        Action::new(&self.history, &root, "Track").add(&root, &tracker, -1);
    }

    #[func]
    fn ignore(&mut self) {
        let Some((root, path, _)) = self.take_selected() else { return };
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

    /// Removes the selected row, and returns the scene's root with the row's path and property.
    fn take_selected(&mut self) -> Option<(Gd<Node>, String, String)> {
        let (root, row) = (edited_scene()?, self.table.get_selected()?);
        let (path, property) = (row.get_text(0).to_string(), row.get_text(1).to_string());
        row.free();
        Some((root, path, property))
    }
}
