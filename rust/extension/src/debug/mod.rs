//! Debug mode in the running game. It is never on in a release export.

pub mod commands;
mod compared;
mod describe;
mod differences;
mod exempt;
mod job_notes;
mod keys;
mod live_edit;
mod lives;
mod miss;
mod observer;
mod overlap_counts;
mod overlay;
mod play_from;
mod record;
mod report;
mod rollback_check;
mod stuck;

use godot::classes::resource_loader::CacheMode;
use godot::classes::{Os, ResourceLoader};
use godot::prelude::*;
pub use job_notes::WORK;
pub use lives::SET_BACK;
pub use observer::GameDebugger;
pub use play_from::PlayFrom;
pub use record::{CONNECTIONS, STATIC};
pub use report::CHANNEL;
pub use stuck::STUCK;

use crate::engine::tree;

/// Whether debug mode is on for a manager whose own `debug_mode` is `switched_on`.
pub fn is_active(switched_on: bool) -> bool {
    Os::singleton().is_debug_build()
        && (switched_on || PlayFrom::requested().is_some() || is_on_in_autoload())
}

/// Whether the game has an autoload named `DebugManager` whose `debug_mode` is true.
fn is_on_in_autoload() -> bool {
    let Some(root) = tree::root() else { return false };
    let Some(autoload) = root.get_node_or_null("DebugManager") else { return false };
    autoload.get("debug_mode").try_to().unwrap_or(false)
}

/// Reads a scene and the scenes and resources in it from the disk again, in place of the loaded
/// ones. Scripts are left to the editor, which knows how to reload them under a running game.
pub fn read_again(file: &str) {
    // A level that code has built has no file.
    if file.is_empty() {
        return;
    }
    // Backwards, so that a scene is read after the files that it has led to.
    let mut loader = ResourceLoader::singleton();
    for file in with_dependencies(file).iter().rev() {
        if loader.has_cached(file) {
            loader.load_ex(file).cache_mode(CacheMode::REPLACE).done();
        }
    }
}

/// `file`, and then each scene and resource file that it uses, at any depth.
fn with_dependencies(file: &str) -> Vec<String> {
    let mut files = vec![file.to_owned()];
    let mut next = 0;
    while let Some(file) = files.get(next) {
        let dependencies = ResourceLoader::singleton().get_dependencies(file);
        for dependency in dependencies.as_slice() {
            // A dependency reads `uid::type::path`, or just `path`.
            let path = dependency.to_string().rsplit("::").next().unwrap_or_default().to_owned();
            let is_data =
                [".tscn", ".scn", ".tres", ".res"].iter().any(|ending| path.ends_with(ending));
            if is_data && !files.contains(&path) {
                files.push(path);
            }
        }
        next += 1;
    }
    files
}
