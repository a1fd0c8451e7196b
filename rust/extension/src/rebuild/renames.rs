//! Where a scene file's paths lead once a scene that it instances has renamed its nodes.
//!
//! From Godot 4.6 on, each node of a scene has an id that outlasts a renaming. Beside each path
//! into an instance, a scene file keeps the ids along it, and the engine follows those if the path
//! leads nowhere.

use godot::builtin::AnyArray;
use godot::prelude::*;

use super::scene_paths::{ROOT, clean, join, paths_in};
use crate::engine::files::load_scene;
use crate::engine::{bundle, field, tree, unique_ids};

/// The outdated paths of one scene file. The longest comes first, so that the closest match is
/// used.
#[derive(Default)]
pub struct Renames(Vec<Rename>);

struct Rename {
    /// The path as the scene file has it.
    old: String,
    /// The path of the same node now.
    current: String,
}

impl Renames {
    pub fn of(scene: &Gd<PackedScene>) -> Self {
        let bundle = bundle(scene);
        let Some(paths) = field::<AnyArray>(&bundle, "node_paths") else { return Self::default() };
        let Some(id_paths) = field::<AnyArray>(&bundle, "id_paths") else { return Self::default() };

        let mut renames = Vec::new();
        for (path, ids) in paths.iter_shared().zip(id_paths.iter_shared()) {
            if let Ok(path) = path.try_to::<NodePath>()
                && let Ok(ids) = ids.try_to::<PackedInt32Array>()
                && let Some(current) = follow(scene, ids.as_slice())
                && current != clean(&path)
            {
                renames.push(Rename { old: clean(&path), current });
            }
        }

        if !renames.is_empty() {
            // A path that still leads to a node wins over the ids.
            let existing = paths_in(scene);
            renames.retain(|rename| !existing.contains(&rename.old));
            renames.sort_by_key(|rename| std::cmp::Reverse(rename.old.len()));
        }
        Self(renames)
    }

    /// Where `path` leads now.
    pub fn current(&self, path: &NodePath) -> String {
        let path = clean(path);
        for Rename { old, current } in &self.0 {
            // Only whole names match: a new name for `Door` does not apply to `Door2`.
            if let Some(rest) = path.strip_prefix(old)
                && (rest.is_empty() || rest.starts_with('/'))
            {
                return format!("{current}{rest}");
            }
        }
        path
    }
}

/// The node with this id in the instance that `parent` belongs to.
pub fn find_renamed(parent: &Gd<Node>, unique_id: i32) -> Option<Gd<Node>> {
    let instance = tree::lineage(parent).find(|node| !node.get_scene_file_path().is_empty())?;
    let scene = load_scene(&instance.get_scene_file_path().to_string())?;
    instance.get_node_or_null(&follow(&scene, &[unique_id])?)
}

/// The path that `ids` stand for. Each but the last is that of an instance.
fn follow(scene: &Gd<PackedScene>, ids: &[i32]) -> Option<String> {
    let (first, rest) = ids.split_first()?;
    let state = scene.get_state()?;

    for (row, id) in (0..).zip(unique_ids(scene)) {
        if id != *first || row >= state.get_node_count() {
            continue;
        }
        let path = clean(&state.get_node_path(row));
        if rest.is_empty() {
            return Some(path);
        }
        if let Some(inner) = state.get_node_instance(row) {
            return Some(join(&path, &follow(&inner, rest)?));
        }
    }

    // The node may be one of the scene that this one inherits.
    if state.get_node_count() == 0 || clean(&state.get_node_path(0)) != ROOT {
        return None;
    }
    follow(&state.get_node_instance(0)?, ids)
}
