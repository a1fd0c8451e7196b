//! Turning what a player touches into reports to the rules.

use super::players::PlayerSlot;
use super::{Level, Trigger, coins};

pub fn sense(level: &Level, slot: &PlayerSlot, delta: f64) {
    let (id, limits) = (slot.id, slot.settings.get().fall_limits);
    let Some(sensed) = slot.player().and_then(|player| player.sense(delta, limits)) else { return };
    level.run.change(|run| {
        run.report_support(id, sensed.supported);
        if sensed.fell {
            run.report_fall(id);
        }
    });
    for contact in sensed.contacts {
        let area = contact.area.instance_id_unchecked();
        match Trigger::of(&contact.area) {
            Some(Trigger::Checkpoint) => {
                if let Some(touch) = level.checkpoints.enabled_touch(area) {
                    level.run.change(|run| run.overlap(id, coins::token(area), touch));
                }
            }
            Some(Trigger::Hit) => _ = level.run.change(|run| run.report_hit(id)),
            Some(Trigger::Fall) => level.run.change(|run| run.report_fall(id)),
            Some(Trigger::Pickup(pickup, _)) => level.run.change(|run| run.collect(id, pickup)),
            None if slot.node().is_some_and(|player| coins::is_unseen(&contact, &player)) => {
                coins::touch(level, id, area);
            }
            None => {}
        }
    }
}
