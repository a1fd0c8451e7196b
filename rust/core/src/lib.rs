//! The rules, progress and save format of Checkpoints. No engine, no clock.
//!
//! A [`Run`] is one level being played. The caller reports what happened, calls [`Run::tick`] once
//! per physics tick, and carries out the [`Effect`]s it gets back, in order.
//!
//! ```
//! use checkpoints_core::{Effect, Run, State, Touch};
//!
//! let mut run = Run::default();
//! let player = run.add_life();
//! run.touch(player, Touch::new("Torch2", 2));
//! run.tick(1.0 / 60.0);
//! assert_eq!(run.state(player), State::Saved);
//!
//! run.report_fall(player);
//! run.tick(1.0 / 60.0);
//! assert!(run.tick(1.2).contains(&Effect::Respawned(player)));
//! ```

#![forbid(unsafe_code)]
#![deny(missing_docs)]

mod effect;
mod life;
pub mod numbering;
pub mod playtest;
mod progress;
mod rules;
mod run;
pub mod save;
mod snapshot;
pub mod value;

pub use effect::Effect;
pub use life::{Seat, State};
pub use progress::{Progress, Reached, Route};
pub use rules::{LifeRules, LitMode, Ordering, RespawnMethod, Rules};
pub use run::{Pickup, Run, Teleport, Touch};
pub use snapshot::{Extra, Motion, NodeState, Pose, Snapshot, Spawn};
pub use value::Value;

/// A name that is stable between runs: of a checkpoint, a tracked node, a flag or a pickup kind.
pub type Id = std::sync::Arc<str>;
