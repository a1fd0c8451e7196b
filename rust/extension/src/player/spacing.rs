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

pub fn pass_through(node: &Gd<Node2D>, partners: &[Gd<Node2D>]) {
    let Some(mut body) = cast::<PhysicsBody2D>(node) else { return };
    for mut partner in partners.iter().filter_map(cast::<PhysicsBody2D>) {
        if !has_exception(&body, &partner) && !has_exception(&partner, &body) {
            body.add_collision_exception_with(&partner);
            partner.add_collision_exception_with(&body);
            let bodies = [body.clone(), partner];
            collide_once_apart(bodies.each_ref().map(|body| body.get_rid()), bodies);
        }
    }
}

/// Ends the exception on the first tick on which the bodies are apart, or one of them is gone.
fn collide_once_apart(rids: [Rid; 2], bodies: [Body; 2]) {
    let check = Callable::from_fn("collide_once_apart", move |_| {
        let [first, second] = bodies.each_ref().map(|body| body.in_tree().as_ref().map(shapes));
        let overlap = first.iter().flatten().any(|(shape, at)| {
            second.iter().flatten().any(|(other, place)| shape.clone().collide(*at, other, *place))
        });
        if overlap {
            return collide_once_apart(rids, bodies.clone());
        }
        for (body, other) in bodies.iter().zip(rids.into_iter().rev()) {
            if let Some(body) = body.alive() {
                PhysicsServer2D::singleton().body_remove_collision_exception(body.get_rid(), other);
            }
        }
    });
    if let Some(mut tree) = tree::get() {
        tree.connect_flags("physics_frame", &check, ConnectFlags::ONE_SHOT);
    }
}

/// Whether `body` is known to pass through `other` already, which must then stay so. It is tried
/// out, because `get_collision_exceptions()` fails once a body that it lists has been freed.
fn has_exception(body: &Body, other: &Body) -> bool {
    let mut server = PhysicsServer2D::singleton();
    let is_solid =
        |body: &Body| server.body_get_space(body.get_rid()).is_valid() && !shapes(body).is_empty();
    let masked = body.get_collision_mask() & other.get_collision_layer() != 0;
    if !(masked && is_solid(body) && is_solid(other)) {
        return false;
    }
    let (mut test, hit) =
        (PhysicsTestMotionParameters2D::new_gd(), PhysicsTestMotionResult2D::new_gd());
    let place = server.body_get_state(other.get_rid(), BodyState::TRANSFORM);
    test.set_from(place.try_to().unwrap_or_default());
    test.set_recovery_as_collision_enabled(true);
    let mut obstacles = Array::new();
    while server.body_test_motion_ex(body.get_rid(), &test).result(&hit).done() {
        if hit.get_collider_rid() == other.get_rid() || obstacles.contains(hit.get_collider_rid()) {
            return false;
        }
        obstacles.push(hit.get_collider_rid());
        test.set_exclude_bodies(&obstacles);
    }
    true
}
