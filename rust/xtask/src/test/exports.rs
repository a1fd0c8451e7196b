//! What a user with no Rust does: unzip the addon into a project, and export it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use zip::CompressionMethod;

use super::engine::add_checks;
use super::launcher::Launcher;
use super::session::Session;
use super::verdict;
use crate::addon::{self, Profile};
use crate::godot::templates;
use crate::platform::Platform;
use crate::project::Project;
use crate::{export, files, package, process};

/// The size under which a zip with one library stays.
const MAX_ZIP_BYTES: u64 = 5_000_000;

/// Unzips, imports, exports, plays, and plays again.
pub fn from_the_zip(session: &mut Session, _filter: &str) -> Result<()> {
    // Outside the checkout, nothing in it can be found by accident.
    let outside = tempfile::tempdir()?;
    let project = Project::copy(&session.godot, "tests/export", outside.path())?;
    let zip = zip_to_test(session, outside.path())?;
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

/// The package under test, or else one that is written into `folder`.
fn zip_to_test(session: &mut Session, folder: &Path) -> Result<PathBuf> {
    if let Some(zip) = &session.zip {
        return Ok(zip.clone());
    }
    let zip = folder.join("checkpoints.zip");
    if !session.is_on_host() {
        package::zip(&session.libraries, &zip, CompressionMethod::Deflated)?;
        return Ok(zip);
    }

    // The other groups run the debug library, so this is where the release one is tested.
    package::zip(&[addon::build(Profile::Release)?], &zip, CompressionMethod::Deflated)?;
    let size = zip.metadata()?.len();
    session
        .check("export: the zip is under 5 MB", size < MAX_ZIP_BYTES, || format!("{size} bytes"));
    Ok(zip)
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

/// An export preset, and what the addon has to say about it.
struct Preset {
    name: &'static str,
    platform: Platform,
    options: &'static str,
    /// A part of the one message that it gets. None if it gets no message.
    advice: Option<&'static str>,
}

const PRESETS: [Preset; 5] = [
    Preset {
        name: "a missing library",
        platform: Platform::WindowsArm64,
        options: "",
        advice: Some("no library for Windows arm64"),
    },
    Preset {
        name: "an unlisted library",
        platform: Platform::Linux,
        options: "binary_format/architecture=\"x86_32\"",
        advice: Some("no library for Linux x86_32"),
    },
    Preset {
        name: "the web without extensions",
        platform: Platform::Web,
        options: "",
        advice: Some("turn on Extensions Support"),
    },
    Preset {
        name: "the web with threads",
        platform: Platform::Web,
        options: "variant/extensions_support=true\nvariant/thread_support=true",
        advice: Some("turn off Thread Support"),
    },
    Preset {
        name: "the web",
        platform: Platform::Web,
        options: "variant/extensions_support=true",
        advice: None,
    },
];

/// An export that cannot work gets one message, and one that can gets none.
pub fn messages(session: &mut Session, _filter: &str) -> Result<()> {
    let project = session.project("tests/export", "export_messages")?;
    add_checks(&project)?;
    project.import()?;
    // The checkout's manifest lists libraries that have not been built.
    let folder = project.folder.join(addon::FOLDER);
    files::copy(&addon::source().join(addon::MANIFEST), &folder.join(addon::MANIFEST))?;
    files::write(&folder.join(Platform::Web.library_path()), "")?;

    for Preset { name, platform, options, advice } in PRESETS {
        export::write_preset(&project.folder, platform, options)?;
        // A pack needs no template.
        let mut editor = project.editor();
        editor.args(["--export-pack", export::PRESET]).arg(project.home.join("game.pck"));
        let log = process::capture(&mut editor, 300)?.log;

        let messages: Vec<_> = log.lines().filter(|line| verdict::is_message(line)).collect();
        let (expected, holds) = match advice {
            Some(advice) => {
                ("one message", matches!(messages[..], [line] if line.contains(advice)))
            }
            None => ("no message", messages.is_empty()),
        };
        session.check(&format!("export: {name} gets {expected}"), holds, || log.clone());
    }
    Ok(())
}
