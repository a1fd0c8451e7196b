//! Running other programs.

use std::ffi::OsStr;
use std::fs::File;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use wait_timeout::ChildExt;

use crate::paths;

/// A program that has ended.
pub struct Finished {
    /// Both its outputs, in the order in which they were written.
    pub log: String,
    /// None if it ran out of time and was killed.
    pub status: Option<ExitStatus>,
}

/// Cargo, in the checkout.
pub fn cargo(arguments: &[&str]) -> Command {
    let mut cargo = in_checkout(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(arguments);
    cargo
}

/// A build tool, in the checkout.
pub fn in_checkout(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(paths::checkout(""));
    // `cargo run` sets these for xtask itself. Build scripts that saw them change would run again.
    for (name, _) in std::env::vars() {
        if name.starts_with("CARGO_PKG_") {
            command.env_remove(name);
        }
    }
    command
}

/// A program on `PATH`. If it is not there, the error says how to install it.
pub fn find(program: &str, how_to_install: &str) -> Result<PathBuf> {
    which::which(program).ok().with_context(|| format!("install {program} ({how_to_install})"))
}

/// Runs a program in this terminal, and fails if it does.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| could_not_start(command))?;
    ensure!(status.success(), "{} ended with {status}", command.get_program().display());
    Ok(())
}

/// Runs a program and returns what it prints, and fails if it does.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.stdin(Stdio::null()).output().with_context(|| could_not_start(command))?;
    let program = command.get_program().display();
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{program} ended with {}\n{errors}", output.status);
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

/// Runs a program for at most `seconds`.
pub fn capture(command: &mut Command, seconds: u64) -> Result<Finished> {
    // Both outputs go to one file, which keeps their order. A pipe would also block the program
    // once it is full.
    let log = tempfile::NamedTempFile::new()?;
    let file = File::options().append(true).open(log.path())?;
    command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file);

    let mut child = command.spawn().with_context(|| could_not_start(command))?;
    let status = child.wait_timeout(Duration::from_secs(seconds))?;
    if status.is_none() {
        child.kill()?;
        child.wait()?;
    }

    let printed = std::fs::read(log.path())?;
    Ok(Finished { log: String::from_utf8_lossy(&printed).into(), status })
}

fn could_not_start(command: &Command) -> String {
    format!("could not start {}", command.get_program().display())
}
