//! Where an `AnimationTree` stands.

use checkpoints_core::Value;
use godot::classes::animation::TrackType;
use godot::classes::{Animation, AnimationNodeStateMachinePlayback as Playback, AnimationTree};
use godot::prelude::*;

use super::parts::item;
use crate::engine::{Held, cast, field, plain};

/// Each parameter that is plain data, and each state machine's state with its position.
pub fn get(node: &Gd<Node>) -> Option<Value> {
    let tree = cast::<AnimationTree>(node)?;
    let mut parameters = VarDictionary::new();
    for info in tree.get_property_list().iter_shared() {
        let Some(name) = field::<String>(&info, "name") else { continue };
        if !can_be_set(&name) {
            continue;
        }

        let value = tree.get(&name);
        if let Ok(playback) = value.try_to::<Gd<Playback>>() {
            let place = varray![&playback.get_current_node(), playback.get_current_play_position()];
            parameters.set(&*name, &place);
        } else if value.get_type() != VariantType::OBJECT {
            parameters.set(&*name, &value);
        }
    }
    plain::to_value(&parameters.to_variant()).ok()
}

pub fn set(node: &Gd<Node>, state: &Variant) {
    let Some(mut tree) = cast::<AnimationTree>(node) else { return };
    let Ok(parameters) = state.try_to::<VarDictionary>() else { return };

    // Only the whole tree can be advanced, so it goes as far as the furthest of its state machines.
    let mut furthest: Option<f32> = None;
    for (name, value) in parameters.iter_shared() {
        // A save must not set any other property of the tree.
        let name = name.to_string();
        if !can_be_set(&name) {
            return;
        }

        let now = tree.get(&name);
        if let Ok(mut playback) = now.try_to::<Gd<Playback>>() {
            let Some(state) = item::<StringName>(&value, 0) else { return };
            let Some(position) = item::<f32>(&value, 1) else { return };
            let is_there = playback.get_current_node() == state
                && playback.get_current_play_position() == position;
            if !state.is_empty() && !is_there {
                playback.start(&state);
                furthest = Some(furthest.map_or(position, |other| other.max(position)));
            }
        } else if now != value {
            // A transition's state is read-only, and is changed by a request.
            tree.set(&name.replace("/current_state", "/transition_request"), &value);
        }
    }

    if let Some(seconds) = furthest {
        advance_quietly(&tree, seconds);
    }
}

/// The engine works out the parameters named `current_...`. A transition's state can be requested.
fn can_be_set(name: &str) -> bool {
    let last = name.rsplit('/').next().unwrap_or_default();
    name.starts_with("parameters/") && (last == "current_state" || !last.starts_with("current_"))
}

/// A state machine cannot seek, and advancing it would call the methods and play the sounds on the
/// way.
fn advance_quietly(tree: &Gd<AnimationTree>, seconds: f32) {
    let Some(mut tree) = tree.in_tree() else { return };
    if !tree.is_active() {
        return;
    }
    // This takes it to the state that was started. The game's code may run, and may free it.
    tree.advance(0.0);
    let Some(mut tree) = tree.in_tree() else { return };

    let loud = loud_tracks(&tree);
    set_enabled(&loud, false);
    tree.advance(seconds.into());
    set_enabled(&loud, true);
}

/// The enabled tracks that call methods or play sounds, each with its animation.
fn loud_tracks(tree: &Gd<AnimationTree>) -> Vec<(Gd<Animation>, i32)> {
    let mut tracks = Vec::new();
    for name in tree.get_animation_list().as_slice() {
        let Some(animation) = tree.get_animation(&StringName::from(name)) else { continue };
        for track in 0..animation.get_track_count() {
            if animation.track_is_enabled(track)
                && [TrackType::METHOD, TrackType::AUDIO].contains(&animation.track_get_type(track))
            {
                tracks.push((animation.clone(), track));
            }
        }
    }
    tracks
}

/// Signals are blocked, or every node that shares the animation would rebuild its caches.
fn set_enabled(tracks: &[(Gd<Animation>, i32)], enabled: bool) {
    for (mut animation, track) in tracks.iter().cloned() {
        animation.set_block_signals(true);
        animation.track_set_enabled(track, enabled);
        animation.set_block_signals(false);
    }
}
