//! Which node is the player, when a manager does not say.

use godot::classes::{Area2D, CollisionObject2D, PhysicsBody2D};
use godot::prelude::*;

use crate::engine::{cast, tree};

/// What a game is told when there is none.
pub const ADVICE: &str = "No player found. Set Player on the CheckpointManager, make the manager a \
                          child of the player, or add the player to the group \"player\".";

/// How far a search goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Search {
    /// Only what is cheap enough for every tick.
    Quick,
    /// By name too, which walks the whole scope.
    Full,
}

/// Why `manager` has no player, and what to do.
pub fn advice(manager: &Gd<Node>) -> &'static str {
    let named = tree::top(manager).and_then(|scene| named(&scene).next());
    let mut candidates = group_members().chain(named).chain(manager.get_parent());
    if candidates.any(|node| node.is_class("Node3D")) {
        "The player is a 3D node, and Checkpoints is 2D only. Use a Node2D as the player."
    } else {
        ADVICE
    }
}

/// The nodes in the group `player` or `Player`, bodies first.
pub fn in_groups() -> Vec<Gd<Node2D>> {
    let mut members: Vec<Gd<Node2D>> = group_members().filter_map(|node| cast(&node)).collect();
    members.sort_by_key(|node| cast::<PhysicsBody2D>(node).is_none());
    members
}

/// The manager's parent, if it is a physics body.
pub fn parent_body(manager: &Gd<Node>) -> Option<Gd<Node2D>> {
    cast::<PhysicsBody2D>(&manager.get_parent()?).map(Gd::upcast)
}

/// Looks in `scope` for a player that `is_free`: by group, then by name, then the parent area.
pub fn search(
    manager: &Gd<Node>,
    scope: &Gd<Node>,
    search: Search,
    is_free: impl Fn(&Gd<Node2D>) -> bool,
) -> Option<Gd<Node2D>> {
    let fits =
        |node: &Gd<Node2D>| tree::contains(scope, node) && !tree::is_doomed(node) && is_free(node);
    let body = |node: Gd<Node>| cast::<CollisionObject2D>(&node).map(Gd::upcast).filter(fits);
    let by_name = || (search == Search::Full).then(|| named(scope).find_map(body))?;
    let parent_area = || cast::<Area2D>(&manager.get_parent()?).map(Gd::upcast).filter(fits);
    in_groups().into_iter().find(fits).or_else(by_name).or_else(parent_area)
}

fn group_members() -> impl Iterator<Item = Gd<Node>> {
    let members =
        |group| tree::get().map(|tree| tree.get_nodes_in_group(group)).unwrap_or_default();
    let mut found: Vec<_> = members("player").iter_shared().collect();
    found.extend(members("Player").iter_shared().filter(|node| !node.is_in_group("player")));
    found.into_iter()
}

/// The nodes named `Player`. The scope is walked only if its own child of that name will not do.
fn named(scope: &Gd<Node>) -> impl Iterator<Item = Gd<Node>> {
    let deeper =
        || Vec::from_iter(scope.find_children_ex("Player").owned(false).done().iter_shared());
    scope.get_node_or_null("Player").into_iter().chain(std::iter::once_with(deeper).flatten())
}
