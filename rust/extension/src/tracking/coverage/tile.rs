//! Scenes painted on a `TileMapLayer`. The layer makes them, so they are brought back through it.

use godot::classes::{TileMapLayer, TileSetScenesCollectionSource};
use godot::prelude::*;

use crate::engine::direct::{Class, Direct};
use crate::engine::files::load_scene;
use crate::engine::{Held, cast};

/// The cell that a node was painted on.
#[derive(Clone)]
pub struct Tile {
    pub cell: Vector2i,
    source: i32,
    scene: i32,
}

impl Tile {
    /// The cell of `node`, if it is a scene tile that still stands where it was made.
    pub fn of(node: &Gd<Node>) -> Option<Self> {
        static LAYER: Class = Class::new("TileMapLayer");
        Self::on(&cast(&Direct(node).parent().filter(|parent| Direct(parent).is(&LAYER))?)?, node)
    }

    /// The same, for a node that is known to be a child of `layer`.
    pub fn on(layer: &Gd<TileMapLayer>, node: &Gd<Node>) -> Option<Self> {
        let place = cast::<Node2D>(node).filter(|node| node.get_owner().is_none())?.get_position();
        // The layer adds the cell's place to that of the scene's root.
        let state = load_scene(&node.get_scene_file_path().to_string())?
            .get_state()
            .filter(|state| state.get_node_count() > 0)?;
        let offset = (0..state.get_node_property_count(0))
            .find(|&index| state.get_node_property_name(0, index) == "position");
        let offset = offset.and_then(|index| state.get_node_property_value(0, index).try_to().ok());
        let cell = layer.local_to_map(place - offset.unwrap_or(Vector2::ZERO));
        let (source, scene) =
            (layer.get_cell_source_id(cell), layer.get_cell_alternative_tile(cell));
        let tiles = layer.get_tile_set().filter(|tiles| tiles.has_source(source))?;
        let scenes = tiles.get_source(source)?.try_cast::<TileSetScenesCollectionSource>().ok()?;
        let painted =
            scenes.has_scene_tile_id(scene).then(|| scenes.get_scene_tile_scene(scene))??;
        (painted.get_path() == node.get_scene_file_path()).then_some(Self { cell, source, scene })
    }

    /// Clears the cell, or the layer would make the node again when it next redraws.
    pub fn erase(&self, layer: &Gd<Node>) {
        if let Some(mut layer) = cast::<TileMapLayer>(layer) {
            layer.erase_cell(self.cell);
            layer.update_internals();
        }
    }

    /// Paints the cell afresh and returns its new node.
    pub fn repaint(&self, layer: &Gd<Node>) -> Option<Gd<Node>> {
        self.erase(layer);
        let mut layer = cast::<TileMapLayer>(layer)?;
        let before = layer.get_child_count();
        let cell = layer.set_cell_ex(self.cell).source_id(self.source);
        cell.atlas_coords(Vector2i::ZERO).alternative_tile(self.scene).done();
        layer.update_internals();
        layer.alive().filter(|layer| layer.get_child_count() > before)?.get_child(before)
    }
}
