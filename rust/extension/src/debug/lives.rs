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
/// One death may have cost a bullet by chance.
const DEATHS: u32 = 2;
/// Game seconds between two looks during play. What had fallen two looks before a death is not its doing.
const INTERVAL: f64 = 1.5;

/// Follows the level's `int` variables through its deaths.
#[derive(Default)]
pub struct Lives {
    /// Each node's path, its variable, and the value at the checkpoint.
    counts: Vec<(String, StringName, i64)>,
    /// What the HUD showed at the checkpoint: each node's path, its property, and the value.
    shown: Vec<(String, StringName, Variant)>,
    /// The counts that have fallen in this life, each with the labels that show it.
    fallen: BTreeMap<(String, String), Vec<String>>,
    /// The indices of the counts that differed at each of the last two looks during play.
    differing: [BTreeSet<usize>; 2],
    since_look: f64,
    /// At how many deaths in a row each has.
    deaths: BTreeMap<(String, String), u32>,
}

impl Lives {
    pub fn note_checkpoint(&mut self, records: &[Record]) {
        self.counts.clear();
        self.shown.clear();
        self.fallen.clear();
        self.differing = Default::default();
        for top in records {
            top.visit(&mut |record| self.note(record));
        }
    }

    fn note(&mut self, record: &Record) {
        // An enemy may well lose one point of health in each life.
        let is_actor = || {
            record.role != Role::Player
                && Gd::<CollisionObject2D>::try_from_instance_id(record.instance).is_ok()
        };
        for (property, value) in record.properties.iter().zip(&record.values) {
            match value {
                // One that falls from 1 to 0 is health, or else the game is over.
                Some(value)
                    if property.is_variable
                        && record.id.is_some()
                        && value.get_type() == VariantType::INT =>
                {
                    let count = value.try_to().unwrap_or(0);
                    if count > 1 && !is_actor() {
                        self.counts.push((record.path.clone(), property.name.clone(), count));
                    }
                }
                Some(value)
                    if ["text", "value", "size"].contains(&&*property.text)
                        && matches!(record.role, Role::Hud | Role::OpenMenu) =>
                {
                    self.shown.push((record.path.clone(), property.name.clone(), value.clone()));
                }
                _ => {}
            }
        }
    }

    /// `delta` game seconds of play have passed.
    pub fn tick(&mut self, root: &Gd<Node>, delta: f64) {
        self.since_look += delta;
        let Some(root) = root.in_tree().filter(|_| self.since_look > INTERVAL) else { return };
        self.since_look = 0.0;
        let mut differing = BTreeSet::new();
        for (index, (path, variable, count)) in self.counts.iter().enumerate() {
            if root
                .get_node_or_null(path)
                .is_none_or(|node| node.get(variable) != count.to_variant())
            {
                differing.insert(index);
            }
        }
        self.differing = [std::mem::take(&mut self.differing[1]), differing];
    }

    /// Notes the counts that are one less than at the checkpoint. It may be called several times for a death.
    pub fn look(&mut self, root: &Gd<Node>) {
        let Some(root) = root.in_tree() else { return };
        for (index, (path, variable, count)) in self.counts.iter().enumerate() {
            let now = root.get_node_or_null(path).map(|node| node.get(variable));
            if now != Some((count - 1).to_variant()) || self.differing[0].contains(&index) {
                continue;
            }
            let mut labels = Vec::new();
            for (label, property, before) in &self.shown {
                if root
                    .get_node_or_null(label)
                    .is_some_and(|label| shows_one_less(before, &label.get(property), *count))
                {
                    labels.push(label.clone());
                }
            }
            self.fallen.insert((path.clone(), variable.to_string()), labels);
        }
    }

    /// Ends a death, and returns a miss for each count that has fallen at enough of them.
    pub fn respawned(&mut self) -> Vec<VarDictionary> {
        self.differing = Default::default();
        let (before, mut misses) = (std::mem::take(&mut self.deaths), Vec::new());
        for (key, labels) in std::mem::take(&mut self.fallen) {
            let deaths = before.get(&key).unwrap_or(&0) + 1;
            if deaths >= DEATHS {
                let miss =
                    miss::new(&NodePath::from(&key.0), &key.1, "one less at each death", SET_BACK);
                misses.push(miss::with_labels(miss, &labels));
            }
            self.deaths.insert(key, deaths);
        }
        misses
    }
}

/// Whether a text, a bar or a strip of icons has gone from `count` to one less.
fn shows_one_less(before: &Variant, now: &Variant, count: i64) -> bool {
    let length = |value: &Variant| match value.try_to::<Vector2>() {
        Ok(size) => Some(f64::from(size.x)),
        Err(_) => value.try_to::<f64>().ok(),
    };
    match (length(before), length(now)) {
        _ if before == now => false,
        (Some(before), Some(now)) => {
            (now - before * (count - 1) as f64 / count as f64).abs() < 0.01
        }
        _ => {
            now.to_string()
                == before.to_string().replacen(&count.to_string(), &(count - 1).to_string(), 1)
        }
    }
}
