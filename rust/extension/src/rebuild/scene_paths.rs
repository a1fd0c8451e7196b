//! Paths within a scene, as text.

use godot::prelude::*;

use crate::engine::tree::is_unnamed;

/// The path of a scene's or a blueprint's root.
pub const ROOT: &str = ".";

/// The path of `name` under `parent`. Either may be [`ROOT`].
pub fn join(parent: &str, name: &str) -> String {
    match (parent, name) {
        (ROOT, path) | (path, ROOT) => path.into(),
        _ => format!("{parent}/{name}"),
    }
}

/// A path without the `./` that a scene file may put before it.
pub fn clean(path: &NodePath) -> String {
    let path = String::from_iter(GString::from(path).chars());
    path.strip_prefix("./").unwrap_or(&path).into()
}

/// `path`, which starts at a scene's root, as a path from the node at `root`.
pub fn relative(path: &str, root: &str) -> String {
    match path.strip_prefix(root).and_then(|rest| rest.strip_prefix('/')) {
        Some(inside) => inside.into(),
        None if path == root => ROOT.into(),
        // It lies outside `root`, so the way leads up to the scene's root and down again.
        None => "../".repeat(root.split('/').count()) + path,
    }
}

/// A path with the numbers taken out of the engine's made-up names, which no two nodes share.
pub fn part_path(path: &str) -> String {
    let mut names = Vec::new();
    for name in path.split('/') {
        if is_unnamed(name) {
            names.push(name.trim_end_matches(|letter: char| letter.is_ascii_digit()));
        } else {
            names.push(name);
        }
    }
    names.join("/")
}

/// The paths of all nodes in an instance of `scene`.
pub fn paths_in(scene: &Gd<PackedScene>) -> Vec<String> {
    let mut paths = Vec::new();
    let Some(state) = scene.get_state() else { return paths };
    for row in 0..state.get_node_count() {
        let path = clean(&state.get_node_path(row));
        if let Some(instance) = state.get_node_instance(row) {
            for inner in paths_in(&instance) {
                paths.push(join(&path, &inner));
            }
        }
        paths.push(path);
    }
    paths
}
