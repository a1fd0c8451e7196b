//! What a checkpoint looks and sounds like. Its parts are optional, and found by type.

pub mod burst;
pub mod fade;
pub mod preview;

use godot::classes::object::ConnectFlags;
use godot::classes::{
    AnimatedSprite2D, AnimationPlayer, AudioStreamPlayer, AudioStreamPlayer2D, CpuParticles2D,
    GpuParticles2D, PointLight2D, Sprite2D,
};
use godot::prelude::*;

use crate::engine::{Held, cast, same, tree};

/// A lit `Sprite2D` is multiplied by this.
const GLOW: Color = Color::from_rgb(1.7, 1.25, 0.6);
/// The metadata in which a lit `Sprite2D` keeps its own colour.
const OWN_COLOR: &str = "_checkpoint_unlit_color";

/// How a checkpoint is shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Look {
    /// Not reached.
    Unlit,
    /// Reached just now.
    Igniting,
    /// Reached earlier.
    Lit,
}

/// The nodes that show the checkpoint's state: not its exit, its burst or another checkpoint.
pub fn parts<T: Inherits<Node>>(checkpoint: &Gd<T>) -> Vec<Gd<Node>> {
    let exit = checkpoint.upcast_ref::<Node>().get("exit").try_to::<Gd<Node>>().ok();
    tree::family_where(checkpoint, |node| {
        !node.has_meta(burst::MARK)
            && cast::<T>(node).is_none()
            && exit.as_ref().is_none_or(|exit| !same(exit, node))
    })
}

/// Shows `look` on `parts`.
pub fn show(parts: &[Gd<Node>], look: Look) {
    let lit = look != Look::Unlit;
    // Where an animation shows the state, a plain sprite is only a post or a base, and keeps its colour.
    let is_animated = parts.iter().filter_map(animations).any(|names| names.contains("lit"));

    for mut part in parts.iter().filter_map(Held::alive) {
        if let Some(sprite) = cast::<AnimatedSprite2D>(&part) {
            animate_sprite(sprite, look);
        } else if let Some(player) = cast::<AnimationPlayer>(&part) {
            animate_player(player, look);
        } else if let Some(sprite) = cast::<Sprite2D>(&part)
            && !is_animated
        {
            tint(sprite, look);
        } else if let Some(mut light) = cast::<PointLight2D>(&part) {
            light.set_enabled(lit);
            if lit {
                light.show();
            }
        } else if is_particles(&part) {
            // A one-shot effect belongs to the moment of lighting, and not to a load or a respawn.
            let is_one_shot = part.get("one_shot").booleanize();
            let emits = if is_one_shot { look == Look::Igniting } else { lit };
            part.set("emitting", &emits.to_variant());
        } else if is_sound(&part) && look == Look::Igniting && part.is_inside_tree() {
            part.call("play", &[]);
        }
    }
}

/// The animations that an animated `part` needs and does not have.
pub fn missing_animations(part: &Gd<Node>) -> Vec<&'static str> {
    let Some(names) = animations(part) else { return Vec::new() };
    let mut missing = Vec::new();
    if !names.contains("unlit") && !names.contains("idle") {
        missing.push("unlit");
    }
    if !names.contains("lit") {
        missing.push("lit");
    }
    missing
}

/// The names of a part's animations, if it is of an animated type.
pub fn animations(part: &Gd<Node>) -> Option<PackedStringArray> {
    if let Some(sprite) = cast::<AnimatedSprite2D>(part) {
        match sprite.get_sprite_frames() {
            Some(frames) => Some(frames.get_animation_names()),
            None => Some(PackedStringArray::new()),
        }
    } else {
        cast::<AnimationPlayer>(part).map(|player| player.get_animation_list())
    }
}

fn is_particles(node: &Gd<Node>) -> bool {
    cast::<GpuParticles2D>(node).is_some() || cast::<CpuParticles2D>(node).is_some()
}

fn is_sound(node: &Gd<Node>) -> bool {
    cast::<AudioStreamPlayer>(node).is_some() || cast::<AudioStreamPlayer2D>(node).is_some()
}

/// The animation that `look` begins with, of those that `part` has.
fn first_animation(part: Gd<Node>, look: Look) -> Option<&'static str> {
    let wanted: &[&str] = match look {
        Look::Unlit => &["unlit", "idle"],
        Look::Igniting => &["ignite", "lit"],
        Look::Lit => &["lit"],
    };
    let names = animations(&part)?;
    wanted.iter().copied().find(|&name| names.contains(name))
}

fn animate_sprite(mut sprite: Gd<AnimatedSprite2D>, look: Look) {
    let Some(name) = first_animation(sprite.clone().upcast(), look) else { return };
    if name == "ignite" {
        play_lit_after_ignite(&mut sprite);
    }
    sprite.play_ex().name(name).done();
}

/// A sprite has no queue of animations, as an `AnimationPlayer` has.
fn play_lit_after_ignite(sprite: &mut Gd<AnimatedSprite2D>) {
    // A new animation loops unless its author says otherwise, and then never finishes.
    let loops =
        sprite.get_sprite_frames().is_some_and(|frames| frames.get_animation_loop("ignite"));
    let ended = if loops { "animation_looped" } else { "animation_finished" };

    let held = sprite.clone();
    let play_lit = Callable::from_linked_fn("lit", &*sprite, move |_| {
        // The checkpoint may have been put out meanwhile.
        if let Some(sprite) = held.alive()
            && sprite.get_animation() == "ignite"
        {
            animate_sprite(sprite, Look::Lit);
        }
    });
    sprite.connect_flags(ended, &play_lit, ConnectFlags::ONE_SHOT);
}

fn animate_player(mut player: Gd<AnimationPlayer>, look: Look) {
    let Some(name) = first_animation(player.clone().upcast(), look) else { return };
    player.play_ex().name(name).done();
    if name == "ignite" && player.has_animation("lit") {
        player.queue("lit");
    }
    // Without this the first frame would still show the old look.
    if let Some(mut player) = player.in_tree() {
        player.advance(0.0);
    }
}

/// Makes a plain sprite glow, or gives it back its own colour.
fn tint(mut sprite: Gd<Sprite2D>, look: Look) {
    let own = own_color(&sprite);
    if look == Look::Unlit {
        sprite.remove_meta(OWN_COLOR);
        sprite.set_modulate(own);
    } else {
        sprite.set_meta(OWN_COLOR, &own.to_variant());
        sprite.set_modulate(own * GLOW);
    }
}

/// A sprite's colour without the glow, whether it is lit or not.
fn own_color(sprite: &Gd<Sprite2D>) -> Color {
    if sprite.has_meta(OWN_COLOR)
        && let Ok(kept) = sprite.get_meta(OWN_COLOR).try_to()
    {
        return kept;
    }
    sprite.get_modulate()
}
