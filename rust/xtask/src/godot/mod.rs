//! Finding Godot 4.

mod apt;
mod debian;
mod source;
pub mod templates;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::process;

/// The oldest Godot that can load the extension is 4.3.
const OLDEST_MINOR: u32 = 3;
/// What the editor may be called on `PATH`.
const NAMES: [&str; 4] = ["godot4", "godot", "Godot", "godot-4"];

/// An editor that can load the extension.
#[derive(Clone)]
pub struct Godot {
    executable: PathBuf,
    /// As it prints it, such as `4.3.stable.official.77dcf97d8`.
    version: String,
}

impl Godot {
    /// `GODOT4_BIN`, else one on `PATH`, else on Debian one that is installed into a cache folder.
    pub fn find() -> Result<Self> {
        if let Some(named) = std::env::var_os("GODOT4_BIN").filter(|path| !path.is_empty()) {
            let path = which::which(&named)
                .with_context(|| format!("GODOT4_BIN is {}", named.display()))?;
            return Self::check(&path).context("GODOT4_BIN cannot be used");
        }
        if let Some(godot) = Self::find_on_path() {
            return Ok(godot);
        }
        if apt::is_debian() {
            return Self::check(&debian::install().context("could not install Godot")?);
        }
        bail!(
            "Godot 4.3 or newer was not found. Install it from https://godotengine.org/download, \
             then put it on PATH as `godot` or set GODOT4_BIN to its executable."
        )
    }

    /// A command that runs it on `project`.
    pub fn command(&self, project: &Path) -> Command {
        let mut command = Command::new(&self.executable);
        command.arg("--path").arg(project);
        command
    }

    /// The first usable editor on `PATH`. A Godot 3 of the same name may come before it.
    fn find_on_path() -> Option<Self> {
        for name in NAMES {
            let Ok(paths) = which::which_all(name) else { continue };
            for path in paths {
                if let Ok(godot) = Self::check(&path) {
                    return Some(godot);
                }
            }
        }
        None
    }

    /// Asks the program at `path` for its version, and fails unless that is supported.
    fn check(path: &Path) -> Result<Self> {
        // Godot 3 takes `--headless` for a game's argument, and ends with an error after the version.
        let printed =
            process::capture(Command::new(path).args(["--headless", "--version"]), 30)?.log;
        let Some(version) = printed.lines().find(|line| is_supported(line)) else {
            bail!("{} is not Godot 4.3 or newer; it says: {}", path.display(), printed.trim());
        };
        Ok(Self { executable: path.into(), version: version.trim().into() })
    }
}

/// Whether `version` is that of a Godot 4 that is new enough.
fn is_supported(version: &str) -> bool {
    let mut numbers = version.trim().split('.').map(str::parse::<u32>);
    let Some(Ok(major)) = numbers.next() else { return false };
    let Some(Ok(minor)) = numbers.next() else { return false };
    major == 4 && minor >= OLDEST_MINOR
}

#[cfg(test)]
mod tests {
    use super::is_supported;

    #[test]
    fn only_godot_4_3_and_later_is_supported() {
        assert!(is_supported("4.3.stable.official.77dcf97d8"));
        assert!(is_supported("4.10.1.stable"));
        assert!(!is_supported("4.2.2.stable"));
        assert!(!is_supported("3.6.stable"));
        assert!(!is_supported("command not found"));
    }
}
