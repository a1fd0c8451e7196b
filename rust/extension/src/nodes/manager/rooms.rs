//! `CheckpointManager`'s methods for whole games.

use checkpoints_core::Door;
use checkpoints_core::save::Slot;
use godot::builtin::AnyDictionary;
use godot::global::Error;
use godot::prelude::*;

use super::CheckpointManager;
use super::saves::error_code;
use crate::engine::files::{load_scene, path_of};
use crate::engine::message::warn;
use crate::engine::{defer, in_editor, plain, tree};
use crate::level::{doors, saves};
use crate::session::{self, warn_once};

#[godot_api(secondary)]
impl CheckpointManager {
    /// Erases `slot`, returns tracked autoloads to their first values, and opens the scene file
    /// `scene`. Managers whose [member save_slot] is `default` use `slot` from now on.
    #[func]
    fn new_game(scene: GString, #[opt(default = "default")] slot: GString) -> Error {
        if !may_change_scene() {
            return Error::ERR_UNAVAILABLE;
        }
        let Some(first) = load_scene(&path_of(&scene)) else {
            warn(format_args!("new_game(): {}", doors::missing_scene(&scene.to_string())));
            return Error::ERR_FILE_NOT_FOUND;
        };
        match saves::new_game(&session::get().services, &slot.to_string()) {
            Ok(()) => open(first),
            Err(error) => error_code(&error),
        }
    }

    /// Opens the save in `slot` where it was last saved, inside its main scene if it had one.
    /// Managers whose [member save_slot] is `default` use `slot` from now on. Returns
    /// `ERR_DOES_NOT_EXIST` if there is no save, and `ERR_FILE_NOT_FOUND` if its scene is missing.
    #[func]
    fn continue_game(#[opt(default = "default")] slot: GString) -> Error {
        let slot = match Slot::new(&slot.to_string()) {
            Ok(_) if !may_change_scene() => return Error::ERR_UNAVAILABLE,
            Ok(slot) => slot,
            Err(error) => return error_code(&error),
        };
        let session = session::get();
        session.flush();
        let scene = session.services.game.borrow_mut().continue_game(&slot);
        match scene {
            Ok(scene) => load_scene(&scene).map_or(Error::ERR_CANT_OPEN, open),
            Err(None) => Error::ERR_DOES_NOT_EXIST,
            Err(Some(cause)) => {
                warn(format_args!("Could not continue: {cause}"));
                Error::ERR_FILE_NOT_FOUND
            }
        }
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
        Self::command(&this, |level, player| level.enter_door(player, door, &this));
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

fn may_change_scene() -> bool {
    !in_editor() && godot::init::is_main_thread()
}

/// The engine refuses to take a scene out during a physics callback or while it is being added.
fn open(scene: Gd<PackedScene>) -> Error {
    defer(move || {
        if let Some(mut tree) = tree::get() {
            tree.change_scene_to_packed(&scene);
        }
    });
    Error::OK
}
