//! The jobs that are running in a game, whichever level they belong to.

use std::collections::BTreeMap;

use crate::Id;

/// A job that ends within this many game seconds of a checkpoint counts as finished there.
pub const COUNTED_TIME: f64 = 5.0;
/// A job that has awaited more frames than this in a row is a loop, whose end cannot be foreseen.
const FEW_FRAMES: u32 = 2;

/// Names a job. One that began later has a greater id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobId(u64);

/// What a job waits for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WaitKind {
    /// A timer, an animation or a sound, with the seconds that it has left.
    Clock(f64),
    /// A timer that will do nothing but free nodes, with the seconds that it has left.
    Lifetime(f64),
    /// A tween, or something else that does not tell its length.
    Open,
    /// The next frame.
    Frame,
    /// The timeout of a `Timer` node, which nothing awaits.
    Timeout,
}

/// How a job has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Its last step has run.
    Finished,
    /// Its tween was killed, or what awaited was freed.
    Cancelled,
    /// It has gone on to await a signal that only play emits.
    AwaitsPlay,
}

/// What was going on as a job began.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BegunBy {
    /// Play. A respawn takes that back.
    #[default]
    Play,
    /// A restore, or a handler of one of the manager's signals.
    Manager,
    /// The start of a level.
    Level,
}

/// One step that has just run.
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// The job that ran it.
    pub job: JobId,
    /// The jobs that it began.
    pub forks: Vec<JobId>,
    /// Whether an await on a frame ran it.
    pub is_frame: bool,
    /// Whether its wait is over. A tween has many steps.
    pub ends_wait: bool,
}

/// One job. All its times are game seconds, as [`Jobs::now`] counts them.
#[derive(Clone, Debug)]
pub(crate) struct Job {
    /// What a message calls it.
    pub label: Id,
    pub begun_by: BegunBy,
    began_at: f64,
    /// The first job of the chain of forks that led to this one, or its own id if it is no fork.
    /// What a loop begins starts a new chain.
    family: JobId,
    /// What it is waiting for now.
    wait: WaitKind,
    waits_since: f64,
    /// How often in a row it has gone on to await another frame.
    frames_in_a_row: u32,
    first_wait_ended_at: Option<f64>,
    /// How many of its steps have run, whether or not they were read.
    pub steps: u64,
    /// None while it runs.
    pub ending: Option<Ending>,
    /// It has killed the player, or ordered a respawn or a change of scene.
    pub moves_player: bool,
    /// It is part of how the game plays out a death, so a respawn does not set it back.
    pub is_death_sequence: bool,
}

/// The running jobs, and those that have just ended.
#[derive(Debug, Default)]
pub struct Jobs {
    all: BTreeMap<JobId, Job>,
    /// The jobs that have ended since the last [`Jobs::forget_ended`].
    ended: Vec<JobId>,
    /// The jobs that had ended before that call. The next one forgets them.
    ended_earlier: Vec<JobId>,
    next: JobId,
    /// Game seconds.
    now: f64,
    tick: u64,
    /// Up to this tick, what begins is part of a level's start.
    level_starts_until: Option<u64>,
    /// The tick of the last death, until the respawn.
    died_on_tick: Option<u64>,
}

impl Jobs {
    /// Adds a job. `parent` is the job in whose step it began.
    pub fn begin(
        &mut self,
        wait: WaitKind,
        label: Id,
        begun_by: BegunBy,
        parent: Option<JobId>,
    ) -> JobId {
        let id = self.next;
        self.next.0 += 1;

        let mut job = Job {
            label,
            begun_by: if self.is_level_starting() { BegunBy::Level } else { begun_by },
            began_at: self.now,
            family: id,
            wait,
            waits_since: self.now,
            frames_in_a_row: 0,
            first_wait_ended_at: None,
            steps: 0,
            ending: None,
            moves_player: false,
            is_death_sequence: self.died_on_tick == Some(self.tick),
        };

        // A loop over frames is how a game polls for play, so what it begins is play's.
        if let Some(parent) = parent.and_then(|parent| self.all.get(&parent))
            && parent.frames_in_a_row <= FEW_FRAMES
        {
            job.is_death_sequence |= parent.is_death_sequence;
            if !self.is_loop(parent) {
                job.family = parent.family;
            }
        }

        self.all.insert(id, job);
        id
    }

    /// Adds a job that is the next timeout of a `Timer` node. A restore sets such a timer back by itself,
    /// so the job is neither counted nor set back.
    pub fn begin_timeout(&mut self, label: Id) -> JobId {
        let id = self.begin(WaitKind::Timeout, label, BegunBy::Play, None);
        // The timer's timeout is play's, even if the timer was found during a level's start or a
        // death.
        if let Some(job) = self.all.get_mut(&id) {
            job.begun_by = BegunBy::Play;
            job.is_death_sequence = false;
        }
        id
    }

    /// Notes that a job whose wait is over goes on with another.
    pub fn go_on(&mut self, id: JobId, wait: WaitKind, label: Id) {
        if let Some(job) = self.all.get_mut(&id) {
            job.frames_in_a_row =
                if wait == WaitKind::Frame { job.frames_in_a_row.saturating_add(1) } else { 0 };
            job.wait = wait;
            job.waits_since = self.now;
            job.label = label;
            job.ending = None;
        }
    }

    /// Counts a step.
    pub fn note_step(&mut self, step: &Step) {
        if let Some(job) = self.all.get_mut(&step.job) {
            job.steps += 1;
            if step.ends_wait {
                job.first_wait_ended_at.get_or_insert(self.now);
            }
        }
    }

    /// Notes that a job has no wait any more.
    pub fn end(&mut self, id: JobId, ending: Ending) {
        if let Some(job) = self.all.get_mut(&id) {
            job.ending = Some(ending);
            self.ended.push(id);
        }
    }

    /// Whether a job has a wait.
    pub fn is_running(&self, id: JobId) -> bool {
        self.all.get(&id).is_some_and(|job| job.ending.is_none())
    }

    /// Whether a job is running, and may yet end within [`COUNTED_TIME`] of its beginning.
    pub fn may_end_soon(&self, id: JobId) -> bool {
        let Some(job) = self.all.get(&id) else { return false };
        if job.ending.is_some() || job.moves_player {
            return false;
        }
        let deadline = job.began_at + COUNTED_TIME;
        self.now < deadline && !job.outlasts(deadline)
    }

    /// Notes that a job has killed the player, or ordered a respawn or a change of scene. It is the
    /// game's own way of doing that, so it is neither counted nor set back.
    pub fn note_move(&mut self, id: JobId) {
        if let Some(job) = self.all.get_mut(&id) {
            job.moves_player = true;
            job.is_death_sequence = true;
        }
    }

    /// What begins in the rest of this tick is the game's death sequence.
    pub fn note_death(&mut self) {
        self.died_on_tick = Some(self.tick);
    }

    /// The world has been set back, so the death is over.
    pub fn note_respawn(&mut self) {
        self.died_on_tick = None;
        for job in self.all.values_mut() {
            job.is_death_sequence = false;
        }
    }

    /// What begins now and in the next frame is part of a level's start.
    pub fn note_level_start(&mut self) {
        self.level_starts_until = Some(self.tick + 1);
    }

    /// Ends a physics tick that lasted `delta` game seconds.
    pub fn tick(&mut self, delta: f64) {
        self.tick += 1;
        // One NaN or infinity would break every deadline from then on.
        if delta.is_finite() {
            self.now += delta.max(0.0);
        }
    }

    /// Forgets the jobs that had ended by the last call. Call it once on each tick on which a level looks.
    pub fn forget_ended(&mut self) {
        let ended = std::mem::take(&mut self.ended);
        let ended_earlier = std::mem::replace(&mut self.ended_earlier, ended);
        for id in ended_earlier {
            // `go_on` may have given the job another wait since.
            if !self.is_running(id) {
                self.all.remove(&id);
            }
        }
    }

    /// Forgets every job, because waits are no longer followed.
    pub fn clear(&mut self) {
        self.all.clear();
        self.ended.clear();
    }

    /// The id that the next job will get.
    pub fn next_id(&self) -> JobId {
        self.next
    }

    /// The jobs that may end within `longest` seconds of their beginning, and that began before
    /// `before` or are forks of such a one.
    pub fn worth_waiting_for(&self, longest: f64, before: JobId) -> Vec<JobId> {
        let mut worth = Vec::new();
        // Newest first.
        for (id, job) in self.all.iter().rev() {
            let deadline = job.began_at + longest;
            if self.now >= deadline {
                // All the others are older still.
                break;
            }

            let may_end = match job.wait {
                WaitKind::Clock(seconds) => job.waits_since + seconds <= deadline,
                WaitKind::Open => true,
                WaitKind::Frame => job.frames_in_a_row <= FEW_FRAMES,
                // What it would do is known without waiting.
                WaitKind::Lifetime(_) | WaitKind::Timeout => false,
            };
            // A level's start runs again on a return.
            let is_lost_if_cut_short = job.begun_by != BegunBy::Level && !job.moves_player;
            if job.ending.is_none() && job.family < before && may_end && is_lost_if_cut_short {
                worth.push(*id);
            }
        }
        worth
    }

    /// A job that is running, or has ended and is not forgotten yet.
    pub(crate) fn get(&self, id: JobId) -> Option<&Job> {
        self.all.get(&id)
    }

    /// The running jobs, oldest first. Timeouts are left out: see [`Jobs::begin_timeout`].
    pub(crate) fn running(&self) -> impl Iterator<Item = (JobId, &Job)> {
        self.all
            .iter()
            .filter(|(_, job)| job.ending.is_none() && job.wait != WaitKind::Timeout)
            .map(|(id, job)| (*id, job))
    }

    /// The game seconds that all ticks so far have lasted.
    pub(crate) fn now(&self) -> f64 {
        self.now
    }

    pub(crate) fn current_tick(&self) -> u64 {
        self.tick
    }

    /// Whether a job that begins now is part of a level's start.
    pub(crate) fn is_level_starting(&self) -> bool {
        self.level_starts_until.is_some_and(|tick| self.tick <= tick)
    }

    /// The seconds for which a job has gone from one wait to the next. Its first wait is not
    /// counted, since one long timer is no loop.
    pub(crate) fn time_repeating(&self, job: &Job) -> f64 {
        match job.first_wait_ended_at {
            Some(time) => self.now - time,
            None => 0.0,
        }
    }

    /// Whether a job has gone from wait to wait for longer than one that counts may take.
    pub(crate) fn is_loop(&self, job: &Job) -> bool {
        self.time_repeating(job) > COUNTED_TIME
    }
}

impl Job {
    /// Whether its wait is known to last beyond the game time `time`.
    pub fn outlasts(&self, time: f64) -> bool {
        match self.wait {
            WaitKind::Clock(seconds) | WaitKind::Lifetime(seconds) => {
                self.waits_since + seconds > time
            }
            WaitKind::Open | WaitKind::Frame | WaitKind::Timeout => false,
        }
    }
}
