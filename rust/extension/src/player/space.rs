//! Physics queries that also work when physics runs on its own thread.

use std::sync::LazyLock;

use godot::classes::{Engine, PhysicsDirectSpaceState2D, PhysicsServer2D, ProjectSettings};
use godot::prelude::*;

static IS_THREADED: LazyLock<bool> = LazyLock::new(|| {
    let setting = "physics/2d/run_on_separate_thread";
    ProjectSettings::singleton().get_setting_with_override(setting).booleanize()
});

/// The space that `node` is in, if it may be queried now.
pub fn of(node: &Gd<Node2D>) -> Option<Gd<PhysicsDirectSpaceState2D>> {
    let world = node.get_world_2d()?;
    if *IS_THREADED {
        if !Engine::singleton().is_in_physics_frame() {
            return None;
        }
        // Changes wait in a queue that a query does not see. Any getter waits for it to empty.
        PhysicsServer2D::singleton().space_is_active(world.get_space());
    }
    world.get_direct_space_state()
}
