//! A body's shapes, and moving it without the physics engine taking that for motion.

use godot::classes::character_body_2d::PlatformOnLeave;
use godot::classes::physics_server_2d::{BodyMode, BodyState};
use godot::classes::{
    AnimatableBody2D, CharacterBody2D, CollisionObject2D, Engine, PhysicsBody2D,
    PhysicsDirectSpaceState2D, PhysicsServer2D, PhysicsShapeQueryParameters2D, RemoteTransform2D,
    RigidBody2D, Shape2D,
};
use godot::prelude::*;

use crate::engine::{Held, cast, field, same, tree};

/// The enabled shapes of `object`, each with its global transform.
pub fn shapes(object: &Gd<impl Inherits<CollisionObject2D>>) -> Vec<(Gd<Shape2D>, Transform2D)> {
    let object = object.clone().upcast::<CollisionObject2D>();
    let mut found = Vec::new();
    for owner in enabled_shape_owners(&object) {
        let place = object.get_global_transform() * object.shape_owner_get_transform(owner);
        for index in 0..object.shape_owner_get_shape_count(owner) {
            if let Some(shape) = object.shape_owner_get_shape(owner, index) {
                found.push((shape, place));
            }
        }
    }
    found
}

/// The global rectangle around the node's enabled shapes. With none it is the point at which it stands.
pub fn bounds(node: &Gd<Node2D>) -> Rect2 {
    let mut bounds: Option<Rect2> = None;
    if let Some(object) = cast::<CollisionObject2D>(node) {
        for (shape, place) in shapes(&object) {
            let around_shape = place * shape.get_rect();
            bounds = Some(bounds.map_or(around_shape, |so_far| so_far.merge(around_shape)));
        }
    }
    bounds.unwrap_or(Rect2::new(node.get_global_position(), Vector2::ZERO))
}

fn enabled_shape_owners(object: &Gd<CollisionObject2D>) -> Vec<u32> {
    let owners = object.get_shape_owners().to_vec().into_iter().map(i32::cast_unsigned);
    owners.filter(|&owner| !object.is_shape_owner_disabled(owner)).collect()
}

/// Sets the node's position and zeroes its motion.
pub fn set_position(node: &Gd<Node2D>, place: Vector2) {
    stop(node);
    without_physics_sync(node, || node.clone().set_global_position(place));
    if let Some(body) = cast::<RigidBody2D>(node) {
        // The server owns a rigid body's transform, and would write the old one back.
        send_transform(&body.upcast());
    }
}

/// Runs `work`, which moves `node`. While it syncs to physics, an `AnimatableBody2D` takes back any
/// move until the server has made it.
pub fn without_physics_sync(node: &Gd<Node2D>, work: impl FnOnce()) {
    let synced = cast::<AnimatableBody2D>(node).filter(|body| body.is_sync_to_physics_enabled());
    if let Some(mut body) = synced.alive() {
        body.set_sync_to_physics(false);
    }
    work();
    if let Some(mut body) = synced.alive() {
        body.set_sync_to_physics(true);
    }
}

/// Zeroes the node's motion.
pub fn stop(node: &Gd<Node2D>) {
    if let Some(mut body) = cast::<CharacterBody2D>(node) {
        body.set_velocity(Vector2::ZERO);
    } else if let Some(mut body) = cast::<RigidBody2D>(node) {
        body.set_linear_velocity(Vector2::ZERO);
        body.set_angular_velocity(0.0);
        body.set_sleeping(false);
    }
}

/// Tells physics and rendering that `node`, with all under it, was teleported.
pub fn finish_teleport(node: &Gd<Node2D>) {
    for member in tree::family(node).iter().filter_map(Held::in_tree) {
        if let Some(body) = cast::<PhysicsBody2D>(&member) {
            teleport(body);
        } else if let Some(mut remote) = cast::<RemoteTransform2D>(&member) {
            remote.force_update_transform();
        }
    }
    if let Some(mut node) = node.in_tree() {
        node.force_update_transform();
        node.reset_physics_interpolation();
    }
}

/// The server moves a kinematic body only at its next step, and as motion: areas at the old place
/// fire once more, and riders are flung along. A static body is moved at once.
fn teleport(mut body: Gd<PhysicsBody2D>) {
    let mut server = PhysicsServer2D::singleton();
    let rid = body.get_rid();
    let kinematic = server.body_get_mode(rid) == BodyMode::KINEMATIC;
    if kinematic {
        server.body_set_mode(rid, BodyMode::STATIC);
    }
    send_transform(&body);
    body.force_update_transform();
    if kinematic {
        server.body_set_mode(rid, BodyMode::KINEMATIC);
        // A body that has just become kinematic has no target, and would drift to its last one.
        if let Some(body) = body.in_tree() {
            send_transform(&body);
        }
    }
}

fn send_transform(body: &Gd<PhysicsBody2D>) {
    let transform = body.get_global_transform().to_variant();
    PhysicsServer2D::singleton().body_set_state(body.get_rid(), BodyState::TRANSFORM, &transform);
}

/// Between two ticks the server holds overlaps that it has found but not yet signalled, so a coin
/// at the old place would be collected after the respawn. Disabling a shape cancels its overlaps.
pub fn drop_unreported_overlaps(node: &Gd<Node2D>) {
    if Engine::singleton().is_in_physics_frame() {
        return;
    }
    for mut object in tree::find_all::<CollisionObject2D>(node) {
        for owner in enabled_shape_owners(&object) {
            object.shape_owner_set_disabled(owner, true);
            object.shape_owner_set_disabled(owner, false);
        }
    }
}

/// A character remembers the platform that it stood on, and its next move would add that
/// platform's velocity. Only a move makes it forget.
pub fn forget_platform(node: &Gd<Node2D>) {
    let Some(mut body) = cast::<CharacterBody2D>(node) else { return };
    let in_space = PhysicsServer2D::singleton().body_get_space(body.get_rid()).is_valid();
    if !in_space || body.get_platform_velocity() == Vector2::ZERO {
        return;
    }

    let place = body.get_global_position();
    let velocity = body.get_velocity();
    let on_leave = body.get_platform_on_leave();
    let layers = body.get_platform_floor_layers();

    // A move that goes nowhere, and that the platform adds nothing to.
    body.set_platform_on_leave(PlatformOnLeave::DO_NOTHING);
    body.set_platform_floor_layers(0);
    body.set_velocity(Vector2::ZERO);
    body.move_and_slide();
    body.set_platform_on_leave(on_leave);
    body.set_platform_floor_layers(layers);
    body.set_velocity(velocity);
    body.set_global_position(place);
}

/// The nearest place at which the node fits, if a crate or another body that can move is at `place`.
pub fn nearest_free_place(
    node: &Gd<Node2D>,
    place: Vector2,
    partners: &[Gd<Node2D>],
) -> Option<Vector2> {
    let body = cast::<PhysicsBody2D>(node)?;
    let (shape, at) = shapes(&body).into_iter().next()?;
    let mut space = super::space::of(node)?;
    let mut query = PhysicsShapeQueryParameters2D::new_gd();
    query.set_shape(&shape);
    query.set_collision_mask(body.get_collision_mask());
    query.set_exclude(&array![body.get_rid()]);
    // Slightly smaller, so that standing on something is not being in it.
    let at = at.translated(place - node.get_global_position()).scaled_local(Vector2::splat(0.8));

    query.set_transform(at);
    if !obstacles(&mut space, &query).iter().any(|other| is_crate(other, partners)) {
        return None;
    }

    // Ever further up and to both sides, by half the shape's width. Below is the floor.
    let step = shape.get_rect().size.x.max(4.0) / 2.0;
    for steps in 1..=16u8 {
        for direction in [Vector2::UP, Vector2::LEFT, Vector2::RIGHT] {
            let offset = direction * step * f32::from(steps);
            query.set_transform(at.translated(offset));
            if obstacles(&mut space, &query).is_empty() {
                return Some(place + offset);
            }
        }
    }
    None
}

/// The nodes that the shape of `query` overlaps.
fn obstacles(
    space: &mut PhysicsDirectSpaceState2D,
    query: &Gd<PhysicsShapeQueryParameters2D>,
) -> Vec<Gd<Node>> {
    let hits = space.intersect_shape(query);
    hits.iter_shared().filter_map(|hit| field(&hit, "collider")).collect()
}

/// Whether `node` is a body that can move, other than one of the player's `partners`.
fn is_crate(node: &Gd<Node>, partners: &[Gd<Node2D>]) -> bool {
    let can_move = node.is_class("RigidBody2D") || node.is_class("CharacterBody2D");
    can_move && !partners.iter().any(|partner| same(partner, node))
}
