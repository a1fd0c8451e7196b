//! The tables of a packed scene that no method of the engine gives.

use godot::prelude::*;

use super::field;

/// The id of each row of a scene. There are none before Godot 4.6.
pub fn unique_ids(scene: &Gd<PackedScene>) -> Vec<i32> {
    field::<PackedInt32Array>(&bundle(scene), "node_ids").unwrap_or_default().to_vec()
}

/// All of a scene's tables, by name.
pub fn bundle(scene: &Gd<PackedScene>) -> VarDictionary {
    scene.get("_bundled").try_to().unwrap_or_default()
}
