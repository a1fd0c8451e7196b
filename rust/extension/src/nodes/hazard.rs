//! `CheckpointHazard`.

use godot::classes::notify::CanvasItemNotification as Notification;
use godot::classes::{Area2D, IArea2D};
use godot::prelude::*;

use super::validator::Validator;
use crate::engine::in_editor;
use crate::level::{HazardEffect, Trigger, TriggerArea};

/// An area that kills the player: spikes, lava, a pit.
///
/// It acts for as long as the player overlaps it, on any collision layer and at any speed. Turn off
/// [member Area2D.monitoring], or its shape, to make it harmless.
#[derive(GodotClass)]
#[class(init, tool, base = Area2D)]
pub struct CheckpointHazard {
    /// The name that [signal CheckpointManager.player_died] passes on, such as `lava`. The grace time
    /// after a respawn ignores every cause but `fall`.
    #[var(set, hint = ENUM_SUGGESTION, hint_string = "hit,fall", usage_flags = [DEFAULT])]
    #[init(val = "hit".into())]
    cause: StringName,

    /// Whether it kills the player, or returns it to the last safe ground.
    #[var(set, hint = ENUM, hint_string = "Kill,Safe Ground", usage_flags = [DEFAULT])]
    effect: i64,

    validator: Validator,
    base: Base<Area2D>,
}

#[godot_api]
impl CheckpointHazard {
    /// The player dies.
    #[constant]
    const EFFECT_KILL: i64 = 0;

    /// The player returns to the last safe ground, and nothing rolls back. See
    /// [signal CheckpointManager.player_recovered].
    #[constant]
    const EFFECT_SAFE_GROUND: i64 = 1;

    #[func]
    fn set_cause(&mut self, cause: StringName) {
        if cause.is_empty() {
            let node = self.to_gd().upcast();
            self.validator.refuse(&node, "cause", "empty", "a name such as hit or fall");
            return;
        }
        self.cause = cause;
    }

    #[func]
    fn set_effect(&mut self, effect: i64) {
        let node = self.to_gd().upcast();
        let valid = self.validator.choice(&node, "effect", effect, Self::EFFECT_SAFE_GROUND);
        self.effect = valid.unwrap_or(self.effect);
    }
}

#[godot_dyn]
impl TriggerArea for CheckpointHazard {
    fn trigger(&self) -> Option<Trigger> {
        let kills = self.effect == Self::EFFECT_KILL;
        let effect = if kills { HazardEffect::Kill } else { HazardEffect::SafeGround };
        Some(Trigger::Hazard(effect, self.cause.to_string().into()))
    }
}

#[godot_api]
impl IArea2D for CheckpointHazard {
    fn on_notification(&mut self, what: Notification) {
        if what == Notification::ENTER_TREE && !in_editor() {
            let this = self.to_gd();
            self.validator.print_waiting(&this.clone().upcast());
            crate::session::get().services.areas.add(&this.upcast());
        }
    }

    #[func(gd_self)]
    fn get_configuration_warnings(this: Gd<Self>) -> PackedStringArray {
        super::warnings::of(&this.upcast())
    }
}
