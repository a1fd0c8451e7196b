//! Finding the object for each key in a snapshot: the one that was captured, the one that a variable
//! holds in its place, or a new one.

use std::sync::Arc;

use checkpoints_core::value::Object as Described;
use checkpoints_core::world::{ObjectState, WantedObjects, is_file_key};
use checkpoints_core::{Id, Value};
use godot::builtin::{AnyArray, AnyDictionary};
use godot::prelude::*;
use rustc_hash::FxHashSet;

use super::containers::Types;
use super::keys::is_from_format_2;
use super::resources;
use super::store::{NodeIds, Objects, STATICS};
use super::updates::Comparer;
use crate::engine::files::load_resource;
use crate::engine::plain;
use crate::engine::script::declared_class;

/// Matches keys during one restore. Each is matched once.
pub struct Matcher<'a> {
    objects: &'a Objects,
    wanted: &'a WantedObjects,
    seen_keys: FxHashSet<Id>,
    /// The objects that a key has taken.
    taken: FxHashSet<InstanceId>,
    /// In the order in which they were found, so each comes after one that holds it.
    matched: Vec<Matched>,
}

/// An object that is to be set.
#[derive(Clone)]
pub struct Matched {
    pub object: Gd<RefCounted>,
    pub record: Arc<ObjectState>,
    /// It stands in for the one that was captured.
    pub is_new: bool,
}

/// A variable, or a place in a container.
pub struct Slot<'a> {
    pub current: Variant,
    /// Gives the class that it is declared with, or nothing.
    pub declared: &'a dyn Fn() -> String,
    pub is_of_new_holder: bool,
    /// The ids by which objects refer to nodes.
    pub nodes: &'a dyn NodeIds,
}

impl<'a> Matcher<'a> {
    pub fn new(objects: &'a Objects, wanted: &'a WantedObjects) -> Self {
        Self {
            objects,
            wanted,
            seen_keys: FxHashSet::default(),
            taken: FxHashSet::default(),
            matched: Vec::new(),
        }
    }

    pub fn matched_so_far(&self) -> Vec<Matched> {
        self.matched.clone()
    }

    /// Matches the keys in `value` and all that they lead to. Returns the objects that were not
    /// matched before, and are to be set.
    pub fn match_value(&mut self, value: &Value, slot: &Slot) -> Vec<Matched> {
        let first = self.matched.len();
        self.match_keys_in(value, slot);
        self.match_variables_from(first, slot.nodes)
    }

    /// The same for one key, if its object is in use or can be loaded.
    pub fn match_existing(&mut self, key: &Id, nodes: &dyn NodeIds) -> Vec<Matched> {
        let exists = match self.objects.keys.get(key) {
            // Whatever is to hold one that is unused may have made its own.
            Some(known) => resources::is_path(key) || !(known.is_left_behind || known.is_unused),
            None => resources::is_path(key),
        };
        if !exists {
            return Vec::new();
        }
        let slot = Slot {
            current: Variant::nil(),
            declared: &String::new,
            is_of_new_holder: false,
            nodes,
        };
        self.match_value(&Described::Instance(key.clone()).into(), &slot)
    }

    /// A loop, and no recursion, since a linked list of objects may be of any length.
    fn match_variables_from(&mut self, first: usize, nodes: &dyn NodeIds) -> Vec<Matched> {
        let mut next = first;
        while let Some(Matched { object, record, is_new }) = self.matched.get(next).cloned() {
            next += 1;
            let Some(class) = self.objects.classes.of(&object) else { continue };
            for variable in &class.variables {
                if let Some(value) = record.value(&variable.name)
                    && value.holds_objects()
                {
                    let declared = || declared_class(&object, &variable.property);
                    let current = object.get(&variable.property);
                    self.match_keys_in(
                        value,
                        &Slot { current, declared: &declared, is_of_new_holder: is_new, nodes },
                    );
                }
            }
        }
        self.matched.get(first..).unwrap_or_default().to_vec()
    }

    fn match_keys_in(&mut self, value: &Value, slot: &Slot) {
        let objects = self.objects;
        let item_class =
            || Types::of(&slot.current, &objects.classes).items.unwrap_or_default().to_string();
        let item_slot = |current: Option<Variant>| Slot {
            current: current.unwrap_or_default(),
            declared: &item_class,
            is_of_new_holder: slot.is_of_new_holder,
            nodes: slot.nodes,
        };

        match value {
            Value::Object(object) => match &**object {
                Described::Instance(key) => self.match_key(key, slot),
                Described::Typed(typed) => self.match_keys_in(&typed.contents, slot),
                Described::Outdated(outdated) => self.match_keys_in(&outdated.saved, slot),
                _ => {}
            },
            Value::Array(None, items) => {
                let old = slot.current.try_to::<AnyArray>().ok();
                for (index, item) in items.iter().enumerate() {
                    self.match_keys_in(
                        item,
                        &item_slot(old.as_ref().and_then(|old| old.get(index))),
                    );
                }
            }
            Value::Dictionary(None, None, pairs) => {
                let old = slot.current.try_to::<AnyDictionary>().ok();
                for (key, item) in pairs {
                    let mut current = None;
                    if key.holds_objects() {
                        self.match_keys_in(
                            key,
                            &Slot { declared: &String::new, ..item_slot(None) },
                        );
                    } else if let Some(old) = &old {
                        current = old.get(&plain::to_variant(key));
                    }
                    self.match_keys_in(item, &item_slot(current));
                }
            }
            _ => {}
        }
    }

    fn match_key(&mut self, key: &Id, slot: &Slot) {
        if self.seen_keys.contains(key) {
            return;
        }
        let WantedObjects { recorded, untouched, start } = self.wanted;
        let Some(record) = recorded.get(key).or(untouched.get(key)).or(start.get(key)) else {
            return;
        };
        let keys = &self.objects.keys;

        // A room's copy of what a global holds must not be written over that.
        if record.may_be_copy
            && let Some(held) = self.held_in(slot, record)
            && keys.existing_key(&held).is_some_and(|own| own != *key && self.has_record(&own))
        {
            keys.add_alias(key, &held);
            return;
        }

        let Some((object, is_new)) = self.find_object(key, record, slot) else { return };
        self.seen_keys.insert(key.clone());
        let own_key = keys.existing_key(&object);
        let is_in_use = !is_new
            && own_key.as_ref() == Some(key)
            && keys.get(key).is_some_and(|known| !known.is_left_behind);
        if !self.has_record(key) && own_key.is_some_and(|own| self.has_record(&own)) {
            // This is the key that it had at the level's start, before a save gave it another.
            return;
        }

        keys.bind(key, &object);
        self.taken.insert(object.instance_id());
        if !(is_in_use && untouched.contains(key) && !recorded.contains(key)) {
            let record = self.comparer(slot).resolve_record(key, &object, record);
            self.matched.push(Matched { object, record, is_new });
        }
    }

    /// The object for `key`, and whether that is another than was captured.
    fn find_object(
        &self,
        key: &Id,
        record: &ObjectState,
        slot: &Slot,
    ) -> Option<(Gd<RefCounted>, bool)> {
        let Objects { keys, classes, .. } = self.objects;
        if let Some(known) = keys.get(key)
            && (!self.has_record(key) || !self.taken.contains(&known.object.instance_id()))
        {
            // What a new holder has made for itself has its connections, and the old object has not.
            if slot.is_of_new_holder
                && (known.is_left_behind || known.is_unused)
                && !resources::is_path(key)
                && let Some(own) = self.stand_in(key, slot, record)
            {
                return Some((own, true));
            }
            if key.ends_with(STATICS) {
                self.comparer(slot).note_first_of(&known.object);
            }
            return Some((known.object, false));
        }

        if resources::is_path(key)
            && let Some(loaded) = load_resource(key)
        {
            self.comparer(slot).note_first_of(&loaded);
            return classes.is_of(&loaded, &record.class).then_some((loaded, true));
        }
        let object = self
            .stand_in(key, slot, record)
            .or_else(|| classes.make(&record.class, &(slot.declared)()))?;
        Some((object, true))
    }

    /// After a reload or a relaunch, what a variable holds is the same object, unless it is another's.
    fn stand_in(&self, key: &str, slot: &Slot, record: &ObjectState) -> Option<Gd<RefCounted>> {
        let held = self.held_in(slot, record)?;
        let is_anothers = self.taken.contains(&held.instance_id())
            || self.objects.keys.existing_key(&held).is_some_and(|key| self.has_record(&key))
            || resources::path_of(&held)
                .is_some_and(|path| is_file_key(&path) || !is_from_format_2(key));
        if is_anothers {
            return None;
        }
        self.comparer(slot).note_first_of(&held);
        Some(held)
    }

    fn comparer<'b>(&'b self, slot: &Slot<'b>) -> Comparer<'b> {
        Comparer { objects: self.objects, nodes: slot.nodes }
    }

    fn held_in(&self, slot: &Slot, record: &ObjectState) -> Option<Gd<RefCounted>> {
        let held = slot.current.try_to::<Gd<RefCounted>>().ok()?;
        self.objects.classes.is_of(&held, &record.class).then_some(held)
    }

    fn has_record(&self, key: &str) -> bool {
        self.wanted.recorded.contains(key) || self.wanted.untouched.contains(key)
    }
}
