//! A player who is given input after a respawn, and does not move.

use godot::classes::{Input, InputMap};
use godot::prelude::*;

/// The property of such a miss.
pub const STUCK: &str = "cannot move";
/// Game seconds of input. A spawn's animation may hold the player for a moment.
const PATIENCE: f64 = 1.5;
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
    pub fn tick(&mut self, player: &Gd<Node2D>, delta: f64) -> Verdict {
        let place = player.get_global_position();
        let Some(before) = self.place.replace(place).filter(|_| has_input()) else {
            return Verdict::NotYet;
        };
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

fn has_input() -> bool {
    let input = Input::singleton();
    let is_of_game = |action: &StringName| {
        let is_menus =
            action.begins_with("ui_") && STEERING.iter().all(|steering| *action != *steering);
        !is_menus && !action.begins_with("checkpoints_")
    };
    InputMap::singleton()
        .get_actions()
        .iter_shared()
        .any(|action| input.is_action_pressed(&action) && is_of_game(&action))
}
