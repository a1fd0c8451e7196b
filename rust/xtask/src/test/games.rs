//! Whole games: the demos, seeded games that are patched, and one that moves over from GDScript checkpoints.

use std::fs;

use anyhow::Result;

use super::engine::add_checks;
use super::launcher::Launcher;
use super::session::Session;
use crate::project::{self, Project};
use crate::{addon, api, export, files, process};

/// Lets each demo play itself. A script in `tests/demos/` has what the demo of its name must report.
pub fn demos(session: &mut Session, filter: &str) -> Result<()> {
    let project = session.project("godot_project", "demo")?;
    let before = files::list(&project.folder, &[".godot"])?;
    project.import()?;
    let mut new = files::list(&project.folder, &[".godot"])?;
    new.retain(|file| !before.contains(file));
    session.check("demo: an import leaves no new files", new.is_empty(), || format!("{new:?}"));

    let demos = files::checkout("tests/demos");
    files::copy_tree(&demos, &project.folder.join("demos"), &[])?;
    let game = with_test(session, project, "tests/demo.gd")?;
    for file in files::list(&demos, &[])? {
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        if name.contains(filter) {
            let mut command = game.command(&["--autoplay", &name]);
            session.judge(&format!("demo {name}"), &mut command, 900)?;
        }
    }
    Ok(())
}

/// Plays the demo in a browser's window, reloads the page, and continues.
pub fn page_reload(session: &mut Session, _filter: &str) -> Result<()> {
    let project = session.project("godot_project", "reload")?;
    project.import()?;
    let game = with_test(session, project, "tests/web/reload.gd")?;
    session.judge("reload", game.command(&["first"]).env("WINDOW", "1"), 600)
}

/// The demo with the script `test` as one more autoload.
fn with_test(session: &Session, project: Project, test: &str) -> Result<Launcher> {
    add_checks(&project)?;
    files::copy(&files::checkout(test), &project.folder.join("test.gd"))?;
    project.add_settings("[autoload]\nTest=\"*res://test.gd\"")?;
    // The demo makes untyped GDScript an error, and tests need no types.
    project.add_settings("[debug]\ngdscript/warnings/untyped_declaration=0")?;
    session.launcher(project)
}

/// Plays the game with its own scripts, then follows `docs/migrating.md` and plays it again.
pub fn migration(session: &mut Session, _filter: &str) -> Result<()> {
    let scratch = files::target("stage/migration");
    let project = Project::copy(&session.godot, "tests/migration/game", &scratch)?;
    add_checks(&project)?;
    project.import()?;
    session.judge("migration before", project.game().args(["--", "scripts"]), 120)?;

    addon::copy_to(&project.folder.join(addon::FOLDER), &session.libraries)?;
    addon::register(&project.folder)?;
    let mut game = project.game();
    game.args(["--quit-after", "10", "--", "scripts"]);
    let log = process::capture(&mut game, 120)?.log;
    let do_clash = log.contains("hides a native class");
    session.check("migration: the class names clash", do_clash, || log.clone());

    for script in ["checkpoint.gd", "checkpoint_manager.gd"] {
        fs::remove_file(project.folder.join(script))?;
    }
    files::copy_tree(&files::checkout("tests/migration/swapped"), &project.folder, &[])?;
    // The cache there still lists the classes of the scripts that were removed.
    fs::remove_dir_all(project.folder.join(".godot"))?;
    addon::register(&project.folder)?;
    project.import()?;
    for mode in ["keep_on_reload", "forget_on_reload"] {
        session.judge(&format!("migration {mode}"), project.game().args(["--", mode]), 120)?;
    }
    Ok(())
}

/// Saves seeded games, patches them, and loads: in the editor's binary and in an export.
pub fn patches(session: &mut Session, _filter: &str) -> Result<()> {
    let project = session.project("tests/patches", "patches")?;
    add_checks(&project)?;
    for (version, step) in [("1", "save"), ("2", "load")] {
        project.import()?;
        project::quietly(project.game().args(["--", "write", version]), "writing of the games")?;
        project.import()?;

        let in_editor = ["--", step, "the editor's binary"];
        session.judge(&format!("patches {step}"), project.game().args(in_editor), 300)?;

        let mut exported = project.exported(&export::for_this_machine(&project)?);
        exported.args(["--", step, "an export"]);
        // Before 4.6, only the list in the pack gives an export the UIDs of the files that moved.
        exported.env(api::ACT_AS, "4.5");
        session.judge(&format!("patches {step} exported"), &mut exported, 300)?;
    }
    Ok(())
}
