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
    // Its variables may say where it is, as that of the room which it shows does.
    if !script_variables(camera).is_empty() {
        names.extend(["position", "offset"]);
    }
    names
}

pub fn is_current(node: &Gd<Node>) -> Option<Value> {
    Some(Value::Bool(cast::<Camera2D>(node)?.is_current()))
}

pub fn set_current(node: &Gd<Node>, state: &Variant) -> Option<()> {
    let mut camera = cast::<Camera2D>(node).in_tree()?;
    if state.booleanize() && camera.is_enabled() {
        camera.make_current();
    }
    Some(())
}
