//! Noticing a game's own way of dying: it puts the player back at the start.

use godot::classes::CharacterBody2D;
use godot::prelude::*;

use super::Level;
use crate::engine::cast;
use crate::player::Context;

/// Pixels from the start within which a player counts as put there. It may have moved once since.
const REACH: f32 = 16.0;

/// Respawns each player who has jumped to the start since the last call.
pub fn check(level: &Level) {
    for slot in level.players.slots() {
        let (Some(player), Some(node), Some(manager)) =
            (slot.player(), slot.node(), slot.manager())
        else {
            continue;
        };
        let Some(spawn) = manager
            .alive()
            .filter(|_| level.settings().detect_deaths)
            .map(|manager| manager.own_spawn_point())
        else {
            continue;
        };
        let now = node.get_global_position();
        let Some(before) = player.replace_last_position(now) else { continue };
        let speed = cast::<CharacterBody2D>(&node).map_or(0.0, |body| {
            body.get_velocity().length() * body.get_physics_process_delta_time() as f32
        });
        let has_jumped = before.distance_to(now) > REACH * 1.5 + speed;
        let is_start = |start: Vector2| start.distance_to(now) <= REACH + speed.min(REACH);
        let is_at_start = match spawn {
            Some(spawn) => is_start(spawn),
            None => {
                [slot.start.get(), slot.place_in_ready.get()].into_iter().flatten().any(is_start)
            }
        };
        if has_jumped && is_at_start {
            level.accept(level.run.change(|run| run.died_by_game(slot.id)), Context::Safe);
        }
    }
}
