//! Whole games: the demo, one that moves over from GDScript checkpoints, and an exported one.

use std::fs::{self, File};

use anyhow::Result;

use super::Session;
use super::engine::add_checks;
use crate::project::Project;
use crate::{addon, files, package, process};

const MAX_ZIP_BYTES: u64 = 5_000_000;

pub fn demo(session: &mut Session, _filter: &str) -> Result<()> {
    let project = session.project("godot_project", "demo")?;
    let before = files::list(&project.folder, &[".godot"])?;
    project.import()?;
    let mut new = files::list(&project.folder, &[".godot"])?;
    new.retain(|file| !before.contains(file));
    session.check("demo: an import leaves no new files", new.is_empty(), || format!("{new:?}"));

    add_checks(&project)?;
    files::copy(&files::checkout("tests/demo.gd"), &project.folder.join("demo_test.gd"))?;
    // The demo makes untyped GDScript an error, and tests need no types.
    let lenient = "[debug]\ngdscript/warnings/untyped_declaration=0\n";
    files::write(&project.folder.join("override.cfg"), lenient)?;
    let arguments = ["--script", "res://demo_test.gd", "--", "--autoplay"];
    session.judge("demo", project.game().args(arguments), 600)
}

/// Plays the game with its own scripts, then follows `docs/migrating.md` and plays it again.
pub fn migration(session: &mut Session, _filter: &str) -> Result<()> {
    let scratch = files::target("stage/migration");
    let project = Project::copy(&session.godot, "tests/migration/game", &scratch)?;
    add_checks(&project)?;
    project.import()?;
    session.judge("migration before", project.game().args(["--", "scripts"]), 120)?;

    project.add_addon(&session.library)?;
    let log =
        process::capture(project.game().args(["--quit-after", "10", "--", "scripts"]), 120)?.log;
    session.check("migration: the class names clash", log.contains("hides a native class"), || {
        log.clone()
    });

    for script in ["checkpoint.gd", "checkpoint_manager.gd"] {
        fs::remove_file(project.folder.join(script))?;
    }
    files::copy_tree(&files::checkout("tests/migration/swapped"), &project.folder, &[])?;
    fs::remove_dir_all(project.folder.join(".godot"))?;
    addon::register(&project.folder)?;
    project.import()?;
    for mode in ["keep_on_reload", "forget_on_reload"] {
        session.judge(&format!("migration {mode}"), project.game().args(["--", mode]), 120)?;
    }
    Ok(())
}

/// Does what a user with no Rust does: unzip, import, export, play, and play again.
pub fn export(session: &mut Session, _filter: &str) -> Result<()> {
    let zip = package::zip(None)?;
    let size = zip.metadata()?.len();
    session
        .check("export: the zip is under 5 MB", size < MAX_ZIP_BYTES, || format!("{size} bytes"));

    let outside = tempfile::tempdir()?;
    let project = Project::copy(&session.godot, "tests/export", outside.path())?;
    zip::ZipArchive::new(File::open(zip)?)?.extract(&project.folder)?;
    let notices = files::read(&project.folder.join(addon::FOLDER).join("THIRD_PARTY_NOTICES.txt"))?;
    let licensed = notices.contains("godot-core v")
        && project.folder.join(addon::FOLDER).join("LICENSE").exists();
    session.check("export: the zip has its licence and notices", licensed, || notices.clone());

    add_checks(&project)?;
    addon::register(&project.folder)?;
    project.import()?;
    let game = project.export()?;
    fs::remove_dir_all(&project.folder)?;
    for launch in ["first", "second"] {
        session.judge(
            &format!("export {launch}"),
            project.exported(&game).args(["--", launch]),
            120,
        )?;
    }
    Ok(())
}
