//! What the core's tests share.

#![allow(dead_code, reason = "each test file uses a part of it")]

use std::sync::Arc;

use checkpoints_core::save::Save;
use checkpoints_core::world::{Layers, NodeId, Snapshot};
use checkpoints_core::{
    Capture, Effect, Id, LevelKey, LevelRecord, Pickup, Place, Run, SceneFiles, Touch,
};
use proptest::test_runner::{Config, RngSeed};

pub const TICK: f64 = 1.0 / 60.0;

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(2026), failure_persistence: None, ..Config::default() }
}

/// A run with one player.
pub fn solo() -> Run {
    let mut run = Run::default();
    run.add_life();
    run
}

pub fn id(text: &str) -> NodeId {
    NodeId::parse(text).unwrap_or_default()
}

/// A checkpoint whose id is its order.
pub fn torch(order: i64) -> Touch {
    Touch::new(&order.to_string(), order)
}

pub fn coins(amount: i64) -> Pickup {
    Pickup { kind: Pickup::DEFAULT_KIND.into(), amount, token: None, is_kept: false }
}

/// Touches a [`torch`], and returns the effects of that tick.
pub fn reach(run: &mut Run, order: i64) -> Vec<Effect> {
    run.touch(0, torch(order));
    run.tick(TICK)
}

pub fn collect(run: &mut Run, amount: i64) {
    run.collect(0, coins(amount));
    run.tick(TICK);
}

/// Kills the player, and returns the effects of the respawn.
pub fn die(run: &mut Run) -> Vec<Effect> {
    run.kill(0, "hit".into());
    run.tick(TICK);
    run.tick(1.2)
}

pub fn active(run: &Run) -> Option<&str> {
    run.progress().route().active().map(|id| &**id)
}

/// The banked and the loose coins.
pub fn counts(run: &Run) -> (i64, i64) {
    (run.progress().banked(Pickup::DEFAULT_KIND), run.progress().loose(Pickup::DEFAULT_KIND))
}

/// Fails if anything in `record` is worse than in the `earlier` one.
pub fn assert_no_worse(record: &LevelRecord, earlier: &LevelRecord) {
    let both = format!("{earlier:?} has become {record:?}");
    assert!(record.times_completed >= earlier.times_completed, "{both}");
    assert!(record.deaths >= earlier.deaths, "{both}");
    // A best time of 0 stands for none.
    if earlier.best_time > 0.0 {
        assert!(0.0 < record.best_time && record.best_time <= earlier.best_time, "{both}");
    }
    for (checkpoint, best) in &earlier.best_splits {
        assert!(record.best_splits.get(checkpoint).is_some_and(|time| time <= best), "{both}");
    }
    for (kind, most) in &earlier.taken {
        assert!(record.taken.get(kind).unwrap_or(&0) >= most, "{both}");
    }
}

/// A project in which every scene exists, and none has a UID.
pub struct AnyScene;

impl SceneFiles for AnyScene {
    fn exists(&self, path: &str) -> bool {
        !path.is_empty()
    }

    fn uid_of(&self, _path: &str) -> Option<Id> {
        None
    }

    fn path_of(&self, _uid: &str) -> Option<Id> {
        None
    }
}

pub fn place(scene: &str) -> Place {
    Place { id: scene.into(), scene: scene.into(), main_scene: Id::default() }
}

pub fn layers(checkpoint: Snapshot) -> Layers {
    Layers { checkpoint: Some(Arc::new(checkpoint)), until_rest: None }
}

/// The save of a run that reaches a checkpoint where the level stands as `world`.
pub fn save_of(mut run: Run, world: Snapshot) -> Save {
    let key = LevelKey { place: place("res://level.tscn"), ..LevelKey::default() };
    reach(&mut run, 1);
    run.captured(Capture { room: layers(world), ..Capture::default() });
    let mut save = Save { last_level: key.progress_id(), ..Save::default() };
    save.put(&key, run.progress().clone(), &AnyScene);
    save
}
