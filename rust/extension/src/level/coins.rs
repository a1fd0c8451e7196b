//! Counting pickups, and a game's own coins.

use std::rc::Weak;

use checkpoints_core::world::NodeStatus;
use checkpoints_core::{Pickup, PlayerId};
use godot::classes::{Area2D, CollisionObject2D};
use godot::prelude::*;

use super::players::Players;
use super::worlds::Worlds;
use super::{Levels, Trigger, token};
use crate::engine::{Held, cast, field, same};
use crate::player::Contact;

/// Counts what a player touches. Every count of a pickup or a coin goes through here.
#[derive(Clone, Copy)]
pub struct Coins<'a> {
    pub players: &'a Players,
    pub worlds: &'a Worlds,
}

impl Coins<'_> {
    /// Reports a touch of `area`, if that is a pickup or a tracked coin.
    pub fn touch(self, player: PlayerId, area: InstanceId) {
        let pickup = if let Some((_, Trigger::Pickup(pickup, _))) = Trigger::with_token(token(area))
        {
            pickup
        } else if let Some(kind) = self.worlds.coin_kind(area) {
            self.worlds.change_each(move |world| world.mark(area, NodeStatus::Touched));
            Pickup { kind, amount: 1, token: Some(token(area)), is_kept: false }
        } else {
            return;
        };
        let pickup = Pickup { is_kept: self.worlds.is_kept(area), ..pickup };
        self.players.report(player, |run| run.collect(player, pickup));
    }

    /// The pickup or coin with this token was counted.
    pub fn collected(self, token: u64) {
        let Some(instance) = InstanceId::try_from_i64(token.cast_signed()) else { return };
        self.worlds.change_each(move |world| world.mark(instance, NodeStatus::Collected));
        if let Some((node, Trigger::Pickup(_, vanish))) = Trigger::with_token(token) {
            vanish(&node);
        }
    }
}

/// Counts a game's own coin on the very signals that the coin acts on, so the two always agree.
pub fn watch_coin(levels: &Weak<Levels>, coin: &Gd<Node>) {
    for signal in ["body_entered", "area_entered"] {
        let levels = levels.clone();
        let held = coin.clone();
        let on_touch = Callable::from_linked_fn("collect", coin, move |arguments| {
            let visitor = arguments.first().and_then(|node| node.try_to::<Gd<Node>>().ok());
            if let (Some(levels), Some(visitor)) = (levels.upgrade(), visitor) {
                on_entered(&levels, &held, &visitor, signal);
            }
        });
        coin.clone().connect(signal, &on_touch);
    }
}

fn on_entered(levels: &Levels, coin: &Gd<Node>, visitor: &Gd<Node>, signal: &str) {
    for level in levels.open() {
        let Some(slot) = level.players.containing(visitor) else { continue };
        // A part of the player, such as its sword, collects only if the game listens to that signal.
        let stands_for =
            |player| same(visitor, &player) || cast::<CollisionObject2D>(&player).is_none();
        if slot.node().is_some_and(stands_for) || has_listener(coin, signal) {
            level.coins().touch(slot.id, coin.instance_id_unchecked());
        }
    }
}

fn has_listener(coin: &Gd<Node>, signal: &str) -> bool {
    let of_game = |info| {
        field::<Callable>(&info, "callable").is_some_and(|callable| !callable.is_rust_callable())
    };
    let connections = coin.alive().map(|coin| coin.get_signal_connection_list(signal));
    connections.is_some_and(|connections| connections.iter_shared().any(of_game))
}

/// Whether the player is in an area whose own signals cannot see it.
pub fn is_unseen(contact: &Contact, player: &Gd<Node2D>) -> bool {
    let layer = cast::<CollisionObject2D>(player).map_or(0, |body| body.get_collision_layer());
    let is_blind = |area: Gd<Area2D>| area.get_collision_mask() & layer == 0;
    !contact.passed && contact.area.alive().is_some_and(is_blind)
}
