//! Finding the room under a main scene whose manager does not name it.

use godot::prelude::*;

use crate::engine::{Held, OwnClass, same, tree};
use crate::level::doors;

/// What only a room has, and not a scene that merely wraps one checkpoint.
const ROOM_PARTS: [OwnClass; 4] =
    [OwnClass::Door, OwnClass::Pickup, OwnClass::Tracker, OwnClass::Hazard];

/// The instanced scene under `base` that holds every checkpoint and door, and not `manager`.
pub fn find(base: &Gd<Node>, manager: &Gd<Node>) -> Option<Gd<Node>> {
    let markers = markers(base);
    let room = outermost_scene(markers.first()?, base, manager)?;

    // A scene that was added in play has no owner.
    let is_room = room.get_owner().is_none()
        || markers.len() > 1
        || ROOM_PARTS.iter().any(|class| has_node_of_class(&room, &class.name()))
        || has_node_of_class(&room, &"TileMapLayer".into());
    if is_room && markers.iter().all(|marker| tree::contains(&room, marker)) {
        Some(room)
    } else {
        None
    }
}

/// The room that has been added to `parent` in place of the last one.
pub fn next(parent: &Gd<Node>, manager: &Gd<Node>) -> Option<Gd<Node>> {
    let mut scenes = tree::children(&parent.in_tree()?);
    scenes.retain(|node| is_scene_without(node, manager) && !tree::is_doomed(node));
    if let Some(marked) = scenes.iter().rfind(|scene| !markers(scene).is_empty()) {
        return Some(marked.clone());
    }

    // A room need have no checkpoint or door. Then it is a plain `Node2D` that was added in play.
    scenes.into_iter().rfind(|scene| scene.get_owner().is_none() && scene.get_class() == "Node2D")
}

/// The checkpoints and doors at or under `root`.
fn markers(root: &Gd<Node>) -> Vec<Gd<Node>> {
    let mut markers = tree::group_under(root, "checkpoint");
    markers.extend(tree::group_under(root, doors::GROUP));
    markers
}

/// The outermost instanced scene between `marker` and `base` that does not hold `manager`.
fn outermost_scene(marker: &Gd<Node>, base: &Gd<Node>, manager: &Gd<Node>) -> Option<Gd<Node>> {
    let mut outermost = None;
    for ancestor in tree::lineage(marker).skip(1) {
        if same(&ancestor, base) {
            break;
        }
        if is_scene_without(&ancestor, manager) {
            outermost = Some(ancestor);
        }
    }
    outermost
}

fn has_node_of_class(root: &Gd<Node>, class: &GString) -> bool {
    !root.find_children_ex("*").type_(class).owned(false).done().is_empty()
}

fn is_scene_without(node: &Gd<Node>, manager: &Gd<Node>) -> bool {
    !node.get_scene_file_path().is_empty() && !tree::contains(node, manager)
}
