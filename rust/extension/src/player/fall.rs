//! Noticing a fall.

use godot::classes::CharacterBody2D;
use godot::prelude::*;

use crate::engine::cast;

/// How low counts as a fall.
#[derive(Clone, Copy, Default)]
pub struct FallLimits {
    /// A global y.
    pub line: Option<f64>,
    /// A distance below the last floor.
    pub distance: Option<f64>,
}

/// Where the player last stood.
#[derive(Default)]
pub struct Footing {
    floor: Option<f32>,
    last_y: Option<f32>,
    /// Whether it has risen since it last stood, which makes the top of a jump no floor.
    rising: bool,
}

impl Footing {
    /// Pixels a tick under which a body is taken to be at rest.
    const STILL: f32 = 0.01;

    /// Returns whether the player is held up, and whether it has fallen.
    pub fn check(
        &mut self,
        node: &Gd<Node2D>,
        teleported: bool,
        limits: FallLimits,
    ) -> (bool, bool) {
        let y = node.get_global_position().y;
        let sink = y - self.last_y.replace(y).unwrap_or(y);
        let level = sink.abs() < Self::STILL && !self.rising;
        self.rising = sink < -Self::STILL;
        let standing = level || cast::<CharacterBody2D>(node).is_some_and(|it| it.is_on_floor());
        // The game's own door or portal may lead far down, and is no fall.
        if standing || teleported {
            self.floor = Some(y);
        }
        let drop = f64::from(y - self.floor.unwrap_or(y));
        let fell = limits.line.is_some_and(|line| f64::from(y) > line)
            || limits.distance.is_some_and(|distance| drop > distance);
        (standing || self.rising, fell)
    }
}
