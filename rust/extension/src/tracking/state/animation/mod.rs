//! Where an `AnimationPlayer` or an `AnimatedSprite2D` stands.

mod stops;

use checkpoints_core::Value;
use checkpoints_core::value::Type;
use godot::classes::{AnimatedSprite2D, AnimationPlayer};
use godot::prelude::*;

use super::interface::{is_playing_on_interface, runs_in_this_pause};
use super::parts::{float, item, list};
use crate::engine::cast;
use crate::engine::direct::{Direct, Getter};

/// The animation, its position, and its speed, which is 0 while it does not play.
pub fn animation(node: &Gd<Node>) -> Option<Value> {
    const CLASS: &str = "AnimationPlayer";
    static IS_PLAYING: Getter<bool> = Getter::new(CLASS, "is_playing");
    static POSITION: Getter<f64> = Getter::new(CLASS, "get_current_animation_position");
    static SPEED: Getter<f64> = Getter::new(CLASS, "get_playing_speed");
    static SPEED_SCALE: Getter<f64> = Getter::new(CLASS, "get_speed_scale");

    // Its getter's type differs between versions of the engine.
    let name = Direct(node).get(&"assigned_animation".into())?.to_string();
    let is_playing = Direct(node).read(&IS_PLAYING)?;
    let has_position = stops::has_position(node, &name, is_playing);
    let position = if has_position { Direct(node).read(&POSITION)? } else { 0.0 };
    let speed = own_speed(is_playing, Direct(node).read(&SPEED)?, Direct(node).read(&SPEED_SCALE)?);
    Some(list([Value::Text(Type::String, name.into()), float(position), speed]))
}

/// The speed that `play()` was given, which the engine reports only multiplied by `scale`.
fn own_speed(is_playing: bool, speed: f64, scale: f64) -> Value {
    if scale == 0.0 {
        // The product tells nothing then, so the usual speed is taken.
        return float(if is_playing { 1.0 } else { 0.0 });
    }
    // The engine keeps an `f32`. Rounding to one drops the error of the division.
    float((speed / scale) as f32)
}

/// Gives an `AnimationPlayer` the state that [`animation`] has read.
pub fn set_animation(node: &Gd<Node>, state: &Variant) {
    let Some(mut player) = cast::<AnimationPlayer>(node) else { return };
    // An edited save may hold anything.
    let Some(name) = item::<GString>(state, 0) else { return };
    let Some(position) = item::<f64>(state, 1) else { return };
    let Some(speed) = item::<f32>(state, 2) else { return };
    let name = StringName::from(&name);
    if is_playing_on_interface(node) || (player.is_playing() && runs_in_this_pause(node)) {
        return;
    }

    player.stop_ex().keep_state(true).done();
    if player.has_animation(&name) {
        // A seek after `play` would first run the animation's start, method tracks and all.
        player.set("assigned_animation", &name.to_variant());
        player.seek(position);
        if speed != 0.0 {
            player.play_ex().name(&name).custom_blend(0.0).custom_speed(speed).done();
        }
    }
}

/// The animation, its frame, the progress within that, and its speed, which is 0 while it does not play.
pub fn frames(node: &Gd<Node>) -> Option<Value> {
    const CLASS: &str = "AnimatedSprite2D";
    static ANIMATION: Getter<StringName> = Getter::new(CLASS, "get_animation");
    static FRAME: Getter<i64> = Getter::new(CLASS, "get_frame");
    static PROGRESS: Getter<f64> = Getter::new(CLASS, "get_frame_progress");
    static IS_PLAYING: Getter<bool> = Getter::new(CLASS, "is_playing");
    static SPEED: Getter<f64> = Getter::new(CLASS, "get_playing_speed");
    static SPEED_SCALE: Getter<f64> = Getter::new(CLASS, "get_speed_scale");

    let name = Value::Text(Type::StringName, Direct(node).read(&ANIMATION)?.to_string().into());
    let speed = own_speed(
        Direct(node).read(&IS_PLAYING)?,
        Direct(node).read(&SPEED)?,
        Direct(node).read(&SPEED_SCALE)?,
    );
    let frame = Value::Int(Direct(node).read(&FRAME)?);
    let progress = float(Direct(node).read(&PROGRESS)?);
    Some(list([name, frame, progress, speed]))
}

/// Gives an `AnimatedSprite2D` the state that [`frames`] has read.
pub fn set_frames(node: &Gd<Node>, state: &Variant) {
    let Some(mut sprite) = cast::<AnimatedSprite2D>(node) else { return };
    let Some(name) = item::<StringName>(state, 0) else { return };
    let Some(frame) = item(state, 1) else { return };
    let Some(progress) = item(state, 2) else { return };
    let Some(speed) = item::<f32>(state, 3) else { return };
    if !sprite.get_sprite_frames().is_some_and(|frames| frames.has_animation(&name)) {
        return;
    }

    let is_playing = speed != 0.0;
    sprite.play_ex().name(&name).custom_speed(if is_playing { speed } else { 1.0 }).done();
    // `play` emits signals, whose handlers may have freed the sprite.
    let Some(mut sprite) = cast::<AnimatedSprite2D>(node) else { return };
    if !is_playing {
        sprite.pause();
    }
    sprite.set_frame_and_progress(frame, progress);
}
