//! Work in flight: what a game's awaits, timers and tweens do to a checkpoint and to a respawn.
//!
//! A *wait* is something that will run game code by the clock. A *step* is one stretch of code that a
//! wait runs. A *job* is a wait, and each wait that follows it. Other waits that a step begins are the
//! job's *forks*.
//!
//! The engine's side reports the waits to [`Jobs`], and reads the tracked world on both sides of a step
//! to make a [`StepChanges`]. All that follows from those is decided here.

mod allowance;
mod baseline;
mod changes;
mod outcome;
mod record;
mod running;
mod set_back;
mod tally;
mod timeouts;

pub use allowance::{Allowance, Depth, Need, Pace};
pub(crate) use baseline::Baseline;
pub use changes::{Change, Freed, Holder, Part, Side, Slot, Spawned, StepChanges, ValueKind};
pub use outcome::{Outcome, Write};
pub use running::{BegunBy, COUNTED_TIME, Ending, JobId, Jobs, Step, WaitKind};
pub(crate) use set_back::SetBack;
pub use tally::{LeftOut, Reason};
pub(crate) use tally::{Tally, Verdict};
pub(crate) use timeouts::Timeouts;
