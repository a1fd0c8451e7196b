//! Building the library, and putting the addon together.

use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, OS};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::{files, process};

/// The addon's folder in a Godot project.
pub const FOLDER: &str = "addons/checkpoints";

/// How the library is built.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Profile {
    Debug,
    Release,
}

/// The addon's folder in the checkout.
pub fn source() -> PathBuf {
    files::checkout("godot_project").join(FOLDER)
}

/// Builds the library into the demo's addon folder.
pub fn stage(profile: Profile) -> Result<()> {
    files::copy(&build(profile)?, &source().join(library_path()))?;
    println!("The addon is ready in {}", source().display());
    Ok(())
}

/// Builds the library and returns its file.
pub fn build(profile: Profile) -> Result<PathBuf> {
    let (name, folder) =
        if profile == Profile::Release { ("release", "release") } else { ("dev", "debug") };
    process::run(&mut process::cargo(&["build", "--package", "checkpoints", "--profile", name]))?;
    Ok(files::target(folder).join(library_name()))
}

/// Copies the addon to `folder`, with `library` as this platform's, if there is one.
pub fn copy_to(folder: &Path, library: Option<&Path>) -> Result<()> {
    files::copy_tree(&source(), folder, &["bin"])?;
    library.map_or(Ok(()), |library| files::copy(library, &folder.join(library_path())))
}

/// Tells Godot of the extension. Unless it is told, its first headless import aborts on exit.
pub fn register(project: &Path) -> Result<()> {
    let file = project.join(".godot/extension_list.cfg");
    let listed = if file.exists() { files::read(&file)? } else { String::new() };
    let ours = format!("res://{FOLDER}/checkpoints.gdextension");
    let lines: Vec<_> = listed.lines().filter(|line| *line != ours).chain([&*ours, ""]).collect();
    files::write(&file, lines.join("\n"))
}

/// Where `checkpoints.gdextension` looks for this platform's library.
fn library_path() -> PathBuf {
    let platform = if OS == "macos" { OS.into() } else { format!("{OS}-{ARCH}") };
    ["bin", &platform, &library_name()].iter().collect()
}

fn library_name() -> String {
    format!("{DLL_PREFIX}checkpoints{DLL_SUFFIX}")
}
