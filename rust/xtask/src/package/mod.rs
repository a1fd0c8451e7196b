//! `cargo xtask package` and `cargo xtask install`: the addon as its users get it.

mod notices;

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::addon::{self, Profile};
use crate::files;

const CLASSES: [&str; 6] = [
    "Checkpoint",
    "CheckpointManager",
    "CheckpointTracker",
    "CheckpointHazard",
    "CheckpointPickup",
    "CheckpointIndicator",
];

/// Writes the zip, in the Asset Library's layout, and returns its path.
pub fn zip(libraries: Option<&Path>) -> Result<PathBuf> {
    let folder = files::target("stage/package");
    files::empty(&folder)?;
    assemble(&folder, libraries)?;
    let path = files::target(&format!("dist/checkpoints-{}.zip", env!("CARGO_PKG_VERSION")));
    files::write(&path, "")?;
    let mut archive = ZipWriter::new(File::create(&path)?);
    for file in files::list(&folder, &[])? {
        archive.start_file_from_path(&file, SimpleFileOptions::default())?;
        std::io::copy(&mut File::open(folder.join(file))?, &mut archive)?;
    }
    let size = archive.finish()?.metadata()?.len();
    println!("Wrote {} ({:.1} MB)", path.display(), size as f64 / 1e6);
    Ok(path)
}

/// Puts the same files into a game.
pub fn install(game: &Path) -> Result<()> {
    ensure!(
        game.join("project.godot").is_file(),
        "{} has no project.godot; name the folder of a Godot project",
        game.display()
    );
    let clashes = clashes(game)?;
    assemble(game, None)?;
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

fn assemble(project: &Path, libraries: Option<&Path>) -> Result<()> {
    let folder = project.join(addon::FOLDER);
    match libraries {
        Some(libraries) => {
            addon::copy_to(&folder, None)?;
            files::copy_tree(libraries, &folder.join("bin"), &[])?;
        }
        None => addon::copy_to(&folder, Some(&addon::build(Profile::Release)?))?,
    }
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
