//! Numbering a level's checkpoints by where they stand.

use std::collections::BTreeSet;

use crate::Point;

/// The way a level is played.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// By rising x.
    LeftToRight,
    /// By falling x.
    RightToLeft,
    /// By falling y, which points down.
    Upward,
    /// By rising y.
    Downward,
    /// As given.
    TreeOrder,
}

impl Direction {
    /// How far along the level `place` lies. Only the order of the results means anything.
    fn progress_at(self, place: Point) -> f32 {
        let [x, y] = place;
        match self {
            Self::LeftToRight => x,
            Self::RightToLeft => -x,
            Self::Upward => -y,
            Self::Downward => y,
            Self::TreeOrder => 0.0,
        }
    }
}

/// The order, from 1, of each of `places`. They come in tree order, which breaks ties.
pub fn orders(places: &[Point], direction: Direction) -> Vec<i64> {
    let mut orders = vec![0; places.len()];

    // Each place is sorted together with the entry that is to hold its order. The sort is stable.
    let mut sorted = Vec::new();
    for (&place, order) in places.iter().zip(&mut orders) {
        sorted.push((direction.progress_at(place), order));
    }
    sorted.sort_by(|(a, _), (b, _)| a.total_cmp(b));

    for (number, (_, order)) in (1..).zip(sorted) {
        *order = number;
    }
    orders
}

/// Returns `wanted` as an id, with a number added if it is among `taken`, and adds the result to
/// `taken`.
pub fn claim_id(wanted: &str, taken: &mut BTreeSet<String>) -> String {
    let mut id = wanted.to_owned();
    let mut number = 1;
    while taken.contains(&id) {
        number += 1;
        id = format!("{wanted}_{number}");
    }
    taken.insert(id.clone());
    id
}

/// The index in `route` at which a new checkpoint at `place` makes the way through the level the
/// least longer. `start` is where the player begins.
pub fn index_in_route(start: Option<Point>, route: &[Point], place: Point) -> usize {
    let Some(&last) = route.last() else { return 0 };

    // At the end, it adds only the way from the last checkpoint. That wins a tie.
    let mut best_index = route.len();
    let mut least_detour = distance(last, place);

    let mut before = start;
    for (index, &next) in route.iter().enumerate() {
        let detour = match before {
            Some(before) => {
                distance(before, place) + distance(place, next) - distance(before, next)
            }
            // With no known start, the way would begin at the new checkpoint.
            None => distance(place, next),
        };
        if detour < least_detour {
            best_index = index;
            least_detour = detour;
        }
        before = Some(next);
    }
    best_index
}

fn distance([x, y]: Point, [other_x, other_y]: Point) -> f32 {
    (x - other_x).hypot(y - other_y)
}
