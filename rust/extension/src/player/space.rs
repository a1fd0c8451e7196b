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
    if *IS_THREADED && !Engine::singleton().is_in_physics_frame() {
        return None;
    }
    apply_queued_changes();
    node.get_world_2d()?.get_direct_space_state()
}

/// With threaded physics, the changes of this tick wait in a queue that queries and
/// `move_and_slide()` do not see.
pub fn apply_queued_changes() {
    if *IS_THREADED && Engine::singleton().is_in_physics_frame() {
        // Freeing anything makes the server index its new shapes, and any getter empties the queue.
        let mut server = PhysicsServer2D::singleton();
        let freed = server.circle_shape_create();
        let asked = server.circle_shape_create();
        server.free_rid(freed);
        server.shape_get_type(asked);
        server.free_rid(asked);
    }
}
