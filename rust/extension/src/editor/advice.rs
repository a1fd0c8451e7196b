//! Configuration warnings. Each says what to change, and working them out changes nothing.

use godot::classes::{CanvasLayer, CollisionObject2D, ProjectSettings};
use godot::prelude::*;

use super::solids::covers;
use super::survey::{Stop, Survey};
use crate::engine::{Held, cast, same, tree};
use crate::nodes::{Checkpoint, CheckpointIndicator, CheckpointManager, CheckpointTracker};
use crate::player::find;
use crate::visuals;

/// The warnings for one of this extension's nodes.
pub fn warnings(node: &Gd<Node>) -> PackedStringArray {
    let root = node.in_tree().and_then(|node| node.get_tree().get_edited_scene_root());
    let Some(root) = root.filter(|root| tree::contains(root, node)) else {
        return PackedStringArray::new();
    };
    let mut found = Vec::new();
    if cast::<CollisionObject2D>(node).is_some_and(|it| !has_shape(it)) {
        found.push(
            "It has no shape, so nothing can touch it. Add a CollisionShape2D child and \
            give that a Shape."
                .into(),
        );
    }
    if let Some(checkpoint) = cast::<Checkpoint>(node) {
        of_checkpoint(&checkpoint, &Survey::recent(&root), &mut found);
    } else if let Some(manager) = cast::<CheckpointManager>(node) {
        of_manager(&manager, &Survey::recent(&root), &mut found);
    } else if let Some(tracker) = cast::<CheckpointTracker>(node) {
        found.extend(of_tracker(&tracker, &root));
    } else if cast::<CheckpointIndicator>(node).is_some()
        && cast::<Node2D>(&root).is_some()
        && !tree::lineage(node)
            .take_while(|it| !same(it, &root))
            .any(|it| cast::<CanvasLayer>(&it).is_some())
    {
        found.push("It would scroll away with the level. Put it under a CanvasLayer.".into());
    }
    found.iter().map(GString::from).collect()
}

fn has_shape(object: Gd<CollisionObject2D>) -> bool {
    let owners = object.get_shape_owners();
    owners
        .as_slice()
        .iter()
        .any(|owner| object.shape_owner_get_shape_count(owner.cast_unsigned()) > 0)
}

fn of_checkpoint(checkpoint: &Gd<Checkpoint>, survey: &Survey, found: &mut Vec<String>) {
    let Some(stop) = survey.stops.iter().find(|it| it.instance == checkpoint.instance_id()) else {
        return;
    };
    let other = |test: &dyn Fn(&Stop) -> bool| {
        survey.stops.iter().find(|it| it.instance != stop.instance && test(it)).map(|it| &it.name)
    };
    if let Some(name) = other(&|it| it.order == stop.order && stop.order != 0) {
        found.push(format!(
            "\"{name}\" has order {} too, so only the first one touched counts. \
            Change Order, or use Checkpoints > Number in the 2D toolbar.",
            stop.order
        ));
    }
    if let Some(name) = other(&|it| it.id == stop.id) {
        found.push(format!(
            "\"{name}\" has the id \"{}\" too. Give each its own Checkpoint Id.",
            stop.id
        ));
    }
    let spawn = if stop.teleports { "Its exit" } else { "Its spawn" };
    found.extend(of_place(stop.spawn, spawn, survey));
    let lands_on = |it: &Stop| {
        let area = Gd::<CollisionObject2D>::try_from_instance_id(it.instance).ok();
        stop.teleports && it.enabled && area.is_some_and(|area| covers(&area, stop.spawn))
    };
    if let Some(name) = other(&lands_on) {
        found.push(format!(
            "Its exit lands on the checkpoint \"{name}\", which would take over at \
            once. Move the exit."
        ));
    }
    let animated: Vec<_> = visuals::parts(checkpoint)
        .into_iter()
        .filter(|it| visuals::animations(it).is_some())
        .collect();
    // One animated child that shows the state is enough; another may be mere decoration.
    let lacking = animated.iter().map(|part| (visuals::missing_animations(part), part));
    if let Some((missing, part)) = lacking.min_by_key(|(missing, _)| missing.len())
        && !missing.is_empty()
    {
        found.push(format!(
            "\"{}\" has no animation \"{}\". Name its animations \"unlit\", \"lit\" \
            and, if you like, \"ignite\".",
            part.get_name(),
            missing.join("\" or \"")
        ));
    }
}

fn of_place(place: Vector2, what: &str, survey: &Survey) -> Option<String> {
    let below = survey.fall_line.filter(|&line| place.y > line).map(|line| {
        format!("{what} is below the fall line at y = {line}. Move it up, or raise Fall Limit Y.")
    });
    let wall = || {
        Some(format!(
            "{what} is inside the wall \"{}\". Move it out.",
            survey.solids().wall_at(place)?
        ))
    };
    let hazard = || {
        Some(format!(
            "{what} is inside the hazard \"{}\". Move it out.",
            survey.solids().hazard_at(place)?
        ))
    };
    below.or_else(wall).or_else(hazard)
}

fn of_manager(manager: &Gd<CheckpointManager>, survey: &Survey, found: &mut Vec<String>) {
    let node = manager.clone().upcast::<Node>();
    let named = manager.bind().get_player().in_tree().or_else(|| find::parent_body(&node));
    match named.or_else(|| find::search(&node, &survey.root, true, |_| true)) {
        Some(player) if !same(&player, &survey.root) => {
            found.extend(of_place(player.get_global_position(), "The player's start", survey));
        }
        // A scene that is only a manager is an autoload, which finds the player of each level.
        None if !same(manager, &survey.root) => found.push(find::ADVICE.into()),
        _ => {}
    }
    let settings = manager.bind().level_settings();
    if let Some(Err(error)) = settings.slot().map(|slot| checkpoints_core::save::Slot::new(&slot)) {
        found.push(format!("Save Slot: {error}."));
    }
}

fn of_tracker(tracker: &Gd<CheckpointTracker>, root: &Gd<Node>) -> Vec<String> {
    let path = tracker.bind().target_path();
    let head = path.trim_start_matches("/root/").split('/').next().unwrap_or_default();
    // Autoloads, and the parent of a scene's root, exist only in the running game.
    let elsewhere = ProjectSettings::singleton().has_setting(&format!("autoload/{head}"));
    match CheckpointTracker::find_target(tracker) {
        Some(target) if tree::contains(root, &target) => {
            CheckpointTracker::problems(tracker, &CheckpointTracker::covered(tracker))
        }
        None if !elsewhere => vec![tracker.bind().missing_target()],
        _ => Vec::new(),
    }
}
