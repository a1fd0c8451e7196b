//! `CheckpointManager`'s reports, commands, questions and flags.

use checkpoints_core::{FlagKind, Pickup, PlayerId, Run, State};
use godot::builtin::AnyDictionary;
use godot::prelude::*;

use super::CheckpointManager;
use crate::engine::message::warn;
use crate::engine::{Held, cast, in_editor, plain};
use crate::level::{Level, report_hazard};
use crate::nodes::Checkpoint;
use crate::nodes::nullable::OrNull;
use crate::session::{self, warn_once};

#[godot_api(secondary)]
impl CheckpointManager {
    /// Returns the manager of a player, of a node under a player, or of any other node's level.
    /// Returns `null` if there is none.
    #[func]
    pub fn of(node: Option<Gd<Node>>) -> Option<Gd<CheckpointManager>> {
        if in_editor() {
            return None;
        }
        let node = node.in_tree()?;
        if let Some(manager) = cast(&node) {
            return Some(manager);
        }
        let session = session::get();
        cast(&session.managers.of_node(&session, &node)?)
    }

    /// Reports a lethal hit, and returns whether it will kill. It will not while the player is
    /// down or protected.
    #[func(gd_self)]
    fn report_hit(this: Gd<Self>) -> bool {
        Self::command(&this, |level, player| {
            level.report_harm(player, |run| run.report_hit(player))
        })
    }

    /// Reports a fall. The grace time does not stop it. In debug mode it is a respawn and no death.
    #[func(gd_self)]
    fn report_fall(this: Gd<Self>) {
        Self::command(&this, |level, player| {
            let slot = level.players.slot(player);
            let effect = slot.map(|slot| slot.settings.get().fall_effect).unwrap_or_default();
            level.report_harm(player, |run| report_hazard(run, player, effect, "fall".into()));
        });
    }

    /// Kills the player, even in the grace time. [signal player_died] passes `cause` on.
    #[func(gd_self)]
    fn kill(this: Gd<Self>, #[opt(default = "hit")] cause: StringName) {
        let cause = cause.to_string().into();
        Self::command(&this, |level, player| {
            level.report_harm(player, |run| run.kill(player, cause))
        });
    }

    /// Returns the player to the last place where it stood safely, on this tick. It is no death:
    /// nothing rolls back, and the grace time follows. [signal player_recovered] passes `cause` on.
    #[func(gd_self)]
    fn return_to_safe_ground(this: Gd<Self>, #[opt(default = "hit")] cause: StringName) {
        let cause = cause.to_string().into();
        Self::command(&this, |level, player| {
            level.report_harm(player, |run| run.report_recovery(player, cause))
        });
    }

    /// Ignores hits for `seconds`, as after a respawn. A longer protection is not cut short. `INF` lasts until
    /// `protect(0)` or a death, and does not blink. `protect(0)` ends what this method began, and not the grace
    /// time after a respawn or a door.
    #[func(gd_self)]
    fn protect(this: Gd<Self>, seconds: f64) {
        if seconds.is_nan() || seconds < 0.0 {
            return warn_once(
                &this,
                format_args!("protect() was given {seconds}. Pass 0 or more."),
            );
        }
        Self::command(&this, |level, player| level.command(|run| run.protect(player, seconds)));
    }

    /// Makes the place where the player stands the active checkpoint, and saves: for a game that
    /// saves anywhere. Returns `false` while the player is down or held.
    #[func(gd_self)]
    fn checkpoint_here(this: Gd<Self>) -> bool {
        Self::command(&this, |level, player| {
            let Some(place) = level.players.slot(player).and_then(|slot| slot.position()) else {
                return false;
            };
            let effects = level.run.change(|run| run.checkpoint_at(player, place.to_array()));
            let Some(effects) = effects else { return false };
            level.command(|_| effects);
            true
        })
    }

    /// Keeps checkpoints from being taken, as during a dialogue or a cutscene. One that is touched or
    /// asked for meanwhile is taken by [method release_checkpoints]. Holds are counted. A respawn or a
    /// new level ends them all.
    #[func(gd_self)]
    fn hold_checkpoints(this: Gd<Self>) {
        Self::command(&this, |level, _| level.hold_checkpoints());
    }

    /// Ends one [method hold_checkpoints]. After the last, the checkpoints that have waited are reached,
    /// with the world as it stands at the end of this frame.
    #[func(gd_self)]
    fn release_checkpoints(this: Gd<Self>) {
        Self::command(&this, |level, _| {
            if !level.release_checkpoints() {
                warn_once(
                    &this,
                    "release_checkpoints() was called with no hold. Call hold_checkpoints() first.",
                );
            }
        });
    }

    /// Returns whether no await, timer or tween has just begun that a door would wait for. A game that
    /// changes the scene itself may `await` [signal settled] first.
    #[func(gd_self)]
    fn is_settled(this: Gd<Self>) -> bool {
        Self::ask(&this, |level, _| Some(level.work().is_settled())).unwrap_or(true)
    }

    /// Returns to the checkpoint before the last one, with the world and the counts as they were
    /// there. It is the way out of a checkpoint that was taken in a hopeless spot. It goes back up to
    /// eight times within one sitting, and returns whether it could.
    #[func(gd_self)]
    fn rewind_checkpoint(this: Gd<Self>) -> bool {
        Self::command(&this, |level, _| crate::debug::commands::rewind(level))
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
        let pickup = Pickup { kind: kind.to_string().into(), amount, token: None, is_kept: false };
        Self::command(&this, |level, player| {
            level.players.report(player, |run| run.collect(player, pickup))
        });
    }

    /// Takes `amount` pickups of `kind` at once, the loose ones first, as a shop does. Returns `false` and takes
    /// none if there are too few. A respawn gives back what was spent since the checkpoint.
    #[func(gd_self)]
    fn spend(this: Gd<Self>, amount: i64, #[opt(default = "pickup")] kind: StringName) -> bool {
        if amount < 0 {
            warn_once(&this, format_args!("spend() was given {amount}. Pass 0 or more."));
            return false;
        }
        Self::command(&this, |level, _| level.spend(kind.to_string().into(), amount))
    }

    /// Respawns the player now: alive or down, paused, or inside a physics callback. The position is
    /// set when this returns. The rollback or reload, and then the signals, follow in the same frame.
    #[func(gd_self)]
    fn respawn_player(this: Gd<Self>) {
        Self::command(&this, |level, player| level.command(|run| run.respawn(player)));
    }

    /// Forgets the level's checkpoints, pickups, flags and world, and moves nothing. Permanent flags
    /// and deaths stay.
    #[func(gd_self)]
    fn reset_checkpoint(this: Gd<Self>) {
        Self::command(&this, |level, _| level.command(Run::forget));
    }

    /// Reloads the level and returns everything, tracked autoloads too, to how it was on first entry.
    #[func(gd_self)]
    fn restart_level(this: Gd<Self>) {
        Self::command(&this, |level, _| level.command(Run::restart));
    }

    /// Banks the loose pickups, then forgets the level's checkpoints and world, so that a replay
    /// starts fresh. Permanent flags and deaths stay, and the counts can be read until the replay.
    #[func(gd_self)]
    fn complete_level(this: Gd<Self>) {
        Self::command(&this, |level, _| level.command(Run::complete));
    }

    /// Makes a section that was added in play one that was never seen before, so that its pickups and
    /// checkpoints count again. Call it when you take a chunk from a pool.
    #[func(gd_self)]
    fn forget(this: Gd<Self>, node: Option<Gd<Node>>) {
        Self::command(&this, |level, _| {
            if let Some(section) = node.in_tree()
                && let Some(root) = level.root.alive()
                && root.is_ancestor_of(&section)
            {
                level.forget(&section);
            } else {
                warn_once(&this, "forget() needs a node that is in the level. Add it first.");
            }
        });
    }

    /// Returns [constant STATE_FRESH], [constant STATE_SAVED] or [constant STATE_RESPAWNING].
    #[func(gd_self)]
    fn get_state(this: Gd<Self>) -> i64 {
        Self::ask(&this, |level, player| match level.run.read(|run| run.state(player)) {
            State::Fresh => Self::STATE_FRESH,
            State::Saved => Self::STATE_SAVED,
            State::Respawning => Self::STATE_RESPAWNING,
        })
    }

    /// Returns the active checkpoint, or `null`.
    #[func(gd_self)]
    fn get_active_checkpoint(this: Gd<Self>) -> Option<Gd<Checkpoint>> {
        Self::ask(&this, |level, _| {
            cast(&level.checkpoints.get(&level.checkpoints.active_id()?)?.node)
        })
    }

    /// Returns the global position at which the player would respawn now.
    #[func(gd_self)]
    fn get_spawn_position(this: Gd<Self>) -> Vector2 {
        Self::ask(&this, |level, player| match level.checkpoints.active_spawn_info() {
            Some(checkpoint) => checkpoint.spawn,
            None => level.players.spawn_position(player),
        })
    }

    /// Returns how often this manager's player has died in this level.
    #[func(gd_self)]
    fn get_death_count(this: Gd<Self>) -> i64 {
        Self::ask(&this, |level, player| level.run.read(|run| run.progress().deaths(player)))
    }

    /// Returns whether hits are ignored: in the grace time, or on the way through a teleport or a door.
    /// A game with health asks this before it deals damage.
    #[func(gd_self)]
    fn is_protected(this: Gd<Self>) -> bool {
        Self::ask(&this, |level, player| level.run.read(|run| run.is_protected(player)))
    }

    /// Returns whether a teleport checkpoint is holding the player.
    #[func(gd_self)]
    fn is_teleporting(this: Gd<Self>) -> bool {
        Self::ask(&this, |level, _| level.run.read(Run::is_teleporting))
    }

    /// Returns the pickups of `kind` that a death does not take.
    #[func(gd_self)]
    fn get_banked(this: Gd<Self>, #[opt(default = "pickup")] kind: StringName) -> i64 {
        Self::ask(&this, |level, _| level.run.read(|run| run.progress().banked(&kind.to_string())))
    }

    /// Returns the pickups of `kind` collected since the checkpoint.
    #[func(gd_self)]
    fn get_loose(this: Gd<Self>, #[opt(default = "pickup")] kind: StringName) -> i64 {
        Self::ask(&this, |level, _| level.run.read(|run| run.progress().loose(&kind.to_string())))
    }

    /// Returns a value from the active checkpoint's [member Checkpoint.modifiers], or `default`.
    #[func(gd_self)]
    fn get_modifier(
        this: Gd<Self>,
        name: StringName,
        #[opt(default = OrNull(Variant::nil()))] default: OrNull<Variant>,
    ) -> Variant {
        match Self::ask(&this, |level, _| level.checkpoints.active_spawn_info()) {
            Some(checkpoint) => {
                AnyDictionary::get(&checkpoint.modifiers, &name).unwrap_or(default.0)
            }
            None => default.0,
        }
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
        let kind = if permanent { FlagKind::Permanent } else { FlagKind::RolledBack };
        match plain::to_value(&value) {
            Ok(value) => Self::command(&this, |level, _| {
                level.run.change(|run| run.set_flag(name.to_string().into(), value, kind));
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
        let name = name.to_string();
        let value = Self::ask(&this, |level, _| {
            level.run.read(|run| run.progress().flag(&name).map(plain::to_variant))
        });
        value.unwrap_or(default.0)
    }
}

impl CheckpointManager {
    /// Asks its level. With none, the answer is that of a level in which nothing has happened.
    pub(super) fn ask<R: Default>(
        this: &Gd<Self>,
        question: impl FnOnce(&Level, PlayerId) -> R,
    ) -> R {
        if in_editor() {
            return R::default();
        }
        if !godot::init::is_main_thread() {
            warn("A CheckpointManager was called from another thread. Use call_deferred().");
            return R::default();
        }

        let session = session::get();
        let node = this.clone().upcast::<Node>();
        let mut assignment = session.managers.level_of(&session, &node);

        // Looking for the level can run the game's code, which may free the manager.
        if assignment.is_none() && node.is_instance_valid() {
            assignment = session.managers.last_level_of(&session, &node);
        }
        match assignment {
            Some((level, player)) => question(&level, player),
            None => R::default(),
        }
    }

    /// Like [`Self::ask`], for a call that changes something. It warns if the manager is not in the tree yet.
    pub(super) fn command<R: Default>(
        this: &Gd<Self>,
        command: impl FnOnce(&Level, PlayerId) -> R,
    ) -> R {
        if !this.is_node_ready() && !this.is_inside_tree() {
            warn_once(this, "The manager was called before it entered the tree. Add it first.");
        }
        Self::ask(this, |level, player| {
            let result = command(level, player);
            level.lifecycle.finish_late_command(level);
            result
        })
    }
}
