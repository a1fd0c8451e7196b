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

/// A node's transform, visibility and motion, as far as its [`Kind`] has them.
#[derive(Default)]
pub struct Placement {
    pub pose: Option<Pose>,
    pub visible: Option<bool>,
    pub motion: Option<Motion>,
}

/// Tells, without asking the engine, that a pickup has not been moved, shown or hidden.
#[derive(Clone)]
pub struct Unchanged {
    /// Shared between the pickup, which hears of its changes, and its tracked node.
    watch: Rc<Cell<Watch>>,
    /// Where a scene file put it, if one did.
    placed_at: Option<Vector2>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Watch {
    #[default]
    NotBegun,
    NoChange,
    Changed,
}

impl Unchanged {
    /// For a node that is entering the tree, before any `_ready` can have moved it.
    pub fn new(node: &Gd<Node2D>) -> Self {
        let placed_at = if node.get_owner().is_some() { Some(node.get_position()) } else { None };
        Self { watch: Rc::default(), placed_at }
    }

    /// Whether it also stands where every instance of its level has it.
    #[inline]
    pub fn holds_since_load(&self) -> bool {
        self.holds() && self.placed_at.is_some()
    }

    /// Begins to watch `node`, by turning on its local transform notifications. None if it was
    /// watched before, or has a script, which may use those too.
    pub fn begin(&self, node: &Gd<Node>) -> Option<Self> {
        if self.watch.get() != Watch::NotBegun || node.get_script().is_some() {
            return None;
        }
        let mut node = cast::<Node2D>(node)?;
        node.set_notify_local_transform(true);
        self.watch.set(Watch::NoChange);

        // A `_ready` may have moved or hidden it since it entered, and may do otherwise the next
        // time.
        let placed_at =
            self.placed_at.filter(|place| *place == node.get_position() && node.is_visible());
        Some(Self { watch: self.watch.clone(), placed_at })
    }

    /// Notes that the node has changed, and tells whether this is its first change.
    pub fn end(&self) -> bool {
        let is_first_change = self.holds();
        if is_first_change {
            self.watch.set(Watch::Changed);
        }
        is_first_change
    }

    /// Whether it is still as it was.
    #[inline]
    pub fn holds(&self) -> bool {
        self.watch.get() == Watch::NoChange
    }
}

impl Kind {
    pub fn of(node: &Gd<Node>) -> Self {
        // A class comes before the one that it extends.
        static KINDS: [(Class, Kind); 5] = [
            (Class::new("RigidBody2D"), Kind::RigidBody),
            (Class::new("CharacterBody2D"), Kind::CharacterBody),
            (Class::new("Node2D"), Kind::Node2D),
            (Class::new("Control"), Kind::Control),
            (Class::new("CanvasLayer"), Kind::CanvasLayer),
        ];
        for (class, kind) in &KINDS {
            if Direct(node).is(class) {
                return *kind;
            }
        }
        Self::Node
    }

    /// Reads the placement of a node of this kind. It is empty if the node is freed.
    #[inline]
    pub fn placement(self, node: &Gd<Node>) -> Placement {
        static ITEM_IS_VISIBLE: Getter<bool> = Getter::new("CanvasItem", "is_visible");
        static LAYER_IS_VISIBLE: Getter<bool> = Getter::new("CanvasLayer", "is_visible");

        let pose = match self {
            Self::Node | Self::CanvasLayer => None,
            Self::Control => pose_of_control(node),
            Self::Node2D | Self::CharacterBody | Self::RigidBody => pose_of_node_2d(node),
        };
        let visible = match self {
            Self::Node => None,
            Self::CanvasLayer => Direct(node).read(&LAYER_IS_VISIBLE),
            _ => Direct(node).read(&ITEM_IS_VISIBLE),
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

    // Most nodes are neither turned, skewed nor flipped. One call of the engine tells all of those.
    let Transform2D { a, b, origin } = Direct(node).read(&TRANSFORM)?;
    if a.y == 0.0 && b.x == 0.0 && a.x > 0.0 && b.y > 0.0 {
        return Some([origin.x, origin.y, 0.0, a.x, b.y, 0.0]);
    }

    // A matrix cannot tell a flip from a turn, so the node is asked for the parts.
    let rotation = Direct(node).read(&ROTATION)?;
    let scale = Direct(node).read(&SCALE)?;
    let skew = Direct(node).read(&SKEW)?;
    Some([origin.x, origin.y, rotation as f32, scale.x, scale.y, skew as f32])
}

/// None if a container, an anchor or its own size has a say in where the control is.
fn pose_of_control(node: &Gd<Node>) -> Option<Pose> {
    let control = cast::<Control>(node)?;
    let is_free = cast::<Container>(&control.get_parent()?).is_none()
        && control.get_anchor(Side::LEFT) == 0.0
        && control.get_anchor(Side::TOP) == 0.0
        && control.get_h_grow_direction() == GrowDirection::END
        && control.get_v_grow_direction() == GrowDirection::END;
    if !is_free {
        return None;
    }

    let position = control.get_position();
    let scale = control.get_scale();
    Some([position.x, position.y, control.get_rotation(), scale.x, scale.y, 0.0])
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
    body::without_physics_sync(&node, || {
        // Each setter may notify the node's script, which may free it.
        if let Some(mut node) = node.alive() {
            node.set_rotation(rotation);
        }
        if let Some(mut node) = node.alive() {
            node.set_scale(Vector2::new(scale_x, scale_y));
        }
        if let Some(mut node) = node.alive() {
            node.set_skew(skew);
        }
        if let Some(mut node) = node.alive() {
            node.set_position(Vector2::new(x, y));
        }
        body::finish_teleport(&node);
    });
}
