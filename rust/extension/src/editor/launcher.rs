//! Starting a run with a [`PlayFrom`] request, at a moment when the editor can.

use godot::classes::{EditorInterface, INode};
use godot::prelude::*;

use crate::debug::PlayFrom;
use crate::engine::message::warn;

/// Runs `scene` with `request` within a frame, in place of any run that is under way.
pub fn launch(scene: GString, request: PlayFrom) {
    let mut editor = EditorInterface::singleton();
    let Some(mut parent) = editor.get_base_control() else { return };
    // The plugin withdraws the request when it sees a run end. So it must see this end first, or the
    // new run would find no request, and write the real save.
    editor.stop_playing_scene();

    let mut launcher = Gd::from_init_fn(|base| Launcher { scene, request, base });
    // That is after the plugin's turn.
    launcher.set_process_priority(1);
    parent.add_child(&launcher);
}

/// Starts the run from its `process`. The editor first saves its scenes behind a progress dialog, which
/// reports errors in a deferred call, and runs frames in which the caller would still be borrowed.
#[derive(GodotClass)]
#[class(no_init, tool, internal, base = Node, rename = CheckpointLauncher)]
struct Launcher {
    scene: GString,
    request: PlayFrom,
    base: Base<Node>,
}

#[godot_api]
impl INode for Launcher {
    fn process(&mut self, _delta: f64) {
        // The progress dialog's frames must neither come here again, nor free this node.
        self.base_mut().set_process(false);
        if self.request.write() {
            EditorInterface::singleton().play_custom_scene(&self.scene);
        } else {
            warn("The game cannot be played from there: the folder .godot is read-only.");
        }
        self.base_mut().queue_free();
    }
}
