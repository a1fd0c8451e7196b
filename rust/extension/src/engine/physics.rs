//! Telling a physics callback from the rest of a physics frame.

use std::cell::Cell;

use godot::classes::Engine;
use godot::obj::Singleton;

use super::tree;

/// The server delivers its signals, such as `body_entered`, after the engine has counted the new
/// frame and before the tree has. This holds the usual difference between the two counts.
#[derive(Default)]
pub struct PhysicsFrames(Cell<Option<i64>>);

impl PhysicsFrames {
    /// Call it on the tree's `physics_frame`.
    pub fn begin_frame(&self) {
        self.0.set(difference());
    }

    /// Whether the physics server is delivering its signals.
    pub fn in_callback(&self) -> bool {
        Engine::singleton().is_in_physics_frame()
            && self.0.get().is_some_and(|usual| difference() > Some(usual))
    }
}

fn difference() -> Option<i64> {
    Some(Engine::singleton().get_physics_frames().cast_signed() - tree::get()?.get_frame())
}
