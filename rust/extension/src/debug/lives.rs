//! Lives that never run out: a count that each death lowers by one, and each respawn sets back.

use std::collections::{BTreeMap, BTreeSet};

use godot::classes::CollisionObject2D;
use godot::prelude::*;

use super::compared::Role;
use super::miss;
use super::record::Record;
use crate::engine::Held;

/// What a miss says of such a count after the respawn.
pub const SET_BACK: &str = "set back each time, so it never runs out";
/// How many deaths in a row must lower a count. One may have cost a bullet by chance.
const DEATHS: u32 = 2;
/// Game seconds between two looks during play. A death did not cause what had fallen two looks before.
const INTERVAL: f64 = 1.5;

/// Follows the level's `int` variables through its deaths.
#[derive(Default)]
pub struct Lives {
    counts: Vec<Count>,
    shown: Vec<Shown>,
    /// The counts that have fallen in this life, each with the paths of the labels that show it.
    fallen: BTreeMap<CountKey, Vec<String>>,
    /// The indices of the counts that differed from the checkpoint at the last look during play.
    differed_last: BTreeSet<usize>,
    /// The same, at the look before that one.
    differed_earlier: BTreeSet<usize>,
    seconds_since_look: f64,
    /// At how many deaths in a row each count has fallen.
    deaths: BTreeMap<CountKey, u32>,
}

/// A variable that may hold the lives, as it was at the checkpoint.
struct Count {
    path: String,
    variable: StringName,
    value: i64,
}

/// Names a count from one checkpoint to the next, which its index does not.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CountKey {
    path: String,
    variable: String,
}

/// What a node of the HUD showed at the checkpoint.
struct Shown {
    path: String,
    property: StringName,
    value: Variant,
}

impl Lives {
    /// Finds the counts, and what may show them, in the record of a checkpoint.
    pub fn note_checkpoint(&mut self, records: &[Record]) {
        self.counts.clear();
        self.shown.clear();
        self.fallen.clear();
        self.forget_looks();
        for top in records {
            top.visit(&mut |record| self.note_node(record));
        }
    }

    /// `delta` game seconds of play have passed.
    pub fn tick(&mut self, root: &Gd<Node>, delta: f64) {
        self.seconds_since_look += delta;
        if self.seconds_since_look <= INTERVAL {
            return;
        }
        let Some(root) = root.in_tree() else { return };
        self.seconds_since_look = 0.0;

        let mut differing = BTreeSet::new();
        for (index, count) in self.counts.iter().enumerate() {
            if count.read(&root) != Some(count.value.to_variant()) {
                differing.insert(index);
            }
        }
        self.differed_earlier = std::mem::replace(&mut self.differed_last, differing);
    }

    /// Notes the counts that are one less than at the checkpoint. It may be called several times
    /// for one death.
    pub fn note_fallen(&mut self, root: &Gd<Node>) {
        let Some(root) = root.in_tree() else { return };
        for (index, count) in self.counts.iter().enumerate() {
            let is_one_less = count.read(&root) == Some((count.value - 1).to_variant());
            // One that had changed long before the death was spent in play, as ammunition is.
            if is_one_less && !self.differed_earlier.contains(&index) {
                let labels = self.labels_of(count, &root);
                let key =
                    CountKey { path: count.path.clone(), variable: count.variable.to_string() };
                self.fallen.insert(key, labels);
            }
        }
    }

    /// Ends a death, and returns a miss for each count that has fallen at enough of them.
    pub fn respawned(&mut self) -> Vec<VarDictionary> {
        self.forget_looks();

        // A count that has not fallen this time is dropped, so its deaths start again from none.
        let deaths_before = std::mem::take(&mut self.deaths);
        let mut misses = Vec::new();
        for (key, labels) in std::mem::take(&mut self.fallen) {
            let deaths = deaths_before.get(&key).unwrap_or(&0) + 1;
            if deaths >= DEATHS {
                let path = NodePath::from(&key.path);
                let miss = miss::new(&path, &key.variable, "one less at each death", SET_BACK);
                misses.push(miss::with_labels(miss, &labels));
            }
            self.deaths.insert(key, deaths);
        }
        misses
    }

    fn note_node(&mut self, record: &Record) {
        let is_tracked = record.id.is_some();
        let is_on_screen = matches!(record.role, Role::Hud | Role::OpenMenu);
        for (property, value) in record.properties.iter().zip(&record.values) {
            let Some(value) = value else { continue };
            if is_tracked && property.is_variable && value.get_type() == VariantType::INT {
                // One that falls from 1 to 0 is health, or else the game is over. And an enemy may
                // well lose one point of health in each life.
                let value = value.try_to().unwrap_or(0);
                if value > 1 && !is_other_actor(record) {
                    let variable = property.name.clone();
                    self.counts.push(Count { path: record.path.clone(), variable, value });
                }
            } else if is_on_screen && ["text", "value", "size"].contains(&&*property.text) {
                self.shown.push(Shown {
                    path: record.path.clone(),
                    property: property.name.clone(),
                    value: value.clone(),
                });
            }
        }
    }

    /// The paths of the HUD nodes that have followed `count` down by one.
    fn labels_of(&self, count: &Count, root: &Gd<Node>) -> Vec<String> {
        let mut labels = Vec::new();
        for shown in &self.shown {
            if let Some(label) = root.get_node_or_null(&shown.path)
                && shows_one_less(&shown.value, &label.get(&shown.property), count.value)
            {
                labels.push(shown.path.clone());
            }
        }
        labels
    }

    fn forget_looks(&mut self) {
        self.differed_last.clear();
        self.differed_earlier.clear();
    }
}

impl Count {
    /// Its value now. None if its node is gone.
    fn read(&self, root: &Gd<Node>) -> Option<Variant> {
        Some(root.get_node_or_null(&self.path)?.get(&self.variable))
    }
}

/// Whether a node is a body or an area, and not a player.
fn is_other_actor(record: &Record) -> bool {
    record.role != Role::Player
        && Gd::<CollisionObject2D>::try_from_instance_id(record.instance).is_ok()
}

/// Whether a text, a bar or a strip of icons has gone from showing `count` to one less.
fn shows_one_less(before: &Variant, now: &Variant, count: i64) -> bool {
    if before == now {
        return false;
    }
    if let (Some(before), Some(now)) = (length(before), length(now)) {
        let shortened = before * (count - 1) as f64 / count as f64;
        return (now - shortened).abs() < 0.01;
    }
    let lowered = before.to_string().replacen(&count.to_string(), &(count - 1).to_string(), 1);
    now.to_string() == lowered
}

/// A bar's value, or the width of a strip of icons. None for a text.
fn length(value: &Variant) -> Option<f64> {
    match value.try_to::<Vector2>() {
        Ok(size) => Some(f64::from(size.x)),
        Err(_) => value.try_to::<f64>().ok(),
    }
}
