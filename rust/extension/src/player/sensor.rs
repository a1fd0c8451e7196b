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

/// Pixels of a step that is too short to cross an area, or to be a teleport.
const SHORT_STEP: f32 = 2.0;

/// An area that the player touches.
pub struct Contact {
    /// It may be freed at any time.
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

/// Finds the areas that one player touches, from tick to tick.
pub struct Sensor {
    areas: SensedAreas,
    query: Gd<PhysicsShapeQueryParameters2D>,
    /// Stands in for a player who has never had a shape. One who lost its shapes senses nothing.
    dot: Option<Gd<Shape2D>>,
    /// The player on the tick before.
    last: Option<Sample>,
    /// The steps whose contacts wait for the engine's own signals, oldest first.
    waiting: VecDeque<Step>,
    /// The offset of the last [`Step`] that was handed out.
    reported: Vector2,
}

/// Where the player is on one tick, and how fast it says that it is.
#[derive(Clone, Copy)]
struct Sample {
    place: Vector2,
    speed: f32,
}

/// The player's move on one tick.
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

    /// Senses this tick's move. Returns the contacts that are due, and how the player has just moved.
    pub fn read(&mut self, player: &Gd<Node2D>, delta: f64) -> (Vec<Contact>, Movement) {
        let now = Sample { place: player.get_global_position(), speed: speed(player) };
        let before = self.last.replace(now).unwrap_or(now);
        let mut offset = now.place - before.place;
        if !offset.is_finite() {
            offset = Vector2::ZERO;
        }

        let reach = now.speed.max(before.speed) * delta as f32 * 1.5 + SHORT_STEP;
        let last_offset = self.waiting.back().map_or(self.reported, |step| step.offset);
        let is_explained = offset.length() <= reach || alike(offset, last_offset);
        let movement = if is_explained { Movement::Continuous } else { Movement::Teleport };

        let contacts = self.contacts(player, offset);
        self.waiting.push_back(Step { offset, movement, contacts });
        (self.due(signal_delay(player)), movement)
    }

    /// The areas that the player is in, and then those that it has only crossed on its `step` to there.
    fn contacts(&mut self, player: &Gd<Node2D>, step: Vector2) -> Vec<Contact> {
        let shapes = self.shapes_of(player);
        let motions: &[Vector2] =
            if step.length() > SHORT_STEP { &[Vector2::ZERO, step] } else { &[Vector2::ZERO] };

        let mut contacts = Vec::new();
        let mut seen = FxHashSet::default();
        for &motion in motions {
            let passed = motion != Vector2::ZERO;
            for (shape, at) in &shapes {
                if !at.is_finite() {
                    continue;
                }
                for area in self.sweep(player, shape, at.translated(-motion), motion) {
                    if seen.insert(area.instance_id()) {
                        let velocity = super::motion::velocity(player);
                        contacts.push(Contact { area, passed, velocity, step });
                    }
                }
            }
        }
        contacts
    }

    /// The contacts of `delay` ticks ago. What a teleport passed over was not touched.
    fn due(&mut self, delay: usize) -> Vec<Contact> {
        let mut contacts = Vec::new();
        while self.waiting.len() > delay
            && let Some(step) = self.waiting.pop_front()
        {
            // What looked like a teleport was the start of a fast move, if the next step is like it.
            let goes_on = self.waiting.front().is_some_and(|next| alike(step.offset, next.offset));
            let swept = step.movement == Movement::Continuous || goes_on;
            contacts.extend(step.contacts.into_iter().filter(|contact| swept || !contact.passed));
            self.reported = step.offset;
        }
        // The game may have freed an area, or switched it off, while its contact waited.
        contacts.retain(|contact| contact.area.alive().is_some_and(|area| area.is_monitoring()));
        contacts
    }

    /// The player's shapes. A plain `Node2D` senses with its first collision object, or else with a dot.
    fn shapes_of(&mut self, player: &Gd<Node2D>) -> Vec<(Gd<Shape2D>, Transform2D)> {
        if let Some(object) = collision_object(player)
            && !object.get_shape_owners().is_empty()
        {
            self.dot = None;
            return shapes(&object);
        }
        match &self.dot {
            Some(dot) => vec![(dot.clone(), player.get_global_transform())],
            None => Vec::new(),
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
        // The query may have been cut short, so each of the extension's own areas is tested by hand.
        if hits.len() == usize::from(MAX_RESULTS) {
            for area in self.areas.all() {
                if area.get_world_2d() == world
                    && area.can_process()
                    && touches(shape, from, motion, &area)
                {
                    areas.push(area);
                }
            }
        }
        areas
    }
}

/// Whether `shape` touches `area` on its way from `from` by `motion`.
fn touches(shape: &Gd<Shape2D>, from: Transform2D, motion: Vector2, area: &Gd<Area2D>) -> bool {
    let mut shape = shape.clone();
    shapes(area)
        .iter()
        .any(|(other, at)| shape.collide_with_motion(from, motion, other, *at, Vector2::ZERO))
}

/// The player if it is a collision object, or else its first child that is one.
fn collision_object(player: &Gd<Node2D>) -> Option<Gd<CollisionObject2D>> {
    if let Some(object) = cast(player) {
        return Some(object);
    }
    player.get_children().iter_shared().find_map(|child| cast(&child))
}

/// Ticks from a move until the engine raises `body_entered` for it. Contacts wait as long, or a
/// checkpoint would count before the game's own hazard on the same spot has been heard from.
fn signal_delay(player: &Gd<Node2D>) -> usize {
    let Some(body) = cast::<PhysicsBody2D>(player) else { return 1 };
    // The server moves a kinematic body only at its next step.
    let mode = PhysicsServer2D::singleton().body_get_mode(body.get_rid());
    if mode == BodyMode::KINEMATIC { 2 } else { 1 }
}

fn speed(player: &Gd<Node2D>) -> f32 {
    if let Some(body) = cast::<CharacterBody2D>(player) {
        body.get_velocity().length().max(body.get_real_velocity().length())
    } else {
        cast::<RigidBody2D>(player).map_or(0.0, |body| body.get_linear_velocity().length())
    }
}

/// Whether two steps resemble each other. A player who is moved by setting its position has no
/// velocity to show, but its steps are alike, where a teleport stands alone.
fn alike(step: Vector2, neighbour: Vector2) -> bool {
    step.distance_to(neighbour) <= step.length() * 0.35
}
