//! A tracked node's transform, visibility and motion, through typed calls, which cost a fraction
//! of `get()` by name.

use checkpoints_core::{Motion, Pose};
use godot::classes::{AnimatableBody2D, CanvasItem, CanvasLayer, CharacterBody2D, RigidBody2D};
use godot::prelude::*;

use crate::engine::{Held, cast, direct};
use crate::respawn::body;

/// A node, as the most specific type that has something to track.
pub enum Subject {
    Bare,
    Layer(Gd<CanvasLayer>),
    /// A `Control`. Its layout owns its place, which is therefore not tracked.
    Item(Gd<CanvasItem>),
    Placed(Gd<Node2D>),
    Character(Gd<Node2D>, Box<Gd<CharacterBody2D>>),
    Rigid(Gd<Node2D>, Box<Gd<RigidBody2D>>),
}

/// What a [`Subject`] has of these.
#[derive(Default)]
pub struct Bearing {
    pub pose: Option<Pose>,
    pub visible: Option<bool>,
    pub motion: Option<Motion>,
}

/// Makes the [`Subject`] of a node of one class, without trying each type in turn.
pub type Wrap = fn(Gd<Node>) -> Subject;

impl Subject {
    /// The [`Wrap`] for nodes of `sample`'s class.
    pub fn wrapper(sample: &Gd<Node>) -> Wrap {
        if cast::<RigidBody2D>(sample).is_some() {
            |node| {
                cast(&node)
                    .zip(cast(&node))
                    .map_or(Self::Bare, |it| Self::Rigid(it.0, Box::new(it.1)))
            }
        } else if cast::<CharacterBody2D>(sample).is_some() {
            |node| {
                cast(&node)
                    .zip(cast(&node))
                    .map_or(Self::Bare, |it| Self::Character(it.0, Box::new(it.1)))
            }
        } else if cast::<Node2D>(sample).is_some() {
            |node| node.try_cast().map_or(Self::Bare, Self::Placed)
        } else if cast::<CanvasItem>(sample).is_some() {
            |node| node.try_cast().map_or(Self::Bare, Self::Item)
        } else {
            |node| node.try_cast().map_or(Self::Bare, Self::Layer)
        }
    }

    /// Nothing, if the node is freed.
    #[inline]
    pub fn bearing(&self) -> Bearing {
        let shown = |visible| Bearing { visible, ..Bearing::default() };
        let node = match self {
            Self::Bare => return Bearing::default(),
            Self::Layer(layer) => return shown(layer.alive().map(|it| it.is_visible())),
            Self::Item(item) => return shown(item.alive().map(|it| it.is_visible())),
            Self::Placed(node) | Self::Character(node, _) | Self::Rigid(node, _) => node,
        };
        let Some((Transform2D { a, b, origin }, visible)) = direct::placement(node) else {
            return Bearing::default();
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
        Bearing { pose: Some(pose), visible: Some(visible), motion }
    }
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
    let Some(node) = cast::<Node2D>(node) else { return };
    // While it syncs to physics, a platform takes back any move until the server has made it.
    let synced = cast::<AnimatableBody2D>(&node).filter(|it| it.is_sync_to_physics_enabled());
    let sync = |on| synced.alive().map(|mut platform| platform.set_sync_to_physics(on));
    sync(false);
    let changes: [&dyn Fn(&mut Node2D); 4] = [
        &|node| node.set_rotation(rotation),
        &|node| node.set_scale(Vector2::new(scale_x, scale_y)),
        &|node| node.set_skew(skew),
        &|node| node.set_position(Vector2::new(x, y)),
    ];
    for change in changes {
        node.alive().iter_mut().for_each(|node| change(node));
    }
    body::arrive(&node);
    sync(true);
}
