//! What the rules know of one tracked node, and what a snapshot records of it.

use super::NodeId;

/// The moment that something is returned to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Moment {
    /// The active checkpoint, or the level's start before any.
    #[default]
    Checkpoint,
    /// The level's start on a rest or a respawn, and otherwise how it was left.
    Rest,
    /// None: it is remembered, and never set back.
    Never,
    /// The level's start, always.
    LevelStart,
}

impl Moment {
    /// Whether a capture for this moment records what returns to `other`. A capture of the level's
    /// start records everything.
    pub fn includes(self, other: Self) -> bool {
        self == other || self == Self::LevelStart
    }
}

/// Who made a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The level, as it was loaded, or as a part of something else.
    Placed,
    /// The level's code, as the level was set up. Another instance of the level may make another.
    MadeAtStart,
    /// It appeared in the level's first frame, so the level most likely makes it.
    FirstFrame,
    /// It appeared during play.
    Spawned,
    /// It is the root or an autoload, which is never freed or rebuilt.
    Fixed,
    /// It is a player, of whom only properties are tracked.
    Player,
}

/// What has happened to a node since it was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeStatus {
    /// It is under the parent that it came with.
    InPlace,
    /// It has left its parent at least once, so where it is must be asked.
    Moved,
    /// A coin that was touched. Counted or not, it may be on its way out.
    Touched,
    /// A coin that was counted. It is gone, however long it stays in the tree.
    Collected,
    /// It left with an untracked section, so whether it is gone is for that section to say.
    Unloaded,
}

/// Whether a node is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    /// It exists, and is not about to be freed.
    Present,
    /// It is about to be freed.
    Leaving,
    /// It was freed.
    Freed,
}

/// One tracked node as it is now.
#[derive(Clone, Debug)]
pub struct NodeFacts<'a> {
    /// Its identity.
    pub id: &'a NodeId,
    /// Who made it.
    pub origin: Origin,
    /// What has happened to it.
    pub status: NodeStatus,
    /// Whether it is there.
    pub presence: Presence,
    /// The moment that decides whether it exists after a restore.
    pub moment: Moment,
    /// The parent that it came with.
    pub home: &'a NodeId,
    /// The parent that it has now. It is not needed while the status is [`NodeStatus::InPlace`].
    pub parent: Option<NodeId>,
    /// Whether play has left it in a state that only a fresh instance mends.
    pub needs_rebuild: bool,
    /// Whether a player rides it as its child, and would be freed with it.
    pub holds_player: bool,
}

/// What a snapshot holds of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recorded {
    /// The node's state.
    State,
    /// That the node is gone.
    Gone,
    /// Nothing.
    Nothing,
}

impl Origin {
    /// Whether a restore may free, rebuild or reparent such a node.
    pub fn is_replaceable(self) -> bool {
        !matches!(self, Self::Fixed | Self::Player)
    }
}

impl NodeStatus {
    /// The status of a node that has left its parent, `with_section` or by itself.
    #[must_use]
    pub fn after_exit(self, with_section: bool) -> Self {
        match self {
            Self::InPlace if with_section => Self::Unloaded,
            Self::InPlace => Self::Moved,
            other => other,
        }
    }
}

impl NodeFacts<'_> {
    /// What a snapshot of all that returns to `moment` holds of this node.
    pub fn recorded(&self, moment: Moment) -> Recorded {
        let decides_existence = moment.includes(self.moment) && self.origin.is_replaceable();
        let is_spawn = self.origin == Origin::Spawned;

        let exists = self.presence == Presence::Present && self.status != NodeStatus::Collected;
        if exists {
            // To list a spawn is to say that it exists. Any other node may be listed for its
            // properties alone.
            return if is_spawn && !decides_existence {
                Recorded::Nothing
            } else {
                Recorded::State
            };
        }

        // A spawn is gone by not being listed, and an unloaded node may come back with its section.
        if decides_existence && !is_spawn && self.status != NodeStatus::Unloaded {
            Recorded::Gone
        } else {
            Recorded::Nothing
        }
    }
}
