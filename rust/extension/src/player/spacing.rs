//! Two solid players put on one spot would fling each other away. They pass through each other
//! until they have walked apart, even if their level is gone by then.

use godot::classes::object::ConnectFlags;
use godot::classes::physics_server_2d::BodyState;
use godot::classes::{
    PhysicsBody2D, PhysicsServer2D, PhysicsTestMotionParameters2D, PhysicsTestMotionResult2D,
};
use godot::prelude::*;

use super::body::shapes;
use crate::engine::{Held, cast, tree};

type Body = Gd<PhysicsBody2D>;

/// One of two bodies that pass through each other.
#[derive(Clone)]
struct Passer {
    body: Body,
    /// Kept, so that the other's exception can still be removed once this body is freed.
    rid: Rid,
}

/// Has `node` pass through each of its `partners`, until they are apart.
pub fn pass_through(node: &Gd<Node2D>, partners: &[Gd<Node2D>]) {
    let Some(mut body) = cast::<PhysicsBody2D>(node) else { return };
    for mut partner in partners.iter().filter_map(cast::<PhysicsBody2D>) {
        if !has_exception(&body, &partner) && !has_exception(&partner, &body) {
            body.add_collision_exception_with(&partner);
            partner.add_collision_exception_with(&body);
            collide_once_apart(Passer::new(body.clone()), Passer::new(partner));
        }
    }
}

/// Ends the exception on the first tick on which the bodies are apart, or one of them is gone.
fn collide_once_apart(first: Passer, second: Passer) {
    let check = Callable::from_fn("collide_once_apart", move |_| {
        if first.overlaps(&second) {
            collide_once_apart(first.clone(), second.clone());
        } else {
            first.collide_with(&second);
            second.collide_with(&first);
        }
    });
    if let Some(mut tree) = tree::get() {
        tree.connect_flags("physics_frame", &check, ConnectFlags::ONE_SHOT);
    }
}

impl Passer {
    fn new(body: Body) -> Self {
        Self { rid: body.get_rid(), body }
    }

    /// Whether both are in the tree, and their shapes touch.
    fn overlaps(&self, other: &Self) -> bool {
        let Some(own) = self.body.in_tree() else { return false };
        let Some(other) = other.body.in_tree() else { return false };
        let other_shapes = shapes(&other);
        for (mut shape, place) in shapes(&own) {
            for (other_shape, other_place) in &other_shapes {
                if shape.collide(place, other_shape, *other_place) {
                    return true;
                }
            }
        }
        false
    }

    /// Removes this body's exception for `other`.
    fn collide_with(&self, other: &Self) {
        if self.body.is_instance_valid() {
            PhysicsServer2D::singleton().body_remove_collision_exception(self.rid, other.rid);
        }
    }
}

/// Whether `body` is known to pass through `other` already, which must then stay so. It is tried
/// out, because `get_collision_exceptions()` fails once a body that it lists has been freed.
fn has_exception(body: &Body, other: &Body) -> bool {
    // Bodies that could not collide anyway tell nothing by passing.
    let is_in_mask = body.get_collision_mask() & other.get_collision_layer() != 0;
    if !is_in_mask || !is_solid(body) || !is_solid(other) {
        return false;
    }

    // The test puts `body` where `other` is.
    let mut server = PhysicsServer2D::singleton();
    let mut test = PhysicsTestMotionParameters2D::new_gd();
    let place = server.body_get_state(other.get_rid(), BodyState::TRANSFORM);
    test.set_from(place.try_to().unwrap_or_default());
    test.set_recovery_as_collision_enabled(true);

    // A test names one obstacle, which may be the floor. So each is left out of the next.
    let hit = PhysicsTestMotionResult2D::new_gd();
    let mut obstacles = Array::new();
    while server.body_test_motion_ex(body.get_rid(), &test).result(&hit).done() {
        let obstacle = hit.get_collider_rid();
        if obstacle == other.get_rid() || obstacles.contains(obstacle) {
            return false;
        }
        obstacles.push(obstacle);
        test.set_exclude_bodies(&obstacles);
    }
    true
}

/// Whether `body` is in a physics space, and has a shape that is enabled.
fn is_solid(body: &Body) -> bool {
    PhysicsServer2D::singleton().body_get_space(body.get_rid()).is_valid()
        && !shapes(body).is_empty()
}
