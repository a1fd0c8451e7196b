//! Exporting a project, as its developer would from the editor.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::addon::Profile;
use crate::files;
use crate::godot::templates::{self, Template};
use crate::platform::Platform;
use crate::project::{self, Project};

/// The name of the preset that [`write_preset`] writes.
pub const PRESET: &str = "game";

/// Exports for this machine with the release template, and returns the game's executable.
pub fn for_this_machine(project: &Project) -> Result<PathBuf> {
    let template = templates::find(&project.godot, Platform::host()?, Profile::Release)?;
    run(project, &template)
}

/// Exports into a folder beside the project, and returns the game's executable or page.
pub fn run(project: &Project, template: &Template) -> Result<PathBuf> {
    let (file, executable) = match template.platform {
        Platform::Windows | Platform::WindowsArm64 => ("game.exe", "game.exe"),
        Platform::Macos => ("game.app", "game.app/Contents/MacOS/game"),
        Platform::Web => ("index.html", "index.html"),
        Platform::Android => ("game.apk", "game.apk"),
        Platform::Linux | Platform::LinuxArm64 => ("game", "game"),
    };

    let profile = template.profile.name();
    // An empty path means the installed template.
    let custom = template.file.clone().unwrap_or_default();
    let options = format!("custom_template/{profile}={custom:?}\nvariant/extensions_support=true");
    write_preset(&project.folder, template.platform, &options)?;

    let exported = project.folder.with_file_name("exported");
    files::empty(&exported)?;

    // Installed export templates lie in the real user's folder.
    let mut editor =
        if template.file.is_some() { project.editor() } else { project.editor_of_the_user() };
    let mode =
        if template.profile == Profile::Release { "--export-release" } else { "--export-debug" };
    project::quietly(editor.args([mode, PRESET]).arg(exported.join(file)), "export")?;
    Ok(exported.join(executable))
}

/// Gives the project at `folder` one export preset. `options` are lines that win over ours.
pub fn write_preset(folder: &Path, platform: Platform, options: &str) -> Result<()> {
    let name = platform.preset_name();
    let architecture = platform.architecture();
    let preset = format!(
        r#"[preset.0]
name="{PRESET}"
platform="{name}"
runnable=true
export_filter="all_resources"
include_filter=""
exclude_filter=""

[preset.0.options]
application/bundle_identifier="org.example.game"
application/modify_resources=false
binary_format/architecture="{architecture}"
debug/export_console_wrapper=0
variant/thread_support=false
vram_texture_compression/for_mobile=false
{options}
"#
    );
    files::write(&folder.join("export_presets.cfg"), preset)
}
