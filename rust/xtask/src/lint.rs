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
    process::run(&mut process::cargo(&[
        "clippy",
        "--workspace",
        "--all-targets",
        "--",
        "-Dwarnings",
    ]))?;
    for tool in [&["gdformat", "--check"][..], &["gdlint"]] {
        let program =
            which::which(tool[0]).context("install gdlint and gdformat: pip install gdtoolkit")?;
        let mut command = Command::new(program);
        process::run(
            command
                .current_dir(files::checkout(""))
                .args(&tool[1..])
                .args(["godot_project", "tests"]),
        )?;
    }
    check_types()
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
