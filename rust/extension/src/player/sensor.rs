//! Which areas a player touches, on whatever collision layer and at whatever speed.
//!
//! An area's own signals need matching layers, and miss a fast body that crosses it between two
//! ticks. So the player's shapes are swept through the physics space instead, which costs the same
//! however many checkpoints and pickups a level has.

use std::collections::VecDeque;

use godot::classes::physics_server_2d::BodyMode;
use godot::classes::{
    Area2D, CharacterBody2D, CircleShape2D, CollisionObject2D, PhysicsBody2D, PhysicsServer2D,
    PhysicsShapeQueryParameters2D, RigidBody2D, Shape2D,
};
use godot::prelude::*;

use crate::engine::{Held, cast, field, same};

/// The most areas that one shape is found to touch on one tick.
const MAX_CONTACTS: i32 = 1024;

/// An area that the player touches.
pub struct Contact {
    /// The area.
    pub area: Gd<Area2D>,
    /// Whether the player only passed through it, between two ticks.
    pub passed: bool,
}

pub struct Reading {
    pub contacts: Vec<Contact>,
    /// Whether this tick's step looks like the game setting the position.
    pub teleported: bool,
}

pub struct Sensor {
    query: Gd<PhysicsShapeQueryParameters2D>,
    /// Stands in for a player with no shape.
    dot: Gd<Shape2D>,
    /// Position and speed on the tick before.
    last: Option<(Vector2, f32)>,
    waiting: VecDeque<Step>,
    /// The step of the last [`Step`] that was handed out.
    reported: Vector2,
}

struct Step {
    offset: Vector2,
    /// Whether it is known to be motion, from the body's velocity or the step before it.
    motion: bool,
    contacts: Vec<Contact>,
}

/// Makes an area with no collision layer findable, without changing what the scene says.
pub fn expose(area: &Gd<Area2D>) {
    if area.get_collision_layer() == 0 {
        PhysicsServer2D::singleton().area_set_collision_layer(area.get_rid(), 1 << 31);
    }
}

/// The enabled shapes of `object`, each with its global transform.
pub fn shapes(object: &Gd<CollisionObject2D>) -> Vec<(Gd<Shape2D>, Transform2D)> {
    let mut found = Vec::new();
    for &owner in object.get_shape_owners().as_slice() {
        let owner = owner.cast_unsigned();
        if !object.is_shape_owner_disabled(owner) {
            let place = object.get_global_transform() * object.shape_owner_get_transform(owner);
            let count = object.shape_owner_get_shape_count(owner);
            let shapes = (0..count).filter_map(|index| object.shape_owner_get_shape(owner, index));
            found.extend(shapes.map(|shape| (shape, place)));
        }
    }
    found
}

impl Sensor {
    pub fn new() -> Self {
        let mut query = PhysicsShapeQueryParameters2D::new_gd();
        query.set_collide_with_areas(true);
        query.set_collide_with_bodies(false);
        let mut dot = CircleShape2D::new_gd();
        dot.set_radius(1.0);
        let dot = dot.upcast();
        Self { query, dot, last: None, waiting: VecDeque::new(), reported: Vector2::ZERO }
    }

    /// Drops all that is about the place that the player has been moved from.
    pub fn forget(&mut self) {
        self.last = None;
        self.waiting.clear();
        self.reported = Vector2::ZERO;
    }

    pub fn read(&mut self, player: &Gd<Node2D>, delta: f64) -> Reading {
        let (place, speed) = (player.get_global_position(), speed(player));
        let (from, speed_before) = self.last.replace((place, speed)).unwrap_or((place, speed));
        let offset = if (place - from).is_finite() { place - from } else { Vector2::ZERO };
        let before = self.waiting.back().map_or(self.reported, |step| step.offset);
        let reach = speed.max(speed_before) * delta as f32 * 1.5 + 2.0;
        let motion = offset.length() <= reach || alike(offset, before);

        let shapes = self.shapes_of(player);
        let mut contacts = Vec::new();
        self.gather(player, &shapes, Vector2::ZERO, &mut contacts);
        if offset.length() > 2.0 {
            self.gather(player, &shapes, offset, &mut contacts);
        }
        self.waiting.push_back(Step { offset, motion, contacts });
        Reading { contacts: self.due(signal_delay(player)), teleported: !motion }
    }

    /// The contacts of `delay` ticks ago. What a teleport passed over was not touched.
    fn due(&mut self, delay: usize) -> Vec<Contact> {
        let mut contacts = Vec::new();
        while self.waiting.len() > delay
            && let Some(step) = self.waiting.pop_front()
        {
            let goes_on = self.waiting.front().is_some_and(|next| alike(step.offset, next.offset));
            let touched = |contact: &Contact| step.motion || goes_on || !contact.passed;
            contacts.extend(step.contacts.into_iter().filter(touched));
            self.reported = step.offset;
        }
        contacts.retain(|contact| contact.area.alive().is_some_and(|area| area.is_monitoring()));
        contacts
    }

    /// A plain `Node2D` player senses with its first collision object, or else with a dot.
    fn shapes_of(&self, player: &Gd<Node2D>) -> Vec<(Gd<Shape2D>, Transform2D)> {
        let child = || player.get_children().iter_shared().find_map(|child| cast(&child));
        match cast::<CollisionObject2D>(player).or_else(child) {
            Some(object) if !object.get_shape_owners().is_empty() => shapes(&object),
            _ => vec![(self.dot.clone(), player.get_global_transform())],
        }
    }

    /// Adds the areas that `shapes` crossed on their last `offset`, or overlap if it is zero.
    fn gather(
        &mut self,
        player: &Gd<Node2D>,
        shapes: &[(Gd<Shape2D>, Transform2D)],
        offset: Vector2,
        contacts: &mut Vec<Contact>,
    ) {
        let space = player.get_world_2d().and_then(|world| world.get_direct_space_state());
        let Some(mut space) = space else { return };
        self.query.set_motion(offset);
        for (shape, place) in shapes.iter().filter(|(_, place)| place.is_finite()) {
            self.query.set_shape_rid(shape.get_rid());
            self.query.set_transform(place.translated(-offset));
            let hits = space.intersect_shape_ex(&self.query).max_results(MAX_CONTACTS).done();
            for area in hits.iter_shared().filter_map(|hit| field::<Gd<Area2D>>(&hit, "collider")) {
                if !contacts.iter().any(|contact| same(&contact.area, &area)) {
                    contacts.push(Contact { area, passed: offset != Vector2::ZERO });
                }
            }
        }
    }
}

/// Ticks from a move until the engine raises `body_entered` for it. Contacts wait as long, or a
/// checkpoint would count before the game's own hazard on the same spot has been heard from.
fn signal_delay(player: &Gd<Node2D>) -> usize {
    let mode = |body: Gd<PhysicsBody2D>| PhysicsServer2D::singleton().body_get_mode(body.get_rid());
    if cast(player).map(mode) == Some(BodyMode::KINEMATIC) { 2 } else { 1 }
}

fn speed(player: &Gd<Node2D>) -> f32 {
    if let Some(body) = cast::<CharacterBody2D>(player) {
        body.get_velocity().length().max(body.get_real_velocity().length())
    } else {
        cast::<RigidBody2D>(player).map_or(0.0, |body| body.get_linear_velocity().length())
    }
}

/// A player moved by setting its position has no velocity to show, but its steps resemble each
/// other, where a teleport stands alone.
fn alike(step: Vector2, neighbour: Vector2) -> bool {
    step.distance_to(neighbour) <= step.length() * 0.35
}
