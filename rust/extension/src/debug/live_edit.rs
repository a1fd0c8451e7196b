//! Keeping what a designer changes in the editor while the game runs, so that a respawn does not undo it.

use checkpoints_core::world::NodeState;
use godot::classes::EngineDebugger;
use godot::prelude::*;

use super::CHANNEL;
use crate::engine::{plain, tree};
use crate::session;

/// Starts to hear the editor, unless that has been done or there is none.
pub fn listen() {
    let mut debugger = EngineDebugger::singleton();
    if let Some(mut root) =
        tree::root().filter(|_| debugger.is_active() && !debugger.has_capture(CHANNEL))
    {
        let on_message = |arguments: &[&Variant]| {
            let edit = arguments.get(1).and_then(|data| data.try_to::<VarArray>().ok());
            if let Some(edit) = edit {
                apply(&edit);
            }
            true
        };
        debugger.register_message_capture(CHANNEL, &Callable::from_fn("edited", on_message));
        // The debugger outlives this library's code.
        let stop = Callable::from_fn("stop_listening", |_| {
            EngineDebugger::singleton().unregister_message_capture(CHANNEL)
        });
        root.connect("tree_exiting", &stop);
    }
}

/// `edit` is the scene's file, a node's path in it, a property and its value.
fn apply(edit: &VarArray) -> Option<()> {
    let (scene, path) = (edit.get(0)?.to_string(), edit.get(1)?.try_to::<NodePath>().ok()?);
    let (property, value) = (edit.get(2)?.to_string(), edit.get(3)?);
    for level in
        session::get().services.levels.open().iter().filter(|level| level.scene_file() == scene)
    {
        let node = level.root.get_node_or_null(&path)?;
        if let Some(observer) = level.observer() {
            observer.on_edited(level, &node, &property);
        }
        let (property, value) = (property.clone(), value.clone());
        level.edit_node(&node, move |state| set(state, &property, &value));
    }
    Some(())
}

fn set(state: &mut NodeState, property: &str, value: &Variant) {
    match (property, &mut state.pose, value.try_to::<Vector2>()) {
        ("position", Some([x, y, ..]), Ok(to)) | ("scale", Some([.., x, y, _]), Ok(to)) => {
            (*x, *y) = (to.x, to.y)
        }
        ("rotation", Some([_, _, rotation, ..]), _) => {
            *rotation = value.try_to().unwrap_or(*rotation)
        }
        ("visible", ..) => state.visible = state.visible.and(value.try_to().ok()),
        _ => {}
    }
    let index = state.names.iter().position(|name| &**name == property);
    if let Some((own, value)) =
        index.and_then(|index| state.values.get_mut(index)).zip(plain::to_value(value).ok())
    {
        *own = Some(value);
    }
}
