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

/// All that is compared of a camera. The rest of it follows the player.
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
    /// Its name, as a miss has it.
    pub text: String,
    /// Its name, as the engine takes it.
    pub name: StringName,
    /// Whether the node's script declares it.
    pub is_variable: bool,
}

/// The properties of each class and script that was met. To ask a node for its list takes longer than to
/// read them all.
#[derive(Default)]
pub struct PropertyLists(FxHashMap<NodeKind, Rc<[Property]>>);

/// Nodes that agree in all of this have the same properties.
#[derive(PartialEq, Eq, Hash)]
struct NodeKind {
    class: GString,
    script: Option<InstanceId>,
    role: Role,
}

impl PropertyLists {
    /// The properties of `node` that are compared, sorted by name.
    pub fn of(&mut self, node: &Gd<Node>, class: &GString, role: Role) -> Rc<[Property]> {
        // What a control shows, and its theme overrides, differ from one to the next.
        static CONTROL: Class = Class::new("Control");
        if matches!(role, Role::Hud | Role::OpenMenu) || Direct(node).is(&CONTROL) {
            return list(node, role);
        }

        let script = Direct(node).script().as_ref().and_then(object_id);
        let kind = NodeKind { class: class.clone(), script, role };
        self.0.entry(kind).or_insert_with(|| list(node, role)).clone()
    }
}

fn list(node: &Gd<Node>, role: Role) -> Rc<[Property]> {
    let variables = compared_variables(node, role);
    let mut names = compared_built_ins(node, role);
    names.extend(variables.iter().cloned());

    let mut properties: Vec<Property> = Vec::new();
    for name in names {
        let text = name.to_string();
        // An exported variable is in both lists.
        let is_listed = properties.iter().any(|known| known.text == text);
        if !is_listed && !is_skipped(&text, role) {
            properties.push(Property { text, is_variable: variables.contains(&name), name });
        }
    }
    properties.sort_by(|first, second| first.text.cmp(&second.text));
    properties.into()
}

fn compared_variables(node: &Gd<Node>, role: Role) -> Vec<StringName> {
    if role == Role::Passing {
        return Vec::new();
    }
    let mut variables = script_variables(node);
    variables.retain(|name| !is_derived(node, name));
    if role == Role::OpenMenu {
        variables.retain(|name| may_hold_progress(&node.get(name)));
    }
    variables
}

/// The engine's properties that matter in this role. For the world that is all that a scene stores.
fn compared_built_ins(node: &Gd<Node>, role: Role) -> Vec<StringName> {
    match role {
        Role::World | Role::Player => {
            let mut names = named_with(&node.get_property_list(), PropertyUsageFlags::STORAGE);
            for name in UNSTORED {
                // A property that the class lacks reads as null.
                if !node.get(name).is_nil() {
                    names.push(name.into());
                }
            }
            names
        }
        Role::Camera => OF_CAMERA.map(StringName::from).into(),
        Role::Passing => Vec::new(),
        Role::Hud => {
            let mut names = shown_values(node);
            names.push("visible".into());
            names
        }
        Role::OpenMenu => shown_values(node),
    }
}

fn is_skipped(property: &str, role: Role) -> bool {
    // A record has these in a form of its own.
    let is_read_apart = property.starts_with("metadata/")
        || property.ends_with("/tile_data")
        || property == "tile_map_data";

    is_read_apart
        || OF_ENGINE.contains(&property)
        || property.starts_with("parameters/")
        || property == "editor_description"
        || (role == Role::Player && OF_PLAYER.contains(&property))
}

/// The properties by which a part of a HUD may show progress. A fade covers the screen, and has none.
fn shown_values(node: &Gd<Node>) -> Vec<StringName> {
    // The size of such a node follows its parent's, or is a container's choice.
    let is_stretched = node.get("anchor_left") != node.get("anchor_right");
    let is_laid_out = node.get_parent().is_some_and(|parent| parent.is_class("Container"));

    let mut names = Vec::new();
    if node.is_class("Label") {
        names.push("text".into());
    }
    if is_any_of(node, &["ProgressBar", "TextureProgressBar"]) {
        names.push("value".into());
    }
    // An icon, such as one heart of several.
    if is_any_of(node, &["TextureRect", "Sprite2D", "AnimatedSprite2D"]) && !is_stretched {
        names.push("visible".into());
    }
    // A bar that a script resizes.
    if is_any_of(node, &["TextureRect", "ColorRect", "NinePatchRect"])
        && !is_stretched
        && !is_laid_out
    {
        names.push("size".into());
    }
    names
}

fn is_any_of(node: &Gd<Node>, classes: &[&str]) -> bool {
    classes.iter().any(|class| node.is_class(*class))
}

/// Whether a menu's variable may hold progress: a count, a collection, or an object of the game's own.
/// A menu keeps its own state in switches, timings and texts.
fn may_hold_progress(value: &Variant) -> bool {
    match value.get_type() {
        VariantType::INT | VariantType::ARRAY | VariantType::DICTIONARY => true,
        _ => value.try_to::<Gd<RefCounted>>().is_ok_and(|object| script_of(&object).is_some()),
    }
}
