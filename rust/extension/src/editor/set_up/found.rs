//! What Set Up finds in a level, and the nodes that it adds for that.

use godot::classes::{Marker2D, PhysicsBody2D};
use godot::prelude::*;

use crate::editor::scan::{SceneScan, property};
use crate::editor::solids::Walls;
use crate::editor::undo::Action;
use crate::engine::{same, script_text, tree};
use crate::nodes::{CheckpointManager, CheckpointTracker};

/// Pixels between the lowest ground and the fall line.
const FALL_MARGIN: f32 = 200.0;

pub struct Found {
    pub manager: Option<Gd<Node>>,
    pub player: Option<Gd<Node2D>>,
    pub spawn_point: Option<Gd<Node2D>>,
    pub fall_line: Option<f32>,
    pub tracks_root: bool,
    /// Whether a tracker of the player returns anything on a rest.
    pub has_refills: bool,
    /// The targets of the trackers that are there.
    pub targets: Vec<String>,
}

impl Found {
    pub fn in_scene(root: &Gd<Node>) -> Self {
        let (scan, trackers) = (SceneScan::of(root), tree::find_all::<CheckpointTracker>(root));
        let manager = scan.managers.first().map(|manager| manager.clone().upcast());
        let is_spawn = |marker: &Gd<Marker2D>| {
            let name = marker.get_name().to_string().to_lowercase().replace(['_', ' '], "");
            marker.get_owner().as_ref() == Some(root)
                && ["spawn", "spawnpoint", "playerspawn", "respawn", "respawnpoint"]
                    .contains(&&*name)
        };
        let marker = || tree::find_all(root).into_iter().find(is_spawn).map(Gd::upcast);
        let tracks_root = |tracker: &Gd<CheckpointTracker>| {
            property(tracker, "scope") == Some(CheckpointTracker::SCOPE_EVERYTHING)
                && CheckpointTracker::find_target(tracker).is_some_and(|target| same(&target, root))
        };
        let player = scan.player().or_else(|| steered_body(root));
        Self {
            has_refills: trackers.iter().any(|tracker| refills(tracker, player.as_ref())),
            player,
            spawn_point: manager
                .as_ref()
                .and_then(|manager| property(manager, "own_spawn_point"))
                .or_else(marker),
            fall_line: scan
                .fall_line()
                .or_else(|| Some((Walls::under(root).bottom()? + FALL_MARGIN).round())),
            tracks_root: trackers.iter().any(tracks_root),
            targets: trackers.iter().map(|tracker| tracker.get("target").to_string()).collect(),
            manager,
        }
    }

    /// Adds what the level lacks. A manager that is there keeps its other settings. `refilled` are the
    /// player's variables that a rest sets back.
    pub fn set_up(&self, root: &Gd<Node>, refilled: &[String], action: &mut Action) {
        let mut settings = vec![
            ("player", self.player.to_variant()),
            ("detect_deaths", true.to_variant()),
            ("own_spawn_point", self.spawn_point.to_variant()),
        ];
        if let Some(y) = self.fall_line {
            settings.extend([
                ("fall_limit_enabled", true.to_variant()),
                ("fall_limit_y", y.to_variant()),
            ]);
        }
        if let Some(manager) = &self.manager {
            for (property, value) in settings {
                action.set(manager, property, value);
            }
        } else {
            let mut manager = CheckpointManager::new_alloc().upcast::<Node>();
            manager.set_name("CheckpointManager");
            for (property, value) in &settings {
                manager.set(*property, value);
            }
            action.add(root, &manager, -1);
        }
        if !self.tracks_root {
            action.add(root, &tracker("LevelTracker", ".."), -1);
        }
        if let Some(player) = &self.player
            && !self.has_refills
            && !refilled.is_empty()
        {
            let target = format!("../{}", root.get_path_to(player));
            // A node with a tracker of its own is left out by the level's, so the rest of it needs one too.
            action.add(root, &tracker("PlayerTracker", &target), -1);
            action.add(root, &rest_tracker(&target, refilled), -1);
        }
    }

    pub fn lines(&self, root: &Gd<Node>) -> [String; 4] {
        let path = |node: &Gd<Node2D>| root.get_path_to(node).to_string();
        let start = self.spawn_point.as_ref().map_or_else(|| "the level's start".into(), path);
        [
            match &self.player {
                Some(player) => format!("Player: {}", path(player)),
                None => "Player: none found. Set Player on the manager afterwards.".into(),
            },
            format!("Deaths: a reload, or a jump of the player to {start}."),
            match self.fall_line {
                Some(y) => format!("Fall line: y = {y}, below the lowest ground."),
                None => "Fall line: none, because no ground was found.".into(),
            },
            format!("Tracked: everything under {}.", root.get_name()),
        ]
    }
}

/// A tracker of everything under `target`.
pub fn tracker(name: &str, target: &str) -> Gd<Node> {
    let mut tracker = CheckpointTracker::new_alloc().upcast::<Node>();
    tracker.set_name(name);
    tracker.set("target", &NodePath::from(target).to_variant());
    tracker.set("scope", &CheckpointTracker::SCOPE_EVERYTHING.to_variant());
    tracker
}

/// A tracker that returns the `properties` of `target` on a rest.
fn rest_tracker(target: &str, properties: &[String]) -> Gd<Node> {
    let properties: PackedStringArray = properties.iter().map(GString::from).collect();
    let mut tracker = CheckpointTracker::new_alloc().upcast::<Node>();
    tracker.set_name("RestTracker");
    tracker.set("target", &NodePath::from(target).to_variant());
    tracker.set("properties", &properties.to_variant());
    tracker.set("restore_to", &CheckpointTracker::RESTORE_ON_REST.to_variant());
    tracker
}

/// Whether `tracker` returns anything of `player` on a rest.
fn refills(tracker: &Gd<CheckpointTracker>, player: Option<&Gd<Node2D>>) -> bool {
    let (Some(target), Some(player)) = (CheckpointTracker::find_target(tracker), player) else {
        return false;
    };
    property(tracker, "restore_to") == Some(CheckpointTracker::RESTORE_ON_REST)
        && tree::contains(player, &target)
}

/// The first body whose script reads the player's input.
fn steered_body(root: &Gd<Node>) -> Option<Gd<Node2D>> {
    let mut bodies = tree::find_all::<PhysicsBody2D>(root).into_iter();
    bodies
        .find(|body| {
            script_text::tokens_of(&body.clone().upcast())
                .iter()
                .any(|script| script.mentions("Input"))
        })
        .map(Gd::upcast)
}
