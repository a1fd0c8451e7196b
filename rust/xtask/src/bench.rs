//! `cargo xtask bench`. The work is in `tests/bench/`.

use anyhow::Result;

use crate::addon::{self, Profile};
use crate::godot::Godot;
use crate::project::Project;
use crate::{files, process};

pub fn run(sizes: &[u32]) -> Result<()> {
    let project = Project::copy(&Godot::find()?, "tests/bench", &files::target("stage/bench"))?;
    project.add_addon(&addon::build(Profile::Release)?)?;
    project.import()?;
    let mut game = project.exported(&project.export()?);
    process::run(game.arg("--").args(sizes.iter().map(u32::to_string)))?;
    process::run(project.editor().args(["--editor", "--no-header", "--", "--idle"]))
}
