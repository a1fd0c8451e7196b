//! Where a `Timer` stands, and what a kill zone's timer leaves undone when it is stopped.

use checkpoints_core::Value;
use godot::classes::{Area2D, Engine, Timer};
use godot::prelude::*;

use super::interface::runs_in_this_pause;
use super::parts::{float, item, list};
use crate::engine::direct::{Direct, Getter};
use crate::engine::{Held, cast, script_text};

/// What a snapshot calls this state.
pub const NAME: &str = "@timer";

/// The time left, the period, and whether it is paused.
pub fn get(node: &Gd<Node>) -> Option<Value> {
    static TIME_LEFT: Getter<f64> = Getter::new("Timer", "get_time_left");
    static WAIT_TIME: Getter<f64> = Getter::new("Timer", "get_wait_time");
    static IS_PAUSED: Getter<bool> = Getter::new("Timer", "is_paused");
    let (left, period) = (Direct(node).read(&TIME_LEFT)?, Direct(node).read(&WAIT_TIME)?);
    Some(list([float(left), float(period), Value::Bool(Direct(node).read(&IS_PAUSED)?)]))
}

pub fn set(node: &Gd<Node>, state: &Variant) -> Option<()> {
    let (mut timer, left, period) =
        (cast::<Timer>(node)?, item::<f64>(state, 0)?, item::<f64>(state, 1)?);
    if left > 0.0 && timer.is_inside_tree() {
        timer.start_ex().time_sec(left).done();
    } else if !timer.is_stopped() {
        if runs_in_this_pause(node) {
            return None;
        }
        end_slow_motion(node);
        timer.stop();
    }
    // Starting has made the time left its period.
    timer.set_wait_time(period.max(0.001));
    timer.set_paused(item(state, 2)?);
    Some(())
}

/// Whether it is the timer of an area that reloads the scene. If a checkpoint or a door caught that
/// running, the player would die again after every return.
pub fn delays_a_reload(node: &Gd<Node>) -> bool {
    let is_kill_zone = |parent: Gd<Node>| {
        cast::<Area2D>(&parent).is_some() && script_text::mentions(&parent, "reload_current_scene")
    };
    node.alive().and_then(|node| node.get_parent()).is_some_and(is_kill_zone)
}

/// A kill zone often slows the game until its timer ends. Call this for a node that is about to be
/// stopped or freed.
pub fn end_slow_motion(node: &Gd<Node>) {
    let sets_time_scale = |parent: Gd<Node>| script_text::mentions(&parent, "time_scale");
    if is_slow_motion()
        && cast::<Timer>(node).is_some_and(|timer| !timer.is_stopped())
        && node.get_parent().is_some_and(sets_time_scale)
    {
        Engine::singleton().set_time_scale(1.0);
    }
}

pub fn is_slow_motion() -> bool {
    Engine::singleton().get_time_scale() < 1.0
}
