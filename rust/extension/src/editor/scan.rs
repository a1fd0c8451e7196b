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
    pub fn of(root: &Gd<Node>) -> Self {
        let describe = |node: Gd<Checkpoint>| {
            let named = Some(node.get("checkpoint_id").to_string()).filter(|id| !id.is_empty());
            CheckpointInfo {
                name: node.get_name().to_string(),
                id: named.unwrap_or_else(|| {
                    Paths::plain(root.clone()).path_of(&node.clone().upcast()).to_string()
                }),
                order: property(&node, "order").unwrap_or(0),
                enabled: node.get("enabled").booleanize(),
                node,
            }
        };
        let mut checkpoints: Vec<_> = tree::find_all(root).into_iter().map(describe).collect();
        checkpoints.sort_by_key(|checkpoint| checkpoint.order);
        Self {
            root: Some(root.clone()),
            checkpoints,
            managers: tree::find_all(root),
            doors: tree::find_all(root),
        }
    }

    pub fn last_order(&self) -> i64 {
        self.checkpoints.last().map_or(0, |checkpoint| checkpoint.order)
    }

    /// The scene's player, as a manager would find it.
    pub fn player(&self) -> Option<Gd<Node2D>> {
        let (root, manager) =
            (self.root.in_tree()?, self.managers.iter().find_map(Held::in_tree).map(Gd::upcast));
        let named = manager.as_ref().and_then(|manager| {
            property(manager, "player").in_tree().or_else(|| find::parent_body(manager))
        });
        named.or_else(|| {
            find::search(manager.as_ref().unwrap_or(&root), &root, find::Search::Full, |_| true)
        })
    }

    /// The highest line below which a player has fallen.
    pub fn fall_line(&self) -> Option<f32> {
        let limited = |manager: &_| property(manager, "fall_limit_enabled") == Some(true);
        let managers = self.managers.iter().filter_map(Held::alive).filter(limited);
        managers.filter_map(|manager| property(&manager, "fall_limit_y")).reduce(f32::min)
    }
}

impl CheckpointInfo {
    pub fn position(&self) -> Vector2 {
        self.node.in_tree().map(|node| node.get_global_position()).unwrap_or_default()
    }

    pub fn exit(&self) -> Option<Gd<Node2D>> {
        property(&self.node, "exit").in_tree()
    }

    pub fn spawn(&self) -> Vector2 {
        let marker = self.exit().or_else(|| property(&self.node, "spawn_point").in_tree());
        marker.map_or_else(|| self.position(), |marker| marker.get_global_position())
    }
}

/// A property as the inspector shows it, unless the node is gone or the value is no `T`.
pub fn property<T: FromGodot>(node: &Gd<impl Inherits<Node>>, name: &str) -> Option<T> {
    node.alive()?.upcast::<Node>().get(name).try_to_relaxed().ok()
}

pub fn edited_scene() -> Option<Gd<Node>> {
    EditorInterface::singleton().get_edited_scene_root().in_tree()
}
