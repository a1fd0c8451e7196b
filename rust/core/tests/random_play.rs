//! Seeded random play in one level. A small model of the world holds the coins.
#![cfg(test)]

mod common;

use std::collections::BTreeSet;

use checkpoints_core::world::{NodeId, Snapshot};
use checkpoints_core::{
    Capture, DeathRule, Effect, FoundRoom, LevelRecord, LifeRules, OwnReload, Pickup,
    PlacedPickups, Rules, Run, State,
};
use common::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

const COINS: u64 = 30;

/// What the engine reports between two ticks.
#[derive(Clone, Debug)]
enum Report {
    Touch(i64),
    Coin(u64),
    Hit,
    Fall,
}

#[derive(Clone, Debug)]
struct Tick {
    reports: Vec<Report>,
    delta: f64,
}

/// A tick, or a command that the game gives between two.
#[derive(Clone, Debug)]
enum Action {
    Tick(Tick),
    Spend(i64),
    /// Fast travel to the checkpoint with this order.
    Travel(i64),
    Protect(f64),
    Respawn,
    /// Completes the level, and plays it again.
    Complete,
    Restart,
}

fn ticks() -> impl Strategy<Value = Tick> {
    let report = prop_oneof![
        4 => (1..20i64).prop_map(Report::Touch),
        8 => (0..COINS).prop_map(Report::Coin),
        1 => Just(Report::Hit),
        1 => Just(Report::Fall),
    ];
    (vec(report, 0..4), 0.001..0.7).prop_map(|(reports, delta)| Tick { reports, delta })
}

fn actions() -> impl Strategy<Value = Action> {
    prop_oneof![
        30 => ticks().prop_map(Action::Tick),
        8 => (-1..4i64).prop_map(Action::Spend),
        6 => (1..20i64).prop_map(Action::Travel),
        2 => select(&[0.0, 0.5, f64::INFINITY][..]).prop_map(Action::Protect),
        1 => Just(Action::Respawn),
        1 => Just(Action::Complete),
        1 => Just(Action::Restart),
    ]
}

#[derive(Clone, Debug, Default, PartialEq)]
struct World {
    taken: BTreeSet<u64>,
    /// What the shop has been paid.
    paid: i64,
}

impl World {
    /// The coins that are neither in the level nor in the shop.
    fn coins_held(&self) -> i64 {
        self.taken.len() as i64 - self.paid
    }

    fn gone(&self) -> Vec<NodeId> {
        self.taken.iter().map(|coin| id(&coin.to_string())).collect()
    }

    fn capture(&self) -> Capture {
        let room = layers(Snapshot { gone: self.gone(), ..Snapshot::default() });
        Capture { room, ..Capture::default() }
    }
}

struct Level {
    run: Run,
    world: World,
    /// What a respawn returns to.
    captured: World,
}

impl Level {
    fn new(death: DeathRule) -> Self {
        let mut run = solo();
        run.set_rules(Rules { death, ..Rules::default() });
        let mut pickups = PlacedPickups::default();
        for coin in 0..COINS {
            pickups.add(id(&coin.to_string()), Pickup::DEFAULT_KIND.into(), 1);
        }
        run.add_placed_pickups(pickups);
        Self { run, world: World::default(), captured: World::default() }
    }

    fn is_down(&self) -> bool {
        self.run.state(0) == State::Respawning
    }

    fn active_order(&self) -> Option<i64> {
        active(&self.run)?.parse().ok()
    }

    fn record(&self) -> LevelRecord {
        FoundRoom::current_of(self.run.progress()).unwrap().record()
    }

    fn carry_out(&mut self, effects: &[Effect]) {
        for effect in effects {
            match effect {
                Effect::Collected(coin) => assert!(self.world.taken.insert(*coin)),
                Effect::Capture => {
                    self.run.captured(self.world.capture());
                    self.captured = self.world.clone();
                }
                Effect::KeepWorld => {
                    self.run.kept_world(self.world.capture());
                    self.captured = self.world.clone();
                }
                Effect::RestoreWorld => self.world = self.captured.clone(),
                _ => {}
            }
        }
    }

    fn tick(&mut self, tick: Tick) -> Vec<Effect> {
        for report in tick.reports {
            match report {
                Report::Touch(order) => self.run.touch(0, torch(order)),
                Report::Coin(coin) if self.world.taken.contains(&coin) => {}
                Report::Coin(coin) => self.run.collect(0, Pickup { token: Some(coin), ..coins(1) }),
                Report::Hit => {
                    let is_harmless = self.run.is_protected(0) || self.is_down();
                    assert_eq!(self.run.report_hit(0), !is_harmless);
                }
                Report::Fall => self.run.report_fall(0),
            }
        }
        let effects = self.run.tick(tick.delta);
        self.carry_out(&effects);
        effects
    }

    fn spend(&mut self, amount: i64) {
        let (_, loose) = counts(&self.run);
        let is_paid = self.run.spend(Pickup::DEFAULT_KIND.into(), amount).is_some();
        assert_eq!(is_paid, (0..=self.world.coins_held()).contains(&amount));
        if is_paid {
            self.world.paid += amount;
            let (_, loose_left) = counts(&self.run);
            assert_eq!(loose_left, (loose - amount).max(0), "the loose ones go first");
        }
    }

    fn travel(&mut self, order: i64) {
        if !self.run.may_travel(0) {
            return;
        }
        let name = order.to_string();
        let is_reached = self.run.progress().route().has_reached(&name);
        let expected = if is_reached { Some(order) } else { self.active_order() };
        let world = self.world.clone();

        let effects = self.run.arrive_at_checkpoint(&name);
        self.carry_out(&effects);
        assert_eq!(self.active_order(), expected);
        assert_eq!(self.world, world, "fast travel has rolled something back");
    }

    fn protect(&mut self, seconds: f64) {
        let was_protected = self.run.is_protected(0);
        let effects = self.run.protect(0, seconds);
        let has_ended = was_protected && !self.run.is_protected(0);
        assert_eq!(effects.contains(&Effect::GraceEnded(0)), has_ended);
        assert!(self.is_down() || self.run.time_left(0) >= seconds);
    }

    fn complete(&mut self) {
        let time = self.run.progress().level_time();
        let times_completed = self.record().times_completed;

        let effects = self.run.complete();
        self.run.record_taken(&self.world.gone());
        self.carry_out(&effects);

        let record = self.record();
        assert_eq!(record.times_completed, times_completed + 1);
        // An attempt that has taken no time at all sets no best time.
        assert!(time == 0.0 || (0.0 < record.best_time && record.best_time <= time));
        assert!(record.taken[Pickup::DEFAULT_KIND] >= self.world.taken.len() as i64);
    }

    /// Rebuilds a level that was completed or restarted.
    fn play_again(&mut self) {
        self.captured = World::default();
        let effects = self.run.reloaded(OwnReload::Respawns);
        self.carry_out(&effects);
        assert_eq!(self.active_order(), None);
        assert_eq!(self.run.progress().level_time(), 0.0);
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::Tick(tick) => _ = self.tick(tick),
            Action::Spend(amount) => self.spend(amount),
            Action::Travel(order) => self.travel(order),
            Action::Protect(seconds) => self.protect(seconds),
            Action::Respawn => {
                let effects = self.run.respawn(0);
                self.carry_out(&effects);
            }
            Action::Complete => {
                self.complete();
                self.play_again();
            }
            Action::Restart => {
                self.run.restart();
                self.play_again();
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn order_goes_forward_coins_count_once_and_nothing_counts_while_down(
        ticks in vec(ticks(), 0..150),
    ) {
        let mut level = Level::new(DeathRule::RollsBack);
        for tick in ticks {
            let was_down = level.is_down();
            let order_before = level.active_order();
            let (banked_before, _) = counts(&level.run);

            let effects = level.tick(tick);

            let (banked, loose) = counts(&level.run);
            prop_assert!(level.active_order() >= order_before);
            prop_assert_eq!(banked, level.captured.coins_held());
            prop_assert_eq!(banked + loose, level.world.coins_held());
            if was_down || level.is_down() {
                prop_assert_eq!(level.active_order(), order_before);
                prop_assert_eq!(banked, banked_before);
                for effect in effects {
                    prop_assert!(!matches!(effect, Effect::Collected(_)));
                    prop_assert!(!(was_down && matches!(effect, Effect::Died(..))));
                }
            }
        }
    }

    #[test]
    fn each_coin_is_in_one_place_no_count_is_negative_and_no_record_worsens(
        death in select(&[DeathRule::RollsBack, DeathRule::KeepsWorld][..]),
        actions in vec(actions(), 0..150),
    ) {
        let mut level = Level::new(death);
        for action in actions {
            let record = level.record();
            let world = level.world.clone();
            let starts_over = matches!(action, Action::Complete | Action::Restart);

            level.act(action);

            let (banked, loose) = counts(&level.run);
            prop_assert!(banked >= 0 && loose >= 0, "{banked} banked and {loose} loose");
            prop_assert_eq!(banked + loose, level.world.coins_held());
            assert_no_worse(&level.record(), &record);
            if death == DeathRule::KeepsWorld && !starts_over {
                prop_assert!(level.world.taken.is_superset(&world.taken));
                prop_assert!(level.world.paid >= world.paid);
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
