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
/// A death within this many seconds of the respawn is a quick one.
const QUICK_DEATH_TIME: f64 = 1.0;
/// This many quick deaths in a row are a death loop.
const LOOP_DEATHS: usize = 3;
/// Deaths within this many pixels are on one spot.
const SPOT_RADIUS: f32 = 24.0;

/// Counts the time in which a tester plays.
#[derive(Clone, Copy, Debug, Default)]
pub struct PlayClock {
    /// The seconds of play up to the last input.
    played: f64,
    /// The seconds since then.
    idle: f64,
}

impl PlayClock {
    /// Lets time pass.
    pub fn advance(&mut self, delta: f64, has_input: bool) {
        if has_input {
            self.played = self.seconds() + delta;
            self.idle = 0.0;
        } else {
            self.idle += delta;
        }
    }

    /// The time played. A short wait, as for a platform, is part of it.
    pub fn seconds(&self) -> f64 {
        if self.idle <= IDLE_TIME { self.played + self.idle } else { self.played }
    }
}

/// How a stretch's time compares with the good pace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// The player dies again and again just after the respawn.
    DeathLoop,
    /// Nobody has got through, and it has not taken too long yet.
    Unfinished,
    /// It takes less time than the good pace.
    Short,
    /// Its time is within the good pace.
    Good,
    /// It takes more time than the good pace.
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
    /// The seconds of all tries together.
    seconds: f64,
    /// How many of the latest tries in a row have ended in a quick death.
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

    /// How its time compares with the `good` pace.
    pub fn pace(&self, good: &RangeInclusive<f64>) -> Pace {
        let seconds = self.seconds();
        if self.quick_deaths >= LOOP_DEATHS {
            Pace::DeathLoop
        } else if seconds > *good.end() {
            // Even if nobody has got through: further tries can only make it longer.
            Pace::Long
        } else if self.clears == 0 {
            Pace::Unfinished
        } else if seconds < *good.start() {
            Pace::Short
        } else {
            Pace::Good
        }
    }
}

/// One level's stretches.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Playtest {
    stretches: BTreeMap<Id, Stretch>,
}

impl Playtest {
    /// Reads what [`Playtest::to_text`] wrote. Any other text gives an empty playtest.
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
        let mut spots = Vec::new();
        for stretch in self.stretches() {
            for path in &stretch.deaths {
                // A fall counts at the ledge where it began.
                if let Some(&place) = path.first() {
                    count_death(&mut spots, place);
                }
            }
        }
        spots
    }

    /// Records a try that began at `from` and ended in a death, after `path`.
    pub fn died(&mut self, from: &str, seconds: f64, path: Vec<Point>) {
        let stretch = self.add_attempt(from, seconds);
        stretch.deaths.push(path);
        if seconds <= QUICK_DEATH_TIME {
            stretch.quick_deaths += 1;
        } else {
            stretch.quick_deaths = 0;
        }
    }

    /// Records a try that got from `from` to `to`.
    pub fn cleared(&mut self, from: &str, seconds: f64, to: &str) {
        let stretch = self.add_attempt(from, seconds);
        stretch.clears += 1;
        stretch.quick_deaths = 0;
        stretch.to = Some(to.into());
    }

    /// Adds the time of a try to the stretch that begins at `from`, and returns that stretch.
    fn add_attempt(&mut self, from: &str, seconds: f64) -> &mut Stretch {
        let stretch = self
            .stretches
            .entry(from.into())
            .or_insert_with(|| Stretch { from: from.into(), ..Stretch::default() });
        stretch.seconds += seconds;
        stretch
    }
}

/// Counts a death at the first of `spots` that is near `place`, or else at a new one.
fn count_death(spots: &mut Vec<(Point, usize)>, place: Point) {
    let [x, y] = place;
    for ([spot_x, spot_y], count) in spots.iter_mut() {
        if (*spot_x - x).hypot(*spot_y - y) <= SPOT_RADIUS {
            *count += 1;
            return;
        }
    }
    spots.push((place, 1));
}
