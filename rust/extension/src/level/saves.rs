//! What a game does with its saves as a whole: flushing, importing, deleting, and beginning anew.

use std::time::Duration;

use checkpoints_core::save::{Backup, Save, SaveError};
use checkpoints_core::{Effect, Game, GlobalChanges, Opening};
use godot::classes::Time;
use godot::global::Error;
use godot::obj::Singleton;

use super::{Level, Services};
use crate::engine::browser;
use crate::engine::message::warn;
use crate::player::Context;
use crate::tracking::write_closed_globals;

/// Where saves are kept.
pub const FOLDER: &str = "user://checkpoints";

/// Writes now, and returns once the save is on the disk.
pub fn flush(level: &Level) -> Error {
    level.saver().capture_if_due();
    let mut result = level.saver().save(Backup::Keep);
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
    if level.phase.is_running() {
        // It belongs to the progress that has just been replaced.
        level.queue.take_capture();
        level.command(|_| effects);
    } else {
        level.lifecycle.open_with(Opening::new(effects));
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
