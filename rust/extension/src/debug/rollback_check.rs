//! Comparing every node after a respawn with how it was at the checkpoint.

use std::cell::{Cell, RefCell};

use checkpoints_core::Settlement;
use checkpoints_core::jobs::Outcome;
use godot::classes::TranslationServer;
use godot::prelude::*;

use super::compared::PropertyLists;
use super::job_notes::JobNotes;
use super::lives::Lives;
use super::overlap_counts::{Drift, OverlapCounts};
use super::record::{self, Record};
use super::report::send;
use super::stuck::{STUCK, StuckPlayer, Verdict};
use super::{differences, miss};
use crate::engine::Held;
use crate::level::Level;

/// The check's state. It outlives a level, since a respawn may reload that.
#[derive(Default)]
pub struct RollbackCheck {
    expected: RefCell<Option<Expected>>,
    overlap_counts: RefCell<OverlapCounts>,
    /// What the last respawn has missed so far.
    misses: RefCell<Array<VarDictionary>>,
    jobs: RefCell<JobNotes>,
    lists: RefCell<PropertyLists>,
    lives: RefCell<Lives>,
    /// The player, from a respawn until it has moved.
    stuck: RefCell<Option<StuckPlayer>>,
    /// The language at the last commit.
    language: RefCell<GString>,
    /// What the editor has changed since the last commit.
    edits: RefCell<Vec<Edit>>,
    /// Whether there has been a respawn since the record was made.
    has_compared: Cell<bool>,
    pub has_warned_of_timers: Cell<bool>,
}

/// How a level stood at its last commit.
struct Expected {
    scene_file: String,
    records: Vec<Record>,
}

/// A property that the editor has changed in the running game.
struct Edit {
    path: String,
    property: String,
}

impl RollbackCheck {
    /// A copy of the last respawn's misses, which the game may change freely.
    pub fn misses(&self) -> Array<VarDictionary> {
        self.misses.borrow().duplicate_deep()
    }

    /// Notes how the level stands now, as what each respawn should return to.
    pub fn record(&self, level: &Level) {
        let records = self.read(level);
        self.lives.borrow_mut().note_checkpoint(&records);
        self.expected.replace(Some(Expected { scene_file: level.scene_file(), records }));
        self.language.replace(TranslationServer::singleton().get_locale());
        self.edits.take();
        self.overlap_counts.replace(OverlapCounts::read(&level.root));
        self.jobs.replace(JobNotes::at_checkpoint(level));
        self.has_compared.set(false);
    }

    /// Takes in what has come of the checkpoint's jobs.
    pub fn note_jobs(&self, level: &Level, settlement: &Settlement) {
        let mut jobs = self.jobs.borrow_mut();
        jobs.counted.append(settlement.at_checkpoint.clone());
        // Before any checkpoint, a respawn returns to the level's start.
        if level.checkpoints.active_id().is_none() {
            jobs.counted.append(settlement.at_start.clone());
        }
        jobs.leave_out(&settlement.left_out);

        // A job may end only after the respawn, whose misses have been sent already.
        if self.has_compared.get() && !settlement.left_out.is_empty() {
            self.add_misses(jobs.misses(level));
            self.send_misses(level);
        }
    }

    /// Compares the level with the record, and tells the editor what differs.
    pub fn compare(&self, level: &Level) {
        self.stuck.replace(Some(StuckPlayer::default()));

        // The record is taken out of its cell, since reading the level may run the game's code.
        let scene_file = level.scene_file();
        let taken = self.expected.borrow_mut().take_if(|record| record.scene_file == scene_file);
        let Some(mut expected) = taken else { return };
        let mut actual = self.read(level);

        // The record was made before the checkpoint's jobs had freed, added or moved these.
        let changed_by_jobs = self.jobs.borrow().changed_nodes();
        record::remove(&mut expected.records, &changed_by_jobs);
        record::remove(&mut actual, &changed_by_jobs);

        let counted = self.jobs.borrow().counted.clone();
        let misses = differences::find(&expected.records, &actual, &|record, property| {
            self.is_explained(level, &counted, record, property)
        });
        // A newer record, made meanwhile, stays.
        self.expected.borrow_mut().get_or_insert(expected);

        self.misses.replace(misses);
        self.add_misses(self.jobs.borrow().misses(level));
        self.add_misses(self.lives.borrow_mut().respawned());
        self.has_compared.set(true);
        self.send_misses(level);
    }

    /// A death has kept the world, so nothing is meant to be as at the checkpoint. But it may have kept
    /// a variable that stops the player.
    pub fn watch_player_only(&self, level: &Level) {
        self.stuck.replace(Some(StuckPlayer::default()));
        self.misses.take();
        self.send_misses(level);
    }

    /// Adds the misses that show only once the physics engine has signalled the restore's moves.
    pub fn compare_overlap_counts(&self, level: &Level) {
        let drifts = self.overlap_counts.borrow().drifts(&level.root);
        if drifts.is_empty() {
            return;
        }
        for Drift { holder, variable, expected, actual } in drifts {
            self.add_misses([miss::new(&holder, &variable.to_string(), expected, actual)]);
        }
        self.send_misses(level);
    }

    /// A player is dying, or the level is ending. The game may have taken a life.
    pub fn look_for_lives(&self, level: &Level) {
        with_taken(&self.lives, |lives| lives.note_fallen(&level.root));
    }

    /// The editor has changed a property of the node at `path`, which then stays so.
    pub fn note_edit(&self, path: &str, property: &str) {
        self.edits.borrow_mut().push(Edit { path: path.into(), property: property.into() });
    }

    /// A tick of play. A player who does not move is a miss, for as long as that lasts.
    pub fn follow_player(&self, level: &Level, delta: f64) {
        with_taken(&self.lives, |lives| lives.tick(&level.root, delta));

        let Some(player) = level.players.slot(0).and_then(|slot| slot.node()).in_tree() else {
            return;
        };
        let verdict = match self.stuck.borrow_mut().as_mut() {
            Some(stuck) => stuck.tick(&player, delta),
            None => return,
        };
        if verdict == Verdict::Moves {
            self.stuck.take();
        }

        let path = level.root.get_path_to(&player);
        let miss = miss::new(&path, STUCK, "it moves", "it is given input and stays where it is");
        let is_listed = self.misses.borrow().contains(&miss);
        match verdict {
            Verdict::Stuck if !is_listed => self.misses.borrow_mut().push(&miss),
            Verdict::Moves if is_listed => self.misses.borrow_mut().erase(&miss),
            _ => return,
        }
        self.send_misses(level);
    }

    /// Whether a property has a good reason to differ from the record. `counted` is what the
    /// checkpoint's jobs did after the record was made.
    fn is_explained(
        &self,
        level: &Level,
        counted: &Outcome,
        record: &Record,
        property: &str,
    ) -> bool {
        let Ok(node) = Gd::<Node>::try_from_instance_id(record.instance) else { return false };

        let is_edited = self
            .edits
            .borrow()
            .iter()
            .any(|edit| edit.path == record.path && edit.property == property);
        let is_translated = property == "text"
            && *self.language.borrow() != TranslationServer::singleton().get_locale();
        // Such a body shows a new place only after the next physics step.
        let is_on_its_way = record.id.is_some()
            && ["position", "rotation"].contains(&property)
            && node.get("sync_to_physics").booleanize();

        is_edited
            || is_translated
            || is_on_its_way
            || (!counted.is_empty() && level.explains(counted, &node, property))
    }

    fn read(&self, level: &Level) -> Vec<Record> {
        with_taken(&self.lists, |lists| record::read(level, lists))
    }

    /// Adds those of `more` that are not listed yet.
    fn add_misses(&self, more: impl IntoIterator<Item = VarDictionary>) {
        let mut misses = self.misses.borrow_mut();
        for miss in more {
            if !misses.contains(&miss) {
                misses.push(&miss);
            }
        }
    }

    fn send_misses(&self, level: &Level) {
        let misses = self.misses.borrow().clone();
        send("misses", &varray![level.scene_file().as_str(), &misses]);
    }
}

/// Runs `work` on a cell's value with no borrow held: to read a variable may run the game's code.
fn with_taken<T: Default, R>(cell: &RefCell<T>, work: impl FnOnce(&mut T) -> R) -> R {
    let mut value = cell.take();
    let result = work(&mut value);
    cell.replace(value);
    result
}
