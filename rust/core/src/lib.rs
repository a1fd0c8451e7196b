//! The rules, progress and save format of Checkpoints. No engine, no clock.
//!
//! The [`Game`] owns all progress, as a [`Run`] for each level that is being played. The caller
//! reports what happened, calls [`Run::tick`] once per physics tick, and carries out the [`Effect`]s
//! it gets back, in order.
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
#![deny(missing_docs, clippy::indexing_slicing, clippy::string_slice, clippy::unreachable)]

mod contacts;
pub mod doorway;
mod effect;
mod game;
pub mod items;
pub mod jobs;
mod level_key;
mod life;
mod node_id;
pub mod numbering;
mod opening;
pub mod playtest;
mod progress;
mod rules;
mod run;
pub mod save;
mod scene_files;
pub mod script_tokens;
mod touch;
pub mod value;
mod warp;
pub mod world;

pub use contacts::Contacts;
pub use effect::{Effect, Split};
pub use game::{Extras, Game, GlobalChanges, LevelStart, NotSaved, RunId};
pub use level_key::LevelKey;
pub use life::{Destination, PlayerId, State};
pub use opening::{Entrance, Opening};
pub use progress::{
    Capture, FlagKind, FoundRoom, LevelRecord, Overview, PermanentCapture, Place, PlacedPickups,
    Progress, Reached, ReachedCheckpoint, Room, Route, Worlds,
};
pub use rules::{DeathRule, LifeRules, LitMode, Ordering, OwnReload, RespawnMethod, Rules, Scope};
pub use run::{Door, Pickup, Run, RunJobs, Settlement, StepMark};
pub use scene_files::SceneFiles;
pub use touch::{Teleport, Touch};
pub use value::Value;
pub use warp::WarpOrder;

/// A global position: x and y.
pub type Point = [f32; 2];

/// A name that is stable between runs: of a checkpoint, a tracked node, a flag or a pickup kind.
pub type Id = std::sync::Arc<str>;
