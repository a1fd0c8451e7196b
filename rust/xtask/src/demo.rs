//! `cargo xtask demo`.

use std::path::PathBuf;

use anyhow::Result;

use crate::addon::{self, Profile};
use crate::godot::{Godot, templates};
use crate::platform::Platform;
use crate::project::Project;
use crate::server::Server;
use crate::{cross, export, files, package, process, project};

#[derive(clap::Args)]
pub struct Options {
    /// Let it play itself, as it does when there is no display
    #[arg(long)]
    autoplay: bool,
    /// Export it for the web, and serve it on localhost
    #[arg(long)]
    web: bool,
    /// The port to serve it on. A browser keeps saves for each port apart
    #[arg(long, default_value_t = 8060, requires = "web")]
    port: u16,
    /// Only write the web export, to target/stage/page/exported/
    #[arg(long, requires = "web")]
    export_only: bool,
    /// Take the libraries for the web export from this package, and build none
    #[arg(long, requires = "web")]
    zip: Option<PathBuf>,
}

/// Builds the demo, and plays it or serves it.
pub fn run(options: &Options) -> Result<()> {
    if options.web { in_a_browser(options) } else { on_the_desktop(options) }
}

fn on_the_desktop(options: &Options) -> Result<()> {
    let godot = Godot::find()?;
    let folder = files::checkout("godot_project");
    addon::stage(Profile::Debug)?;
    addon::register(&folder)?;
    project::quietly(godot.command(&folder).args(["--headless", "--import"]), "import")?;

    let mut game = godot.command(&folder);
    if !has_display() {
        println!("There is no display, so the demo plays itself.");
        game.args(project::HEADLESS);
    }
    if options.autoplay || !has_display() {
        game.args(["--", "--autoplay"]);
    }
    process::run(&mut game)
}

fn in_a_browser(options: &Options) -> Result<()> {
    let godot = Godot::find()?;
    let project = Project::copy(&godot, "godot_project", &files::target("stage/page"))?;
    let libraries = match &options.zip {
        Some(zip) => package::libraries_of(zip)?,
        // The editor that exports the game needs this machine's library too.
        None => vec![addon::build(Profile::Debug)?, cross::build(Platform::Web)?],
    };
    addon::copy_to(&project.folder.join(addon::FOLDER), &libraries)?;
    addon::register(&project.folder)?;
    project.import()?;

    let template = templates::find(&godot, Platform::Web, Profile::Release)?;
    let page = export::run(&project, &template)?;
    if options.autoplay {
        // A web game has no command line. Its arguments are in the page's configuration.
        files::replace(&page, r#""args":[]"#, r#""args":["--","--autoplay"]"#)?;
    }
    println!("Exported {}", page.display());
    if options.export_only {
        return Ok(());
    }

    let server = Server::start(&page.with_file_name(""), options.port)?;
    println!("The demo is at {}. Press Ctrl+C to stop.", server.url());
    // The server has its own thread. `park` may return for no reason, so it is called again.
    loop {
        std::thread::park();
    }
}

fn has_display() -> bool {
    cfg!(any(windows, target_os = "macos")) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

/// Whether an environment variable is set, and not empty.
fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}
