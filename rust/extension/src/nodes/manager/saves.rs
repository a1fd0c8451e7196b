//! `CheckpointManager`'s save methods.

use checkpoints_core::save::{FormatError, Save, SaveError, Slot, Status, Summary};
use godot::global::Error;
use godot::prelude::*;

use super::CheckpointManager;
use crate::engine::files::ProjectFiles;
use crate::engine::message::{warn, warn_about};
use crate::engine::plain;
use crate::level::saves::{self, NotCopied};
use crate::saves::CheckpointSave;
use crate::session;

#[godot_api(secondary)]
impl CheckpointManager {
    /// Writes the save now, and returns `OK` once it is on the disk. Returns `ERR_UNCONFIGURED` in
    /// memory-only mode, `ERR_SKIP` after debug play, and `ERR_FILE_CANT_WRITE` if it failed.
    #[func(gd_self)]
    fn flush_save(this: Gd<Self>) -> Error {
        Self::ask(&this, |level, _| Some(saves::flush(level))).unwrap_or(Error::ERR_UNCONFIGURED)
    }

    /// Returns whether `slot` holds a save that can be loaded.
    #[func]
    fn has_save(#[opt(default = "default")] slot: GString) -> bool {
        summary(&slot).is_some()
    }

    /// Returns [constant SAVE_NONE], [constant SAVE_OK], [constant SAVE_DAMAGED] or [constant SAVE_NEWER].
    #[func]
    fn get_save_status(#[opt(default = "default")] slot: GString) -> i64 {
        match status(&slot) {
            Status::Empty => Self::SAVE_NONE,
            Status::Usable(_) => Self::SAVE_OK,
            Status::Damaged => Self::SAVE_DAMAGED,
            Status::Newer => Self::SAVE_NEWER,
        }
    }

    /// Returns the save in `slot` as it is on the disk, to be read with no level loaded. Returns `null` if
    /// there is none that can be loaded.
    #[func]
    fn open_save(#[opt(default = "default")] slot: GString) -> Option<Gd<CheckpointSave>> {
        let slot = Slot::new(&slot.to_string()).map_err(warn).ok()?;
        let save = session::with_saves().services.game.borrow_mut().peek(&slot).ok()?;
        Some(CheckpointSave::new(save))
    }

    /// Writes the game as it stands to `slot`, as a manual or quick save, and returns `OK` once that is on the
    /// disk. The respawn point and the autosave stay as they are. [method load_copy] resumes from it.
    ///
    /// Returns `ERR_BUSY` while the player is down or held, or checkpoints are held; `ERR_SKIP` after debug
    /// play; `ERR_INVALID_PARAMETER` for the slot in play; and `ERR_FILE_CANT_WRITE` if it failed.
    #[func(gd_self)]
    fn save_copy(this: Gd<Self>, slot: GString) -> Error {
        let slot = match Slot::new(&slot.to_string()) {
            Ok(slot) => slot,
            Err(error) => return error_code(&error),
        };
        match Self::command(&this, |level, player| Some(saves::save_copy(level, player, &slot))) {
            Some(Ok(())) => Error::OK,
            Some(Err(NotCopied::Busy)) | None => Error::ERR_BUSY,
            Some(Err(NotCopied::DebugPlay)) => Error::ERR_SKIP,
            Some(Err(NotCopied::Failed(error))) => error_code(&error),
        }
    }

    /// Copies the save in the slot `from` over that in `to`. Returns `ERR_DOES_NOT_EXIST` if there is none,
    /// and `ERR_INVALID_PARAMETER` if a level of `to` is running.
    #[func]
    fn copy_save(from: GString, to: GString) -> Error {
        match copy(&from, &to) {
            Ok(()) => Error::OK,
            Err(error) => error_code(&error),
        }
    }

    /// Returns a dictionary for each save, newest first, with what a load menu shows: `slot`, `level`
    /// (a scene path), `level_id`, `checkpoint` (an id, or empty), `saved_at` (Unix time), `deaths`
    /// (in all levels), `completed`, `play_time` (seconds) and `info` (see [method set_save_info]).
    #[func]
    fn list_saves() -> Array<VarDictionary> {
        let slots = session::with_saves().services.game.borrow_mut().slots().list();
        let mut saves = Vec::new();
        for slot in &slots {
            if let Some(summary) = summary(&slot.as_str().into()) {
                saves.push((slot, summary));
            }
        }
        saves.sort_by_key(|(_, summary)| std::cmp::Reverse(summary.saved_at));
        saves.iter().map(|(slot, summary)| describe(slot, summary)).collect()
    }

    /// Deletes a save and its backup, and drops that slot's progress in memory too.
    #[func]
    fn delete_save(#[opt(default = "default")] slot: GString) -> Error {
        match saves::delete(&session::with_saves().services, &slot.to_string()) {
            Ok(()) => Error::OK,
            Err(error) => error_code(&error),
        }
    }

    /// Returns the scene file of the level that was entered last, or an empty string. Change to
    /// that scene to continue the game.
    #[func]
    fn get_saved_level(#[opt(default = "default")] slot: GString) -> GString {
        summary(&slot).map(|summary| (&*summary.scene).into()).unwrap_or_default()
    }

    /// Returns the banked progress as text, for a game with a save system of its own. Returns an
    /// empty string outside a level.
    #[func(gd_self)]
    fn export_progress(this: Gd<Self>) -> GString {
        Self::ask(&this, |level, _| level.saver().export()).unwrap_or_default().as_str().into()
    }

    /// Continues from text that [method export_progress] returned. Outside a level, it is kept for
    /// the level's start. A refusal emits [signal load_failed] and changes nothing.
    #[func(gd_self)]
    fn import_progress(this: Gd<Self>, text: GString) -> Error {
        let save = match decode(&text) {
            Ok(save) => save,
            Err(cause) => {
                let message = format!("the imported text: {cause}");
                warn_about(&this, format_args!("Could not load: {message}"));
                this.signals().load_failed().emit(&message);
                return Error::ERR_PARSE_ERROR;
            }
        };

        // An open level takes the save. With none, it is still here afterwards, and waits for the next.
        let mut waiting = Some(save);
        let imported = Self::ask(&this, |level, _| {
            if level.phase.is_closed() {
                return None;
            }
            Some(saves::import(level, waiting.take()?))
        });
        if let Some(save) = waiting {
            session::get().services.game.borrow_mut().import_later(save);
        }
        imported.unwrap_or(Error::OK)
    }
}

/// Prints why a slot could not be used, and returns the engine's code for that.
pub(super) fn error_code(error: &SaveError) -> Error {
    warn(error);
    match error {
        SaveError::BadSlot(_) | SaveError::OtherCase(..) | SaveError::InPlay(_) => {
            Error::ERR_INVALID_PARAMETER
        }
        SaveError::Missing(_) => Error::ERR_DOES_NOT_EXIST,
        SaveError::Refused { source, .. } if !matches!(source, FormatError::TooLarge) => {
            Error::ERR_FILE_CORRUPT
        }
        _ => Error::ERR_FILE_CANT_WRITE,
    }
}

fn copy(from: &GString, to: &GString) -> Result<(), SaveError> {
    let from = Slot::new(&from.to_string())?;
    let to = Slot::new(&to.to_string())?;
    let session = session::with_saves();
    // The copy is made from the disk, so all that waits is written first.
    session.flush();
    saves::copy(&session.services, &from, &to)
}

/// The save in `text`, brought up to date, or why it is refused.
fn decode(text: &GString) -> Result<Save, String> {
    let save = Save::decode(text.to_utf8_buffer().as_slice()).map_err(|cause| cause.to_string())?;
    session::with_saves().services.update_save(save)
}

fn status(slot: &GString) -> Status {
    match Slot::new(&slot.to_string()) {
        Ok(slot) => session::with_saves().services.game.borrow_mut().slots().status(&slot),
        Err(error) => {
            warn(error);
            Status::Empty
        }
    }
}

fn summary(slot: &GString) -> Option<Summary> {
    let Status::Usable(mut summary) = status(slot) else { return None };
    summary.follow_moved_scene(&ProjectFiles);
    Some(summary)
}

fn describe(slot: &Slot, summary: &Summary) -> VarDictionary {
    let info = match &summary.info {
        Some(info) => plain::to_variant(info),
        None => VarDictionary::new().to_variant(),
    };
    vdict! {
        "slot" => slot.as_str(),
        "level" => &*summary.scene,
        "level_id" => &*summary.level_id,
        "checkpoint" => &*summary.checkpoint,
        "saved_at" => summary.saved_at,
        "play_time" => summary.play_time,
        "info" => &info,
        "deaths" => summary.deaths,
        "completed" => summary.completed,
    }
}
