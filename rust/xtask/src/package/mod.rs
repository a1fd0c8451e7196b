//! `cargo xtask package` and `cargo xtask install`: the addon as its users get it.

mod notices;

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::addon::{self, Library, Profile};
use crate::platform::Platform;
use crate::{cross, files};

const CLASSES: [&str; 7] = [
    "Checkpoint",
    "CheckpointDoor",
    "CheckpointManager",
    "CheckpointTracker",
    "CheckpointHazard",
    "CheckpointPickup",
    "CheckpointIndicator",
];

/// The size under which the zip stays with every platform in it.
const MAX_ZIP_BYTES: u64 = 20_000_000;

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
        let is_wanted = |platform: &Platform| {
            self.platforms.contains(platform)
                || (self.all_platforms && Platform::PACKAGED.contains(platform))
        };
        let wanted = Platform::ALL.into_iter().filter(is_wanted);
        let mut libraries = wanted.map(cross::build).collect::<Result<Vec<_>>>()?;
        // The editor needs its own library, whatever it exports for.
        if !is_wanted(&Platform::host()?) {
            libraries.push(addon::build(Profile::Release)?);
        }
        Ok(libraries)
    }
}

/// Writes the zip to `target/dist/`.
pub fn run(contents: &Contents) -> Result<()> {
    let path = files::target(&format!("dist/checkpoints-{}.zip", env!("CARGO_PKG_VERSION")));
    zip(&contents.libraries()?, &path)?;
    let size = path.metadata()?.len();
    println!("Wrote {} ({:.1} MB)", path.display(), size as f64 / 1e6);
    ensure!(size < MAX_ZIP_BYTES, "the zip is over {} MB", MAX_ZIP_BYTES / 1_000_000);
    Ok(())
}

/// Writes a zip in the Asset Library's layout.
pub fn zip(libraries: &[Library], path: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    assemble(folder.path(), libraries)?;
    files::write(path, "")?;
    let mut archive = ZipWriter::new(File::create(path)?);
    for file in files::list(folder.path(), &[])? {
        archive.start_file_from_path(&file, SimpleFileOptions::default())?;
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
    let library = |platform: Platform| {
        let file = folder.join(platform.library_path().trim_start_matches("bin/"));
        file.is_file().then_some(Library { platform, file })
    };
    let libraries: Vec<_> = Platform::ALL.into_iter().filter_map(library).collect();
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
    for (script, class) in clashes {
        println!(
            "warning: {} has `class_name {class}`, which is now the addon's. \
             Rename or remove it; see docs/migrating.md.",
            script.display()
        );
    }
    Ok(())
}

fn assemble(project: &Path, libraries: &[Library]) -> Result<()> {
    let folder = project.join(addon::FOLDER);
    addon::copy_to(&folder, libraries)?;
    files::copy(&files::checkout("LICENSE"), &folder.join("LICENSE"))?;
    files::write(&folder.join("THIRD_PARTY_NOTICES.txt"), notices::text()?)
}

/// The game's scripts that take the name of one of our classes.
fn clashes(game: &Path) -> Result<Vec<(PathBuf, &'static str)>> {
    let mut found = Vec::new();
    for script in files::list(game, &[".godot", ".git"])? {
        if script.extension().is_some_and(|ending| ending == "gd") {
            let class = declared_class(&files::read(&game.join(&script))?);
            found.extend(class.map(|class| (script, class)));
        }
    }
    Ok(found)
}

fn declared_class(script: &str) -> Option<&'static str> {
    script.lines().find_map(|line| {
        let mut words =
            line.split('#').next()?.split(|c: char| c.is_whitespace() || c == '\u{feff}');
        words.find(|word| *word == "class_name")?;
        let name = words.find(|word| !word.is_empty())?;
        CLASSES.into_iter().find(|class| *class == name)
    })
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
