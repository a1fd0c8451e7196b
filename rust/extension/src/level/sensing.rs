//! Turning what a player touches into reports to the rules.

use checkpoints_core::{Door, Id, Ordering, PlayerId, Run};

use super::checkpoints::Checkpoints;
use super::coins::{self, Coins};
use super::doors::ArrivalState;
use super::player_slot::PlayerSlot;
use super::players::Players;
use super::prompts::{Press, Prompts};
use super::{HazardEffect, RunHandle, Trigger, token};
use crate::player::Contact;

/// The parts of a level that a player's touch can concern.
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

        // Only the first door is taken, but the contacts after it are still reported.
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

    /// Reports one contact. Returns the door, if the contact is with one and the player takes it.
    fn meet(&self, slot: &PlayerSlot, contact: &Contact) -> Option<Door> {
        let player = slot.id;
        let area = contact.area.instance_id_unchecked();
        match Trigger::of(&contact.area) {
            Some(Trigger::Checkpoint(activation)) => {
                let touch = self.checkpoints.touch_in_order(area, self.ordering)?;
                match self.prompts.offer(self.run, &contact.area, activation) {
                    Press::NotNeeded => {
                        self.run.change(|run| run.overlap(player, token(area), touch))
                    }
                    Press::Pressed => self.run.change(|run| run.touch(player, touch)),
                    Press::Awaited => {}
                }
            }
            Some(Trigger::Door(info)) => {
                let is_going_back = self.arrival.is_going_back(&info, &slot.node()?);
                let is_taken = match self.prompts.offer(self.run, &contact.area, info.activation) {
                    Press::Pressed => true,
                    Press::Awaited => false,
                    Press::NotNeeded => {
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
            // A game's own coin is counted on its own signals, unless those cannot see the player.
            None if coins::is_unseen(contact, &slot.node()?) => self.coins.touch(player, area),
            None => {}
        }
        None
    }
}

/// Reports a hazard or a fall. The grace time stops every cause but a fall.
pub fn report_hazard(run: &mut Run, player: PlayerId, effect: HazardEffect, cause: Id) {
    let is_fall = &*cause == "fall";
    if !is_fall && run.in_grace(player) {
        return;
    }
    match effect {
        HazardEffect::Kill if is_fall => run.report_fall(player),
        HazardEffect::Kill => _ = run.report_hit_by(player, cause),
        HazardEffect::SafeGround => run.report_recovery(player, cause),
    }
}
