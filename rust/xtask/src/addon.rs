//! Building this machine's library, and putting the addon together.

use std::env::consts::DLL_EXTENSION;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result};

use crate::platform::Platform;
use crate::{files, process};

/// The addon's folder in a Godot project.
pub const FOLDER: &str = "addons/checkpoints";
/// The file in that folder that tells Godot of the libraries.
pub const MANIFEST: &str = "checkpoints.gdextension";

/// How the library is built.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Profile {
    Debug,
    Release,
}

impl Profile {
    /// Its name in Godot's export templates.
    pub fn name(self) -> &'static str {
        match self {
            Self::Debug => "debug",
            Self::Release => "release",
        }
    }
}

/// A library that has been built.
#[derive(Clone)]
pub struct Library {
    pub platform: Platform,
    pub file: PathBuf,
}

impl Library {
    /// Copies it to its place in the addon's `folder`.
    pub fn copy_to(&self, folder: &Path) -> Result<()> {
        files::copy(&self.file, &folder.join(self.platform.library_path()))
    }
}

/// The addon's folder in the checkout.
pub fn source() -> PathBuf {
    files::checkout("godot_project").join(FOLDER)
}

/// Builds this machine's library into the demo's addon folder.
pub fn stage(profile: Profile) -> Result<()> {
    build(profile)?.copy_to(&source())?;
    println!("The addon is ready in {}", source().display());
    Ok(())
}

/// Builds this machine's library.
pub fn build(profile: Profile) -> Result<Library> {
    let profile = if profile == Profile::Release { "release" } else { "dev" };
    let mut cargo = process::cargo(&["build", "--package", "checkpoints", "--profile", profile]);
    // Cargo's configuration decides where the file goes, so Cargo is asked.
    cargo.arg("--message-format=json-render-diagnostics").stderr(Stdio::inherit());
    let messages = process::output(&mut cargo)?;
    let file = messages.lines().rev().find_map(built_library);
    Ok(Library { platform: Platform::host()?, file: file.context("Cargo built no library")? })
}

/// The dynamic library that one of Cargo's messages names.
fn built_library(message: &str) -> Option<PathBuf> {
    let message: serde_json::Value = serde_json::from_str(message).ok()?;
    if message.pointer("/target/name")? != "checkpoints" {
        return None;
    }
    for file in message.get("filenames")?.as_array()? {
        let file = PathBuf::from(file.as_str()?);
        if file.extension().is_some_and(|extension| extension == DLL_EXTENSION) {
            return Some(file);
        }
    }
    None
}

/// Copies the addon to `folder` with `libraries`. Its manifest lists them and no others.
pub fn copy_to(folder: &Path, libraries: &[Library]) -> Result<()> {
    files::copy_tree(&source(), folder, &["bin"])?;
    for library in libraries {
        library.copy_to(folder)?;
    }

    let platforms: Vec<_> = libraries.iter().map(|library| library.platform).collect();
    let manifest = files::read(&source().join(MANIFEST))?;
    files::write(&folder.join(MANIFEST), listing_only(&manifest, &platforms))
}

/// The manifest without the libraries of any platform but these.
fn listing_only(manifest: &str, platforms: &[Platform]) -> String {
    let mut kept = String::new();
    for line in manifest.split_inclusive('\n') {
        let names_library = line.contains("\"bin/");
        let is_wanted = platforms.iter().any(|platform| line.contains(platform.library_path()));
        if !names_library || is_wanted {
            kept += line;
        }
    }
    kept
}

/// Tells Godot of the extension. Unless it is told, its first headless import aborts on exit.
pub fn register(project: &Path) -> Result<()> {
    let file = project.join(".godot/extension_list.cfg");
    let listed = if file.exists() { files::read(&file)? } else { String::new() };
    let ours = format!("res://{FOLDER}/{MANIFEST}");

    let mut lines: Vec<_> = listed.lines().filter(|line| *line != ours).collect();
    lines.push(&ours);
    files::write(&file, lines.join("\n") + "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_manifest_lists_only_the_libraries_that_it_comes_with() {
        let manifest = files::read(&source().join(MANIFEST)).unwrap();
        for platform in Platform::ALL {
            let listed = listing_only(&manifest, &[platform]);
            assert_eq!(listed.matches("bin/").count(), 1, "{platform:?}");
            assert!(listed.contains(platform.library_path()) && listed.contains("entry_symbol"));
        }
    }
}
