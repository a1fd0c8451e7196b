//! What one tracker asks for.

use checkpoints_core::Id;
use checkpoints_core::world::Moment;

/// How much of a node is tracked without being listed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Detail {
    /// Its existence, transform, visibility and motion.
    #[default]
    Basic,
    /// Those, its script variables and its built-in state.
    Everything,
    /// Only what shows a value, because it is part of a HUD or a menu.
    ShownValues,
}

/// A tracker's settings. Equal rules share a plan, so ten thousand trackers need only one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rule {
    /// Whether it covers nodes under its target. A tracker of the node itself wins over such a one.
    pub of_children: bool,
    /// How much of a node it asks for beyond its list.
    pub detail: Detail,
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
