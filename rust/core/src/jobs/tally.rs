//! The jobs that were running at one checkpoint, until it is known which of them count.

use std::collections::BTreeMap;

use super::allowance::Need;
use super::baseline::Baseline;
use super::changes::{Change, Holder, Side, Slot, StepChanges, ValueKind};
use super::outcome::Outcome;
use super::record::{Counted, JobRecord};
use super::running::{COUNTED_TIME, Ending, Job, JobId, Jobs, Step};
use crate::{Id, Value};

/// A job that goes from wait to wait for longer than this many game seconds is taken to be endless.
const ENDLESS_TIME: f64 = 60.0;
/// So is a job that can no longer count in full, once more of its waits than this have ended.
const ENDLESS_WAITS: u32 = 600;
/// A game may notice only this many ticks later that a job has taken the player's last heart.
const TICKS_TO_DIE: u64 = 2;

/// Why a job is not part of its checkpoint.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    /// It was cancelled, or its level ended first.
    Cancelled,
    /// It changed this value, or freed its node, after play had changed it.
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
    /// The job is part of the checkpoint.
    Counts {
        /// What the checkpoint gains.
        whole: Outcome,
        /// What of that a respawn has taken from the running level.
        lacking: Outcome,
    },
    /// The checkpoint stays as it is.
    LeftOut(LeftOut),
}

/// One job with its forks.
#[derive(Debug, Default)]
struct Entry {
    /// The job and those of its forks that still run, each with the number of its steps that were
    /// seen.
    members: BTreeMap<JobId, u64>,
    /// What a message calls it.
    label: Id,
    record: JobRecord,
    /// Whether any of its steps has been read.
    was_read: bool,
    /// How many of its waits have ended since the checkpoint.
    waits_ended: u32,
    /// It has not ended in time. All that can count of it are the values that it returns to how the
    /// level starts them.
    is_long: bool,
    /// It had been going from wait to wait for long before the checkpoint.
    is_loop: bool,
    /// How the last member ended, unless an earlier one was cancelled.
    ending: Option<Ending>,
    /// One of its steps is missing from the record, so it cannot count in full.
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
        let had_entries = !self.entries.is_empty();
        for (id, job) in jobs.running() {
            if id < self.next_job || can_never_count(job, jobs) || is_excluded(id) {
                continue;
            }
            // A fork has joined its parent's entry already. With no earlier entries there is none,
            // and the search would take quadratic time.
            if had_entries && self.entry(id).is_some() {
                continue;
            }

            let is_loop = jobs.is_loop(job);
            self.entries.push(Entry {
                members: BTreeMap::from([(id, job.steps)]),
                label: job.label.clone(),
                is_long: is_loop,
                is_loop,
                ..Entry::default()
            });
        }
        self.next_job = jobs.next_id();
    }

    /// The jobs that it follows.
    pub fn jobs(&self) -> impl Iterator<Item = JobId> {
        self.entries.iter().flat_map(|entry| entry.members.keys().copied())
    }

    /// The followed jobs whose tweens are read in every frame.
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

    /// Whether a job may yet count in full, and is not known to wait past the deadline.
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
        let Some(entry) = self.entries.iter_mut().find(|entry| entry.has_member(step.job)) else {
            return;
        };

        *entry.members.entry(step.job).or_default() += 1;
        if step.ends_wait {
            entry.waits_ended += 1;
        }
        entry.has_polled |= step.is_frame;

        if let Some(changes) = changes {
            entry.was_read = true;
            if is_in_room || !touches_room(changes) {
                entry.record.add(changes, &self.baseline);
            } else {
                // These are another room's nodes, whose ids mean something else in the checkpoint.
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

    /// Notes that a step of `job` could not be read, though it was needed.
    pub fn miss_step(&mut self, job: JobId) {
        for entry in &mut self.entries {
            if entry.has_member(job) && entry.may_count() {
                entry.has_unread_step = true;
            }
        }
    }

    /// Drops the jobs that may have caused a death just now. They would leave the player dead in
    /// the checkpoint.
    pub fn note_death(&mut self, jobs: &Jobs) {
        self.entries.retain(|entry| !entry.may_have_just_killed(jobs));
    }

    /// Notes that the world has been set back to the checkpoint.
    pub fn note_restore(&mut self) {
        for entry in &mut self.entries {
            entry.record.take_back();
        }
    }

    /// Stops following a job, because what it would have done is known in another way.
    pub fn remove(&mut self, job: JobId) {
        self.entries.retain(|entry| !entry.has_member(job));
    }

    /// Adds to the checkpoint's values what no job of its own has done.
    pub fn add_outcome(&mut self, outcome: &Outcome) {
        self.baseline.add(outcome);
    }

    /// Decides about the jobs that have ended. Unless `is_last_chance`, it waits a few ticks to see
    /// whether one has killed the player.
    pub fn settle(&mut self, jobs: &Jobs, is_last_chance: bool) -> Vec<Verdict> {
        let mut verdicts = Vec::new();
        for mut entry in std::mem::take(&mut self.entries) {
            let is_worth_following = entry.catch_up(jobs, self.deadline);
            if !is_worth_following {
                continue;
            }

            let is_running = !entry.members.is_empty();
            let awaits_death = !is_last_chance && entry.may_have_just_killed(jobs);
            if is_running || awaits_death {
                self.entries.push(entry);
                continue;
            }

            let Some(verdict) = entry.into_verdict(&self.baseline) else { continue };
            // At once, since the next entry may add to the same count.
            if let Verdict::Counts { whole, .. } = &verdict {
                self.baseline.add(whole);
            }
            verdicts.push(verdict);
        }
        verdicts
    }

    /// Leaves out the jobs that have called `collect()`.
    pub fn remove_collectors(&mut self) {
        self.entries.retain(|entry| !entry.record.has_collected());
    }

    /// The entry that `job` is a member of.
    fn entry(&self, job: JobId) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.has_member(job))
    }
}

impl Entry {
    fn has_member(&self, job: JobId) -> bool {
        self.members.contains_key(&job)
    }

    /// Whether it may yet count in full.
    fn may_count(&self) -> bool {
        !self.is_long && !self.has_unread_step && self.record.conflict.is_none()
    }

    /// Whether it is past the deadline and still in the wait that it had at the checkpoint, as a
    /// long tween is.
    fn is_long_tween(&self) -> bool {
        self.is_long && !self.is_loop && self.waits_ended == 0
    }

    /// Whether a death on this tick could be its doing.
    fn may_have_just_killed(&self, jobs: &Jobs) -> bool {
        self.may_have_killed_on.is_some_and(|tick| jobs.current_tick() <= tick + TICKS_TO_DIE)
    }

    /// Notes what has become of its members, and drops those that have ended. Returns false if
    /// nothing can come of the entry any more.
    fn catch_up(&mut self, jobs: &Jobs, deadline: f64) -> bool {
        let mut ended = Vec::new();
        for (&id, &steps_seen) in &self.members {
            let Some(job) = jobs.get(id) else { return false };
            if can_never_count(job, jobs) {
                return false;
            }

            // A step that ran between two levels was reported to no tally.
            if job.steps != steps_seen {
                self.has_unread_step = true;
            }
            if let Some(ending) = job.ending {
                ended.push(id);
                // One cancelled member leaves the whole job half done, however the others end.
                if self.ending != Some(Ending::Cancelled) {
                    self.ending = Some(ending);
                    self.label = job.label.clone();
                }
            }
        }
        for id in ended {
            self.members.remove(&id);
        }

        if !self.members.is_empty() && jobs.now() > deadline {
            self.is_long = true;
        }
        self.may_count() || self.waits_ended <= ENDLESS_WAITS
    }

    /// The verdict on an entry whose members have all ended. None if it neither counts nor is worth
    /// naming in debug mode.
    fn into_verdict(self, baseline: &Baseline) -> Option<Verdict> {
        // A job that frees a node cancels that node's other waits by itself.
        if self.ending == Some(Ending::Cancelled) && !self.record.has_freed() {
            // A loop that ends with its node had nothing to finish.
            if self.is_loop || (self.is_long && self.waits_ended > 0) {
                return None;
            }
            return Some(self.left_out(Reason::Cancelled));
        }

        // One that frees a node may only be waiting for that to leave the tree.
        let goes_on_with_play = self.ending == Some(Ending::AwaitsPlay)
            && (self.has_polled || !self.record.has_freed());
        if self.is_long || goes_on_with_play {
            let whole = self.record.into_returns();
            return Some(Verdict::Counts { whole, lacking: Outcome::default() });
        }

        if let Some(slot) = self.record.conflict.clone() {
            return Some(self.left_out(Reason::Conflict(slot)));
        }
        if self.has_unread_step {
            return Some(self.left_out(Reason::Unread));
        }

        let Counted { whole, lacking } = self.record.into_counted(baseline);
        Some(Verdict::Counts { whole, lacking })
    }

    fn left_out(self, reason: Reason) -> Verdict {
        Verdict::LeftOut(LeftOut { label: self.label, reason })
    }
}

/// Whether a job is of no use to any checkpoint: it is the game's way to move the player, or is
/// endless.
fn can_never_count(job: &Job, jobs: &Jobs) -> bool {
    job.moves_player || jobs.time_repeating(job) > ENDLESS_TIME
}

/// Whether a step may have taken the player's last heart.
fn may_kill(changes: &StepChanges) -> bool {
    changes.values.iter().any(may_be_damage)
}

/// Names play no part, so this is true of any variable in which a game could keep a player's
/// health.
fn may_be_damage(change: &Change) -> bool {
    let may_hold_health = match &change.slot.holder {
        Holder::Node(Side::Room, id) => id.is_in_player(),
        Holder::Node(Side::Globals, _) | Holder::Object(_) => true,
        Holder::Flags => false,
    };
    if !may_hold_health {
        return false;
    }

    match (change.kind, &change.old, &change.new) {
        // Any of its values may stand for "dead".
        (ValueKind::Enum, ..) => true,
        (ValueKind::Variable, Value::Int(old), Value::Int(new)) => new <= old,
        (ValueKind::Variable, ..) => true,
        (ValueKind::BuiltIn | ValueKind::Shown, ..) => false,
    }
}

/// Whether a step has freed or added a node of the room that is loaded, or has changed one that is
/// neither a player nor a HUD.
fn touches_room(changes: &StepChanges) -> bool {
    for change in &changes.values {
        if change.kind != ValueKind::Shown
            && let Holder::Node(Side::Room, id) = &change.slot.holder
            && !id.is_in_player()
        {
            return true;
        }
    }
    changes.freed.iter().any(|node| node.side == Side::Room)
        || changes.spawned.iter().any(|node| node.side == Side::Room)
}
