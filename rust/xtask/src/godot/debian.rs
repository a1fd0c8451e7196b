//! Godot 4 on Debian, whose stable releases have only Godot 3.
//!
//! The packages of Debian testing are unpacked into a cache folder, with all that they depend on.

use std::env::consts::ARCH;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::apt::{Apt, SUITE};
use crate::files::named;
use crate::{cache, process};

const PROGRAMS: [&str; 3] = ["godot", "godot-template-debug", "godot-template-release"];

/// Returns the editor, which is installed first if it is not there.
pub fn install() -> Result<PathBuf> {
    let prefix = cache::folder("godot", SUITE, |prefix| {
        let apt = Apt::new(prefix)?;
        for package in apt.download(&[&PROGRAMS[..], &["patchelf"]].concat())? {
            process::output(Command::new("dpkg-deb").arg("--extract").arg(package).arg(prefix))?;
        }
        point_at_own_libraries(prefix)
    })?;
    Ok(prefix.join("usr/bin/godot"))
}

/// The programs need a newer libc than the system's. They are patched to use the unpacked one, and
/// not started through its loader, because the editor runs its own executable to play a game.
fn point_at_own_libraries(prefix: &Path) -> Result<()> {
    let libraries = prefix.join(format!("usr/lib/{ARCH}-linux-gnu"));
    let audio = libraries.join("pulseaudio");
    let loader =
        named(&libraries, |name| name.starts_with("ld-linux"))?.pop().context("no loader")?;
    let patch = |options: &[&str], file: &Path| {
        let mut patchelf = Command::new(&loader);
        patchelf.arg("--library-path").arg(&libraries).arg(prefix.join("usr/bin/patchelf"));
        process::output(patchelf.args(options).arg(file)).map(drop)
    };
    // PulseAudio's libraries name the system's folder, which would win over the programs' path.
    let pulse = named(&libraries, |name| name.starts_with("libpulse.so.0."))?;
    for library in pulse.into_iter().chain(named(&audio, |name| name.ends_with(".so"))?) {
        patch(&["--remove-rpath"], &library)?;
    }
    let search = format!("{}:{}", libraries.display(), audio.display());
    for program in PROGRAMS.map(|name| prefix.join("usr/bin").join(name)) {
        patch(&["--set-interpreter", &loader.to_string_lossy()], &program)?;
        patch(&["--force-rpath", "--set-rpath", &search], &program)?;
    }
    Ok(())
}
