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

        timer.stop();
    }
    // Starting has made the time left its period.
    timer.set_wait_time(period.max(0.001));
    timer.set_paused(item(state, 2)?);
    Some(())
}

#[inline]
pub fn is_running(node: &Gd<Node>) -> bool {
    static IS_STOPPED: Getter<bool> = Getter::new("Timer", "is_stopped");
    Direct(node).read(&IS_STOPPED) == Some(false)
}
