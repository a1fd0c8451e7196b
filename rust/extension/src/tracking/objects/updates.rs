//! Comparing values with their first values, and the reverse: laying an outdated value over a new
//! first one.

use std::rc::Rc;
use std::sync::Arc;

use checkpoints_core::value::{Changed, Object as Described, Outdated};
use checkpoints_core::world::{Marks, ObjectState, ObjectTable};
use checkpoints_core::{Id, Value};
use godot::classes::ResourceLoader;
use godot::classes::resource_loader::CacheMode;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::read::Reader;
use super::resources::is_path;
use super::store::{NodeIds, Objects};
use crate::engine::files::holding_file;

/// Compares values with their first values, for the objects of one store.
#[derive(Clone, Copy)]
pub struct Comparer<'a> {
    pub objects: &'a Objects,
    pub nodes: &'a dyn NodeIds,
}

impl Comparer<'_> {
    /// What play has changed of the value `name`, if anything.
    #[inline]
    pub fn changed(&self, name: &str, first: Option<&Value>, now: &Value) -> Option<Changed> {
        match first {
            Some(first) if first == now => None,
            Some(first) if first.holds_instances() => {
                Changed::between(name, Some(&self.with_current_keys(first)), now)
            }
            _ => Changed::between(name, first, now),
        }
    }

    /// Gives each record of a capture its marks.
    pub fn mark(&self, table: &mut ObjectTable) {
        for (key, state) in table.iter_mut() {
            let Some(known) = self.objects.keys.get(key) else { continue };
            let Some(first) = self.first_of(key, &known.object) else {
                // Play has had it first. What an embedded resource holds at a later level's start
                // is no first value, so it is noted as having none.
                if key.contains("::") {
                    self.objects.first.note(&known.object.upcast(), Vec::new());
                }
                continue;
            };

            let mut marks = Vec::new();
            for (name, value) in &state.variables {
                if let Some(changed) = self.changed(name, first.value(name), value) {
                    marks.push((name.clone(), changed));
                }
            }
            state.marks = Marks::only(marks);
        }
    }

    /// Takes the records of `table` as first values, for those of its objects that have none.
    pub fn note_first(&self, table: &ObjectTable) {
        for (key, state) in table.iter() {
            if let Some(known) = self.objects.keys.get(key)
                && self.objects.first.of(known.object.instance_id()).is_none()
            {
                self.objects.first.note(&known.object.upcast(), state.variables.clone());
            }
        }
    }

    /// Takes how `object` stands now as its first values, if it has none.
    pub(super) fn note_first_of(&self, object: &Gd<RefCounted>) {
        if self.objects.first.of(object.instance_id()).is_none()
            && let Some(state) =
                Reader::new(self.objects, self.nodes).at_start().read_object(object, &|_, _, _| {})
        {
            self.objects.first.note(&object.clone().upcast(), state.variables);
        }
    }

    /// The value to set, now that the game's files give `first`.
    pub fn resolve(&self, outdated: &Outdated, first: Option<&Value>) -> Value {
        // Play may have dropped an object since it was a first value.
        let mut keys = Vec::new();
        if let Some(first) = first {
            first.collect_keys(&mut keys);
        }
        let is_whole = keys.iter().all(|key| is_path(key) || self.objects.keys.get(key).is_some());
        outdated.resolve(if is_whole { first } else { None })
    }

    /// The record to set on `object`, in which nothing is outdated.
    pub(super) fn resolve_record(
        &self,
        key: &Id,
        object: &Gd<RefCounted>,
        record: &Arc<ObjectState>,
    ) -> Arc<ObjectState> {
        if record.variables.iter().all(|(_, value)| value.outdated().is_none()) {
            return record.clone();
        }

        let first = self.first_of(key, object).unwrap_or_default();
        let mut resolved = ObjectState::clone(record);
        for (name, value) in &mut resolved.variables {
            if let Some(outdated) = value.outdated() {
                *value = self.resolve(outdated, first.value(name));
            }
        }

        // The variables that the update has added are set back too.
        for (name, value) in &first.variables {
            if record.value(name).is_none() && !value.holds_objects() {
                resolved.variables.push((name.clone(), value.clone()));
            }
        }
        Arc::new(resolved)
    }

    /// The first values of an object. Those of a resource file, and of what is embedded in one, are
    /// read from the disk.
    fn first_of(&self, key: &Id, object: &Gd<RefCounted>) -> Option<Rc<ObjectState>> {
        let file = holding_file(key);
        if !file.ends_with(".tres") && !file.ends_with(".res") {
            return self.objects.first.of(object.instance_id());
        }

        let first = &self.objects.first;
        if !first.is_wanted.get() {
            return None;
        }
        if !first.by_file.borrow().contains_key(file) {
            let records = self.read_afresh(file).unwrap_or_default();
            first.by_file.borrow_mut().insert(file.into(), records);
        }
        first.by_file.borrow().get(file)?.get(key).cloned()
    }

    /// Any script can load a resource file and change it before a tracked variable holds it. So
    /// only the disk can tell its first values.
    fn read_afresh(&self, file: &str) -> Option<FxHashMap<Id, Rc<ObjectState>>> {
        let mut loader = ResourceLoader::singleton();
        if !is_path(file) || !loader.exists(file) {
            return None;
        }
        let copy = loader.load_ex(file).cache_mode(CacheMode::IGNORE).done()?;

        // The copy must not take the keys of the objects in play.
        let apart = Objects::default();
        apart.keys.bind(&file.into(), &copy.upcast());
        let table = Reader::new(&apart, self.nodes).read_table(vec![file.into()], &|_, _, _| {});

        let mut records = FxHashMap::default();
        // Another file that the copy refers to is the one in play, and may have been changed.
        for (key, state) in table.iter().filter(|(key, _)| holding_file(key) == file) {
            let mut state = ObjectState::clone(state);
            state.variables.retain(|(_, value)| !holds_own_copy(value));
            records.insert(key.clone(), Rc::new(state));
        }
        Some(records)
    }

    /// `value`, with the keys that its objects are read as now. A load gives objects the keys of
    /// its save.
    fn with_current_keys(&self, value: &Value) -> Value {
        let keys = &self.objects.keys;
        let mut value = value.clone();
        value.for_each_object_mut(&mut |object| {
            if let Described::Instance(key) = object
                && let Some(known) = keys.get(key)
                && let Some(current) = keys.existing_key(&known.object)
            {
                *key = current;
            }
        });
        value
    }
}

/// Whether `value` holds something that only the copy of a file has.
fn holds_own_copy(value: &Value) -> bool {
    let mut found = false;
    value.for_each_object(&mut |object| match object {
        Described::InMemory(_) => found = true,
        Described::Instance(key) => found |= !is_path(key),
        _ => {}
    });
    found
}
