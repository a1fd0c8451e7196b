//! Which jobs count at a checkpoint, and what they change there, over seeded play.
#![cfg(test)]

mod common;

use checkpoints_core::jobs::{
    BegunBy, Change, Ending, Holder, JobId, Jobs, Outcome, Part, Side, Slot, Step, StepChanges,
    ValueKind, WaitKind,
};
use checkpoints_core::script_tokens::ScriptTokens;
use checkpoints_core::world::{Moment, NodeState, Snapshot};
use checkpoints_core::{Capture, Door, Effect, Run, Value};
use common::*;
use proptest::collection::vec;
use proptest::prelude::*;

const COUNT: usize = 4;

/// A level with one node, whose variables are counts that start at 0.
struct Level {
    run: Run,
    jobs: Jobs,
    values: [i64; COUNT],
}

fn slot(variable: usize) -> Slot {
    let part = Part::Property(variable.to_string().into());
    Slot { holder: Holder::Node(Side::Room, id("A")), part, moment: Moment::Checkpoint }
}

impl Level {
    fn new(values: [i64; COUNT]) -> Self {
        Self { run: solo(), jobs: Jobs::default(), values }
    }

    fn begin(&mut self) -> JobId {
        self.jobs.begin(WaitKind::Open, "a job".into(), BegunBy::Play, None)
    }

    fn checkpoint(&mut self, order: i64) {
        let mut state = NodeState { id: id("A"), ..NodeState::default() };
        for (variable, value) in self.values.iter().enumerate() {
            slot(variable).part.write(&mut state, Value::Int(*value));
        }
        reach(&mut self.run, order);
        assert!(self.run.captured(Capture {
            room: layers(Snapshot::of_nodes(vec![state])),
            ..Capture::default()
        }));
        self.run.jobs(&self.jobs).note_commit();
    }

    /// A step of `job` adds `amount` to a variable.
    fn step(&mut self, job: JobId, variable: usize, amount: i64) {
        let old = self.values[variable];
        self.values[variable] += amount;
        let change = Change {
            slot: slot(variable),
            kind: ValueKind::Variable,
            old: Value::Int(old),
            new: Value::Int(old + amount),
            start: Some(Value::Int(0)),
        };
        let step = Step { job, ends_wait: true, ..Step::default() };
        self.jobs.note_step(&step);
        let mut jobs = self.run.jobs(&self.jobs);
        let mark = jobs.begin_step();
        if let Some(undo) = jobs.add_step(
            &step,
            mark,
            StepChanges { values: vec![change], ..StepChanges::default() },
        ) {
            self.apply(&undo);
        }
    }

    fn apply(&mut self, outcome: &Outcome) {
        for (variable, value) in self.values.iter_mut().enumerate() {
            let written = outcome
                .writes
                .get(&slot(variable))
                .and_then(|write| write.onto(Some(&Value::Int(*value))));
            if let Some(Value::Int(new)) = written {
                *value = new;
            }
        }
    }

    fn pass(&mut self, seconds: f64) {
        for _ in 0..4 {
            self.jobs.tick(seconds / 4.0);
            let settlement = self.run.jobs(&self.jobs).settle(false);
            self.apply(&settlement.lacking);
        }
    }

    fn respawn(&mut self) {
        self.run.jobs(&self.jobs).note_restore();
        self.jobs.note_respawn();
        self.values = self.at_checkpoint();
    }

    fn at_checkpoint(&self) -> [i64; COUNT] {
        let snapshot = self.run.progress().worlds().wanted().unwrap();
        std::array::from_fn(|variable| match slot(variable).part.read(&snapshot.nodes[0]) {
            Some(Value::Int(value)) => value,
            other => panic!("the variable is {other:?}"),
        })
    }
}

/// A variable and what is added to it, which is never nothing.
fn changes(amounts: impl Strategy<Value = i64>) -> impl Strategy<Value = Vec<(usize, i64)>> {
    vec((0..COUNT, amounts.prop_filter("a change", |amount| *amount != 0)), 0..6)
}

fn with(mut values: [i64; COUNT], changes: &[(usize, i64)]) -> [i64; COUNT] {
    for &(variable, amount) in changes {
        values[variable] += amount;
    }
    values
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_job_counts_whole_or_not_at_all(
        first in [0..3i64, 0..3, 0..3, 0..3], of_job in changes(-2..3i64), of_play in changes(-2..3i64),
    ) {
        let mut level = Level::new(first);
        let job = level.begin();
        level.checkpoint(1);
        level.values = with(first, &of_play);
        let played = level.values;
        for &(variable, amount) in &of_job {
            level.step(job, variable, amount);
            level.pass(0.1);
            prop_assert_eq!(level.at_checkpoint(), first, "half of it has counted");
        }
        level.jobs.end(job, Ending::Finished);
        level.pass(0.1);

        let spends_from_play = of_job.iter().any(|&(variable, amount)| amount < 0 && played[variable] != first[variable]);
        prop_assert_eq!(level.at_checkpoint(), if spends_from_play { first } else { with(first, &of_job) });
        prop_assert_eq!(level.values, with(played, &of_job), "the running level was changed");
    }

    #[test]
    fn gains_count_once_however_jobs_and_respawns_interleave(steps in vec((0..4usize, 0..COUNT, 1..5i64), 0..16)) {
        let mut level = Level::new([0; COUNT]);
        let early = [level.begin(), level.begin()];
        level.checkpoint(1);
        let late = level.begin();
        let mut gains = Vec::new();
        for (who, variable, amount) in steps {
            match who {
                0 | 1 => {
                    level.step(early[who], variable, amount);
                    gains.push((variable, amount));
                }
                2 => level.step(late, variable, amount),
                _ => level.respawn(),
            }
            level.pass(0.1);
        }
        level.respawn();
        for job in early {
            level.jobs.end(job, Ending::Finished);
        }
        level.step(late, 0, 9);
        level.pass(0.1);
        prop_assert_eq!(level.at_checkpoint(), with([0; COUNT], &gains));
        prop_assert_eq!(level.values, level.at_checkpoint());
    }

    #[test]
    fn a_job_that_is_cancelled_or_kills_is_left_out(of_job in changes(-2..3i64), kills: bool) {
        let mut level = Level::new([1; COUNT]);
        let job = level.begin();
        level.checkpoint(1);
        for &(variable, amount) in &of_job {
            level.step(job, variable, amount);
        }
        if kills {
            level.jobs.note_move(job);
        }
        level.jobs.end(job, if kills { Ending::Finished } else { Ending::Cancelled });
        level.pass(0.1);
        prop_assert_eq!(level.at_checkpoint(), [1; COUNT]);
    }

    #[test]
    fn a_longer_job_only_returns_values_to_their_start(
        first in [0..3i64, 0..3, 0..3, 0..3], amounts in [-2..3i64, -2..3, -2..3, -2..3],
    ) {
        let mut level = Level::new(first);
        let job = level.begin();
        level.checkpoint(1);
        level.pass(8.0);
        for (variable, &amount) in amounts.iter().enumerate().filter(|(_, amount)| **amount != 0) {
            level.step(job, variable, amount);
        }
        level.jobs.end(job, Ending::Finished);
        level.pass(0.1);
        let expected: [i64; COUNT] = std::array::from_fn(|at| if first[at] + amounts[at] == 0 { 0 } else { first[at] });
        prop_assert_eq!(level.at_checkpoint(), expected);
    }

    #[test]
    fn a_door_waits_no_longer_than_the_job_or_its_wait_time(wait_time in 0.0..3.0f64, length in 0.0..3.0f64) {
        let mut level = Level::new([0; COUNT]);
        let job = level.jobs.begin(WaitKind::Clock(length), "a job".into(), BegunBy::Play, None);
        level.run.enter_door(0, Door { scene: "res://b.tscn".into(), wait_time, ..Door::default() });
        let mut waited = 0.0;
        loop {
            if waited >= length {
                level.jobs.end(job, Ending::Finished);
            }
            level.run.wait_for_jobs(&level.jobs);
            if level.run.tick(TICK).iter().any(|effect| matches!(effect, Effect::ChangeScene(_))) {
                break;
            }
            level.jobs.tick(TICK);
            waited += TICK;
        }
        let expected = if length <= wait_time { length } else { 0.0 };
        prop_assert!((waited - expected).abs() <= TICK, "it waited for {waited}");
    }

    #[test]
    fn any_bytes_are_refused_or_read_as_an_exported_script(version in 99..103u32, bytes in vec(0..4u8, 0..200)) {
        let script = ScriptTokens::from_export(version, &bytes).unwrap_or_default();
        prop_assert!(!script.mentions("queue_free"));
    }
}

#[test]
fn a_rewind_returns_to_a_checkpoint_with_its_jobs() {
    let mut level = Level::new([0; COUNT]);
    let job = level.begin();
    level.checkpoint(1);
    level.values[1] = 7;
    level.checkpoint(2);
    level.step(job, 0, 5);
    level.jobs.end(job, Ending::Finished);
    level.pass(0.1);
    assert_eq!(level.at_checkpoint(), [5, 7, 0, 0]);
    assert!(level.run.rewind().is_some());
    assert_eq!(level.at_checkpoint(), [5, 0, 0, 0]);
}

fn frees(source: &str) -> bool {
    ScriptTokens::from_source(source).can_call_on_itself("queue_free")
}

#[test]
fn a_script_frees_its_own_node_only_where_it_says_so() {
    for source in [
        "queue_free()",
        "self.queue_free()",
        "call_deferred(&'queue_free')",
        "t.connect(queue_free)",
    ] {
        assert!(frees(source), "{source}");
    }
    for source in [
        "# queue_free()",
        "$A.queue_free()",
        "a.call(\"queue_free\")",
        "print('no queue_free # here')",
    ] {
        assert!(!frees(source), "{source}");
    }
}
