//! `CheckpointManager`'s reports, commands, questions and flags.

use checkpoints_core::{Pickup, Run, Seat, State};
use godot::builtin::AnyDictionary;
use godot::prelude::*;

use super::CheckpointManager;
use crate::engine::message::warn_once;
use crate::engine::{Held, in_editor, plain};
use crate::level::Level;
use crate::nodes::Checkpoint;
use crate::nodes::nullable::OrNull;
use crate::session;

#[godot_api(secondary)]
impl CheckpointManager {
    /// Returns the manager of a player, of a node under a player, or of any other node's level.
    /// Returns `null` if there is none.
    #[func]
    fn of(node: Option<Gd<Node>>) -> Option<Gd<CheckpointManager>> {
        session::manager_of(&node.in_tree().filter(|_| !in_editor())?)
    }

    /// Reports a lethal hit, and returns whether it will kill. It will not while the player is
    /// down or protected.
    #[func(gd_self)]
    fn report_hit(this: Gd<Self>) -> bool {
        Self::order(&this, |level, seat| level.report(seat, |run| run.report_hit(seat)))
    }

    /// Reports a fall. The grace time does not stop it. In debug mode it is a respawn and no death.
    #[func(gd_self)]
    fn report_fall(this: Gd<Self>) {
        Self::order(&this, |level, seat| level.report(seat, |run| run.report_fall(seat)));
    }

    /// Kills the player, even in the grace time. [signal player_died] passes `cause` on.
    #[func(gd_self)]
    fn kill(this: Gd<Self>, #[opt(default = "hit")] cause: StringName) {
        let cause = cause.to_string().into();
        Self::order(&this, |level, seat| level.report(seat, |run| run.kill(seat, cause)));
    }

    /// Adds loose pickups on this tick, unless the player dies on it. A [CheckpointPickup], or a coin
    /// with a [member CheckpointTracker.pickup_kind], needs no such call.
    #[func(gd_self)]
    fn collect(
        this: Gd<Self>,
        #[opt(default = 1)] amount: i64,
        #[opt(default = "pickup")] kind: StringName,
    ) {
        if amount < 0 {
            return warn_once(&this, format_args!("collect() was given {amount}. Pass 0 or more."));
        }
        let pickup = Pickup { kind: kind.to_string().into(), amount, token: None };
        Self::order(&this, |level, seat| level.report(seat, |run| run.collect(seat, pickup)));
    }

    /// Respawns the player now: alive or down, paused, or inside a physics callback. The position is
    /// set when this returns. The rollback or reload, and then the signals, follow in the same frame.
    #[func(gd_self)]
    fn respawn_player(this: Gd<Self>) {
        Self::order(&this, |level, seat| level.command(|run| run.respawn(seat)));
    }

    /// Forgets the level's checkpoints, pickups, flags and world, and moves nothing. Permanent flags
    /// and deaths stay.
    #[func(gd_self)]
    fn reset_checkpoint(this: Gd<Self>) {
        Self::order(&this, |level, _| level.command(Run::forget));
    }

    /// Reloads the level and returns everything, tracked autoloads too, to how it was on first entry.
    #[func(gd_self)]
    fn restart_level(this: Gd<Self>) {
        Self::order(&this, |level, _| level.command(Run::restart));
    }

    /// Banks the loose pickups, then forgets the level's checkpoints and world, so that a replay
    /// starts fresh. Permanent flags and deaths stay, and the counts can be read until the replay.
    #[func(gd_self)]
    fn complete_level(this: Gd<Self>) {
        Self::order(&this, |level, _| level.complete());
    }

    /// Returns [constant STATE_FRESH], [constant STATE_SAVED] or [constant STATE_RESPAWNING].
    #[func(gd_self)]
    fn get_state(this: Gd<Self>) -> i64 {
        Self::ask(&this, |level, seat| match level.ask(|run| run.state(seat)) {
            State::Fresh => Self::STATE_FRESH,
            State::Saved => Self::STATE_SAVED,
            State::Respawning => Self::STATE_RESPAWNING,
        })
    }

    /// Returns the active checkpoint, or `null`.
    #[func(gd_self)]
    fn get_active_checkpoint(this: Gd<Self>) -> Option<Gd<Checkpoint>> {
        Self::ask(&this, |level, _| level.checkpoint(&level.active_id()?))
    }

    /// Returns the global position at which the player would respawn now.
    #[func(gd_self)]
    fn get_spawn_position(this: Gd<Self>) -> Vector2 {
        Self::ask(&this, Level::spawn_position)
    }

    /// Returns how often this manager's player has died in this level.
    #[func(gd_self)]
    fn get_death_count(this: Gd<Self>) -> i64 {
        Self::ask(&this, |level, seat| level.ask(|run| run.progress().deaths(seat)))
    }

    /// Returns whether hits are ignored: in the grace time, or during a teleport. A game with health
    /// asks this before it deals damage.
    #[func(gd_self)]
    fn is_protected(this: Gd<Self>) -> bool {
        Self::ask(&this, |level, seat| level.ask(|run| run.is_protected(seat)))
    }

    /// Returns whether a teleport checkpoint is holding the player.
    #[func(gd_self)]
    fn is_teleporting(this: Gd<Self>) -> bool {
        Self::ask(&this, |level, _| level.ask(Run::is_teleporting))
    }

    /// Returns the pickups of `kind` that a death does not take.
    #[func(gd_self)]
    fn get_banked(this: Gd<Self>, #[opt(default = "pickup")] kind: StringName) -> i64 {
        Self::ask(&this, |level, _| level.ask(|run| run.progress().banked(&kind.to_string())))
    }

    /// Returns the pickups of `kind` collected since the checkpoint.
    #[func(gd_self)]
    fn get_loose(this: Gd<Self>, #[opt(default = "pickup")] kind: StringName) -> i64 {
        Self::ask(&this, |level, _| level.ask(|run| run.progress().loose(&kind.to_string())))
    }

    /// Returns a value from the active checkpoint's [member Checkpoint.modifiers], or `default`.
    #[func(gd_self)]
    fn get_modifier(
        this: Gd<Self>,
        name: StringName,
        #[opt(default = OrNull(Variant::nil()))] default: OrNull<Variant>,
    ) -> Variant {
        let modifiers = Self::ask(&this, |level, _| level.active_spot()).map(|it| it.modifiers);
        modifiers.and_then(|it| AnyDictionary::get(&it, &name)).unwrap_or(default.0)
    }

    /// Sets a flag of the level to a copy of `value`, which must be plain data. A respawn returns it
    /// to its value at the checkpoint, unless it is `permanent`.
    #[func(gd_self)]
    fn set_flag(
        this: Gd<Self>,
        name: StringName,
        value: Variant,
        #[opt(default = false)] permanent: bool,
    ) {
        match plain::to_value(&value) {
            Ok(value) => Self::order(&this, |level, _| {
                level.tell(|run| run.set_flag(name.to_string().into(), value, permanent));
            }),
            Err(error) => warn_once(&this, format_args!("The flag \"{name}\" {error}.")),
        }
    }

    /// Returns a copy of a flag's value, or `default` if it is not set.
    #[func(gd_self)]
    fn get_flag(
        this: Gd<Self>,
        name: StringName,
        #[opt(default = OrNull(Variant::nil()))] default: OrNull<Variant>,
    ) -> Variant {
        let flag = |run: &Run| run.progress().flag(&name.to_string()).map(plain::to_variant);
        Self::ask(&this, |level, _| level.ask(flag)).unwrap_or(default.0)
    }
}

impl CheckpointManager {
    /// Asks its level. With none, the answer is that of a level in which nothing has happened.
    pub(super) fn ask<R: Default>(this: &Gd<Self>, question: impl FnOnce(&Level, Seat) -> R) -> R {
        let seat = || session::seat_of(this).or_else(|| session::last_seat_of(this));
        let seat = (!in_editor()).then(seat).flatten();
        seat.map(|(level, seat)| question(&level, seat)).unwrap_or_default()
    }

    /// The same, for what would be lost with no level.
    fn order<R: Default>(this: &Gd<Self>, order: impl FnOnce(&Level, Seat) -> R) -> R {
        if !this.is_node_ready() && !this.is_inside_tree() {
            warn_once(this, "The manager was called before it entered the tree. Add it first.");
        }
        Self::ask(this, |level, seat| {
            let result = order(level, seat);
            level.amend_parked();
            result
        })
    }
}
