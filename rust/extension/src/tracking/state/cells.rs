//! The painted cells of a `TileMapLayer`, or of a `TileMap`.

use checkpoints_core::Value;
use checkpoints_core::world::{PaintedTile, changed_cells};
use godot::classes::{TileMapLayer, TileSetScenesCollectionSource};
use godot::prelude::*;

use super::parts::item;
use crate::engine::{Held, cast, tree};

/// A layer does not tell that a cell has changed, so all of them have to be read.
pub fn get(node: &Gd<Node>) -> Option<Value> {
    Some(Value::Bytes(cast::<TileMapLayer>(node)?.get_tile_map_data_as_array().as_slice().into()))
}

/// Paints only the cells that differ. Scene tiles are nodes, and are tracked as such.
pub fn set(node: &Gd<Node>, wanted: &Variant) -> Option<()> {
    let mut layer = cast::<TileMapLayer>(node)?;
    let (now, wanted) =
        (layer.get_tile_map_data_as_array(), wanted.try_to::<PackedByteArray>().ok()?);
    let tile_set = layer.get_tile_set();
    let is_scene = |tile: &PaintedTile| {
        let tiles = tile_set.as_ref().filter(|tiles| tiles.has_source(tile.source));
        let source = tiles.and_then(|tiles| tiles.get_source(tile.source));
        source.is_some_and(|source| source.try_cast::<TileSetScenesCollectionSource>().is_ok())
    };
    for change in changed_cells(now.as_slice(), wanted.as_slice()) {
        let cell = Vector2i::from_array(change.cell);
        match (change.now, change.wanted) {
            (_, Some(tile)) if !is_scene(&tile) => {
                let painted = layer.set_cell_ex(cell).source_id(tile.source);
                let painted = painted.atlas_coords(Vector2i::from_array(tile.atlas));
                painted.alternative_tile(tile.alternative).done();
            }
            (Some(tile), None) if !is_scene(&tile) => layer.erase_cell(cell),
            _ => {}
        }
    }
    Some(())
}

/// The cells of each layer of a `TileMap`.
pub fn get_layers(node: &Gd<Node>) -> Option<Value> {
    Some(Value::Array(None, layers(node)?.iter().filter_map(get).collect()))
}

pub fn set_layers(node: &Gd<Node>, wanted: &Variant) -> Option<()> {
    for (index, layer) in layers(node)?.iter().enumerate() {
        set(layer, &item(wanted, index)?);
    }
    Some(())
}

/// A `TileMap` keeps its cells in internal `TileMapLayer` nodes.
fn layers(tile_map: &Gd<Node>) -> Option<Vec<Gd<Node>>> {
    let children = tile_map.alive()?.get_children_ex().include_internal(true).done();
    let is_layer = |child: &Gd<Node>| child.is_class("TileMapLayer") && tree::is_internal(child);
    Some(children.iter_shared().filter(is_layer).collect())
}
