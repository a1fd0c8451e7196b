//! Following a game's awaits, timers and tweens, and telling where each of their steps begins and ends.
//!
//! It only observes. No game code is cancelled, hurried or called early. What a job is, and what follows
//! from its steps, is in [`checkpoints_core::jobs`].

mod clocks;
mod finder;
mod follower;
mod handlers;
mod looping;
mod new_objects;
mod signal_waits;
mod tweens;

pub use finder::NoTimers;
pub use follower::{StepListener, Waits};
use godot::classes::Timer;
use godot::prelude::*;
pub use looping::Looping;

/// The nodes whose `queue_free` a game has connected to a running `Timer` in play.
pub fn freed_by(timer: &Gd<Timer>) -> Vec<Gd<Node>> {
    let mut nodes = Vec::new();
    for handler in handlers::of(&clocks::Source::new(timer.clone(), "timeout")) {
        // What a scene has connected is connected again when its timer returns.
        if !handler.is_in_scene() && !timer.is_stopped() {
            nodes.extend(handler.freed_node());
        }
    }
    nodes
}

/// How many handlers a signal has, and how many of those are awaits.
pub fn count_handlers(object: &Gd<Object>, signal: &str) -> (usize, usize) {
    let all = handlers::of(&clocks::Source::new(object.clone(), signal));
    let awaits = all.iter().filter(|handler| handler.awaiting_state().is_some()).count();
    (all.len(), awaits)
}
