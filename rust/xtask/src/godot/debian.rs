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

/// The editor and its export templates. Each is the name of a package, and of the program in it.
const PROGRAMS: [&str; 3] = ["godot", "godot-template-debug", "godot-template-release"];

/// Returns the editor, which is installed first if it is not there.
pub fn install() -> Result<PathBuf> {
    let prefix = cache::folder("godot", SUITE, |prefix| {
        let apt = Apt::new(prefix)?;
        let mut packages = PROGRAMS.to_vec();
        packages.push("patchelf");
        for package in apt.download(&packages)? {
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
    let patchelf = Patchelf {
        program: prefix.join("usr/bin/patchelf"),
        loader: &loader,
        libraries: &libraries,
    };

    // PulseAudio's libraries name the system's folder, which would win over the programs' path.
    let mut pulse = named(&libraries, |name| name.starts_with("libpulse.so.0."))?;
    pulse.extend(named(&audio, |name| name.ends_with(".so"))?);
    for library in pulse {
        patchelf.run(&["--remove-rpath"], &library)?;
    }

    let search = format!("{}:{}", libraries.display(), audio.display());
    for name in PROGRAMS {
        let program = prefix.join("usr/bin").join(name);
        patchelf.run(&["--set-interpreter", &loader.to_string_lossy()], &program)?;
        // An RPATH, unlike a RUNPATH, also serves the libraries that the program's libraries need.
        patchelf.run(&["--force-rpath", "--set-rpath", &search], &program)?;
    }
    Ok(())
}

/// The unpacked `patchelf`. Nothing has patched it, so it is started through the unpacked loader.
struct Patchelf<'a> {
    program: PathBuf,
    loader: &'a Path,
    libraries: &'a Path,
}

impl Patchelf<'_> {
    fn run(&self, options: &[&str], file: &Path) -> Result<()> {
        let mut command = Command::new(self.loader);
        command.arg("--library-path").arg(self.libraries).arg(&self.program);
        process::output(command.args(options).arg(file))?;
        Ok(())
    }
}
