//! Telling a physics callback from the rest of a physics frame.

use std::cell::Cell;

use godot::classes::{Engine, RayCast2D, ShapeCast2D};
use godot::obj::Singleton;
use godot::prelude::*;

use super::{cast, tree};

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
        if !Engine::singleton().is_in_physics_frame() {
            return false;
        }
        let Some(usual) = self.0.get() else { return false };
        difference().is_some_and(|now| now > usual)
    }
}

/// By how many physics frames the engine's count is ahead of the tree's.
fn difference() -> Option<i64> {
    Some(Engine::singleton().get_physics_frames().cast_signed() - tree::get()?.get_frame())
}

/// Makes a `RayCast2D` or a `ShapeCast2D` that is at work look again now.
pub fn refresh_cast(node: &Gd<Node>) {
    if !node.is_inside_tree() || !node.get("enabled").booleanize() {
        return;
    }
    if let Some(mut ray) = cast::<RayCast2D>(node) {
        ray.force_raycast_update();
    } else if let Some(mut shape_cast) = cast::<ShapeCast2D>(node)
        // To cast with no shape is an engine error.
        && shape_cast.get_shape().is_some()
    {
        shape_cast.force_shapecast_update();
    }
}
