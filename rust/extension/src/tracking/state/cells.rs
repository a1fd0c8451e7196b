//! The painted cells of a `TileMapLayer`, or of a `TileMap`.

use checkpoints_core::Value;
use checkpoints_core::world::{PaintedTile, changed_cells};
use godot::classes::{TileMapLayer, TileSet, TileSetScenesCollectionSource};
use godot::prelude::*;

use super::parts::item;
use crate::engine::{Held, cast, tree};

/// A layer does not tell that a cell has changed, so all of them have to be read.
pub fn get(node: &Gd<Node>) -> Option<Value> {
    Some(Value::Bytes(cast::<TileMapLayer>(node)?.get_tile_map_data_as_array().as_slice().into()))
}

/// Paints only the cells that differ. Scene tiles are nodes, and are tracked as such.
pub fn set(node: &Gd<Node>, wanted: &Variant) {
    let Some(mut layer) = cast::<TileMapLayer>(node) else { return };
    let Ok(wanted) = wanted.try_to::<PackedByteArray>() else { return };
    let now = layer.get_tile_map_data_as_array();
    let tile_set = layer.get_tile_set();

    for change in changed_cells(now.as_slice(), wanted.as_slice()) {
        let cell = Vector2i::from_array(change.cell);
        match (change.now, change.wanted) {
            (_, Some(tile)) if !is_scene(tile_set.as_ref(), &tile) => {
                layer
                    .set_cell_ex(cell)
                    .source_id(tile.source)
                    .atlas_coords(Vector2i::from_array(tile.atlas))
                    .alternative_tile(tile.alternative)
                    .done();
            }
            (Some(tile), None) if !is_scene(tile_set.as_ref(), &tile) => layer.erase_cell(cell),
            _ => {}
        }
    }
}

/// Whether `tile` is a scene tile.
fn is_scene(tile_set: Option<&Gd<TileSet>>, tile: &PaintedTile) -> bool {
    if let Some(tile_set) = tile_set
        && tile_set.has_source(tile.source)
        && let Some(source) = tile_set.get_source(tile.source)
    {
        return source.try_cast::<TileSetScenesCollectionSource>().is_ok();
    }
    false
}

/// The cells of each layer of a `TileMap`.
pub fn get_layers(node: &Gd<Node>) -> Option<Value> {
    Some(Value::Array(None, layers(node)?.iter().filter_map(get).collect()))
}

pub fn set_layers(node: &Gd<Node>, wanted: &Variant) {
    for (index, layer) in layers(node).unwrap_or_default().iter().enumerate() {
        let Some(cells) = item(wanted, index) else { return };
        set(layer, &cells);
    }
}

/// A `TileMap` keeps its cells in internal `TileMapLayer` nodes.
fn layers(tile_map: &Gd<Node>) -> Option<Vec<Gd<Node>>> {
    let children = tile_map.alive()?.get_children_ex().include_internal(true).done();
    let layers = children
        .iter_shared()
        .filter(|child| child.is_class("TileMapLayer") && tree::is_internal(child));
    Some(layers.collect())
}
