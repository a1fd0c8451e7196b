//! The built-in state that games change in play, for `SCOPE_EVERYTHING`.

use godot::classes::{
    AnimatedSprite2D, AnimationNodeStateMachinePlayback, AnimationPlayer, AnimationTree,
    TileMapLayer, TileSetScenesCollectionSource, Timer,
};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use crate::engine::{cast, direct, field};

/// By class, the properties that are simply read and set.
const PROPERTIES: &[(&str, &[&str])] = &[
    ("CanvasItem", &["modulate", "self_modulate", "z_index"]),
    ("CollisionObject2D", &["collision_layer", "collision_mask"]),
    ("Area2D", &["monitoring", "monitorable"]),
    ("RigidBody2D", &["freeze", "gravity_scale", "sleeping"]),
    ("StaticBody2D", &["constant_linear_velocity"]),
    ("CharacterBody2D", &["up_direction"]),
    ("CollisionShape2D", &["disabled", "one_way_collision"]),
    ("CollisionPolygon2D", &["disabled", "one_way_collision"]),
    ("RayCast2D", &["enabled", "target_position"]),
    ("ShapeCast2D", &["enabled", "target_position"]),
    ("Sprite2D", &["texture", "frame", "flip_h", "flip_v"]),
    ("AnimatedSprite2D", &["flip_h", "flip_v", "speed_scale"]),
    ("Light2D", &["enabled", "energy", "color"]),
    ("Polygon2D", &["color"]),
    ("ColorRect", &["color"]),
    ("TileMapLayer", &["enabled", "collision_enabled", "tile_map_data"]),
    ("AnimationPlayer", &["speed_scale"]),
    ("AnimationMixer", &["active"]),
];

/// The same for what shows a value. Under a `CanvasLayer` nothing else is set back.
const SHOWN_VALUES: &[(&str, &[&str])] = &[
    ("Label", &["text"]),
    ("RichTextLabel", &["text"]),
    ("ProgressBar", &["max_value", "value"]),
    ("TextureProgressBar", &["max_value", "value"]),
    ("TextureRect", &["texture"]),
];

/// State that no single property holds.
pub struct Builtin {
    pub name: &'static str,
    class: &'static str,
    pub get: fn(&Gd<Node>) -> Option<Variant>,
    pub set: fn(&Gd<Node>, &Variant) -> Option<()>,
}

const BUILTINS: &[Builtin] = &[
    Builtin { name: "@processing", class: "Node", get: processing, set: set_processing },
    Builtin { name: "@groups", class: "Node", get: groups, set: set_groups },
    Builtin { name: "@timer", class: "Timer", get: timer, set: set_timer },
    Builtin { name: "@animation", class: "AnimationPlayer", get: animation, set: set_animation },
    Builtin { name: "@frames", class: "AnimatedSprite2D", get: frames, set: set_frames },
    Builtin { name: "@parameters", class: "AnimationTree", get: parameters, set: set_parameters },
    Builtin { name: "tile_map_data", class: "TileMapLayer", get: tiles, set: set_tiles },
];

/// What the respawn itself sets on a player.
const OF_RESPAWN: [&str; 3] = ["@processing", "freeze", "sleeping"];

impl Builtin {
    pub fn named(name: &str, node: &Gd<Node>) -> Option<&'static Self> {
        BUILTINS.iter().find(|builtin| builtin.name == name && node.is_class(builtin.class))
    }
}

/// All that is tracked of a node of this class.
pub fn names(node: &Gd<Node>) -> Vec<&'static str> {
    let builtins = BUILTINS.iter().filter(|builtin| node.is_class(builtin.class));
    // An animation sets properties as it is moved, so it comes first.
    builtins
        .map(|builtin| builtin.name)
        .chain(of_class(PROPERTIES, node))
        .chain(shown_values(node))
        .collect()
}

/// The same for a player, whose place belongs to the respawn and whose looks do not.
pub fn names_for_player(node: &Gd<Node>) -> Vec<&'static str> {
    let own = names(node).into_iter().filter(|name| !OF_RESPAWN.contains(name));
    own.chain(["visible", "rotation", "scale"]).collect()
}

pub fn shown_values(node: &Gd<Node>) -> impl Iterator<Item = &'static str> {
    of_class(SHOWN_VALUES, node)
}

fn of_class(
    table: &'static [(&str, &[&'static str])],
    node: &Gd<Node>,
) -> impl Iterator<Item = &'static str> {
    table
        .iter()
        .filter(|(class, _)| node.is_class(*class))
        .flat_map(|(_, names)| names.iter().copied())
}

/// The process mode, and whether `_process` and `_physics_process` are on.
fn processing(node: &Gd<Node>) -> Option<Variant> {
    let switches = i32::from(node.is_processing()) | i32::from(node.is_physics_processing()) << 1;
    Some((node.get_process_mode().ord() << 2 | switches).to_variant())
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

fn groups(node: &Gd<Node>) -> Option<Variant> {
    let all = direct::groups(node)?;
    let mut own: Vec<_> = all
        .iter_shared()
        .map(|group| group.to_string())
        .filter(|group| !group.starts_with('_'))
        .collect();
    own.sort();
    Some(if own.is_empty() {
        Variant::nil()
    } else {
        own.iter().map(GString::from).collect::<PackedStringArray>().to_variant()
    })
}

fn set_groups(node: &Gd<Node>, wanted: &Variant) -> Option<()> {
    let list = |groups: &Variant| groups.try_to::<PackedStringArray>().unwrap_or_default().to_vec();
    let (mut node, now, wanted) = (node.clone(), list(&groups(node)?), list(wanted));
    for group in now.iter().filter(|group| !wanted.contains(group)) {
        node.remove_from_group(&StringName::from(group));
    }
    wanted
        .iter()
        .filter(|group| !group.is_empty())
        .for_each(|group| node.add_to_group(&StringName::from(group)));
    Some(())
}

/// The time left, the period, and whether it is paused.
fn timer(node: &Gd<Node>) -> Option<Variant> {
    let timer = cast::<Timer>(node)?;
    Some(varray![timer.get_time_left(), timer.get_wait_time(), timer.is_paused()].to_variant())
}

fn set_timer(node: &Gd<Node>, state: &Variant) -> Option<()> {
    let (mut timer, left, period) =
        (cast::<Timer>(node)?, item::<f64>(state, 0)?, item::<f64>(state, 1)?);
    if left > 0.0 && timer.is_inside_tree() {
        timer.start_ex().time_sec(left).done();
    } else {
        timer.stop();
    }
    // Starting has made the time left its period.
    timer.set_wait_time(period.max(0.001));
    timer.set_paused(item(state, 2)?);
    Some(())
}

/// The animation, its position, and its speed, which is 0 while it does not play.
fn animation(node: &Gd<Node>) -> Option<Variant> {
    let player = cast::<AnimationPlayer>(node)?;
    let name = player.get("assigned_animation").stringify();
    let has_position = !name.is_empty() && (player.is_playing() || is_active(&player));
    let position = if has_position { player.get_current_animation_position() } else { 0.0 };
    let scale = player.get_speed_scale();
    let speed = if scale == 0.0 {
        f32::from(player.is_playing())
    } else {
        player.get_playing_speed() / scale
    };
    Some(varray![&name, position, speed].to_variant())
}

/// Asking a stopped player for its position is an error, and older engines cannot say if it is stopped.
fn is_active(player: &Gd<AnimationPlayer>) -> bool {
    player.clone().try_call("is_animation_active", &[]).is_ok_and(|active| active.booleanize())
}

fn set_animation(node: &Gd<Node>, state: &Variant) -> Option<()> {
    let (mut player, name) =
        (cast::<AnimationPlayer>(node)?, StringName::from(&item::<GString>(state, 0)?));
    let (position, speed) = (item::<f64>(state, 1)?, item::<f32>(state, 2)?);
    player.stop_ex().keep_state(true).done();
    if player.has_animation(&name) {
        // A seek after `play` would first run the animation's start, method tracks and all.
        player.set("assigned_animation", &name.to_variant());
        player.seek(position);
        if speed != 0.0 {
            player.play_ex().name(&name).custom_blend(0.0).custom_speed(speed).done();
        }
    }
    Some(())
}

/// The animation, its frame, the progress within that, and its speed, which is 0 while it does not play.
fn frames(node: &Gd<Node>) -> Option<Variant> {
    let sprite = cast::<AnimatedSprite2D>(node)?;
    let scale = sprite.get_speed_scale();
    let speed = if scale == 0.0 {
        f32::from(sprite.is_playing())
    } else {
        sprite.get_playing_speed() / scale
    };
    Some(
        varray![&sprite.get_animation(), sprite.get_frame(), sprite.get_frame_progress(), speed]
            .to_variant(),
    )
}

fn set_frames(node: &Gd<Node>, state: &Variant) -> Option<()> {
    let (mut sprite, name, speed) =
        (cast::<AnimatedSprite2D>(node)?, item::<StringName>(state, 0)?, item::<f32>(state, 3)?);
    sprite.get_sprite_frames().filter(|frames| frames.has_animation(&name))?;
    sprite.play_ex().name(&name).custom_speed(if speed == 0.0 { 1.0 } else { speed }).done();
    let mut sprite = cast::<AnimatedSprite2D>(node)?;
    if speed == 0.0 {
        sprite.pause();
    }
    sprite.set_frame_and_progress(item(state, 1)?, item(state, 2)?);
    Some(())
}

/// Each parameter that is a number, a switch or a vector, and each state machine's current state.
fn parameters(node: &Gd<Node>) -> Option<Variant> {
    let (tree, mut all) = (cast::<AnimationTree>(node)?, VarDictionary::new());
    let names = tree
        .get_property_list()
        .iter_shared()
        .filter_map(|info| field::<StringName>(&info, "name"))
        .collect::<Vec<_>>();
    let is_internal = |name: &StringName| {
        name.to_string().rsplit('/').next().is_some_and(|last| last.starts_with("current_"))
    };
    for name in names.iter().filter(|name| name.begins_with("parameters/") && !is_internal(name)) {
        let value = tree.get(name);
        match value.try_to::<Gd<AnimationNodeStateMachinePlayback>>() {
            Ok(playback) => all.set(name, &playback.get_current_node()),
            Err(_) if value.get_type() != VariantType::OBJECT => all.set(name, &value),
            Err(_) => {}
        }
    }
    Some(all.to_variant())
}

fn set_parameters(node: &Gd<Node>, state: &Variant) -> Option<()> {
    let mut tree = cast::<AnimationTree>(node)?;
    for (name, value) in state.try_to::<VarDictionary>().ok()?.iter_shared() {
        let name = name
            .try_to_relaxed::<StringName>()
            .ok()
            .filter(|name| name.begins_with("parameters/"))?;
        match (
            tree.get(&name).try_to::<Gd<AnimationNodeStateMachinePlayback>>(),
            value.try_to::<StringName>(),
        ) {
            (Ok(mut playback), Ok(state))
                if !state.is_empty() && playback.get_current_node() != state =>
            {
                playback.start(&state)
            }
            (Ok(_), _) => {}
            (Err(_), _) => tree.set(&name, &value),
        }
    }
    Some(())
}

fn tiles(node: &Gd<Node>) -> Option<Variant> {
    Some(cast::<TileMapLayer>(node)?.get_tile_map_data_as_array().to_variant())
}

/// Paints only the cells that differ. Scene tiles are nodes, and are tracked as such.
fn set_tiles(node: &Gd<Node>, wanted: &Variant) -> Option<()> {
    let mut layer = cast::<TileMapLayer>(node)?;
    let (now, wanted) =
        (layer.get_tile_map_data_as_array(), wanted.try_to::<PackedByteArray>().ok()?);
    let (now, wanted) = (cells(now.as_slice()), cells(wanted.as_slice()));
    // Most cells stand in the same order in both.
    let start = now.iter().zip(wanted).take_while(|(now, wanted)| now == wanted).count();
    let (now, wanted) = (now.get(start..)?, wanted.get(start..)?);
    let end =
        now.iter().rev().zip(wanted.iter().rev()).take_while(|(now, wanted)| now == wanted).count();
    let by_place =
        |cells: &[Cell]| -> FxHashMap<_, _> { cells.iter().rev().skip(end).map(decode).collect() };
    let (now, wanted) = (by_place(now), by_place(wanted));
    let tile_set = layer.get_tile_set();
    let is_scene = |source| {
        let source = tile_set
            .as_ref()
            .filter(|tiles| tiles.has_source(source))
            .and_then(|tiles| tiles.get_source(source));
        source.is_some_and(|source| source.try_cast::<TileSetScenesCollectionSource>().is_ok())
    };
    for (place, _) in
        now.iter().filter(|(place, tile)| !wanted.contains_key(place) && !is_scene(tile.0))
    {
        layer.erase_cell(*place);
    }
    for (place, tile) in
        wanted.iter().filter(|(place, tile)| now.get(place) != Some(tile) && !is_scene(tile.0))
    {
        layer
            .set_cell_ex(*place)
            .source_id(tile.0)
            .atlas_coords(tile.1)
            .alternative_tile(tile.2)
            .done();
    }
    Some(())
}

/// Six 16-bit numbers: x, y, source, atlas x, atlas y and alternative.
type Cell = [u8; 12];

/// The data begins with two bytes for its version.
fn cells(data: &[u8]) -> &[Cell] {
    data.get(2..).unwrap_or_default().as_chunks().0
}

fn decode(
    &[x0, x1, y0, y1, s0, s1, u0, u1, v0, v1, a0, a1]: &Cell,
) -> (Vector2i, (i32, Vector2i, i32)) {
    let number = |low, high| i32::from(i16::from_le_bytes([low, high]));
    let tile = (number(s0, s1), Vector2i::new(number(u0, u1), number(v0, v1)), number(a0, a1));
    (Vector2i::new(number(x0, x1), number(y0, y1)), tile)
}

fn item<T: FromGodot>(state: &Variant, index: usize) -> Option<T> {
    state.try_to::<VarArray>().ok()?.get(index)?.try_to_relaxed().ok()
}
