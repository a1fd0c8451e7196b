//! All that is in play in this process: managers, checkpoints, and the levels that they form.
//!
//! Nodes only say that they have come or gone. Which level they belong to is worked out when it is
//! first asked, by which time a whole scene has entered the tree.

mod casting;
mod clock;
pub mod parking;
pub mod unmanaged;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

pub use casting::{last_seat_of, manager_of, seat_of};
pub use clock::{Beat, in_callback};
use godot::prelude::*;

use crate::engine::message::Warnings;
use crate::engine::{Held, same, tree};
use crate::level::Level;
use crate::nodes::{Checkpoint, CheckpointManager};
use crate::player::SensedAreas;
use crate::tracking::Discovery;

#[derive(Default)]
struct Stage {
    /// In the order in which they entered the tree.
    managers: Vec<Gd<CheckpointManager>>,
    /// Whether a manager has come, gone or been pointed elsewhere.
    recast: bool,
    /// A level that has left the tree stays here until its root is freed, since it may come back.
    levels: Vec<Rc<Level>>,
    /// Ids rise with creation, so this is the order in which a scene lists them.
    checkpoints: BTreeMap<InstanceId, Gd<Checkpoint>>,
    /// Those that no level has been offered yet.
    new_checkpoints: Vec<Gd<Checkpoint>>,
    discovery: OnceCell<Rc<Discovery>>,
    warnings: Warnings,
    areas: SensedAreas,
}

thread_local! {
    static STAGE: RefCell<Stage> = RefCell::default();
}

/// The checkpoints, hazards and pickups that players sense.
pub fn sensed_areas() -> SensedAreas {
    clock::start();
    STAGE.with_borrow(|stage| stage.areas.clone())
}

/// A manager has entered the tree.
pub fn manager_entered(manager: Gd<CheckpointManager>) {
    clock::start();
    STAGE.with_borrow_mut(|stage| stage.managers.push(manager.clone()));
    discovery().scenes().note_root_overrides(&manager.upcast());
    recast();
}

/// A manager is leaving the tree.
pub fn manager_left(manager: &Gd<CheckpointManager>) {
    STAGE.with_borrow_mut(|stage| stage.managers.retain(|other| !same(other, manager)));
    recast();
}

/// Which level a manager belongs to may have changed.
pub fn recast() {
    STAGE.with_borrow_mut(|stage| stage.recast = true);
}

/// A checkpoint has entered the tree, or has a new id.
pub fn checkpoint_entered(checkpoint: Gd<Checkpoint>) {
    clock::start();
    STAGE.with_borrow_mut(|stage| {
        stage.checkpoints.insert(checkpoint.instance_id_unchecked(), checkpoint.clone());
        stage.new_checkpoints.push(checkpoint);
    });
}

/// A checkpoint is leaving the tree.
pub fn checkpoint_left(checkpoint: &Gd<Checkpoint>) {
    STAGE.with_borrow_mut(|stage| stage.checkpoints.remove(&checkpoint.instance_id_unchecked()));
}

/// Gives each manager and checkpoint that has none its level.
pub fn catch_up() {
    casting::seat_managers(false);
    let new = STAGE.with_borrow_mut(|stage| std::mem::take(&mut stage.new_checkpoints));
    for checkpoint in new.iter().filter_map(Held::in_tree) {
        if let Some(level) = level_at(&checkpoint) {
            level.adopt(&checkpoint);
        }
    }
}

/// Begins each level whose root is ready.
pub fn begin_levels() {
    casting::seat_managers(true);
    catch_up();
    levels().iter().for_each(Level::begin);
}

/// The levels that are in the tree.
pub fn levels() -> Vec<Rc<Level>> {
    STAGE.with_borrow(|stage| stage.levels.iter().filter(|it| !it.is_closed()).cloned().collect())
}

/// Where trackers and pickups announce themselves.
pub fn discovery() -> Rc<Discovery> {
    let new = || Discovery::new(warnings(), crate::level::listen_to_coin);
    STAGE.with_borrow(|stage| stage.discovery.get_or_init(new).clone())
}

/// The warnings that were printed.
pub fn warnings() -> Warnings {
    STAGE.with_borrow(|stage| stage.warnings.clone())
}

/// The innermost level that contains `node`.
pub fn level_at(node: &Gd<impl Inherits<Node>>) -> Option<Rc<Level>> {
    let levels = levels();
    tree::lineage(node).find_map(|step| levels.iter().find(|it| same(it.root(), &step)).cloned())
}

/// Writes what is unsaved and lets go of every engine object, which must not outlive the engine.
pub fn shut_down() {
    clock::stop();
    drop(STAGE.take());
    parking::clear();
    unmanaged::clear();
    crate::save::finish();
}

/// The level at `root`, which is made or reopened if need be.
fn level_for(root: &Gd<Node>) -> Rc<Level> {
    let known = STAGE.with_borrow(|it| it.levels.iter().find(|it| same(it.root(), root)).cloned());
    if let Some(level) = known.clone().filter(|level| !level.is_closed()) {
        return level;
    }
    let level = known.inspect(Level::reopen).unwrap_or_else(|| {
        let level = Level::new(root);
        STAGE.with_borrow_mut(|stage| stage.levels.push(level.clone()));
        level
    });
    STAGE.with_borrow_mut(|it| it.new_checkpoints = it.checkpoints.values().cloned().collect());
    level
}

/// Drops the levels for which `keep` does not hold.
fn retain_levels(keep: impl Fn(&Rc<Level>) -> bool) {
    let dropped: Vec<_> =
        STAGE.with_borrow_mut(|stage| stage.levels.extract_if(.., |level| !keep(level)).collect());
    drop(dropped);
}
