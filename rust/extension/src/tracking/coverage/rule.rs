//! What one tracker asks for.

use checkpoints_core::Id;
use checkpoints_core::world::Moment;

/// How much of a node is tracked without being listed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Detail {
    /// Its existence, transform, visibility and motion.
    #[default]
    Basic,
    /// All that `Basic` has, with its script variables and its built-in state.
    Everything,
    /// Only some of it, and not its transform.
    Partial(Partial),
}

/// The nodes of which Everything sets back only a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Partial {
    /// A node under a `CanvasLayer`: its existence, its variables, and what it shows.
    Hud,
    /// A node under a `CanvasLayer` that runs while the game is paused: the values that it has on
    /// the screen.
    Menu,
    /// A node under a `CanvasLayer` that covers the screen: whether it is shown.
    Fade,
    /// A camera: its limits, its zoom and its variables.
    Camera,
    /// A sound player: the loop that it plays, and its variables.
    Sound,
}

impl Detail {
    /// Whether only some of the node is tracked.
    pub fn is_partial(self) -> bool {
        matches!(self, Self::Partial(_))
    }

    /// Whether the node is under a `CanvasLayer`.
    pub fn is_interface(self) -> bool {
        matches!(self, Self::Partial(Partial::Hud | Partial::Menu | Partial::Fade))
    }
}

/// A tracker's settings. Equal rules share a plan, so ten thousand trackers need only one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rule {
    /// Whether it covers nodes under its target. A tracker of the node itself wins over such a one.
    pub of_children: bool,
    /// Whether it comes from the project's settings. A tracker of the level wins over such a one.
    pub of_project: bool,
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
