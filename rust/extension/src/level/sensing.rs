//! One physics tick: what the players touch becomes reports, and the rules settle them.

use checkpoints_core::{Pickup, Run, Seat};
use godot::classes::{Area2D, CollisionObject2D};
use godot::prelude::*;

use super::Level;
use super::lifecycle::Phase;
use super::seats::Chair;
use crate::engine::{Held, cast, field, same, tree};
use crate::nodes::{Checkpoint, CheckpointHazard, CheckpointPickup};
use crate::player::Contact;
use crate::session;
use crate::tracking::World;

impl Level {
    /// Runs after the game's nodes on every physics tick. `delta` is none while the tree is paused.
    pub fn tick(&self, delta: Option<f64>, thorough: bool) {
        if self.phase.get() != Phase::Running || tree::is_doomed(&self.root) {
            return;
        }
        self.find_players(thorough);
        self.refresh();
        self.sync_worlds();
        self.work(true);
        if let Some(delta) = delta.filter(|_| self.has_begun()) {
            self.check_players();
            self.check_agreement();
            for (seat, chair) in self.chairs().iter().enumerate() {
                self.sense(seat, chair, delta);
            }
            self.time_playtest(delta);
            let effects = self.tell(|run| run.tick(delta));
            self.accept(effects, true);
            self.work(true);
            self.players().for_each(|it| it.after_tick());
        }
        self.show_overlay();
    }

    /// Runs after the game's nodes on every drawn frame.
    pub fn before_draw(&self) {
        self.players().for_each(|it| it.before_draw());
    }

    /// Passes on a game's report, unless it comes from an area at the place that the player left.
    pub fn report<R: Default>(&self, seat: Seat, report: impl FnOnce(&mut Run) -> R) -> R {
        let stale = self
            .chair(seat)
            .and_then(|chair| chair.player())
            .is_some_and(|it| it.has_stale_overlaps());
        if stale && session::in_callback() { R::default() } else { self.tell(report) }
    }

    fn sense(&self, seat: Seat, chair: &Chair, delta: f64) {
        let limits = chair.settings.get().fall_limits;
        let Some(sensed) = chair.player().and_then(|player| player.sense(delta, limits)) else {
            return;
        };
        self.tell(|run| run.report_support(seat, sensed.supported));
        if sensed.fell {
            self.tell(|run| run.report_fall(seat));
        }
        let before = chair.touching.take();
        for contact in sensed.contacts {
            if let Some(checkpoint) = cast::<Checkpoint>(&contact.area) {
                self.meet_checkpoint(seat, chair, &checkpoint, &before);
            } else if let Some(hazard) = cast::<CheckpointHazard>(&contact.area) {
                let falls = hazard.bind().is_fall();
                self.tell(
                    |run| if falls { run.report_fall(seat) } else { _ = run.report_hit(seat) },
                );
            } else if let Some(pickup) = cast::<CheckpointPickup>(&contact.area) {
                let pickup = pickup.bind().offer(token(pickup.instance_id()));
                pickup.into_iter().for_each(|pickup| self.tell(|run| run.collect(seat, pickup)));
            } else if is_blind_touch(&contact, chair) {
                self.touch_coin(seat, contact.area.instance_id());
            }
        }
        chair.settling.set(chair.settling.get().saturating_sub(1));
    }

    fn meet_checkpoint(
        &self,
        seat: Seat,
        chair: &Chair,
        it: &Gd<Checkpoint>,
        before: &[InstanceId],
    ) {
        if !it.bind().is_enabled() {
            return;
        }
        chair.touching.borrow_mut().push(it.instance_id());
        if before.contains(&it.instance_id()) {
            return;
        }
        let Some(touch) = self.touch_of(it) else { return };
        self.tell(|run| {
            if chair.settling.get() == 0 || !run.progress().route().has_reached(&touch.id) {
                run.touch(seat, touch);
            }
        });
    }

    fn touch_coin(&self, seat: Seat, coin: InstanceId) {
        if let Some(kind) = self.coin_kind(coin) {
            self.mark_coin(coin, World::mark_touched);
            let pickup = Pickup { kind, amount: 1, token: Some(token(coin)) };
            self.report(seat, |run| run.collect(seat, pickup));
        }
    }

    pub(super) fn take_pickup(&self, token: u64) {
        let Some(instance) = InstanceId::try_from_i64(token.cast_signed()) else { return };
        self.mark_coin(instance, World::mark_collected);
        if let Ok(pickup) = Gd::<CheckpointPickup>::try_from_instance_id(instance) {
            CheckpointPickup::vanish(&pickup);
        }
    }
}

/// Counts a game's own coin on the very signals that the coin acts on, so the two always agree.
pub fn listen_to_coin(coin: &Gd<Node>) {
    for signal in ["body_entered", "area_entered"] {
        let held = coin.clone();
        let on_touch = Callable::from_linked_fn("collect", coin, move |arguments| {
            let visitor = arguments.first().and_then(|node| node.try_to::<Gd<Node>>().ok());
            visitor.iter().for_each(|visitor| on_coin_touched(&held, visitor, signal));
        });
        coin.clone().connect(signal, &on_touch);
    }
}

fn on_coin_touched(coin: &Gd<Node>, visitor: &Gd<Node>, signal: &str) {
    for level in session::levels() {
        let Some(seat) = level.seat_of_player(visitor) else { continue };
        let Some(player) = level.player_node(seat) else {
            continue;
        };
        // A part of the player, such as its sword, collects only a coin that answers to it.
        let stands_for_player =
            same(visitor, &player) || cast::<CollisionObject2D>(&player).is_none();
        if stands_for_player || has_listener(coin, signal) {
            level.touch_coin(seat, coin.instance_id_unchecked());
        }
    }
}

fn has_listener(coin: &Gd<Node>, signal: &str) -> bool {
    let of_game =
        |info| field::<Callable>(&info, "callable").is_some_and(|it| !it.is_rust_callable());
    coin.alive()
        .is_some_and(|coin| coin.get_signal_connection_list(signal).iter_shared().any(of_game))
}

/// Whether the player is in an area whose own signals cannot see it.
fn is_blind_touch(contact: &Contact, chair: &Chair) -> bool {
    let body = chair.player_node().and_then(|node| cast::<CollisionObject2D>(&node));
    let layer = body.map_or(0, |body| body.get_collision_layer());
    let blind = |area: Gd<Area2D>| area.get_collision_mask() & layer == 0;
    !contact.passed && contact.area.alive().is_some_and(blind)
}

fn token(instance: InstanceId) -> u64 {
    instance.to_i64().cast_unsigned()
}
