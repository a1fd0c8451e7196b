//! The folder that keeps Godot, toolchains and export templates between runs and checkouts.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::{files, process};

/// Returns the cache's folder `name`. `fill` runs first, unless it has succeeded there before with
/// the same `recipe`.
pub fn folder(name: &str, recipe: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let cache = dirs::cache_dir().context("there is no cache folder")?;
    let folder = cache.join("checkpoints").join(name);
    let receipt = folder.join("installed");
    if files::read(&receipt).is_ok_and(|installed| installed == recipe) {
        return Ok(folder);
    }

    println!("Setting up {}. This is done once.", folder.display());
    files::empty(&folder)?;
    fill(&folder).with_context(|| format!("could not set up {}", folder.display()))?;
    // Last, so that a setup that was interrupted is begun again.
    files::write(&receipt, recipe)?;
    Ok(folder)
}

/// A folder with packages from conda-forge. `arguments` names them, and may hold options.
pub fn conda(name: &str, arguments: &[&str]) -> Result<PathBuf> {
    folder(name, &arguments.join(" "), |folder| {
        let micromamba = process::find(
            "micromamba",
            "see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html",
        )?;
        // micromamba makes the folder itself.
        std::fs::remove_dir(folder)?;

        let mut create = Command::new(micromamba);
        create.args(["create", "--quiet", "--yes", "--override-channels", "--channel=conda-forge"]);
        process::run(create.arg("--prefix").arg(folder).args(arguments))
    })
}

/// A Python virtual environment with packages from PyPI.
pub fn pip(name: &str, packages: &[&str]) -> Result<PathBuf> {
    folder(name, &packages.join(" "), |folder| {
        let python = process::find("python3", "on Debian: apt install python3-venv")?;
        process::run(Command::new(python).args(["-m", "venv"]).arg(folder))?;
        let mut pip = Command::new(folder.join("bin/pip"));
        process::run(pip.args(["install", "--quiet"]).args(packages))
    })
}

/// A folder whose `node_modules` has a package from npm.
pub fn npm(name: &str, package: &str) -> Result<PathBuf> {
    folder(name, package, |folder| {
        let mut npm = Command::new(process::find("npm", "on Debian: apt install npm")?);
        process::run(npm.args(["install", "--silent", "--prefix"]).arg(folder).arg(package))
    })
}
