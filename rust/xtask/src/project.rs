//! A Godot project that a task runs: importing it, playing it without a window, exporting it.

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::godot::Godot;
use crate::{addon, files, process};

/// As fast as it can go, with every physics tick a sixtieth of a second.
pub const HEADLESS: [&str; 3] = ["--headless", "--fixed-fps", "60"];

/// A scratch copy of a project, with a user folder of its own.
pub struct Project {
    pub folder: PathBuf,
    home: PathBuf,
    godot: Godot,
}

impl Project {
    /// Copies the checkout's folder `source` into `scratch`.
    pub fn copy(godot: &Godot, source: &str, scratch: &Path) -> Result<Self> {
        files::empty(scratch)?;
        let (folder, home) = (scratch.join("project"), scratch.join("home"));
        files::copy_tree(&files::checkout(source), &folder, &[".godot", "bin"])?;
        files::empty(&home)?;
        Ok(Self { folder, home, godot: godot.clone() })
    }

    /// Adds the addon.
    pub fn add_addon(&self, library: &Path) -> Result<()> {
        addon::copy_to(&self.folder.join(addon::FOLDER), Some(library))?;
        addon::register(&self.folder)
    }

    /// Imports its assets.
    pub fn import(&self) -> Result<()> {
        quietly(self.editor().arg("--import"), "import")
    }

    /// Godot on this project, with no window.
    pub fn editor(&self) -> Command {
        let mut command = self.isolate(self.godot.command(&self.folder));
        command.arg("--headless");
        command
    }

    /// The game, with no window.
    pub fn game(&self) -> Command {
        let mut command = self.isolate(self.godot.command(&self.folder));
        command.args(HEADLESS);
        command
    }

    /// Exports it with the release template, and returns the game's executable.
    pub fn export(&self) -> Result<PathBuf> {
        let (platform, file, executable) = match OS {
            "windows" => ("Windows Desktop", "game.exe", "game.exe"),
            "macos" => ("macOS", "game.app", "game.app/Contents/MacOS/game"),
            _ => ("Linux", "game", "game"),
        };
        let architecture = match (OS, ARCH) {
            ("macos", _) => "universal",
            (_, "aarch64") => "arm64",
            _ => ARCH,
        };
        let template = self.godot.release_template().unwrap_or_default();
        let preset = format!(
            "[preset.0]\nname=\"game\"\nplatform={platform:?}\nrunnable=true\n\
             export_filter=\"all_resources\"\ninclude_filter=\"\"\nexclude_filter=\"\"\n\n\
             [preset.0.options]\ncustom_template/release={template:?}\n\
             binary_format/architecture={architecture:?}\napplication/modify_resources=false\n\
             application/bundle_identifier=\"org.example.game\"\n"
        );
        files::write(&self.folder.join("export_presets.cfg"), preset)?;
        let exported = self.folder.with_file_name("exported");
        files::empty(&exported)?;
        // Not isolated, because installed export templates lie in the real user's folder.
        let mut export = self.godot.command(&self.folder);
        quietly(
            export.args(["--headless", "--export-release", "game"]).arg(exported.join(file)),
            "export",
        )?;
        Ok(exported.join(executable))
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
    let clean = !finished.log.lines().any(|line| line.contains("ERROR:"));
    ensure!(
        clean && finished.status.is_some_and(|it| it.success()),
        "the {job} failed:\n{}",
        finished.log
    );
    Ok(())
}
