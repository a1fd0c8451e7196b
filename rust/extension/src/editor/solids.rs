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

/// The shapes of some nodes, with their bounds, which spare the engine nearly every test.
pub struct Shapes(Vec<(Rect2, Gd<Shape2D>, Transform2D, Gd<CollisionObject2D>)>);

impl Shapes {
    pub fn of<T: Inherits<CollisionObject2D>>(objects: impl IntoIterator<Item = Gd<T>>) -> Self {
        let mut found = Vec::new();
        for object in objects.into_iter().map(Gd::upcast) {
            for (shape, place) in shapes(&object) {
                // A world boundary's rectangle is only its gizmo.
                let margin = if shape.is_class("WorldBoundaryShape2D") { 1e9 } else { 1.0 };
                found.push(((place * shape.get_rect()).grow(margin), shape, place, object.clone()));
            }
        }
        Self(found)
    }

    /// The nodes that cover the global `point`.
    pub fn at(&self, point: Vector2) -> impl Iterator<Item = &Gd<CollisionObject2D>> {
        let near = self.0.iter().filter(move |(bounds, ..)| bounds.contains_point(point));
        near.filter_map(move |(_, shape, place, object)| {
            let mut dot = CircleShape2D::new_gd();
            dot.set_radius(0.1);
            dot.collide(Transform2D::IDENTITY.translated(point), shape, *place).then_some(object)
        })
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
    pub fn under(root: &Gd<Node>) -> Self {
        let bodies = tree::find_all(root);
        Self { shapes: Shapes::of(bodies.clone()), bodies, layers: tree::find_all(root) }
    }

    /// All that a torch may stand on: also rigid bodies, and characters other than the `player`.
    pub fn with_moving_bodies(root: &Gd<Node>, player: Option<Gd<Node2D>>) -> Self {
        let mut bodies = tree::find_all::<PhysicsBody2D>(root);
        bodies.retain(|body| player.as_ref().is_none_or(|player| !tree::contains(player, body)));
        Self { shapes: Shapes::of(bodies), bodies: Vec::new(), layers: tree::find_all(root) }
    }

    /// The y of the lowest ground.
    pub fn bottom(&self) -> Option<f32> {
        let tiles = self
            .layers
            .iter()
            .filter(|layer| layer.get_tile_set().is_some() && layer.get_used_rect().has_area());
        let tiles =
            tiles.map(|layer| layer.to_global(layer.map_to_local(layer.get_used_rect().end())).y);
        let finite = self.shapes.0.iter().map(|(bounds, ..)| bounds.end().y).filter(|y| *y < 1e8);
        finite.chain(tiles).reduce(f32::max)
    }

    /// The surface of the ground or platform under `point`, or above it if that lies in the ground.
    pub fn surface_near(&self, point: Vector2) -> Option<Vector2> {
        let is_solid = |point: &Vector2| {
            self.shapes.at(*point).next().is_some()
                || self.layers.iter().any(|layer| tile_at(layer, *point).is_some())
        };
        let along = |way: Vector2| {
            (0..2000u16)
                .map(move |step| point.round() + way * f32::from(step) + Vector2::DOWN * 0.75)
        };
        let inside = along(Vector2::DOWN).find(is_solid)?;
        let above = along(Vector2::UP)
            .map(|step| step - point.round() + inside.floor())
            .find(|step| !is_solid(step))?;
        Some(above.ceil())
    }

    /// The name of the wall that `point` lies in. A one-way platform is no wall.
    pub fn at(&self, point: Vector2) -> Option<StringName> {
        let above = point + Vector2::UP * CLEARANCE;
        let solid =
            |body: &&_| !is_one_way(body) && self.shapes.at(above).any(|other| other == *body);
        let tiled = |layer: &&_| {
            [point, above].iter().all(|point| tile_at(layer, *point) == Some(Collision::Solid))
        };
        let body = self.shapes.at(point).find(solid).map(|body| body.get_name());
        body.or_else(|| self.layers.iter().find(tiled).map(|layer| layer.get_name()))
    }
}

fn is_one_way(body: &Gd<CollisionObject2D>) -> bool {
    let one_way =
        |owner: &i32| body.is_shape_owner_one_way_collision_enabled(owner.cast_unsigned());
    body.get_shape_owners().as_slice().iter().any(one_way)
}

#[derive(PartialEq)]
enum Collision {
    Solid,
    OneWay,
}

fn tile_at(layer: &Gd<TileMapLayer>, point: Vector2) -> Option<Collision> {
    let tiles = layer.get_tile_set().filter(|_| layer.is_collision_enabled())?;
    let local = layer.to_local(point);
    let cell = layer.local_to_map(local);
    let tile = layer.get_cell_tile_data(cell)?;
    let within = local - layer.map_to_local(cell);
    (0..tiles.get_physics_layers_count()).find_map(|physics| {
        (0..tile.get_collision_polygons_count(physics)).find_map(|index| {
            let outline = tile.get_collision_polygon_points(physics, index);
            let kind = if tile.is_collision_polygon_one_way(physics, index) {
                Collision::OneWay
            } else {
                Collision::Solid
            };
            Geometry2D::singleton().is_point_in_polygon(within, &outline).then_some(kind)
        })
    })
}
