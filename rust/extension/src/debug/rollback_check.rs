//! Comparing every node after a respawn with how it was at the checkpoint.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use checkpoints_core::{Settlement, Value};
use godot::prelude::*;

use super::job_notes::JobNotes;
use super::overlap_counts::{Drift, OverlapCounts};
use super::record::{self, Record};
use super::report::send;
use crate::engine::plain;
use crate::level::Level;

/// It lasts through a reload.
#[derive(Default)]
pub struct RollbackCheck {
    /// The level's scene file, and how the level stood at its last commit.
    expected: RefCell<Option<(String, Vec<Record>)>>,
    overlap_counts: RefCell<OverlapCounts>,
    misses: RefCell<Array<VarDictionary>>,
    jobs: RefCell<JobNotes>,
    /// Whether there has been a respawn since the record was made.
    has_compared: Cell<bool>,
    pub has_warned_of_timers: Cell<bool>,
}

impl RollbackCheck {
    pub fn misses(&self) -> Array<VarDictionary> {
        self.misses.borrow().duplicate_deep()
    }

    pub fn record(&self, level: &Level) {
        self.expected.replace(Some((level.scene_file(), record::read(level))));
        self.overlap_counts.replace(OverlapCounts::read(&level.root));
        self.jobs.replace(JobNotes::at_checkpoint(level));
        self.has_compared.set(false);
    }

    /// Takes in what has come of the checkpoint's jobs. One may end only after the respawn.
    pub fn note_jobs(&self, level: &Level, settlement: &Settlement) {
        let mut jobs = self.jobs.borrow_mut();
        jobs.counted.append(settlement.at_checkpoint.clone());
        if level.checkpoints.active_id().is_none() {
            jobs.counted.append(settlement.at_start.clone());
        }
        jobs.leave_out(&settlement.left_out);
        if self.has_compared.get() && !settlement.left_out.is_empty() {
            let mut misses = self.misses.borrow().clone();
            add_new(&mut misses, jobs.misses(level));
            send("misses", &varray![level.scene_file().as_str(), &misses]);
        }
    }

    /// Compares the level with the record, and tells the editor what differs.
    pub fn compare(&self, level: &Level) {
        let expected =
            self.expected.borrow().clone().filter(|(scene, _)| *scene == level.scene_file());
        let Some((scene, mut expected)) = expected else { return };
        let mut actual = record::read(level);
        let changed_by_jobs = self.jobs.borrow().changed_nodes();
        record::remove(&mut expected, &changed_by_jobs);
        record::remove(&mut actual, &changed_by_jobs);

        let counted = self.jobs.borrow().counted.clone();
        let is_explained = |record: &Record, property: &str| {
            !counted.is_empty()
                && Gd::try_from_instance_id(record.instance)
                    .is_ok_and(|node| level.explains(&counted, &node, property))
        };
        let mut misses = Array::new();
        add_misses(&expected, &actual, &is_explained, &mut misses);
        add_new(&mut misses, self.jobs.borrow().misses(level));
        self.has_compared.set(true);
        send("misses", &varray![scene.as_str(), &misses]);
        self.misses.replace(misses);
    }

    /// Adds what shows only once the physics engine has signalled the restore's moves.
    pub fn compare_overlap_counts(&self, level: &Level) {
        let drifts = self.overlap_counts.borrow().drifts(&level.root);
        let mut misses = self.misses.borrow().clone();
        for Drift { holder, variable, expected, actual } in &drifts {
            let property = variable.to_string();
            let miss = vdict! { "path" => holder, "property" => property.as_str(), "expected" => *expected, "actual" => *actual };
            if !misses.contains(&miss) {
                misses.push(&miss);
            }
        }
        if !drifts.is_empty() {
            send("misses", &varray![level.scene_file().as_str(), &misses]);
        }
    }
}

fn add_new(misses: &mut Array<VarDictionary>, more: Vec<VarDictionary>) {
    for miss in more {
        if !misses.contains(&miss) {
            misses.push(&miss);
        }
    }
}

/// Adds what differs between two lists of siblings, and under them.
fn add_misses(
    expected: &[Record],
    actual: &[Record],
    is_explained: &dyn Fn(&Record, &str) -> bool,
    misses: &mut Array<VarDictionary>,
) {
    let (expected, actual) = (by_key(expected), by_key(actual));
    for (one, other, was_there) in [(&expected, &actual, true), (&actual, &expected, false)] {
        for (key, node) in one {
            // A menu or a fade has nothing that is compared, and may come and go.
            if !other.contains_key(key) && !node.properties.is_empty() {
                misses.push(&miss(
                    node,
                    "exists",
                    &was_there.to_variant(),
                    &(!was_there).to_variant(),
                ));
            }
        }
    }
    for (key, before) in &expected {
        let Some(now) = actual.get(key) else { continue };
        for (property, value) in &before.properties {
            if let Some(found) = now.properties.get(property)
                && !are_alike(value, found)
                && !is_explained(now, property)
            {
                misses.push(&miss(now, property, value, found));
            }
        }
        add_misses(&before.children, &now.children, is_explained, misses);
    }
}

/// Siblings by their name, and by their number among those that share it.
fn by_key(siblings: &[Record]) -> BTreeMap<(&str, usize), &Record> {
    let (mut counts, mut keyed) = (BTreeMap::<&str, usize>::new(), BTreeMap::new());
    for node in siblings {
        let count = counts.entry(&node.name).or_default();
        keyed.insert((node.name.as_str(), *count), node);
        *count += 1;
    }
    keyed
}

fn miss(node: &Record, property: &str, expected: &Variant, actual: &Variant) -> VarDictionary {
    let path = NodePath::from(&node.path);
    vdict! { "path" => &path, "property" => property, "expected" => expected, "actual" => actual }
}

/// Equal but for rounding.
fn are_alike(before: &Variant, now: &Variant) -> bool {
    let near = |a: f64, b: f64| (a - b).abs() < 0.01;
    match (plain::to_value(before), plain::to_value(now)) {
        (Ok(a), Ok(b)) if a == b => true,
        (Ok(Value::Float(a)), Ok(Value::Float(b))) => near(a.0, b.0),
        (Ok(Value::Reals(_, a)), Ok(Value::Reals(_, b))) => {
            a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| near(a.0.into(), b.0.into()))
        }
        _ => false,
    }
}
