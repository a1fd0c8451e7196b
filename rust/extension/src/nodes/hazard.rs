//! `CheckpointHazard`.

use godot::classes::notify::CanvasItemNotification as Notification;
use godot::classes::{Area2D, IArea2D};
use godot::prelude::*;

use super::validator::Validator;
use crate::engine::in_editor;
use crate::level::{Trigger, TriggerArea};

/// An area that kills the player: spikes, lava, a pit.
///
/// It acts for as long as the player overlaps it, on any collision layer and at any speed. Turn off
/// [member Area2D.monitoring], or its shape, to make it harmless.
#[derive(GodotClass)]
#[class(init, tool, base = Area2D)]
pub struct CheckpointHazard {
    /// `hit`, which the grace time after a respawn ignores, or `fall`, which it does not.
    #[var(set, hint = ENUM, hint_string = "hit,fall", usage_flags = [DEFAULT])]
    #[init(val = "hit".into())]
    cause: StringName,

    validator: Validator,
    base: Base<Area2D>,
}

#[godot_api]
impl CheckpointHazard {
    #[func]
    fn set_cause(&mut self, cause: StringName) {
        let (node, good) = (self.to_gd().upcast(), cause == "hit" || cause == "fall");
        if let Some(cause) = self.validator.require(&node, good, "cause", cause, "hit or fall") {
            self.cause = cause;
        }
    }
}

#[godot_dyn]
impl TriggerArea for CheckpointHazard {
    fn trigger(&self) -> Option<Trigger> {
        Some(if self.cause == "fall" { Trigger::Fall } else { Trigger::Hit })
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
