//! A miss: something that a respawn did not set back, as `get_rollback_misses()` lists it.

use godot::prelude::*;

/// A miss of the node at `path`, which starts from the level's root or from the tree's.
pub fn new(
    path: &NodePath,
    property: &str,
    expected: impl ToGodot,
    actual: impl ToGodot,
) -> VarDictionary {
    vdict! {
        "path" => path,
        "property" => property,
        "expected" => &expected.to_variant(),
        "actual" => &actual.to_variant(),
    }
}

/// Adds the paths of the HUD nodes that show the missed value, which the editor's Fix button needs.
pub fn with_labels(mut miss: VarDictionary, labels: &[String]) -> VarDictionary {
    let labels: PackedStringArray = labels.iter().map(GString::from).collect();
    miss.set("labels", &labels);
    miss
}
