//! What playtests show about one level: where players die, and how long each stretch takes.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::Id;

/// Seconds of play between two checkpoints that feel neither trivial nor punishing.
pub const GOOD_PACE: RangeInclusive<f64> = 30.0..=60.0;

/// How a stretch's time compares with [`GOOD_PACE`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// Nobody has got through, and it has not taken too long yet.
    Unfinished,
    /// Below it.
    Short,
    /// Within it.
    Good,
    /// Above it.
    Long,
}

/// The part of a level that begins at one checkpoint.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stretch {
    /// The checkpoint that it begins at, or empty for the level's start.
    pub from: Id,
    /// Where it last led: a checkpoint, or empty for the level's end.
    pub to: Option<Id>,
    /// Where each death happened.
    pub deaths: Vec<[f32; 2]>,
    /// How often a player got through.
    pub clears: usize,
    seconds: f64,
}

impl Stretch {
    /// Tries that ended in a death or at the next checkpoint.
    pub fn attempts(&self) -> usize {
        self.deaths.len() + self.clears
    }

    /// Seconds of play that it takes to get through once, failed tries included.
    pub fn seconds(&self) -> f64 {
        self.seconds / self.clears.max(1) as f64
    }

    /// How that compares with [`GOOD_PACE`].
    pub fn pace(&self) -> Pace {
        match self.seconds() {
            seconds if seconds > *GOOD_PACE.end() => Pace::Long,
            _ if self.clears == 0 => Pace::Unfinished,
            seconds if seconds < *GOOD_PACE.start() => Pace::Short,
            _ => Pace::Good,
        }
    }
}

/// One level's stretches.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Playtest {
    stretches: BTreeMap<Id, Stretch>,
}

impl Playtest {
    /// The stretches played so far.
    pub fn stretches(&self) -> impl Iterator<Item = &Stretch> {
        self.stretches.values()
    }

    /// Records a try that began at `from` and ended in a death at `place`.
    pub fn died(&mut self, from: &str, seconds: f64, place: [f32; 2]) {
        self.attempt(from, seconds).deaths.push(place);
    }

    /// Records a try that got from `from` to `to`.
    pub fn cleared(&mut self, from: &str, seconds: f64, to: &str) {
        let stretch = self.attempt(from, seconds);
        stretch.clears += 1;
        stretch.to = Some(to.into());
    }

    fn attempt(&mut self, from: &str, seconds: f64) -> &mut Stretch {
        let new = || Stretch { from: from.into(), ..Stretch::default() };
        let stretch = self.stretches.entry(from.into()).or_insert_with(new);
        stretch.seconds += seconds;
        stretch
    }
}
