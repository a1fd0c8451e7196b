//! Saves in a [`Storage`]. At every moment `<slot>.json` is a whole save, or is not there.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::FormatError::{Newer, TooLarge};
use super::storage::{Disk, Fingerprint, Lock, Storage};
use super::summary::{CachedSummary, Summary};
use super::{MAX_BYTES, Save, SaveError, Slot};

/// The folder that holds a game's saves.
#[derive(Clone)]
pub struct Folder(Arc<dyn Storage>);

/// What becomes of the save that a write replaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Backup {
    /// It is the same commit, with an older count of deaths or the like. The backup stays as it is.
    Unchanged,
    /// It is the new backup.
    Keep,
    /// It goes, and the old backup with it, so that erased progress cannot come back.
    Discard,
}

/// What was found in a slot.
#[derive(Debug, Default)]
pub struct Loaded {
    /// The save, or its backup if it was damaged.
    pub save: Option<Save>,
    /// Each file that was damaged and set aside.
    pub damaged: Vec<SaveError>,
}

/// What a slot holds.
#[derive(Debug)]
pub enum Status {
    /// No save.
    Empty,
    /// A save that can be loaded, if only from its backup.
    Usable(Summary),
    /// A save that a later release wrote.
    Newer,
    /// A file that cannot be loaded.
    Damaged,
}

/// A copy of the game that draws no frame for this long stands still.
pub(super) const STALL: Duration = Duration::from_millis(150);
/// After this long it lets another have its slot, as one must that is suspended or stopped in a debugger.
pub(super) const LONGEST_STALL: Duration = Duration::from_secs(2);

const SAVE: &str = "json";
const BACKUP: &str = "json.bak";
const TEMPORARY: &str = "tmp/save";

impl Folder {
    /// The folder at `path` on the disk.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self::in_storage(Arc::new(Disk::new(path.into())))
    }

    /// A folder anywhere else.
    pub fn in_storage(storage: Arc<dyn Storage>) -> Self {
        Self(storage)
    }

    /// The file of `slot`.
    pub fn path(&self, slot: &Slot) -> PathBuf {
        self.0.path(&file(slot, SAVE))
    }

    /// The slots that have a file, by name.
    pub fn slots(&self) -> Vec<Slot> {
        let names = self.0.names();
        let mut slots: Vec<_> =
            names.iter().filter_map(|name| Slot::new(name.strip_suffix(".json")?).ok()).collect();
        slots.sort();
        slots
    }

    /// Changes whenever a slot's file does.
    pub fn fingerprint(&self, slot: &Slot) -> Option<Fingerprint> {
        self.0.fingerprint(&file(slot, SAVE)).ok()?
    }

    /// Keeps other copies of the game from writing to `slot`.
    ///
    /// # Errors
    /// If another has done so, or the system refuses.
    pub fn lock(&self, slot: &Slot) -> Result<Lock, SaveError> {
        let name = slot.as_str().to_lowercase();
        let deadline = Instant::now() + LONGEST_STALL + 4 * STALL;
        loop {
            if let Some(lock) = self.0.lock(&name).map_err(self.io_error(slot))? {
                return Ok(lock);
            }
            // A copy that stands still either goes on or lets go, so that is waited for.
            if self.lock_running(slot).is_none() || Instant::now() > deadline {
                return Err(SaveError::InUse(self.path(slot)));
            }
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// The lock by which the copy of the game that has a slot shows that it is running.
    pub(super) fn lock_running(&self, slot: &Slot) -> Option<Lock> {
        self.0.lock(&format!("{}.running", slot.as_str().to_lowercase())).ok()?
    }

    /// The save that [`Folder::load`] would find, without changing any file.
    pub fn peek(&self, slot: &Slot) -> Option<Save> {
        self.inspect(slot).ok()?
    }

    /// The same.
    ///
    /// # Errors
    /// What is wrong with the file, if neither it nor its backup can be used.
    pub fn inspect(&self, slot: &Slot) -> Result<Option<Save>, SaveError> {
        match self.read(slot, SAVE) {
            Err(error) if is_damage(&error) => match self.read(slot, BACKUP) {
                Ok(Some(backup)) => Ok(Some(backup)),
                _ => Err(error),
            },
            found => found,
        }
    }

    /// What a slot holds. This reads the whole file only if that has changed since it was last asked.
    pub fn status(&self, slot: &Slot) -> Status {
        if let Some(summary) = self.cached(slot) {
            return Status::Usable(summary);
        }
        let stamp = self.stamp(slot);
        match self.read(slot, SAVE) {
            Ok(None) => Status::Empty,
            Ok(Some(save)) => {
                if let Some(file) = stamp {
                    self.cache(slot, file, Summary::of(&save));
                }
                Status::Usable(Summary::of(&save))
            }
            Err(SaveError::Refused { source: Newer(_), .. }) => Status::Newer,
            Err(error) => match self.read(slot, BACKUP) {
                Ok(Some(backup)) if is_damage(&error) => Status::Usable(Summary::of(&backup)),
                _ => Status::Damaged,
            },
        }
    }

    /// Reads a slot. A damaged file is set aside, and its backup takes its place.
    ///
    /// # Errors
    /// If the file may be good but cannot be used: it is newer, or the system refuses to read it.
    /// It is untouched, and the caller must not write over it.
    pub fn load(&self, slot: &Slot) -> Result<Loaded, SaveError> {
        let damage = match self.read(slot, SAVE) {
            Err(error) if is_damage(&error) => error,
            found => return Ok(Loaded { save: found?, damaged: Vec::new() }),
        };
        // The damaged file is what leads to the backup. It goes only as the backup takes its place.
        let backup = self.read(slot, BACKUP);
        let mut loaded = Loaded { save: None, damaged: vec![self.copy_aside(slot, SAVE, damage)?] };
        match backup {
            Err(error) if is_damage(&error) => {
                loaded.damaged.push(self.copy_aside(slot, BACKUP, error)?)
            }
            found => loaded.save = found?,
        }
        let replaced = match loaded.save {
            Some(_) => self
                .0
                .rename(&file(slot, BACKUP), &file(slot, SAVE))
                .and_then(|()| self.0.sync_folder()),
            None => self.remove_all(slot),
        };
        replaced.map_err(self.io_error(slot))?;
        Ok(loaded)
    }

    /// Replaces a slot's save. When it returns, the new one is on the disk.
    ///
    /// # Errors
    /// If the save is too large or the system refuses. The slot then holds the old save or the new.
    pub fn write(&self, slot: &Slot, save: &Save, backup: Backup) -> Result<(), SaveError> {
        let text =
            save.encode().map_err(|source| SaveError::Refused { path: self.path(slot), source })?;
        let write = || {
            match backup {
                Backup::Keep if self.0.fingerprint(&file(slot, SAVE))?.is_some() => {
                    self.replace(slot, BACKUP, &self.0.read(&file(slot, SAVE), u64::MAX)?)?;
                }
                Backup::Keep | Backup::Discard => {
                    self.0.remove(&file(slot, BACKUP))?;
                    self.0.sync_folder()?;
                }
                Backup::Unchanged => {}
            }
            self.replace(slot, SAVE, text.as_bytes())
        };
        write().map_err(self.io_error(slot))?;
        if let Some(file) = self.stamp(slot) {
            self.cache(slot, file, Summary::of(save));
        }
        Ok(())
    }

    /// Copies a slot's file to `<slot>.before-update-<n>`, before a save that was updated replaces it.
    ///
    /// # Errors
    /// If the system refuses.
    pub fn keep_before_update(&self, slot: &Slot) -> Result<(), SaveError> {
        self.copy_to_free_name(slot, SAVE, "before-update").map(drop).map_err(self.io_error(slot))
    }

    /// Copies aside a file that cannot be loaded, before it is deleted or replaced on purpose. Returns what
    /// was wrong with it.
    ///
    /// # Errors
    /// If the system refuses, to read it or to copy it.
    pub fn keep_if_unreadable(&self, slot: &Slot) -> Result<Option<SaveError>, SaveError> {
        if self.cached(slot).is_some() {
            return Ok(None);
        }
        match self.read(slot, SAVE) {
            Ok(_) => Ok(None),
            Err(error) => self.copy_aside(slot, SAVE, error).map(Some),
        }
    }

    /// Deletes a slot's save and its backup. Files that were set aside stay.
    ///
    /// # Errors
    /// If the system refuses.
    pub fn delete(&self, slot: &Slot) -> Result<(), SaveError> {
        self.0.write_cache(slot.as_str(), None);
        self.remove_all(slot).map_err(self.io_error(slot))
    }

    fn remove_all(&self, slot: &Slot) -> io::Result<()> {
        for ending in [TEMPORARY, BACKUP, SAVE] {
            self.0.remove(&file(slot, ending))?;
        }
        self.0.sync_folder()
    }

    /// Replaces a file's contents atomically, and syncs them to the disk.
    fn replace(&self, slot: &Slot, ending: &str, bytes: &[u8]) -> io::Result<()> {
        let temporary = file(slot, TEMPORARY);
        let replace = || {
            self.0.write(&temporary, bytes)?;
            self.0.sync_file(&temporary)?;
            self.0.rename(&temporary, &file(slot, ending))?;
            self.0.sync_folder()
        };
        replace().inspect_err(|_| drop(self.0.remove(&temporary)))
    }

    fn copy_aside(
        &self,
        slot: &Slot,
        ending: &str,
        damage: SaveError,
    ) -> Result<SaveError, SaveError> {
        let SaveError::Refused { path, source } = damage else { return Err(damage) };
        let name = if matches!(source, Newer(_)) { "newer" } else { "damaged" };
        let aside = self.copy_to_free_name(slot, ending, name).map_err(self.io_error(slot))?;
        Ok(SaveError::SetAside { path, aside: self.0.path(&file(slot, &aside)), source })
    }

    /// Copies one of a slot's files to the first free `<slot>.<name>-<n>`, and returns that ending.
    fn copy_to_free_name(&self, slot: &Slot, ending: &str, name: &str) -> io::Result<String> {
        let taken = self.0.names();
        let mut number = 1;
        while taken.contains(&file(slot, &format!("{name}-{number}"))) {
            number += 1;
        }
        let free = format!("{name}-{number}");
        self.replace(slot, &free, &self.0.read(&file(slot, ending), 2 * MAX_BYTES as u64)?)?;
        Ok(free)
    }

    fn stamp(&self, slot: &Slot) -> Option<u64> {
        let head = self.0.read(&file(slot, SAVE), CachedSummary::HEAD_BYTES).ok()?;
        Some(CachedSummary::stamp(self.fingerprint(slot)?, &head))
    }

    fn cached(&self, slot: &Slot) -> Option<Summary> {
        let cached: CachedSummary =
            serde_json::from_slice(&self.0.read_cache(slot.as_str())?).ok()?;
        (cached.file == self.stamp(slot)?).then_some(cached.summary)
    }

    fn cache(&self, slot: &Slot, file: u64, summary: Summary) {
        let bytes = serde_json::to_vec(&CachedSummary { file, summary });
        self.0.write_cache(slot.as_str(), bytes.ok().as_deref());
    }

    fn read(&self, slot: &Slot, ending: &str) -> Result<Option<Save>, SaveError> {
        let name = file(slot, ending);
        let refused = |source| SaveError::Refused { path: self.0.path(&name), source };
        let Some((size, _)) = self.0.fingerprint(&name).map_err(self.io_error(slot))? else {
            return Ok(None);
        };
        if size > MAX_BYTES as u64 {
            return Err(refused(TooLarge));
        }
        let bytes = self.0.read(&name, MAX_BYTES as u64).map_err(self.io_error(slot))?;
        Save::decode(&bytes).map(Some).map_err(refused)
    }

    fn io_error(&self, slot: &Slot) -> impl Fn(io::Error) -> SaveError {
        move |source| SaveError::Io { path: self.path(slot), source }
    }
}

fn file(slot: &Slot, ending: &str) -> String {
    format!("{}.{ending}", slot.as_str())
}

/// A save from a newer release is refused too, but nothing is wrong with it.
fn is_damage(error: &SaveError) -> bool {
    matches!(error, SaveError::Refused { source, .. } if !matches!(source, Newer(_)))
}
