//! What jobs do to the tracked nodes: reading that around a step, and carrying out what the
//! rules make of it.

mod apply;
mod first_frame;
mod mirror;
mod reader;
mod unfinished;

pub use apply::{change_start, explains, restore_nodes, restore_nodes_and_spare, write_values};
pub use first_frame::first_frame_changes;
pub use reader::{Purpose, StepReader};
pub use unfinished::{RunningTimer, gone_with, reloading_timers, running_timers};
