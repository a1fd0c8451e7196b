//! What a game does with its saves as a whole: flushing, importing, deleting, and beginning anew.

use std::time::Duration;

use checkpoints_core::save::{Backup, Save, SaveError, Slot, Written};
use checkpoints_core::{Effect, Game, GlobalChanges, Opening, PlayerId, Run};
use godot::classes::Time;
use godot::global::Error;
use godot::obj::Singleton;

use super::{Level, Services};
use crate::engine::browser;
use crate::engine::message::warn;
use crate::player::Context;
use crate::tracking::write_closed_globals;

/// Writes now, and returns once the save is on the disk.
pub fn flush(level: &Level) -> Error {
    level.saver().capture_if_due();
    if level.settings().persisted {
        level.saver().take_thumbnail();
    }
    let mut result = level.saver().save(Backup::Keep);
    if let Some(slot) = level.key().valid_slot()
        && result == Error::OK
    {
        level.run.with_game(|game, _| game.slots().flush());
        if !level.run.with_game(|game, _| game.slots().is_written(&slot)) {
            result = Error::ERR_FILE_CANT_WRITE;
        }
        announce_writes(&level.run.services);
    }
    level.drain(Context::Callback);
    result
}

/// Why no manual save was made.
pub enum NotCopied {
    /// The player is down or held, checkpoints are held, or the level is not running.
    Busy,
    DebugPlay,
    Failed(SaveError),
}

/// Writes the level as it stands to `slot`, with `player`'s place as the checkpoint.
pub fn save_copy(level: &Level, player: PlayerId, slot: &Slot) -> Result<(), NotCopied> {
    if !level.run.read(Run::may_save) {
        return Err(NotCopied::DebugPlay);
    }
    level.saver().capture_if_due();

    // A coin that has just been touched must be either counted or still there.
    level.command(Run::count_pickups);
    let is_free = level.phase.is_running()
        && !level.queue.has_restore()
        && level.run.read(|run| run.may_copy(player));
    if !is_free {
        return Err(NotCopied::Busy);
    }

    let place =
        level.players.slot(player).and_then(|slot| slot.position()).ok_or(NotCopied::Busy)?;
    let progress = level.saver().progress_now(place.to_array()).ok_or(NotCopied::Busy)?;
    level.saver().take_thumbnail();
    level.saver().write_copy(slot, &progress).map_err(NotCopied::Failed)?;

    // The copy is written again if a job that is running now turns out to count.
    level.run.with_jobs(|jobs| jobs.note_copy(slot.clone(), progress));
    level.work().follow_from_here();
    announce_writes(&level.run.services);
    Ok(())
}

/// Puts a copy of the save in `from` in the place of that in `to`.
pub fn copy(services: &Services, from: &Slot, to: &Slot) -> Result<(), SaveError> {
    let save = services.game.borrow_mut().slots().on_disk(from)?;
    if from != to {
        services.game.borrow_mut().write_copy(to, &save)?;
        forget_copies(services, to);
        announce_writes(services);
    }
    Ok(())
}

/// A job that was running at a manual save must not write it again over what has replaced it.
fn forget_copies(services: &Services, slot: &Slot) {
    for level in services.levels.open() {
        level.run.with_jobs(|jobs| jobs.forget_copy(slot));
    }
}

/// The save in `slot`, brought up to date in memory. Its file stays as it is.
pub fn read_copy(services: &Services, slot: &Slot) -> Result<Save, SaveError> {
    let save = services.game.borrow_mut().slots().on_disk(slot)?;
    let path = services.game.borrow_mut().slots().path(slot);
    services.update_save(save).map_err(|cause| SaveError::Migration { path, cause })
}

/// Continues from `save`, as if the level had been entered with it.
pub fn import(level: &Level, save: Save) -> Error {
    let key = level.key();
    if !save.has_level(&key) {
        let cause = format!("the imported text: it holds no progress for \"{}\"", key.place.id);
        level.command(|_| vec![Effect::LoadFailed(cause)]);
        return Error::ERR_DOES_NOT_EXIST;
    }

    // This instance of the level is about to be replaced, so the next one gets it.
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
        writes = services.browser.pass_on(writes, services.game.borrow_mut().slots());
    }
    for written in writes {
        announce_write(services, written);
    }
}

/// Has each level that plays in the slot emit `saved` or `save_failed`.
fn announce_write(services: &Services, written: Written) {
    let mut levels = services.levels.open();
    levels.retain(|level| level.key().valid_slot().as_ref() == Some(&written.slot));

    let effect = match written.result {
        // Only the record or the play time was written, and no checkpoint.
        Ok(()) if written.backup == Backup::Unchanged => return,
        Ok(()) => Effect::Saved,
        Err(error) if levels.is_empty() => return warn(format_args!("Could not save: {error}")),
        Err(error) => Effect::SaveFailed(error.to_string()),
    };
    for level in &levels {
        level.command(|_| vec![effect.clone()]);
    }
}

/// Deletes a save, and the progress in memory that belongs to it.
pub fn delete(services: &Services, slot: &str) -> Result<(), SaveError> {
    services.game.borrow_mut().delete_save(slot)?;
    browser::start_copy();
    forget_copies(services, &Slot::new(slot)?);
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
    let set_aside = services.game.borrow_mut().slots().keep_if_unreadable(&Slot::new(slot)?)?;
    let first = services.game.borrow_mut().new_game(slot)?;
    browser::start_copy();
    if let Some(problem) = set_aside {
        warn(format_args!("new_game(): {problem}"));
    }
    for level in services.levels.open() {
        level.worlds.write_globals(first.clone());
    }

    // In a menu no level is open, and the globals are known only to those that have closed.
    services.drop_unused();
    let mut worlds = Vec::new();
    for retained in services.retained.take().into_values() {
        worlds.extend(retained.worlds.globals);
    }
    worlds.extend(services.last_globals.take());
    write_closed_globals(&services.objects, &worlds, &GlobalChanges::to(first));
    Ok(())
}
