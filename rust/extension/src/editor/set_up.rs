//! Set Up This Level: a dialog that shows what was found, and adds it as one step to undo.

use godot::classes::{
    CheckBox, ConfirmationDialog, EditorUndoRedoManager, Label, Marker2D, PhysicsBody2D,
    ProjectSettings, ResourceLoader, Script, VBoxContainer,
};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use super::scan::{SceneScan, edited_scene, property};
use super::solids::Walls;
use super::undo::Action;
use crate::engine::script::named_with;
use crate::engine::{field, same, script_text, tree};
use crate::nodes::{CheckpointManager, CheckpointTracker};

/// Pixels between the lowest ground and the fall line.
const FALL_MARGIN: f32 = 200.0;

#[derive(GodotClass)]
#[class(no_init, tool, internal, base = ConfirmationDialog, rename = CheckpointSetUpDialog)]
pub struct SetUpDialog {
    history: Gd<EditorUndoRedoManager>,
    list: Gd<VBoxContainer>,
    /// Each autoload's name and tick box.
    autoloads: Vec<(String, Gd<CheckBox>)>,
}

#[godot_api]
impl SetUpDialog {
    pub fn new(history: Gd<EditorUndoRedoManager>) -> Gd<Self> {
        let list = VBoxContainer::new_alloc();
        let mut this = Gd::from_object(Self { history, list: list.clone(), autoloads: Vec::new() });
        this.set_name("CheckpointsSetUp");
        this.set_title("Set Up This Level");
        this.set_ok_button_text("Set Up");
        this.add_child(&list);
        let apply = this.callable("apply");
        this.upcast_mut::<ConfirmationDialog>().connect("confirmed", &apply);
        this
    }

    pub fn open(mut this: Gd<Self>) {
        let Some(root) = edited_scene() else { return };
        let (found, mut list) = (Found::in_scene(&root), this.bind().list.clone());
        for child in tree::children(&list.clone().upcast()) {
            tree::discard(&child);
        }
        for line in found.lines(&root) {
            let mut label = Label::new_alloc();
            label.set_text(&line);
            list.add_child(&label);
        }
        let tick_box = |(name, holds_data): (String, bool)| {
            let mut tick = CheckBox::new_alloc();
            tick.set_text(&format!("Track the autoload {name}"));
            tick.set_pressed(holds_data);
            list.add_child(&tick);
            (name, tick)
        };
        let untracked = autoloads().into_iter().filter(|(name, _)| {
            !found.targets.iter().any(|path| path.trim_start_matches("/root/") == name)
        });
        this.bind_mut().autoloads = untracked.map(tick_box).collect();
        this.reset_size();
        this.popup_centered();
    }

    #[func]
    fn apply(&mut self) {
        let Some(root) = edited_scene() else { return };
        let (found, mut action) =
            (Found::in_scene(&root), Action::new(&self.history, &root, "Set Up This Level"));
        let mut settings = vec![
            ("player", found.player.to_variant()),
            ("detect_deaths", true.to_variant()),
            ("own_spawn_point", found.spawn_point.to_variant()),
        ];
        if let Some(y) = found.fall_line {
            settings.extend([
                ("fall_limit_enabled", true.to_variant()),
                ("fall_limit_y", y.to_variant()),
            ]);
        }
        if let Some(manager) = found.manager {
            for (property, value) in settings {
                action.set(&manager, property, value);
            }
        } else {
            let mut manager = CheckpointManager::new_alloc().upcast::<Node>();
            manager.set_name("CheckpointManager");
            for (property, value) in &settings {
                manager.set(*property, value);
            }
            action.add(&root, &manager, -1);
        }
        if !found.tracks_root {
            action.add(&root, &tracker("LevelTracker", ".."), -1);
        }
        for (name, _) in self.autoloads.iter().filter(|(_, tick)| tick.is_pressed()) {
            action.add(&root, &tracker(&format!("{name}Tracker"), &format!("/root/{name}")), -1);
        }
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

struct Found {
    manager: Option<Gd<Node>>,
    player: Option<Gd<Node2D>>,
    spawn_point: Option<Gd<Node2D>>,
    fall_line: Option<f32>,
    tracks_root: bool,
    /// The targets of the trackers that are there.
    targets: Vec<String>,
}

impl Found {
    fn in_scene(root: &Gd<Node>) -> Self {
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
        Self {
            player: scan.player().or_else(|| steered_body(root)),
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

    fn lines(&self, root: &Gd<Node>) -> [String; 4] {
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

/// Each autoload's name, and whether its script has variables that hold plain data, as a score's has.
fn autoloads() -> Vec<(String, bool)> {
    let settings = ProjectSettings::singleton();
    let holds_data = |setting: &str| {
        let path = settings.get_setting(setting).to_string();
        let resource = ResourceLoader::singleton().load(path.trim_start_matches('*'))?;
        let script = resource
            .try_cast::<Script>()
            .ok()
            .or_else(|| root_script(path.trim_start_matches('*')))?;
        let list = script.get_script_property_list();
        let is_data = |info: &VarDictionary| {
            field::<i32>(info, "type") != Some(VariantType::OBJECT.ord())
                && field::<i32>(info, "hint") == Some(0)
        };
        let data: Array<VarDictionary> = list.iter_shared().filter(is_data).collect();
        let is_onready =
            |name: &StringName| script.get_source_code().contains(&format!("@onready var {name}"));
        Some(!named_with(&data, PropertyUsageFlags::SCRIPT_VARIABLE).iter().all(is_onready))
    };
    let names = settings
        .get_property_list()
        .iter_shared()
        .filter_map(|info| field::<String>(&info, "name"))
        .collect::<Vec<_>>();
    let describe = |setting: &String| {
        Some((setting.strip_prefix("autoload/")?.to_owned(), holds_data(setting).unwrap_or(false)))
    };
    names.iter().filter_map(describe).filter(|(name, _)| name != "DebugManager").collect()
}

fn root_script(scene: &str) -> Option<Gd<Script>> {
    let state = crate::engine::files::load_scene(scene)?.get_state()?;
    let index = (0..state.get_node_property_count(0))
        .find(|&index| state.get_node_property_name(0, index) == "script")?;
    state.get_node_property_value(0, index).try_to().ok()
}
