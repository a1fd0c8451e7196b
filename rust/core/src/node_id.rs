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
///
/// An id is its parent's id and one more step. Siblings share the parent's, so a clone costs no
/// copy.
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
        let (parent, step) = self.0.as_deref()?;
        Some((parent, step))
    }

    /// Itself, its parent, and so on, without the root.
    pub fn lineage(&self) -> impl Iterator<Item = &Self> {
        successors(Some(self), |id| id.parent()).filter(|id| !id.is_root())
    }

    /// Its steps, last first.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.lineage().filter_map(Self::last_step)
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

    /// Its id once the node `from` has the id `to`. None unless it is `from` or lies under it.
    pub fn moved(&self, from: &Self, to: &Self) -> Option<Self> {
        let steps = self.to_steps();
        let below = steps.strip_prefix(from.to_steps().as_slice())?;
        Some(to.join_all(below))
    }

    /// Whether it names a spawn, or a node inside one.
    pub fn is_in_spawn(&self) -> bool {
        matches!(self.first_step(), Some(Step::Spawn(_)))
    }

    /// Whether it names a player, or a node inside one.
    pub fn is_in_player(&self) -> bool {
        matches!(self.first_step(), Some(Step::Player(_)))
    }

    /// Reads what `to_string` wrote. None if it is deeper than any scene.
    pub fn parse(text: &str) -> Option<Self> {
        if text.split('/').count() > MAX_DEPTH {
            return None;
        }
        let mut id = Self::default();
        for step in text.split('/') {
            // The root is written as ".".
            if step != "." {
                id = id.join(Step::parse(step));
            }
        }
        Some(id)
    }

    fn is_root(&self) -> bool {
        self.0.is_none()
    }

    fn parent(&self) -> Option<&Self> {
        let (parent, _) = self.split()?;
        Some(parent)
    }

    /// The step that leaves the root.
    fn first_step(&self) -> Option<&Step> {
        self.steps().last()
    }

    fn last_step(&self) -> Option<&Step> {
        let (_, step) = self.split()?;
        Some(step)
    }
}

impl From<Step> for NodeId {
    fn from(step: Step) -> Self {
        Self::default().join(step)
    }
}

impl Step {
    fn parse(text: &str) -> Self {
        match Self::parse_special(text) {
            Some(step) => step,
            None => Self::Name(text.strip_prefix(ESCAPE).unwrap_or(text).into()),
        }
    }

    /// The step that `text` stands for, unless it is a plain name.
    fn parse_special(text: &str) -> Option<Self> {
        let step = if text.is_empty() {
            // What comes before the first slash of an absolute path.
            Self::Outside
        } else if text.contains('@') {
            // A name that the game gives a node cannot hold this sign.
            Self::Section(text.into())
        } else if let Some(index) = text.strip_prefix('#') {
            Self::Unnamed(index.parse().ok()?)
        } else if let Some(cell) = between('(', text, ')') {
            let (x, y) = cell.split_once(", ")?;
            Self::Tile([x.parse().ok()?, y.parse().ok()?])
        } else {
            match between('<', text, '>')?.split_once(' ')? {
                ("spawn", serial) => Self::Spawn(serial.parse().ok()?),
                // The text counts players from 1.
                ("player", number) => Self::Player(number.parse::<usize>().ok()?.checked_sub(1)?),
                _ => return None,
            }
        };
        // Only the spelling that `Display` writes is special. "#01" is a name.
        if step.to_string() == text { Some(step) } else { None }
    }
}

/// What `text` has between `open` at its start and `close` at its end.
fn between(open: char, text: &str, close: char) -> Option<&str> {
    text.strip_prefix(open)?.strip_suffix(close)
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
            Some((parent, step)) if parent.is_root() => step.fmt(f),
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
        let text = String::deserialize(from)?;
        match Self::parse(&text) {
            Some(id) => Ok(id),
            None => Err(de::Error::custom(format_args!("a node is deeper than {MAX_DEPTH}"))),
        }
    }
}
