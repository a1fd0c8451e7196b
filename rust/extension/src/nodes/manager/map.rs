//! `CheckpointManager`'s methods for a map and a level select.

use checkpoints_core::{Id, LevelRecord};
use godot::prelude::*;

use super::CheckpointManager;
use crate::engine::files::level_name;
use crate::engine::in_editor;
use crate::engine::message::warn;
use crate::level::map::{self, Unknown};
use crate::saves::describe_record;
use crate::session::{self, warn_once};

#[godot_api(secondary)]
impl CheckpointManager {
    /// Returns a dictionary for each reached checkpoint, room by room: `scene` (a file), `id`, `position` (in
    /// that scene) and `rest_point`. Pass the first two to [method travel_to_checkpoint].
    #[func(gd_self)]
    fn get_reached_checkpoints(this: Gd<Self>) -> Array<VarDictionary> {
        let reached = Self::ask(&this, |level, _| {
            map::overview(level, |overview| overview.reached_checkpoints())
        });
        let mut described = Array::new();
        for checkpoint in reached {
            described.push(&vdict! {
                "scene" => &*checkpoint.scene,
                "id" => &*checkpoint.name,
                "position" => Vector2::from_array(checkpoint.position),
                "rest_point" => checkpoint.is_rest_point,
            });
        }
        described
    }

    /// Takes the players to a reached checkpoint, as a door would. It becomes the active one and saves.
    /// Nothing rolls back, and it is no rest. Returns `false` if that checkpoint was not reached, or while the
    /// player is down or held.
    #[func(gd_self)]
    fn travel_to_checkpoint(this: Gd<Self>, scene: GString, id: StringName) -> bool {
        let scene = level_name(&scene);
        Self::command(&this, |level, player| {
            let name = id.to_string().into();
            let answer =
                map::travel_to_checkpoint(level, player, &scene, name, this.clone().upcast());
            answer_or_warn(&this, "travel_to_checkpoint", answer)
        })
    }

    /// Returns the scene files of the rooms that the players have been in, this one included. A death takes
    /// none away.
    #[func(gd_self)]
    fn get_visited_rooms(this: Gd<Self>) -> PackedStringArray {
        let scenes =
            Self::ask(&this, |level, _| map::overview(level, |overview| overview.visited_rooms()));
        scenes.iter().map(|scene| GString::from(&**scene)).collect()
    }

    /// Returns whether a node of the room `scene` is gone at this moment, as a taken pickup or a beaten boss
    /// is. `path` leads from that scene's root. The room need not be loaded, if the node is tracked.
    #[func(gd_self)]
    fn is_gone(this: Gd<Self>, scene: GString, path: NodePath) -> bool {
        let scene = level_name(&scene);
        Self::ask(&this, |level, _| {
            answer_or_warn(&this, "is_gone", map::is_gone(level, &scene, &path.to_string()))
        })
    }

    /// Returns the game seconds since the level was begun or restarted, with deaths and across a relaunch. It
    /// stops when the level is completed. A game of rooms has one clock for all of them.
    #[func(gd_self)]
    fn get_level_time(this: Gd<Self>) -> f64 {
        Self::ask(&this, |level, _| level.run.read(|run| run.progress().level_time()))
    }

    /// Returns the record of a level or a room in the game in play: `times_completed`, `best_time` (0 if there
    /// is none), `best_splits` (by checkpoint id), `deaths` (in all attempts), and the pickups `taken` of its
    /// `total`, both by kind. No replay or restart worsens it, and debug play sets none.
    ///
    /// It works in a menu too. Before any game has begun, it reads the default slot.
    #[func]
    fn get_level_record(scene: GString) -> VarDictionary {
        if in_editor() || !godot::init::is_main_thread() {
            return VarDictionary::new();
        }
        match find_record(&level_name(&scene)) {
            Ok(record) => describe_record(&record),
            Err(unknown) => {
                let text = format!("get_level_record(): {unknown}.");
                if session::get().services.warnings.is_new_in_game(&text) {
                    warn(text);
                }
                VarDictionary::new()
            }
        }
    }
}

fn find_record(scene: &Id) -> Result<LevelRecord, Unknown> {
    let session = session::with_saves();
    match session.newest_level() {
        Some(level) => map::record(&level, scene),
        None => {
            let mut game = session.services.game.borrow_mut();
            game.overview(None, |overview| map::record_in(overview, scene))
        }
    }
}

fn answer_or_warn(
    manager: &Gd<CheckpointManager>,
    method: &str,
    answer: Result<bool, Unknown>,
) -> bool {
    match answer {
        Ok(answer) => answer,
        Err(unknown) => {
            warn_once(manager, format_args!("{method}(): {unknown}."));
            false
        }
    }
}
