//! The difference between two states of a tile map layer's `tile_map_data`.

use std::collections::{HashMap, HashSet};

/// Six 16-bit numbers: x, y, source, atlas x, atlas y and alternative.
type Cell = [u8; 12];

/// What is painted on a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PaintedTile {
    /// Its source in the tile set.
    pub source: i32,
    /// Its place in that source.
    pub atlas: [i32; 2],
    /// Which of that place's alternatives it is.
    pub alternative: i32,
}

/// A cell that is not as it should be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CellChange {
    /// Its coordinates.
    pub cell: [i32; 2],
    /// What it holds.
    pub now: Option<PaintedTile>,
    /// What it should hold.
    pub wanted: Option<PaintedTile>,
}

/// The cells in which two layers' data differ, by their coordinates.
///
/// A cell that is erased and painted again moves to the end of the data, and the others keep their
/// order. So both are read side by side, and only the cells that are out of step are looked up.
pub fn changed_cells(now: &[u8], wanted: &[u8]) -> Vec<CellChange> {
    let [mut now, mut wanted] = [now, wanted].map(|data| cells(data).iter().peekable());
    let mut unpaired: HashMap<[i32; 2], CellChange> = HashMap::new();
    while now.peek().is_some() || wanted.peek().is_some() {
        if now.peek() == wanted.peek() {
            _ = (now.next(), wanted.next());
            continue;
        }
        // The side whose next cell the other has passed is behind, and catches up alone.
        let was_passed =
            |cell: Option<&&Cell>| cell.is_some_and(|cell| unpaired.contains_key(&decode(cell).0));
        let (now_is_behind, wanted_is_behind) = (was_passed(now.peek()), was_passed(wanted.peek()));
        let blank = |cell| CellChange { cell, now: None, wanted: None };
        if let Some((cell, tile)) = now.next_if(|_| now_is_behind || !wanted_is_behind).map(decode)
        {
            unpaired.entry(cell).or_insert(blank(cell)).now = Some(tile);
        }
        if let Some((cell, tile)) =
            wanted.next_if(|_| wanted_is_behind || !now_is_behind).map(decode)
        {
            unpaired.entry(cell).or_insert(blank(cell)).wanted = Some(tile);
        }
    }
    let mut changes: Vec<_> =
        unpaired.into_values().filter(|change| change.now != change.wanted).collect();
    changes.sort_by_key(|change| change.cell);
    changes
}

/// The data of `layer`, with the cells at `places` as `painted` has them.
pub fn with_cells_of(layer: &[u8], painted: &[u8], places: &[[i32; 2]]) -> Vec<u8> {
    let places: HashSet<_> = places.iter().collect();
    // The data of an empty layer has no version either.
    let version = layer.get(..2).or(painted.get(..2));
    let mut data = version.unwrap_or_default().to_vec();
    for cell in cells(layer) {
        if !places.contains(&decode(cell).0) {
            data.extend(cell);
        }
    }
    for cell in cells(painted) {
        if places.contains(&decode(cell).0) {
            data.extend(cell);
        }
    }
    data
}

/// The data begins with two bytes for its version.
fn cells(data: &[u8]) -> &[Cell] {
    data.get(2..).unwrap_or_default().as_chunks().0
}

fn decode(&[x0, x1, y0, y1, s0, s1, u0, u1, v0, v1, a0, a1]: &Cell) -> ([i32; 2], PaintedTile) {
    let number = |low, high| i32::from(i16::from_le_bytes([low, high]));
    let (source, atlas, alternative) =
        (number(s0, s1), [number(u0, u1), number(v0, v1)], number(a0, a1));
    ([number(x0, x1), number(y0, y1)], PaintedTile { source, atlas, alternative })
}
