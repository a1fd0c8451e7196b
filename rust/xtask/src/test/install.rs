//! Installing the zip as a user does, and using the addon in the editor afterwards.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use zip::CompressionMethod;

use super::engine::add_checks;
use super::session::Session;
use crate::project::Project;
use crate::{addon, files, package};

/// A folder that shares nothing with the usual one.
const OTHER_FOLDER: &str = "third party/torches";

pub fn run(session: &mut Session, _filter: &str) -> Result<()> {
    let zip = zip_to_test(session)?;

    let project = project_without_addon(session, "install")?;
    run_editor(session, &project, "installer", &zip.to_string_lossy())?;
    run_editor(session, &project, "installed", addon::FOLDER)?;

    let project = project_without_addon(session, "install_elsewhere")?;
    package::unzip(&zip, &project.folder)?;
    move_folder(&project.folder.join(addon::FOLDER), &project.folder.join(OTHER_FOLDER))?;
    run_editor(session, &project, "moved", OTHER_FOLDER)
}

fn zip_to_test(session: &Session) -> Result<PathBuf> {
    if let Some(zip) = &session.zip {
        return Ok(zip.clone());
    }
    let zip = files::target("stage/checkpoints-debug.zip");
    // Compressing a debug library would take longer than the tests.
    package::zip(&session.libraries, &zip, CompressionMethod::Stored)?;
    Ok(zip)
}

fn project_without_addon(session: &Session, name: &str) -> Result<Project> {
    let scratch = files::target("stage").join(name);
    let project = Project::copy(&session.godot, "tests/install", &scratch)?;
    add_checks(&project)?;
    let helpers = "addons/suite/editor_suite.gd";
    files::copy(&files::checkout("tests/editor").join(helpers), &project.folder.join(helpers))?;
    Ok(project)
}

fn move_folder(from: &Path, to: &Path) -> Result<()> {
    if let Some(parent) = to.parent() {
        fs::create_dir_all(parent)?;
    }
    Ok(fs::rename(from, to)?)
}

/// Opens the editor, and runs the tests of one `step` of `tests/install/` in it.
fn run_editor(session: &mut Session, project: &Project, step: &str, path: &str) -> Result<()> {
    let mut editor = project.editor();
    editor.args(["--editor", "--", step, path]);
    session.judge(&format!("install {step}"), &mut editor, 120)
}
