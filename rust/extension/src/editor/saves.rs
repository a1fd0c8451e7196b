//! The Saves dialog: each slot of the game, to look at, to play or to delete.

use checkpoints_core::save::{Save, Slot};
use godot::classes::{ConfirmationDialog, EditorInterface, Os, Time, Tree, TreeItem};
use godot::prelude::*;

use super::{play, table};
use crate::engine::message::warn;
use crate::session;

const COLUMNS: [&str; 6] = ["Slot", "Level", "Checkpoint", "Counts", "Played", "Saved"];
const SHOW: i32 = 0;
const DELETE: i32 = 1;
const PLAY: i32 = 2;

#[derive(GodotClass)]
#[class(no_init, tool, internal, base = AcceptDialog, rename = CheckpointSavesDialog)]
pub struct SavesDialog {
    table: Gd<Tree>,
    question: Gd<ConfirmationDialog>,
    /// The slot that the question is about.
    to_delete: String,
}

#[godot_api]
impl SavesDialog {
    pub fn new() -> Gd<Self> {
        let mut table = table::new(&COLUMNS, &["Level", "Counts", "Saved"]);
        let mut question = ConfirmationDialog::new_alloc();
        question.set_name("CheckpointsDeleteSave");
        question.set_ok_button_text("Delete");
        let mut this = Gd::from_object(Self {
            table: table.clone(),
            question: question.clone(),
            to_delete: String::new(),
        });
        this.set_name("CheckpointsSaves");
        this.set_title("Saves");
        this.set_ok_button_text("Close");
        this.add_child(&table);
        this.add_child(&question);
        question.connect("confirmed", &this.callable("on_delete_confirmed"));
        table.connect_flags("button_clicked", &this.callable("on_button"), table::LATER);
        this
    }

    pub fn open(mut this: Gd<Self>) {
        this.bind_mut().fill();
        let size = Vector2::new(860.0, 280.0) * EditorInterface::singleton().get_editor_scale();
        this.popup_centered_ex().minsize(size.to_vector2i()).done();
    }

    fn fill(&mut self) {
        table::clear(&mut self.table);
        let session = session::with_saves();
        let slots = session.services.game.borrow_mut().slots().list();
        for slot in slots {
            let save = session.services.game.borrow_mut().peek(&slot).ok();
            let can_be_played = save.as_ref().is_some_and(|save| save.last().is_some());
            let Some(mut row) = table::add_row(&mut self.table, &cells(&slot, save)) else {
                continue;
            };
            table::add_button(&mut row, "Folder", "Show in File Manager");
            table::add_button(&mut row, "Remove", "Delete this save and its backup");
            if can_be_played {
                table::add_button(
                    &mut row,
                    "Play",
                    "Play from this save, in debug mode. It stays as it is.",
                );
            }
        }
        if self.table.get_root().is_some_and(|root| root.get_first_child().is_none()) {
            table::add_row(&mut self.table, &[String::new(), "The game has no saves.".into()]);
        }
    }

    #[func]
    fn on_button(&mut self, row: Gd<TreeItem>, _column: i32, button: i32, _mouse: i32) {
        let Ok(slot) = Slot::new(&row.get_text(0).to_string()) else { return };
        let services = &session::with_saves().services;
        match button {
            SHOW => {
                let path = services.game.borrow_mut().slots().path(&slot);
                Os::singleton().shell_show_in_file_manager(&*path.to_string_lossy());
            }
            DELETE => {
                self.to_delete = slot.as_str().into();
                let question =
                    format!("Delete the save \"{}\"? This cannot be undone.", self.to_delete);
                self.question.set_text(&question);
                self.question.popup_centered();
            }
            PLAY => {
                let save = services.game.borrow_mut().peek(&slot);
                match save {
                    Ok(save) => play::play_from_save(&slot, &save),
                    Err(error) => warn(error),
                }
            }
            _ => {}
        }
    }

    #[func]
    fn on_delete_confirmed(&mut self) {
        session::get().services.game.borrow_mut().delete_save(&self.to_delete).unwrap_or_else(warn);
        self.fill();
    }
}

fn cells(slot: &Slot, save: Option<Save>) -> [String; 6] {
    let Some((save, level)) = save.as_ref().and_then(|save| Some((save, save.last()?))) else {
        return [slot.as_str(), "It cannot be loaded.", "", "", "", ""].map(String::from);
    };
    let (progress, seconds) = (&level.progress, save.play_time as u64);
    let counts = progress.counts().into_iter().map(|(kind, banked, _)| format!("{kind}: {banked}"));
    let time = Time::singleton();
    let bias =
        time.get_time_zone_from_system().get("bias").and_then(|bias| bias.try_to::<i64>().ok());
    let local = save.saved_at.saturating_add(bias.unwrap_or(0) * 60);
    [
        slot.as_str().into(),
        level.place.id.rsplit('/').next().unwrap_or_default().into(),
        progress.route().active().map_or("Start", |id| progress.checkpoint_name(id)).into(),
        counts.chain([format!("deaths: {}", save.deaths())]).collect::<Vec<_>>().join(", "),
        format!("{}:{:02}", seconds / 60, seconds % 60),
        time.get_datetime_string_from_unix_time_ex(local).use_space(true).done().to_string(),
    ]
}
