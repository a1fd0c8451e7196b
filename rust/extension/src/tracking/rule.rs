//! What one tracker asks for.

use checkpoints_core::Id;
use checkpoints_core::world::Moment;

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
