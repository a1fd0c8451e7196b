//! What a run that the editor started tells it, over the debugger's channel.

use std::collections::VecDeque;

use checkpoints_core::playtest::PlayClock;
use godot::classes::{CharacterBody2D, EngineDebugger, Input};
use godot::prelude::*;

use crate::engine::{Held, cast};

/// The prefix of this extension's debugger messages.
pub const CHANNEL: &str = "checkpoints";

/// The most points that the path of a fall has.
const MAX_PATH: usize = 120;

pub fn send(message: &str, data: &VarArray) {
    if EngineDebugger::singleton().is_active() {
        EngineDebugger::singleton().send_message(&format!("{CHANNEL}:{message}"), data);
    }
}

/// Follows the attempt that is under way.
#[derive(Default)]
pub struct Stopwatch {
    /// The checkpoint that it began at, or empty.
    from: String,
    clock: PlayClock,
    /// Where the player last stood, and each place since.
    path: VecDeque<Vector2>,
}

impl Stopwatch {
    /// Adds play time. If a warp or a reset has changed the active checkpoint, it starts again.
    pub fn advance(&mut self, active: String, delta: f64, player: Option<Gd<Node2D>>) {
        if self.from != active {
            *self = Self { from: active, ..Self::default() };
        }
        let (input, place) =
            (Input::singleton(), player.as_ref().map(|player| player.get_global_position()));
        self.clock.advance(
            delta,
            input.is_anything_pressed() || input.get_last_mouse_velocity() != Vector2::ZERO,
        );
        let is_standing =
            player.as_ref().and_then(cast::<CharacterBody2D>).is_none_or(|body| body.is_on_floor());
        if is_standing {
            self.path.clear();
        }
        self.path.extend(place.filter(|_| self.path.len() < MAX_PATH && delta > 0.0));
    }

    /// Ends the attempt with a death at a global `place`. A fall is marked where it began.
    pub fn died(&mut self, root: &Gd<Node>, place: Vector2, is_fall: bool) {
        let local = |place| cast::<Node2D>(root).map_or(place, |root| root.to_local(place));
        let path = std::mem::take(&mut self.path).into_iter().step_by(3).filter(|_| is_fall);
        let path: PackedVector2Array = path.chain([place]).map(local).collect();
        self.report(root, "died", &path.to_variant());
    }

    /// Ends the attempt at a checkpoint, or with none at the level's end.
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
