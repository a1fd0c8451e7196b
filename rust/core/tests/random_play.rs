//! Seeded random play. A small model of the world holds the coins.

mod common;

use std::collections::BTreeSet;

use checkpoints_core::{Effect, LifeRules, Pickup, State};
use common::*;
use proptest::collection::vec;
use proptest::prelude::*;

#[derive(Clone, Debug)]
enum Input {
    Touch(i64),
    Coin(u64),
    Hit,
    Fall,
}

fn ticks() -> impl Strategy<Value = Vec<(Vec<Input>, f64)>> {
    let input = prop_oneof![
        4 => (1..20i64).prop_map(Input::Touch),
        8 => (0..30u64).prop_map(Input::Coin),
        1 => Just(Input::Hit),
        1 => Just(Input::Fall),
    ];
    vec((vec(input, 0..4), 0.001..0.7), 0..150)
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn order_goes_forward_coins_count_once_and_nothing_counts_while_down(ticks in ticks()) {
        let mut run = solo();
        let (mut taken, mut captured) = (BTreeSet::new(), BTreeSet::new());
        for (inputs, delta) in ticks {
            let order = |run: &_| active(run).and_then(|id| id.parse::<i64>().ok());
            let (was_down, before) = (run.state(0) == State::Respawning, (order(&run), counts(&run).0));
            for input in inputs {
                match input {
                    Input::Touch(order) => run.touch(0, torch(order)),
                    Input::Coin(coin) if taken.contains(&coin) => {}
                    Input::Coin(coin) => run.collect(0, Pickup { token: Some(coin), ..coins(1) }),
                    Input::Hit => _ = run.report_hit(0),
                    Input::Fall => run.report_fall(0),
                }
            }
            let effects = run.tick(delta);
            for effect in &effects {
                match effect {
                    Effect::Collected(coin) => prop_assert!(taken.insert(*coin)),
                    Effect::Capture => captured = taken.clone(),
                    Effect::RestoreWorld => taken = captured.clone(),
                    _ => {}
                }
            }
            let (banked, loose) = counts(&run);
            prop_assert!(order(&run) >= before.0);
            prop_assert_eq!((banked, banked + loose), (captured.len() as i64, taken.len() as i64));
            if was_down || run.state(0) == State::Respawning {
                prop_assert_eq!((order(&run), banked), before);
                let counts = |it: &Effect| matches!(it, Effect::Collected(_)) || (was_down && matches!(it, Effect::Died(..)));
                prop_assert!(!effects.iter().any(counts));
            }
        }
    }

    #[test]
    fn the_wait_does_not_depend_on_the_frame_rate(delay in 0.05..3.0, deltas in vec(0.001..0.3, 1..20)) {
        let mut run = solo();
        run.set_life_rules(0, Some(LifeRules { respawn_delay: delay, ..LifeRules::DEFAULT }));
        run.report_fall(0);
        run.tick(deltas[0]);
        let mut waited = 0.0;
        for delta in deltas.into_iter().cycle() {
            prop_assert!(waited < delay, "still down after {waited} s");
            waited += delta;
            if run.tick(delta).contains(&Effect::Respawned(0)) {
                break;
            }
        }
        prop_assert!(waited > delay - 1e-5, "back after {waited} s");
    }
}
