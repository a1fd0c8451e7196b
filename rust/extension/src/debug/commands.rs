//! Debug mode's short cuts. All but [`respawn`] and [`rewind`] do nothing unless debug mode is on.

use checkpoints_core::{Reached, Run};
use godot::prelude::*;

use super::read_again;
use crate::level::{Level, SpawnInfo};

/// Moves the players to `checkpoint` as if they had played up to it. Tells whether it did.
pub fn warp(level: &Level, checkpoint: InstanceId) -> bool {
    let Some(target) = level.checkpoints.touch_of(checkpoint) else { return false };
    warp_along(level, level.checkpoints.warp_order().up_to(&target))
}

/// Warps `steps` checkpoints on, or back. Tells whether it did.
pub fn warp_by(level: &Level, steps: isize) -> bool {
    let order = level.checkpoints.warp_order();
    match level.run.read(|run| order.step(run.progress().route(), steps)) {
        Some(route) => warp_along(level, route),
        None => false,
    }
}

/// Makes `route` the checkpoints that were reached, and moves the players to its end.
fn warp_along(level: &Level, route: Vec<Reached>) -> bool {
    if !level.settings().debug {
        return false;
    }
    level.command(|run| run.warp(route));
    true
}

/// Makes the place where the first player stands the active checkpoint.
pub fn add_temporary(level: &Level) {
    let Some(position) = level.players.slot(0).and_then(|slot| slot.position()) else { return };
    // It takes over the modifiers of the checkpoint that is active until now.
    let modifiers =
        level.checkpoints.active_spawn_info().map(|info| info.modifiers).unwrap_or_default();

    let effects = level.run.change(|run| run.add_temporary(0, position.to_array()));
    if effects.is_empty() {
        return;
    }
    if let Some(id) = level.checkpoints.active_id() {
        // It has no node that could be asked for its spawn.
        level.checkpoints.remember(id, SpawnInfo { modifiers, ..SpawnInfo::at(position) });
        level.command(|_| effects);
    }
}

/// Respawns every player. This needs no debug mode.
pub fn respawn(level: &Level) {
    level.command(Run::respawn_all);
}

/// Rebuilds the level from the files as they are now, and leaves the players where they stand.
pub fn reload_from_disk(level: &Level) {
    let mut positions = Vec::new();
    for slot in level.players.slots().iter() {
        positions.push(slot.position().map(|position| position.to_array()));
    }
    let effects = level.run.change(|run| run.reload_edited(&positions));
    if effects.is_empty() {
        return;
    }

    // What was read from the old files would bring their values back.
    level.lifecycle.root_overrides.take();
    level.run.services.discovery.scenes().forget();
    read_again(&level.scene_file());
    level.command(|_| effects);
}

/// Returns to the commit before the last one, and tells whether there was one. This needs no debug mode.
pub fn rewind(level: &Level) -> bool {
    let Some(effects) = level.run.change(Run::rewind) else { return false };
    level.command(|_| effects);
    true
}
