//! Which node is the player, when a manager does not say.

use godot::classes::{Area2D, CollisionObject2D, PhysicsBody2D};
use godot::prelude::*;

use crate::engine::{cast, tree};

/// What a game is told when there is none.
pub const ADVICE: &str = "No player found. Set Player on the CheckpointManager, make the manager a \
                          child of the player, or add the player to the group \"player\".";

const GROUPS: [&str; 2] = ["player", "Player"];

/// The nodes in the group `player` or `Player`, bodies first.
pub fn in_groups() -> Vec<Gd<Node2D>> {
    let Some(tree) = tree::get() else { return Vec::new() };
    let mut members: Vec<Gd<Node2D>> = Vec::new();
    for group in GROUPS {
        let nodes = tree.get_nodes_in_group(group);
        let new: Vec<_> = nodes.iter_shared().filter_map(|node| cast(&node)).collect();
        members.extend(new.into_iter().filter(|node| !members.contains(node)).collect::<Vec<_>>());
    }
    members.sort_by_key(|node| cast::<PhysicsBody2D>(node).is_none());
    members
}

/// The manager's parent, if it is a physics body.
pub fn parent_body(manager: &Gd<Node>) -> Option<Gd<Node2D>> {
    cast::<PhysicsBody2D>(&manager.get_parent()?).map(Gd::upcast)
}

/// Looks in `scope` for a player that is `free`: by group, then by name, then the parent area.
///
/// A search by name walks the whole scope, so it is made only if `thorough`.
pub fn search(
    manager: &Gd<Node>,
    scope: &Gd<Node>,
    thorough: bool,
    free: impl Fn(&Gd<Node2D>) -> bool,
) -> Option<Gd<Node2D>> {
    let fits =
        |node: &Gd<Node2D>| tree::contains(scope, node) && !tree::is_doomed(node) && free(node);
    let named = || {
        let body = |node: Gd<Node>| cast::<CollisionObject2D>(&node).map(Gd::upcast).filter(fits);
        let deeper =
            || scope.find_children_ex("Player").owned(false).done().iter_shared().find_map(body);
        scope.get_node_or_null("Player").and_then(body).or_else(deeper)
    };
    let parent_area = || cast::<Area2D>(&manager.get_parent()?).map(Gd::upcast).filter(fits);
    in_groups().into_iter().find(fits).or_else(|| thorough.then(named)?).or_else(parent_area)
}
