//! `cargo xtask bench`. The work is in `tests/bench/`.

use std::path::Path;

use anyhow::Result;

use crate::addon::{self, Profile};
use crate::godot::Godot;
use crate::project::Project;
use crate::{files, package, process};

/// Measures levels of each of `sizes` nodes, with the library in `zip` or else a release build.
pub fn run(sizes: &[u32], zip: Option<&Path>) -> Result<()> {
    let project = Project::copy(&Godot::find()?, "tests/bench", &files::target("stage/bench"))?;
    match zip {
        Some(zip) => {
            package::unzip(zip, &project.folder)?;
            addon::register(&project.folder)?;
        }
        None => project.add_addon(&addon::build(Profile::Release)?)?,
    }
    project.import()?;

    let mut game = project.exported(&crate::export::for_this_machine(&project)?);
    process::run(game.arg("--").args(sizes.iter().map(u32::to_string)))?;
    // An export has neither debug mode nor the editor's tools, so those two are measured apart.
    process::run(project.game().args(["--no-header", "--", "--debug-mode"]))?;
    process::run(project.editor().args(["--editor", "--no-header", "--", "--idle"]))
}
