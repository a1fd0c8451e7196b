//! The looping or endless stream that a sound player has on. A sound that ends by itself is left
//! alone.

use checkpoints_core::Value;
use godot::classes::AudioStream;
use godot::prelude::*;

use super::parts::float;
use crate::engine::Held;
use crate::engine::direct::{Class, Direct};

/// What a snapshot calls the stream.
pub const LOOP: &str = "@loop";
/// What a snapshot calls the stream's volume.
pub const VOLUME: &str = "@volume";

/// Whether the node is one of the engine's sound players.
pub fn is_sound_player(node: &Gd<Node>) -> bool {
    static CLASSES: [Class; 3] = [
        Class::new("AudioStreamPlayer"),
        Class::new("AudioStreamPlayer2D"),
        Class::new("AudioStreamPlayer3D"),
    ];
    CLASSES.iter().any(|class| Direct(node).is(class))
}

/// The stream that a sound player has on, if that does not end by itself.
pub fn playing_loop(node: &Gd<Node>) -> Option<Gd<AudioStream>> {
    let node = node.in_tree()?;
    if !node.get("playing").booleanize() && !node.get("stream_paused").booleanize() {
        return None;
    }

    let stream = node.get("stream").try_to::<Gd<AudioStream>>().ok()?;
    // Each format has its own property for looping. An endless stream, such as a generator, has no
    // length.
    let loops = stream.get("loop").booleanize() || stream.get("loop_mode").booleanize();
    (loops || stream.get_length() == 0.0).then_some(stream)
}

/// Plays `stream` from its start. If it is null, ends any loop.
pub fn set_loop(node: &Gd<Node>, stream: &Variant) {
    let Some(mut player) = node.in_tree() else { return };
    if stream.try_to::<Gd<AudioStream>>().is_ok() {
        player.set("stream", stream);
        player.set("playing", &true.to_variant());
    } else if playing_loop(node).is_some() {
        player.set("playing", &false.to_variant());
    }
}

/// The volume at which it plays a loop.
pub fn volume(node: &Gd<Node>) -> Option<Value> {
    match playing_loop(node) {
        Some(_) => Some(float(node.get("volume_db").try_to::<f64>().ok()?)),
        None => Some(Value::Nil),
    }
}

/// Sets the volume of a player that has no loop on, since a loop that is started again may have
/// been faded out. The volume of one that plays may be an option, and is left as it is.
pub fn set_volume(node: &Gd<Node>, volume: &Variant) {
    if playing_loop(node).is_none()
        && volume.get_type() == VariantType::FLOAT
        && let Some(mut node) = node.alive()
    {
        node.set("volume_db", volume);
    }
}
