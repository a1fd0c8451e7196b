//! Carrying out one [`Effect`] on a level's nodes.

use checkpoints_core::save::Backup;
use checkpoints_core::world::{Extent, Moment};
use checkpoints_core::{Effect, PlayerId};

use super::{CheckpointNode, Level, ManagerSignal, Trigger, coins, reload, saving};
use crate::player::Context;
use crate::visuals::Look;

/// Whether the engine allows `effect` now, in a level that has begun.
pub fn is_allowed(level: &Level, effect: &Effect, context: Context) -> bool {
    match effect {
        Effect::Place(_)
        | Effect::RestoreWorld
        | Effect::RestoreRoom
        | Effect::Rest
        | Effect::Reload
        | Effect::ChangeScene(_) => level.lifecycle.is_running() && context == Context::Safe,
        Effect::Capture | Effect::Save | Effect::Erase => level.lifecycle.is_running(),
        _ => level.lifecycle.has_begun(),
    }
}

pub fn carry_out(level: &Level, effect: Effect) {
    apply(level, effect.clone());
    if let Some(observer) = level.observer() {
        observer.on_carried_out(level, &effect);
    }
}

fn apply(level: &Level, effect: Effect) {
    let emit = |signal| emit_all(level, &signal);
    match effect {
        Effect::Place(player) => place(level, player),
        Effect::RestoreWorld => restore(level),
        Effect::RestoreRoom => restore_part(level, Extent::WithoutPlayers),
        Effect::Rest => {
            level.worlds.begin_rest();
            restore_part(level, Extent::Only(Moment::Rest));
        }
        Effect::ChangeScene(file) => reload::change_scene(level, file),
        Effect::DoorEntered(token) => {
            if let Some((node, Trigger::Door(door))) = Trigger::with_token(token) {
                (door.emit_entered)(&node);
            }
        }
        Effect::RoomEntered => emit(ManagerSignal::RoomEntered(level.scene_file().into())),
        Effect::Rested(id) => with_checkpoint(level, &id, |checkpoint| checkpoint.emit_rested()),
        Effect::Recovered(player, cause) => {
            emit_for(level, player, &ManagerSignal::PlayerRecovered(cause))
        }
        Effect::Reload => reload::reload(level),
        Effect::MatchLevel => match_level(level),
        Effect::Audit => audit(level),
        Effect::Ignite(id) => {
            with_checkpoint(level, &id, |checkpoint| checkpoint.show(Look::Igniting))
        }
        Effect::Relight => level.checkpoints.relight(level.settings().lit_mode),
        Effect::Capture => capture(level),
        Effect::Save => _ = saving::save(level, Backup::Keep),
        Effect::Erase => _ = saving::save(level, Backup::Discard),
        Effect::Collected(token) => coins::collected(level, token),
        Effect::PickupsChanged(kind) => {
            let banked = level.run.read(|run| run.progress().banked(&kind));
            let loose = level.run.read(|run| run.progress().loose(&kind));
            emit(ManagerSignal::PickupsChanged { kind, banked, loose });
        }
        Effect::Reached(id) => {
            let position = level.checkpoints.spawn_info(&id).map(|info| info.position);
            emit(ManagerSignal::CheckpointReached(position.unwrap_or_default()));
        }
        Effect::Died(player, cause) => {
            emit_for(level, player, &ManagerSignal::PlayerDied(cause));
            // Its handlers may have taken a life.
            level.worlds.remember();
        }
        Effect::Respawned(player) => {
            let position = level.players.spawn_position(player);
            emit_for(level, player, &ManagerSignal::PlayerRespawned(position));
        }
        Effect::GraceEnded(player) => emit_for(level, player, &ManagerSignal::GraceEnded),
        Effect::WorldRestored => emit(ManagerSignal::WorldRestored),
        Effect::TeleportStarted => emit(ManagerSignal::TeleportStarted),
        Effect::TeleportFinished => emit(ManagerSignal::TeleportFinished),
        Effect::Saved => emit(ManagerSignal::Saved),
        Effect::Loaded => emit(ManagerSignal::Loaded),
        Effect::SaveFailed(message) => {
            level.warn_once(format_args!("Could not save: {message}"));
            emit(ManagerSignal::SaveFailed(message));
        }
        Effect::LoadFailed(message) => {
            level.warn_once(format_args!("Could not load: {message}"));
            emit(ManagerSignal::LoadFailed(message));
        }
        Effect::Forgiven(_) | Effect::Completed => {}
    }
}

fn with_checkpoint(level: &Level, id: &str, work: impl FnOnce(&dyn CheckpointNode)) {
    if let Some(checkpoint) =
        level.checkpoints.get(id).as_ref().and_then(|checkpoint| checkpoint.alive())
    {
        work(checkpoint);
    }
}

pub fn emit_all(level: &Level, signal: &ManagerSignal) {
    for slot in level.players.slots() {
        emit_for(level, slot.id, signal);
    }
}

fn emit_for(level: &Level, player: PlayerId, signal: &ManagerSignal) {
    let manager = level.players.slot(player).and_then(|slot| slot.manager());
    if let Some(manager) = manager.as_ref().and_then(|manager| manager.alive()) {
        manager.emit(signal);
    }
}

fn place(level: &Level, player: PlayerId) {
    if let Some(id) = level.checkpoints.freed_active_id() {
        level.warn_once(format_args!(
            "The active checkpoint \"{id}\" was freed, so the player returns to where it last \
            stood. Hide it or turn off Enabled instead."
        ));
    }
    level.players.sync(Context::Safe);
    level.players.finish_move(player);
}

pub fn capture(level: &Level) {
    // A tracked `modulate` must not be caught in the dim half of a blink.
    for player in level.players.all() {
        player.set_blinking(None);
        player.note_parent();
    }
    if let Some(spawn) = level.worlds.commit(level.settings().persisted) {
        level.warn_once(format_args!(
            "{spawn} was spawned with no scene file in the project, so no save can bring it \
            back. Make it a scene."
        ));
    }
}

fn restore(level: &Level) {
    let (players, slots) = (&level.players, level.players.slots());
    let places = || slots.iter().map(|slot| (slot.position(), players.spawn_position(slot.id)));
    let before: Vec<_> = places().collect();
    for player in players.all() {
        player.restore_parent();
    }
    restore_part(level, Extent::Whole);
    for player in players.all() {
        player.forget_ground();
    }
    // The checkpoint may ride a platform that has just been set back, or the player may.
    for (id, (now, before)) in places().zip(before).enumerate() {
        let has_moved = now.0 != before.0
            || (now.1 != before.1
                && before.0.is_some_and(|place| place.distance_to(before.1) < 1.0));
        if has_moved && !players.is_down(id) {
            players.finish_move(id);
        }
        if let Some((player, place)) =
            players.slot(id).and_then(|slot| slot.player().zip(slot.position()))
            && let Some(free) = player.free_place(place).filter(|_| !players.is_down(id))
        {
            player.finish_move(free, &[]);
        }
    }
}

fn restore_part(level: &Level, extent: Extent) {
    level.remove_from_checkpoint(level.worlds.take_dead());
    level.worlds.restore(extent);
    for player in level.players.all() {
        player.renew_hold();
    }
    (level.run.services.catch_up)();
    level.add_checkpoints();
}

fn match_level(level: &Level) {
    level.worlds.expect_load();
    let orders = level.checkpoints.orders();
    if let Some(lost) = level.run.change(|run| run.match_level(|id| orders.get(id).copied())) {
        level.warn_once(format_args!(
            "The saved checkpoint \"{lost}\" is no longer in the level, so the one reached \
            before it is used. Set Checkpoint Id to keep a checkpoint's saves when it is renamed."
        ));
    }
}

fn audit(level: &Level) {
    let audit = level.worlds.audit();
    if let Some(example) = audit.unknown.first() {
        level.warn_once(format_args!(
            "The save holds {example}, which the level no longer has, or has with another type. \
            The rest was loaded."
        ));
    }
    if let Some(example) = audit.untracked.first() {
        let file = level.settings().slot().map(|slot| format!("{}/{slot}.json", saving::FOLDER));
        let source = file.as_deref().unwrap_or("the imported text");
        level.queue.push_front(vec![Effect::LoadFailed(format!(
            "{source}: it sets {example}, which no tracker lists; that was refused and the rest \
            loaded"
        ))]);
    }
}
