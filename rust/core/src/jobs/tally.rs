//! The jobs that were running at one checkpoint, until it is known which of them count.

use std::collections::BTreeMap;

use super::allowance::Need;
use super::baseline::Baseline;
use super::changes::{Holder, Side, Slot, StepChanges, ValueKind};
use super::outcome::Outcome;
use super::record::JobRecord;
use super::running::{COUNTED_TIME, Ending, JobId, Jobs, Step};
use crate::{Id, Value};

/// A job that goes from wait to wait for longer than this many game seconds, or through more
/// waits, is taken to be endless.
const ENDLESS_TIME: f64 = 60.0;
const ENDLESS_WAITS: u32 = 600;
/// A game may notice only this many ticks later that a job has taken the player's last heart.
const TICKS_TO_DIE: u64 = 2;

/// Why a job is not part of its checkpoint.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    /// It was cancelled, or its level ended first.
    Cancelled,
    /// It changed or freed this after play had.
    Conflict(Slot),
    /// One of its steps could not be read.
    Unread,
    /// It began after the checkpoint, and has gone on for too long to be set back any more.
    RunsOn,
}

/// A job that debug mode should name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LeftOut {
    /// What it last waited for.
    pub label: Id,
    /// What became of it.
    pub reason: Reason,
}

/// What became of a job that has ended.
#[derive(Debug)]
pub(crate) enum Verdict {
    Counts {
        /// What the checkpoint gains.
        whole: Outcome,
        /// What of that a respawn has taken from the running level.
        lacking: Outcome,
    },
    LeftOut(LeftOut),
}

/// One job with its forks.
#[derive(Debug, Default)]
struct Entry {
    /// Those that still run, each with the number of its steps that were seen.
    members: BTreeMap<JobId, u64>,
    label: Id,
    record: JobRecord,
    was_read: bool,
    /// How many of its waits have ended since the checkpoint.
    waits_ended: u32,
    /// It has not ended in time, so it can only end what it began.
    is_long: bool,
    /// It had been going from wait to wait for long before the checkpoint.
    is_loop: bool,
    /// How the last member ended, unless an earlier one was cancelled.
    ending: Option<Ending>,
    has_unread_step: bool,
    /// It has waited for a frame, as a game does that polls for play.
    has_polled: bool,
    /// The last tick on which it changed a variable of a player or a global.
    may_have_killed_on: Option<u64>,
}

/// The jobs of one checkpoint.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    baseline: Baseline,
    entries: Vec<Entry>,
    /// The game time by which a job must have ended.
    deadline: f64,
    /// No job before this one is left to be taken in.
    next_job: JobId,
}

impl Tally {
    /// Takes in the jobs that are running at a checkpoint with these values.
    pub fn new(baseline: Baseline, jobs: &Jobs, is_excluded: impl Fn(JobId) -> bool) -> Self {
        let mut tally = Self { baseline, deadline: jobs.now() + COUNTED_TIME, ..Self::default() };
        tally.take_in(jobs, is_excluded);
        tally
    }

    /// Takes in the jobs that have begun since it last did.
    pub fn take_in(&mut self, jobs: &Jobs, is_excluded: impl Fn(JobId) -> bool) {
        let is_first_time = self.entries.is_empty();
        for (id, job) in jobs.running() {
            if id < self.next_job
                || job.moves_player
                || jobs.time_repeating(job) > ENDLESS_TIME
                || is_excluded(id)
                || (!is_first_time && self.entry(id).is_some())
            {
                continue;
            }
            self.entries.push(Entry {
                members: [(id, job.steps)].into(),
                label: job.label.clone(),
                is_long: jobs.is_loop(job),
                is_loop: jobs.is_loop(job),
                ..Entry::default()
            });
        }
        self.next_job = jobs.next_id();
    }

    /// The jobs that it follows.
    pub fn jobs(&self) -> impl Iterator<Item = JobId> {
        self.entries.iter().flat_map(|entry| entry.members.keys().copied())
    }

    /// Those of them whose tweens are read in every frame.
    pub fn jobs_read_closely(&self) -> impl Iterator<Item = JobId> {
        self.entries
            .iter()
            .filter(|entry| entry.may_count() || entry.is_long_tween())
            .flat_map(|entry| entry.members.keys().copied())
    }

    /// Whether a job may yet count in full.
    pub fn may_count(&self, job: JobId) -> bool {
        self.entry(job).is_some_and(Entry::may_count)
    }

    /// The same, and it is not known to wait past the deadline.
    pub fn is_due(&self, job: JobId, jobs: &Jobs) -> bool {
        self.may_count(job) && jobs.get(job).is_some_and(|job| !job.outlasts(self.deadline))
    }

    /// How much it needs a job's next step to be read.
    pub fn need(&self, job: JobId) -> Need {
        match self.entry(job) {
            None => Need::None,
            Some(entry) if entry.is_long_tween() => Need::LongTween,
            Some(entry) if !entry.may_count() => Need::IfCheap,
            Some(entry) if !entry.was_read => Need::First,
            Some(_) => Need::Each,
        }
    }

    /// Takes in a step, with its `changes` if it was read. `is_in_room` is false in another room than
    /// the checkpoint's.
    pub fn add_step(
        &mut self,
        step: &Step,
        changes: Option<&StepChanges>,
        is_in_room: bool,
        jobs: &Jobs,
    ) {
        let Some(entry) =
            self.entries.iter_mut().find(|entry| entry.members.contains_key(&step.job))
        else {
            return;
        };
        *entry.members.entry(step.job).or_default() += 1;
        entry.waits_ended += u32::from(step.ends_wait);
        entry.has_polled |= step.is_frame;
        if let Some(changes) = changes {
            entry.was_read = true;
            if is_in_room || !touches_room(changes) {
                entry.record.add(changes, &self.baseline);
            } else {
                entry.has_unread_step = true;
            }
            if may_kill(changes) {
                entry.may_have_killed_on = Some(jobs.current_tick());
            }
        }
        // A loop over frames is how a game polls for play, so what it begins is play's.
        if step.is_frame || !entry.may_count() {
            return;
        }
        let has_spawned = changes.is_some_and(|changes| !changes.spawned.is_empty());
        for &fork in &step.forks {
            // The lifetime of loot must not keep the job that dropped it from ending.
            let is_lifetime =
                has_spawned && jobs.get(fork).is_some_and(|job| job.outlasts(self.deadline));
            if !is_lifetime {
                entry.members.insert(fork, 0);
            }
        }
    }

    /// A step that it needed could not be read.
    pub fn miss_step(&mut self, job: JobId) {
        for entry in &mut self.entries {
            entry.has_unread_step |= entry.members.contains_key(&job) && entry.may_count();
        }
    }

    /// A player has died. A job that has just hurt it must not leave it dead in the checkpoint.
    pub fn note_death(&mut self, jobs: &Jobs) {
        self.entries.retain(|entry| !entry.may_have_just_killed(jobs));
    }

    /// The world has been set back to the checkpoint.
    pub fn note_restore(&mut self) {
        for entry in &mut self.entries {
            entry.record.take_back();
        }
    }

    /// Stops following a job, because what it would have done is known in another way.
    pub fn remove(&mut self, job: JobId) {
        self.entries.retain(|entry| !entry.members.contains_key(&job));
    }

    /// Adds to the checkpoint's values what no job of its own has done.
    pub fn add_outcome(&mut self, outcome: &Outcome) {
        self.baseline.add(outcome);
    }

    /// Decides about the jobs that have ended. Unless `is_last_chance`, it waits to see if one has killed.
    pub fn settle(&mut self, jobs: &Jobs, is_last_chance: bool) -> Vec<Verdict> {
        let mut verdicts = Vec::new();
        for mut entry in std::mem::take(&mut self.entries) {
            if !entry.update(jobs, self.deadline) {
                continue;
            }
            let is_over =
                entry.members.is_empty() && (is_last_chance || !entry.may_have_just_killed(jobs));
            if !is_over {
                self.entries.push(entry);
            } else if let Some(verdict) = entry.into_verdict(&self.baseline) {
                if let Verdict::Counts { whole, .. } = &verdict {
                    self.baseline.add(whole);
                }
                verdicts.push(verdict);
            }
        }
        verdicts
    }

    /// Leaves out the jobs that have called `collect()`.
    pub fn remove_collectors(&mut self) {
        self.entries.retain(|entry| !entry.record.has_collected());
    }

    fn entry(&self, job: JobId) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.members.contains_key(&job))
    }
}

impl Entry {
    fn may_count(&self) -> bool {
        !self.is_long && !self.has_unread_step && self.record.conflict.is_none()
    }

    fn is_long_tween(&self) -> bool {
        self.is_long && !self.is_loop && self.waits_ended == 0
    }

    fn may_have_just_killed(&self, jobs: &Jobs) -> bool {
        self.may_have_killed_on.is_some_and(|tick| jobs.current_tick() <= tick + TICKS_TO_DIE)
    }

    /// Catches up with its members. Returns false if nothing can come of it any more.
    fn update(&mut self, jobs: &Jobs, deadline: f64) -> bool {
        let mut ended = Vec::new();
        for (&id, &steps_seen) in &self.members {
            let Some(job) = jobs.get(id) else { return false };
            if job.moves_player || jobs.time_repeating(job) > ENDLESS_TIME {
                return false;
            }
            // It has run between two levels.
            self.has_unread_step |= job.steps != steps_seen;
            if let Some(ending) = job.ending {
                ended.push(id);
                if self.ending != Some(Ending::Cancelled) {
                    self.ending = Some(ending);
                    self.label = job.label.clone();
                }
            }
        }
        for id in ended {
            self.members.remove(&id);
        }
        self.is_long |= !self.members.is_empty() && jobs.now() > deadline;
        self.may_count() || self.waits_ended <= ENDLESS_WAITS
    }

    fn into_verdict(self, baseline: &Baseline) -> Option<Verdict> {
        let is_cancelled = self.ending == Some(Ending::Cancelled) && !self.record.has_freed();
        // One that frees a node may only be waiting for that to leave the tree.
        let goes_on_with_play = self.ending == Some(Ending::AwaitsPlay)
            && (self.has_polled || !self.record.has_freed());
        let reason = if is_cancelled {
            // A loop that ends with its node had nothing to finish.
            if self.is_loop || (self.is_long && self.waits_ended > 0) {
                return None;
            }
            Reason::Cancelled
        } else if self.is_long || goes_on_with_play {
            let whole = self.record.into_returns();
            return Some(Verdict::Counts { whole, lacking: Outcome::default() });
        } else if let Some(slot) = self.record.conflict.clone() {
            Reason::Conflict(slot)
        } else if self.has_unread_step {
            Reason::Unread
        } else {
            let [whole, lacking] = self.record.into_outcomes(baseline);
            return Some(Verdict::Counts { whole, lacking });
        };
        Some(Verdict::LeftOut(LeftOut { label: self.label, reason }))
    }
}

fn may_kill(changes: &StepChanges) -> bool {
    changes.values.iter().any(|change| {
        let may_be_health = match &change.slot.holder {
            Holder::Node(Side::Room, id) => id.is_in_player(),
            Holder::Node(Side::Globals, _) | Holder::Object(_) => true,
            Holder::Flags => false,
        };
        let is_gain =
            matches!((&change.old, &change.new), (Value::Int(old), Value::Int(new)) if new > old);
        may_be_health
            && (change.kind == ValueKind::Enum || (change.kind == ValueKind::Variable && !is_gain))
    })
}

fn touches_room(changes: &StepChanges) -> bool {
    let is_of_room =
        |slot: &Slot| matches!(&slot.holder, Holder::Node(Side::Room, id) if !id.is_in_player());
    changes.values.iter().any(|change| change.kind != ValueKind::Shown && is_of_room(&change.slot))
        || changes.freed.iter().any(|node| node.side == Side::Room)
        || changes.spawned.iter().any(|node| node.side == Side::Room)
}
