//! The difference between two states of a tile map layer.

mod common;

use std::collections::BTreeMap;

use checkpoints_core::world::changed_cells;
use proptest::collection::vec;
use proptest::prelude::*;

/// Cells as x and source, in the engine's order.
type Layer = Vec<(i16, i16)>;

/// As the engine does it: a new cell goes to the end, and a source of -1 erases.
fn paint(mut layer: Layer, strokes: &[(i16, i16)]) -> Layer {
    for &(x, source) in strokes {
        match layer.iter_mut().find(|cell| cell.0 == x) {
            Some(cell) => cell.1 = source,
            None => layer.push((x, source)),
        }
        layer.retain(|cell| cell.1 >= 0);
    }
    layer
}

fn data(layer: &Layer) -> Vec<u8> {
    let numbers = layer.iter().flat_map(|&(x, source)| [x, -7, source, 1, 2, 3]);
    [0].into_iter().chain(numbers).flat_map(i16::to_le_bytes).collect()
}

proptest! {
    #![proptest_config(common::seeded(256))]

    #[test]
    fn exactly_the_cells_that_differ_are_changed(strokes in [(); 3].map(|()| vec((-9..9i16, -1..3i16), 0..30))) {
        let start = paint(Vec::new(), &strokes[0]);
        let now = paint(start.clone(), &strokes[1]);
        let wanted = paint(start, &strokes[2]);
        let changes = changed_cells(&data(&now), &data(&wanted));
        let found: Vec<_> = changes.iter().map(|change| (change.cell, change.wanted.map(|tile| tile.source))).collect();

        let now = BTreeMap::from_iter(now);
        let wanted = BTreeMap::from_iter(wanted);
        let mut expected = Vec::new();
        for x in -9..9i16 {
            if now.get(&x) != wanted.get(&x) {
                expected.push(([x.into(), -7], wanted.get(&x).map(|&source| source.into())));
            }
        }
        prop_assert_eq!(found, expected);
    }
}
