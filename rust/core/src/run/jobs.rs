//! What a game's jobs mean to one run: which count at its checkpoints, and which are set back.

use std::collections::{BTreeMap, VecDeque};

use super::commit::{Commit, gain_of};
use super::reports::PendingReports;
use crate::jobs::{
    Baseline, Change, Holder, JobId, Jobs, LeftOut, Need, Outcome, Part, SetBack, Side, Slot, Step,
    StepChanges, Tally, Timeouts, ValueKind, Verdict,
};
use crate::progress::Flags;
use crate::world::{Layers, Moment, NodeId};
use crate::{Id, Progress, Value, save};

/// What a run keeps of jobs, besides the tallies of its commits.
#[derive(Debug, Default)]
pub(super) struct JobState {
    /// The first job that began after the run did.
    first_job: Option<JobId>,
    start: Option<StartJobs>,
    set_back: SetBack,
    timeouts: Timeouts,
    /// The manual saves whose jobs may yet count, by their slots.
    copies: BTreeMap<save::Slot, Commit>,
}

/// The jobs that were running as this instance of the level started.
#[derive(Debug)]
struct StartJobs {
    tally: Tally,
    /// What those that have counted have done.
    done: Outcome,
}

/// The parts of a run that jobs have a say in.
pub struct RunJobs<'a> {
    pub(super) state: &'a mut JobState,
    pub(super) commits: &'a mut VecDeque<Commit>,
    pub(super) progress: &'a mut Progress,
    pub(super) reports: &'a mut PendingReports,
    pub(super) jobs: &'a Jobs,
}

/// How a run's own counts and flags stood before a step.
#[derive(Debug)]
pub struct StepMark {
    /// How many pickups were queued.
    pickups: usize,
    /// How many calls of `collect()` and `spend()` had been noted.
    asked_for: usize,
    loose_flags: Flags,
}

/// What has come of the jobs that have ended.
#[derive(Debug, Default)]
pub struct Settlement {
    /// What the active checkpoint has gained.
    pub at_checkpoint: Outcome,
    /// What the level's start has gained.
    pub at_start: Outcome,
    /// What a respawn had taken from jobs that have now counted. The running level gets it back.
    pub lacking: Outcome,
    /// The jobs for debug mode to name.
    pub left_out: Vec<LeftOut>,
    /// The kinds of pickups whose counts have changed.
    pub kinds: Vec<Id>,
    /// The manual saves that have gained something, and are to be written again.
    pub copies: Vec<(save::Slot, Progress)>,
}

impl RunJobs<'_> {
    /// A level has opened. If `follows_start`, its start is a checkpoint for the jobs that run now.
    pub fn note_opened(&mut self, follows_start: bool) {
        self.state.first_job.get_or_insert(self.jobs.next_id());
        self.state.start = None;
        if follows_start || self.respawns_at_start() {
            let worlds = &self.progress.worlds;
            let baseline = Baseline {
                scope: worlds.scope,
                room: Layers::default(),
                globals: Layers { checkpoint: worlds.wanted_globals(), until_rest: None },
                flags: self.progress.flags.clone(),
            };
            let tally = Tally::new(baseline, self.jobs, |job| self.state.set_back.contains(job));
            self.state.start = Some(StartJobs { tally, done: Outcome::default() });
        }
    }

    /// The level has closed. Its next instance runs its start again.
    pub fn note_closed(&mut self) {
        self.state.start = None;
    }

    /// A checkpoint has just been captured.
    pub fn note_commit(&mut self) {
        let Some(commit) = self.commits.back_mut() else { return };
        commit.tally =
            Tally::new(commit.baseline(), self.jobs, |job| self.state.set_back.contains(job));
        commit.first_later_job = Some(self.jobs.next_id());
        self.state.timeouts = Timeouts::default();
    }

    /// A death has kept the world. What the level's start has done is part of that commit, and a restore
    /// must not do it again.
    pub fn note_kept_world(&mut self) {
        self.state.start = None;
        self.note_commit();
    }

    /// `progress` has just been captured, and written to `slot` as a manual save.
    pub fn note_copy(&mut self, slot: save::Slot, progress: Progress) {
        let mut copy = Commit::new(progress);
        copy.tally =
            Tally::new(copy.baseline(), self.jobs, |job| self.state.set_back.contains(job));
        self.state.copies.insert(slot, copy);
    }

    /// The manual save in `slot` was deleted or replaced, and must not be written again.
    pub fn forget_copy(&mut self, slot: &save::Slot) {
        self.state.copies.remove(slot);
    }

    /// The world has just been set back to the checkpoint.
    pub fn note_restore(&mut self) {
        // The jobs that began after the checkpoint run on, but what they do is set back from now on.
        let commit = self.commits.back();
        let first_later_job = commit.and_then(|commit| commit.first_later_job);
        if let Some(first) = first_later_job.or(self.state.first_job) {
            let mut tallies = Vec::new();
            if let Some(commit) = commit {
                tallies.push(&commit.tally);
            }
            if let Some(start) = &self.state.start {
                tallies.push(&start.tally);
            }
            self.state.set_back.add_since(first, self.jobs, |job| may_count_in(&tallies, job));
        }

        if let Some(commit) = self.commits.back_mut() {
            commit.tally.note_restore();
        }
        if self.respawns_at_start()
            && let Some(start) = &mut self.state.start
        {
            start.tally.note_restore();
        }
    }

    /// A player has died.
    pub fn note_death(&mut self) {
        let jobs = self.jobs;
        for tally in self.tallies_mut() {
            tally.note_death(jobs);
        }
    }

    /// `job` is the timeout of a `Timer` that ran at the checkpoint. Its state is at `timer`, and was
    /// `start` as the level began.
    pub fn note_timeout(&mut self, job: JobId, timer: Slot, start: Value) {
        self.state.timeouts.add(job, timer, start);
    }

    /// Takes more as done by the level's start.
    pub fn add_to_start(&mut self, outcome: Outcome) {
        if let Some(start) = &mut self.state.start {
            start.done.append(outcome);
        }
    }

    /// What the jobs of the level's start have done, if that is where a respawn returns to.
    pub fn done_at_start(&self) -> Option<&Outcome> {
        let done = &self.state.start.as_ref()?.done;
        if self.respawns_at_start() && !done.is_empty() { Some(done) } else { None }
    }

    /// The jobs whose steps may have to be read.
    pub fn followed(&self) -> Vec<JobId> {
        let mut jobs: Vec<_> = self.state.set_back.jobs().collect();
        for tally in self.tallies() {
            jobs.extend(tally.jobs());
        }
        jobs
    }

    /// The followed jobs whose tweens are read in every frame.
    pub fn read_in_every_frame(&self) -> Vec<JobId> {
        let mut jobs: Vec<_> = self.state.set_back.jobs().collect();
        for tally in self.tallies() {
            jobs.extend(tally.jobs_read_closely());
        }
        jobs
    }

    /// How much the run needs a job's next step to be read.
    pub fn need(&self, job: JobId) -> Need {
        let mut need = self.state.set_back.need(job);
        for tally in self.tallies() {
            need = need.max(tally.need(job));
        }
        need
    }

    /// Whether the run has no job to decide about.
    pub fn is_idle(&self) -> bool {
        self.state.set_back.jobs().next().is_none()
            && self.tallies().all(|tally| tally.jobs().next().is_none())
    }

    /// Whether what a job does is set back.
    pub fn is_set_back(&self, job: JobId) -> bool {
        self.state.set_back.contains(job)
    }

    /// Whether a job may yet count at the active checkpoint.
    pub fn may_count(&self, job: JobId) -> bool {
        self.commits.back().is_some_and(|commit| commit.tally.is_due(job, self.jobs))
    }

    /// Notes how the counts and flags stand, before a step that is read.
    pub fn begin_step(&self) -> StepMark {
        StepMark {
            pickups: self.reports.pickups.len(),
            asked_for: self.reports.asked_for.len(),
            loose_flags: self.progress.loose_flags.clone(),
        }
    }

    /// Takes in a step that was read, and returns what undoes it if it is to be set back.
    pub fn add_step(
        &mut self,
        step: &Step,
        mark: StepMark,
        mut changes: StepChanges,
    ) -> Option<Outcome> {
        if self.is_set_back(step.job) {
            // The run takes back its own part here, and the level does the rest.
            self.reports.pickups.truncate(mark.pickups);
            self.progress.loose_flags = mark.loose_flags;
            self.pass_on(step, Some(&changes));
            return if changes.is_empty() { None } else { Some(Outcome::undoing(changes)) };
        }

        // The level has read the nodes. Counts and flags are the run's own.
        changes.pickups.extend(self.reports.asked_for.iter().skip(mark.asked_for).cloned());
        self.add_changed_flags(&mark, &mut changes);
        self.pass_on(step, Some(&changes));
        None
    }

    /// Adds the flags that have changed since `mark` to `changes`.
    fn add_changed_flags(&self, mark: &StepMark, changes: &mut StepChanges) {
        for (name, new) in &self.progress.loose_flags {
            let old =
                mark.loose_flags.get(name).or(self.progress.flags.get(name)).unwrap_or(&Value::Nil);
            if old == new {
                continue;
            }
            let slot = Slot {
                holder: Holder::Flags,
                part: Part::Property(name.clone()),
                moment: Moment::Checkpoint,
            };
            changes.values.push(Change {
                slot,
                kind: ValueKind::Variable,
                old: old.clone(),
                new: new.clone(),
                start: Some(Value::Nil),
            });
        }
    }

    /// Takes in a step that was not read.
    pub fn add_unread_step(&mut self, step: &Step) {
        self.pass_on(step, None);
    }

    /// There is no allowance left for a step that a job cannot count without.
    pub fn miss_step(&mut self, job: JobId) {
        for tally in self.tallies_mut() {
            tally.miss_step(job);
        }
    }

    /// The level ends before `job`, which would have freed `nodes`. If it was running at the checkpoint,
    /// they are gone there. Returns what the checkpoint gains.
    pub fn count_frees(&mut self, job: JobId, nodes: Vec<(Side, Moment, NodeId)>) -> Outcome {
        if !self.may_count(job) {
            return Outcome::default();
        }
        let Some(commit) = self.commits.back_mut() else { return Outcome::default() };
        // The nodes are this room's, and mean nothing to a checkpoint in another.
        if commit.room() != self.progress.worlds.current {
            return Outcome::default();
        }

        commit.tally.remove(job);
        let outcome = Outcome { gone: nodes, ..Outcome::default() };
        self.add_to_checkpoint(&outcome);
        outcome
    }

    /// Decides about the jobs that have ended. `is_last_chance` says that the world is about to be
    /// captured, set back or left.
    pub fn settle(&mut self, is_last_chance: bool) -> Settlement {
        let mut settlement =
            Settlement { left_out: self.state.set_back.settle(self.jobs), ..Settlement::default() };
        self.settle_start(is_last_chance, &mut settlement);
        self.settle_copies(is_last_chance, &mut settlement);
        self.settle_commits(is_last_chance, &mut settlement);

        let timers = self.state.timeouts.settle(self.jobs);
        if !timers.is_empty() {
            self.add_to_checkpoint(&timers);
            settlement.at_checkpoint.append(timers);
        }
        settlement
    }

    /// Adds the jobs that count to each commit, and those of the last commit to the progress too.
    fn settle_commits(&mut self, is_last_chance: bool, settlement: &mut Settlement) {
        // The earlier commits are kept up to date for a rewind.
        let mut last_verdicts = Vec::new();
        for commit in self.commits.iter_mut() {
            last_verdicts = commit.settle(self.jobs, is_last_chance);
        }
        let Some(room) = self.commits.back().map(Commit::room) else { return };

        for verdict in last_verdicts {
            match verdict {
                Verdict::Counts { whole, .. } if whole.is_empty() => {}
                Verdict::Counts { whole, lacking } => {
                    self.add_to_progress(room, &whole, &lacking);
                    settlement.kinds.extend(whole.pickups.keys().cloned());
                    settlement.at_checkpoint.append(whole);
                    if room == self.progress.worlds.current {
                        settlement.lacking.append(lacking);
                    }
                }
                Verdict::LeftOut(job) => settlement.left_out.push(job),
            }
        }
    }

    /// Adds the jobs that count to the manual saves.
    fn settle_copies(&mut self, is_last_chance: bool, settlement: &mut Settlement) {
        for (slot, copy) in &mut self.state.copies {
            let verdicts = copy.settle(self.jobs, is_last_chance);
            if verdicts.iter().any(|verdict| gain_of(verdict).is_some()) {
                settlement.copies.push((slot.clone(), copy.progress.clone()));
            }
        }
        // A copy with no job left can never change again.
        self.state.copies.retain(|_, copy| copy.tally.jobs().next().is_some());
    }

    /// Adds the jobs that count to what the level's start has done.
    fn settle_start(&mut self, is_last_chance: bool, settlement: &mut Settlement) {
        let is_at_start = self.respawns_at_start();
        let Some(StartJobs { tally, done }) = &mut self.state.start else { return };
        // Pickups are banked for good, and a reload would run the start and pay them again.
        tally.remove_collectors();
        for verdict in tally.settle(self.jobs, is_last_chance) {
            if let Verdict::Counts { whole, lacking } = verdict {
                if is_at_start {
                    self.progress.add_flags_to_commit(&whole);
                    settlement.lacking.append(lacking);
                }
                done.append(whole.clone());
                settlement.at_start.append(whole);
            }
        }
    }

    /// Whether a respawn returns to this room as it starts.
    fn respawns_at_start(&self) -> bool {
        let has_snapshot = self
            .progress
            .worlds
            .room()
            .is_some_and(|room| room.world.committed.checkpoint.is_some());
        self.progress.respawns_here() && (self.progress.route.active().is_none() || !has_snapshot)
    }

    /// Adds `outcome` to the last commit, and to the progress, which has its own copy of that.
    fn add_to_checkpoint(&mut self, outcome: &Outcome) {
        if let Some(commit) = self.commits.back_mut() {
            let room = commit.room();
            commit.tally.add_outcome(outcome);
            commit.progress.add_to_commit(room, outcome);
            self.progress.add_to_commit(room, outcome);
        }
    }

    /// Adds a job that counts to the run's own progress. `lacking` is the part of the `whole` that a
    /// respawn has taken back.
    fn add_to_progress(&mut self, room: usize, whole: &Outcome, lacking: &Outcome) {
        let before = self.progress.counts.clone();
        self.progress.add_to_commit(room, whole);

        // The players have had all but `lacking` since the job did it, and must not get or pay that twice.
        for kind in whole.pickups.keys() {
            // Not the job's own amount: the checkpoint pays no more than it has.
            let banked =
                self.progress.counts.at_checkpoint(kind).saturating_sub(before.at_checkpoint(kind));
            let counted_twice =
                banked.saturating_sub(lacking.pickups.get(kind).copied().unwrap_or(0));
            if counted_twice < 0 {
                self.progress.counts.refund(kind, counted_twice.saturating_neg());
            } else {
                self.remove_loose(kind, counted_twice);
            }
            // After a respawn, play may have spent the same ones as the job.
            self.progress.counts.clear_debt(kind);
        }
    }

    /// Takes away `amount` pickups that a job has collected, and that the checkpoint has now.
    fn remove_loose(&mut self, kind: &Id, mut amount: i64) {
        // They may not have been counted yet.
        for (_, pickup) in &mut self.reports.pickups {
            if pickup.kind == *kind && pickup.token.is_none() {
                let part = pickup.amount.min(amount);
                pickup.amount -= part;
                amount -= part;
            }
        }
        self.progress.counts.remove_loose(kind, amount);
    }

    /// Tells a step to everything that follows jobs. `changes` is none if the step was not read.
    fn pass_on(&mut self, step: &Step, changes: Option<&StepChanges>) {
        let has_changed_something = changes.is_some_and(|changes| !changes.is_empty());
        self.state.set_back.add_step(step, has_changed_something, self.jobs);
        self.state.timeouts.add_step(step);
        for commit in self.commits.iter_mut().chain(self.state.copies.values_mut()) {
            let is_in_room = commit.room() == self.progress.worlds.current;
            commit.tally.add_step(step, changes, is_in_room, self.jobs);
        }
        if let Some(StartJobs { tally, .. }) = &mut self.state.start {
            tally.add_step(step, changes, true, self.jobs);
            // A `_ready` often awaits a frame before it begins its work.
            if self.jobs.is_level_starting() {
                tally.take_in(self.jobs, |job| self.state.set_back.contains(job));
            }
        }
    }

    /// The tallies of the commits, of the manual saves and of the level's start.
    fn tallies(&self) -> impl Iterator<Item = &Tally> {
        let start = self.state.start.as_ref().map(|start| &start.tally);
        let commits = self.commits.iter().chain(self.state.copies.values());
        commits.map(|commit| &commit.tally).chain(start)
    }

    fn tallies_mut(&mut self) -> impl Iterator<Item = &mut Tally> {
        let start = self.state.start.as_mut().map(|start| &mut start.tally);
        let commits = self.commits.iter_mut().chain(self.state.copies.values_mut());
        commits.map(|commit| &mut commit.tally).chain(start)
    }
}

fn may_count_in(tallies: &[&Tally], job: JobId) -> bool {
    tallies.iter().any(|tally| tally.may_count(job))
}
