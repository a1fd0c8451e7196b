//! Saves on disk. At every moment `<slot>.json` is a whole save, or is not there.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use atomicwrites::{AllowOverwrite, AtomicFile};

use super::FormatError::{Newer, TooLarge};
use super::{MAX_BYTES, Save, SaveError, Slot};

/// The folder that holds a game's saves. It is made by the first write.
#[derive(Clone, Debug)]
pub struct Folder(PathBuf);

/// What becomes of the save that a write replaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Backup {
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

impl Folder {
    /// The folder at `path`.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// The file of `slot`.
    pub fn path(&self, slot: &Slot) -> PathBuf {
        self.file(slot, "json")
    }

    /// The slots that have a file, by name.
    pub fn slots(&self) -> Vec<Slot> {
        let slot = |entry: fs::DirEntry| {
            Slot::new(entry.file_name().to_str()?.strip_suffix(".json")?).ok()
        };
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let mut slots: Vec<_> = entries.filter_map(slot).collect();
        slots.sort();
        slots
    }

    /// The save that [`Folder::load`] would find, without changing any file.
    pub fn peek(&self, slot: &Slot) -> Option<Save> {
        match read(&self.path(slot)) {
            Err(SaveError::Refused { source, .. }) if !matches!(source, Newer(_)) => {
                read(&self.backup(slot)).ok()?
            }
            found => found.ok()?,
        }
    }

    /// Reads a slot. A damaged file is set aside, and its backup takes its place.
    ///
    /// # Errors
    /// If the file may be good but cannot be used: it is newer, or the system refuses to read it.
    /// It is untouched, and the caller must not write over it.
    pub fn load(&self, slot: &Slot) -> Result<Loaded, SaveError> {
        let (path, backup) = (self.path(slot), self.backup(slot));
        let mut loaded = Loaded::default();
        // A process killed in the middle of a write leaves its temporary file.
        let _ = fs::remove_dir_all(self.file(slot, "tmp"));
        loaded.save = self.read_or_set_aside(slot, &path, &mut loaded.damaged)?;
        if !loaded.damaged.is_empty() {
            loaded.save = self.read_or_set_aside(slot, &backup, &mut loaded.damaged)?;
            if loaded.save.is_some() {
                fs::rename(&backup, &path).map_err(io_error(&path))?;
            }
        }
        Ok(loaded)
    }

    /// Replaces a slot's save. When it returns, the new one is on the disk.
    ///
    /// # Errors
    /// If the save is too large or the system refuses. The old save is then as it was.
    pub fn write(&self, slot: &Slot, save: &Save, backup: Backup) -> Result<(), SaveError> {
        let path = self.path(slot);
        let refused = |source| SaveError::Refused { path: path.clone(), source };
        let text = save.encode().map_err(refused)?;
        let scratch = self.file(slot, "tmp");
        fs::create_dir_all(&scratch).map_err(io_error(&path))?;
        let written = AtomicFile::new_with_tmpdir(&path, AllowOverwrite, &scratch).write(|file| {
            file.write_all(text.as_bytes())?;
            if backup == Backup::Keep && path.exists() {
                let copy = scratch.join("backup");
                fs::copy(&path, &copy)?;
                fs::rename(&copy, self.backup(slot))
            } else {
                remove(&self.backup(slot))
            }
        });
        let _ = fs::remove_dir_all(scratch);
        written.map_err(|error| io_error(&path)(error.into()))
    }

    /// Deletes a slot's save and its backup. Files that were set aside stay.
    ///
    /// # Errors
    /// If the system refuses.
    pub fn delete(&self, slot: &Slot) -> Result<(), SaveError> {
        let path = self.path(slot);
        remove(&self.backup(slot)).and_then(|()| remove(&path)).map_err(io_error(&path))
    }

    fn read_or_set_aside(
        &self,
        slot: &Slot,
        path: &Path,
        damaged: &mut Vec<SaveError>,
    ) -> Result<Option<Save>, SaveError> {
        match read(path) {
            Err(SaveError::Refused { path, source }) if !matches!(source, Newer(_)) => {
                let mut names = (1..).map(|number| self.file(slot, &format!("damaged-{number}")));
                let aside = names.find(|name| !name.exists()).unwrap_or_default();
                fs::rename(&path, &aside).map_err(io_error(&path))?;
                damaged.push(SaveError::SetAside { path, aside, source });
                Ok(None)
            }
            found => found,
        }
    }

    fn backup(&self, slot: &Slot) -> PathBuf {
        self.file(slot, "json.bak")
    }

    fn file(&self, slot: &Slot, ending: &str) -> PathBuf {
        self.0.join(format!("{}.{ending}", slot.as_str()))
    }
}

fn read(path: &Path) -> Result<Option<Save>, SaveError> {
    let refused = |source| SaveError::Refused { path: path.into(), source };
    let file = match File::open(path) {
        Err(error) if is_absent(&error) => return Ok(None),
        opened => opened.map_err(io_error(path))?,
    };
    let size = file.metadata().map_err(io_error(path))?.len();
    if size > MAX_BYTES as u64 {
        return Err(refused(TooLarge));
    }
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(size).read_to_end(&mut bytes).map_err(io_error(path))?;
    Save::decode(&bytes).map(Some).map_err(refused)
}

fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| if is_absent(&error) { Ok(()) } else { Err(error) })
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

fn io_error(path: &Path) -> impl Fn(io::Error) -> SaveError {
    move |source| SaveError::Io { path: path.into(), source }
}
