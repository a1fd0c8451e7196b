//! A tracked node's transform, visibility and motion.

use std::cell::Cell;
use std::rc::Rc;

use checkpoints_core::world::{Motion, Pose};
use godot::builtin::Side;
use godot::classes::control::GrowDirection;
use godot::classes::{CharacterBody2D, Container, Control, RigidBody2D};
use godot::prelude::*;

use crate::engine::direct::{Class, Direct, Getter};
use crate::engine::{Held, cast};
use crate::player::body;

/// The most specific of a node's classes that has something to track.
#[derive(Clone, Copy)]
pub enum Kind {
    Node,
    CanvasLayer,
    Control,
    Node2D,
    CharacterBody,
    RigidBody,
}

/// What a node's [`Kind`] has of these.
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

    /// Turns on local transform notifications, unless the node has a script, which may use them too.
    pub fn begin(&self, node: &Gd<Node>) -> Option<Self> {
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

    /// Notes that the node has changed, and tells whether this is its first change.
    pub fn end(&self) -> bool {
        self.holds() && self.holds.replace(Some(false)).is_some()
    }

    /// Whether it is still as it was.
    #[inline]
    pub fn holds(&self) -> bool {
        self.holds.get() == Some(true)
    }
}

impl Kind {
    pub fn of(node: &Gd<Node>) -> Self {
        static KINDS: [(Class, Kind); 5] = [
            (Class::new("RigidBody2D"), Kind::RigidBody),
            (Class::new("CharacterBody2D"), Kind::CharacterBody),
            (Class::new("Node2D"), Kind::Node2D),
            (Class::new("Control"), Kind::Control),
            (Class::new("CanvasLayer"), Kind::CanvasLayer),
        ];
        KINDS.iter().find(|(class, _)| Direct(node).is(class)).map_or(Self::Node, |(_, kind)| *kind)
    }

    /// Nothing, if the node is freed.
    #[inline]
    pub fn placement(self, node: &Gd<Node>) -> Placement {
        static ITEM_IS_VISIBLE: Getter<bool> = Getter::new("CanvasItem", "is_visible");
        static LAYER_IS_VISIBLE: Getter<bool> = Getter::new("CanvasLayer", "is_visible");
        let (pose, visible) = match self {
            Self::Node => (None, None),
            Self::CanvasLayer => (None, Direct(node).read(&LAYER_IS_VISIBLE)),
            Self::Control => {
                (cast(node).as_ref().and_then(pose_of_control), Direct(node).read(&ITEM_IS_VISIBLE))
            }
            _ => (pose_of_node_2d(node), Direct(node).read(&ITEM_IS_VISIBLE)),
        };
        Placement { pose, visible, motion: self.motion(node) }
    }

    #[inline]
    fn motion(self, node: &Gd<Node>) -> Option<Motion> {
        static VELOCITY: Getter<Vector2> = Getter::new("CharacterBody2D", "get_velocity");
        static LINEAR: Getter<Vector2> = Getter::new("RigidBody2D", "get_linear_velocity");
        static ANGULAR: Getter<f64> = Getter::new("RigidBody2D", "get_angular_velocity");
        let (linear, angular) = match self {
            Self::CharacterBody => (Direct(node).read(&VELOCITY)?, 0.0),
            Self::RigidBody => (Direct(node).read(&LINEAR)?, Direct(node).read(&ANGULAR)? as f32),
            _ => return None,
        };
        Some([linear.x, linear.y, angular])
    }
}

#[inline]
fn pose_of_node_2d(node: &Gd<Node>) -> Option<Pose> {
    static TRANSFORM: Getter<Transform2D> = Getter::new("CanvasItem", "get_transform");
    static ROTATION: Getter<f64> = Getter::new("Node2D", "get_rotation");
    static SCALE: Getter<Vector2> = Getter::new("Node2D", "get_scale");
    static SKEW: Getter<f64> = Getter::new("Node2D", "get_skew");
    let Transform2D { a, b, origin } = Direct(node).read(&TRANSFORM)?;
    if a.y == 0.0 && b.x == 0.0 && a.x > 0.0 && b.y > 0.0 {
        return Some([origin.x, origin.y, 0.0, a.x, b.y, 0.0]);
    }
    let (rotation, scale, skew) =
        (Direct(node).read(&ROTATION)?, Direct(node).read(&SCALE)?, Direct(node).read(&SKEW)?);
    Some([origin.x, origin.y, rotation as f32, scale.x, scale.y, skew as f32])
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

/// Sets a node's transform, without physics or interpolation taking that for motion.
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
            if let Some(mut node) = node.alive() {
                change(&mut node);
            }
        }
        body::finish_teleport(&node);
    });
}
