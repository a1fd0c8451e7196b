//! Where things are, and copying them.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use walkdir::{DirEntry, WalkDir};

pub use crate::paths::checkout;
use crate::process;

/// A path in Cargo's output folder, wherever its configuration puts that.
pub fn target(path: &str) -> PathBuf {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    let folder = FOLDER.get_or_init(|| configured_target().unwrap_or_else(|| checkout("target")));
    folder.join(path)
}

/// Asks Cargo for its output folder.
fn configured_target() -> Option<PathBuf> {
    let mut cargo = process::cargo(&["metadata", "--no-deps", "--format-version=1"]);
    let metadata = process::output(&mut cargo).ok()?;
    let metadata: serde_json::Value = serde_json::from_str(&metadata).ok()?;
    Some(metadata.get("target_directory")?.as_str()?.into())
}

/// The files under `folder`, as sorted paths from it, without the folders named in `skipped`.
pub fn list(folder: &Path, skipped: &[&str]) -> Result<Vec<PathBuf>> {
    let walk = WalkDir::new(folder).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    // `folder` itself is entered even if it has such a name.
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !has_name_among(entry, skipped)) {
        let entry = entry?;
        if entry.file_type().is_file() {
            files.push(entry.path().strip_prefix(folder)?.into());
        }
    }
    Ok(files)
}

fn has_name_among(entry: &DirEntry, names: &[&str]) -> bool {
    names.iter().any(|name| entry.file_name() == *name)
}

/// Copies the files that [`list`] finds.
pub fn copy_tree(from: &Path, to: &Path, skipped: &[&str]) -> Result<()> {
    for file in list(from, skipped)? {
        copy(&from.join(&file), &to.join(&file))?;
    }
    Ok(())
}

/// Copies a file. The old one is removed first: an editor that has it loaded would crash if it
/// were overwritten.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    make_room(to)?;
    fs::copy(from, to)
        .with_context(|| format!("could not copy {} to {}", from.display(), to.display()))?;
    Ok(())
}

/// Writes a file.
pub fn write(to: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    make_room(to)?;
    fs::write(to, contents).with_context(|| format!("could not write {}", to.display()))
}

/// Reads a text file.
pub fn read(path: &Path) -> Result<String> {
    let bytes = fs::read(path).with_context(|| format!("could not read {}", path.display()))?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// Replaces text in a file, and fails if it is not there.
pub fn replace(path: &Path, old: &str, new: &str) -> Result<()> {
    let text = read(path)?;
    ensure!(text.contains(old), "{} does not contain `{old}`", path.display());
    write(path, text.replace(old, new))
}

/// What lies directly in `folder` under a name that is `wanted`.
pub fn named(folder: &Path, wanted: impl Fn(&str) -> bool) -> Result<Vec<PathBuf>> {
    let entries =
        folder.read_dir().with_context(|| format!("could not list {}", folder.display()))?;
    let mut paths = Vec::new();
    for entry in entries.flatten() {
        if wanted(&entry.file_name().to_string_lossy()) {
            paths.push(entry.path());
        }
    }
    Ok(paths)
}

/// Makes `folder` exist and be empty.
pub fn empty(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)
            .with_context(|| format!("could not empty {}", folder.display()))?;
    }
    Ok(fs::create_dir_all(folder)?)
}

/// Makes the folder that `file` is to lie in, and removes any file that is there.
fn make_room(file: &Path) -> Result<()> {
    if let Some(folder) = file.parent() {
        fs::create_dir_all(folder)?;
    }
    if file.exists() {
        fs::remove_file(file)
            .with_context(|| format!("could not replace {}; close Godot", file.display()))?;
    }
    Ok(())
}
