//! `cargo xtask`: the one entry point for building, running, testing, measuring and packaging.

mod addon;
mod bench;
mod demo;
mod files;
mod godot;
mod lint;
mod package;
mod process;
mod project;
mod test;

use std::path::PathBuf;

use addon::Profile;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Builds, runs, tests and packages Checkpoints")]
enum Task {
    /// Build the library into godot_project/addons/checkpoints/, ready to copy into any project
    Build {
        /// Optimise it
        #[arg(long)]
        release: bool,
    },
    /// Build and open the demo game
    Demo {
        /// Let it play itself, as it does when there is no display
        #[arg(long)]
        autoplay: bool,
    },
    /// Run the core's tests and the engine suites
    Test {
        /// Run only one group, or some of its tests: engine, engine/saves, editor, export
        filter: Option<String>,
    },
    /// Check formatting, lints and GDScript types; needs gdlint and gdformat on PATH
    Lint,
    /// Measure against GDScript in an exported release build
    Bench {
        /// Node counts
        #[arg(default_values_t = [1_000, 10_000, 100_000])]
        sizes: Vec<u32>,
    },
    /// Write the addon's zip to target/dist/
    Package {
        /// Take the libraries from this folder, laid out like the addon's bin/, and build none
        #[arg(long)]
        libraries: Option<PathBuf>,
    },
    /// Put the addon, with the release library, into a game
    Install {
        /// The folder that holds the game's project.godot
        game: PathBuf,
    },
}

fn main() -> std::process::ExitCode {
    let done = match Task::parse() {
        Task::Build { release } => {
            addon::stage(if release { Profile::Release } else { Profile::Debug })
        }
        Task::Demo { autoplay } => demo::run(autoplay),
        Task::Test { filter } => test::run(filter.as_deref().unwrap_or_default()),
        Task::Lint => lint::run(),
        Task::Bench { sizes } => bench::run(&sizes),
        Task::Package { libraries } => package::zip(libraries.as_deref()).map(drop),
        Task::Install { game } => package::install(&game),
    };
    match done {
        Ok(()) => std::process::ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            std::process::ExitCode::FAILURE
        }
    }
}
