//! The first values of objects, autoloads and players: those that the game's files gave them.
//!
//! Unlike a level's start, they are noted once for each instance, before any save is laid over it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use checkpoints_core::world::ObjectState;
use checkpoints_core::{Id, Value};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::launch::LaunchValues;

/// The first values that are known.
#[derive(Default)]
pub struct FirstValues {
    pub launch: LaunchValues,
    by_instance: RefCell<FxHashMap<InstanceId, Rc<ObjectState>>>,
    /// For each resource file that was read afresh, its own values and those of what is embedded in
    /// it.
    pub(super) by_file: RefCell<FxHashMap<Id, FxHashMap<Id, Rc<ObjectState>>>>,
    /// Whether the game has anything to do with saves. Until then no file is read afresh.
    pub(super) is_wanted: Cell<bool>,
}

impl FirstValues {
    /// Has resource files compared with how they are on the disk, from now on.
    pub fn compare_with_files(&self) {
        self.is_wanted.set(true);
    }

    /// The first values of a node or an object.
    #[inline]
    pub fn of(&self, instance: InstanceId) -> Option<Rc<ObjectState>> {
        self.by_instance.borrow().get(&instance).cloned()
    }

    /// Takes `values` as first values of `object`, as far as it has none yet.
    pub fn note(&self, object: &Gd<Object>, mut values: Vec<(Id, Value)>) {
        let mut first = ObjectState::clone(&self.of(object.instance_id()).unwrap_or_default());
        values.retain(|(name, _)| first.value(name).is_none());
        self.launch.correct(object, &mut values);
        first.variables.extend(values);
        self.by_instance.borrow_mut().insert(object.instance_id(), Rc::new(first));
    }

    pub(super) fn forget_freed(&self) {
        self.by_instance.borrow_mut().retain(|instance, _| instance.lookup_validity());
    }
}
