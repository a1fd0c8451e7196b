//! Comparing every node after a respawn with how it was at the checkpoint.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use checkpoints_core::{Settlement, Value};
use godot::classes::TranslationServer;
use godot::prelude::*;

use super::compared::{PropertyLists, Role};
use super::job_notes::JobNotes;
use super::lives::Lives;
use super::miss;
use super::overlap_counts::{Drift, OverlapCounts};
use super::record::{self, Record};
use super::report::send;
use super::stuck::{STUCK, StuckPlayer, Verdict};
use crate::engine::{Held, plain};
use crate::level::Level;

/// It lasts through a reload.
#[derive(Default)]
pub struct RollbackCheck {
    /// The level's scene file, and how the level stood at its last commit.
    expected: RefCell<Option<(String, Vec<Record>)>>,
    overlap_counts: RefCell<OverlapCounts>,
    misses: RefCell<Array<VarDictionary>>,
    jobs: RefCell<JobNotes>,
    lists: RefCell<PropertyLists>,
    lives: RefCell<Lives>,
    /// The player, from a respawn until it has moved.
    stuck: RefCell<Option<StuckPlayer>>,
    /// The language at the last commit.
    language: RefCell<GString>,
    /// The nodes and properties that the editor has changed since.
    edits: RefCell<Vec<(String, String)>>,
    /// Whether there has been a respawn since the record was made.
    has_compared: Cell<bool>,
    pub has_warned_of_timers: Cell<bool>,
}

impl RollbackCheck {
    pub fn misses(&self) -> Array<VarDictionary> {
        self.misses.borrow().duplicate_deep()
    }

    pub fn record(&self, level: &Level) {
        let records = self.read(level);
        self.lives.borrow_mut().note_checkpoint(&records);
        self.expected.replace(Some((level.scene_file(), records)));
        self.language.replace(TranslationServer::singleton().get_locale());
        self.edits.take();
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
        self.stuck.replace(Some(StuckPlayer::default()));
        let scene = level.scene_file();
        let Some((_, mut expected)) = self.expected.borrow_mut().take_if(|(own, _)| *own == scene)
        else {
            return;
        };
        let mut actual = self.read(level);
        let changed_by_jobs = self.jobs.borrow().changed_nodes();
        record::remove(&mut expected, &changed_by_jobs);
        record::remove(&mut actual, &changed_by_jobs);

        let counted = self.jobs.borrow().counted.clone();
        let is_explained = |record: &Record, property: &str| {
            let Ok(node) = Gd::<Node>::try_from_instance_id(record.instance) else { return false };
            let is_edited = self
                .edits
                .borrow()
                .iter()
                .any(|(path, edited)| *path == record.path && edited == property);
            let is_translated = property == "text"
                && *self.language.borrow() != TranslationServer::singleton().get_locale();
            // Such a body shows a new place only after the next physics step.
            let is_on_its_way = record.id.is_some()
                && ["position", "rotation"].contains(&property)
                && node.get("sync_to_physics").booleanize();
            is_edited
                || is_translated
                || is_on_its_way
                || (!counted.is_empty() && level.explains(&counted, &node, property))
        };
        let mut misses = Array::new();
        add_misses(&expected, &actual, &is_explained, &mut misses);
        self.expected.borrow_mut().get_or_insert((scene.clone(), expected));
        add_new(&mut misses, self.jobs.borrow().misses(level));
        add_new(&mut misses, self.lives.borrow_mut().respawned());
        self.has_compared.set(true);
        send("misses", &varray![scene.as_str(), &misses]);
        self.misses.replace(misses);
    }

    /// A player is dying, or the level is ending. The game may have taken a life.
    pub fn look_for_lives(&self, level: &Level) {
        // Reading a variable may run the game's code.
        let mut lives = self.lives.take();
        lives.look(&level.root);
        self.lives.replace(lives);
    }

    /// The editor has changed a property of the node at `path`, which then stays so.
    pub fn note_edit(&self, path: &str, property: &str) {
        self.edits.borrow_mut().push((path.into(), property.into()));
    }

    /// A tick of play. It names a player who does not move, for as long as that lasts.
    pub fn follow_player(&self, level: &Level, delta: f64) {
        let mut lives = self.lives.take();
        lives.tick(&level.root, delta);
        self.lives.replace(lives);
        let Some(player) = level.players.slot(0).and_then(|slot| slot.node()).in_tree() else {
            return;
        };
        let Some(verdict) =
            self.stuck.borrow_mut().as_mut().map(|stuck| stuck.tick(&player, delta))
        else {
            return;
        };
        let miss = miss::new(
            &level.root.get_path_to(&player),
            STUCK,
            "it moves",
            "it is given input and stays where it is",
        );
        let mut misses = self.misses.borrow().clone();
        if verdict == Verdict::Moves {
            self.stuck.take();
        }
        match (&verdict, misses.contains(&miss)) {
            (Verdict::Stuck, false) => misses.push(&miss),
            (Verdict::Moves, true) => misses.erase(&miss),

            _ => return,
        }
        send("misses", &varray![level.scene_file().as_str(), &misses]);
    }

    fn read(&self, level: &Level) -> Vec<Record> {
        // Reading a variable may run the game's code.
        let mut lists = self.lists.take();
        let records = record::read(level, &mut lists);
        self.lists.replace(lists);
        records
    }

    /// Adds what shows only once the physics engine has signalled the restore's moves.
    pub fn compare_overlap_counts(&self, level: &Level) {
        let drifts = self.overlap_counts.borrow().drifts(&level.root);
        let mut misses = self.misses.borrow().clone();
        for Drift { holder, variable, expected, actual } in &drifts {
            let miss = miss::new(holder, &variable.to_string(), *expected, *actual);
            add_new(&mut misses, vec![miss]);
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
    if expected.is_empty() && actual.is_empty() {
        return;
    }
    let (expected, actual) = (by_key(expected), by_key(actual));
    for (one, other, was_there) in [(&expected, &actual, true), (&actual, &expected, false)] {
        for (key, node) in one {
            // A closed menu, a fade or a sound has nothing that is compared, and may come and go.
            if !other.contains_key(key) && !node.properties.is_empty() && node.role != Role::Camera
            {
                misses.push(&miss::new(
                    &NodePath::from(&node.path),
                    "exists",
                    was_there,
                    !was_there,
                ));
            }
        }
    }
    for (key, before) in &expected {
        let Some(now) = actual.get(key) else { continue };
        let mut compare = |property: &str, value: &Variant, found: Option<&Variant>| {
            if let Some(found) = found
                && !are_alike(value, found)
                && !is_explained(now, property)
            {
                misses.push(&miss::new(
                    &NodePath::from(&now.path),
                    property,
                    value.clone(),
                    found.clone(),
                ));
            }
        };
        let has_same_list = Rc::ptr_eq(&before.properties, &now.properties);
        for (index, (property, value)) in before.properties.iter().zip(&before.values).enumerate() {
            let found = if has_same_list {
                now.values.get(index).and_then(Option::as_ref)
            } else {
                now.value(&property.text)
            };
            if let Some(value) = value {
                compare(&property.text, value, found);
            }
        }
        for (name, value) in &before.more {
            compare(name, value, now.value(name));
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

/// Equal but for rounding.
fn are_alike(before: &Variant, now: &Variant) -> bool {
    if before == now {
        return true;
    }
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
