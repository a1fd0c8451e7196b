//! `CheckpointManager`'s debug methods.

use godot::prelude::*;

use super::CheckpointManager;
use crate::debug::commands;
use crate::engine::Held;
use crate::level::ManagerNode;
use crate::nodes::Checkpoint;

#[godot_api(secondary)]
impl CheckpointManager {
    /// Returns whether debug mode is on, by [member debug_mode], a `DebugManager` autoload or the
    /// editor's Play From Here. Always `false` in a release export.
    #[func(gd_self)]
    fn is_debug_active(this: Gd<Self>) -> bool {
        this.level_settings().debug || Self::ask(&this, |level, _| level.settings().debug)
    }

    /// In debug mode, returns what the last respawn left different from the checkpoint, though it was
    /// not meant to. Each has `path`, `property`, `expected` and `actual`. The property `exists` stands
    /// for a node that is missing or extra.
    #[func(gd_self)]
    fn get_rollback_misses(this: Gd<Self>) -> Array<VarDictionary> {
        Self::ask(&this, |level, _| match level.run.services.observer.get() {
            Some(observer) => observer.rollback_misses(),
            None => Array::new(),
        })
    }

    /// In debug mode, makes `checkpoint` the active one whatever its order, and moves the player
    /// there. Returns whether it did.
    #[func(gd_self)]
    fn debug_warp(this: Gd<Self>, checkpoint: Option<Gd<Checkpoint>>) -> bool {
        let Some(target) = checkpoint.in_tree() else { return false };
        Self::ask(&this, |level, _| commands::warp(level, target.instance_id()))
    }

    /// In debug mode, warps to the next checkpoint. Returns whether there was one.
    #[func(gd_self)]
    fn debug_warp_next(this: Gd<Self>) -> bool {
        Self::ask(&this, |level, _| commands::warp_by(level, 1))
    }

    /// In debug mode, warps to the previous checkpoint, or from the first to the level's start.
    /// Returns whether it did.
    #[func(gd_self)]
    fn debug_warp_previous(this: Gd<Self>) -> bool {
        Self::ask(&this, |level, _| commands::warp_by(level, -1))
    }
}
