//! Saves in a [`Storage`]. At every moment `<slot>.json` is a whole save, or is not there.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use super::FormatError::{Newer, TooLarge};
use super::storage::{Disk, Fingerprint, Lock, Storage};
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
        let lock = self.0.lock(&slot.as_str().to_lowercase()).map_err(self.io_error(slot))?;
        lock.ok_or_else(|| SaveError::InUse(self.path(slot)))
    }

    /// The save that [`Folder::load`] would find, without changing any file.
    pub fn peek(&self, slot: &Slot) -> Option<Save> {
        match self.read(slot, SAVE) {
            Err(error) if is_damage(&error) => self.read(slot, BACKUP).ok()?,
            found => found.ok()?,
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
        write().map_err(self.io_error(slot))
    }

    /// Deletes a slot's save and its backup. Files that were set aside stay.
    ///
    /// # Errors
    /// If the system refuses.
    pub fn delete(&self, slot: &Slot) -> Result<(), SaveError> {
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
        let (taken, mut endings) =
            (self.0.names(), (1..).map(|number| format!("damaged-{number}")));
        let aside = endings.find(|aside| !taken.contains(&file(slot, aside))).unwrap_or_default();
        let copy =
            || self.replace(slot, &aside, &self.0.read(&file(slot, ending), 2 * MAX_BYTES as u64)?);
        copy().map_err(self.io_error(slot))?;
        Ok(SaveError::SetAside { path, aside: self.0.path(&file(slot, &aside)), source })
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
