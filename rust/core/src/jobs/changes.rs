//! What one step did to the tracked world.

use crate::value::{Exact, Object, Type};
use crate::world::{Moment, NodeId, NodeState, ObjectTable};
use crate::{Id, Value};

/// Which of a level's two worlds a node is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    /// Under the level's root.
    Room,
    /// Outside the level's root, as an autoload is.
    Globals,
}

/// The owner of a tracked value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holder {
    /// A tracked node.
    Node(Side, NodeId),
    /// One of the game's objects, by its key.
    Object(Id),
    /// The level's flags.
    Flags,
}

/// One of a holder's values.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    /// A property, a variable or a flag.
    Property(Id),
    /// A node's transform.
    Pose,
    /// A node's visibility.
    Visible,
    /// A body's linear and angular velocity.
    Motion,
    /// A node's parent.
    Parent,
    /// What a node's save hook returns.
    Hook,
}

/// The place of one tracked value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    /// The node, object or flags that the value belongs to.
    pub holder: Holder,
    /// Which of the holder's values it is.
    pub part: Part,
    /// The moment that a restore returns the value to.
    pub moment: Moment,
}

/// The role of a value in a game. It decides what happens when both a job and play have changed the
/// value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    /// A script's variable. It may hold progress.
    Variable,
    /// A variable that is typed as an enum. A greater number is no gain.
    Enum,
    /// The engine's own state, such as a position. Play changes that all the time.
    BuiltIn,
    /// What a HUD shows of some other value.
    Shown,
}

/// A value that a step has changed.
#[derive(Clone, Debug)]
pub struct Change {
    /// Which value has changed.
    pub slot: Slot,
    /// The value's role in the game.
    pub kind: ValueKind,
    /// The value before the step.
    pub old: Value,
    /// The value after the step.
    pub new: Value,
    /// The value at the level's start, if that is known.
    pub start: Option<Value>,
}

/// A node that a step has freed, or taken out of the tree.
#[derive(Clone, Debug)]
pub struct Freed {
    /// The world that the node belongs to.
    pub side: Side,
    /// The moment that decides whether the node exists after a restore.
    pub moment: Moment,
    /// The node's state before the step.
    pub state: NodeState,
    /// Its variables as they were before the step, each as a change to the same value.
    pub variables: Vec<Change>,
}

/// A node that a step has added, or a part of one.
#[derive(Clone, Debug)]
pub struct Spawned {
    /// The world that the node belongs to.
    pub side: Side,
    /// The moment that decides whether the node exists after a restore.
    pub moment: Moment,
    /// The node's state after the step.
    pub state: NodeState,
}

/// All that one step did.
#[derive(Clone, Debug, Default)]
pub struct StepChanges {
    /// The values that it changed.
    pub values: Vec<Change>,
    /// The nodes that it freed.
    pub freed: Vec<Freed>,
    /// The nodes that it added.
    pub spawned: Vec<Spawned>,
    /// The objects that its new values and nodes hold.
    pub objects: ObjectTable,
    /// The kind and amount of each pickup that it has passed to `collect()`.
    pub pickups: Vec<(Id, i64)>,
}

impl Side {
    /// The room, and then the globals.
    pub const BOTH: [Self; 2] = [Self::Room, Self::Globals];
}

impl StepChanges {
    /// Whether the step did nothing that is tracked.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
            && self.freed.is_empty()
            && self.spawned.is_empty()
            && self.pickups.is_empty()
    }
}

impl Part {
    /// This part of a node, if `state` has it.
    pub fn read(&self, state: &NodeState) -> Option<Value> {
        match self {
            Self::Property(name) => state.value(name, 0).cloned(),
            // A pose is no matrix and a motion no vector. These types only have the right number of
            // floats.
            Self::Pose => Some(Value::Reals(Type::Transform2D, state.pose?.map(Exact).into())),
            Self::Visible => Some(Value::Bool(state.visible?)),
            Self::Motion => Some(Value::Reals(Type::Vector3, state.motion()?.map(Exact).into())),
            Self::Parent => Some(Object::Node(state.parent()?.clone()).into()),
            Self::Hook => state.custom().cloned(),
        }
    }

    /// Gives `state` a value such as [`Part::read`] returns.
    pub fn write(&self, state: &mut NodeState, value: Value) {
        match (self, value) {
            (Self::Property(name), value) => state.set(name, value),
            (Self::Pose, Value::Reals(_, numbers)) => {
                state.pose = to_array(&numbers);
                state.unmoved = false;
            }
            (Self::Visible, Value::Bool(is_visible)) => state.set_visible(is_visible),
            (Self::Motion, Value::Reals(_, numbers)) => {
                state.extra.get_or_insert_default().motion = to_array(&numbers);
            }
            (Self::Parent, Value::Object(object)) => {
                if let Object::Node(parent) = *object {
                    state.extra.get_or_insert_default().parent = Some(parent);
                }
            }
            (Self::Hook, value) => state.extra.get_or_insert_default().custom = Some(value),
            // `read` gives no such value for this part.
            _ => {}
        }
    }
}

/// The numbers as an array, if there are exactly `N`.
fn to_array<const N: usize>(numbers: &[Exact<f32>]) -> Option<[f32; N]> {
    let numbers: [Exact<f32>; N] = numbers.try_into().ok()?;
    Some(numbers.map(|number| number.0))
}

impl std::fmt::Display for Slot {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (&self.holder, &self.part) {
            (Holder::Node(_, id), Part::Property(name)) => write!(f, "{id}:{name}"),
            (Holder::Node(_, id), _) => write!(f, "{id}"),
            (Holder::Object(_), Part::Property(name)) => write!(f, "an object's {name}"),
            (Holder::Flags, Part::Property(name)) => write!(f, "the flag {name}"),
            (Holder::Object(_) | Holder::Flags, _) => f.write_str("a value"),
        }
    }
}
