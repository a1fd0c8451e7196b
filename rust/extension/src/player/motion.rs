//! How a player moves and which way it faces, for a door that carries both into the next room.

use godot::classes::{AnimatedSprite2D, CharacterBody2D, RigidBody2D, Sprite2D};
use godot::prelude::*;

use crate::engine::{Held, cast, tree};

/// A body's velocity. Any other node has none.
pub fn velocity(node: &Gd<Node2D>) -> Vector2 {
    if let Some(body) = cast::<CharacterBody2D>(node) {
        body.get_velocity()
    } else if let Some(body) = cast::<RigidBody2D>(node) {
        body.get_linear_velocity()
    } else {
        Vector2::ZERO
    }
}

pub fn set_velocity(node: &Gd<Node2D>, velocity: Vector2) {
    if let Some(mut body) = cast::<CharacterBody2D>(node) {
        body.set_velocity(velocity);
    } else if let Some(mut body) = cast::<RigidBody2D>(node) {
        body.set_linear_velocity(velocity);
    }
}

/// Which way a player faces. Games show that by turning or mirroring it or a part, or by flipping a sprite.
#[derive(Clone, Default)]
pub struct Facing {
    parts: Vec<PartFacing>,
}

#[derive(Clone)]
struct PartFacing {
    /// From the player, since the next room may have another instance of it.
    path: NodePath,
    rotation: f32,
    scale: Vector2,
    /// A sprite's `flip_h`.
    is_flipped: Option<bool>,
}

impl Facing {
    pub fn of(player: &Gd<Node2D>) -> Self {
        let mut parts = Vec::new();
        for part in tree::find_all::<Node2D>(player) {
            parts.push(PartFacing {
                path: player.get_path_to(&part),
                rotation: part.get_rotation(),
                scale: part.get_scale(),
                is_flipped: is_flipped(&part),
            });
        }
        Self { parts }
    }

    /// Has `player` face this way.
    pub fn apply(&self, player: &Gd<Node2D>) {
        for facing in &self.parts {
            // Moving a part can run the game's code, which may free the player.
            let Some(player) = player.alive() else { return };
            let Some(mut part) = player.try_get_node_as::<Node2D>(&facing.path) else { continue };
            if let Some(is_flipped) = facing.is_flipped {
                set_flipped(&part, is_flipped);
            }

            // A part that is only turned or squashed is in the middle of an animation, which the next
            // room's player does not finish.
            let is_mirrored_otherwise = is_mirrored(part.get_scale()) != is_mirrored(facing.scale);
            if part == player || is_mirrored_otherwise {
                // The engine may report a mirrored node as one turned over, so both go together.
                let scale = part.get_scale().abs() * facing.scale.sign();
                part.set_rotation(facing.rotation);
                part.set_scale(scale);
            }
        }
    }
}

fn is_mirrored(scale: Vector2) -> bool {
    scale.x * scale.y < 0.0
}

fn is_flipped(node: &Gd<Node2D>) -> Option<bool> {
    match cast::<Sprite2D>(node) {
        Some(sprite) => Some(sprite.is_flipped_h()),
        None => Some(cast::<AnimatedSprite2D>(node)?.is_flipped_h()),
    }
}

fn set_flipped(node: &Gd<Node2D>, is_flipped: bool) {
    if let Some(mut sprite) = cast::<Sprite2D>(node) {
        sprite.set_flip_h(is_flipped);
    } else if let Some(mut sprite) = cast::<AnimatedSprite2D>(node) {
        sprite.set_flip_h(is_flipped);
    }
}
