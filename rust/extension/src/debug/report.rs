//! What a run that the editor started tells it, over the debugger's channel.

use checkpoints_core::playtest::PlayClock;
use godot::classes::{CharacterBody2D, EngineDebugger, Input};
use godot::prelude::*;

use crate::engine::{Held, cast};

/// The prefix of this extension's debugger messages.
pub const CHANNEL: &str = "checkpoints";

/// The most points that the path of a fall has.
const MAX_PATH: usize = 120;

/// Sends a message to the editor, if that has started this run.
pub fn send(message: &str, data: &VarArray) {
    if EngineDebugger::singleton().is_active() {
        EngineDebugger::singleton().send_message(&format!("{CHANNEL}:{message}"), data);
    }
}

/// How a player has died, which decides how the editor marks it.
#[derive(Clone, Copy)]
pub enum Death {
    /// It is marked where it began, with the path from there.
    Fall,
    Hit,
}

/// Follows the attempt that is under way.
#[derive(Default)]
pub struct Stopwatch {
    /// The checkpoint that it began at, or empty.
    from: String,
    clock: PlayClock,
    /// Where the player last stood, and each place since.
    path: Vec<Vector2>,
}

impl Stopwatch {
    /// Adds play time. If a warp or a reset has changed the active checkpoint, it starts again.
    pub fn advance(&mut self, active: String, delta: f64, player: Option<Gd<Node2D>>) {
        if self.from != active {
            *self = Self { from: active, ..Self::default() };
        }

        let input = Input::singleton();
        let has_input =
            input.is_anything_pressed() || input.get_last_mouse_velocity() != Vector2::ZERO;
        self.clock.advance(delta, has_input);

        // Only a `CharacterBody2D` can tell that it is in the air.
        let body = player.as_ref().and_then(cast::<CharacterBody2D>);
        if body.is_none_or(|body| body.is_on_floor()) {
            self.path.clear();
        }
        if let Some(player) = player
            && delta > 0.0
            && self.path.len() < MAX_PATH
        {
            self.path.push(player.get_global_position());
        }
    }

    /// Ends the attempt with a death at a global `place`.
    pub fn died(&mut self, root: &Gd<Node>, place: Vector2, death: Death) {
        let since_standing = std::mem::take(&mut self.path);
        let mut path: Vec<Vector2> = match death {
            // Every third point is enough to draw it.
            Death::Fall => since_standing.into_iter().step_by(3).collect(),
            Death::Hit => Vec::new(),
        };
        path.push(place);

        // The level may lie elsewhere in the game than in the editor.
        if let Some(root) = cast::<Node2D>(root) {
            for point in &mut path {
                *point = root.to_local(*point);
            }
        }
        self.report(root, "died", &PackedVector2Array::from(path).to_variant());
    }

    /// Ends the attempt at a checkpoint, or at the level's end if `to` is empty.
    pub fn cleared(&mut self, root: &Gd<Node>, to: &str) {
        self.report(root, "cleared", &to.to_variant());
        self.from = to.into();
    }

    /// Sends the scene's file, the checkpoint that the attempt began at, its seconds and its end.
    fn report(&mut self, root: &Gd<Node>, outcome: &str, end: &Variant) {
        let seconds = std::mem::take(&mut self.clock).seconds();
        if let Some(root) = root.alive() {
            send(outcome, &varray![&root.get_scene_file_path(), self.from.as_str(), seconds, end]);
        }
    }
}
