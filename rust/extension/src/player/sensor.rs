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
use rustc_hash::FxHashSet;

use super::{SensedAreas, shapes};
use crate::engine::{Held, cast, field};

/// The engine cuts a query short at 2,048 candidates. With this many results it may have done so.
const MAX_RESULTS: u16 = 1024;

/// An area that the player touches.
pub struct Contact {
    /// The area.
    pub area: Gd<Area2D>,
    /// Whether the player only passed through it, between two ticks.
    pub passed: bool,
    /// The player's velocity at the touch. A contact is handed out a tick or two later, by when the
    /// player may have hit a wall behind the area.
    pub velocity: Vector2,
    /// How far the player had moved in the tick of the touch.
    pub step: Vector2,
}

/// How the player got from one tick's position to the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Movement {
    /// Its velocity or its step before explains it.
    Continuous,
    /// It looks like the game setting the position.
    Teleport,
}

pub struct Sensor {
    areas: SensedAreas,
    query: Gd<PhysicsShapeQueryParameters2D>,
    /// Stands in for a player who has never had a shape. One who lost its shapes senses nothing.
    dot: Option<Gd<Shape2D>>,
    /// Position and speed on the tick before.
    last: Option<(Vector2, f32)>,
    waiting: VecDeque<Step>,
    /// The offset of the last [`Step`] that was handed out.
    reported: Vector2,
}

struct Step {
    offset: Vector2,
    movement: Movement,
    contacts: Vec<Contact>,
}

impl Sensor {
    pub fn new(areas: SensedAreas) -> Self {
        let mut query = PhysicsShapeQueryParameters2D::new_gd();
        query.set_collide_with_areas(true);
        query.set_collide_with_bodies(false);
        let mut dot = CircleShape2D::new_gd();
        dot.set_radius(1.0);
        let dot = Some(dot.upcast());
        Self { areas, query, dot, last: None, waiting: VecDeque::new(), reported: Vector2::ZERO }
    }

    /// Forgets the place that the player has been moved from.
    pub fn reset(&mut self) {
        self.last = None;
        self.waiting.clear();
        self.reported = Vector2::ZERO;
    }

    pub fn read(&mut self, player: &Gd<Node2D>, delta: f64) -> (Vec<Contact>, Movement) {
        let (place, speed) = (player.get_global_position(), speed(player));
        let (from, speed_before) = self.last.replace((place, speed)).unwrap_or((place, speed));
        let offset = if (place - from).is_finite() { place - from } else { Vector2::ZERO };
        let before = self.waiting.back().map_or(self.reported, |step| step.offset);
        let reach = speed.max(speed_before) * delta as f32 * 1.5 + 2.0;
        let explained = offset.length() <= reach || alike(offset, before);
        let movement = if explained { Movement::Continuous } else { Movement::Teleport };

        let shapes = self.shapes_of(player);
        let (mut contacts, mut seen) = (Vec::new(), FxHashSet::default());
        for sweep in [Vector2::ZERO].into_iter().chain((offset.length() > 2.0).then_some(offset)) {
            for (shape, at) in shapes.iter().filter(|(_, at)| at.is_finite()) {
                let areas = self.sweep(player, shape, at.translated(-sweep), sweep);
                let new = areas.into_iter().filter(|area| seen.insert(area.instance_id()));
                for area in new {
                    let velocity = super::motion::velocity(player);
                    contacts.push(Contact {
                        area,
                        passed: sweep != Vector2::ZERO,
                        velocity,
                        step: offset,
                    });
                }
            }
        }
        self.waiting.push_back(Step { offset, movement, contacts });
        (self.due(signal_delay(player)), movement)
    }

    /// The contacts of `delay` ticks ago. What a teleport passed over was not touched.
    fn due(&mut self, delay: usize) -> Vec<Contact> {
        let mut contacts = Vec::new();
        while self.waiting.len() > delay
            && let Some(step) = self.waiting.pop_front()
        {
            let goes_on = self.waiting.front().is_some_and(|next| alike(step.offset, next.offset));
            let swept = step.movement == Movement::Continuous || goes_on;
            contacts.extend(step.contacts.into_iter().filter(|contact| swept || !contact.passed));
            self.reported = step.offset;
        }
        contacts.retain(|contact| contact.area.alive().is_some_and(|area| area.is_monitoring()));
        contacts
    }

    /// A plain `Node2D` player senses with its first collision object, or else with a dot.
    fn shapes_of(&mut self, player: &Gd<Node2D>) -> Vec<(Gd<Shape2D>, Transform2D)> {
        let child = || player.get_children().iter_shared().find_map(|child| cast(&child));
        match cast::<CollisionObject2D>(player).or_else(child) {
            Some(object) if !object.get_shape_owners().is_empty() => {
                self.dot = None;
                shapes(&object)
            }
            _ => self.dot.iter().map(|dot| (dot.clone(), player.get_global_transform())).collect(),
        }
    }

    /// The areas that `shape` touches on its way from `from` by `motion`.
    fn sweep(
        &mut self,
        player: &Gd<Node2D>,
        shape: &Gd<Shape2D>,
        from: Transform2D,
        motion: Vector2,
    ) -> Vec<Gd<Area2D>> {
        let world = player.get_world_2d();
        let Some(mut space) = super::space::of(player) else { return Vec::new() };
        self.query.set_shape_rid(shape.get_rid());
        self.query.set_transform(from);
        self.query.set_motion(motion);
        let hits = space.intersect_shape_ex(&self.query).max_results(MAX_RESULTS.into()).done();
        let mut areas: Vec<_> =
            hits.iter_shared().filter_map(|hit| field(&hit, "collider")).collect();
        if hits.len() == usize::from(MAX_RESULTS) {
            let touches = |(other, at): &(Gd<Shape2D>, Transform2D)| {
                shape.clone().collide_with_motion(from, motion, other, *at, Vector2::ZERO)
            };
            let active = |area: &Gd<Area2D>| area.get_world_2d() == world && area.can_process();
            let all = self.areas.all().into_iter().filter(active);
            areas.extend(all.filter(|area| shapes(area).iter().any(touches)));
        }
        areas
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
