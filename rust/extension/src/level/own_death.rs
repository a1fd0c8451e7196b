//! Noticing a game's own way of dying: it puts the player back at the start.

use godot::classes::CharacterBody2D;

use super::player_slot::PlayerSlot;
use crate::engine::cast;

/// Pixels from the start within which a player counts as put there. It may have moved once since.
const REACH: f32 = 16.0;

/// Whether the player has jumped to the start since the last call.
pub fn has_jumped_to_start(slot: &PlayerSlot) -> bool {
    let (Some(player), Some(node), Some(manager)) = (slot.player(), slot.node(), slot.manager())
    else {
        return false;
    };
    let now = node.get_global_position();
    let Some(before) = player.replace_last_position(now) else { return false };

    // How far its own velocity takes it in a tick. A step that this explains is no jump.
    let stride = match cast::<CharacterBody2D>(&node) {
        Some(body) => body.get_velocity().length() * body.get_physics_process_delta_time() as f32,
        None => 0.0,
    };
    if before.distance_to(now) <= REACH * 1.5 + stride {
        return false;
    }

    let starts = match manager.alive().and_then(|manager| manager.own_spawn_point()) {
        Some(spawn) => [Some(spawn), None],
        None => [slot.start.get(), slot.place_in_ready.get()],
    };
    starts.into_iter().flatten().any(|start| start.distance_to(now) <= REACH + stride.min(REACH))
}
