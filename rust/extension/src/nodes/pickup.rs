//! `CheckpointPickup`.

use checkpoints_core::Pickup;
use godot::classes::notify::CanvasItemNotification as Notification;
use godot::classes::{Area2D, IArea2D};
use godot::prelude::*;

use super::reentry::unbound;
use super::validator::Validator;
use crate::engine::{Held, cast, in_editor};
use crate::level::{Trigger, TriggerArea, token};
use crate::session;
use crate::tracking::{Source, Unchanged};

/// A coin, gem or key that counts once.
///
/// The player's touch collects it, and it frees itself. It is loose until the next checkpoint banks
/// it; a death before then takes it from the count and puts it back in the level. It needs no
/// [CheckpointTracker].
#[derive(GodotClass)]
#[class(init, tool, base = Area2D)]
pub struct CheckpointPickup {
    /// What it counts as. See [method CheckpointManager.get_banked].
    #[export]
    #[init(val = Pickup::DEFAULT_KIND.into())]
    kind: StringName,

    /// How many it counts as.
    #[export(range = (0.0, 100.0, 1.0, or_greater))]
    #[var(set)]
    #[init(val = 1)]
    amount: i64,

    collected: bool,
    unchanged: Option<Unchanged>,
    validator: Validator,
    base: Base<Area2D>,
}

#[godot_api]
impl CheckpointPickup {
    /// Emitted when it has been counted, just before it is freed.
    #[signal]
    fn collected();

    #[func]
    fn set_amount(&mut self, amount: i64) {
        self.amount = self.validator.count(&self.to_gd().upcast(), "amount", amount);
    }

    /// It has moved, been shown or hidden, or left the tree. One such change is all that need be heard of.
    fn note_change(&mut self) {
        if self.unchanged.as_ref().is_some_and(Unchanged::end) {
            self.base_mut().set_notify_local_transform(false);
        }
    }

    /// Announces that the pickup `node` was counted, and frees it.
    fn vanish(node: &Gd<Node>) {
        let Some(mut this) = cast::<Self>(node) else { return };
        this.bind_mut().collected = true;
        this.signals().collected().emit();
        if let Some(mut this) = this.alive() {
            this.queue_free();
        }
    }
}

#[godot_dyn]
impl TriggerArea for CheckpointPickup {
    fn trigger(&self) -> Option<Trigger> {
        // It stays in the tree until the end of the frame in which it was counted.
        if self.collected {
            return None;
        }
        let pickup = Pickup {
            kind: self.kind.to_string().into(),
            amount: self.amount,
            token: Some(token(self.base().instance_id())),
            is_kept: false,
        };
        Some(Trigger::Pickup(pickup, Self::vanish))
    }
}

#[godot_api]
impl IArea2D for CheckpointPickup {
    fn on_notification(&mut self, what: Notification) {
        match what {
            Notification::ENTER_TREE if !in_editor() => {
                self.validator.print_waiting(&self.to_gd().upcast());
                let unchanged = Unchanged::new(&self.to_gd().upcast());
                self.unchanged = Some(unchanged.clone());
                unbound(self, |this| {
                    let services = &session::get().services;
                    services.areas.add(&this.clone().upcast());
                    services.discovery.register(
                        this.instance_id(),
                        Source::Pickup(this.clone().upcast(), unchanged),
                    );
                });
            }
            Notification::EXIT_TREE => {
                self.note_change();
                session::get().services.discovery.unregister(self.base().instance_id());
            }
            Notification::LOCAL_TRANSFORM_CHANGED | Notification::VISIBILITY_CHANGED => {
                self.note_change();
            }
            _ => {}
        }
    }

    #[func(gd_self)]
    fn get_configuration_warnings(this: Gd<Self>) -> PackedStringArray {
        super::warnings::of(&this.upcast())
    }
}
