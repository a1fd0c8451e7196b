//! Carrying out one [`Effect`] on a level's nodes.

use checkpoints_core::jobs::Outcome;
use checkpoints_core::save::Backup;
use checkpoints_core::world::{Extent, Moment};
use checkpoints_core::{Effect, Id, PlayerId};

use super::audit::AuditReport;
use super::checkpoints::Checkpoints;
use super::phase::Phase;
use super::players::Players;
use super::{CheckpointNode, Level, ManagerSignal, Trigger};
use crate::player::Context;
use crate::visuals::Look;

/// Whether the engine allows `effect` now, in a level that has begun.
pub fn is_allowed(phase: &Phase, effect: &Effect, context: Context) -> bool {
    match effect {
        Effect::Place(_)
        | Effect::RestoreWorld
        | Effect::RestoreRoom
        | Effect::Rest
        | Effect::Reload
        | Effect::Arrived
        | Effect::ChangeScene(_) => phase.is_running() && context == Context::Safe,
        Effect::Capture | Effect::KeepWorld | Effect::Save | Effect::Erase => phase.is_running(),
        _ => phase.has_begun(),
    }
}

/// Does what `effect` says, and tells debug mode.
pub fn carry_out(level: &Level, effect: Effect) {
    match effect {
        // Play goes on in the handlers of a pickup.
        Effect::Collected(_) | Effect::PickupsChanged(_) => apply(level, effect.clone()),
        _ => level.run.services.waits.for_manager(|| apply(level, effect.clone())),
    }
    if let Some(observer) = level.observer() {
        observer.on_carried_out(level, &effect);
    }
}

fn apply(level: &Level, effect: Effect) {
    let players = &level.players;
    match effect {
        Effect::Place(player) => place(players, &level.checkpoints, player),
        Effect::RestoreWorld => {
            level.announce(level.work().before_restore());
            players.stay_through(|| restore_part(level, Extent::Whole));
            level.work().after_restore();
        }
        Effect::RestoreRoom => restore_part(level, Extent::WithoutPlayers),
        Effect::Rest => {
            level.worlds.begin_rest();
            restore_part(level, Extent::Only(Moment::Rest));
        }
        Effect::ChangeScene(file) => change_scene(level, file),
        Effect::DoorEntered(token) => {
            if let Some((node, Trigger::Door(door))) = Trigger::with_token(token) {
                (door.emit_entered)(&node);
            }
        }
        Effect::Arrived => level.queue.push_front(level.arrival().finish()),
        Effect::RoomEntered => {
            players.emit_all(&ManagerSignal::RoomEntered(level.scene_file().into()))
        }
        Effect::Rested(id) => {
            with_checkpoint(&level.checkpoints, &id, |checkpoint| checkpoint.emit_rested())
        }
        Effect::Recovered(player, cause) => {
            players.emit(player, &ManagerSignal::PlayerRecovered(cause))
        }
        Effect::Reload => {
            level.work().end_slow_motion();
            let overrides = level.lifecycle.root_overrides.take();
            level.queue.push_front(level.scene_changer().reload(overrides));
        }
        Effect::MatchLevel => match_level(level),
        Effect::Audit => audit_load(level),
        Effect::AuditRoom => {
            if level.settings().persisted {
                audit_report(level).of_room(&level.worlds.audit());
            }
        }
        Effect::Ignite(id) => {
            with_checkpoint(&level.checkpoints, &id, |checkpoint| checkpoint.show(Look::Igniting))
        }
        Effect::Relight => {
            level.checkpoints.describe_reached();
            level.checkpoints.relight(level.settings().lit_mode);
        }
        Effect::Capture => level.saver().capture(),
        Effect::KeepWorld => level.saver().keep_world(&Outcome::default()),
        Effect::Save => _ = level.saver().save(Backup::Keep),
        Effect::Erase => _ = level.saver().save(Backup::Discard),
        Effect::Collected(token) => level.coins().collected(token),
        Effect::PickupsChanged(kind) => {
            let banked = level.run.read(|run| run.progress().banked(&kind));
            let loose = level.run.read(|run| run.progress().loose(&kind));
            players.emit_all(&ManagerSignal::PickupsChanged { kind, banked, loose });
        }
        Effect::Reached(id) => {
            let position = level.checkpoints.spawn_info(&id).map(|info| info.position);
            players.emit_all(&ManagerSignal::CheckpointReached(position.unwrap_or_default()));
        }
        Effect::SplitReached(split) => players.emit_all(&ManagerSignal::SplitReached(split)),
        Effect::Died(player, cause) => {
            players.emit(player, &ManagerSignal::PlayerDied(cause));
            // Its handlers may have taken a life.
            level.worlds.remember();
        }
        Effect::Respawned(player) => {
            level.worlds.refresh_casts();
            let position = players.spawn_position(player);
            players.emit(player, &ManagerSignal::PlayerRespawned(position));
        }
        Effect::GraceEnded(player) => players.emit(player, &ManagerSignal::GraceEnded),
        Effect::WorldRestored => players.emit_all(&ManagerSignal::WorldRestored),
        Effect::TeleportStarted => players.emit_all(&ManagerSignal::TeleportStarted),
        Effect::TeleportFinished => players.emit_all(&ManagerSignal::TeleportFinished),
        Effect::Saved => players.emit_all(&ManagerSignal::Saved),
        Effect::Loaded => players.emit_all(&ManagerSignal::Loaded),
        Effect::SaveFailed(message) => {
            players.warn_once(format_args!("Could not save: {message}"));
            players.emit_all(&ManagerSignal::SaveFailed(message));
        }
        Effect::LoadFailed(message) => {
            players.warn_once(format_args!("Could not load: {message}"));
            players.emit_all(&ManagerSignal::LoadFailed(message));
        }
        Effect::Forgiven(_) | Effect::Completed => {}
    }
}

fn with_checkpoint(checkpoints: &Checkpoints, id: &str, work: impl FnOnce(&dyn CheckpointNode)) {
    if let Some(checkpoint) = checkpoints.get(id).as_ref().and_then(|checkpoint| checkpoint.alive())
    {
        work(checkpoint);
    }
}

/// Takes the players to the scene `file`.
fn change_scene(level: &Level, file: Id) {
    // A door that leads to another place in this scene only moves them.
    if let Some(door) = level.run.read(|run| run.door().cloned())
        && *file == level.scene_file()
    {
        level.run.change(|run| run.stay());
        if let Some(place) = level.arrival().begin(&door) {
            let mut effects = level.run.change(|run| run.move_players(place));
            effects.push(Effect::Arrived);
            level.accept(effects, Context::Safe);
        }
        return;
    }
    if level.run.read(|run| run.is_reloading()) {
        level.work().end_slow_motion();
    }
    level.queue.push_front(level.scene_changer().change_to(file));
}

/// Sets the tracked nodes back, and catches up with what that has changed.
fn restore_part(level: &Level, extent: Extent) {
    level.worlds.restore(extent);
    level.work().follow_from_here();
    for player in level.players.all() {
        player.renew_hold();
    }
    // The restore may have rebuilt managers and checkpoints.
    level.run.services.catch_up();
    level.add_checkpoints();
    // After a whole restore, `Effect::Respawned` does this.
    if extent != Extent::Whole {
        level.worlds.refresh_casts();
    }
}

/// Fits progress that was loaded to the checkpoints that the level has now.
fn match_level(level: &Level) {
    level.worlds.expect_load();
    level.worlds.take_room_from_globals();
    let orders = level.checkpoints.orders();
    if let Some(lost) = level.run.change(|run| run.match_level(|id| orders.get(id).copied())) {
        let lost = level.run.read(|run| run.progress().checkpoint_name(&lost).to_owned());
        level.players.warn_once(format_args!(
            "The saved checkpoint \"{lost}\" is no longer in the level, so the one reached \
            before it is used. Set Checkpoint Id to keep a checkpoint's saves when it is renamed."
        ));
        // The players were to begin there. The one before it may be in another room.
        if level.queue.has_restore() {
            let change_of_room = level.run.change(|run| run.go_to_respawn_room());
            level.queue.push_front(Vec::from_iter(change_of_room));
        }
    }
}

/// Says what the save that was just loaded holds, and the level could not take.
fn audit_load(level: &Level) {
    let source = match level.key().valid_slot() {
        Some(slot) => level.run.with_game(|game, _| game.slots().path(&slot).display().to_string()),
        None => "the imported text".into(),
    };
    let refusal = audit_report(level).of_load(&level.worlds.audit(), &source);
    level.queue.push_front(Vec::from_iter(refusal));
}

fn audit_report(level: &Level) -> AuditReport<'_> {
    AuditReport { run: &level.run, players: &level.players, scene: level.scene_file() }
}

fn place(players: &Players, checkpoints: &Checkpoints, player: PlayerId) {
    if let Some(id) = checkpoints.freed_active_id() {
        players.warn_once(format_args!(
            "The active checkpoint \"{id}\" was freed, so the player returns to where it last \
            stood. Hide it or turn off Enabled instead."
        ));
    }
    players.sync(Context::Safe);
    players.finish_move(player);
}
