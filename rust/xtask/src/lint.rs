//! `cargo xtask lint`.

use std::process::Command;

use anyhow::{Context, Result};

use crate::addon::{self, Profile};
use crate::godot::Godot;
use crate::project::{self, Project};
use crate::{cycles, files, layers, process};

pub fn run() -> Result<()> {
    layers::check()?;
    cycles::check()?;

    process::run(&mut process::cargo(&["fmt", "--all", "--check"]))?;
    let clippy = ["clippy", "--workspace", "--all-targets", "--", "-Dwarnings"];
    process::run(&mut process::cargo(&clippy))?;

    run_on_scripts("gdformat", &["--check"])?;
    run_on_scripts("gdlint", &[])?;
    check_types()
}

/// Runs one of gdtoolkit's programs on all GDScript.
fn run_on_scripts(tool: &str, options: &[&str]) -> Result<()> {
    let program =
        which::which(tool).context("install gdlint and gdformat: pip install gdtoolkit")?;
    let mut command = Command::new(program);
    command.current_dir(files::checkout("")).args(options).args(["godot_project", "tests"]);
    process::run(&mut command)
}

/// The demo's project settings make untyped GDScript an error, so loading each script checks it.
fn check_types() -> Result<()> {
    let project = Project::copy(&Godot::find()?, "godot_project", &files::target("stage/types"))?;
    project.add_addon(&addon::build(Profile::Debug)?)?;
    project.import()?;
    let checker = files::checkout("tests/load_scripts.gd");
    project::quietly(project.game().arg("--script").arg(checker), "type check")?;
    println!("GDScript types are in order.");
    Ok(())
}
