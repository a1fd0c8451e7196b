//! The counts of pickups, when play and a job that counts at the checkpoint both collect and spend.
#![cfg(test)]

mod common;

use checkpoints_core::jobs::{BegunBy, Ending, JobId, Jobs, Step, StepChanges, WaitKind};
use checkpoints_core::{Capture, Pickup, Run};
use common::*;
use proptest::collection::vec;
use proptest::prelude::*;

/// A level at a checkpoint, with one job that was running when that was reached.
struct Level {
    run: Run,
    jobs: Jobs,
    job: JobId,
}

/// Collects a positive `amount`, or spends a negative one if the player has that much.
fn earn(run: &mut Run, amount: i64) {
    if amount > 0 {
        run.collect(0, coins(amount));
    } else {
        run.spend(Pickup::DEFAULT_KIND.into(), -amount);
    }
}

impl Level {
    fn with_banked(amount: i64) -> Self {
        let mut run = solo();
        let mut jobs = Jobs::default();
        let job = jobs.begin(WaitKind::Open, "a job".into(), BegunBy::Play, None);
        collect(&mut run, amount);
        reach(&mut run, 1);
        run.captured(Capture::default());
        run.jobs(&jobs).note_commit();
        Self { run, jobs, job }
    }

    fn play_earns(&mut self, amount: i64) {
        earn(&mut self.run, amount);
        self.run.tick(TICK);
    }

    fn job_earns(&mut self, amount: i64) {
        let step = Step { job: self.job, ends_wait: true, ..Step::default() };
        self.jobs.note_step(&step);
        let mark = self.run.jobs(&self.jobs).begin_step();
        earn(&mut self.run, amount);
        self.run.jobs(&self.jobs).add_step(&step, mark, StepChanges::default());
        self.run.tick(TICK);
    }

    fn respawn(&mut self) {
        self.run.respawn(0);
        self.run.jobs(&self.jobs).note_restore();
        self.jobs.note_respawn();
    }

    fn end_job(&mut self) {
        self.jobs.end(self.job, Ending::Finished);
        for _ in 0..4 {
            self.jobs.tick(0.025);
            self.run.jobs(&self.jobs).settle(false);
        }
        assert!(self.run.jobs(&self.jobs).is_idle());
    }

    fn total(&self) -> i64 {
        let (banked, loose) = counts(&self.run);
        banked + loose
    }
}

#[test]
fn a_job_that_pays_with_loose_coins_does_not_get_them_back() {
    let mut level = Level::with_banked(1);
    level.play_earns(3);
    level.job_earns(-3);
    level.end_job();
    assert_eq!(level.total(), 1);
}

#[test]
fn a_jobs_coins_that_play_has_spent_are_not_given_again() {
    let mut level = Level::with_banked(0);
    level.job_earns(3);
    level.play_earns(-3);
    level.end_job();
    assert_eq!(counts(&level.run), (0, 0));

    // The purchase came after the checkpoint, and the job counts at it.
    level.respawn();
    assert_eq!(counts(&level.run), (3, 0));
}

#[test]
fn coins_that_a_job_and_then_play_after_a_respawn_have_spent_leave_no_debt() {
    let mut level = Level::with_banked(5);
    level.job_earns(-5);
    level.respawn();
    level.play_earns(-5);
    level.end_job();
    assert_eq!(counts(&level.run), (0, 0));
}

#[derive(Clone, Debug)]
enum Action {
    PlayEarns(i64),
    JobEarns(i64),
    Respawn,
}

fn actions() -> impl Strategy<Value = Action> {
    prop_oneof![
        4 => (-4..5i64).prop_map(Action::PlayEarns),
        4 => (-4..5i64).prop_map(Action::JobEarns),
        1 => Just(Action::Respawn),
    ]
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_job_that_counts_gives_only_what_a_respawn_took_and_leaves_no_count_below_zero(
        banked in 0..6i64,
        actions in vec(actions(), 0..10),
    ) {
        let mut level = Level::with_banked(banked);
        let mut earned_by_job = 0;
        let mut taken_by_respawns = 0;
        for action in actions {
            let before = level.total();
            match action {
                Action::PlayEarns(amount) => level.play_earns(amount),
                Action::JobEarns(amount) => {
                    level.job_earns(amount);
                    earned_by_job += level.total() - before;
                }
                Action::Respawn => {
                    level.respawn();
                    taken_by_respawns = earned_by_job;
                }
            }
        }

        let before = level.total();
        level.end_job();
        let (banked_now, loose) = counts(&level.run);
        prop_assert!(banked_now >= 0 && loose >= 0, "{banked_now} banked and {loose} loose");
        prop_assert_eq!(level.total(), (before + taken_by_respawns).max(0));

        level.respawn();
        prop_assert_eq!(counts(&level.run), ((banked + earned_by_job).max(0), 0));
    }
}
