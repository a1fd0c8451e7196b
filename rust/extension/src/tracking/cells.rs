//! The painted cells of a `TileMapLayer`.

use checkpoints_core::Value;
use godot::classes::{TileMapLayer, TileSetScenesCollectionSource};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use crate::engine::cast;

/// A layer does not tell that a cell has changed, so all of them have to be read.
pub fn get(node: &Gd<Node>) -> Option<Value> {
    Some(Value::Bytes(cast::<TileMapLayer>(node)?.get_tile_map_data_as_array().as_slice().into()))
}

/// Paints only the cells that differ. Scene tiles are nodes, and are tracked as such.
pub fn set(node: &Gd<Node>, wanted: &Variant) -> Option<()> {
    let mut layer = cast::<TileMapLayer>(node)?;
    let (now, wanted) =
        (layer.get_tile_map_data_as_array(), wanted.try_to::<PackedByteArray>().ok()?);
    let (now, wanted) = (cells(now.as_slice()), cells(wanted.as_slice()));
    // Most cells stand in the same order in both.
    let start = now.iter().zip(wanted).take_while(|(now, wanted)| now == wanted).count();
    let (now, wanted) = (now.get(start..)?, wanted.get(start..)?);
    let end =
        now.iter().rev().zip(wanted.iter().rev()).take_while(|(now, wanted)| now == wanted).count();
    let by_place =
        |cells: &[Cell]| -> FxHashMap<_, _> { cells.iter().rev().skip(end).map(decode).collect() };
    let (now, wanted) = (by_place(now), by_place(wanted));
    let tile_set = layer.get_tile_set();
    let is_scene = |source| {
        let source = tile_set
            .as_ref()
            .filter(|tiles| tiles.has_source(source))
            .and_then(|tiles| tiles.get_source(source));
        source.is_some_and(|source| source.try_cast::<TileSetScenesCollectionSource>().is_ok())
    };
    for (place, _) in
        now.iter().filter(|(place, tile)| !wanted.contains_key(place) && !is_scene(tile.0))
    {
        layer.erase_cell(*place);
    }
    for (place, tile) in
        wanted.iter().filter(|(place, tile)| now.get(place) != Some(tile) && !is_scene(tile.0))
    {
        layer
            .set_cell_ex(*place)
            .source_id(tile.0)
            .atlas_coords(tile.1)
            .alternative_tile(tile.2)
            .done();
    }
    Some(())
}

/// Six 16-bit numbers: x, y, source, atlas x, atlas y and alternative.
type Cell = [u8; 12];

/// The data begins with two bytes for its version.
fn cells(data: &[u8]) -> &[Cell] {
    data.get(2..).unwrap_or_default().as_chunks().0
}

fn decode(
    &[x0, x1, y0, y1, s0, s1, u0, u1, v0, v1, a0, a1]: &Cell,
) -> (Vector2i, (i32, Vector2i, i32)) {
    let number = |low, high| i32::from(i16::from_le_bytes([low, high]));
    let tile = (number(s0, s1), Vector2i::new(number(u0, u1), number(v0, v1)), number(a0, a1));
    (Vector2i::new(number(x0, x1), number(y0, y1)), tile)
}
