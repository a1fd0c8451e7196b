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
    let animated = parts.iter().filter_map(animations).any(|names| names.contains("lit"));
    for mut part in parts.iter().filter_map(Held::alive) {
        if let Some(sprite) = cast::<AnimatedSprite2D>(&part) {
            animate_sprite(sprite, look);
        } else if let Some(player) = cast::<AnimationPlayer>(&part) {
            animate_player(player, look);
        } else if let Some(sprite) = cast::<Sprite2D>(&part).filter(|_| !animated) {
            tint(sprite, look);
        } else if let Some(mut light) = cast::<PointLight2D>(&part) {
            light.set_enabled(lit);
            if lit {
                light.show();
            }
        } else if is_particles(&part) {
            let once = part.get("one_shot").booleanize();
            part.set("emitting", &(look == Look::Igniting || (lit && !once)).to_variant());
        } else if is_sound(&part) && look == Look::Igniting && part.is_inside_tree() {
            part.call("play", &[]);
        }
    }
}

/// The animations that an animated `part` needs and does not have.
pub fn missing_animations(part: &Gd<Node>) -> Vec<&'static str> {
    let Some(names) = animations(part) else { return Vec::new() };
    let unlit = (!names.contains("unlit") && !names.contains("idle")).then_some("unlit");
    unlit.into_iter().chain((!names.contains("lit")).then_some("lit")).collect()
}

/// The names of a part's animations, if it is of an animated type.
pub fn animations(part: &Gd<Node>) -> Option<PackedStringArray> {
    if let Some(sprite) = cast::<AnimatedSprite2D>(part) {
        Some(
            sprite
                .get_sprite_frames()
                .map(|frames| frames.get_animation_names())
                .unwrap_or_default(),
        )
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
        // A new animation loops unless its author says otherwise, and then never finishes.
        let loops =
            sprite.get_sprite_frames().is_some_and(|frames| frames.get_animation_loop(name));
        let ended = if loops { "animation_looped" } else { "animation_finished" };
        let held = sprite.clone();
        let play_lit = Callable::from_linked_fn("lit", &sprite, move |_| {
            if let Some(sprite) = held.alive().filter(|sprite| sprite.get_animation() == "ignite") {
                animate_sprite(sprite, Look::Lit);
            }
        });
        sprite.connect_flags(ended, &play_lit, ConnectFlags::ONE_SHOT);
    }
    sprite.play_ex().name(name).done();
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

fn tint(mut sprite: Gd<Sprite2D>, look: Look) {
    let lit = look != Look::Unlit;
    let kept = sprite.has_meta(OWN_COLOR).then(|| sprite.get_meta(OWN_COLOR).try_to().ok());
    let own: Color = kept.flatten().unwrap_or_else(|| sprite.get_modulate());
    sprite.set_meta(OWN_COLOR, &if lit { own.to_variant() } else { Variant::nil() });
    sprite.set_modulate(if lit { own * GLOW } else { own });
}
