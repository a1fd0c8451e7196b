//! Names for nodes that are the same in every run of a level.

use std::fmt;
use std::iter::successors;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Id;

/// No scene is deeper. Without a limit, a damaged save could exhaust the stack.
const MAX_DEPTH: usize = 256;

/// Marks a name that would otherwise be read as another kind of step. No node's name can hold it.
const ESCAPE: char = '%';

/// The way to a node from its level's root, a spawn or a player. The default is the root.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(Option<Arc<(NodeId, Step)>>);

/// One step of a [`NodeId`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Step {
    /// A child with a name.
    Name(Id),
    /// A child that the engine named, by its place among those that code added.
    Unnamed(i64),
    /// A scene tile, by its cell.
    Tile([i32; 2]),
    /// A section that needs more than its name to be told from others. See [`crate::world::Sections`].
    Section(Id),
    /// A node that appeared during play, by a serial number.
    Spawn(u64),
    /// A player, counted from 0.
    Player(usize),
    /// The top of the scene tree, for a parent that lies outside the level.
    Outside,
}

impl NodeId {
    /// The id of the node one step further.
    #[must_use]
    pub fn join(&self, step: Step) -> Self {
        Self(Some(Arc::new((self.clone(), step))))
    }

    /// Its parent and its last step, unless it is the root.
    pub fn split(&self) -> Option<(&Self, &Step)> {
        self.0.as_deref().map(|(parent, step)| (parent, step))
    }

    /// Itself, its parent, and so on, without the root.
    pub fn lineage(&self) -> impl Iterator<Item = &Self> {
        successors(Some(self), |id| Some(id.split()?.0)).filter(|id| id.0.is_some())
    }

    /// Its steps, last first.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.lineage().filter_map(|id| Some(id.split()?.1))
    }

    /// Its steps, from the root on.
    pub fn to_steps(&self) -> Vec<Step> {
        let mut steps: Vec<_> = self.steps().cloned().collect();
        steps.reverse();
        steps
    }

    /// The id of the node that `steps` lead to from this one.
    #[must_use]
    pub fn join_all(&self, steps: &[Step]) -> Self {
        let mut id = self.clone();
        for step in steps {
            id = id.join(step.clone());
        }
        id
    }

    /// Its id if the node `from`, which it is or lies under, were called `to`.
    pub fn moved(&self, from: &Self, to: &Self) -> Option<Self> {
        Some(to.join_all(self.to_steps().strip_prefix(from.to_steps().as_slice())?))
    }

    /// Whether it is of a spawn or of a part of one.
    pub fn is_in_spawn(&self) -> bool {
        matches!(self.steps().last(), Some(Step::Spawn(_)))
    }

    /// Whether it is of a player or of a part of one.
    pub fn is_in_player(&self) -> bool {
        matches!(self.steps().last(), Some(Step::Player(_)))
    }

    /// Reads what `to_string` wrote. None if it is deeper than any scene.
    pub fn parse(text: &str) -> Option<Self> {
        let steps = || text.split('/').filter(|step| *step != ".").map(Step::parse);
        let build = || steps().fold(Self::default(), |parent, step| parent.join(step));
        (text.split('/').count() <= MAX_DEPTH).then(build)
    }
}

impl From<Step> for NodeId {
    fn from(step: Step) -> Self {
        Self::default().join(step)
    }
}

impl Step {
    fn parse(text: &str) -> Self {
        let name = || Self::Name(text.strip_prefix(ESCAPE).unwrap_or(text).into());
        Self::parse_special(text).unwrap_or_else(name)
    }

    fn parse_special(text: &str) -> Option<Self> {
        let between = |start, end| text.strip_prefix(start)?.strip_suffix(end);
        let step = match text.chars().next() {
            None => Self::Outside,
            _ if text.contains('@') => Self::Section(text.into()),
            Some('#') => Self::Unnamed(between("#", "")?.parse().ok()?),
            Some('(') => {
                let (x, y) = between("(", ")")?.split_once(", ")?;
                Self::Tile([x.parse().ok()?, y.parse().ok()?])
            }
            _ => match between("<", ">")?.split_once(' ')? {
                ("spawn", serial) => Self::Spawn(serial.parse().ok()?),
                ("player", number) => Self::Player(number.parse::<usize>().ok()?.checked_sub(1)?),
                _ => return None,
            },
        };
        // "#01" is a name.
        (step.to_string() == text).then_some(step)
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Name(name) if Self::parse_special(name).is_some() => write!(f, "{ESCAPE}{name}"),
            Self::Name(text) | Self::Section(text) => f.write_str(text),
            Self::Unnamed(index) => write!(f, "#{index}"),
            Self::Tile([x, y]) => write!(f, "({x}, {y})"),
            Self::Spawn(serial) => write!(f, "<spawn {serial}>"),
            Self::Player(player) => write!(f, "<player {}>", player.saturating_add(1)),
            Self::Outside => Ok(()),
        }
    }
}

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.split() {
            None => f.write_str("."),
            Some((Self(None), step)) => step.fmt(f),
            Some((parent, step)) => write!(f, "{parent}/{step}"),
        }
    }
}

impl Serialize for NodeId {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for NodeId {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let too_deep = || de::Error::custom(format_args!("a node is deeper than {MAX_DEPTH}"));
        Self::parse(&String::deserialize(from)?).ok_or_else(too_deep)
    }
}
