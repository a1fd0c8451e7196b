//! Which properties of a node the rollback check compares.

use std::rc::Rc;

use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use rustc_hash::FxHashMap;

use crate::engine::direct::{Class, Direct};
use crate::engine::object_id;
use crate::engine::script::{is_derived, named_with, script_of, script_variables};

/// What the respawn itself sets on a player.
const OF_PLAYER: [&str; 8] = [
    "position",
    "velocity",
    "linear_velocity",
    "angular_velocity",
    "freeze",
    "sleeping",
    "modulate",
    "processing",
];

/// What only the engine changes.
const OF_ENGINE: [&str; 9] = [
    "script",
    "activated",
    "process_mode",
    "tile_set",
    "libraries",
    "offset_left",
    "offset_top",
    "offset_right",
    "offset_bottom",
];

/// State that no scene file stores.
const UNSTORED: [&str; 4] = ["velocity", "time_left", "current_animation", "text"];

/// The rest of a camera follows the player.
const OF_CAMERA: [&str; 6] =
    ["limit_left", "limit_top", "limit_right", "limit_bottom", "zoom", "enabled"];

/// What a node is to the game.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    World,
    Player,
    Camera,
    /// A sound player, a fade, or a menu that is closed.
    Passing,
    Hud,
    /// It runs while the game is paused, and is on the screen.
    OpenMenu,
}

/// One property that is compared.
pub struct Property {
    pub text: String,
    pub name: StringName,
    /// Whether the node's script declares it.
    pub is_variable: bool,
}

/// The properties of each class and script that was met. To ask a node for its list takes longer than to
/// read them all.
#[derive(Default)]
pub struct PropertyLists(FxHashMap<(GString, Option<InstanceId>, Role), Rc<[Property]>>);

impl PropertyLists {
    pub fn of(&mut self, node: &Gd<Node>, class: &GString, role: Role) -> Rc<[Property]> {
        // What a control shows, and its theme overrides, differ from one to the next.
        static CONTROL: Class = Class::new("Control");
        if matches!(role, Role::Hud | Role::OpenMenu) || Direct(node).is(&CONTROL) {
            return list(node, role);
        }
        let script = Direct(node).script().as_ref().and_then(object_id);
        self.0.entry((class.clone(), script, role)).or_insert_with(|| list(node, role)).clone()
    }
}

fn list(node: &Gd<Node>, role: Role) -> Rc<[Property]> {
    let mut variables = script_variables(node);
    variables.retain(|name| !is_derived(node, name));
    let mut names = Vec::new();
    match role {
        Role::World | Role::Player => {
            names = named_with(&node.get_property_list(), PropertyUsageFlags::STORAGE);
            names.extend(
                UNSTORED.map(StringName::from).into_iter().filter(|name| !node.get(name).is_nil()),
            );
        }
        Role::Camera => names.extend(OF_CAMERA.map(StringName::from)),
        Role::Passing => variables.clear(),
        Role::Hud => {
            names.extend(shown_values(node).into_iter().map(StringName::from));
            names.push("visible".into());
        }
        Role::OpenMenu => {
            names.extend(shown_values(node).into_iter().map(StringName::from));
            variables.retain(|name| is_data(&node.get(name)));
        }
    }
    let mut properties: Vec<Property> = Vec::new();
    for name in names.into_iter().chain(variables.iter().cloned()) {
        let text = name.to_string();
        let is_skipped = OF_ENGINE.contains(&&*text)
            || ["metadata/", "parameters/"].iter().any(|prefix| text.starts_with(prefix))
            || text.ends_with("/tile_data")
            || text == "tile_map_data"
            || text == "editor_description"
            || (role == Role::Player && OF_PLAYER.contains(&&*text));
        if !is_skipped && properties.iter().all(|known| known.text != text) {
            properties.push(Property { text, is_variable: variables.contains(&name), name });
        }
    }
    properties.sort_by(|first, second| first.text.cmp(&second.text));
    properties.into()
}

/// The properties by which a part of a HUD may show progress. A fade covers the screen, and has none.
fn shown_values(node: &Gd<Node>) -> Vec<&'static str> {
    let is_any = |classes: &[&str]| classes.iter().any(|class| node.is_class(*class));
    let is_anchored = node.get("anchor_left") != node.get("anchor_right");
    let is_laid_out = node.get_parent().is_some_and(|parent| parent.is_class("Container"));
    let is_icon = is_any(&["TextureRect", "Sprite2D", "AnimatedSprite2D"]) && !is_anchored;
    let is_bar =
        is_any(&["TextureRect", "ColorRect", "NinePatchRect"]) && !is_anchored && !is_laid_out;
    let shown = [
        ("text", is_any(&["Label"])),
        ("value", is_any(&["ProgressBar", "TextureProgressBar"])),
        ("visible", is_icon),
        ("size", is_bar),
    ];
    shown.into_iter().filter_map(|(name, applies)| applies.then_some(name)).collect()
}

/// Whether a menu's variable may hold progress: a count, a collection, or an object of the game's own.
/// A menu keeps its own state in switches, timings and texts.
fn is_data(value: &Variant) -> bool {
    let has_script = |object: Gd<RefCounted>| script_of(&object).is_some();
    matches!(value.get_type(), VariantType::INT | VariantType::ARRAY | VariantType::DICTIONARY)
        || value.try_to().is_ok_and(has_script)
}
