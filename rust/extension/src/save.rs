//! This process's saves: the slots in use, and the writes in flight.
//!
//! It holds no engine object, so a load menu may call it from any thread.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use checkpoints_core::save::{Backup, Folder, Outcome, Save, SaveError, Slot, Writer};
use checkpoints_core::{Id, Progress};
use godot::classes::{ProjectSettings, Time};
use godot::prelude::*;

static SAVES: Mutex<Option<Saves>> = Mutex::new(None);

struct Saves {
    folder: Folder,
    /// Started by the first write.
    writer: Option<Writer>,
    open: BTreeMap<Slot, Open>,
    /// Slots whose game went on from progress that debug mode had touched.
    tainted: BTreeSet<Slot>,
    /// Writes that have ended and that the game has not heard of.
    ended: Vec<Written>,
    /// Whether any level has been stored since the launch.
    played: bool,
}

struct Open {
    /// The newest save, or why the file may not be replaced.
    save: Result<Save, String>,
    /// The newest write, until it has succeeded.
    unwritten: Option<u64>,
}

/// How a write ended.
pub struct Written {
    /// The slot's name.
    pub slot: String,
    /// The file and the cause, if it failed.
    pub failure: Option<String>,
}

/// What a level finds in its slot.
#[derive(Default)]
pub struct Found {
    /// Its own progress, if it was entered before.
    pub progress: Option<Progress>,
    /// Each refusal, with the file and the cause.
    pub failures: Vec<String>,
}

/// One level's progress, to be written.
pub struct Entry {
    /// The level's id.
    pub level: Id,
    /// Its scene file.
    pub scene: String,
    /// What it remembers.
    pub progress: Progress,
}

impl Entry {
    /// `save` with this entry in it.
    pub fn added_to(self, mut save: Save) -> Save {
        let now = Time::singleton().get_unix_time_from_system() as i64;
        save.put(self.level, &self.scene, self.progress, now);
        save
    }
}

/// Reads `slot` for a level that is starting.
pub fn load(slot: &str, level: &str) -> Found {
    with(|saves| {
        let slot = match Slot::new(slot) {
            Ok(slot) => slot,
            Err(error) => return Found { progress: None, failures: vec![error.to_string()] },
        };
        saves.wait();
        // The level that these were about is over.
        saves.ended.retain(|written| written.failure.is_some());
        // The file may have been replaced, by a cloud sync for one. Only unwritten play outranks it.
        saves.open.retain(|_, open| open.unwritten.is_some());
        let failures = saves.read(&slot);
        let save = saves.open.get(&slot).and_then(|open| open.save.as_ref().ok());
        let progress = save.and_then(|save| save.progress_for(level, !saves.played));
        if save.is_some_and(|save| &*save.last_level == level) {
            saves.tainted.remove(&slot);
        }
        Found { progress, failures }
    })
}

/// Queues a write of `slot` with `entry` in it, and tells whether it did. Debug play is not written.
///
/// # Errors
/// The file and the cause, if it may not be written.
pub fn store(slot: &str, entry: Entry, backup: Backup) -> Result<bool, String> {
    with(|saves| {
        let slot = Slot::new(slot).map_err(|error| error.to_string())?;
        if saves.tainted.contains(&slot) {
            return Ok(false);
        }
        saves.read(&slot).into_iter().for_each(crate::engine::message::warn);
        let save = entry.added_to(saves.open[&slot].save.clone()?);
        let writer = match &mut saves.writer {
            Some(writer) => writer,
            none => none.insert(Writer::start(saves.folder.clone()).map_err(|it| it.to_string())?),
        };
        let ticket = writer.write(slot.clone(), save.clone(), backup);
        saves.open.insert(slot, Open { save: Ok(save), unwritten: Some(ticket) });
        saves.played = true;
        Ok(true)
    })
}

/// Takes `save` as what `slot` holds. It reaches the disk with the next write.
pub fn adopt(slot: &str, save: Save) {
    let Ok(slot) = Slot::new(slot) else { return };
    with(|saves| {
        saves.read(&slot);
        if let Some(Open { save: Ok(old), .. }) = saves.open.get_mut(&slot) {
            *old = save;
        }
    });
}

/// Keeps later levels from writing to `slot`, until the game resumes its save or deletes it.
pub fn taint(slot: &str) {
    with(|saves| saves.tainted.extend(Slot::new(slot)));
}

/// The writes that have ended since the last call. `wait` first lets all in flight end.
pub fn take_written(wait: bool) -> Vec<Written> {
    let mut saves = SAVES.lock().unwrap_or_else(PoisonError::into_inner);
    let Some(saves) = saves.as_mut() else { return Vec::new() };
    if wait {
        saves.wait()
    } else {
        saves.collect()
    }
    std::mem::take(&mut saves.ended)
}

/// The save in `slot` as it is on the disk, if there is a usable one.
pub fn peek(slot: &str) -> Option<Save> {
    let slot = Slot::new(slot).inspect_err(|error| crate::engine::message::warn(error)).ok()?;
    settled_folder().peek(&slot)
}

/// Every usable save, by slot.
pub fn list() -> Vec<(Slot, Save)> {
    let folder = settled_folder();
    folder.slots().into_iter().filter_map(|slot| folder.peek(&slot).map(|it| (slot, it))).collect()
}

/// Deletes a slot's save.
///
/// # Errors
/// If the name is no slot's, or the system refuses.
pub fn delete(slot: &str) -> Result<(), SaveError> {
    let slot = Slot::new(slot)?;
    with(|saves| {
        saves.wait();
        saves.folder.delete(&slot)?;
        saves.ended.retain(|written| written.slot != slot.as_str());
        saves.open.remove(&slot);
        saves.tainted.remove(&slot);
        Ok(())
    })
}

/// Waits for the writes in flight, and ends the thread.
pub fn finish() {
    let failures = take_written(true).into_iter().filter_map(|written| written.failure);
    failures.for_each(crate::engine::message::warn);
    SAVES.lock().unwrap_or_else(PoisonError::into_inner).take();
}

fn settled_folder() -> Folder {
    with(|saves| {
        saves.wait();
        saves.folder.clone()
    })
}

fn with<R>(work: impl FnOnce(&mut Saves) -> R) -> R {
    let mut saves = SAVES.lock().unwrap_or_else(PoisonError::into_inner);
    work(saves.get_or_insert_with(|| Saves {
        folder: Folder::new(
            ProjectSettings::singleton().globalize_path("user://checkpoints").to_string(),
        ),
        writer: None,
        open: BTreeMap::new(),
        tainted: BTreeSet::new(),
        ended: Vec::new(),
        played: false,
    }))
}

impl Saves {
    /// Opens `slot` unless it is open, and returns what was refused.
    fn read(&mut self, slot: &Slot) -> Vec<String> {
        if self.open.contains_key(slot) {
            return Vec::new();
        }
        let (save, failures) = match self.folder.load(slot) {
            Ok(loaded) => {
                let failures = loaded.damaged.iter().map(SaveError::to_string).collect();
                (Ok(loaded.save.unwrap_or_default()), failures)
            }
            Err(error) => (Err(error.to_string()), vec![error.to_string()]),
        };
        self.open.insert(slot.clone(), Open { save, unwritten: None });
        failures
    }

    fn wait(&mut self) {
        self.writer.iter().for_each(Writer::wait);
        self.collect();
    }

    fn collect(&mut self) {
        for Outcome { slot, ticket, result } in self.writer.iter().flat_map(Writer::outcomes) {
            let Some(open) = self.open.get_mut(&slot) else { continue };
            // While a newer save is still in flight, "saved" would promise more than is true.
            let newest = result.is_ok() && open.unwritten.take_if(|it| *it == ticket).is_some();
            if newest || result.is_err() {
                let failure = result.err().map(|error| error.to_string());
                self.ended.push(Written { slot: slot.as_str().into(), failure });
            }
        }
    }
}
