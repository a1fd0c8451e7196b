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
pub struct Folder {
    storage: Arc<dyn Storage>,
}

/// What becomes of the save that a write replaces. If one write stands for several, the greatest
/// wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Backup {
    /// The old save is the same commit, with an older count of deaths or the like. The backup stays
    /// as it is.
    Unchanged,
    /// The old save becomes the backup.
    Keep,
    /// The old save goes, and the backup with it, so that erased progress cannot come back.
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

/// A copy of the game that draws no frame for this long is taken to have stalled.
pub(super) const STALL: Duration = Duration::from_millis(150);
/// A copy that has stalled for this long lets another have its slot. It may be suspended, or
/// stopped in a debugger.
pub(super) const LONGEST_STALL: Duration = Duration::from_secs(2);

/// How often a copy that waits for a slot asks again.
const LOCK_POLL: Duration = Duration::from_millis(20);

// The endings of a slot's files, after its name and a dot.
const SAVE: &str = "json";
const BACKUP: &str = "json.bak";
/// The file that is being written, in a subfolder of its own.
const TEMPORARY: &str = "tmp/save";

impl Folder {
    /// The folder at `path` on the disk.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self::in_storage(Arc::new(Disk::new(path.into())))
    }

    /// A folder anywhere else.
    pub fn in_storage(storage: Arc<dyn Storage>) -> Self {
        Self { storage }
    }

    /// The file of `slot`.
    pub fn path(&self, slot: &Slot) -> PathBuf {
        self.storage.path(&file(slot, SAVE))
    }

    /// The slots that have a file, sorted by name.
    pub fn slots(&self) -> Vec<Slot> {
        let mut slots = Vec::new();
        for name in self.storage.names() {
            if let Some(stem) = name.strip_suffix(".json")
                && let Ok(slot) = Slot::new(stem)
            {
                slots.push(slot);
            }
        }
        slots.sort();
        slots
    }

    /// The size and time of a slot's file. None if there is no file, or the system refuses.
    pub fn fingerprint(&self, slot: &Slot) -> Option<Fingerprint> {
        self.storage.fingerprint(&file(slot, SAVE)).ok()?
    }

    /// Keeps other copies of the game from writing to `slot`.
    ///
    /// # Errors
    /// If another has done so, or the system refuses.
    pub fn lock(&self, slot: &Slot) -> Result<Lock, SaveError> {
        // Names that differ only in case may be one file, so they share a lock.
        let name = slot.as_str().to_lowercase();
        let deadline = Instant::now() + LONGEST_STALL + 4 * STALL;
        loop {
            if let Some(lock) = self.storage.lock(&name).map_err(self.io_error(slot))? {
                return Ok(lock);
            }

            // A copy that has stalled will soon either go on or let go, so that is waited for.
            let other_is_running = self.lock_running(slot).is_none();
            if other_is_running || Instant::now() > deadline {
                return Err(SaveError::InUse(self.path(slot)));
            }
            std::thread::sleep(LOCK_POLL);
        }
    }

    /// Takes the second lock of a slot, by which the copy of the game that has the slot shows that
    /// it has not stalled. None if it cannot be had.
    pub(super) fn lock_running(&self, slot: &Slot) -> Option<Lock> {
        self.storage.lock(&format!("{}.running", slot.as_str().to_lowercase())).ok()?
    }

    /// The save that [`Folder::load`] would find, without changing any file.
    pub fn peek(&self, slot: &Slot) -> Option<Save> {
        self.inspect(slot).ok()?
    }

    /// Like [`Folder::peek`], but tells an empty slot from one that cannot be used.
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

        // Before the read. If the file is replaced meanwhile, the cache then fits no file.
        let stamp = self.stamp(slot);
        match self.read(slot, SAVE) {
            Ok(None) => Status::Empty,
            Ok(Some(save)) => {
                if let Some(stamp) = stamp {
                    self.cache(slot, stamp, Summary::of(&save));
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

        // The damaged file is copied aside, not moved: only a damaged file leads to the backup, so
        // a crash must not find the slot without one before the backup has taken its place.
        let backup = self.read(slot, BACKUP);
        let mut loaded = Loaded { save: None, damaged: vec![self.copy_aside(slot, SAVE, damage)?] };
        match backup {
            Err(error) if is_damage(&error) => {
                loaded.damaged.push(self.copy_aside(slot, BACKUP, error)?);
            }
            found => loaded.save = found?,
        }

        let replaced = match loaded.save {
            Some(_) => self.promote_backup(slot),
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
        self.write_files(slot, text.as_bytes(), backup).map_err(self.io_error(slot))?;

        if let Some(stamp) = self.stamp(slot) {
            self.cache(slot, stamp, Summary::of(save));
        }
        Ok(())
    }

    /// Copies a slot's file to `<slot>.before-update-<n>`, before a save that was updated replaces it.
    ///
    /// # Errors
    /// If the system refuses.
    pub fn keep_before_update(&self, slot: &Slot) -> Result<(), SaveError> {
        self.copy_to_free_name(slot, SAVE, "before-update").map_err(self.io_error(slot))?;
        Ok(())
    }

    /// Copies aside a file that cannot be loaded, before it is deleted or replaced on purpose. Returns what
    /// was wrong with it.
    ///
    /// # Errors
    /// If the system refuses, to read it or to copy it.
    pub fn keep_if_unreadable(&self, slot: &Slot) -> Result<Option<SaveError>, SaveError> {
        // Only a file that could be loaded has a summary.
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
        self.storage.write_cache(slot.as_str(), None);
        self.remove_all(slot).map_err(self.io_error(slot))
    }

    /// Deals with the backup as `backup` says, and then replaces the save.
    fn write_files(&self, slot: &Slot, bytes: &[u8], backup: Backup) -> io::Result<()> {
        let save_file = file(slot, SAVE);
        match backup {
            // A copy and not a rename, which would leave the slot without a save for a moment.
            Backup::Keep if self.storage.fingerprint(&save_file)?.is_some() => {
                let old_save = self.storage.read(&save_file, u64::MAX)?;
                self.replace(slot, BACKUP, &old_save)?;
            }
            // With no save to keep, any backup is left over from an earlier game.
            Backup::Keep | Backup::Discard => {
                self.storage.remove(&file(slot, BACKUP))?;
                self.storage.sync_folder()?;
            }
            Backup::Unchanged => {}
        }
        self.replace(slot, SAVE, bytes)
    }

    /// Makes a slot's backup its save.
    fn promote_backup(&self, slot: &Slot) -> io::Result<()> {
        self.storage.rename(&file(slot, BACKUP), &file(slot, SAVE))?;
        self.storage.sync_folder()
    }

    fn remove_all(&self, slot: &Slot) -> io::Result<()> {
        // The save goes last, so that a failure on the way leaves a slot that still loads.
        for ending in [TEMPORARY, BACKUP, SAVE] {
            self.storage.remove(&file(slot, ending))?;
        }
        self.storage.sync_folder()
    }

    /// Replaces a file's contents atomically, and syncs them to the disk.
    fn replace(&self, slot: &Slot, ending: &str, bytes: &[u8]) -> io::Result<()> {
        let temporary = file(slot, TEMPORARY);
        let result = self.write_and_rename(&temporary, &file(slot, ending), bytes);
        if result.is_err() {
            // The first error is the one to report, whether or not this works.
            let _ = self.storage.remove(&temporary);
        }
        result
    }

    fn write_and_rename(&self, temporary: &str, name: &str, bytes: &[u8]) -> io::Result<()> {
        self.storage.write(temporary, bytes)?;
        // Without this, a power cut may leave the new name on a file whose contents were never
        // stored.
        self.storage.sync_file(temporary)?;
        self.storage.rename(temporary, name)?;
        self.storage.sync_folder()
    }

    /// Copies aside the file that was refused for this `damage`, and returns the error to report,
    /// which says where the copy is.
    ///
    /// # Errors
    /// If the copy fails, or `damage` is only that the system would not read the file.
    fn copy_aside(
        &self,
        slot: &Slot,
        ending: &str,
        damage: SaveError,
    ) -> Result<SaveError, SaveError> {
        let SaveError::Refused { path, source } = damage else { return Err(damage) };
        let name = if matches!(source, Newer(_)) { "newer" } else { "damaged" };
        let aside = self.copy_to_free_name(slot, ending, name).map_err(self.io_error(slot))?;
        Ok(SaveError::SetAside { path, aside: self.storage.path(&file(slot, &aside)), source })
    }

    /// Copies one of a slot's files to the first free `<slot>.<name>-<n>`, and returns that ending.
    fn copy_to_free_name(&self, slot: &Slot, ending: &str, name: &str) -> io::Result<String> {
        let taken = self.storage.names();
        let mut number = 1;
        while taken.contains(&file(slot, &format!("{name}-{number}"))) {
            number += 1;
        }
        let free = format!("{name}-{number}");

        // The file may have been refused for its size, and is read into memory, so the copy has a
        // limit.
        let bytes = self.storage.read(&file(slot, ending), 2 * MAX_BYTES as u64)?;
        self.replace(slot, &free, &bytes)?;
        Ok(free)
    }

    /// A hash that stands for a slot's file as it is now, without reading all of it.
    fn stamp(&self, slot: &Slot) -> Option<u64> {
        let head = self.storage.read(&file(slot, SAVE), CachedSummary::HEAD_BYTES).ok()?;
        Some(CachedSummary::stamp(self.fingerprint(slot)?, &head))
    }

    /// The cached summary of a slot, if it was made from the file that is there now.
    fn cached(&self, slot: &Slot) -> Option<Summary> {
        let bytes = self.storage.read_cache(slot.as_str())?;
        let cached: CachedSummary = serde_json::from_slice(&bytes).ok()?;
        if cached.file == self.stamp(slot)? { Some(cached.summary) } else { None }
    }

    /// Keeps the summary of the file that has this `stamp`.
    fn cache(&self, slot: &Slot, stamp: u64, summary: Summary) {
        let bytes = serde_json::to_vec(&CachedSummary { file: stamp, summary });
        self.storage.write_cache(slot.as_str(), bytes.ok().as_deref());
    }

    /// Reads and decodes one of a slot's files. None if there is no such file.
    fn read(&self, slot: &Slot, ending: &str) -> Result<Option<Save>, SaveError> {
        let name = file(slot, ending);
        let Some((size, _)) = self.storage.fingerprint(&name).map_err(self.io_error(slot))? else {
            return Ok(None);
        };

        // The read stops at the limit, so a larger file would otherwise seem to be cut off.
        let decoded = if size > MAX_BYTES as u64 {
            Err(TooLarge)
        } else {
            let bytes = self.storage.read(&name, MAX_BYTES as u64).map_err(self.io_error(slot))?;
            Save::decode(&bytes)
        };
        match decoded {
            Ok(save) => Ok(Some(save)),
            Err(source) => Err(SaveError::Refused { path: self.storage.path(&name), source }),
        }
    }

    /// For `map_err`: turns a refusal by the system into an error that names the slot's file.
    fn io_error(&self, slot: &Slot) -> impl Fn(io::Error) -> SaveError {
        move |source| SaveError::Io { path: self.path(slot), source }
    }
}

/// The name of one of a slot's files.
fn file(slot: &Slot, ending: &str) -> String {
    format!("{}.{ending}", slot.as_str())
}

/// Whether `error` says that a file's contents are bad.
fn is_damage(error: &SaveError) -> bool {
    match error {
        // A save from a newer release is refused too, but nothing is wrong with it.
        SaveError::Refused { source: Newer(_), .. } => false,
        SaveError::Refused { .. } => true,
        _ => false,
    }
}
