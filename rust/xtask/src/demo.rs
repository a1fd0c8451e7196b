//! `cargo xtask demo`.

use anyhow::Result;

use crate::addon::{self, Profile};
use crate::godot::Godot;
use crate::{files, process, project};

pub fn run(autoplay: bool) -> Result<()> {
    let (godot, folder) = (Godot::find()?, files::checkout("godot_project"));
    addon::stage(Profile::Debug)?;
    addon::register(&folder)?;
    project::quietly(godot.command(&folder).args(["--headless", "--import"]), "import")?;
    let mut game = godot.command(&folder);
    if !has_display() {
        println!("There is no display, so the demo plays itself.");
        game.args(project::HEADLESS);
    }
    if autoplay || !has_display() {
        game.args(["--", "--autoplay"]);
    }
    process::run(&mut game)
}

fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(windows, target_os = "macos")) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}
