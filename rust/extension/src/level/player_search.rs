//! Which player a manager serves.

use godot::prelude::*;

use super::{Levels, ManagerRef};
use crate::engine::{Held, tree};
use crate::player::find::{self, Search};

/// The player that `manager` names or is a child of.
pub fn appointed_player(manager: &ManagerRef) -> Option<Gd<Node2D>> {
    manager.alive()?.named_player().or_else(|| find::parent_body(&manager.node))
}

/// The player that `manager` would serve in the level at `root`, other than those `taken`.
pub fn find_player(
    levels: &Levels,
    manager: &ManagerRef,
    root: &Gd<Node>,
    search: Search,
    taken: &[InstanceId],
) -> Option<Gd<Node2D>> {
    if let Some(player) = appointed_player(manager) {
        return if is_free(&player, taken) { Some(player) } else { None };
    }

    let manager = manager.node.alive()?;
    if let Some(player) = find::search(&manager, root, search, |node| is_free(node, taken)) {
        return Some(player);
    }

    // A game that swaps levels under a main scene may keep its player there, or in an autoload.
    if let Some(main_scene) = tree::top(root) {
        let in_no_level = find::search(&manager, &main_scene, search, |node| {
            is_free(node, taken) && levels.containing(node).is_none()
        });
        if in_no_level.is_some() {
            return in_no_level;
        }
    }
    find::in_groups().into_iter().find(|node| is_free(node, taken) && tree::in_autoload(node))
}

fn is_free(player: &Gd<Node2D>, taken: &[InstanceId]) -> bool {
    !taken.contains(&player.instance_id_unchecked())
}
