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
    let mut candidates = group_members().into_iter().chain(named).chain(manager.get_parent());
    if candidates.any(|node| node.is_class("Node3D")) {
        "The player is a 3D node, and Checkpoints is 2D only. Use a Node2D as the player."
    } else {
        ADVICE
    }
}

/// The nodes in the group `player` or `Player`, bodies first.
pub fn in_groups() -> Vec<Gd<Node2D>> {
    let mut members: Vec<Gd<Node2D>> = group_members().iter().filter_map(cast).collect();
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
    for member in in_groups() {
        if stays_in(scope, &member) && is_free(&member) {
            return Some(member);
        }
    }

    if search == Search::Full {
        for node in named(scope) {
            let Some(body) = cast::<CollisionObject2D>(&node).map(Gd::upcast) else { continue };
            if stays_in(scope, &body) && is_free(&body) {
                return Some(body);
            }
        }
    }

    let parent_area = cast::<Area2D>(&manager.get_parent()?)?.upcast();
    if stays_in(scope, &parent_area) && is_free(&parent_area) { Some(parent_area) } else { None }
}

/// Whether `node` is at or under `scope`, and is not about to be freed.
fn stays_in(scope: &Gd<Node>, node: &Gd<Node2D>) -> bool {
    tree::contains(scope, node) && !tree::is_doomed(node)
}

/// The nodes in the group `player` or `Player`, each once.
fn group_members() -> Vec<Gd<Node>> {
    let Some(tree) = tree::get() else { return Vec::new() };
    let mut members: Vec<_> = tree.get_nodes_in_group("player").iter_shared().collect();
    for node in tree.get_nodes_in_group("Player").iter_shared() {
        if !node.is_in_group("player") {
            members.push(node);
        }
    }
    members
}

/// The nodes named `Player`. The scope is walked only if its own child of that name will not do.
fn named(scope: &Gd<Node>) -> impl Iterator<Item = Gd<Node>> {
    let own_child = scope.get_node_or_null("Player");
    let at_any_depth = std::iter::once_with(|| {
        Vec::from_iter(scope.find_children_ex("Player").owned(false).done().iter_shared())
    });
    own_child.into_iter().chain(at_any_depth.flatten())
}
