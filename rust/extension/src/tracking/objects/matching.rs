//! Finding the object for each key in a snapshot: the one that was captured, the one that a
//! variable holds in its place, or a new one.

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

/// The object that was found for a key.
struct Found {
    object: Gd<RefCounted>,
    /// It is another than the one that was captured.
    is_new: bool,
}

/// A variable, or a place in a container.
pub struct Slot<'a> {
    /// What it holds now.
    pub current: Variant,
    /// Gives the class that it is declared with, or nothing.
    pub declared: &'a dyn Fn() -> String,
    /// Its holder was made in place of the one that was captured.
    pub is_of_new_holder: bool,
    /// The ids by which objects refer to nodes.
    pub nodes: &'a dyn NodeIds,
}

impl<'a> Slot<'a> {
    /// A place in the container that this slot holds.
    fn inner(&self, current: Option<Variant>, declared: &'a dyn Fn() -> String) -> Self {
        Self {
            current: current.unwrap_or_default(),
            declared,
            is_of_new_holder: self.is_of_new_holder,
            nodes: self.nodes,
        }
    }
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

    /// Like [`Matcher::match_value`], for one key whose object is in use or can be loaded.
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

    /// Matches the keys in the variables of each match from the index `first` on, and returns all
    /// of those matches. It is a loop, and no recursion, since a linked list of objects may be of
    /// any length.
    fn match_variables_from(&mut self, first: usize, nodes: &dyn NodeIds) -> Vec<Matched> {
        let mut next = first;
        while let Some(Matched { object, record, is_new }) = self.matched.get(next).cloned() {
            next += 1;
            let Some(class) = self.objects.classes.of(&object) else { continue };
            for variable in &class.variables {
                if let Some(value) = record.value(&variable.name)
                    && value.holds_objects()
                {
                    let slot = Slot {
                        current: object.get(&variable.property),
                        declared: &|| declared_class(&object, &variable.property),
                        is_of_new_holder: is_new,
                        nodes,
                    };
                    self.match_keys_in(value, &slot);
                }
            }
        }
        self.matched.get(first..).unwrap_or_default().to_vec()
    }

    /// Matches the keys in `value` itself, and not yet those in the variables of their objects.
    fn match_keys_in(&mut self, value: &Value, slot: &Slot) {
        match value {
            Value::Object(object) => match &**object {
                Described::Instance(key) => self.match_key(key, slot),
                Described::Typed(typed) => self.match_keys_in(&typed.contents, slot),
                Described::Outdated(outdated) => self.match_keys_in(&outdated.saved, slot),
                _ => {}
            },
            Value::Array(None, items) => self.match_keys_in_array(items, slot),
            Value::Dictionary(None, None, pairs) => self.match_keys_in_dictionary(pairs, slot),
            _ => {}
        }
    }

    fn match_keys_in_array(&mut self, items: &[Value], slot: &Slot) {
        let objects = self.objects;
        let old = slot.current.try_to::<AnyArray>().ok();
        for (index, item) in items.iter().enumerate() {
            let current = old.as_ref().and_then(|old| old.get(index));
            self.match_keys_in(item, &slot.inner(current, &|| item_class(&slot.current, objects)));
        }
    }

    fn match_keys_in_dictionary(&mut self, pairs: &[(Value, Value)], slot: &Slot) {
        let objects = self.objects;
        let old = slot.current.try_to::<AnyDictionary>().ok();
        for (key, item) in pairs {
            // Only under a plain key can the item that stands there now be looked up.
            let mut current = None;
            if key.holds_objects() {
                self.match_keys_in(key, &slot.inner(None, &String::new));
            } else if let Some(old) = &old {
                current = old.get(&plain::to_variant(key));
            }
            self.match_keys_in(item, &slot.inner(current, &|| item_class(&slot.current, objects)));
        }
    }

    /// Finds the object for `key`, and lists it to be set unless it is to stay as it is.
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

        let Some(Found { object, is_new }) = self.find_object(key, record, slot) else { return };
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

        // The record of an untouched object serves only to make it again.
        let stays_as_it_is = is_in_use && untouched.contains(key) && !recorded.contains(key);
        if !stays_as_it_is {
            let record = self.comparer(slot).resolve_record(key, &object, record);
            self.matched.push(Matched { object, record, is_new });
        }
    }

    /// The object for `key`: the one that was captured, the resource at that path, the one that
    /// `slot` holds in its place, or a new one.
    fn find_object(&self, key: &Id, record: &ObjectState, slot: &Slot) -> Option<Found> {
        let Objects { keys, classes, .. } = self.objects;

        // An object may have several keys, and two that have records must not both be written to
        // it.
        if let Some(known) = keys.get(key)
            && (!self.has_record(key) || !self.taken.contains(&known.object.instance_id()))
        {
            // What a new holder has made for itself has its connections, and the old object has
            // not.
            if slot.is_of_new_holder
                && (known.is_left_behind || known.is_unused)
                && !resources::is_path(key)
                && let Some(own) = self.stand_in(key, slot, record)
            {
                return Some(Found { object: own, is_new: true });
            }
            // No level may have read a script's static variables yet, and they are about to be set.
            if key.ends_with(STATICS) {
                self.comparer(slot).note_first_of(&known.object);
            }
            return Some(Found { object: known.object, is_new: false });
        }

        if resources::is_path(key)
            && let Some(loaded) = load_resource(key)
        {
            self.comparer(slot).note_first_of(&loaded);
            // An update of the game may have given the resource another script.
            if !classes.is_of(&loaded, &record.class) {
                return None;
            }
            return Some(Found { object: loaded, is_new: true });
        }

        let object = match self.stand_in(key, slot, record) {
            Some(held) => held,
            None => classes.make(&record.class, &(slot.declared)())?,
        };
        Some(Found { object, is_new: true })
    }

    /// After a reload or a relaunch, what a variable holds is the same object, unless it is
    /// another's.
    fn stand_in(&self, key: &str, slot: &Slot, record: &ObjectState) -> Option<Gd<RefCounted>> {
        let held = self.held_in(slot, record)?;
        if self.belongs_to_another_key(&held, key) {
            return None;
        }
        self.comparer(slot).note_first_of(&held);
        Some(held)
    }

    /// Whether `object` stands for something else than `key`.
    fn belongs_to_another_key(&self, object: &Gd<RefCounted>, key: &str) -> bool {
        if self.taken.contains(&object.instance_id()) {
            return true;
        }
        if self.objects.keys.existing_key(object).is_some_and(|own| self.has_record(&own)) {
            return true;
        }
        // A resource goes by its path, except that a save of format 2 made keys up for embedded
        // ones.
        match resources::path_of(object) {
            Some(path) => is_file_key(&path) || !is_from_format_2(key),
            None => false,
        }
    }

    fn comparer<'b>(&'b self, slot: &Slot<'b>) -> Comparer<'b> {
        Comparer { objects: self.objects, nodes: slot.nodes }
    }

    /// The object that `slot` holds now, if it is of the class of `record`.
    fn held_in(&self, slot: &Slot, record: &ObjectState) -> Option<Gd<RefCounted>> {
        let held = slot.current.try_to::<Gd<RefCounted>>().ok()?;
        self.objects.classes.is_of(&held, &record.class).then_some(held)
    }

    /// Whether the snapshot has `key`, and not merely the level's start.
    fn has_record(&self, key: &str) -> bool {
        self.wanted.recorded.contains(key) || self.wanted.untouched.contains(key)
    }
}

/// The class that the items of `container` are declared with, or nothing.
fn item_class(container: &Variant, objects: &Objects) -> String {
    Types::of(container, &objects.classes).items.unwrap_or_default().to_string()
}
