//! Setting objects back, and the variables that hold them.
//!
//! First each key is matched to an object. Then the objects are given their values, those that are
//! held before those that hold them, so that a setter finds its argument whole.

use std::cell::RefCell;
use std::sync::Arc;

use checkpoints_core::Value;
use checkpoints_core::world::{ObjectState, WantedObjects};
use godot::global::is_same;
use godot::prelude::*;

use super::build::{Builder, Holder};
use super::containers::{self, Types};
use super::matching::{Matched, Matcher, Slot};
use super::read::Reader;
use super::store::{NodeIds, Objects};
use crate::engine::script::declared_class;

/// Sets objects during one restore.
pub struct ObjectWriter<'a> {
    objects: &'a Objects,
    wanted: &'a WantedObjects,
    matcher: RefCell<Matcher<'a>>,
    /// The variables of objects that could not be set whole, each as `Class.variable`.
    incomplete: RefCell<Vec<String>>,
}

/// A variable of a node or of an object.
pub trait Variable {
    /// What it holds, unless its holder was freed.
    fn get(&self) -> Option<Variant>;
    /// Sets it, which may run a setter.
    fn set(&self, value: &Variant);
    /// The class that it is declared with, or empty.
    fn declared_class(&self) -> String;
}

/// How setting a variable went.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Written {
    /// It needed no change, or refers to a node that is gone.
    Unchanged,
    /// It was set.
    Whole,
    /// Something in it could not be made again.
    Incomplete,
}

struct ObjectVariable<'a> {
    object: &'a Gd<RefCounted>,
    name: &'a StringName,
}

impl<'a> ObjectWriter<'a> {
    /// A writer that gives objects the values in `wanted`.
    pub fn new(objects: &'a Objects, wanted: &'a WantedObjects) -> Self {
        let matcher = RefCell::new(Matcher::new(objects, wanted));
        Self { objects, wanted, matcher, incomplete: RefCell::default() }
    }

    /// Sets every recorded object that exists, whatever holds it. It may be repeated.
    pub fn write_recorded(&self, nodes: &dyn NodeIds) {
        // All are set again, so only what fails this time is worth a warning.
        self.incomplete.take();

        let mut matched = self.matcher.borrow().matched_so_far();
        for key in self.wanted.recorded.keys() {
            matched.extend(self.matcher.borrow_mut().match_existing(key, nodes));
        }
        self.fill_all(&matched, nodes);
    }

    /// Sets the objects of the level's start that exist, whatever holds them.
    pub fn write_start(&self, nodes: &dyn NodeIds) {
        for key in self.wanted.start.keys() {
            let matched = self.matcher.borrow_mut().match_existing(key, nodes);
            self.fill_all(&matched, nodes);
        }
    }

    /// Makes `variable` hold `value`, and sets the objects in that.
    pub fn write(&self, variable: &dyn Variable, value: &Value, holder: Holder) -> Written {
        let Some(current) = variable.get() else { return Written::Unchanged };
        let slot = Slot {
            current,
            declared: &|| variable.declared_class(),
            is_of_new_holder: holder.is_new,
            nodes: holder.nodes_of_objects,
        };
        let matched = self.matcher.borrow_mut().match_value(value, &slot);
        self.fill_all(&matched, holder.nodes_of_objects);
        self.assign(variable, value, holder)
    }

    /// The variables of objects that could not be set whole, each as `Class.variable`.
    pub fn take_incomplete(&self) -> Vec<String> {
        self.incomplete.take()
    }

    /// Sets the variables of each match. The last goes first, since it may be held by an earlier
    /// one.
    fn fill_all(&self, matched: &[Matched], nodes: &dyn NodeIds) {
        for Matched { object, record, is_new } in matched.iter().rev() {
            let holder = Holder { nodes, nodes_of_objects: nodes, is_new: *is_new };
            // Twice, because a setter may depend on a later value, as `hp` does on `max_hp`.
            if self.fill(object, record, holder) {
                self.fill(object, record, holder);
            }
        }
    }

    /// Sets the variables of one object, and tells whether any was set.
    fn fill(&self, object: &Gd<RefCounted>, record: &Arc<ObjectState>, holder: Holder) -> bool {
        let Some(class) = self.objects.classes.of(object) else { return false };
        let mut has_changed = false;
        for own in &class.variables {
            let Some(value) = record.value(&own.name) else { continue };
            let written =
                self.assign(&ObjectVariable { object, name: &own.property }, value, holder);
            if written == Written::Incomplete {
                self.incomplete.borrow_mut().push(format!("{}.{}", class.name, own.name));
            }
            has_changed |= written != Written::Unchanged;
        }
        has_changed
    }

    /// Makes `variable` hold `value`, whose keys must have been matched.
    fn assign(&self, variable: &dyn Variable, value: &Value, holder: Holder) -> Written {
        let Some(current) = variable.get() else { return Written::Unchanged };
        let reader = Reader::new(self.objects, holder.nodes);
        let before = reader.read(&current).ok();
        if before.as_ref() == Some(value) {
            return Written::Unchanged;
        }

        // What is built may be what the variable holds after all, as when an item had to be left
        // out. Its setter is not run for that.
        let mut builder = Builder { objects: self.objects, holder, is_incomplete: false };
        let mut written = Written::Unchanged;
        if let Some(new) = builder.build(value, &current)
            && !is_same(&new, &current)
            && (before.is_none() || reader.read(&new).ok() != before)
        {
            variable.set(&new);
            if value.holds_objects() || before.is_some_and(|before| before.holds_objects()) {
                self.keep_container(variable, &current, &new);
            }
            written = Written::Whole;
        }
        if builder.is_incomplete { Written::Incomplete } else { written }
    }

    /// Others may share the `old` array or dictionary, so that gets the new items. A setter cannot
    /// be given it at first, since one that clears its own would clear its argument.
    fn keep_container(&self, variable: &dyn Variable, old: &Variant, new: &Variant) {
        let classes = &self.objects.classes;
        if matches!(old.get_type(), VariantType::ARRAY | VariantType::DICTIONARY)
            && old.get_type() == new.get_type()
            && Types::of(old, classes) == Types::of(new, classes)
            // A setter that has made a copy, or refused the value, is left to its choice.
            && variable.get().is_some_and(|now| is_same(&now, new))
            && containers::refill(old, new)
        {
            variable.set(old);
        }
    }
}

impl Variable for ObjectVariable<'_> {
    fn get(&self) -> Option<Variant> {
        Some(self.object.get(self.name))
    }

    fn set(&self, value: &Variant) {
        self.object.clone().set(self.name, value);
    }

    fn declared_class(&self) -> String {
        declared_class(self.object, self.name)
    }
}
