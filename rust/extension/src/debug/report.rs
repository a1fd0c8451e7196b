//! What a run that the editor started tells the playtest view, over the debugger's channel.

use checkpoints_core::Id;
use godot::classes::EngineDebugger;
use godot::prelude::*;

use crate::engine::{Held, cast};

/// The prefix of this extension's debugger messages.
pub const CHANNEL: &str = "checkpoints";

/// Times the attempt that is under way.
#[derive(Default)]
pub struct Stopwatch {
    from: Option<Id>,
    seconds: f64,
}

impl Stopwatch {
    /// Adds play time. If a warp or a reset has changed the active checkpoint, it starts again.
    pub fn advance(&mut self, active: Option<Id>, delta: f64) {
        if self.from != active {
            *self = Self { from: active, seconds: 0.0 };
        }
        self.seconds += delta;
    }

    /// Ends the attempt with a death at a global `place`.
    pub fn died(&mut self, root: &Gd<Node>, place: Vector2) {
        let place = cast::<Node2D>(root).map_or(place, |root| root.to_local(place));
        self.report(root, "died", &place.to_variant());
    }

    /// Ends the attempt at a checkpoint, or at the level's end.
    pub fn cleared(&mut self, root: &Gd<Node>, to: Option<&Id>) {
        self.report(root, "cleared", &to.map(Id::to_string).unwrap_or_default().to_variant());
        self.from = to.cloned();
    }

    /// Sends the scene's file, the checkpoint that the attempt began at, its seconds and its end.
    fn report(&mut self, root: &Gd<Node>, outcome: &str, end: &Variant) {
        let seconds = std::mem::take(&mut self.seconds);
        if let Some(root) = root.alive().filter(|_| EngineDebugger::singleton().is_active()) {
            let from = self.from.as_deref().unwrap_or_default();
            let data = varray![&root.get_scene_file_path(), from, seconds, end];
            EngineDebugger::singleton().send_message(&format!("{CHANNEL}:{outcome}"), &data);
        }
    }
}
