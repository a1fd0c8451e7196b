//! Debug mode in the running game. None of it is active in a release export.

pub mod commands;
mod keys;
mod observer;
mod overlay;
mod report;

use godot::classes::resource_loader::CacheMode;
use godot::classes::{Os, ResourceLoader};
use godot::prelude::*;
pub use observer::DebugObserver;
pub use report::CHANNEL;

use crate::engine::{Held, tree};

/// The environment variable in which "Play from here" passes a scene file and, on a second line, the
/// path of a checkpoint in it. A game started by the editor inherits it, and no file is changed.
pub const PLAY_FROM: &str = "CHECKPOINTS_PLAY_FROM";

/// Whether debug mode is on for a manager whose own `debug_mode` is `switched_on`.
pub fn is_active(switched_on: bool) -> bool {
    let by_autoload = || {
        let autoload = tree::root().and_then(|root| root.get_node_or_null("DebugManager"));
        autoload.is_some_and(|node| node.get("debug_mode").try_to::<bool>().unwrap_or(false))
    };
    Os::singleton().is_debug_build()
        && (switched_on || Os::singleton().has_environment(PLAY_FROM) || by_autoload())
}

/// The checkpoint that "Play from here" chose, if it is in the scene that `root` belongs to.
pub fn play_from(root: &Gd<Node>) -> Option<Gd<Node>> {
    let request = Os::singleton().get_environment(PLAY_FROM).to_string();
    let (file, path) = request.split_once('\n')?;
    let scene = tree::lineage(root).find(|node| node.get_scene_file_path() == file)?;
    scene.alive()?.get_node_or_null(path)
}

/// Reads a scene and the scenes and resources in it from the disk again, in place of the loaded
/// ones. Scripts are left to the editor, which knows how to reload them under a running game.
pub fn read_again(file: &str) {
    let (mut loader, mut files) = (ResourceLoader::singleton(), vec![file.to_owned()]);
    let mut next = 0;
    while let Some(file) = files.get(next).filter(|file| !file.is_empty()) {
        for dependency in loader.get_dependencies(file).as_slice() {
            // A dependency reads `uid::type::path`, or just `path`.
            let path = dependency.to_string().rsplit("::").next().unwrap_or_default().to_owned();
            let is_data = [".tscn", ".scn", ".tres", ".res"].iter().any(|it| path.ends_with(it));
            if is_data && !files.contains(&path) {
                files.push(path);
            }
        }
        next += 1;
    }
    for file in files.iter().rev().filter(|file| !file.is_empty()) {
        if loader.has_cached(file) {
            loader.load_ex(file).cache_mode(CacheMode::REPLACE).done();
        }
    }
}
