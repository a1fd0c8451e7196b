//! The built-in state that no single property holds, such as a timer's or an animation's.

use checkpoints_core::Value;
use godot::prelude::*;

use super::animation::{animation, frames, set_animation, set_frames};
use super::{animation_tree, cells, interface, native, resources, sound, timer, view};
use crate::engine::Held;
use crate::engine::direct::Direct;

/// One kind of such state.
pub struct Builtin {
    pub name: &'static str,
    class: &'static str,
    pub get: fn(&Gd<Node>) -> Option<Value>,
    pub set: fn(&Gd<Node>, &Variant) -> Option<()>,
}

const BUILTINS: &[Builtin] = &[
    Builtin { name: "@processing", class: "Node", get: processing, set: set_processing },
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
    Builtin { name: "@shown", class: "Node", get: interface::shown, set: interface::set_shown },
    Builtin { name: "@fade", class: "Node", get: interface::fade, set: interface::set_fade },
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
    Builtin { name: "@running", class: "Node", get: processing, set: resume };

/// What the respawn itself sets on a player.
const OF_RESPAWN: [&str; 3] = ["@processing", "freeze", "sleeping"];

impl Builtin {
    /// Whether reading it may take as long as reading thousands of nodes.
    pub fn is_large(&self) -> bool {
        matches!(self.class, "TileMapLayer" | "TileMap" | "AnimationTree")
    }

    pub fn named(name: &str, node: &Gd<Node>) -> Option<&'static Self> {
        BUILTINS
            .iter()
            .chain(OF_RESOURCES)
            .chain(BY_NAME)
            .chain([&OF_PLAYER])
            .find(|builtin| builtin.name == name && node.is_class(builtin.class))
    }
}

/// All that is tracked of a node of this class.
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

/// The same for a part of a HUD. Its timers may be what hides it again.
pub fn names_for_hud(node: &Gd<Node>) -> Vec<&'static str> {
    let mut names = vec!["@processing"];
    if node.is_class("Timer") {
        names.push(timer::NAME);
    } else if node.is_class("CanvasItem") || node.is_class("CanvasLayer") {
        names.push("@shown");
    }
    names.extend(native::shown_values(node));
    names
}

/// The same for a sound player. The volume is set only while it is silent, so it comes first.
pub fn names_for_sound() -> Vec<&'static str> {
    vec![sound::VOLUME, sound::LOOP]
}

fn names_among(builtins: &[Builtin], node: &Gd<Node>) -> Vec<&'static str> {
    let own = builtins.iter().filter(|builtin| node.is_class(builtin.class));
    own.map(|builtin| builtin.name).collect()
}

/// The same for a player, whose place belongs to the respawn and whose looks do not.
pub fn names_for_player(node: &Gd<Node>) -> Vec<&'static str> {
    let own = names(node).into_iter().filter(|name| !OF_RESPAWN.contains(name));
    own.chain([OF_PLAYER.name, "visible", "rotation", "scale"]).collect()
}

/// The process mode, and whether `_process` and `_physics_process` are on.
fn processing(node: &Gd<Node>) -> Option<Value> {
    let (mode, process, physics) = Direct(node).processing()?;
    Some(Value::Int(mode << 2 | i64::from(physics) << 1 | i64::from(process)))
}

fn set_processing(node: &Gd<Node>, state: &Variant) -> Option<()> {
    let (mut node, state) = (node.clone(), state.try_to::<i32>().ok()?);
    node.set_process(state & 1 != 0);
    node.set_physics_process(state & 2 != 0);
    // An enabler owns the mode, and sets it again only when the node enters or leaves the screen.
    let enablers = node
        .find_children_ex("*")
        .type_("VisibleOnScreenEnabler2D")
        .recursive(false)
        .owned(false)
        .done();
    if enablers.is_empty() && (0..=4).contains(&(state >> 2)) {
        node.set("process_mode", &(state >> 2).to_variant());
    }
    Some(())
}

/// Switches on what ran, and nothing off: the checkpoint may have caught the player while it was held.
fn resume(player: &Gd<Node>, state: &Variant) -> Option<()> {
    const DISABLED: i64 = 4;
    let ((mode, process, physics), state) =
        (Direct(player).processing()?, state.try_to::<i64>().ok()?);
    let mode = if mode == DISABLED { state >> 2 } else { mode };
    let on = state & 3 | i64::from(physics) << 1 | i64::from(process);
    set_processing(player, &(mode << 2 | on).to_variant())
}

fn groups(node: &Gd<Node>) -> Option<Value> {
    let groups = Direct(node).groups()?;
    let mut names: Vec<Box<str>> = groups.iter().map(|group| group.to_string().into()).collect();
    names.sort();
    Some(if names.is_empty() { Value::Nil } else { Value::Texts(names.into()) })
}

fn set_groups(node: &Gd<Node>, wanted: &Variant) -> Option<()> {
    let (mut node, now) = (node.alive()?, Direct(node).groups()?);
    let wanted = wanted.try_to::<PackedStringArray>().unwrap_or_default();
    let wanted: Vec<_> = wanted.as_slice().iter().map(StringName::from).collect();
    for group in now.iter().filter(|group| !wanted.contains(group)) {
        node.remove_from_group(group);
    }
    for group in wanted.iter().filter(|group| !group.is_empty()) {
        node.add_to_group(group);
    }
    Some(())
}
