//! The tracked world as plain data. One model serves an in-place restore, a reload and a save.

use std::sync::Arc;

use smallvec::SmallVec;

use super::NodeId;
use crate::{Id, Value};

/// The tracked nodes at one moment.
///
/// A node of the level that is in neither list was added to the level since, and is left as it is.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    /// The nodes that existed.
    pub nodes: Vec<NodeState>,
    /// The level's own nodes that did not.
    pub gone: Vec<NodeId>,
}

/// One tracked node.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeState {
    /// Its identity.
    pub id: NodeId,
    /// Its local transform, if it has one that is tracked.
    pub pose: Option<Pose>,
    /// Whether that is the pose in which the level started it, which an edit may since have changed.
    pub unmoved: bool,
    /// Its visibility, if it has one that is tracked.
    pub visible: Option<bool>,
    /// The tracked properties. Nodes of one kind share the list.
    pub names: Arc<[Id]>,
    /// A value for each name, or none where it could not be read. Most nodes have so few that an
    /// allocation would be a fifth of their capture.
    pub values: SmallVec<[Option<Value>; 2]>,
    /// What few nodes have, boxed to keep the others small.
    pub extra: Option<Box<Extra>>,
}

/// Position x and y, rotation, scale x and y, and skew.
///
/// A matrix would not do: it cannot tell a sprite flipped with `scale.x = -1` from one turned over.
pub type Pose = [f32; 6];

/// Velocity x and y, and angular velocity.
pub type Motion = [f32; 3];

/// The rarer parts of a [`NodeState`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Extra {
    /// A body's motion.
    pub motion: Option<Motion>,
    /// Its parent, if it is a spawn or has left the parent that the level gave it.
    pub parent: Option<NodeId>,
    /// How to make it, if the level does not.
    pub spawn: Option<Spawn>,
    /// What its own save hook returned.
    pub custom: Option<Value>,
}

/// A node that appeared during play.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Spawn {
    /// Its scene file, or empty if it was built in code.
    pub scene: Id,
    /// Its name, or empty if the engine chose one.
    pub name: Id,
}

impl NodeState {
    /// The value of the property `name`, which is looked for at `hint` first.
    pub fn value(&self, name: &Id, hint: usize) -> Option<&Value> {
        let index = match self.names.get(hint) {
            Some(found) if Id::ptr_eq(found, name) || found == name => hint,
            _ => self.names.iter().position(|found| found == name)?,
        };
        self.values.get(index)?.as_ref()
    }

    /// See [`Extra::motion`].
    pub fn motion(&self) -> Option<Motion> {
        self.extra.as_ref()?.motion
    }

    /// See [`Extra::parent`].
    pub fn parent(&self) -> Option<&NodeId> {
        self.extra.as_ref()?.parent.as_ref()
    }

    /// See [`Extra::spawn`].
    pub fn spawn(&self) -> Option<&Spawn> {
        self.extra.as_ref()?.spawn.as_ref()
    }

    /// See [`Extra::custom`].
    pub fn custom(&self) -> Option<&Value> {
        self.extra.as_ref()?.custom.as_ref()
    }
}

impl Extra {
    /// Boxes it, unless it is empty.
    pub fn boxed(self) -> Option<Box<Self>> {
        (self != Self::default()).then(|| Box::new(self))
    }
}
