//! What a run that the editor started tells the playtest view, over the debugger's channel.

use checkpoints_core::Id;
use godot::classes::EngineDebugger;
use godot::prelude::*;

use crate::engine::{Held, cast};

/// The prefix of this extension's debugger messages.
pub const CHANNEL: &str = "checkpoints";

/// One try at a stretch.
pub struct Report {
    /// The level's scene file.
    pub scene: String,
    /// The checkpoint that it began at, or empty for the level's start.
    pub from: String,
    /// Seconds of play.
    pub seconds: f64,
    /// The checkpoint that it reached, empty for the level's end; or where the player died.
    pub end: Result<String, Vector2>,
}

impl Report {
    fn send(&self) {
        let end = self.end.as_ref().map_or_else(ToGodot::to_variant, ToGodot::to_variant);
        let data = varray![self.scene.as_str(), self.from.as_str(), self.seconds, &end];
        EngineDebugger::singleton().send_message(&format!("{CHANNEL}:attempt"), &data);
    }

    /// Reads a message that a run has sent.
    pub fn receive(data: &VarArray) -> Option<Self> {
        let end = data.get(3)?;
        Some(Self {
            scene: data.get(0)?.try_to().ok()?,
            from: data.get(1)?.try_to().ok()?,
            seconds: data.get(2)?.try_to().ok()?,
            end: end.try_to().map(Ok).or_else(|_| end.try_to().map(Err)).ok()?,
        })
    }
}

/// Times the try that is under way.
#[derive(Default)]
pub struct Stopwatch {
    from: Option<Id>,
    seconds: f64,
}

impl Stopwatch {
    /// Adds play time. If the active checkpoint has changed by a warp or a reset, a new try begins.
    pub fn advance(&mut self, active: Option<Id>, delta: f64) {
        if self.from != active {
            *self = Self { from: active, seconds: 0.0 };
        }
        self.seconds += delta;
    }

    /// Ends the try with a death at a global `place`.
    pub fn died(&mut self, root: &Gd<Node>, place: Vector2) {
        let place = cast::<Node2D>(root).map_or(place, |root| root.to_local(place));
        self.end(root, Err(place));
    }

    /// Ends the try at a checkpoint, or at the level's end.
    pub fn cleared(&mut self, root: &Gd<Node>, to: Option<&Id>) {
        self.end(root, Ok(to.map(Id::to_string).unwrap_or_default()));
        self.from = to.cloned();
    }

    fn end(&mut self, root: &Gd<Node>, end: Result<String, Vector2>) {
        let seconds = std::mem::take(&mut self.seconds);
        if let Some(root) = root.alive().filter(|_| EngineDebugger::singleton().is_active()) {
            let from = self.from.as_deref().unwrap_or_default().into();
            Report { scene: root.get_scene_file_path().to_string(), from, seconds, end }.send();
        }
    }
}
