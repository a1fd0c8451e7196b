//! Configuration warnings. Each says what to change, and working them out changes nothing.

use checkpoints_core::Door;
use checkpoints_core::save::Slot;
use godot::classes::{CanvasLayer, CollisionObject2D, ProjectSettings, SceneState};
use godot::prelude::*;

use super::scan::{CheckpointInfo, SceneScan, player_of, property};
use super::solids::{Shapes, Walls};
use crate::engine::files::load_scene;
use crate::engine::{cast, same, tree};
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
        // An area that is switched off can harm no spawn.
        let mut hazards = tree::find_all::<CheckpointHazard>(root);
        hazards.retain(|hazard| hazard.is_monitoring());
        let enabled = scan.checkpoints.iter().filter(|checkpoint| checkpoint.enabled);

        Self {
            root,
            scan,
            walls: Walls::under(root),
            hazards: Shapes::of(hazards),
            checkpoints: Shapes::of(enabled.map(|checkpoint| checkpoint.node.clone())),
        }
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

    /// Whether a node moves with the camera: it is in a 2D scene, and under no `CanvasLayer` there.
    fn scrolls(&self, node: &Gd<Node>) -> bool {
        let mut ancestors = tree::lineage(node).take_while(|ancestor| ancestor != self.root);
        self.root.is_class("Node2D") && !ancestors.any(|node| cast::<CanvasLayer>(&node).is_some())
    }

    fn of_checkpoint(&self, checkpoint: &CheckpointInfo) -> Vec<String> {
        let CheckpointInfo { node, id, order, .. } = checkpoint;
        let others = self.scan.checkpoints.iter().filter(|other| !same(&other.node, node));
        let mut found = Vec::new();

        // Any number of checkpoints may have no order, which is 0.
        if *order != 0
            && let Some(other) = others.clone().find(|other| other.order == *order)
        {
            found.push(format!(
                "\"{}\" has order {order} too, so only the first one touched counts. \
                Change Order, or use Checkpoints > Number in the 2D toolbar.",
                other.name
            ));
        }
        if let Some(CheckpointInfo { name, .. }) = others.clone().find(|other| other.id == *id) {
            found.push(format!(
                "\"{name}\" has the id \"{id}\" too. Give each its own Checkpoint Id."
            ));
        }

        let spawn = checkpoint.spawn();
        let teleports = checkpoint.exit().is_some();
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
        let mut found = Vec::new();
        found.extend(self.of_place(info.spawn, "Its spawn"));

        if let Some(twin) = self.other_door_with_id(node, &info.id) {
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

        // Rooms under a main scene have no manager, so only a scene that has one asks for another.
        if !self.scan.managers.is_empty() && is_level_without_manager(scene) {
            found.push(format!(
                "{scene} has no CheckpointManager. Open it, and choose Checkpoints > Set Up This \
                Level."
            ));
        }
        found
    }

    fn other_door_with_id(&self, door: &Gd<Node>, id: &str) -> Option<Gd<CheckpointDoor>> {
        for other in tree::find_all::<CheckpointDoor>(self.root) {
            if !same(&other, door)
                && let Some(Trigger::Door(info)) = Trigger::of(&other)
                && *info.id == *id
            {
                return Some(other);
            }
        }
        None
    }

    /// Why a player cannot be put at the global `place`. `what` begins the sentence.
    fn of_place(&self, place: Vector2, what: &str) -> Option<String> {
        if let Some(line) = self.scan.fall_line()
            && place.y > line
        {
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
        match player_of(&manager.clone().upcast(), self.root) {
            // The player's own scene does not say where a level puts it.
            Some(player) if same(&player, self.root) => None,
            Some(player) => self.of_place(player.get_global_position(), "The player's start"),
            // A scene that is only a manager is an autoload, which finds the player of each level.
            None if same(manager, self.root) => None,
            None => Some(find::ADVICE.into()),
        }
    }

    fn of_tracker(&self, tracker: &Gd<CheckpointTracker>) -> Vec<String> {
        // Autoloads, and the parent of a scene's root, exist only in the running game.
        match CheckpointTracker::find_target(tracker) {
            Some(target) if tree::contains(self.root, &target) => {
                CheckpointTracker::problems(tracker, &CheckpointTracker::covered(tracker))
            }
            None if !targets_autoload(tracker) => vec![tracker.bind().missing_target()],
            _ => Vec::new(),
        }
    }
}

/// Whether the path of a tracker's target begins at an autoload.
fn targets_autoload(tracker: &Gd<CheckpointTracker>) -> bool {
    let path = tracker.get("target").to_string();
    let first_name = path.trim_start_matches("/root/").split('/').next().unwrap_or_default();
    tree::is_autoload(first_name)
}

/// Warns of an activation action that the game does not have.
fn of_action(node: &Gd<Node>) -> Option<String> {
    let action = activation_of(node)?.action;
    // The editor's own Input Map is not the game's, so the project's settings are asked.
    if action.is_empty() || ProjectSettings::singleton().has_setting(&format!("input/{action}")) {
        return None;
    }
    Some(missing_action(&action))
}

/// The last door of a game may lead to its credits, which are no level and need no manager.
fn is_level_without_manager(file: &str) -> bool {
    let Some(scene) = load_scene(file).and_then(|scene| scene.get_state()) else { return false };
    has_node_of(&scene, &["Checkpoint", "CheckpointDoor", "CharacterBody2D"])
        && !has_node_of(&scene, &["CheckpointManager"])
}

/// Whether a scene file, or one that it instances, has a node of one of these classes.
fn has_node_of(scene: &SceneState, classes: &[&str]) -> bool {
    for row in 0..scene.get_node_count() {
        if classes.iter().any(|class| scene.get_node_type(row) == *class) {
            return true;
        }
        if let Some(inner) = scene.get_node_instance(row).and_then(|inner| inner.get_state())
            && has_node_of(&inner, classes)
        {
            return true;
        }
    }
    false
}

fn has_shape(object: &Gd<CollisionObject2D>) -> bool {
    let owners = object.get_shape_owners();
    owners
        .as_slice()
        .iter()
        .any(|owner| object.shape_owner_get_shape_count(owner.cast_unsigned()) > 0)
}

/// Warns if a checkpoint has animated parts, and none of them can show its state.
fn of_animations(checkpoint: &CheckpointInfo) -> Option<String> {
    let mut animated = visuals::parts(&checkpoint.node);
    animated.retain(|part| visuals::animations(part).is_some());

    // One part that has them all is enough; another may be mere decoration.
    let best = animated.iter().min_by_key(|part| visuals::missing_animations(part).len())?;
    let missing = visuals::missing_animations(best);
    if missing.is_empty() {
        return None;
    }
    Some(format!(
        "\"{}\" has no animation \"{}\". \
        Name its animations \"unlit\", \"lit\" and, if you like, \"ignite\".",
        best.get_name(),
        missing.join("\" or \"")
    ))
}

fn of_save_slot(manager: &Gd<CheckpointManager>) -> Option<String> {
    match Slot::new(&property::<String>(manager, "save_slot")?) {
        Err(error) if manager.bind().is_persisted() => Some(format!("Save Slot: {error}.")),
        _ => None,
    }
}
