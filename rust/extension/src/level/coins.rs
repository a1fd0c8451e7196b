//! Counting pickups, and a game's own coins.

use std::rc::Weak;

use checkpoints_core::world::NodeStatus;
use checkpoints_core::{Pickup, PlayerId};
use godot::classes::CollisionObject2D;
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
        let pickup = match Trigger::with_token(token(area)) {
            Some((_, Trigger::Pickup(pickup, _))) => pickup,
            _ => {
                let Some(kind) = self.worlds.coin_kind(area) else { return };
                self.worlds.change_each(move |world| world.mark(area, NodeStatus::Touched));
                Pickup { kind, amount: 1, token: Some(token(area)), is_kept: false }
            }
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

/// Counts `coin` for the player that `visitor` is or belongs to, if there is one.
fn on_entered(levels: &Levels, coin: &Gd<Node>, visitor: &Gd<Node>, signal: &str) {
    for level in levels.open() {
        let Some(slot) = level.players.containing(visitor) else { continue };
        let is_player = slot.node().is_some_and(|player| stands_for(visitor, &player));
        // A part of the player, such as its sword, collects only if the game listens to that signal.
        if is_player || has_listener(coin, signal) {
            level.coins().touch(slot.id, coin.instance_id_unchecked());
        }
    }
}

/// Whether a touch by `part` is one by `player`. A plain `Node2D` touches things only through its parts.
fn stands_for(part: &Gd<Node>, player: &Gd<Node2D>) -> bool {
    same(part, player) || cast::<CollisionObject2D>(player).is_none()
}

/// Whether the game has connected anything to this signal of `coin`.
fn has_listener(coin: &Gd<Node>, signal: &str) -> bool {
    let Some(coin) = coin.alive() else { return false };
    for connection in coin.get_signal_connection_list(signal).iter_shared() {
        // The extension's own handlers are Rust callables.
        if let Some(callable) = field::<Callable>(&connection, "callable")
            && !callable.is_rust_callable()
        {
            return true;
        }
    }
    false
}

/// Whether the player is in an area whose own signals cannot see it.
pub fn is_unseen(contact: &Contact, player: &Gd<Node2D>) -> bool {
    if contact.passed {
        return false;
    }
    let Some(area) = contact.area.alive() else { return false };
    let layer = cast::<CollisionObject2D>(player).map_or(0, |body| body.get_collision_layer());
    area.get_collision_mask() & layer == 0
}
