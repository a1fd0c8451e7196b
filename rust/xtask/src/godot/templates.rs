//! Export templates: the ones installed in the editor, or else small ones built from source.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{Godot, apt, source};
use crate::addon::Profile;
use crate::cross::tools;
use crate::platform::Platform;
use crate::{cache, files, process};

/// No optimisation and nothing but 2D, which builds in a fifth of the time.
const OPTIONS: &str = "target=template_debug optimize=none scu_build=yes scu_limit=64 \
    disable_3d=yes disable_physics_3d=yes disable_navigation_2d=yes disable_navigation_3d=yes \
    disable_xr=yes builtin_certs=no progress=no warnings=no modules_enabled_by_default=no \
    module_gdscript_enabled=yes module_godot_physics_2d_enabled=yes module_freetype_enabled=yes \
    module_text_server_fb_enabled=yes module_webp_enabled=yes disable_path_overrides=no";
const WEB_OPTIONS: &str = "platform=web dlink_enabled=yes threads=no";
const WINDOWS_OPTIONS: &str = "platform=windows arch=x86_64 use_mingw=yes lto=none vulkan=no \
    d3d12=no opengl3=no sdl=no accesskit=no windows_subsystem=console";

/// LLVM's tools, and the names by which SCons and GCC look for them.
const LLVM_TOOLS: [(&str, &str); 3] = [
    // Debian's GCC has its linker's path built in, so this replaces the program that calls it.
    ("ld.lld", "collect2"),
    ("llvm-ar", "x86_64-w64-mingw32-gcc-ar"),
    ("llvm-ranlib", "x86_64-w64-mingw32-gcc-ranlib"),
];

/// The template that an export is made from.
#[derive(Clone)]
pub struct Template {
    pub platform: Platform,
    pub profile: Profile,
    /// None for the one that is installed in the editor.
    pub file: Option<PathBuf>,
}

/// A template for `platform`. One that is built from source is a debug template, whatever is asked.
pub fn find(godot: &Godot, platform: Platform, profile: Profile) -> Result<Template> {
    if platform == Platform::host()? {
        // Debian's templates lie beside its editor.
        let file = godot.executable.with_file_name(format!("godot-template-{}", profile.name()));
        let file = if file.exists() { Some(file) } else { None };
        return Ok(Template { platform, profile, file });
    }

    // Games are exported for only two other platforms here: the web and Windows.
    let official = match platform {
        Platform::Web => format!("web_dlink_nothreads_{}.zip", profile.name()),
        _ => format!("windows_{}_x86_64.exe", profile.name()),
    };
    if installed_folder(godot)?.join(official).exists() {
        return Ok(Template { platform, profile, file: None });
    }

    // The source comes from Debian's mirror.
    ensure!(apt::is_debian(), "install the export templates: Editor > Manage Export Templates");
    let file = match platform {
        Platform::Web => build_web()?,
        _ => build_windows()?,
    };
    Ok(Template { platform, profile: Profile::Debug, file: Some(file) })
}

/// The folder into which the editor installs the export templates of its version.
fn installed_folder(godot: &Godot) -> Result<PathBuf> {
    let data = dirs::data_dir().context("there is no data folder")?;
    Ok(data.join("godot/export_templates").join(release_name(&godot.version)))
}

/// A version up to its status: `4.3.stable` for `4.3.stable.official.77dcf97d8`.
fn release_name(version: &str) -> String {
    let mut parts = Vec::new();
    for part in version.split('.') {
        parts.push(part);
        // The status is the first part that is no number.
        if part.parse::<u32>().is_err() {
            break;
        }
    }
    parts.join(".")
}

fn build_web() -> Result<PathBuf> {
    build("web", WEB_OPTIONS, "godot.web.template_debug.wasm32.nothreads.dlink.zip", |scons| {
        scons.env("PATH", tools::search_path(&[tools::emscripten()?], &[])?);
        scons.env("EM_BINARYEN_ROOT", tools::binaryen()?);
        Ok(())
    })
}

fn build_windows() -> Result<PathBuf> {
    build("windows", WINDOWS_OPTIONS, "godot.windows.template_debug.x86_64.exe", |scons| {
        // SCons finds the compiler by itself. This is for the error that says how to install it.
        tools::mingw("g++")?;
        let llvm = llvm_tools()?;
        scons.arg(format!("linkflags=-fno-use-linker-plugin -B{}", llvm.display()));
        scons.env("PATH", tools::search_path(&[llvm], &[])?);
        Ok(())
    })
}

/// A folder of scripts that run LLVM's linker and archiver under the names of GNU's. GNU's need
/// most of an hour for Godot's objects, and LLVM's a few seconds.
fn llvm_tools() -> Result<PathBuf> {
    // GCC takes all its tools from the folder that it is given, so this one is apart.
    cache::folder("llvm-tools", &format!("{LLVM_TOOLS:?}"), |folder| {
        for (tool, name) in LLVM_TOOLS {
            let tool = tools::emscripten()?.join(tool);
            let script = folder.join(name);
            files::write(&script, format!("#!/bin/sh\nexec {tool:?} \"$@\"\n"))?;
            process::run(Command::new("chmod").arg("+x").arg(script))?;
        }
        Ok(())
    })
}

/// Runs SCons once, and keeps the file `product`. `prepare` adds the platform's tools to the
/// command. A build that was stopped goes on where it was.
fn build(
    name: &str,
    options: &str,
    product: &str,
    prepare: fn(&mut Command) -> Result<()>,
) -> Result<PathBuf> {
    let options = format!("{OPTIONS} {options}");
    let folder = cache::folder(&format!("template-{name}"), &options, |folder| {
        println!("No {name} export template is installed. Building one takes 10 to 20 minutes.");
        let source = source::folder()?;
        let mut scons = Command::new(tools::emscripten()?.join("scons"));
        prepare(&mut scons)?;
        scons.arg(format!("-j{}", std::thread::available_parallelism()?));
        process::run(scons.current_dir(&source).args(options.split(' ')))?;
        files::copy(&source.join("bin").join(product), &folder.join(product))
    })?;
    Ok(folder.join(product))
}

#[cfg(test)]
mod tests {
    use super::release_name;

    #[test]
    fn templates_are_installed_under_the_version_and_its_status() {
        assert_eq!(release_name("4.3.stable.official.77dcf97d8"), "4.3.stable");
        assert_eq!(release_name("4.6.3.stable.debian"), "4.6.3.stable");
    }
}
