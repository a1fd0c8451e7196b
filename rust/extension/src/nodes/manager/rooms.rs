//! `CheckpointManager`'s methods for whole games.

use checkpoints_core::save::{SaveError, Slot};
use checkpoints_core::{Door, Id};
use godot::builtin::AnyDictionary;
use godot::global::Error;
use godot::prelude::*;

use super::CheckpointManager;
use super::saves::error_code;
use crate::debug::PlayFrom;
use crate::engine::files::{load_scene, path_of};
use crate::engine::message::warn;
use crate::engine::{defer, in_editor, plain, tree};
use crate::level::{DoorSource, Services, doors, saves};
use crate::session::{self, warn_once};

#[godot_api(secondary)]
impl CheckpointManager {
    /// Erases `slot`, returns tracked autoloads to their first values, and opens the scene file
    /// `scene`. Managers whose [member save_slot] is `default` use `slot` from now on. A file that cannot
    /// be loaded is set aside, and not erased.
    #[func]
    fn new_game(scene: GString, #[opt(default = "default")] slot: GString) -> Error {
        if !may_change_scene() {
            return Error::ERR_UNAVAILABLE;
        }
        let Some(first) = load_scene(&path_of(&scene)) else {
            warn(format_args!("new_game(): {}", doors::missing_scene(&scene.to_string())));
            return Error::ERR_FILE_NOT_FOUND;
        };
        let session = session::with_saves();
        session.flush();
        match saves::new_game(&session.services, &slot.to_string()) {
            Ok(()) => open(first),
            Err(error) => error_code(&error),
        }
    }

    /// Opens the save in `slot` where it was last saved, inside its main scene if it had one.
    /// Managers whose [member save_slot] is `default` use `slot` from now on. Returns
    /// `ERR_DOES_NOT_EXIST` if there is no save that can be loaded, `ERR_FILE_NOT_FOUND` if its scene is
    /// missing, and `ERR_SCRIPT_FAILED` if its migration has failed.
    #[func]
    fn continue_game(#[opt(default = "default")] slot: GString) -> Error {
        let slot = match slot_to_open(&slot) {
            Ok(slot) => slot,
            Err(code) => return code,
        };
        let session = session::with_saves();
        session.flush();
        session.services.update_slot(&slot, true);
        let scene = session.services.game.borrow_mut().continue_game(&slot);
        match scene {
            // A menu may simply try.
            Err(SaveError::Missing(_)) => Error::ERR_DOES_NOT_EXIST,
            scene => open_saved(scene),
        }
    }

    /// Resumes from the save in `slot`, such as one that [method save_copy] wrote. That stays as it is, and
    /// autosaves go on to the slot in play. Returns what [method continue_game] does.
    #[func]
    fn load_copy(slot: GString) -> Error {
        let slot = match slot_to_open(&slot) {
            Ok(slot) => slot,
            Err(code) => return code,
        };
        let session = session::with_saves();
        session.flush();
        open_saved(resume_copy(&session.services, &slot))
    }

    /// Takes the players to the scene file `scene`, as a [CheckpointDoor] does. They arrive at the
    /// door with the id `door_id`, or with none where that scene puts them.
    #[func(gd_self)]
    fn travel(this: Gd<Self>, scene: GString, #[opt(default = "")] door_id: StringName) {
        if scene.is_empty() {
            return warn_once(&this, doors::missing_scene(""));
        }
        let door = Door {
            scene: path_of(&scene),
            target_door: door_id.to_string().into(),
            wait_time: Door::DEFAULT_WAIT_TIME,
            ..Door::default()
        };
        Self::command(&this, |level, player| {
            level.enter_door(player, door, DoorSource::Call(this.clone().upcast()))
        });
    }

    /// Returns the seconds that this game has been played, over all its levels and launches. Pauses
    /// and menus do not count.
    #[func(gd_self)]
    fn get_play_time(this: Gd<Self>) -> f64 {
        Self::ask(&this, |level, _| level.run.with_game(|game, _| game.play_time()))
    }

    /// Sets what [method list_saves] shows as `info`, such as the name of an area. It must be plain data.
    #[func(gd_self)]
    fn set_save_info(this: Gd<Self>, info: AnyDictionary) {
        match plain::to_value(&info.to_variant()) {
            Ok(info) => Self::command(&this, |level, _| {
                level.run.with_game(|game, id| game.set_info(id, info))
            }),
            Err(error) => warn_once(&this, format_args!("The save info {error}.")),
        }
    }
}

/// Has the level that is starting resume the save that the editor's Saves dialog has named, if any.
pub(super) fn start_from_requested_save() {
    let Some(slot) = PlayFrom::take_slot() else { return };
    if let Err(error) = resume_copy(&session::with_saves().services, &slot) {
        warn(format_args!("Could not continue: {error}"));
    }
}

/// Has the game resume from the save in `slot`, and returns the scene file to open for that.
fn resume_copy(services: &Services, slot: &Slot) -> Result<Id, SaveError> {
    let save = saves::read_copy(services, slot)?;
    services.game.borrow_mut().load_copy(save, slot)
}

/// The slot with this name, or the code that says why no save can be opened from it now.
fn slot_to_open(name: &GString) -> Result<Slot, Error> {
    match Slot::new(&name.to_string()) {
        Ok(slot) if may_change_scene() => Ok(slot),
        Ok(_) => Err(Error::ERR_UNAVAILABLE),
        Err(error) => Err(error_code(&error)),
    }
}

fn may_change_scene() -> bool {
    !in_editor() && godot::init::is_main_thread()
}

/// Opens the scene of a save, or says why there is none.
fn open_saved(scene: Result<Id, SaveError>) -> Error {
    let error = match scene {
        Ok(scene) => return load_scene(&scene).map_or(Error::ERR_CANT_OPEN, open),
        Err(error) => error,
    };
    warn(format_args!("Could not continue: {error}"));
    match error.cause() {
        SaveError::NoScene { .. } => Error::ERR_FILE_NOT_FOUND,
        SaveError::Migration { .. } => Error::ERR_SCRIPT_FAILED,
        _ => Error::ERR_DOES_NOT_EXIST,
    }
}

/// Changes to `scene` at the end of the frame. The engine refuses to take a scene out during a physics
/// callback or while it is being added.
fn open(scene: Gd<PackedScene>) -> Error {
    defer(move || {
        if let Some(mut tree) = tree::get() {
            tree.change_scene_to_packed(&scene);
        }
    });
    Error::OK
}
