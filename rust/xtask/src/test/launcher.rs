//! Starting a test project on the platform under test: directly, in Chromium, or under Wine.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::cross::tools;
use crate::godot::templates::Template;
use crate::platform::Platform;
use crate::project::{HEADLESS, Project};
use crate::server::Server;
use crate::{cache, export, files, process};

/// Rust's standard library needs this function, which Wine has only since version 8.14.
const PROCESS_PRNG: &str = "
unsigned char SystemFunction036(void *, unsigned long);
__declspec(dllexport) int ProcessPrng(void *bytes, unsigned long long count) {
    return SystemFunction036(bytes, count);
}
";

/// A game that is ready to be started, any number of times, with the same user folder.
pub struct Launcher {
    project: Project,
    way: Way,
}

enum Way {
    /// The editor's executable runs the project's folder.
    Folder,
    Native(PathBuf),
    Wine {
        executable: PathBuf,
        prefix: PathBuf,
    },
    Browser {
        server: Server,
        chromium: PathBuf,
        playwright: PathBuf,
    },
}

impl Launcher {
    /// Runs the project as it is, without an export.
    pub fn unexported(project: Project) -> Self {
        Self { project, way: Way::Folder }
    }

    /// Exports the project, and removes it, so that the game cannot lean on its files.
    pub fn exported(project: Project, template: &Template) -> Result<Self> {
        let executable = export::run(&project, template)?;
        std::fs::remove_dir_all(&project.folder)?;
        let way = match template.platform {
            platform if platform == Platform::host()? => Way::Native(executable),
            Platform::Web => {
                // The template that is built from source is patched, and so ends cleanly.
                if template.file.is_none() {
                    end_game_on_abort_at_quit(&executable.with_extension("js"))?;
                }
                browser(&executable)?
            }
            _ => Way::Wine { executable, prefix: wine_prefix()? },
        };
        Ok(Self { project, way })
    }

    /// A command that runs the game with no window, and gives its scripts `arguments`.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = match &self.way {
            Way::Folder => self.project.game(),
            Way::Native(executable) => self.project.exported(executable),
            Way::Wine { executable, prefix } => {
                let mut wine = wine(prefix);
                wine.current_dir(executable.with_file_name("")).arg(executable).args(HEADLESS);
                wine
            }
            Way::Browser { server, chromium, playwright } => {
                let mut node = Command::new("node");
                node.arg(files::checkout("tests/web/driver.js")).arg(server.url());
                node.env("NODE_PATH", playwright.join("node_modules")).env("CHROMIUM", chromium);
                node.env("PROFILE", &self.project.home);
                node.env("SCREENSHOTS", files::target("test-logs"));
                node
            }
        };
        command.arg("--").args(arguments);
        command
    }
}

/// Godot 4.6 frees its `OS` object wrongly as the last thing that it does, which can abort a debug
/// template. With this change to the engine's `script`, an abort that comes after `quit()` ends the game.
fn end_game_on_abort_at_quit(script: &Path) -> Result<()> {
    let quit = "GodotOS.finish_async(";
    // Another frame would free the object again. Emscripten takes the exception "unwind" for a
    // normal end, and reports nothing.
    let on_abort = r#"Module["onAbort"] = () => {
        window.requestAnimationFrame = () => {};
        driver.config.onExit(0);
        throw "unwind";
    };"#;
    files::replace(script, quit, &format!("{on_abort} {quit}"))
}

/// Serves the exported `page` to Chromium.
fn browser(page: &Path) -> Result<Way> {
    let names = ["chromium", "chromium-browser", "google-chrome"];
    let chromium = match names.into_iter().find_map(|name| which::which(name).ok()) {
        Some(chromium) => chromium,
        None => process::find("chromium", "on Debian: apt install chromium")?,
    };
    process::find("node", "on Debian: apt install nodejs")?;
    let playwright = cache::npm("playwright", "playwright-core@1.64.1")?;

    // tests/web/page.js gives the engine its arguments this way.
    files::replace(page, "Engine(GODOT_CONFIG)", "Engine({ ...GODOT_CONFIG, ...driver.config })")?;
    Ok(Way::Browser { server: Server::start(&page.with_file_name(""), 0)?, chromium, playwright })
}

/// Wine's Windows folder, with no game's data in it.
fn wine_prefix() -> Result<PathBuf> {
    let program = process::find("wine", "on Debian: apt install wine wine64")?;
    let version = process::output(Command::new(program).arg("--version"))?;
    let prefix = cache::folder("wine", &version, set_up_wine)?;
    for user in files::named(&prefix.join("drive_c/users"), |_| true)? {
        files::empty(&user.join("AppData/Roaming/Godot"))?;
    }
    Ok(prefix)
}

fn set_up_wine(prefix: &Path) -> Result<()> {
    process::run(wine(prefix).args(["wineboot", "--init"]))?;
    let library = prefix.join("drive_c/windows/system32/bcryptprimitives.dll");
    if library.exists() {
        return Ok(());
    }

    let source = prefix.join("bcryptprimitives.c");
    files::write(&source, PROCESS_PRNG)?;
    let mut gcc = Command::new(tools::mingw("gcc")?);
    process::run(gcc.arg(source).args(["-shared", "-ladvapi32", "-o"]).arg(library))
}

fn wine(prefix: &Path) -> Command {
    let mut wine = Command::new("wine");
    wine.env("WINEPREFIX", prefix).env("WINEDEBUG", "-all");
    // Without this, Wine offers to download .NET and a browser engine, and adds to the user's menus.
    wine.env("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe=");
    wine
}
