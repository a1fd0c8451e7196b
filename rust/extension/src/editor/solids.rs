//! What lies at a point of the edited scene. The editor runs no physics, so shapes are asked.

use godot::classes::{
    CircleShape2D, CollisionObject2D, Geometry2D, PhysicsBody2D, Shape2D, StaticBody2D,
    TileMapLayer,
};
use godot::prelude::*;

use crate::engine::tree;
use crate::player::shapes;

/// A spawn often lies exactly on the floor. It is in a wall only if a point this far above is too.
const CLEARANCE: f32 = 3.0;
/// How many pixels up or down a surface is looked for.
const SEARCH_DISTANCE: u16 = 2000;
/// How far the bounds of an endless shape reach.
const ENDLESS: f32 = 1e9;

/// The shapes of some nodes.
pub struct Shapes(Vec<PlacedShape>);

struct PlacedShape {
    shape: Gd<Shape2D>,
    transform: Transform2D,
    /// A global rectangle around it, which spares the engine nearly every test.
    bounds: Rect2,
    object: Gd<CollisionObject2D>,
}

impl Shapes {
    /// The shapes of `objects`, where they are now.
    pub fn of<T: Inherits<CollisionObject2D>>(objects: impl IntoIterator<Item = Gd<T>>) -> Self {
        let mut found = Vec::new();
        for object in objects.into_iter().map(Gd::upcast) {
            for (shape, transform) in shapes(&object) {
                // A world boundary's rectangle is only its gizmo.
                let margin = if shape.is_class("WorldBoundaryShape2D") { ENDLESS } else { 1.0 };
                let bounds = (transform * shape.get_rect()).grow(margin);
                found.push(PlacedShape { shape, transform, bounds, object: object.clone() });
            }
        }
        Self(found)
    }

    /// The nodes that cover the global `point`.
    pub fn at(&self, point: Vector2) -> impl Iterator<Item = &Gd<CollisionObject2D>> {
        self.0.iter().filter(move |placed| placed.covers(point)).map(|placed| &placed.object)
    }
}

impl PlacedShape {
    fn covers(&self, point: Vector2) -> bool {
        if !self.bounds.contains_point(point) {
            return false;
        }
        // A shape can be tested only against another shape.
        let mut dot = CircleShape2D::new_gd();
        dot.set_radius(0.1);
        dot.collide(Transform2D::IDENTITY.translated(point), &self.shape, self.transform)
    }
}

/// A scene's static bodies and tiles.
pub struct Walls {
    pub bodies: Vec<Gd<StaticBody2D>>,
    shapes: Shapes,
    /// A `TileMap` has its layers as internal children.
    layers: Vec<Gd<TileMapLayer>>,
}

impl Walls {
    /// The walls of the scene under `root`.
    pub fn under(root: &Gd<Node>) -> Self {
        let bodies = tree::find_all(root);
        Self { shapes: Shapes::of(bodies.clone()), bodies, layers: tree::find_all(root) }
    }

    /// All that a torch may stand on: also rigid bodies, and characters other than the `player`.
    pub fn with_moving_bodies(root: &Gd<Node>, player: Option<Gd<Node2D>>) -> Self {
        let mut bodies = tree::find_all::<PhysicsBody2D>(root);
        if let Some(player) = player {
            bodies.retain(|body| !tree::contains(&player, body));
        }
        Self { shapes: Shapes::of(bodies), bodies: Vec::new(), layers: tree::find_all(root) }
    }

    /// The y of the lowest ground.
    pub fn bottom(&self) -> Option<f32> {
        let mut bottoms = Vec::new();
        for placed in &self.shapes.0 {
            // A world boundary has no bottom.
            let y = placed.bounds.end().y;
            if y < ENDLESS / 10.0 {
                bottoms.push(y);
            }
        }
        for layer in &self.layers {
            let used = layer.get_used_rect();
            if layer.get_tile_set().is_some() && used.has_area() {
                bottoms.push(layer.to_global(layer.map_to_local(used.end())).y);
            }
        }
        bottoms.into_iter().reduce(f32::max)
    }

    /// The surface of the ground or platform under `point`, or above it if that lies in the ground.
    pub fn surface_near(&self, point: Vector2) -> Option<Vector2> {
        // First down into the ground, and then up out of it.
        let inside = pixels_from(point.round(), Vector2::DOWN).find(|&at| self.is_ground(at))?;
        let above = pixels_from(inside.floor(), Vector2::UP).find(|&at| !self.is_ground(at))?;
        Some(above.ceil())
    }

    /// The name of the wall that `point` lies in. A one-way platform is no wall.
    pub fn at(&self, point: Vector2) -> Option<StringName> {
        let above = point + Vector2::UP * CLEARANCE;
        for body in self.shapes.at(point) {
            if !is_one_way(body) && self.shapes.at(above).any(|other| other == body) {
                return Some(body.get_name());
            }
        }
        for layer in &self.layers {
            if tile_at(layer, point) == Some(Collision::Solid)
                && tile_at(layer, above) == Some(Collision::Solid)
            {
                return Some(layer.get_name());
            }
        }
        None
    }

    /// Whether a body or a tile covers `point`, be it a one-way platform or not.
    fn is_ground(&self, point: Vector2) -> bool {
        self.shapes.at(point).next().is_some()
            || self.layers.iter().any(|layer| tile_at(layer, point).is_some())
    }
}

/// A point in each pixel from `start` on. They lie off the pixels' edges, where surfaces mostly are.
fn pixels_from(start: Vector2, way: Vector2) -> impl Iterator<Item = Vector2> {
    (0..SEARCH_DISTANCE).map(move |step| start + way * f32::from(step) + Vector2::DOWN * 0.75)
}

fn is_one_way(body: &Gd<CollisionObject2D>) -> bool {
    let owners = body.get_shape_owners();
    let mut owners = owners.as_slice().iter();
    owners.any(|owner| body.is_shape_owner_one_way_collision_enabled(owner.cast_unsigned()))
}

#[derive(PartialEq)]
enum Collision {
    Solid,
    OneWay,
}

/// How the tile at the global `point` collides there. None if it does not.
fn tile_at(layer: &Gd<TileMapLayer>, point: Vector2) -> Option<Collision> {
    if !layer.is_collision_enabled() {
        return None;
    }
    let tiles = layer.get_tile_set()?;
    let local = layer.to_local(point);
    let cell = layer.local_to_map(local);
    let tile = layer.get_cell_tile_data(cell)?;

    // A tile's polygons are relative to the middle of its cell.
    let within = local - layer.map_to_local(cell);
    for physics_layer in 0..tiles.get_physics_layers_count() {
        for polygon in 0..tile.get_collision_polygons_count(physics_layer) {
            let outline = tile.get_collision_polygon_points(physics_layer, polygon);
            if Geometry2D::singleton().is_point_in_polygon(within, &outline) {
                let is_one_way = tile.is_collision_polygon_one_way(physics_layer, polygon);
                return Some(if is_one_way { Collision::OneWay } else { Collision::Solid });
            }
        }
    }
    None
}
