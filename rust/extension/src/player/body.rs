//! Moving a body somewhere else without the physics engine taking it for motion.

use godot::classes::character_body_2d::PlatformOnLeave;
use godot::classes::physics_server_2d::{BodyMode, BodyState};
use godot::classes::{
    AnimatableBody2D, CharacterBody2D, Engine, PhysicsBody2D, PhysicsServer2D, RemoteTransform2D,
    RigidBody2D,
};
use godot::prelude::*;

use crate::engine::{Held, cast, tree};

/// Sets the node's position and zeroes its motion.
pub fn put(node: &Gd<Node2D>, place: Vector2) {
    stop(node);
    unsynced(node, || node.clone().set_global_position(place));
    if let Some(body) = cast::<RigidBody2D>(node) {
        // The server owns a rigid body's transform, and would write the old one back.
        tell_server(&body.upcast());
    }
}

/// While it syncs to physics, an `AnimatableBody2D` takes back any move until the server has made it.
pub fn unsynced(node: &Gd<Node2D>, work: impl FnOnce()) {
    let synced = cast::<AnimatableBody2D>(node).filter(|it| it.is_sync_to_physics_enabled());
    let sync = |on| synced.alive().map(|mut body| body.set_sync_to_physics(on));
    sync(false);
    work();
    sync(true);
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

/// Makes a player's arrival final. Not allowed inside a physics callback.
pub fn land(node: &Gd<Node2D>) {
    if let Some(body) = cast::<CharacterBody2D>(node)
        && !Engine::singleton().is_in_physics_frame()
    {
        drop_unreported_overlaps(&body);
    }
    unsynced(node, || arrive(node));
}

/// Tells physics and rendering that `node`, with all under it, was moved at a stroke.
pub fn arrive(node: &Gd<Node2D>) {
    for part in tree::family(node).iter().filter_map(Held::in_tree) {
        if let Some(body) = cast::<PhysicsBody2D>(&part) {
            teleport(body);
        } else if let Some(mut remote) = cast::<RemoteTransform2D>(&part) {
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
    let (mut server, rid) = (PhysicsServer2D::singleton(), body.get_rid());
    let kinematic = server.body_get_mode(rid) == BodyMode::KINEMATIC;
    if kinematic {
        server.body_set_mode(rid, BodyMode::STATIC);
    }
    tell_server(&body);
    body.force_update_transform();
    if kinematic {
        server.body_set_mode(rid, BodyMode::KINEMATIC);
        // A body that has just become kinematic has no target, and would drift to its last one.
        if let Some(body) = body.in_tree() {
            tell_server(&body);
        }
    }
}

fn tell_server(body: &Gd<PhysicsBody2D>) {
    let transform = body.get_global_transform().to_variant();
    PhysicsServer2D::singleton().body_set_state(body.get_rid(), BodyState::TRANSFORM, &transform);
}

/// Between two ticks the server holds overlaps that it has found but not yet signalled. Taking the
/// body out of its space cancels them.
fn drop_unreported_overlaps(body: &Gd<CharacterBody2D>) {
    let (mut server, rid) = (PhysicsServer2D::singleton(), body.get_rid());
    let space = server.body_get_space(rid);
    server.body_set_space(rid, Rid::Invalid);
    server.body_set_space(rid, space);
}

/// A character remembers the platform that it stood on, and its next move would add that
/// platform's velocity. Only a move makes it forget.
pub fn step_off_platform(node: &Gd<Node2D>) {
    let Some(mut body) = cast::<CharacterBody2D>(node) else { return };
    let in_space = PhysicsServer2D::singleton().body_get_space(body.get_rid()).is_valid();
    if !in_space || body.get_platform_velocity() == Vector2::ZERO {
        return;
    }
    let (place, velocity) = (body.get_global_position(), body.get_velocity());
    let (on_leave, layers) = (body.get_platform_on_leave(), body.get_platform_floor_layers());
    body.set_platform_on_leave(PlatformOnLeave::DO_NOTHING);
    body.set_platform_floor_layers(0);
    body.set_velocity(Vector2::ZERO);
    body.move_and_slide();
    body.set_platform_on_leave(on_leave);
    body.set_platform_floor_layers(layers);
    body.set_velocity(velocity);
    body.set_global_position(place);
}
