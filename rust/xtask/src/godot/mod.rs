//! Finding Godot 4.

mod apt;
mod debian;
mod source;
pub mod templates;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::process;

const OLDEST: (u32, u32) = (4, 3);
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
        let mut on_path = NAMES.iter().filter_map(|name| which::which_all(name).ok()).flatten();
        if let Some(godot) = on_path.find_map(|path| Self::check(&path).ok()) {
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

    fn check(path: &Path) -> Result<Self> {
        // Godot 3 takes `--headless` for a game's argument, and ends with an error after the version.
        let printed =
            process::capture(Command::new(path).args(["--headless", "--version"]), 30)?.log;
        let version = printed.lines().find(|line| is_supported(line)).with_context(|| {
            format!("{} is not Godot 4.3 or newer; it says: {}", path.display(), printed.trim())
        })?;
        Ok(Self { executable: path.into(), version: version.trim().into() })
    }
}

fn is_supported(version: &str) -> bool {
    let mut numbers = version.trim().split('.').map(str::parse);
    matches!((numbers.next(), numbers.next()), (Some(Ok(4)), Some(Ok(minor))) if (4, minor) >= OLDEST)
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
