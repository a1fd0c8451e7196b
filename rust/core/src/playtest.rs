//! What playtests show about one level: where players die, and how long each stretch takes.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::{Id, Point};

/// Seconds of play between two checkpoints that feel neither trivial nor punishing, unless a project
/// says otherwise.
pub const GOOD_PACE: RangeInclusive<f64> = 30.0..=60.0;

/// A wait for input that is longer than this, in seconds, is not play.
const IDLE_TIME: f64 = 3.0;
/// This many deaths in a row, each within a second of the respawn, are a death loop.
const LOOP_DEATHS: usize = 3;
/// Deaths within this many pixels are on one spot.
const SPOT_RADIUS: f32 = 24.0;

/// Counts the time in which a tester plays.
#[derive(Clone, Copy, Debug, Default)]
pub struct PlayClock {
    played: f64,
    idle: f64,
}

impl PlayClock {
    /// Lets time pass.
    pub fn advance(&mut self, delta: f64, has_input: bool) {
        if has_input {
            *self = Self { played: self.seconds() + delta, idle: 0.0 };
        } else {
            self.idle += delta;
        }
    }

    /// The time played. A short wait, as for a platform, is part of it.
    pub fn seconds(&self) -> f64 {
        self.played + if self.idle <= IDLE_TIME { self.idle } else { 0.0 }
    }
}

/// How a stretch's time compares with the good pace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// The player dies again and again just after the respawn.
    DeathLoop,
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
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stretch {
    /// The checkpoint that it begins at, or empty for the level's start.
    pub from: Id,
    /// Where it last led: a checkpoint, or empty for the level's end.
    pub to: Option<Id>,
    /// Each death: its place, or for a fall the path from the ledge.
    pub deaths: Vec<Vec<Point>>,
    /// How often a player got through.
    pub clears: usize,
    seconds: f64,
    quick_deaths: usize,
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

    /// How that compares with the `good` pace.
    pub fn pace(&self, good: &RangeInclusive<f64>) -> Pace {
        match self.seconds() {
            _ if self.quick_deaths >= LOOP_DEATHS => Pace::DeathLoop,
            seconds if seconds > *good.end() => Pace::Long,
            _ if self.clears == 0 => Pace::Unfinished,
            seconds if seconds < *good.start() => Pace::Short,
            _ => Pace::Good,
        }
    }
}

/// One level's stretches.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Playtest {
    stretches: BTreeMap<Id, Stretch>,
}

impl Playtest {
    /// Reads what [`Playtest::to_text`] wrote. Anything else is an empty one.
    pub fn from_text(text: &str) -> Self {
        serde_json::from_str(text).unwrap_or_default()
    }

    /// The playtest as JSON, for the editor to keep.
    pub fn to_text(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    /// The stretches played so far.
    pub fn stretches(&self) -> impl Iterator<Item = &Stretch> {
        self.stretches.values()
    }

    /// Each place where players have died, and how often.
    pub fn spots(&self) -> Vec<(Point, usize)> {
        let mut spots: Vec<(Point, usize)> = Vec::new();
        for &[x, y] in
            self.stretches().flat_map(|stretch| &stretch.deaths).filter_map(|path| path.first())
        {
            match spots
                .iter_mut()
                .find(|([spot_x, spot_y], _)| (spot_x - x).hypot(spot_y - y) <= SPOT_RADIUS)
            {
                Some((_, count)) => *count += 1,
                None => spots.push(([x, y], 1)),
            }
        }
        spots
    }

    /// Records a try that began at `from` and ended in a death, after `path`.
    pub fn died(&mut self, from: &str, seconds: f64, path: Vec<Point>) {
        let stretch = self.attempt(from, seconds);
        stretch.deaths.push(path);
        stretch.quick_deaths = if seconds <= 1.0 { stretch.quick_deaths + 1 } else { 0 };
    }

    /// Records a try that got from `from` to `to`.
    pub fn cleared(&mut self, from: &str, seconds: f64, to: &str) {
        let stretch = self.attempt(from, seconds);
        (stretch.clears, stretch.quick_deaths) = (stretch.clears + 1, 0);
        stretch.to = Some(to.into());
    }

    fn attempt(&mut self, from: &str, seconds: f64) -> &mut Stretch {
        let new = || Stretch { from: from.into(), ..Stretch::default() };
        let stretch = self.stretches.entry(from.into()).or_insert_with(new);
        stretch.seconds += seconds;
        stretch
    }
}
