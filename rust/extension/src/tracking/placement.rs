//! A tracked node's transform, visibility and motion, through typed calls, which cost a fraction
//! of `get()` by name.

use std::cell::Cell;
use std::rc::Rc;

use checkpoints_core::world::{Motion, Pose};
use godot::builtin::Side;
use godot::classes::control::GrowDirection;
use godot::classes::{CanvasLayer, CharacterBody2D, Container, Control, RigidBody2D};
use godot::prelude::*;

use crate::engine::{Held, cast, direct};
use crate::player::body;

/// A node, as the most specific type that has something to track.
pub enum TypedNode {
    Bare,
    Layer(Gd<CanvasLayer>),
    Control(Gd<Control>),
    Placed(Gd<Node2D>),
    Character(Gd<Node2D>, Box<Gd<CharacterBody2D>>),
    Rigid(Gd<Node2D>, Box<Gd<RigidBody2D>>),
}

/// What a [`TypedNode`] has of these.
#[derive(Default)]
pub struct Placement {
    pub pose: Option<Pose>,
    pub visible: Option<bool>,
    pub motion: Option<Motion>,
}

/// Tells, without asking the engine, that a pickup has not been moved, shown or hidden.
#[derive(Clone)]
pub struct Unchanged {
    holds: Rc<Cell<Option<bool>>>,
    /// Where a scene file put it, if one did.
    placed_at: Option<Vector2>,
}

impl Unchanged {
    /// For a node that is entering the tree, before any `_ready` can have moved it.
    pub fn new(node: &Gd<Node2D>) -> Self {
        Self { holds: Rc::default(), placed_at: node.get_owner().map(|_| node.get_position()) }
    }

    /// Whether it also stands where every instance of its level has it.
    #[inline]
    pub fn holds_since_load(&self) -> bool {
        self.holds() && self.placed_at.is_some()
    }

    /// Asks for the notification. A script may have its own use for it, and is left alone.
    pub(super) fn begin(&self, node: &Gd<Node>) -> Option<Self> {
        let unused = self.holds.get().is_none() && node.get_script().is_none();
        let mut node = cast::<Node2D>(node).filter(|_| unused)?;
        node.set_notify_local_transform(true);
        self.holds.set(Some(true));
        Some(Self {
            holds: self.holds.clone(),
            placed_at: self
                .placed_at
                .filter(|place| *place == node.get_position() && node.is_visible()),
        })
    }

    /// The node has changed. Tells whether that is news.
    pub fn end(&self) -> bool {
        self.holds() && self.holds.replace(Some(false)).is_some()
    }

    /// Whether it is still as it was.
    #[inline]
    pub fn holds(&self) -> bool {
        self.holds.get() == Some(true)
    }
}

/// Makes the [`TypedNode`] of a node of one class, without trying each type in turn.
pub type Wrap = fn(Gd<Node>) -> TypedNode;

impl TypedNode {
    /// The [`Wrap`] for nodes of `sample`'s class.
    pub fn wrapper(sample: &Gd<Node>) -> Wrap {
        if cast::<RigidBody2D>(sample).is_some() {
            |node| {
                cast(&node)
                    .zip(cast(&node))
                    .map_or(Self::Bare, |motion| Self::Rigid(motion.0, Box::new(motion.1)))
            }
        } else if cast::<CharacterBody2D>(sample).is_some() {
            |node| {
                cast(&node)
                    .zip(cast(&node))
                    .map_or(Self::Bare, |motion| Self::Character(motion.0, Box::new(motion.1)))
            }
        } else if cast::<Node2D>(sample).is_some() {
            |node| node.try_cast().map_or(Self::Bare, Self::Placed)
        } else if cast::<Control>(sample).is_some() {
            |node| node.try_cast().map_or(Self::Bare, Self::Control)
        } else {
            |node| node.try_cast().map_or(Self::Bare, Self::Layer)
        }
    }

    /// Nothing, if the node is freed.
    #[inline]
    pub fn placement(&self) -> Placement {
        let shown = |visible| Placement { visible, ..Placement::default() };
        let node = match self {
            Self::Bare => return Placement::default(),
            Self::Layer(layer) => return shown(layer.alive().map(|layer| layer.is_visible())),
            Self::Control(control) => {
                let control = control.alive();
                let pose = control.as_ref().and_then(pose_of_control);
                return Placement { pose, ..shown(control.map(|control| control.is_visible())) };
            }
            Self::Placed(node) | Self::Character(node, _) | Self::Rigid(node, _) => node,
        };
        let Some((Transform2D { a, b, origin }, visible)) = direct::placement(node) else {
            return Placement::default();
        };
        let pose = if a.y == 0.0 && b.x == 0.0 && a.x > 0.0 && b.y > 0.0 {
            [origin.x, origin.y, 0.0, a.x, b.y, 0.0]
        } else {
            let scale = node.get_scale();
            [origin.x, origin.y, node.get_rotation(), scale.x, scale.y, node.get_skew()]
        };
        let motion = match self {
            Self::Character(_, body) => Some((body.get_velocity(), 0.0)),
            Self::Rigid(_, body) => Some((body.get_linear_velocity(), body.get_angular_velocity())),
            _ => None,
        };
        let motion = motion.map(|(linear, angular)| [linear.x, linear.y, angular]);
        Placement { pose: Some(pose), visible: Some(visible), motion }
    }
}

/// None if a container, an anchor or its own size has a say in where the control is.
fn pose_of_control(control: &Gd<Control>) -> Option<Pose> {
    let free = control.get_parent().is_some_and(|parent| cast::<Container>(&parent).is_none())
        && [Side::LEFT, Side::TOP].into_iter().all(|side| control.get_anchor(side) == 0.0)
        && [control.get_h_grow_direction(), control.get_v_grow_direction()]
            == [GrowDirection::END; 2];
    let (place, scale) = (control.get_position(), control.get_scale());
    free.then(|| [place.x, place.y, control.get_rotation(), scale.x, scale.y, 0.0])
}

/// Sets a body's velocities.
pub fn set_motion(node: &Gd<Node>, [x, y, angular]: Motion) {
    if let Some(mut body) = cast::<CharacterBody2D>(node) {
        body.set_velocity(Vector2::new(x, y));
    } else if let Some(mut body) = cast::<RigidBody2D>(node) {
        body.set_linear_velocity(Vector2::new(x, y));
        body.set_angular_velocity(angular);
    }
}

/// Moves a node at a stroke.
pub fn set_pose(node: &Gd<Node>, [x, y, rotation, scale_x, scale_y, skew]: Pose) {
    if let Some(mut control) = cast::<Control>(node) {
        control.set_rotation(rotation);
        control.set_scale(Vector2::new(scale_x, scale_y));
        control.set_position(Vector2::new(x, y));
    }
    let Some(node) = cast::<Node2D>(node) else { return };
    let changes: [&dyn Fn(&mut Node2D); 4] = [
        &|node| node.set_rotation(rotation),
        &|node| node.set_scale(Vector2::new(scale_x, scale_y)),
        &|node| node.set_skew(skew),
        &|node| node.set_position(Vector2::new(x, y)),
    ];
    body::without_physics_sync(&node, || {
        for change in changes {
            node.alive().iter_mut().for_each(|node| change(node));
        }
        body::finish_teleport(&node);
    });
}
