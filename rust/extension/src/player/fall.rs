//! Noticing a fall.

use godot::classes::CharacterBody2D;
use godot::prelude::*;

use super::sensor::Movement;
use crate::engine::cast;

/// Pixels a tick under which a body is taken to be at rest.
const STILL: f32 = 0.01;

/// How low counts as a fall.
#[derive(Clone, Copy, Default)]
pub struct FallLimits {
    /// A global y.
    pub line: Option<f64>,
    /// A distance below the last floor, against the body's `up_direction`.
    pub distance: Option<f64>,
}

/// Where the player is, and where it last stood.
#[derive(Default)]
pub struct FallWatcher {
    place: Vector2,
    floor: Vector2,
    /// Zero before the first tick.
    down: Vector2,
    /// Whether it rose on the last tick, which makes the top of a jump no floor.
    rising: bool,
}

impl FallWatcher {
    /// Notes this tick's position, and returns whether the player is standing or rising.
    pub fn follow(&mut self, node: &Gd<Node2D>, movement: Movement) -> bool {
        let place = node.get_global_position();
        let body = cast::<CharacterBody2D>(node);
        let down = body.as_ref().map_or(Vector2::DOWN, |body| -body.get_up_direction());
        // A height that was climbed must not become a depth when gravity flips.
        let flipped = down.dot(self.down) < 0.5;
        let sink = if flipped { 0.0 } else { (place - self.place).dot(down) };
        let at_rest = sink.abs() < STILL && !self.rising;
        let standing = at_rest || body.is_some_and(|body| body.is_on_floor());
        // The game's own door or portal may lead far down, and is no fall.
        let starts_anew = standing || flipped || movement == Movement::Teleport;
        let floor = if starts_anew { place } else { self.floor };
        *self = Self { place, floor, down, rising: sink < -STILL };
        standing || self.rising
    }

    /// Whether the player is past either of the `limits`.
    pub fn is_past(&self, limits: FallLimits) -> bool {
        let depth = f64::from((self.place - self.floor).dot(self.down));
        limits.line.is_some_and(|line| f64::from(self.place.y) > line)
            || limits.distance.is_some_and(|distance| depth > distance)
    }
}
