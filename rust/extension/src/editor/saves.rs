//! The Saves dialog: each slot of the game, to look at, to play or to delete.

use checkpoints_core::save::{Save, Slot};
use godot::classes::{ConfirmationDialog, EditorInterface, Os, Time, Tree, TreeItem};
use godot::prelude::*;

use super::{play, table};
use crate::engine::field;
use crate::engine::message::warn;
use crate::session;

const COLUMNS: [&str; 6] = ["Slot", "Level", "Checkpoint", "Counts", "Played", "Saved"];
/// The ids of a row's buttons, which are in the order in which they are added.
const SHOW: i32 = 0;
const DELETE: i32 = 1;
const PLAY: i32 = 2;

/// The dialog, with a row for each slot.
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

    /// Shows the dialog, with the saves as they are on the disk now.
    pub fn open(mut this: Gd<Self>) {
        this.bind_mut().fill();
        let size = Vector2::new(860.0, 280.0) * EditorInterface::singleton().get_editor_scale();
        this.popup_centered_ex().minsize(size.to_vector2i()).done();
    }

    fn fill(&mut self) {
        table::clear(&mut self.table);
        let session = session::with_saves();
        let slots = session.services.game.borrow_mut().slots().list();
        if slots.is_empty() {
            table::add_row(&mut self.table, &[String::new(), "The game has no saves.".into()]);
        }
        for slot in slots {
            let save = session.services.game.borrow_mut().peek(&slot).ok();
            self.add_row(&slot, save.as_ref());
        }
    }

    /// `save` is none if the slot's file cannot be read.
    fn add_row(&mut self, slot: &Slot, save: Option<&Save>) {
        let described = save.and_then(|save| describe(slot, save));
        let can_be_played = described.is_some();
        let cells = described
            .unwrap_or([slot.as_str(), "It cannot be loaded.", "", "", "", ""].map(String::from));

        let Some(mut row) = table::add_row(&mut self.table, &cells) else { return };
        table::add_button(&mut row, "Folder", "Show in File Manager");
        table::add_button(&mut row, "Remove", "Delete this save and its backup");
        if can_be_played {
            let tooltip = "Play from this save, in debug mode. It stays as it is.";
            table::add_button(&mut row, "Play", tooltip);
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

/// A text for each of [`COLUMNS`]. None for a save that has no level to continue in.
fn describe(slot: &Slot, save: &Save) -> Option<[String; 6]> {
    let level = save.last()?;
    let progress = &level.progress;
    let file_name = level.place.id.rsplit('/').next().unwrap_or_default();
    let checkpoint = match progress.route().active() {
        Some(id) => progress.checkpoint_name(id),
        None => "Start",
    };

    let mut counts = Vec::new();
    for (kind, banked, _loose) in progress.counts() {
        counts.push(format!("{kind}: {banked}"));
    }
    counts.push(format!("deaths: {}", save.deaths()));

    let seconds = save.play_time as u64;
    Some([
        slot.as_str().into(),
        file_name.into(),
        checkpoint.into(),
        counts.join(", "),
        format!("{}:{:02}", seconds / 60, seconds % 60),
        local_time(save.saved_at),
    ])
}

/// A Unix time as a date and a time in this computer's zone.
fn local_time(unix_time: i64) -> String {
    let time = Time::singleton();
    let minutes_from_utc: i64 = field(&time.get_time_zone_from_system(), "bias").unwrap_or(0);
    let local = unix_time.saturating_add(minutes_from_utc * 60);
    time.get_datetime_string_from_unix_time_ex(local).use_space(true).done().to_string()
}
