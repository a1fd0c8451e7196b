//! What lies at a point of the edited scene. The editor runs no physics, so shapes are asked.

use godot::classes::{
    CircleShape2D, CollisionObject2D, Geometry2D, Shape2D, StaticBody2D, TileMapLayer,
};
use godot::prelude::*;

use crate::engine::{Held, tree};
use crate::nodes::CheckpointHazard;
use crate::player::shapes;

/// A spawn often lies exactly on the floor. It is in a wall only if a point this far above is too.
const CLEARANCE: f32 = 3.0;

/// A scene's walls and hazards.
pub struct Solids {
    walls: Vec<Gd<StaticBody2D>>,
    layers: Vec<Gd<TileMapLayer>>,
    hazards: Vec<Gd<CheckpointHazard>>,
}

impl Solids {
    pub fn under(root: &Gd<Node>) -> Self {
        Self {
            walls: tree::find_all(root),
            layers: tree::find_all(root),
            hazards: tree::find_all(root),
        }
    }

    /// The name of the wall that `point` lies in. A one-way platform is no wall.
    pub fn wall_at(&self, point: Vector2) -> Option<StringName> {
        let points = [point, point + Vector2::UP * CLEARANCE];
        let solid = |wall: &Gd<StaticBody2D>| {
            let owners = wall.get_shape_owners();
            let one_way =
                |&owner: &i32| wall.is_shape_owner_one_way_collision_enabled(owner.cast_unsigned());
            !owners.as_slice().iter().any(one_way)
                && points.iter().all(|&point| covers(&wall.clone().upcast(), point))
        };
        let tiled =
            |layer: &Gd<TileMapLayer>| points.iter().all(|&point| tile_covers(layer, point));
        let wall = self.walls.iter().filter_map(Held::in_tree).find(solid).map(|it| it.get_name());
        wall.or_else(|| {
            self.layers.iter().filter_map(Held::in_tree).find(tiled).map(|it| it.get_name())
        })
    }

    /// The name of the hazard that `point` lies in.
    pub fn hazard_at(&self, point: Vector2) -> Option<StringName> {
        let mut hazards = self.hazards.iter().filter_map(Held::in_tree);
        hazards
            .find(|it| it.is_monitoring() && covers(&it.clone().upcast(), point))
            .map(|it| it.get_name())
    }
}

/// Whether one of the object's shapes covers the global `point`.
pub fn covers(object: &Gd<CollisionObject2D>, point: Vector2) -> bool {
    let mut dot = CircleShape2D::new_gd();
    dot.set_radius(0.5);
    let (dot, at) = (dot.upcast::<Shape2D>(), Transform2D::IDENTITY.translated(point));
    shapes(object).into_iter().any(|(mut shape, place)| shape.collide(place, &dot, at))
}

fn tile_covers(layer: &Gd<TileMapLayer>, point: Vector2) -> bool {
    let Some(tiles) = layer.get_tile_set().filter(|_| layer.is_collision_enabled()) else {
        return false;
    };
    let local = layer.to_local(point);
    let cell = layer.local_to_map(local);
    let Some(tile) = layer.get_cell_tile_data(cell) else { return false };
    let within = local - layer.map_to_local(cell);
    (0..tiles.get_physics_layers_count()).any(|physics| {
        (0..tile.get_collision_polygons_count(physics)).any(|index| {
            let outline = tile.get_collision_polygon_points(physics, index);
            !tile.is_collision_polygon_one_way(physics, index)
                && Geometry2D::singleton().is_point_in_polygon(within, &outline)
        })
    })
}
