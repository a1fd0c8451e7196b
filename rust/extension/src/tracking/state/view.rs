//! What a `Camera2D` is set to show.

use checkpoints_core::Value;
use godot::classes::Camera2D;
use godot::prelude::*;

use crate::engine::script::script_variables;
use crate::engine::{Held, cast};

/// What a snapshot calls whether it is the current camera.
pub const CURRENT: &str = "@current";

/// What is tracked of a camera.
pub fn names(camera: &Gd<Node>) -> Vec<&'static str> {
    let mut names =
        vec!["limit_left", "limit_top", "limit_right", "limit_bottom", "zoom", "enabled", CURRENT];
    // A variable may go with its place, such as the room that it shows. Both return, or they would
    // disagree.
    if !script_variables(camera).is_empty() {
        names.extend(["position", "offset"]);
    }
    names
}

pub fn is_current(node: &Gd<Node>) -> Option<Value> {
    Some(Value::Bool(cast::<Camera2D>(node)?.is_current()))
}

/// Makes the camera current if it was. One that was not gives way when the other is made current.
pub fn set_current(node: &Gd<Node>, state: &Variant) {
    let Some(mut camera) = cast::<Camera2D>(node).in_tree() else { return };
    // The engine logs an error for a camera that is disabled.
    if state.booleanize() && camera.is_enabled() {
        camera.make_current();
    }
}
