//! Numbering a level's checkpoints by where they stand.

use std::collections::BTreeSet;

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

/// The order, from 1, of each of `places`. They come in tree order, which breaks ties.
pub fn orders(places: &[[f32; 2]], direction: Direction) -> Vec<i64> {
    let along = |&[x, y]: &[f32; 2]| match direction {
        Direction::LeftToRight => x,
        Direction::RightToLeft => -x,
        Direction::Upward => -y,
        Direction::Downward => y,
        Direction::TreeOrder => 0.0,
    };
    let mut orders = vec![0; places.len()];
    let mut sorted: Vec<_> = places.iter().map(along).zip(&mut orders).collect();
    sorted.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    for (number, (_, order)) in (1..).zip(sorted) {
        *order = number;
    }
    orders
}

/// Takes `wanted` as an id, with a number added if it is among `taken`.
pub fn claim_id(wanted: &str, taken: &mut BTreeSet<String>) -> String {
    let mut id = wanted.to_owned();
    for number in 2.. {
        if taken.insert(id.clone()) {
            break;
        }
        id = format!("{wanted}_{number}");
    }
    id
}

/// Where a new checkpoint at `place` goes in `route`: between the two neighbours that it lengthens the way
/// least between, or at an end. `start` is where the player begins.
pub fn index_in_route(start: Option<[f32; 2]>, route: &[[f32; 2]], place: [f32; 2]) -> usize {
    let distance =
        |[x, y]: [f32; 2], [other_x, other_y]: [f32; 2]| (x - other_x).hypot(y - other_y);
    let Some(&last) = route.last() else { return 0 };
    let (mut best, mut least) = (route.len(), distance(last, place));
    let mut before = start;
    for (index, &next) in route.iter().enumerate() {
        let detour = match before {
            Some(before) => {
                distance(before, place) + distance(place, next) - distance(before, next)
            }
            None => distance(place, next),
        };
        if detour < least {
            (best, least) = (index, detour);
        }
        before = Some(next);
    }
    best
}
