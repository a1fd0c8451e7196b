//! Marking the values that play never changed as [`Outdated`], so that they follow the game's new files.
//!
//! Objects make this more than a look at the marks. A variable that still holds the object that it started
//! with can take whatever the new files put there, unless that would lose something:
//!
//! - A *needed* object was changed, is held by something that play has changed, or holds a needed object.
//!   Its holder keeps it.
//! - A *displaced* object cannot be matched with one that the new files make: play has moved it, or it is
//!   needed and lies in an array. It keeps all its values, unless it can be loaded by its path.

use std::collections::{HashMap, HashSet};
use std::mem::{replace, take};
use std::sync::Arc;

use crate::save::Save;
use crate::value::{Changed, Object, Outdated};
use crate::world::marks::{VISIBLE, by_key};
use crate::world::{Snapshot, is_file_key};
use crate::{Id, Value};

/// Who holds which object, over all snapshots of a save. Resource files are left out: they are kept
/// and loaded by their paths, whoever holds them.
#[derive(Default)]
struct Objects {
    /// For each object, the objects that it holds.
    held: HashMap<Id, Vec<Id>>,
    /// For each object, the objects that hold it.
    holders: HashMap<Id, Vec<Id>>,
    /// The objects of each array that play has not changed.
    arrays: Vec<Vec<Id>>,
    /// The objects that their holders must keep.
    needed: HashSet<Id>,
    /// The objects that cannot be matched with one that the new files make.
    displaced: HashSet<Id>,
}

/// Makes all that play never changed follow the game's files.
pub fn follow_new_values(save: &mut Save) {
    let objects = Objects::of(save);
    save.for_each_snapshot_mut(|snapshot| objects.outdate_values(snapshot));
    save.for_each_room_snapshot_mut(outdate_places);

    for level in save.levels.values_mut().map(Arc::make_mut) {
        if let Some(on_entry) = &mut level.progress.worlds.globals_on_entry {
            mark_as_on_entry(Arc::make_mut(on_entry));
        }
    }
}

/// Marks the outdated values of the nodes in `snapshot` as those with which play began.
fn mark_as_on_entry(snapshot: &mut Snapshot) {
    for state in &mut snapshot.nodes {
        for value in state.values.iter_mut().flatten() {
            if let Value::Object(object) = value
                && let Object::Outdated(outdated) = &mut **object
            {
                outdated.on_entry = true;
            }
        }
    }
}

/// Drops each pose and visibility that play has not changed. A node whose state has none stands as
/// the level starts it.
fn outdate_places(snapshot: &mut Snapshot) {
    for state in &mut snapshot.nodes {
        // A node with a recorded parent was spawned or moved, so the level's files do not place it.
        if !state.marks.are_known() || state.parent().is_some() {
            continue;
        }
        if state.unmoved {
            state.pose = None;
            state.unmoved = false;
        }
        if state.marks.of(VISIBLE).is_none() {
            state.visible = None;
        }
    }
}

impl Objects {
    fn of(save: &Save) -> Self {
        let mut objects = Self::default();
        // The objects that play has put where they are, and those whose variables it has changed.
        let mut moved = Vec::new();
        let mut changed = Vec::new();
        for snapshot in save.snapshots() {
            objects.add(snapshot, &mut moved, &mut changed);
        }
        spread(&objects.holders, changed, &mut objects.needed);

        // A displaced object makes its holders needed, and a needed one displaces all in its array.
        // So this goes on until no further array is affected.
        loop {
            let displaced = spread(&objects.held, moved, &mut objects.displaced);
            spread(&objects.holders, displaced, &mut objects.needed);
            moved = objects.take_arrays_with_needed();
            if moved.is_empty() {
                return objects;
            }
        }
    }

    /// Removes the arrays that hold a needed object, and returns all their objects. An update may
    /// add items to an array, so nothing tells which of the new items a saved one is.
    fn take_arrays_with_needed(&mut self) -> Vec<Id> {
        let mut keys = Vec::new();
        for array in take(&mut self.arrays) {
            if self.is_any_needed(&array) {
                keys.extend(array);
            } else {
                self.arrays.push(array);
            }
        }
        keys
    }

    fn is_any_needed(&self, keys: &[Id]) -> bool {
        keys.iter().any(|key| self.needed.contains(key))
    }

    /// Notes who holds what in `snapshot`. Adds to `moved` the objects that play has put where they
    /// are, and to `changed` those whose variables it has changed.
    fn add(&mut self, snapshot: &Snapshot, moved: &mut Vec<Id>, changed: &mut Vec<Id>) {
        for state in &snapshot.nodes {
            for (name, value) in state.properties() {
                self.add_value(value.as_saved(), state.marks.of(name), moved);
            }
        }
        for (key, state) in snapshot.objects.iter() {
            for (name, value) in &state.variables {
                self.add_value(value.as_saved(), state.marks.of(name), moved);
                if !is_file_key(key) {
                    self.add_holder(key, value);
                }
            }
            if state.marks.has_any() && !is_file_key(key) {
                changed.push(key.clone());
            }
        }
    }

    /// Notes that the object `holder` holds the objects in `value`.
    fn add_holder(&mut self, holder: &Id, value: &Value) {
        for key in keys_in(value) {
            self.holders.entry(key.clone()).or_default().push(holder.clone());
            self.held.entry(holder.clone()).or_default().push(key);
        }
    }

    /// Adds to `moved` the objects in the `changed` parts of `value`, and notes its unchanged
    /// arrays.
    fn add_value(&mut self, value: &Value, changed: Option<&Changed>, moved: &mut Vec<Id>) {
        if !value.holds_instances() {
            return;
        }
        match (changed, value.entries()) {
            (None, Some(entries)) => {
                for (key, item) in entries {
                    // An object that is a key has no name by which the new files' object is found.
                    moved.extend(keys_in(key));
                    self.add_value(item, None, moved);
                }
            }
            (Some(Changed::Keys(keys)), Some(entries)) => {
                let keys = by_key(keys);
                for (key, item) in entries {
                    self.add_value(item, keys.get(key).copied(), moved);
                }
            }
            (Some(_), _) => moved.extend(keys_in(value)),
            // The new files put the matching object into the same variable.
            (None, None) if is_one_object(value) => {}
            (None, None) => self.arrays.push(keys_in(value)),
        }
    }

    /// Wraps the values of a snapshot's nodes and objects as [`Outdated`].
    fn outdate_values(&self, snapshot: &mut Snapshot) {
        for state in &mut snapshot.nodes {
            for (name, value) in state.names.iter().zip(&mut state.values) {
                if let Some(value) = value {
                    self.outdate(value, state.marks.of(name));
                }
            }
        }

        for (key, state) in snapshot.objects.iter_mut() {
            // Nothing in the new files gives a displaced object its values, unless it has a path.
            let can_be_loaded = key.starts_with("res://");
            if self.displaced.contains(key) && !can_be_loaded {
                continue;
            }
            for (name, value) in &mut state.variables {
                self.outdate(value, state.marks.of(name));
            }
        }
    }

    /// Wraps `value` as [`Outdated`], unless all of it is to stay as it was saved.
    fn outdate(&self, value: &mut Value, changed: Option<&Changed>) {
        // An earlier update has wrapped it, and it has not been loaded since.
        if value.outdated().is_some() {
            return;
        }

        // A part that holds a needed object is kept as if play had changed it.
        let mut changed = changed.cloned();
        if let Some(kept) = self.kept_parts(value) {
            match &mut changed {
                Some(changed) => changed.add(kept),
                None => changed = Some(kept),
            }
        }

        if changed != Some(Changed::Whole) {
            let saved = replace(value, Value::Nil);
            *value = Object::Outdated(Outdated { saved, changed, on_entry: false }).into();
        }
    }

    /// The parts of `value` that hold a needed object.
    fn kept_parts(&self, value: &Value) -> Option<Changed> {
        if !self.is_any_needed(&keys_in(value)) {
            return None;
        }
        let Some(entries) = value.entries() else { return Some(Changed::Whole) };
        let mut kept = Vec::new();
        for (key, item) in entries {
            // An object as a key may be another object in the next launch.
            if key.holds_objects() {
                return Some(Changed::Whole);
            }
            if let Some(parts) = self.kept_parts(item) {
                kept.push((key.clone(), parts));
            }
        }
        Some(Changed::Keys(kept))
    }
}

/// Adds `keys` to `found`, with all that `edges` lead to from them. Returns those that are new.
fn spread(edges: &HashMap<Id, Vec<Id>>, mut keys: Vec<Id>, found: &mut HashSet<Id>) -> Vec<Id> {
    let mut new = Vec::new();
    while let Some(key) = keys.pop() {
        if found.insert(key.clone()) {
            if let Some(next) = edges.get(&key) {
                keys.extend_from_slice(next);
            }
            new.push(key);
        }
    }
    new
}

/// The keys of the game's objects in `value`, other than resource files.
fn keys_in(value: &Value) -> Vec<Id> {
    let mut keys = Vec::new();
    value.collect_keys(&mut keys);
    keys.retain(|key| !is_file_key(key));
    keys
}

/// Whether `value` is one of the game's objects itself, and not a container of them.
fn is_one_object(value: &Value) -> bool {
    let Value::Object(object) = value else { return false };
    matches!(**object, Object::Instance(_))
}
