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

/// The names, in lower case and without gaps, of a marker that is suggested as the game's own spawn point.
const SPAWN_NAMES: [&str; 5] = ["spawn", "spawnpoint", "playerspawn", "respawn", "respawnpoint"];

/// What a level has already.
pub struct Found {
    pub manager: Option<Gd<Node>>,
    pub player: Option<Gd<Node2D>>,
    pub spawn_point: Option<Gd<Node2D>>,
    pub fall_line: Option<f32>,
    /// Whether a tracker covers everything under the root.
    pub tracks_root: bool,
    /// Whether a tracker of the player returns anything on a rest.
    pub has_refills: bool,
    /// The targets of the trackers that are there.
    pub targets: Vec<String>,
}

impl Found {
    pub fn in_scene(root: &Gd<Node>) -> Self {
        let scan = SceneScan::of(root);
        let trackers = tree::find_all::<CheckpointTracker>(root);
        let manager = scan.managers.first().map(|manager| manager.clone().upcast());
        let player = scan.player().or_else(|| steered_body(root));
        let own_spawn_point =
            manager.as_ref().and_then(|manager| property(manager, "own_spawn_point"));
        Self {
            spawn_point: own_spawn_point.or_else(|| spawn_marker(root)),
            fall_line: scan.fall_line().or_else(|| line_below_ground(root)),
            tracks_root: trackers.iter().any(|tracker| tracks_all_under(tracker, root)),
            has_refills: trackers.iter().any(|tracker| refills(tracker, player.as_ref())),
            targets: trackers.iter().map(|tracker| tracker.get("target").to_string()).collect(),
            manager,
            player,
        }
    }

    /// The manager's own value of a property that a project setting stands in for. With no manager it is 0.
    pub fn manager_choice(&self, name: &str) -> i64 {
        self.manager.as_ref().and_then(|manager| property(manager, name)).unwrap_or(0)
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

    /// What the dialog says of it.
    pub fn lines(&self, root: &Gd<Node>) -> [String; 4] {
        let start = match &self.spawn_point {
            Some(point) => root.get_path_to(point).to_string(),
            None => "the level's start".into(),
        };
        [
            match &self.player {
                Some(player) => format!("Player: {}", root.get_path_to(player)),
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
    for body in tree::find_all::<PhysicsBody2D>(root) {
        let scripts = script_text::tokens_of(&body.clone().upcast());
        if scripts.iter().any(|script| script.mentions("Input")) {
            return Some(body.upcast());
        }
    }
    None
}

/// The first marker of the level's own scene that is named like a spawn point.
fn spawn_marker(root: &Gd<Node>) -> Option<Gd<Node2D>> {
    for marker in tree::find_all::<Marker2D>(root) {
        let name = marker.get_name().to_string().to_lowercase().replace(['_', ' '], "");
        // One inside an instance, such as a checkpoint's, is not the level's.
        if marker.get_owner().as_ref() == Some(root) && SPAWN_NAMES.contains(&name.as_str()) {
            return Some(marker.upcast());
        }
    }
    None
}

/// A global y below the lowest ground, if there is any ground.
fn line_below_ground(root: &Gd<Node>) -> Option<f32> {
    Some((Walls::under(root).bottom()? + FALL_MARGIN).round())
}

fn tracks_all_under(tracker: &Gd<CheckpointTracker>, root: &Gd<Node>) -> bool {
    property(tracker, "scope") == Some(CheckpointTracker::SCOPE_EVERYTHING)
        && CheckpointTracker::find_target(tracker).is_some_and(|target| same(&target, root))
}
