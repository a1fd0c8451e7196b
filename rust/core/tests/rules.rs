//! The rules, case by case. The engine suite `rules` runs the same cases with real bodies.

mod common;

use checkpoints_core::{
    Effect, LifeRules, OwnReload, RespawnMethod, Rules, Run, Split, State, Teleport, Touch,
};
use common::*;

#[test]
fn a_touched_checkpoint_becomes_active() {
    let mut run = solo();
    assert_eq!(run.state(0), State::Fresh);
    let effects = reach(&mut run, 2);
    assert_eq!((active(&run), run.state(0)), (Some("2"), State::Saved));
    let split = Effect::SplitReached(Split { time: TICK, best_time: 0.0 });
    assert!(effects.ends_with(&[
        Effect::Reached("2".into()),
        split,
        Effect::Capture,
        Effect::Save
    ]));
}

#[test]
fn a_fall_is_one_respawn_after_the_delay() {
    let mut run = solo();
    reach(&mut run, 2);
    run.report_fall(0);
    assert_eq!(run.tick(TICK), [Effect::Died(0, "fall".into())]);
    let mut respawns = Vec::new();
    for tick in 1..200 {
        if run.tick(TICK).contains(&Effect::Respawned(0)) {
            respawns.push(tick);
        }
    }
    assert_eq!((respawns, active(&run)), (vec![72], Some("2")));
}

#[test]
fn with_no_checkpoint_a_death_returns_to_the_start() {
    let mut run = solo();
    let effects = die(&mut run);
    assert_eq!(
        effects,
        [Effect::Place(0), Effect::RestoreWorld, Effect::WorldRestored, Effect::Respawned(0)]
    );
    assert_eq!((active(&run), run.state(0)), (None, State::Fresh));
}

#[test]
fn an_earlier_checkpoint_is_refused() {
    let mut run = solo();
    reach(&mut run, 3);
    collect(&mut run, 1);
    assert_eq!(reach(&mut run, 1), []);
    assert_eq!((active(&run), counts(&run)), (Some("3"), (0, 1)));
}

#[test]
fn the_active_checkpoint_banks_nothing() {
    let mut run = solo();
    collect(&mut run, 2);
    reach(&mut run, 1);
    collect(&mut run, 3);
    assert_eq!((reach(&mut run, 1), counts(&run)), (vec![], (2, 3)));
}

#[test]
fn a_new_checkpoint_banks_its_reward_and_that_ticks_pickups() {
    for (reward, extra) in [(1, 0), (0, 1)] {
        let mut run = solo();
        collect(&mut run, 4);
        run.touch(0, Touch { reward, ..torch(1) });
        collect(&mut run, extra);
        assert_eq!(counts(&run), (5, 0));
    }
}

#[test]
fn a_respawn_drops_loose_pickups() {
    let mut run = solo();
    collect(&mut run, 4);
    reach(&mut run, 1);
    collect(&mut run, 3);
    assert!(die(&mut run).contains(&Effect::PickupsChanged("pickup".into())));
    assert_eq!(counts(&run), (4, 0));
}

#[test]
fn nothing_counts_while_down() {
    let mut run = solo();
    reach(&mut run, 1);
    collect(&mut run, 1);
    run.report_hit(0);
    run.tick(TICK);
    assert_eq!((reach(&mut run, 4), run.activate(0, torch(4))), (vec![], None));
    assert_eq!((active(&run), counts(&run)), (Some("1"), (0, 1)));
}

#[test]
fn grace_ignores_hits_until_it_ends() {
    let mut run = solo();
    die(&mut run);
    for _ in 0..60 {
        assert!(!run.report_hit(0));
        assert_eq!(run.tick(TICK), []);
    }
    assert_eq!(run.tick(0.5), [Effect::GraceEnded(0)]);
    assert!(run.report_hit(0));
    assert_eq!(run.tick(TICK), [Effect::Died(0, "hit".into())]);
}

#[test]
fn grace_does_not_stop_a_fall() {
    let mut run = solo();
    die(&mut run);
    run.report_fall(0);
    assert_eq!(run.tick(TICK), [Effect::Died(0, "fall".into())]);
}

#[test]
fn death_comes_first_in_any_order() {
    let reports: [fn(&mut Run); 3] = [
        |run| assert!(run.report_hit(0)),
        |run| run.touch(0, torch(2)),
        |run| run.collect(0, coins(3)),
    ];
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let mut run = solo();
        for index in order {
            reports[index](&mut run);
        }
        run.tick(TICK);
        assert_eq!((run.state(0), active(&run), counts(&run)), (State::Respawning, None, (0, 0)));
    }
}

#[test]
fn one_death_however_many_reports() {
    let mut run = solo();
    for _ in 0..10 {
        run.report_hit(0);
        run.report_fall(0);
        run.tick(TICK);
    }
    assert_eq!(run.progress().deaths(0), 1);
}

#[test]
fn with_no_grace_a_hit_kills_at_once() {
    let mut run = solo();
    run.set_life_rules(0, Some(LifeRules { grace_time: 0.0, ..LifeRules::DEFAULT }));
    die(&mut run);
    assert!(run.report_hit(0));
    run.tick(TICK);
    assert_eq!(run.progress().deaths(0), 2);
}

#[test]
fn the_wait_ends_on_the_tick_that_uses_it_up() {
    let mut run = solo();
    run.report_hit(0);
    run.tick(0.5);
    assert_eq!(
        [0.5; 3].map(|delta| run.tick(delta).contains(&Effect::Respawned(0))),
        [false, false, true]
    );
}

#[test]
fn a_tick_of_nan_or_negative_length_takes_no_time() {
    let mut run = solo();
    run.report_hit(0);
    for delta in [TICK, f64::NAN, -5.0, f64::INFINITY] {
        run.tick(delta);
    }
    assert_eq!((run.state(0), run.time_left(0)), (State::Respawning, 1.2));
}

#[test]
fn two_players_roll_back_once_and_only_after_both_were_down() {
    let mut run = solo();
    let other = run.add_life();
    assert!(!die(&mut run).contains(&Effect::RestoreWorld));
    run.kill(0, "hit".into());
    run.tick(TICK);
    run.tick(0.5);
    run.report_fall(other);
    let effects: Vec<_> = (0..200).flat_map(|_| run.tick(TICK)).collect();
    assert_eq!(effects.iter().filter(|effect| **effect == Effect::RestoreWorld).count(), 1);
    assert_eq!((run.progress().deaths(0), run.progress().deaths(other)), (2, 1));
}

#[test]
fn nothing_counts_between_a_reload_and_its_end() {
    let mut run = solo();
    run.set_rules(Rules { respawn_method: RespawnMethod::ReloadScene, ..Rules::default() });
    assert_eq!(die(&mut run), [Effect::Place(0), Effect::Reload]);
    assert_eq!((reach(&mut run, 1), run.respawn(0)), (vec![], vec![]));
    assert_eq!(run.reloaded(OwnReload::Restarts).last(), Some(&Effect::Respawned(0)));
}

#[test]
fn a_teleport_keeps_its_full_time_and_is_no_death() {
    let mut run = solo();
    let teleport = Some(Teleport { freeze_time: 1.0, reloads: false });
    run.touch(0, Touch { teleport, ..torch(1) });
    assert_eq!(run.tick(5.0).last(), Some(&Effect::TeleportStarted));
    run.kill(0, "hit".into());
    assert_eq!(run.tick(0.5), []);
    assert_eq!(run.tick(0.5), [Effect::Place(0), Effect::TeleportFinished]);
}

#[test]
fn a_restart_keeps_what_an_earlier_completion_won() {
    let mut run = solo();
    die(&mut run);
    run.complete();
    run.reloaded(OwnReload::Respawns);
    die(&mut run);
    run.restart();
    assert_eq!(run.progress().deaths(0), 1);
}

#[test]
fn debug_mode_marks_progress_only_when_something_happens_in_it() {
    for plays in [false, true] {
        let mut run = solo();
        run.set_rules(Rules { debug: true, ..Rules::default() });
        assert!(!run.may_save());
        if plays {
            reach(&mut run, 1);
        }
        run.tick(TICK);
        run.set_rules(Rules::default());
        assert_eq!(run.may_save(), !plays);
    }
}
