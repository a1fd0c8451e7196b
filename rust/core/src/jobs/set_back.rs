//! The jobs that a respawn has overtaken. They run on, but what they do is set back.

use std::collections::BTreeMap;

use super::allowance::Need;
use super::running::{BegunBy, COUNTED_TIME, JobId, Jobs, Step};
use super::tally::{LeftOut, Reason};

/// The jobs that began after the checkpoint and were still running at a respawn.
#[derive(Debug, Default)]
pub(crate) struct SetBack(BTreeMap<JobId, Overtaken>);

/// What is known of one job that is being set back.
#[derive(Clone, Copy, Debug, Default)]
struct Overtaken {
    /// The game time after which the job runs free. It is set as the job's wait ends, which may be
    /// minutes after the respawn.
    deadline: Option<f64>,
    /// Whether any of its steps has been taken in.
    has_stepped: bool,
    /// Only a job that has changed something is worth naming in debug mode.
    has_changed_something: bool,
}

impl SetBack {
    /// Adds the jobs that play has begun from `first` on, other than those that are `kept`.
    pub fn add_since(&mut self, first: JobId, jobs: &Jobs, is_kept: impl Fn(JobId) -> bool) {
        for (id, job) in jobs.running() {
            // The game's own death sequence must run to its end, whenever it began.
            let is_of_play =
                job.begun_by == BegunBy::Play && !job.moves_player && !job.is_death_sequence;
            if id >= first && is_of_play && !is_kept(id) {
                self.0.entry(id).or_default();
            }
        }
    }

    /// Whether what `job` does is set back.
    pub fn contains(&self, job: JobId) -> bool {
        self.0.contains_key(&job)
    }

    /// All jobs that are being set back.
    pub fn jobs(&self) -> impl Iterator<Item = JobId> {
        self.0.keys().copied()
    }

    /// How much it needs a job's next step to be read.
    pub fn need(&self, job: JobId) -> Need {
        match self.0.get(&job) {
            None => Need::None,
            Some(overtaken) if overtaken.has_stepped => Need::Each,
            Some(_) => Need::First,
        }
    }

    /// Takes in a step. What such a job begins is set back too.
    pub fn add_step(&mut self, step: &Step, has_changed_something: bool, jobs: &Jobs) {
        let Some(overtaken) = self.0.get_mut(&step.job) else { return };

        overtaken.has_stepped = true;
        overtaken.has_changed_something |= has_changed_something;
        if step.ends_wait {
            overtaken.deadline.get_or_insert(jobs.now() + COUNTED_TIME);
        }

        // Forks share the deadline, or a loop that forks in each round would be set back for ever.
        let inherited = Overtaken { deadline: overtaken.deadline, ..Overtaken::default() };
        for &fork in &step.forks {
            // A node that was made again in this step has begun its own work.
            if jobs.get(fork).is_some_and(|job| job.begun_by == BegunBy::Play) {
                self.0.insert(fork, inherited);
            }
        }
    }

    /// Lets go of the jobs that have ended, and of those that loop on. Such a loop may be all that drives
    /// its node, which would stand still for good. Returns those loops.
    pub fn settle(&mut self, jobs: &Jobs) -> Vec<LeftOut> {
        let mut loops = Vec::new();
        self.0.retain(|&id, overtaken| {
            let Some(job) = jobs.get(id) else { return false };
            if job.ending.is_some() {
                return false;
            }

            let is_overdue = overtaken.is_overdue(jobs.now());
            if is_overdue && overtaken.has_changed_something {
                loops.push(LeftOut { label: job.label.clone(), reason: Reason::RunsOn });
            }
            !is_overdue
        });
        loops
    }
}

impl Overtaken {
    fn is_overdue(&self, now: f64) -> bool {
        self.deadline.is_some_and(|deadline| now > deadline)
    }
}
