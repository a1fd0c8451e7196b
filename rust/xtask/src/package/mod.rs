//! `cargo xtask package` and `cargo xtask install`: the addon as its users get it.

mod notices;

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::addon::{self, Library, Profile};
use crate::platform::Platform;
use crate::{cross, files};

/// The addon's classes. A game's script can no longer have one of these names.
const CLASSES: [&str; 8] = [
    "Checkpoint",
    "CheckpointDoor",
    "CheckpointManager",
    "CheckpointTracker",
    "CheckpointHazard",
    "CheckpointPickup",
    "CheckpointIndicator",
    "CheckpointSave",
];

/// The size under which the zip stays with every platform in it.
const MAX_ZIP_BYTES: u64 = 20_000_000;

/// The one file of the zip that is outside `addons/`. The editor's installer takes a folder that is
/// alone at the top of a zip for a wrapper, and strips it.
const README_NAME: &str = "checkpoints_readme.txt";
const README: &str = "\
Checkpoints: checkpoints, respawn, world rollback and saves for 2D games in Godot 4.

Put the folder addons into your project, so that it has addons/checkpoints/, and restart the editor.
There is no plugin to enable. You can delete this file.
";

/// Which libraries go into a package. With no option, it is this machine's.
#[derive(clap::Args)]
pub struct Contents {
    /// Build for Linux x86-64 and arm64, Windows, macOS and the web; needs x86-64 Linux
    #[arg(long)]
    all_platforms: bool,
    /// Build for this platform too; may be given more than once
    #[arg(long = "platform", value_name = "PLATFORM")]
    platforms: Vec<Platform>,
    /// Take the libraries from this folder, laid out like the addon's bin/, and build none
    #[arg(long, conflicts_with_all = ["all_platforms", "platforms"])]
    libraries: Option<PathBuf>,
}

impl Contents {
    fn libraries(&self) -> Result<Vec<Library>> {
        if let Some(folder) = &self.libraries {
            return libraries_in(folder);
        }
        let mut libraries = Vec::new();
        for platform in Platform::ALL {
            if self.has(platform) {
                libraries.push(cross::build(platform)?);
            }
        }
        // The editor needs its own library, whatever it exports for.
        if !self.has(Platform::host()?) {
            libraries.push(addon::build(Profile::Release)?);
        }
        Ok(libraries)
    }

    /// Whether the options ask for this platform.
    fn has(&self, platform: Platform) -> bool {
        self.platforms.contains(&platform)
            || (self.all_platforms && Platform::PACKAGED.contains(&platform))
    }
}

/// Writes the zip to `target/dist/`.
pub fn run(contents: &Contents) -> Result<()> {
    let path = files::target(&format!("dist/checkpoints-{}.zip", env!("CARGO_PKG_VERSION")));
    zip(&contents.libraries()?, &path, CompressionMethod::Deflated)?;
    let size = path.metadata()?.len();
    println!("Wrote {} ({:.1} MB)", path.display(), size as f64 / 1e6);
    ensure!(size < MAX_ZIP_BYTES, "the zip is over {} MB", MAX_ZIP_BYTES / 1_000_000);
    Ok(())
}

/// Writes a zip that can be unpacked into a project, by hand or by the editor's installer.
pub fn zip(libraries: &[Library], path: &Path, compression: CompressionMethod) -> Result<()> {
    let folder = tempfile::tempdir()?;
    assemble(folder.path(), libraries)?;
    files::write(&folder.path().join(README_NAME), README)?;

    // This makes the folder that it goes into.
    files::write(path, "")?;
    let mut archive = ZipWriter::new(File::create(path)?);
    let options = SimpleFileOptions::default().compression_method(compression);
    for file in files::list(folder.path(), &[])? {
        archive.start_file_from_path(&file, options)?;
        std::io::copy(&mut File::open(folder.path().join(file))?, &mut archive)?;
    }
    archive.finish()?;
    Ok(())
}

/// Unpacks a zip into a project.
pub fn unzip(zip: &Path, project: &Path) -> Result<()> {
    let file = File::open(zip).with_context(|| format!("could not open {}", zip.display()))?;
    Ok(ZipArchive::new(file)?.extract(project)?)
}

/// The libraries in a folder that is laid out like the addon's `bin/`.
pub fn libraries_in(folder: &Path) -> Result<Vec<Library>> {
    let mut libraries = Vec::new();
    for platform in Platform::ALL {
        let file = folder.join(platform.library_path().trim_start_matches("bin/"));
        if file.is_file() {
            libraries.push(Library { platform, file });
        }
    }
    ensure!(!libraries.is_empty(), "{} holds none of the addon's libraries", folder.display());
    Ok(libraries)
}

/// Puts the same files into a game.
pub fn install(game: &Path, contents: &Contents) -> Result<()> {
    ensure!(
        game.join("project.godot").is_file(),
        "{} has no project.godot; name the folder of a Godot project",
        game.display()
    );

    let clashes = clashes(game)?;
    assemble(game, &contents.libraries()?)?;
    addon::register(game)?;
    println!("Installed {}", game.join(addon::FOLDER).display());

    for Clash { script, class } in clashes {
        println!(
            "warning: {} has `class_name {class}`, which is now the addon's. \
             Rename or remove it; see docs/migrating.md.",
            script.display()
        );
    }
    Ok(())
}

/// Writes the addon's folder, as it is shipped, into `project`.
fn assemble(project: &Path, libraries: &[Library]) -> Result<()> {
    let folder = project.join(addon::FOLDER);
    addon::copy_to(&folder, libraries)?;
    files::copy(&files::checkout("LICENSE"), &folder.join("LICENSE"))?;
    files::write(&folder.join("THIRD_PARTY_NOTICES.txt"), notices::text()?)
}

/// A game's script that takes the name of one of our classes.
struct Clash {
    script: PathBuf,
    class: &'static str,
}

fn clashes(game: &Path) -> Result<Vec<Clash>> {
    let mut found = Vec::new();
    for script in files::list(game, &[".godot", ".git"])? {
        if script.extension().is_some_and(|extension| extension == "gd")
            && let Some(class) = declared_class(&files::read(&game.join(&script))?)
        {
            found.push(Clash { script, class });
        }
    }
    Ok(found)
}

/// The one of our classes that `script` has as its `class_name`.
fn declared_class(script: &str) -> Option<&'static str> {
    // Some editors begin a file with a byte order mark.
    for line in script.trim_start_matches('\u{feff}').lines() {
        let code = line.split('#').next().unwrap_or_default();
        let mut words = code.split_whitespace();
        if words.any(|word| word == "class_name") {
            let name = words.next()?;
            return CLASSES.into_iter().find(|class| *class == name);
        }
    }
    None
}

/// The libraries in a package, unpacked into a scratch folder.
pub fn libraries_of(zip: &Path) -> Result<Vec<Library>> {
    let folder = files::target("stage/unzipped");
    files::empty(&folder)?;
    unzip(zip, &folder)?;
    libraries_in(&folder.join(addon::FOLDER).join("bin"))
}

#[cfg(test)]
mod tests {
    use super::declared_class;

    #[test]
    fn a_clashing_class_name_is_found_however_it_is_written() {
        assert_eq!(declared_class("\u{feff}class_name Checkpoint\r\n"), Some("Checkpoint"));
        assert_eq!(
            declared_class("extends Node class_name  CheckpointManager"),
            Some("CheckpointManager")
        );
        assert_eq!(declared_class("# class_name Checkpoint\nclass_name CheckpointFlag"), None);
    }
}
