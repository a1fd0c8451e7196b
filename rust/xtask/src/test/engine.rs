//! The suites in `tests/engine/` and `tests/editor/`.

use anyhow::Result;

use super::session::Session;
use super::{split_filter, verdict};
use crate::project::Project;
use crate::{files, manual, process};

/// Each file of `tests/engine/faults/`, and what its run must be failed for.
const FAULTS: [(&str, &str); 6] = [
    ("assertion", "expected 2, got 1"),
    ("no_assertion", "it asserts nothing"),
    ("script_error", "SCRIPT ERROR"),
    ("leak", "leaked"),
    ("hang", "it hung"),
    ("early_exit", "without its closing line"),
];

/// The suites about bodies and areas.
const PHYSICS_SUITES: [&str; 10] = [
    "checkpoints",
    "everything",
    "player_bodies",
    "respawn",
    "rooms",
    "safe_ground",
    "scene_format",
    "teleport",
    "two_players",
    "world",
];

/// The suites that every platform runs.
pub fn suites(session: &mut Session, filter: &str) -> Result<()> {
    run_folder(session, "suites", filter)
}

/// The suites about a browser's storage and tabs.
pub fn browser(session: &mut Session, filter: &str) -> Result<()> {
    run_folder(session, "browser", filter)
}

/// The suites about bodies and areas, with physics on its own thread.
pub fn physics_thread(session: &mut Session, filter: &str) -> Result<()> {
    let (wanted, test) = split_filter(filter);
    let project = prepare(session)?;
    project.add_settings("[physics]\n2d/run_on_separate_thread=true")?;
    // The engine would look for the mouse among bodies that a test has just taken out of the tree.
    project.add_settings("[physics]\ncommon/enable_object_picking=false")?;

    for suite in PHYSICS_SUITES.into_iter().filter(|suite| suite.contains(wanted)) {
        let mut game = project.game();
        game.args(["--", &format!("suites/{suite}"), test]);
        session.judge(&format!("physics_thread {suite}"), &mut game, 900)?;
    }
    Ok(())
}

/// Each suite has a process of its own, so that a crash or a leak names its suite.
fn run_folder(session: &mut Session, folder: &str, filter: &str) -> Result<()> {
    let (wanted, test) = split_filter(filter);
    let game = session.launcher(prepare(session)?)?;
    for file in files::list(&files::checkout("tests/engine").join(folder), &[])? {
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        if name.contains(wanted) {
            let mut command = game.command(&[&format!("{folder}/{name}"), test]);
            session.judge(&name, &mut command, 900)?;
        }
    }
    Ok(())
}

/// Runs suites that are broken on purpose, to show that the runs above can fail.
pub fn guards(session: &mut Session, _filter: &str) -> Result<()> {
    let project = prepare(session)?;
    for (fault, reason) in FAULTS {
        let seconds = if fault == "hang" { 5 } else { 120 };
        let finished =
            process::capture(project.game().args(["--", &format!("faults/{fault}")]), seconds)?;
        let verdicts = verdict::judge(fault, &finished);
        let mut found = verdicts.iter().flat_map(|verdict| &verdict.faults);
        let is_caught = found.any(|text| text.contains(reason));
        let name = format!("guards: a run fails on {fault}");
        session.check(&name, is_caught, || format!("{verdicts:?}"));
    }
    Ok(())
}

/// The suites that run in the real editor.
pub fn editor(session: &mut Session, filter: &str) -> Result<()> {
    let project = session.project("tests/editor", "editor")?;
    add_checks(&project)?;
    files::copy(
        &files::checkout("tests/saves/version_1.json"),
        &project.folder.join("version_1.json"),
    )?;
    project.import()?;
    session.judge("editor", project.editor().args(["--editor", "--", "--test", filter]), 600)
}

/// Adds the assertions that all test projects share.
pub fn add_checks(project: &Project) -> Result<()> {
    files::copy(&files::checkout("tests/checks.gd"), &project.folder.join("checks.gd"))
}

/// The imported project of `tests/engine/`, with the old saves and the manual's samples in it.
pub fn prepare(session: &Session) -> Result<Project> {
    let project = session.project("tests/engine", "engine")?;
    add_checks(&project)?;
    files::copy_tree(&files::checkout("tests/saves"), &project.folder.join("saves"), &[])?;
    for sample in manual::samples()? {
        files::write(&project.folder.join("manual").join(sample.name), sample.script)?;
    }
    project.import()?;
    Ok(project)
}
