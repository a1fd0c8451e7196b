//! Debug mode's short cuts. All but [`respawn`] and [`rewind`] do nothing unless debug mode is on.

use checkpoints_core::{Reached, Run};
use godot::prelude::*;

use super::read_again;
use crate::level::{Level, SpawnInfo};

/// Moves the players to `checkpoint` as if they had played up to it. Tells whether it did.
pub fn warp(level: &Level, checkpoint: InstanceId) -> bool {
    let target = level.checkpoints.touch_of(checkpoint);
    warp_along(level, target.map(|target| level.checkpoints.warp_order().up_to(&target)))
}

/// Warps `steps` checkpoints on, or back. Tells whether it did.
pub fn warp_by(level: &Level, steps: isize) -> bool {
    let order = level.checkpoints.warp_order();
    warp_along(level, level.run.read(|run| order.step(run.progress().route(), steps)))
}

fn warp_along(level: &Level, route: Option<Vec<Reached>>) -> bool {
    let Some(route) = route.filter(|_| level.settings().debug) else { return false };
    level.command(|run| run.warp(route));
    true
}

/// Makes the place where the first player stands the active checkpoint.
pub fn add_temporary(level: &Level) {
    let Some(position) = level.players.slot(0).and_then(|slot| slot.position()) else { return };
    let modifiers =
        level.checkpoints.active_spawn_info().map(|info| info.modifiers).unwrap_or_default();
    let effects = level.run.change(|run| run.add_temporary(0, position.to_array()));
    if let Some(id) = level.checkpoints.active_id().filter(|_| !effects.is_empty()) {
        level.checkpoints.remember(id, SpawnInfo { modifiers, ..SpawnInfo::at(position) });
        level.command(|_| effects);
    }
}

pub fn respawn(level: &Level) {
    level.command(Run::respawn_all);
}

/// Rebuilds the level from the files as they are now, and leaves the players where they stand.
pub fn reload_from_disk(level: &Level) {
    let slots = level.players.slots();
    let positions: Vec<_> = slots.iter().map(|slot| Some(slot.position()?.to_array())).collect();
    let effects = level.run.change(|run| run.reload_edited(&positions));
    if !effects.is_empty() {
        level.lifecycle.root_overrides.take();
        level.run.services.discovery.scenes().forget();
        read_again(&level.scene_file());
        level.command(|_| effects);
    }
}

/// Returns to the commit before the last one, and tells whether there was one. This needs no debug mode.
pub fn rewind(level: &Level) -> bool {
    let Some(effects) = level.run.change(Run::rewind) else { return false };
    level.command(|_| effects);
    true
}
