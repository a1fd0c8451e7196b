//! Turning what a player touches into reports to the rules.

use checkpoints_core::{Door, Id, Ordering, PlayerId, Run};

use super::checkpoints::Checkpoints;
use super::coins::{self, Coins};
use super::doors::ArrivalState;
use super::players::{PlayerSlot, Players};
use super::prompts::Prompts;
use super::{HazardEffect, RunHandle, Trigger, token};
use crate::player::Contact;

pub struct Senses<'a> {
    pub run: &'a RunHandle,
    pub players: &'a Players,
    pub checkpoints: &'a Checkpoints,
    pub prompts: &'a Prompts,
    pub arrival: &'a ArrivalState,
    pub coins: Coins<'a>,
    pub ordering: Ordering,
}

impl Senses<'_> {
    /// Reports one player's tick. Returns the door that it takes, if any, and its contact with that.
    pub fn sense(&self, slot: &PlayerSlot, delta: f64) -> Option<(Door, Contact)> {
        let settings = slot.settings.get();
        let player = slot.player()?;
        let sensed = player.sense(delta, settings.fall_limits)?;
        self.run.change(|run| {
            run.report_support(slot.id, sensed.supported);
            if sensed.fell {
                report_hazard(run, slot.id, settings.fall_effect, "fall".into());
            }
        });
        if self.players.is_down(slot.id) {
            return None;
        }
        player.follow_ground(sensed.supported, Trigger::is_hazard);
        let mut taken = None;
        for contact in sensed.contacts {
            if let Some(door) = self.meet(slot, &contact)
                && taken.is_none()
            {
                taken = Some((door, contact));
            }
        }
        taken
    }

    fn meet(&self, slot: &PlayerSlot, contact: &Contact) -> Option<Door> {
        let player = slot.id;
        let area = contact.area.instance_id_unchecked();
        match Trigger::of(&contact.area) {
            Some(Trigger::Checkpoint(activation)) => {
                let touch = self.checkpoints.touch_in_order(area, self.ordering)?;
                match self.prompts.offer(self.run, &contact.area, activation) {
                    None => self.run.change(|run| run.overlap(player, token(area), touch)),
                    Some(true) => self.run.change(|run| run.touch(player, touch)),
                    Some(false) => {}
                }
            }
            Some(Trigger::Door(info)) => {
                let is_going_back = self.arrival.is_going_back(&info, &slot.node()?);
                let is_taken = match self.prompts.offer(self.run, &contact.area, info.activation) {
                    Some(is_pressed) => is_pressed,
                    None => {
                        self.run.change(|run| run.overlap_door(player, token(area)))
                            || is_going_back
                    }
                };
                return is_taken.then_some(info.door);
            }
            Some(Trigger::Hazard(effect, cause)) => {
                self.run.change(|run| report_hazard(run, player, effect, cause))
            }
            Some(Trigger::Pickup(..)) => self.coins.touch(player, area),
            None if coins::is_unseen(contact, &slot.node()?) => self.coins.touch(player, area),
            None => {}
        }
        None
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
