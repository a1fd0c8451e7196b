//! Keeping what a designer changes in the editor while the game runs, so that a respawn does not undo it.

use checkpoints_core::world::{NodeState, Pose};
use godot::classes::EngineDebugger;
use godot::prelude::*;

use super::CHANNEL;
use crate::engine::{plain, tree};
use crate::session;

/// Starts to hear the editor, unless that has been done or there is none.
pub fn listen() {
    let mut debugger = EngineDebugger::singleton();
    if !debugger.is_active() || debugger.has_capture(CHANNEL) {
        return;
    }
    let Some(mut root) = tree::root() else { return };
    debugger.register_message_capture(CHANNEL, &Callable::from_fn("edited", on_message));

    // The debugger outlives this library's code.
    let stop = Callable::from_fn("stop_listening", |_| {
        EngineDebugger::singleton().unregister_message_capture(CHANNEL)
    });
    root.connect("tree_exiting", &stop);
}

/// The debugger passes a message's name and its data, and asks whether the message is known.
fn on_message(arguments: &[&Variant]) -> bool {
    if let Some(data) = arguments.get(1)
        && let Some(edit) = Edit::parse(data)
    {
        edit.apply();
    }
    true
}

/// One property that the designer has changed.
struct Edit {
    scene_file: String,
    /// From the scene's root.
    path: NodePath,
    property: String,
    value: Variant,
}

impl Edit {
    fn parse(data: &Variant) -> Option<Self> {
        let data = data.try_to::<VarArray>().ok()?;
        Some(Self {
            scene_file: data.get(0)?.to_string(),
            path: data.get(1)?.try_to().ok()?,
            property: data.get(2)?.to_string(),
            value: data.get(3)?,
        })
    }

    /// Changes what the node returns to. The editor's own live editing changes the node itself.
    fn apply(&self) {
        for level in session::get().services.levels.open().iter() {
            if level.scene_file() != self.scene_file {
                continue;
            }
            let Some(node) = level.root.get_node_or_null(&self.path) else { return };
            if let Some(observer) = level.observer() {
                observer.on_edited(level, &node, &self.property);
            }
            let property = self.property.clone();
            let value = self.value.clone();
            level.edit_node(&node, move |state| set(state, &property, &value));
        }
    }
}

/// Gives a property a new value in a recorded state, if that state has the property.
fn set(state: &mut NodeState, property: &str, value: &Variant) {
    if let Some(pose) = &mut state.pose {
        set_in_pose(pose, property, value);
    }
    if property == "visible" && state.visible.is_some() {
        state.visible = value.try_to().ok();
    }
    if let Some(index) = state.names.iter().position(|name| &**name == property)
        && let Some(recorded) = state.values.get_mut(index)
        && let Ok(value) = plain::to_value(value)
    {
        *recorded = Some(value);
    }
}

fn set_in_pose(pose: &mut Pose, property: &str, value: &Variant) {
    let [x, y, rotation, scale_x, scale_y, _skew] = pose;
    match (property, value.try_to::<Vector2>()) {
        ("position", Ok(position)) => {
            *x = position.x;
            *y = position.y;
        }
        ("scale", Ok(scale)) => {
            *scale_x = scale.x;
            *scale_y = scale.y;
        }
        ("rotation", _) => *rotation = value.try_to().unwrap_or(*rotation),
        _ => {}
    }
}
