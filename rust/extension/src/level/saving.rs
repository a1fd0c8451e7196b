//! Writing a level's progress to its slot or to text, and reading it back.

use std::time::Duration;

use checkpoints_core::save::{Backup, Save, SaveError};
use checkpoints_core::{Effect, Game, GlobalChanges, NotSaved};
use godot::classes::Time;
use godot::global::Error;
use godot::obj::Singleton;

use super::{Level, Services, effects};
use crate::engine::browser;
use crate::engine::message::warn;
use crate::player::Context;
use crate::tracking::write_closed_globals;

/// Where saves are kept.
pub const FOLDER: &str = "user://checkpoints";

/// Queues a write. `OK` means that one is in flight.
pub(super) fn save(level: &Level, backup: Backup) -> Error {
    level.worlds.remember();
    let key = level.key();
    match level.run.with_game(|game, id| game.save(id, key, backup, unix_time())) {
        Ok(()) => Error::OK,
        Err(NotSaved::MemoryOnly) => Error::ERR_UNCONFIGURED,
        Err(NotSaved::DebugPlay) => Error::ERR_SKIP,
        Err(NotSaved::Failed(message)) => {
            level.enqueue(vec![Effect::SaveFailed(message)]);
            Error::ERR_FILE_CANT_WRITE
        }
    }
}

/// Writes now, and returns once the save is on the disk.
pub fn flush(level: &Level) -> Error {
    capture_if_due(level);
    let mut result = save(level, Backup::Keep);
    if let Some(slot) = level.key().valid_slot().filter(|_| result == Error::OK) {
        level.run.with_game(|game, _| game.slots().flush());
        if !level.run.with_game(|game, _| game.slots().is_written(&slot)) {
            result = Error::ERR_FILE_CANT_WRITE;
        }
        announce_writes(&level.run.services);
    }
    level.drain(Context::Callback);
    result
}

/// Writes what no death takes back, if it has changed. Closing a browser tab skips the save that
/// leaving a level makes.
pub(super) fn save_record(level: &Level) {
    if level.settings().persisted
        && level.queue.is_empty()
        && level.run.with_game(|game, id| game.has_unsaved_record(id))
    {
        let _ = save(level, Backup::Unchanged);
    }
}

/// Does the saving that still waits in a level that is closing, or whose game may be about to end.
pub fn finish(level: &Level) {
    capture_if_due(level);
    level.worlds.remember();
    let has_unsaved_changes = level
        .run
        .with_game(|game, id| game.has_unsaved_record(id) || game.has_unsaved_play_time(id));
    if let Some(backup) =
        level.queue.take_saves().max(has_unsaved_changes.then_some(Backup::Unchanged))
    {
        let _ = save(level, backup);
    }
    let key = level.key();
    level.run.with_game(|game, id| game.keep_debug_play_out(id, &key));
}

/// A handler of `checkpoint_reached` runs before the capture, and must not get the old world.
pub(super) fn capture_if_due(level: &Level) {
    if level.lifecycle.is_running() && !level.worlds.is_busy() && level.queue.take_capture() {
        effects::capture(level);
    }
}

/// The same as a level closes, when no rest can set its nodes back any more. The commit must not be lost
/// for that, or its save would have a coin both banked and in the level.
pub(super) fn capture_before_closing(level: &Level) {
    if level.lifecycle.is_running()
        && !level.worlds.is_busy()
        && level.queue.take_rest_and_capture()
    {
        effects::capture(level);
        level.run.change(|run| run.rest_after_capture());
    }
    capture_if_due(level);
}

/// The progress as text, with the slot's other levels if it is persisted.
pub fn export(level: &Level) -> Option<String> {
    capture_if_due(level);
    level.worlds.remember();
    let key = level.key();
    let save = level.run.with_game(|game, id| game.export(id, &key, unix_time()));
    let failed =
        |error: &_| level.enqueue(vec![Effect::SaveFailed(format!("the exported text: {error}"))]);
    save.encode().inspect_err(failed).ok()
}

/// Continues from `save`, as if the level had been entered with it.
pub fn import(level: &Level, save: Save) -> Error {
    let key = level.key();
    if !save.has_level(&key) {
        let cause = format!("the imported text: it holds no progress for \"{}\"", key.place.id);
        level.command(|_| vec![Effect::LoadFailed(cause)]);
        return Error::ERR_DOES_NOT_EXIST;
    }
    if level.run.read(|run| run.is_reloading()) {
        level.run.with_game(|game, _| game.import_later(save));
        return Error::OK;
    }
    let effects = level.run.with_game(|game, id| game.import(id, &key, save)).unwrap_or_default();
    level.worlds.expect_load();
    level.renew_checkpoint_ids();
    if level.lifecycle.is_running() {
        // It belongs to the progress that has just been replaced.
        level.queue.take_capture();
        level.command(|_| effects);
    } else {
        level.lifecycle.start_with(effects);
    }
    Error::OK
}

/// Tells the game of the writes that have ended.
pub fn announce_writes(services: &Services) {
    let now = Duration::from_millis(Time::singleton().get_ticks_msec());
    let mut writes = services.game.borrow_mut().slots().poll(now);
    if cfg!(target_family = "wasm") {
        writes = services.browser.pass_on(writes);
    }
    for written in writes {
        let mut levels = services.levels.open();
        levels.retain(|level| level.key().valid_slot().as_ref() == Some(&written.slot));
        if written.backup == Backup::Unchanged && written.result.is_ok() {
            continue;
        }
        let failure = written.result.err().map(|error| error.to_string());
        for level in &levels {
            level.command(|_| vec![failure.clone().map_or(Effect::Saved, Effect::SaveFailed)]);
        }
        if let Some(failure) = failure.filter(|_| levels.is_empty()) {
            warn(format_args!("Could not save: {failure}"));
        }
    }
}

/// Deletes a save, and the progress in memory that belongs to it.
pub fn delete(services: &Services, slot: &str) -> Result<(), SaveError> {
    services.game.borrow_mut().delete_save(slot)?;
    browser::start_copy();
    for level in services.levels.open() {
        if level.key().slot.as_deref() == Some(slot) {
            let effects = level.run.with_game(Game::abandon);
            level.command(|_| effects);
        }
    }
    Ok(())
}

/// Erases `slot` and begins anew in it, with the globals at their first values.
pub fn new_game(services: &Services, slot: &str) -> Result<(), SaveError> {
    let first = services.game.borrow_mut().new_game(slot)?;
    for level in services.levels.open() {
        level.worlds.write_globals(first.clone());
    }
    services.drop_unused();
    let worlds: Vec<_> =
        services.retained.take().into_values().map(|retained| retained.worlds.globals).collect();
    let worlds: Vec<_> =
        worlds.into_iter().chain([services.last_globals.take()]).flatten().collect();
    write_closed_globals(&services.objects, &worlds, &GlobalChanges::to(first));
    Ok(())
}

fn unix_time() -> i64 {
    Time::singleton().get_unix_time_from_system() as i64
}
