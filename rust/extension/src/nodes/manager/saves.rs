//! `CheckpointManager`'s save methods.

use checkpoints_core::save::{Save, SaveError, Slot};
use godot::global::Error;
use godot::prelude::*;

use super::CheckpointManager;
use crate::engine::message::{warn, warn_about};
use crate::engine::plain;
use crate::level::saves;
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
        peek(&slot).is_some()
    }

    /// Returns a dictionary for each save, newest first, with what a load menu shows: `slot`, `level`
    /// (a scene path), `level_id`, `checkpoint` (an id, or empty), `saved_at` (Unix time), `deaths`
    /// (in all levels), `completed`, `play_time` (seconds) and `info` (see [method set_save_info]).
    #[func]
    fn list_saves() -> Array<VarDictionary> {
        let session = session::get();
        let mut game = session.services.game.borrow_mut();
        let slots = game.slots().list();
        let mut saves: Vec<_> =
            slots.iter().filter_map(|slot| Some((slot, game.peek(slot)?))).collect();
        saves.sort_by_key(|(_, save)| std::cmp::Reverse(save.saved_at));
        saves.iter().map(|(slot, save)| summary(slot, save)).collect()
    }

    /// Deletes a save and its backup, and drops that slot's progress in memory too.
    #[func]
    fn delete_save(#[opt(default = "default")] slot: GString) -> Error {
        let deleted = saves::delete(&session::get().services, &slot.to_string());
        deleted.map_or_else(|error| error_code(&error), |()| Error::OK)
    }

    /// Returns the scene file of the level that was entered last, or an empty string. Change to
    /// that scene to continue the game.
    #[func]
    fn get_saved_level(#[opt(default = "default")] slot: GString) -> GString {
        let save = peek(&slot);
        save.as_ref().and_then(Save::last).map_or("", |level| &level.place.scene).into()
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
        let mut save = match Save::decode(text.to_utf8_buffer().as_slice()) {
            Ok(save) => Some(save),
            Err(cause) => {
                let message = format!("the imported text: {cause}");
                warn_about(&this, format_args!("Could not load: {message}"));
                this.signals().load_failed().emit(&message);
                return Error::ERR_PARSE_ERROR;
            }
        };
        let imported = Self::ask(&this, |level, _| {
            let save = save.take_if(|_| !level.phase.is_closed())?;
            Some(saves::import(level, save))
        });
        if let Some(save) = save {
            session::get().services.game.borrow_mut().import_later(save);
        }
        imported.unwrap_or(Error::OK)
    }
}

/// Prints why a slot could not be used, and returns the engine's code for that.
pub(super) fn error_code(error: &SaveError) -> Error {
    warn(error);
    match error {
        SaveError::BadSlot(_) | SaveError::OtherCase(..) => Error::ERR_INVALID_PARAMETER,
        _ => Error::ERR_FILE_CANT_WRITE,
    }
}

fn peek(slot: &GString) -> Option<Save> {
    let slot = Slot::new(&slot.to_string()).map_err(warn).ok()?;
    session::get().services.game.borrow_mut().peek(&slot)
}

fn summary(slot: &Slot, save: &Save) -> VarDictionary {
    let level = save.last().cloned().unwrap_or_default();
    vdict! {
        "slot" => slot.as_str(),
        "level" => &*level.place.scene,
        "level_id" => &*level.place.id,
        "checkpoint" => level.progress.route().active().map_or("", |id| level.progress.checkpoint_name(id)),
        "saved_at" => save.saved_at,
        "play_time" => save.play_time,
        "info" => &save.info.as_ref().map_or_else(|| VarDictionary::new().to_variant(), plain::to_variant),
        "deaths" => save.deaths(),
        "completed" => level.progress.is_completed(),
    }
}
