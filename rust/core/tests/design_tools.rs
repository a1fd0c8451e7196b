//! The arithmetic behind the editor's tools.

use std::collections::BTreeSet;

use checkpoints_core::numbering::{Direction, claim_id, index_in_route, orders};
use checkpoints_core::playtest::{GOOD_PACE, Pace, PlayClock, Playtest};

#[test]
fn checkpoints_level_with_each_other_keep_their_tree_order() {
    let places = [[5.0, 0.0], [1.0, 0.0], [5.0, -9.0]];
    assert_eq!(orders(&places, Direction::RightToLeft), [1, 3, 2]);
    assert_eq!(orders(&places, Direction::Upward), [1, 2, 3]);
}

#[test]
fn an_id_that_is_taken_gets_a_number() {
    let mut taken = BTreeSet::new();
    assert_eq!(["a"; 3].map(|id| claim_id(id, &mut taken)), ["a", "a_2", "a_3"]);
}

#[test]
fn a_stretchs_time_is_per_clear_with_its_failed_tries() {
    let mut playtest = Playtest::default();
    playtest.died("", 20.0, vec![[0.0; 2]]);
    playtest.cleared("", 30.0, "a");
    playtest.cleared("", 30.0, "a");
    playtest.cleared("a", 29.0, "b");
    playtest.died("b", 61.0, vec![[0.0; 2]]);
    playtest.died("c", 5.0, vec![[0.0; 2]]);
    let rows: Vec<_> = playtest
        .stretches()
        .map(|row| (row.attempts(), row.seconds(), row.pace(&GOOD_PACE)))
        .collect();
    let expected = [
        (3, 40.0, Pace::Good),
        (1, 29.0, Pace::Short),
        (1, 61.0, Pace::Long),
        (1, 5.0, Pace::Unfinished),
    ];
    assert_eq!(rows, expected);
}

#[test]
fn a_long_wait_with_no_input_is_not_play() {
    let mut clock = PlayClock::default();
    for (seconds, has_input) in
        [(50.0, false), (1.5, true), (2.0, false), (0.5, true), (9.0, false)]
    {
        clock.advance(seconds, has_input);
    }
    assert_eq!(clock.seconds(), 4.0);
}

#[test]
fn quick_deaths_in_a_row_are_a_loop_on_one_spot() {
    let mut playtest = Playtest::default();
    for x in [0.0, 5.0, 10.0] {
        playtest.died("a", 0.4, vec![[x, 0.0], [x, 900.0]]);
    }
    let playtest = Playtest::from_text(&playtest.to_text());
    assert_eq!(playtest.stretches().map(|row| row.pace(&GOOD_PACE)).next(), Some(Pace::DeathLoop));
    assert_eq!(playtest.spots(), [([0.0, 0.0], 3)]);
}

#[test]
fn a_new_checkpoint_goes_where_it_lengthens_the_route_least() {
    let route = [[100.0, 0.0], [300.0, 0.0], [300.0, -200.0]];
    let places = [[50.0, 0.0], [200.0, 9.0], [310.0, -90.0], [300.0, -260.0]];
    for start in [None, Some([0.0, 0.0])] {
        assert_eq!(places.map(|place| index_in_route(start, &route, place)), [0, 1, 2, 3]);
    }
    assert_eq!(index_in_route(None, &[], [0.0, 0.0]), 0);
}
