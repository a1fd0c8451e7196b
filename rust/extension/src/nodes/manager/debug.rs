//! `CheckpointManager`'s debug methods.

use godot::prelude::*;

use super::CheckpointManager;
use crate::engine::Held;
use crate::nodes::Checkpoint;

#[godot_api(secondary)]
impl CheckpointManager {
    /// Returns whether debug mode is on, by [member debug_mode], a `DebugManager` autoload or the
    /// editor's Play From Here. Always `false` in a release export.
    #[func(gd_self)]
    fn is_debug_active(this: Gd<Self>) -> bool {
        Self::wants_debug(&this) || Self::ask(&this, |level, _| level.is_debug())
    }

    /// In debug mode, makes `checkpoint` the active one whatever its order, and moves the player
    /// there. Returns whether it did.
    #[func(gd_self)]
    fn debug_warp(this: Gd<Self>, checkpoint: Option<Gd<Checkpoint>>) -> bool {
        checkpoint.in_tree().is_some_and(|it| Self::ask(&this, |level, _| level.warp(&it)))
    }

    /// In debug mode, warps to the next checkpoint. Returns whether there was one.
    #[func(gd_self)]
    fn debug_warp_next(this: Gd<Self>) -> bool {
        Self::ask(&this, |level, _| level.warp_by(1))
    }

    /// In debug mode, warps to the previous checkpoint, or from the first to the level's start.
    /// Returns whether it did.
    #[func(gd_self)]
    fn debug_warp_previous(this: Gd<Self>) -> bool {
        Self::ask(&this, |level, _| level.warp_by(-1))
    }
}
