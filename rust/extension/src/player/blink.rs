//! Blinking during the grace time.

use godot::prelude::*;

/// Seconds of one dim and one bright phase. Three flashes a second is the limit that guidelines
/// on photosensitivity set.
const PERIOD: f64 = 1.0 / 3.0;
const DIM: f32 = 0.35;

/// The node's own alpha, while it is dimmed.
#[derive(Default)]
pub struct Blink(Option<f32>);

impl Blink {
    pub fn show(&mut self, mut node: Gd<Node2D>, grace_left: Option<f64>) {
        let dim = grace_left.is_some_and(|left| left % PERIOD < PERIOD / 2.0);
        if dim == self.0.is_some() {
            return;
        }
        let mut color = node.get_modulate();
        match self.0.take() {
            None => {
                self.0 = Some(color.a);
                color.a *= DIM;
            }
            Some(own) if color.a == own * DIM => color.a = own,
            // The game has set an alpha of its own since.
            Some(_) => return,
        }
        node.set_modulate(color);
    }
}
