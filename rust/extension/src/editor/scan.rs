//! What the edited scene holds. Warnings and drawing both work from this.

use godot::classes::EditorInterface;
use godot::prelude::*;

use crate::engine::{Held, tree};
use crate::nodes::{Checkpoint, CheckpointDoor, CheckpointManager};
use crate::player::find;
use crate::tracking::Paths;

/// The nodes of a scene that the tools show.
#[derive(Default)]
pub struct SceneScan {
    pub root: Option<Gd<Node>>,
    /// By order, and in tree order where that is equal.
    pub checkpoints: Vec<CheckpointInfo>,
    pub managers: Vec<Gd<CheckpointManager>>,
    pub doors: Vec<Gd<CheckpointDoor>>,
}

/// One checkpoint. Its positions are read when asked for, so that they follow a drag.
pub struct CheckpointInfo {
    pub node: Gd<Checkpoint>,
    pub name: String,
    pub id: String,
    pub order: i64,
    pub enabled: bool,
}

impl SceneScan {
    /// Looks through the scene under `root`.
    pub fn of(root: &Gd<Node>) -> Self {
        let mut checkpoints = Vec::new();
        for node in tree::find_all(root) {
            checkpoints.push(CheckpointInfo::of(node, root));
        }
        checkpoints.sort_by_key(|checkpoint| checkpoint.order);
        Self {
            root: Some(root.clone()),
            checkpoints,
            managers: tree::find_all(root),
            doors: tree::find_all(root),
        }
    }

    /// The highest order of any checkpoint, or 0.
    pub fn last_order(&self) -> i64 {
        self.checkpoints.last().map_or(0, |checkpoint| checkpoint.order)
    }

    /// The scene's player, as a manager would find it.
    pub fn player(&self) -> Option<Gd<Node2D>> {
        let root = self.root.in_tree()?;
        match self.managers.iter().find_map(Held::in_tree) {
            Some(manager) => player_of(&manager.upcast(), &root),
            None => find::search(&root, &root, find::Search::Full, |_| true),
        }
    }

    /// The highest line below which a player has fallen.
    pub fn fall_line(&self) -> Option<f32> {
        let mut highest: Option<f32> = None;
        for manager in &self.managers {
            if property(manager, "fall_limit_enabled") == Some(true)
                && let Some(y) = property::<f32>(manager, "fall_limit_y")
            {
                // Up is the lesser y.
                highest = Some(highest.unwrap_or(y).min(y));
            }
        }
        highest
    }
}

impl CheckpointInfo {
    fn of(node: Gd<Checkpoint>, root: &Gd<Node>) -> Self {
        // One with no id of its own goes by its path, as it does in the game.
        let mut id = node.get("checkpoint_id").to_string();
        if id.is_empty() {
            id = Paths::plain(root.clone()).path_of(&node.clone().upcast()).to_string();
        }
        Self {
            name: node.get_name().to_string(),
            id,
            order: property(&node, "order").unwrap_or(0),
            enabled: node.get("enabled").booleanize(),
            node,
        }
    }

    /// Its global position.
    pub fn position(&self) -> Vector2 {
        self.node.in_tree().map(|node| node.get_global_position()).unwrap_or_default()
    }

    /// The node that it teleports the player to, if any.
    pub fn exit(&self) -> Option<Gd<Node2D>> {
        property(&self.node, "exit").in_tree()
    }

    /// The global position at which it puts the player.
    pub fn spawn(&self) -> Vector2 {
        match self.exit().or_else(|| property(&self.node, "spawn_point").in_tree()) {
            Some(marker) => marker.get_global_position(),
            None => self.position(),
        }
    }
}

/// The player that `manager` would find under `root`: the one that it names, the body that it is a
/// child of, or else what a search turns up.
pub fn player_of(manager: &Gd<Node>, root: &Gd<Node>) -> Option<Gd<Node2D>> {
    if let Some(named) = property(manager, "player").in_tree() {
        return Some(named);
    }
    if let Some(parent) = find::parent_body(manager) {
        return Some(parent);
    }
    find::search(manager, root, find::Search::Full, |_| true)
}

/// A property as the inspector shows it, unless the node is gone or the value is no `T`.
pub fn property<T: FromGodot>(node: &Gd<impl Inherits<Node>>, name: &str) -> Option<T> {
    node.alive()?.upcast::<Node>().get(name).try_to_relaxed().ok()
}

/// The root of the scene that is being edited.
pub fn edited_scene() -> Option<Gd<Node>> {
    EditorInterface::singleton().get_edited_scene_root().in_tree()
}
