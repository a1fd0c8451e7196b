//! `cargo xtask`: the one entry point for building, running, testing, measuring and packaging.

mod addon;
mod api;
mod bench;
mod cache;
mod crates;
mod cross;
mod cycles;
mod demo;
mod export;
mod files;
mod godot;
mod layers;
mod lint;
mod manual;
mod package;
mod paths;
mod platform;
mod process;
mod project;
mod server;
mod test;

use std::path::PathBuf;

use addon::Profile;
use clap::Parser;
use platform::Platform;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Builds, runs, tests and packages Checkpoints")]
enum Task {
    /// Build the library into godot_project/addons/checkpoints/, ready to copy into any project
    Build {
        /// Optimise it
        #[arg(long)]
        release: bool,
        /// Build and check this platform's release library instead; needs x86-64 Linux
        #[arg(long = "platform", value_name = "PLATFORM")]
        platforms: Vec<Platform>,
    },
    /// Build and open the demo game
    Demo(demo::Options),
    /// Run the core's tests and the engine suites
    Test {
        /// Run only a part, such as engine, engine/saves or editor; or run on another platform:
        /// web, windows, web/engine/saves
        filter: Option<String>,
        /// Test the libraries of this package, and build none
        #[arg(long)]
        zip: Option<PathBuf>,
    },
    /// Check formatting, lints and GDScript types; needs gdlint and gdformat on PATH
    Lint,
    /// Measure against GDScript in an exported release build
    Bench {
        /// Node counts
        #[arg(default_values_t = [1_000, 10_000, 100_000])]
        sizes: Vec<u32>,
        /// Measure the library of this package, and build none
        #[arg(long)]
        zip: Option<PathBuf>,
    },
    /// Write the addon's zip to target/dist/
    Package(package::Contents),
    /// Put the addon, with the release library, into a game
    Install {
        /// The folder that holds the game's project.godot
        game: PathBuf,
        #[command(flatten)]
        contents: package::Contents,
    },
}

fn main() -> std::process::ExitCode {
    let done = match Task::parse() {
        Task::Build { platforms, .. } if !platforms.is_empty() => cross::stage(&platforms),
        Task::Build { release: true, .. } => addon::stage(Profile::Release),
        Task::Build { release: false, .. } => addon::stage(Profile::Debug),
        Task::Demo(options) => demo::run(&options),
        Task::Test { filter, zip } => test::run(&filter.unwrap_or_default(), zip.as_deref()),
        Task::Lint => lint::run(),
        Task::Bench { sizes, zip } => bench::run(&sizes, zip.as_deref()),
        Task::Package(contents) => package::run(&contents),
        Task::Install { game, contents } => package::install(&game, &contents),
    };
    match done {
        Ok(()) => std::process::ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            std::process::ExitCode::FAILURE
        }
    }
}
