//! A Godot project that a task runs: importing it, playing it without a window, exporting it.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::addon::{self, Library};
use crate::godot::Godot;
use crate::{files, process};

/// As fast as it can go, with every physics tick a sixtieth of a second.
pub const HEADLESS: [&str; 3] = ["--headless", "--fixed-fps", "60"];

/// A scratch copy of a project, with a user folder of its own.
pub struct Project {
    pub folder: PathBuf,
    /// What stands in for the user's home folder.
    pub home: PathBuf,
    pub godot: Godot,
}

impl Project {
    /// Copies the checkout's folder `source` into `scratch`.
    pub fn copy(godot: &Godot, source: &str, scratch: &Path) -> Result<Self> {
        files::empty(scratch)?;
        let folder = scratch.join("project");
        let home = scratch.join("home");
        files::copy_tree(&files::checkout(source), &folder, &[".godot", "bin"])?;
        files::empty(&home)?;
        Ok(Self { folder, home, godot: godot.clone() })
    }

    /// Adds the addon.
    pub fn add_addon(&self, library: &Library) -> Result<()> {
        addon::copy_to(&self.folder.join(addon::FOLDER), std::slice::from_ref(library))?;
        addon::register(&self.folder)
    }

    /// Adds sections to its `project.godot`. Their settings win over the ones that it has.
    pub fn add_settings(&self, settings: &str) -> Result<()> {
        let file = self.folder.join("project.godot");
        files::write(&file, format!("{}\n{settings}\n", files::read(&file)?))
    }

    /// Imports its assets.
    pub fn import(&self) -> Result<()> {
        quietly(self.editor().arg("--import"), "import")
    }

    /// Godot on this project, with no window.
    pub fn editor(&self) -> Command {
        self.isolate(self.editor_of_the_user())
    }

    /// The same, with the real user's settings and export templates.
    pub fn editor_of_the_user(&self) -> Command {
        let mut command = self.godot.command(&self.folder);
        command.arg("--headless");
        command
    }

    /// The game, with no window.
    pub fn game(&self) -> Command {
        let mut command = self.isolate(self.godot.command(&self.folder));
        command.args(HEADLESS);
        command
    }

    /// The exported game, with no window.
    pub fn exported(&self, executable: &Path) -> Command {
        let mut command = self.isolate(Command::new(executable));
        command.args(HEADLESS);
        command
    }

    /// Keeps saves and editor settings out of the real user's folders.
    fn isolate(&self, mut command: Command) -> Command {
        for name in ["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "APPDATA"] {
            command.env(name, &self.home);
        }
        command.env("GODOT_SILENCE_ROOT_WARNING", "1");
        command
    }
}

/// Runs the editor for a job, and shows its log only if that fails. It reports many failures only
/// there, and still ends with success.
pub fn quietly(editor: &mut Command, job: &str) -> Result<()> {
    let finished = process::capture(editor, 300)?;
    let has_logged_error = finished.log.contains("ERROR:");
    let has_succeeded = finished.status.is_some_and(|status| status.success());
    ensure!(has_succeeded && !has_logged_error, "the {job} failed:\n{}", finished.log);
    Ok(())
}
