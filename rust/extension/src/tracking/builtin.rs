//! The built-in state that no single property holds, such as a timer's or an animation's.

use checkpoints_core::Value;
use checkpoints_core::value::{Exact, Type};
use godot::classes::{
    AnimatedSprite2D, AnimationNodeStateMachinePlayback, AnimationPlayer, AnimationTree, Timer,
};
use godot::prelude::*;

use super::{cells, native};
use crate::engine::direct::{self, Getter};
use crate::engine::{Held, cast, field, plain};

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
    Builtin { name: "@timer", class: "Timer", get: timer, set: set_timer },
    Builtin { name: "@animation", class: "AnimationPlayer", get: animation, set: set_animation },
    Builtin { name: "@frames", class: "AnimatedSprite2D", get: frames, set: set_frames },
    Builtin { name: "@parameters", class: "AnimationTree", get: parameters, set: set_parameters },
    Builtin { name: "tile_map_data", class: "TileMapLayer", get: cells::get, set: cells::set },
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
    builtins.map(|builtin| builtin.name).chain(native::names(node)).collect()
}

/// The same for a player, whose place belongs to the respawn and whose looks do not.
pub fn names_for_player(node: &Gd<Node>) -> Vec<&'static str> {
    let own = names(node).into_iter().filter(|name| !OF_RESPAWN.contains(name));
    own.chain(["visible", "rotation", "scale"]).collect()
}

/// The process mode, and whether `_process` and `_physics_process` are on.
fn processing(node: &Gd<Node>) -> Option<Value> {
    let (mode, process, physics) = direct::processing(node)?;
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

fn groups(node: &Gd<Node>) -> Option<Value> {
    let groups = direct::groups(node)?;
    let mut names: Vec<Box<str>> = groups.iter().map(|group| group.to_string().into()).collect();
    names.sort();
    Some(if names.is_empty() { Value::Nil } else { Value::Texts(names.into()) })
}

fn set_groups(node: &Gd<Node>, wanted: &Variant) -> Option<()> {
    let (mut node, now) = (node.alive()?, direct::groups(node)?);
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

/// The time left, the period, and whether it is paused.
fn timer(node: &Gd<Node>) -> Option<Value> {
    static TIME_LEFT: Getter<f64> = Getter::new("Timer", "get_time_left");
    static WAIT_TIME: Getter<f64> = Getter::new("Timer", "get_wait_time");
    static IS_PAUSED: Getter<bool> = Getter::new("Timer", "is_paused");
    let (left, period) = (TIME_LEFT.get(node)?, WAIT_TIME.get(node)?);
    Some(list([float(left), float(period), Value::Bool(IS_PAUSED.get(node)?)]))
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
fn animation(node: &Gd<Node>) -> Option<Value> {
    const CLASS: &str = "AnimationPlayer";
    static IS_PLAYING: Getter<bool> = Getter::new(CLASS, "is_playing");
    static POSITION: Getter<f64> = Getter::new(CLASS, "get_current_animation_position");
    static SPEED: Getter<f64> = Getter::new(CLASS, "get_playing_speed");
    static SPEED_SCALE: Getter<f64> = Getter::new(CLASS, "get_speed_scale");
    // Its getter's type differs between versions of the engine.
    let name = direct::get(node, &"assigned_animation".into())?.to_string();
    let is_playing = IS_PLAYING.get(node)?;
    let has_position = !name.is_empty() && (is_playing || is_active(node));
    let position = if has_position { POSITION.get(node)? } else { 0.0 };
    let speed = own_speed(is_playing, SPEED.get(node)?, SPEED_SCALE.get(node)?);
    Some(list([Value::Text(Type::String, name.into()), float(position), speed]))
}

/// The speed that `play()` was given, which the engine reports only multiplied by `scale`.
fn own_speed(is_playing: bool, speed: f64, scale: f64) -> Value {
    float(if scale == 0.0 { f32::from(is_playing) } else { (speed / scale) as f32 })
}

/// Asking a stopped player for its position is an error, and older engines cannot say if it is stopped.
fn is_active(player: &Gd<Node>) -> bool {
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
fn frames(node: &Gd<Node>) -> Option<Value> {
    const CLASS: &str = "AnimatedSprite2D";
    static ANIMATION: Getter<StringName> = Getter::new(CLASS, "get_animation");
    static FRAME: Getter<i64> = Getter::new(CLASS, "get_frame");
    static PROGRESS: Getter<f64> = Getter::new(CLASS, "get_frame_progress");
    static IS_PLAYING: Getter<bool> = Getter::new(CLASS, "is_playing");
    static SPEED: Getter<f64> = Getter::new(CLASS, "get_playing_speed");
    static SPEED_SCALE: Getter<f64> = Getter::new(CLASS, "get_speed_scale");
    let name = Value::Text(Type::StringName, ANIMATION.get(node)?.to_string().into());
    let speed = own_speed(IS_PLAYING.get(node)?, SPEED.get(node)?, SPEED_SCALE.get(node)?);
    Some(list([name, Value::Int(FRAME.get(node)?), float(PROGRESS.get(node)?), speed]))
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
fn parameters(node: &Gd<Node>) -> Option<Value> {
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
    plain::to_value(&all.to_variant()).ok()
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

fn list<const N: usize>(items: [Value; N]) -> Value {
    Value::Array(None, items.into())
}

fn float(number: impl Into<f64>) -> Value {
    Value::Float(Exact(number.into()))
}

fn item<T: FromGodot>(state: &Variant, index: usize) -> Option<T> {
    state.try_to::<VarArray>().ok()?.get(index)?.try_to_relaxed().ok()
}
