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
    let scene_of = |marker: &Gd<Node>| {
        let above = tree::lineage(marker).skip(1).take_while(|node| !same(node, base));
        above.filter(|node| is_scene_without(node, manager)).last()
    };
    let room = scene_of(markers.first()?)?;
    let has =
        |class: GString| !room.find_children_ex("*").type_(&class).owned(false).done().is_empty();
    let is_room = room.get_owner().is_none()
        || markers.len() > 1
        || ROOM_PARTS.iter().any(|class| has(class.name()))
        || has("TileMapLayer".into());
    (is_room && markers.iter().all(|marker| tree::contains(&room, marker))).then_some(room)
}

/// The room that has been added to `parent` in place of the last one.
pub fn next(parent: &Gd<Node>, manager: &Gd<Node>) -> Option<Gd<Node>> {
    let mut scenes = tree::children(&parent.in_tree()?);
    scenes.retain(|node| is_scene_without(node, manager) && !tree::is_doomed(node));
    let marked = scenes.iter().rfind(|scene| !markers(scene).is_empty());
    let is_bare_room =
        |scene: &&Gd<Node>| scene.get_owner().is_none() && scene.get_class() == "Node2D";
    marked.or_else(|| scenes.iter().rfind(is_bare_room)).cloned()
}

fn markers(root: &Gd<Node>) -> Vec<Gd<Node>> {
    ["checkpoint", doors::GROUP].iter().flat_map(|group| tree::group_under(root, group)).collect()
}

fn is_scene_without(node: &Gd<Node>, manager: &Gd<Node>) -> bool {
    !node.get_scene_file_path().is_empty() && !tree::contains(node, manager)
}
