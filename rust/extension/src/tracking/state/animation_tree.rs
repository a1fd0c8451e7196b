//! Where an `AnimationTree` stands.

use checkpoints_core::Value;
use godot::classes::animation::TrackType;
use godot::classes::{Animation, AnimationNodeStateMachinePlayback as Playback, AnimationTree};
use godot::prelude::*;

use super::parts::item;
use crate::engine::{Held, cast, field, plain};

/// Each parameter that is plain data, and each state machine's state with its position.
pub fn get(node: &Gd<Node>) -> Option<Value> {
    let (tree, mut all) = (cast::<AnimationTree>(node)?, VarDictionary::new());
    let properties = tree.get_property_list();
    let names = properties.iter_shared().filter_map(|info| field::<String>(&info, "name"));
    for name in names.filter(|name| can_be_set(name)) {
        let value = tree.get(&name);
        match value.try_to::<Gd<Playback>>() {
            Ok(playback) => all.set(
                &*name,
                &varray![&playback.get_current_node(), playback.get_current_play_position()],
            ),
            Err(_) if value.get_type() != VariantType::OBJECT => all.set(&*name, &value),
            Err(_) => {}
        }
    }
    plain::to_value(&all.to_variant()).ok()
}

pub fn set(node: &Gd<Node>, state: &Variant) -> Option<()> {
    let (mut tree, mut position) = (cast::<AnimationTree>(node)?, None::<f32>);
    for (name, value) in state.try_to::<VarDictionary>().ok()?.iter_shared() {
        let name = Some(name.to_string()).filter(|name| can_be_set(name))?;
        let now = tree.get(&name);
        if let Ok(mut playback) = now.try_to::<Gd<Playback>>() {
            let (state, at) = (item::<StringName>(&value, 0)?, item::<f32>(&value, 1)?);
            let is_there =
                playback.get_current_node() == state && playback.get_current_play_position() == at;
            if !state.is_empty() && !is_there {
                playback.start(&state);
                position = Some(position.map_or(at, |other| other.max(at)));
            }
        } else if now != value {
            tree.set(&name.replace("/current_state", "/transition_request"), &value);
        }
    }
    advance_quietly(&tree, position?)
}

/// The engine works out the parameters named `current_...`. A transition's state can be requested.
fn can_be_set(name: &str) -> bool {
    let last = name.rsplit('/').next().unwrap_or_default();
    name.starts_with("parameters/") && (last == "current_state" || !last.starts_with("current_"))
}

/// A state machine cannot seek, and advancing it would call the methods and play the sounds on the way.
fn advance_quietly(tree: &Gd<AnimationTree>, seconds: f32) -> Option<()> {
    // This takes it to the state that was started.
    tree.in_tree().filter(|tree| tree.is_active())?.advance(0.0);
    let mut tree = tree.in_tree()?;
    let names = tree.get_animation_list();
    let animations =
        names.as_slice().iter().filter_map(|name| tree.get_animation(&StringName::from(name)));
    let loud: Vec<_> = animations.flat_map(loud_tracks).collect();
    set_enabled(&loud, false);
    tree.advance(seconds.into());
    set_enabled(&loud, true);
    Some(())
}

fn loud_tracks(animation: Gd<Animation>) -> Vec<(Gd<Animation>, i32)> {
    let is_loud = |&track: &i32| {
        animation.track_is_enabled(track)
            && [TrackType::METHOD, TrackType::AUDIO].contains(&animation.track_get_type(track))
    };
    (0..animation.get_track_count())
        .filter(is_loud)
        .map(|track| (animation.clone(), track))
        .collect()
}

/// Signals are blocked, or every node that shares the animation would rebuild its caches.
fn set_enabled(tracks: &[(Gd<Animation>, i32)], enabled: bool) {
    for (mut animation, track) in tracks.iter().cloned() {
        animation.set_block_signals(true);
        animation.track_set_enabled(track, enabled);
        animation.set_block_signals(false);
    }
}
