//! A manager's properties, as plain values.

use checkpoints_core::{DeathRule, LifeRules, LitMode, Ordering, OwnReload, RespawnMethod, Scope};
use godot::prelude::*;

use super::HazardEffect;
use crate::player::FallLimits;

/// What holds for a whole level, however many managers it has.
#[derive(Clone, Default, PartialEq)]
pub struct LevelSettings {
    pub level_id: StringName,
    pub scope: Scope,
    pub auto_continue: bool,
    pub changes_rooms: bool,
    pub detect_deaths: bool,
    pub death: DeathRule,
    pub ordering: Ordering,
    pub lit_mode: LitMode,
    pub respawn_method: RespawnMethod,
    pub own_reload: OwnReload,
    pub persisted: bool,
    pub save_slot: GString,
    /// Debug mode is on if any manager asks for it.
    pub debug: bool,
    pub debug_overlay: bool,
}

/// What each manager sets for its own player.
#[derive(Clone, Copy, Default)]
pub struct PlayerSettings {
    pub life: LifeRules,
    pub freeze_player: bool,
    pub blink_during_grace: bool,
    pub fall_limits: FallLimits,
    pub fall_effect: HazardEffect,
}

impl LevelSettings {
    /// The slot, if progress is persisted.
    pub fn slot(&self) -> Option<String> {
        self.persisted.then(|| self.save_slot.to_string())
    }

    /// The names of the properties in which `other` differs.
    pub fn differences(&self, other: &Self) -> Vec<&'static str> {
        let differs = [
            ("level_id", self.level_id != other.level_id),
            ("progress_scope", self.scope != other.scope),
            ("auto_continue", self.auto_continue != other.auto_continue),
            ("changes_rooms", self.changes_rooms != other.changes_rooms),
            ("detect_deaths", self.detect_deaths != other.detect_deaths),
            ("death_rolls_back", self.death != other.death),
            ("ordering", self.ordering != other.ordering),
            ("lit_mode", self.lit_mode != other.lit_mode),
            ("respawn_method", self.respawn_method != other.respawn_method),
            ("keep_on_reload", self.own_reload != other.own_reload),
            ("persistence", self.persisted != other.persisted),
            ("save_slot", self.save_slot != other.save_slot),
        ];
        let mut names = Vec::new();
        for (name, is_different) in differs {
            if is_different {
                names.push(name);
            }
        }
        names
    }
}
