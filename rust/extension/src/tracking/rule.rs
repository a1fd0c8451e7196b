//! What one tracker asks for.

use checkpoints_core::Id;

/// The moment that something is returned to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Moment {
    /// The active checkpoint, or the level's start before any.
    #[default]
    Checkpoint,
    /// The level's start, always.
    LevelStart,
}

/// A tracker's settings. Equal rules are shared, so ten thousand trackers need one plan.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rule {
    /// Whether it covers a node as one of its target's children, which is the weaker claim.
    pub of_children: bool,
    /// Property paths.
    pub properties: Vec<String>,
    /// Whether every script variable is tracked.
    pub all_script_variables: bool,
    /// What it returns to.
    pub moment: Moment,
    /// Whether every restore makes a fresh instance.
    pub rebuild: bool,
    /// What a touch collects.
    pub pickup_kind: Option<Id>,
}
