//! Godot 4 on Debian, whose stable releases have only Godot 3.
//!
//! The packages of Debian testing are unpacked into a cache folder, with all that they depend on.
//! That needs no root, and the system's own packages and sources stay as they are.

use std::env::consts::ARCH;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::{files, process};

const SUITE: &str = "forky";
const PROGRAMS: [&str; 3] = ["godot", "godot-template-debug", "godot-template-release"];
const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";

pub fn is_host() -> bool {
    os_release("ID").as_deref() == Some("debian")
}

/// Returns the editor, which is installed first if it is not there.
pub fn install() -> Result<PathBuf> {
    let prefix = dirs::cache_dir().context("there is no cache folder")?.join("checkpoints/godot");
    let done = prefix.join("installed");
    if !done.exists() {
        println!("Installing Godot 4 into {}. This takes about a minute.", prefix.display());
        files::empty(&prefix)?;
        let downloads = tempfile::tempdir_in(&prefix)?;
        for package in download(downloads.path())? {
            process::output(Command::new("dpkg-deb").arg("--extract").arg(package).arg(&prefix))?;
        }
        point_at_own_libraries(&prefix)?;
        files::write(&done, SUITE)?;
    }
    Ok(prefix.join("usr/bin/godot"))
}

/// Runs apt on a state of its own, in which nothing is installed, so that libc is fetched too.
fn download(state: &Path) -> Result<Vec<PathBuf>> {
    for folder in ["lists/partial", "archives/partial", "parts"] {
        files::empty(&state.join(folder))?;
    }
    files::write(&state.join("status"), "")?;
    let source = format!("deb [signed-by={KEYRING}] {} {SUITE} main\n", mirror()?);
    files::write(&state.join("sources.list"), source)?;
    let user = process::output(Command::new("id").arg("-un"))?;
    let apt = || {
        let mut apt = Command::new("apt-get");
        apt.args(["-qq", "-oDebug::NoLocking=1", &format!("-oAPT::Sandbox::User={}", user.trim())]);
        for (option, path) in [
            ("Etc::sourcelist", "sources.list"),
            ("Etc::sourceparts", "parts"),
            ("State::lists", "lists"),
            ("State::status", "status"),
            ("Cache", ""),
        ] {
            apt.arg(format!("-oDir::{option}={}", state.join(path).display()));
        }
        apt
    };
    process::output(apt().arg("update"))?;
    let fetch = ["install", "--download-only", "--no-install-recommends", "patchelf"];
    process::output(apt().args(fetch).args(PROGRAMS))?;
    named(&state.join("archives"), |name| name.ends_with(".deb"))
}

/// The mirror from which this system gets its own release.
fn mirror() -> Result<String> {
    let release = os_release("VERSION_CODENAME").context("/etc/os-release names no release")?;
    let format = ["indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)"];
    let targets = process::output(Command::new("apt-get").args(format))?;
    let mut targets = targets.lines().filter_map(|line| line.split_once(' '));
    let own =
        targets.find(|(name, _)| [&*release, "stable", "oldstable", "testing"].contains(name));
    own.map(|(_, uri)| uri.into()).with_context(|| format!("apt has no source for {release}"))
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

fn named(folder: &Path, wanted: impl Fn(&str) -> bool) -> Result<Vec<PathBuf>> {
    let entries =
        folder.read_dir().with_context(|| format!("could not list {}", folder.display()))?;
    let wanted = entries.flatten().filter(|entry| wanted(&entry.file_name().to_string_lossy()));
    Ok(wanted.map(|entry| entry.path()).collect())
}

fn os_release(key: &str) -> Option<String> {
    let text = files::read(Path::new("/etc/os-release")).ok()?;
    let value = text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='))?;
    Some(value.trim_matches('"').into())
}
