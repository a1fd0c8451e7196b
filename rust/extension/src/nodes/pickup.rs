//! `CheckpointPickup`.

use checkpoints_core::Pickup;
use godot::classes::notify::CanvasItemNotification as Notification;
use godot::classes::{Area2D, IArea2D};
use godot::prelude::*;

use super::vetting::Vetting;
use crate::engine::{Held, emit, in_editor};
use crate::session;
use crate::tracking::{Source, Stillness};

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
    stillness: Option<Stillness>,
    vetting: Vetting,
    base: Base<Area2D>,
}

#[godot_api]
impl CheckpointPickup {
    /// Emitted when it has been counted, just before it is freed.
    #[signal]
    fn collected();

    #[func]
    fn set_amount(&mut self, amount: i64) {
        self.amount = self.vetting.count(&self.to_gd().upcast(), "amount", amount);
    }

    /// What a touch collects, unless it was collected.
    pub(crate) fn offer(&self, token: u64) -> Option<Pickup> {
        let pickup = || Pickup {
            kind: self.kind.to_string().into(),
            amount: self.amount,
            token: Some(token),
        };
        (!self.collected).then(pickup)
    }

    fn end_stillness(&mut self) {
        if self.stillness.as_ref().is_some_and(Stillness::end) {
            self.base_mut().set_notify_local_transform(false);
        }
    }

    pub(crate) fn vanish(this: &Gd<Self>) {
        this.clone().bind_mut().collected = true;
        emit(this, "collected", &[]);
        if let Some(mut this) = this.alive() {
            this.queue_free();
        }
    }
}

#[godot_api]
impl IArea2D for CheckpointPickup {
    fn on_notification(&mut self, what: Notification) {
        match what {
            Notification::ENTER_TREE if !in_editor() => {
                let this = self.to_gd();
                self.vetting.speak(&this.clone().upcast());
                let stillness = self.stillness.insert(Stillness::default()).clone();
                let _reentrant = self.base_mut();
                session::sensed_areas().add(&this.clone().upcast());
                session::discovery()
                    .register(this.instance_id(), Source::Pickup(this.upcast(), stillness));
            }
            Notification::EXIT_TREE => {
                self.end_stillness();
                session::discovery().unregister(self.base().instance_id());
            }
            Notification::LOCAL_TRANSFORM_CHANGED | Notification::VISIBILITY_CHANGED => {
                self.end_stillness();
            }
            _ => {}
        }
    }

    #[func(gd_self)]
    fn get_configuration_warnings(this: Gd<Self>) -> PackedStringArray {
        super::warnings::of(&this.upcast())
    }
}
