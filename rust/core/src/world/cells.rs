//! The difference between two states of a tile map layer's `tile_map_data`.

use std::collections::{HashMap, HashSet};

/// The data begins with its format version, which has this many bytes. The cells follow.
const VERSION_BYTES: usize = 2;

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

/// The cells in which two layers' data differ, sorted by their coordinates.
///
/// A cell that is erased and painted again moves to the end of the data, and the others keep their
/// order. So both are read side by side, and only the cells that are out of step are looked up.
pub fn changed_cells(now: &[u8], wanted: &[u8]) -> Vec<CellChange> {
    let mut now = cells(now).iter().peekable();
    let mut wanted = cells(wanted).iter().peekable();
    let mut out_of_step = OutOfStep::default();

    while now.peek().is_some() || wanted.peek().is_some() {
        if now.peek() == wanted.peek() {
            now.next();
            wanted.next();
            continue;
        }

        // The side whose next cell the other has passed is behind, and catches up alone. If neither
        // is behind, or both are, both move on.
        let now_is_behind = now.peek().is_some_and(|cell| out_of_step.contains(cell));
        let wanted_is_behind = wanted.peek().is_some_and(|cell| out_of_step.contains(cell));
        let both_move = now_is_behind == wanted_is_behind;

        if (both_move || now_is_behind)
            && let Some(cell) = now.next()
        {
            out_of_step.change_at(cell).now = Some(tile_of(cell));
        }
        if (both_move || wanted_is_behind)
            && let Some(cell) = wanted.next()
        {
            out_of_step.change_at(cell).wanted = Some(tile_of(cell));
        }
    }
    out_of_step.into_changes()
}

/// The data of `layer`, with the cells at `places` as `painted` has them.
pub fn with_cells_of(layer: &[u8], painted: &[u8], places: &[[i32; 2]]) -> Vec<u8> {
    let places: HashSet<_> = places.iter().collect();

    // The data of an empty layer has no version either.
    let version = layer.get(..VERSION_BYTES).or(painted.get(..VERSION_BYTES));
    let mut data = version.unwrap_or_default().to_vec();

    for cell in cells(layer) {
        if !places.contains(&coordinates_of(cell)) {
            data.extend(cell);
        }
    }
    for cell in cells(painted) {
        if places.contains(&coordinates_of(cell)) {
            data.extend(cell);
        }
    }
    data
}

/// The cells that the two sides of [`changed_cells`] did not have at the same point, by their
/// coordinates.
#[derive(Default)]
struct OutOfStep(HashMap<[i32; 2], CellChange>);

impl OutOfStep {
    /// Whether either side has had a cell at the same coordinates.
    fn contains(&self, cell: &Cell) -> bool {
        self.0.contains_key(&coordinates_of(cell))
    }

    /// What is known of the coordinates of `cell`. At first both sides are empty there.
    fn change_at(&mut self, cell: &Cell) -> &mut CellChange {
        let cell = coordinates_of(cell);
        self.0.entry(cell).or_insert(CellChange { cell, now: None, wanted: None })
    }

    fn into_changes(self) -> Vec<CellChange> {
        let mut changes = Vec::new();
        for change in self.0.into_values() {
            // A cell that was erased and painted again alike has only moved in the data.
            if change.now != change.wanted {
                changes.push(change);
            }
        }
        changes.sort_by_key(|change| change.cell);
        changes
    }
}

/// The cells in a layer's data.
fn cells(data: &[u8]) -> &[Cell] {
    let after_version = data.get(VERSION_BYTES..).unwrap_or_default();
    let (cells, _incomplete) = after_version.as_chunks();
    cells
}

fn coordinates_of(cell: &Cell) -> [i32; 2] {
    [number(cell[0], cell[1]), number(cell[2], cell[3])]
}

fn tile_of(cell: &Cell) -> PaintedTile {
    PaintedTile {
        source: number(cell[4], cell[5]),
        atlas: [number(cell[6], cell[7]), number(cell[8], cell[9])],
        alternative: number(cell[10], cell[11]),
    }
}

/// A signed 16-bit number.
fn number(low: u8, high: u8) -> i32 {
    i16::from_le_bytes([low, high]).into()
}
