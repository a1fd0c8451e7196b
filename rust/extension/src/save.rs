//! This process's [`Slots`], by the names that a game gives them.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use checkpoints_core::save::{Backup, Folder, Save, SaveError, Slot, Slots, Update};
use checkpoints_core::{Id, Progress};
use godot::classes::{ProjectSettings, Time};
use godot::prelude::*;

use crate::engine::message;
static SLOTS: Mutex<Option<Slots>> = Mutex::new(None);
static PLAYED: AtomicBool = AtomicBool::new(false);

pub struct Written {
    pub slot: String,
    pub failure: Option<String>,
}

#[derive(Default)]
pub struct Found {
    pub progress: Option<Progress>,
    pub failures: Vec<String>,
}

pub struct Entry {
    pub level: Id,
    pub scene: String,
    pub progress: Progress,
}

impl Entry {
    pub fn added_to(self, mut save: Save) -> Save {
        let now = Time::singleton().get_unix_time_from_system() as i64;
        save.put(self.level, &self.scene, self.progress, now);
        save
    }
}

pub fn load(slot: &str, level: &str) -> Found {
    let found = with_slot(slot, |slots, slot| {
        let failures = slots.open(slot).failures.iter().map(SaveError::to_string).collect();
        if slots.get(slot).is_some_and(|save| &*save.last_level == level) {
            slots.resume(slot);
        }
        let progress =
            slots.get(slot).and_then(|save| save.progress_for(level, !PLAYED.load(Relaxed)));
        Found { progress, failures }
    });
    found.unwrap_or_else(|error| Found { progress: None, failures: vec![error.to_string()] })
}

pub fn store(slot: &str, entry: Entry, backup: Backup) -> Result<bool, String> {
    let add = |save: &mut Save| *save = entry.added_to(std::mem::take(save));
    let update = with_slot(slot, |slots, slot| slots.update(slot, backup, add)).flatten();
    let queued = update.map_err(|error| error.to_string())? == Update::Queued;
    PLAYED.fetch_or(queued, Relaxed);
    Ok(queued)
}

pub fn adopt(slot: &str, save: Save) {
    let _ = with_slot(slot, |slots, slot| slots.edit(slot, |old| *old = save));
}

pub fn taint(slot: &str) {
    let _ = with_slot(slot, Slots::suspend);
}

pub fn take_written(wait: bool) -> Vec<Written> {
    let mut slots = SLOTS.lock().unwrap_or_else(PoisonError::into_inner);
    let Some(slots) = slots.as_mut() else { return Vec::new() };
    if wait {
        slots.flush();
    }
    let writes = slots.poll(std::time::Duration::ZERO).into_iter();
    let writes = writes.map(|write| (write.slot, write.result.err().map(|why| why.to_string())));
    writes.map(|(slot, failure)| Written { slot: slot.as_str().into(), failure }).collect()
}

pub fn peek(slot: &str) -> Option<Save> {
    with_slot(slot, Slots::peek).map_err(message::warn).ok()?.map(Arc::unwrap_or_clone)
}

pub fn list() -> Vec<(Slot, Arc<Save>)> {
    with_slot("default", |slots, _| slots.list()).unwrap_or_default()
}

pub fn delete(slot: &str) -> Result<(), SaveError> {
    with_slot(slot, Slots::delete)?
}

pub fn finish() {
    take_written(true).into_iter().flat_map(|end| end.failure).for_each(message::warn);
    SLOTS.lock().unwrap_or_else(PoisonError::into_inner).take();
}

fn with_slot<R>(name: &str, work: impl FnOnce(&mut Slots, &Slot) -> R) -> Result<R, SaveError> {
    let path = || ProjectSettings::singleton().globalize_path("user://checkpoints").to_string();
    let mut slots = SLOTS.lock().unwrap_or_else(PoisonError::into_inner);
    Ok(work(slots.get_or_insert_with(|| Slots::new(Folder::new(path()))), &Slot::new(name)?))
}
