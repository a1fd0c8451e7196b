//! Configuration warnings. Each says what to change, and working them out changes nothing.

use checkpoints_core::Door;
use checkpoints_core::save::Slot;
use godot::classes::{CanvasLayer, CollisionObject2D, ProjectSettings, SceneState};
use godot::prelude::*;

use super::scan::{CheckpointInfo, SceneScan, property};
use super::solids::{Shapes, Walls};
use crate::engine::files::load_scene;
use crate::engine::{Held, cast, same, tree};
use crate::level::{DoorInfo, Trigger, doors, missing_action};
use crate::nodes::{
    CheckpointDoor, CheckpointHazard, CheckpointManager, CheckpointTracker, activation_of,
};
use crate::player::find;
use crate::visuals;

const NO_SHAPE: &str = "It has no shape, so nothing can touch it. Add a CollisionShape2D child and \
    give that a Shape.";

/// Works out the warnings of one scene.
pub struct SceneCheck<'a> {
    root: &'a Gd<Node>,
    scan: &'a SceneScan,
    pub walls: Walls,
    hazards: Shapes,
    checkpoints: Shapes,
}

impl<'a> SceneCheck<'a> {
    pub fn new(root: &'a Gd<Node>, scan: &'a SceneScan) -> Self {
        let hazards = tree::find_all::<CheckpointHazard>(root).into_iter();
        let enabled = scan.checkpoints.iter().filter(|checkpoint| checkpoint.enabled);
        let hazards = Shapes::of(hazards.filter(|hazard| hazard.is_monitoring()));
        let checkpoints = Shapes::of(enabled.map(|checkpoint| checkpoint.node.clone()));
        Self { root, scan, walls: Walls::under(root), hazards, checkpoints }
    }

    /// The warnings for one of this extension's nodes.
    pub fn warnings(&self, node: &Gd<Node>) -> Vec<String> {
        let mut found = Vec::new();
        if cast::<CollisionObject2D>(node).is_some_and(|object| !has_shape(&object)) {
            found.push(NO_SHAPE.into());
        }
        found.extend(of_action(node));
        if let Some(checkpoint) = self.scan.checkpoints.iter().find(|info| same(&info.node, node)) {
            found.extend(self.of_checkpoint(checkpoint));
            found.extend(of_animations(checkpoint));
        } else if let Some(manager) = cast::<CheckpointManager>(node) {
            found.extend(self.of_player(&manager));
            found.extend(of_save_slot(&manager));
        } else if let Some(tracker) = cast::<CheckpointTracker>(node) {
            found.extend(self.of_tracker(&tracker));
        } else if let Some(Trigger::Door(info)) = Trigger::of(node) {
            found.extend(self.of_door(node, &info));
        } else if node.is_class("CheckpointIndicator") && self.scrolls(node) {
            found.push("It would scroll away with the level. Put it under a CanvasLayer.".into());
        }
        found
    }

    fn scrolls(&self, node: &Gd<Node>) -> bool {
        let mut ancestors = tree::lineage(node).take_while(|ancestor| ancestor != self.root);
        self.root.is_class("Node2D") && !ancestors.any(|node| cast::<CanvasLayer>(&node).is_some())
    }

    fn of_checkpoint(&self, checkpoint: &CheckpointInfo) -> Vec<String> {
        let CheckpointInfo { node, id, order, .. } = checkpoint;
        let others = || self.scan.checkpoints.iter().filter(|other| !same(&other.node, node));
        let mut found = Vec::new();
        if let Some(other) = others().find(|other| other.order == *order && *order != 0) {
            found.push(format!(
                "\"{}\" has order {order} too, so only the first one touched counts. \
                Change Order, or use Checkpoints > Number in the 2D toolbar.",
                other.name
            ));
        }
        if let Some(CheckpointInfo { name, .. }) = others().find(|other| other.id == *id) {
            found.push(format!(
                "\"{name}\" has the id \"{id}\" too. Give each its own Checkpoint Id."
            ));
        }
        let (spawn, teleports) = (checkpoint.spawn(), checkpoint.exit().is_some());
        found.extend(self.of_place(spawn, if teleports { "Its exit" } else { "Its spawn" }));
        if teleports && let Some(other) = self.checkpoints.at(spawn).find(|area| !same(area, node))
        {
            found.push(format!(
                "Its exit lands on the checkpoint \"{}\", which would take over at once. \
                Move the exit.",
                other.get_name()
            ));
        }
        found
    }

    fn of_door(&self, node: &Gd<Node>, info: &DoorInfo) -> Vec<String> {
        let Door { scene, target_door, .. } = &info.door;
        let mut found = Vec::from_iter(self.of_place(info.spawn, "Its spawn"));
        let is_twin = |other: &Gd<CheckpointDoor>| {
            !same(other, node)
                && matches!(Trigger::of(other), Some(Trigger::Door(other)) if other.id == info.id)
        };
        if let Some(twin) = tree::find_all(self.root).into_iter().find(is_twin) {
            found.push(format!(
                "\"{}\" has the id \"{}\" too. Give each its own Door Id.",
                twin.get_name(),
                info.id
            ));
        }
        match CheckpointDoor::ids_in(scene) {
            None if !scene.is_empty() => found.push(doors::missing_scene(scene)),
            Some(ids) if !target_door.is_empty() && !ids.contains(target_door) => {
                found.push(format!(
                    "{scene} has no door \"{target_door}\". Pick Target Door from its list."
                ));
            }
            _ => {}
        }
        // Rooms under a main scene have no manager, and the last door of a game may lead to its credits.
        if !self.scan.managers.is_empty()
            && let Some(state) = load_scene(scene).and_then(|scene| scene.get_state())
            && has_node_of(&state, &["Checkpoint", "CheckpointDoor", "CharacterBody2D"])
            && !has_node_of(&state, &["CheckpointManager"])
        {
            found.push(format!("{scene} has no CheckpointManager. Open it, and choose Checkpoints > Set Up This Level."));
        }
        found
    }

    fn of_place(&self, place: Vector2, what: &str) -> Option<String> {
        if let Some(line) = self.scan.fall_line().filter(|&line| place.y > line) {
            let fix = "Move it up, or raise Fall Limit Y.";
            Some(format!("{what} is below the fall line at y = {line}. {fix}"))
        } else if let Some(wall) = self.walls.at(place) {
            Some(format!("{what} is inside the wall \"{wall}\". Move it out."))
        } else {
            let hazard = self.hazards.at(place).next()?.get_name();
            Some(format!("{what} is inside the hazard \"{hazard}\". Move it out."))
        }
    }

    fn of_player(&self, manager: &Gd<CheckpointManager>) -> Option<String> {
        let node = manager.clone().upcast::<Node>();
        let named = property(manager, "player").in_tree().or_else(|| find::parent_body(&node));
        match named.or_else(|| find::search(&node, self.root, find::Search::Full, |_| true)) {
            Some(player) if same(&player, self.root) => None,
            Some(player) => self.of_place(player.get_global_position(), "The player's start"),
            // A scene that is only a manager is an autoload, which finds the player of each level.
            None => (!same(manager, self.root)).then(|| find::ADVICE.into()),
        }
    }

    fn of_tracker(&self, tracker: &Gd<CheckpointTracker>) -> Vec<String> {
        let path = tracker.get("target").to_string();
        let head = path.trim_start_matches("/root/").split('/').next().unwrap_or_default();
        // Autoloads, and the parent of a scene's root, exist only in the running game.
        let elsewhere = ProjectSettings::singleton().has_setting(&format!("autoload/{head}"));
        match CheckpointTracker::find_target(tracker) {
            Some(target) if tree::contains(self.root, &target) => {
                CheckpointTracker::problems(tracker, &CheckpointTracker::covered(tracker))
            }
            None if !elsewhere => vec![tracker.bind().missing_target()],
            _ => Vec::new(),
        }
    }
}

/// The editor's own Input Map is not the game's, so the project's settings are asked.
fn of_action(node: &Gd<Node>) -> Option<String> {
    let action = activation_of(node)?.action;
    let exists =
        action.is_empty() || ProjectSettings::singleton().has_setting(&format!("input/{action}"));
    (!exists).then(|| missing_action(&action))
}

/// Whether a scene file, or one that it instances, has a node of one of these classes.
fn has_node_of(scene: &SceneState, classes: &[&str]) -> bool {
    for row in 0..scene.get_node_count() {
        let inner = scene.get_node_instance(row).and_then(|inner| inner.get_state());
        if classes.iter().any(|class| scene.get_node_type(row) == *class)
            || inner.is_some_and(|inner| has_node_of(&inner, classes))
        {
            return true;
        }
    }
    false
}

fn has_shape(object: &Gd<CollisionObject2D>) -> bool {
    let has_any = |owner: &i32| object.shape_owner_get_shape_count(owner.cast_unsigned()) > 0;
    object.get_shape_owners().as_slice().iter().any(has_any)
}

/// One animated child that shows the state is enough; another may be mere decoration.
fn of_animations(checkpoint: &CheckpointInfo) -> Option<String> {
    let parts = visuals::parts(&checkpoint.node);
    let animated = parts.iter().filter(|part| visuals::animations(part).is_some());
    let lacking = animated.map(|part| (visuals::missing_animations(part), part.get_name()));
    let (missing, name) = lacking.min_by_key(|(missing, _)| missing.len())?;
    let fix = "Name its animations \"unlit\", \"lit\" and, if you like, \"ignite\".";
    let missing = Some(missing.join("\" or \"")).filter(|names| !names.is_empty())?;
    Some(format!("\"{name}\" has no animation \"{missing}\". {fix}"))
}

fn of_save_slot(manager: &Gd<CheckpointManager>) -> Option<String> {
    let error = Slot::new(&property::<String>(manager, "save_slot")?).err()?;
    manager.bind().is_persisted().then(|| format!("Save Slot: {error}."))
}
