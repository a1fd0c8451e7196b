//! Downloads from Debian testing. That needs no root, and the system's packages stay as they are.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use tempfile::TempDir;

use crate::{files, process};

/// The release of Debian that has Godot 4.
pub const SUITE: &str = "forky";
const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";

/// Whether this machine runs Debian.
pub fn is_debian() -> bool {
    os_release("ID").as_deref() == Some("debian")
}

/// apt on a state of its own, in which nothing is installed. Its downloads go when it is dropped.
pub struct Apt {
    /// The folder of its package lists and downloads.
    state: TempDir,
    /// The user who runs this. apt downloads as that user, who can write to `state`.
    user: String,
}

impl Apt {
    /// Reads the package lists into a temporary folder in `parent`.
    pub fn new(parent: &Path) -> Result<Self> {
        let state = tempfile::tempdir_in(parent)?;
        for folder in ["lists/partial", "archives/partial", "parts"] {
            files::empty(&state.path().join(folder))?;
        }
        // The list of installed packages. It is empty, so that apt downloads every dependency.
        files::write(&state.path().join("status"), "")?;
        let source = format!("[signed-by={KEYRING}] {} {SUITE} main\n", mirror()?);
        files::write(&state.path().join("sources.list"), format!("deb {source}deb-src {source}"))?;

        let user = process::output(Command::new("id").arg("-un"))?.trim().into();
        let apt = Self { state, user };
        process::output(apt.command("apt-get").args(["-qq", "update"]))?;
        Ok(apt)
    }

    /// Downloads packages and all that they depend on, even libc, and returns their files.
    pub fn download(&self, packages: &[&str]) -> Result<Vec<PathBuf>> {
        let install = ["-qq", "install", "--download-only", "--no-install-recommends"];
        process::output(self.command("apt-get").args(install).args(packages))?;
        files::named(&self.state.path().join("archives"), |name| name.ends_with(".deb"))
    }

    /// Downloads the upstream tarball of a source package, in the newest version that the mirror
    /// has. A mirror may list a version before it has all of its files.
    pub fn download_source(&self, package: &str) -> Result<PathBuf> {
        let listing = process::output(self.command("apt-cache").args(["showsrc", package]))?;
        let folder = self.state.path().join(package);

        let mut complaint = String::new();
        for line in listing.lines().rev() {
            let Some(version) = line.strip_prefix("Version: ") else { continue };
            files::empty(&folder)?;
            let mut apt = self.command("apt-get");
            apt.current_dir(&folder).args(["-qq", "source", "--download-only"]);
            complaint = process::capture(apt.arg(format!("{package}={version}")), 900)?.log;

            // Only the tarball is needed, so it does not matter whether apt has got the other
            // files.
            if let Some(tarball) = files::named(&folder, is_upstream_tarball)?.pop() {
                return Ok(tarball);
            }
        }
        bail!("could not download the source of {package}\n{complaint}")
    }

    /// One of apt's programs, with every folder that it uses pointed into `state`.
    fn command(&self, program: &str) -> Command {
        let mut apt = Command::new(program);
        apt.args(["-oDebug::NoLocking=1", &format!("-oAPT::Sandbox::User={}", self.user)]);
        for (option, path) in [
            ("Etc::sourcelist", "sources.list"),
            ("Etc::sourceparts", "parts"),
            ("State::lists", "lists"),
            ("State::status", "status"),
            ("Cache", ""),
        ] {
            apt.arg(format!("-oDir::{option}={}", self.state.path().join(path).display()));
        }
        apt
    }
}

/// Whether a file of a source package is the upstream source, and not its signature.
fn is_upstream_tarball(name: &str) -> bool {
    name.contains(".orig.tar.") && !name.ends_with(".asc")
}

/// The mirror from which this system gets its own release.
fn mirror() -> Result<String> {
    let release = os_release("VERSION_CODENAME").context("/etc/os-release names no release")?;
    let format = ["indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)"];
    let targets = process::output(Command::new("apt-get").args(format))?;

    for line in targets.lines() {
        // A source may name the release by its codename or by its role. Those of updates and
        // security fixes have other names, and may be other servers.
        if let Some((name, uri)) = line.split_once(' ')
            && [release.as_str(), "stable", "oldstable", "testing"].contains(&name)
        {
            return Ok(uri.into());
        }
    }
    bail!("apt has no source for {release}")
}

/// A value from the lines `KEY=value` of `/etc/os-release`.
fn os_release(key: &str) -> Option<String> {
    let text = files::read(Path::new("/etc/os-release")).ok()?;
    for line in text.lines() {
        if let Some((name, value)) = line.split_once('=')
            && name == key
        {
            return Some(value.trim_matches('"').into());
        }
    }
    None
}
