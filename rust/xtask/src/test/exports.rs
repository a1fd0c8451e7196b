//! What a user with no Rust does: unzip the addon into a project, and export it.

use anyhow::Result;

use super::Session;
use super::engine::add_checks;
use super::launcher::Launcher;
use crate::addon::{self, Profile};
use crate::godot::templates;
use crate::platform::Platform;
use crate::project::Project;
use crate::{export, files, package, process};

/// Unzips, imports, exports, plays, and plays again.
pub fn from_the_zip(session: &mut Session, _filter: &str) -> Result<()> {
    let outside = tempfile::tempdir()?;
    let project = Project::copy(&session.godot, "tests/export", outside.path())?;
    let zip = session.zip.clone().unwrap_or_else(|| outside.path().join("checkpoints.zip"));
    if session.zip.is_none() && session.is_on_host() {
        package::zip(&[addon::build(Profile::Release)?], &zip)?;
        let size = zip.metadata()?.len();
        session
            .check("export: the zip is under 5 MB", size < 5_000_000, || format!("{size} bytes"));
    } else if session.zip.is_none() {
        package::zip(&session.libraries, &zip)?;
    }
    package::unzip(&zip, &project.folder)?;
    check_contents(session, &project)?;

    add_checks(&project)?;
    addon::register(&project.folder)?;
    let template = templates::find(&session.godot, session.platform, Profile::Release)?;
    if template.profile == Profile::Debug {
        // The level asks for debug mode, which only a release template ignores.
        files::replace(&project.folder.join("level.tscn"), "debug_mode = true\n", "")?;
    }
    project.import()?;
    let game = Launcher::exported(project, &template)?;
    for launch in ["first", "second"] {
        let mut command = game.command(&[launch, template.profile.name()]);
        session.judge(&format!("export {launch}"), &mut command, 300)?;
    }
    Ok(())
}

fn check_contents(session: &mut Session, project: &Project) -> Result<()> {
    let folder = project.folder.join(addon::FOLDER);
    let notices = files::read(&folder.join("THIRD_PARTY_NOTICES.txt"))?;
    let licensed = notices.contains("godot-core v") && folder.join("LICENSE").exists();
    session.check("export: the zip has its licence and notices", licensed, || notices.clone());

    let manifest = files::read(&folder.join(addon::MANIFEST))?;
    let listed: Vec<_> = manifest.split('"').filter(|text| text.starts_with("bin/")).collect();
    let matches = listed.len() == files::list(&folder.join("bin"), &[])?.len()
        && listed.iter().all(|library| folder.join(library).exists());
    session.check("export: the manifest lists what the zip holds", matches, || manifest.clone());
    Ok(())
}

/// An export that cannot work gets one message, and one that can gets none.
pub fn messages(session: &mut Session, _filter: &str) -> Result<()> {
    let project = session.project("tests/export", "export_messages")?;
    add_checks(&project)?;
    project.import()?;
    // The checkout's manifest lists libraries that have not been built.
    let folder = project.folder.join(addon::FOLDER);
    files::copy(&addon::source().join(addon::MANIFEST), &folder.join(addon::MANIFEST))?;
    files::write(&folder.join(Platform::Web.library_path()), "")?;
    let extensions = "variant/extensions_support=true";
    let threads = "variant/extensions_support=true\nvariant/thread_support=true";
    let x86_32 = "binary_format/architecture=\"x86_32\"";
    for (case, platform, options, advice) in [
        ("a missing library", Platform::WindowsArm64, "", Some("no library for Windows arm64")),
        ("an unlisted library", Platform::Linux, x86_32, Some("no library for Linux x86_32")),
        ("the web without extensions", Platform::Web, "", Some("turn on Extensions Support")),
        ("the web with threads", Platform::Web, threads, Some("turn off Thread Support")),
        ("the web", Platform::Web, extensions, None),
    ] {
        export::write_preset(&project.folder, platform, options)?;
        // A pack needs no template.
        let mut editor = project.editor();
        editor.args(["--export-pack", export::PRESET]).arg(project.home.join("game.pck"));
        let log = process::capture(&mut editor, 300)?.log;
        let is_message = |line: &&str| line.contains("ERROR:") || line.contains("WARNING:");
        let said: Vec<_> = log.lines().filter(is_message).collect();
        let (name, holds) = match advice {
            Some(advice) => ("one message", matches!(said[..], [line] if line.contains(advice))),
            None => ("no message", said.is_empty()),
        };
        session.check(&format!("export: {case} gets {name}"), holds, || log.clone());
    }
    Ok(())
}
