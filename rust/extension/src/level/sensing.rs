//! Turning what a player touches into reports to the rules.

use checkpoints_core::{Id, PlayerId, Run};

use super::players::PlayerSlot;
use super::{HazardEffect, Level, Trigger, coins, doors};
use crate::player::Contact;

pub fn sense(level: &Level, slot: &PlayerSlot, delta: f64) {
    let (id, settings) = (slot.id, slot.settings.get());
    let Some(player) = slot.player() else { return };
    let Some(sensed) = player.sense(delta, settings.fall_limits) else { return };
    level.run.change(|run| {
        run.report_support(id, sensed.supported);
        if sensed.fell {
            report_hazard(run, id, settings.fall_effect, "fall".into());
        }
    });
    if level.players.is_down(id) {
        return;
    }
    player.follow_ground(sensed.supported, Trigger::is_hazard);
    for contact in &sensed.contacts {
        meet(level, slot, contact);
    }
}

fn meet(level: &Level, slot: &PlayerSlot, contact: &Contact) {
    let (player, area) = (slot.id, contact.area.instance_id_unchecked());
    match Trigger::of(&contact.area) {
        Some(Trigger::Checkpoint(activation)) => {
            let Some(touch) = level.touch_of(area) else { return };
            match level.prompts.offer(&level.run, &contact.area, activation) {
                None => level.run.change(|run| run.overlap(player, coins::token(area), touch)),
                Some(true) => level.run.change(|run| run.touch(player, touch)),
                Some(false) => {}
            }
        }
        Some(Trigger::Door(info)) => {
            let walked_in = || level.run.change(|run| run.overlap_door(player, coins::token(area)));
            if level
                .prompts
                .offer(&level.run, &contact.area, info.activation)
                .unwrap_or_else(walked_in)
            {
                doors::enter(level, player, info.door, &contact.area);
            }
        }
        Some(Trigger::Hazard(effect, cause)) => {
            level.run.change(|run| report_hazard(run, player, effect, cause))
        }
        Some(Trigger::Pickup(pickup, _)) => level.run.change(|run| run.collect(player, pickup)),
        None if slot.node().is_some_and(|node| coins::is_unseen(contact, &node)) => {
            coins::touch(level, player, area)
        }
        None => {}
    }
}

/// The grace time stops every cause but a fall.
pub fn report_hazard(run: &mut Run, player: PlayerId, effect: HazardEffect, cause: Id) {
    match (effect, &*cause == "fall") {
        (HazardEffect::Kill, true) => run.report_fall(player),
        (_, false) if run.in_grace(player) => {}
        (HazardEffect::Kill, false) => _ = run.report_hit_by(player, cause),
        (HazardEffect::SafeGround, _) => run.report_recovery(player, cause),
    }
}
