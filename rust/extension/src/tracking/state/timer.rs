//! Where a `Timer` stands.

use checkpoints_core::Value;
use godot::classes::Timer;
use godot::prelude::*;

use super::interface::runs_in_this_pause;
use super::parts::{float, item, list};
use crate::engine::cast;
use crate::engine::direct::{Direct, Getter};

/// What a snapshot calls this state.
pub const NAME: &str = "@timer";

/// The time left, the period, and whether it is paused.
pub fn get(node: &Gd<Node>) -> Option<Value> {
    static TIME_LEFT: Getter<f64> = Getter::new("Timer", "get_time_left");
    static WAIT_TIME: Getter<f64> = Getter::new("Timer", "get_wait_time");
    static IS_PAUSED: Getter<bool> = Getter::new("Timer", "is_paused");

    let left = Direct(node).read(&TIME_LEFT)?;
    let period = Direct(node).read(&WAIT_TIME)?;
    let is_paused = Direct(node).read(&IS_PAUSED)?;
    Some(list([float(left), float(period), Value::Bool(is_paused)]))
}

pub fn set(node: &Gd<Node>, state: &Variant) {
    let Some(mut timer) = cast::<Timer>(node) else { return };
    let Some(left) = item::<f64>(state, 0) else { return };
    let Some(period) = item::<f64>(state, 1) else { return };

    // The time left has no setter, and a timer outside the tree cannot be started.
    if left > 0.0 && timer.is_inside_tree() {
        timer.start_ex().time_sec(left).done();
    } else if !timer.is_stopped() {
        if runs_in_this_pause(node) {
            return;
        }
        timer.stop();
    }

    // Starting has made the time left its period. The engine refuses a period of zero.
    timer.set_wait_time(period.max(0.001));
    if let Some(is_paused) = item(state, 2) {
        timer.set_paused(is_paused);
    }
}

#[inline]
pub fn is_running(node: &Gd<Node>) -> bool {
    static IS_STOPPED: Getter<bool> = Getter::new("Timer", "is_stopped");
    Direct(node).read(&IS_STOPPED) == Some(false)
}
