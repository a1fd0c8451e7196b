//! A player who is given input after a respawn, and does not move.

use godot::classes::{Input, InputMap};
use godot::prelude::*;

/// The property of such a miss.
pub const STUCK: &str = "cannot move";
/// Game seconds of input before a player counts as stuck. A spawn's animation may hold it for a moment.
const PATIENCE: f64 = 1.5;
/// The engine's own actions that games also move their players with.
const STEERING: [&str; 4] = ["ui_left", "ui_right", "ui_up", "ui_down"];

/// Follows one player from a respawn until it has moved.
#[derive(Default)]
pub struct StuckPlayer {
    /// Where it was on the last tick.
    place: Option<Vector2>,
    seconds_of_input: f64,
}

/// What has come of a tick.
#[derive(PartialEq, Eq)]
pub enum Verdict {
    NotYet,
    Stuck,
    Moves,
}

impl StuckPlayer {
    /// Takes in a tick of `delta` game seconds.
    pub fn tick(&mut self, player: &Gd<Node2D>, delta: f64) -> Verdict {
        let place = player.get_global_position();
        let Some(before) = self.place.replace(place) else { return Verdict::NotYet };
        if !has_input() {
            return Verdict::NotYet;
        }

        // One that drops to the floor has not been steered there.
        let step = place - before;
        let has_dropped =
            step.x.abs() < 0.01 && step.y > 0.0 && self.seconds_of_input < PATIENCE / 2.0;
        if step.length() > 0.01 && !has_dropped {
            return Verdict::Moves;
        }

        self.seconds_of_input += delta;
        if self.seconds_of_input > PATIENCE { Verdict::Stuck } else { Verdict::NotYet }
    }
}

/// Whether any action that may move a player is held.
fn has_input() -> bool {
    let input = Input::singleton();
    let actions = InputMap::singleton().get_actions();
    actions.iter_shared().any(|action| input.is_action_pressed(&action) && is_for_play(&action))
}

/// Whether an action is neither a menu's nor one of debug mode's keys.
fn is_for_play(action: &StringName) -> bool {
    if action.begins_with("ui_") {
        return STEERING.iter().any(|steering| *action == *steering);
    }
    !action.begins_with("checkpoints_")
}
