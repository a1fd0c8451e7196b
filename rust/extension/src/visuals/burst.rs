//! The one-shot effect of `activation_particles_scene`.

use godot::classes::{AnimatedSprite2D, AnimationPlayer, AudioStream, Timer};
use godot::prelude::*;

use super::{is_particles, is_sound};
use crate::engine::{Held, cast, tree};

/// The metadata that tells a burst from the checkpoint's own parts.
pub const MARK: &str = "_checkpoint_burst";

/// Seconds for an effect whose length cannot be told, such as one that a script draws.
const UNKNOWN_LENGTH: f64 = 3.0;

/// Plays `scene` under `parent`, and frees it when its longest part has ended.
pub fn play(scene: &Gd<PackedScene>, parent: &Gd<Node>) {
    let Some(mut burst) = scene.instantiate() else { return };
    burst.set_meta(MARK, &true.to_variant());
    match parent.in_tree() {
        Some(mut parent) => parent.add_child(&burst),
        None => return burst.free(),
    }

    let longest = tree::family(&burst).into_iter().filter_map(start).reduce(f64::max);
    // A part with a speed of zero would never end.
    let seconds = match longest {
        Some(seconds) if seconds.is_finite() => seconds,
        _ => UNKNOWN_LENGTH,
    };

    // Its own script may have removed it already.
    let Some(mut burst) = burst.in_tree() else { return };
    let mut timer = Timer::new_alloc();
    // A timer refuses a time of zero.
    timer.set_wait_time(seconds.max(0.05));
    timer.set_autostart(true);
    timer.connect("timeout", &burst.callable("queue_free"));
    burst.add_child(&timer);
}

/// Starts a part if it is particles, and returns the seconds that it will take.
fn start(mut part: Gd<Node>) -> Option<f64> {
    if is_particles(&part) {
        part.set("one_shot", &true.to_variant());
        part.set("emitting", &true.to_variant());
        particles_length(&part)
    } else if is_sound(&part) {
        let stream = part.get("stream").try_to::<Gd<AudioStream>>().ok()?;
        Some(stream.get_length())
    } else if let Some(player) = cast::<AnimationPlayer>(&part)
        && player.is_playing()
    {
        Some(player.get_current_animation_length())
    } else if let Some(sprite) = cast::<AnimatedSprite2D>(&part)
        && sprite.is_playing()
    {
        let frames = sprite.get_sprite_frames()?;
        let name = sprite.get_animation();
        Some(f64::from(frames.get_frame_count(&name)) / frames.get_animation_speed(&name))
    } else {
        None
    }
}

fn particles_length(particles: &Gd<Node>) -> Option<f64> {
    let lifetime: f64 = particles.get("lifetime").try_to().ok()?;
    let explosiveness: f64 = particles.get("explosiveness").try_to().ok()?;
    let speed: f64 = particles.get("speed_scale").try_to().ok()?;
    // With no explosiveness, the last particle is born a whole lifetime after the first.
    Some(lifetime * (2.0 - explosiveness) / speed)
}
