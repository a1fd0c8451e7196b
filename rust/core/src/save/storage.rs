//! The few things that saves need of a disk, so that a test can stop or fail each of them.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

/// A file's size and modification time, which show that it has changed without reading it.
pub type Fingerprint = (u64, Option<SystemTime>);

/// Keeps other processes from a slot until it is dropped.
pub type Lock = Arc<dyn Send + Sync>;

/// A folder of files. A change is sure to outlive a power cut only once it has been synced.
pub trait Storage: Send + Sync {
    /// What a message calls a file.
    fn path(&self, name: &str) -> PathBuf;
    /// The names of all files.
    fn names(&self) -> Vec<String>;
    /// The size and time of a file, or none if there is no such file.
    ///
    /// # Errors
    /// If the system refuses, as for all that follow.
    fn fingerprint(&self, name: &str) -> io::Result<Option<Fingerprint>>;
    /// Up to `limit` bytes of a file.
    fn read(&self, name: &str, limit: u64) -> io::Result<Vec<u8>>;
    /// Makes or replaces a file.
    fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()>;
    /// Flushes a file's contents to the disk.
    fn sync_file(&self, name: &str) -> io::Result<()>;
    /// Renames a file atomically, over any that has the new name.
    fn rename(&self, from: &str, to: &str) -> io::Result<()>;
    /// Removes a file, if there is one.
    fn remove(&self, name: &str) -> io::Result<()>;
    /// Flushes the renames and removals to the disk.
    fn sync_folder(&self) -> io::Result<()>;
    /// Takes the lock of this name. None if another process has it.
    fn lock(&self, name: &str) -> io::Result<Option<Lock>>;
    /// What [`Storage::write_cache`] has left under this name.
    fn read_cache(&self, _name: &str) -> Option<Vec<u8>> {
        None
    }
    /// Keeps `bytes` under this name, or with none removes what was kept. The cache may be lost at
    /// any time, so it is only for what can be worked out again.
    fn write_cache(&self, _name: &str, _bytes: Option<&[u8]>) {}
}

/// A folder on the disk. It is made by the first write.
pub struct Disk {
    folder: PathBuf,
    /// The modification time of the file that was written last.
    last_written: Mutex<SystemTime>,
}

impl Disk {
    /// The folder at this path. Nothing is read or made yet.
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, last_written: Mutex::new(SystemTime::UNIX_EPOCH) }
    }

    /// A browser stores a file only if its modification time has changed, and its clock may move in
    /// steps of 100 ms. So each write gets a later time than the one before it.
    fn mark_as_newer(&self, file: &File) -> io::Result<()> {
        let mut last = self.last_written.lock().unwrap_or_else(PoisonError::into_inner);
        let by_clock = file.metadata()?.modified()?;
        *last = by_clock.max(*last + Duration::from_millis(1));
        file.set_modified(*last)
    }

    /// The folder whose name is that of the saves' folder with `ending` added. It is apart from the
    /// saves, so that a game that lists or syncs those does not meet it.
    fn beside(&self, ending: &str) -> PathBuf {
        let mut name = self.folder.file_name().unwrap_or_default().to_owned();
        name.push(ending);
        self.folder.with_file_name(name)
    }

    /// Removes the subfolder that a file was in, if it is empty.
    fn tidy(&self, name: &str) {
        if let Some((folder, _)) = name.split_once('/') {
            // This fails, as it should, for a folder that still has files.
            let _ = fs::remove_dir(self.path(folder));
        }
    }
}

impl Storage for Disk {
    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    fn names(&self) -> Vec<String> {
        // The folder does not exist before the first write.
        let Ok(entries) = fs::read_dir(&self.folder) else { return Vec::new() };
        let mut names = Vec::new();
        for entry in entries.flatten() {
            if let Ok(name) = entry.file_name().into_string() {
                names.push(name);
            }
        }
        names
    }

    fn fingerprint(&self, name: &str) -> io::Result<Option<Fingerprint>> {
        let metadata = unless_absent(fs::metadata(self.path(name)))?;
        Ok(metadata.map(|metadata| (metadata.len(), metadata.modified().ok())))
    }

    fn read(&self, name: &str, limit: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        File::open(self.path(name))?.take(limit).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let path = self.path(name);
        let folder = path.with_file_name("");
        fs::create_dir_all(folder)?;

        let mut file = File::create(path)?;
        file.write_all(bytes)?;
        if cfg!(target_family = "wasm") { self.mark_as_newer(&file) } else { Ok(()) }
    }

    fn sync_file(&self, name: &str) -> io::Result<()> {
        // Windows flushes only a file that is open for writing.
        File::options().write(true).open(self.path(name))?.sync_all()
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        fs::rename(self.path(from), self.path(to))?;
        self.tidy(from);
        Ok(())
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        unless_absent(fs::remove_file(self.path(name)))?;
        self.tidy(name);
        Ok(())
    }

    fn sync_folder(&self) -> io::Result<()> {
        sync_folder(&self.folder)
    }

    fn lock(&self, name: &str) -> io::Result<Option<Lock>> {
        let folder = self.beside(".locks");
        fs::create_dir_all(&folder)?;
        let file = File::create(folder.join(name))?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Ok(None),
            // A file system with no locks, such as a browser's, must not stop all saving.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(Some(Arc::new(file))),
        }
    }

    fn read_cache(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.beside(".cache").join(name)).ok()
    }

    fn write_cache(&self, name: &str, bytes: Option<&[u8]>) {
        let folder = self.beside(".cache");
        // A cache that fails only means that its contents are worked out again.
        let _ = match bytes {
            Some(bytes) => {
                fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(name), bytes))
            }
            None => fs::remove_file(folder.join(name)),
        };
    }
}

/// Flushes the renames and removals in a folder to the disk.
fn sync_folder(path: &Path) -> io::Result<()> {
    // Only Unix can open a folder. Windows journals a rename by itself.
    if cfg!(any(windows, target_family = "wasm")) {
        return Ok(());
    }
    let Some(folder) = unless_absent(File::open(path))? else { return Ok(()) };
    unless_unsupported(folder.sync_all())
}

/// Some network and shared folders cannot be synced. The rename has been done all the same.
fn unless_unsupported(synced: io::Result<()>) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, Unsupported};
    match synced {
        Err(error) if matches!(error.kind(), InvalidInput | Unsupported) => Ok(()),
        synced => synced,
    }
}

/// Turns the error that there is no such file into `None`.
fn unless_absent<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error)
            if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            Ok(None)
        }
        result => result.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The system refuses to sync this folder with `EINVAL`, as some network folders do.
    #[cfg(target_os = "linux")]
    #[test]
    fn a_folder_that_cannot_be_synced_fails_no_save() -> io::Result<()> {
        let refusal = File::open("/proc")?.sync_all().map_err(|error| error.kind());
        assert_eq!(refusal, Err(io::ErrorKind::InvalidInput));
        sync_folder(Path::new("/proc"))
    }
}
