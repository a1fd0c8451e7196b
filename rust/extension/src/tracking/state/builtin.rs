//! The built-in state that no single property holds, such as a timer's or an animation's.

use checkpoints_core::Value;
use godot::prelude::*;

use super::animation::{animation, frames, set_animation, set_frames};
use super::{animation_tree, cells, interface, native, processing, resources, sound, timer, view};
use crate::engine::Held;
use crate::engine::direct::Direct;

const PROCESSING: &str = "@processing";
const SHOWN: &str = "@shown";
const FADE: &str = "@fade";

/// One kind of built-in state, with the way to read and to set it.
pub struct Builtin {
    /// What a snapshot calls it.
    pub name: &'static str,
    /// The class whose nodes have it.
    class: &'static str,
    pub get: fn(&Gd<Node>) -> Option<Value>,
    /// Sets what `get` has given. It may come from a damaged save, and so have any form.
    pub set: fn(&Gd<Node>, &Variant),
}

/// These are tracked on every node of their class.
const BUILTINS: &[Builtin] = &[
    Builtin { name: PROCESSING, class: "Node", get: processing::get, set: processing::set },
    Builtin { name: "@groups", class: "Node", get: groups, set: set_groups },
    Builtin { name: timer::NAME, class: "Timer", get: timer::get, set: timer::set },
    Builtin { name: "@animation", class: "AnimationPlayer", get: animation, set: set_animation },
    Builtin { name: "@frames", class: "AnimatedSprite2D", get: frames, set: set_frames },
    Builtin {
        name: "@parameters",
        class: "AnimationTree",
        get: animation_tree::get,
        set: animation_tree::set,
    },
    Builtin { name: "tile_map_data", class: "TileMapLayer", get: cells::get, set: cells::set },
    Builtin { name: "@layers", class: "TileMap", get: cells::get_layers, set: cells::set_layers },
];

/// These are set after the node's properties, one of which may hand it another resource.
const OF_RESOURCES: &[Builtin] = &[
    Builtin {
        name: resources::SHAPE,
        class: "CollisionShape2D",
        get: resources::shape,
        set: resources::set_shape,
    },
    Builtin {
        name: resources::SHADER,
        class: "CanvasItem",
        get: resources::shader,
        set: resources::set_shader,
    },
    Builtin {
        name: resources::PHYSICS,
        class: "StaticBody2D",
        get: resources::physics_material,
        set: resources::set_physics_material,
    },
    Builtin {
        name: resources::PHYSICS,
        class: "RigidBody2D",
        get: resources::physics_material,
        set: resources::set_physics_material,
    },
];

/// These are tracked only where they are asked for by name.
const BY_NAME: &[Builtin] = &[
    Builtin { name: "text", class: "Label", get: interface::text, set: interface::set_text },
    Builtin {
        name: "text",
        class: "RichTextLabel",
        get: interface::text,
        set: interface::set_text,
    },
    Builtin { name: SHOWN, class: "Node", get: interface::shown, set: interface::set_shown },
    Builtin { name: FADE, class: "Node", get: interface::fade, set: interface::set_fade },
    Builtin { name: sound::VOLUME, class: "Node", get: sound::volume, set: sound::set_volume },
    Builtin {
        name: view::CURRENT,
        class: "Camera2D",
        get: view::is_current,
        set: view::set_current,
    },
];

/// A player's `@processing`.
const OF_PLAYER: Builtin =
    Builtin { name: "@running", class: "Node", get: processing::get, set: processing::resume };

/// What the respawn itself sets on a player.
const OF_RESPAWN: [&str; 3] = [PROCESSING, "freeze", "sleeping"];

impl Builtin {
    /// Whether reading it may take as long as reading thousands of nodes.
    pub fn is_large(&self) -> bool {
        matches!(self.class, "TileMapLayer" | "TileMap" | "AnimationTree")
    }

    /// The state that a snapshot calls `name`, if `node` has it.
    pub fn named(name: &str, node: &Gd<Node>) -> Option<&'static Self> {
        let mut all = BUILTINS.iter().chain(OF_RESOURCES).chain(BY_NAME).chain([&OF_PLAYER]);
        all.find(|builtin| builtin.name == name && node.is_class(builtin.class))
    }
}

/// The names of all the built-in state that Everything tracks of `node`, in the order in which it
/// is set.
pub fn names(node: &Gd<Node>) -> Vec<&'static str> {
    // An animation sets properties as it is moved, so it comes first.
    let mut names = names_among(BUILTINS, node);
    names.extend(native::names(node));
    names.extend(names_among(OF_RESOURCES, node));
    names.retain(|name| *name != resources::SHADER || resources::has_shader(node));

    if sound::is_sound_player(node) {
        names.extend(names_for_sound());
    } else if interface::is_camera(node) {
        names.extend(view::names(node));
    }
    names
}

/// What is tracked of a part of a HUD. Its timers may be what hides it again.
pub fn names_for_hud(node: &Gd<Node>) -> Vec<&'static str> {
    let mut names = vec![PROCESSING];
    if node.is_class("Timer") {
        names.push(timer::NAME);
    } else if node.is_class("CanvasItem") || node.is_class("CanvasLayer") {
        names.push(SHOWN);
    }
    names.extend(native::shown_values(node));
    names
}

/// What is tracked of a part of a menu: the values that it shows. Whether it is open is the game's
/// business, so only an icon's visibility is tracked.
pub fn names_for_menu(node: &Gd<Node>) -> Vec<&'static str> {
    let mut names = native::shown_values(node);
    if !interface::icon_properties(node).is_empty() {
        names.push(SHOWN);
    }
    names
}

/// What is tracked of a fade.
pub fn names_for_fade() -> Vec<&'static str> {
    vec![FADE]
}

/// What is tracked of a sound player. The volume is set only while it is silent, so it comes first.
pub fn names_for_sound() -> Vec<&'static str> {
    vec![sound::VOLUME, sound::LOOP]
}

fn names_among(builtins: &[Builtin], node: &Gd<Node>) -> Vec<&'static str> {
    let own = builtins.iter().filter(|builtin| node.is_class(builtin.class));
    own.map(|builtin| builtin.name).collect()
}

/// What is tracked of a player, whose place belongs to the respawn and whose looks do not.
pub fn names_for_player(node: &Gd<Node>) -> Vec<&'static str> {
    let mut names = names(node);
    names.retain(|name| !OF_RESPAWN.contains(name));
    names.extend([OF_PLAYER.name, "visible", "rotation", "scale"]);
    names
}

fn groups(node: &Gd<Node>) -> Option<Value> {
    let groups = Direct(node).groups()?;
    let mut names: Vec<Box<str>> = groups.iter().map(|group| group.to_string().into()).collect();
    // The engine lists them in no fixed order, and equal sets must be equal values.
    names.sort();
    Some(if names.is_empty() { Value::Nil } else { Value::Texts(names.into()) })
}

fn set_groups(node: &Gd<Node>, wanted: &Variant) {
    let Some(now) = Direct(node).groups() else { return };
    let Some(mut node) = node.alive() else { return };
    // It is null for a node in no group.
    let wanted = wanted.try_to::<PackedStringArray>().unwrap_or_default();
    let wanted: Vec<_> = wanted.as_slice().iter().map(StringName::from).collect();

    for group in now.iter().filter(|group| !wanted.contains(group)) {
        node.remove_from_group(group);
    }
    for group in wanted.iter().filter(|group| !group.is_empty()) {
        node.add_to_group(group);
    }
}
