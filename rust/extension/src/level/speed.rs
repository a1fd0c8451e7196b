//! The game's slow motion.

use std::cell::Cell;

use godot::classes::Engine;
use godot::prelude::*;

/// The game's speed when it is not in slow motion. It outlives levels, as the engine's time scale does.
pub struct NormalSpeed(Cell<f64>);

impl Default for NormalSpeed {
    fn default() -> Self {
        Self(Cell::new(1.0))
    }
}

impl NormalSpeed {
    /// A checkpoint is taken, or a level begins.
    pub fn note_checkpoint(&self) {
        self.0.set(time_scale());
    }

    /// Slow motion that the checkpoint caught may have ended since.
    pub fn tick(&self) {
        if self.0.get() < 1.0 {
            self.0.set(self.0.get().max(time_scale().min(1.0)));
        }
    }

    pub fn is_slow_motion(&self) -> bool {
        time_scale() < self.0.get().min(1.0)
    }

    /// Ends slow motion that began after the checkpoint. Whatever would have done that may be gone.
    pub fn end_slow_motion(&self) {
        if self.is_slow_motion() {
            Engine::singleton().set_time_scale(self.0.get());
        }
    }
}

fn time_scale() -> f64 {
    Engine::singleton().get_time_scale()
}
