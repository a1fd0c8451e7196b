//! Blinking during the grace time.

use godot::prelude::*;

/// Seconds of one dim and one bright phase. Three flashes a second is the limit that guidelines
/// on photosensitivity set.
const PERIOD: f64 = 1.0 / 3.0;
const DIM: f32 = 0.35;

/// Dims a node, and gives it its own alpha back.
#[derive(Default)]
pub struct Blink {
    /// Set only while the node is dimmed.
    own_alpha: Option<f32>,
}

impl Blink {
    /// Shows `node` dim or bright, by the grace time that is left. With none it is bright.
    pub fn show(&mut self, mut node: Gd<Node2D>, grace_left: Option<f64>) {
        let dim = grace_left.is_some_and(|left| left % PERIOD < PERIOD / 2.0);
        if dim == self.own_alpha.is_some() {
            return;
        }
        let mut color = node.get_modulate();
        match self.own_alpha.take() {
            None => {
                self.own_alpha = Some(color.a);
                color.a *= DIM;
            }
            Some(own) if color.a == own * DIM => color.a = own,
            // The game has set an alpha of its own since.
            Some(_) => return,
        }
        node.set_modulate(color);
    }
}
