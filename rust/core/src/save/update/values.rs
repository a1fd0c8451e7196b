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
use std::mem::replace;

use crate::save::Save;
use crate::value::{Changed, Object, Outdated};
use crate::world::marks::{VISIBLE, by_key};
use crate::world::{NodeState, Snapshot, is_file_key};
use crate::{Id, Value};

/// Who holds which object, over all snapshots of a save. Resource files are left out: they are kept
/// and loaded by their paths, whoever holds them.
#[derive(Default)]
struct Objects {
    held: HashMap<Id, Vec<Id>>,
    holders: HashMap<Id, Vec<Id>>,
    /// The objects of each array that play has not changed.
    arrays: Vec<Vec<Id>>,
    needed: HashSet<Id>,
    displaced: HashSet<Id>,
}

/// Has all that play never changed follow the game's files.
pub fn follow_new_values(save: &mut Save) {
    let objects = Objects::of(save);
    save.for_each_snapshot_mut(|snapshot| {
        for state in &mut snapshot.nodes {
            for (name, value) in state.names.iter().zip(&mut state.values) {
                if let Some(value) = value {
                    objects.outdate(value, state.marks.of(name));
                }
            }
        }
        for (key, state) in snapshot.objects.iter_mut() {
            if key.starts_with("res://") || !objects.displaced.contains(key) {
                for (name, value) in &mut state.variables {
                    objects.outdate(value, state.marks.of(name));
                }
            }
        }
    });
    save.for_each_room_snapshot_mut(|snapshot| snapshot.nodes.iter_mut().for_each(outdate_place));
}

/// A node whose state has no pose or visibility stands as the level starts it.
fn outdate_place(state: &mut NodeState) {
    if !state.marks.are_known() || state.parent().is_some() {
        return;
    }
    if state.unmoved {
        state.pose = None;
        state.unmoved = false;
    }
    if state.marks.of(VISIBLE).is_none() {
        state.visible = None;
    }
}

impl Objects {
    fn of(save: &Save) -> Self {
        let mut objects = Self::default();
        let mut moved = Vec::new();
        let mut changed = Vec::new();
        for snapshot in save.snapshots() {
            objects.add(snapshot, &mut moved, &mut changed);
        }
        spread(&objects.holders, changed, &mut objects.needed);
        loop {
            let displaced = spread(&objects.held, moved, &mut objects.displaced);
            spread(&objects.holders, displaced, &mut objects.needed);
            // An update may add items to an array, so nothing tells which of them a saved one is.
            let is_needed =
                |array: &mut Vec<Id>| array.iter().any(|key| objects.needed.contains(key));
            moved = objects.arrays.extract_if(.., is_needed).flatten().collect();
            if moved.is_empty() {
                return objects;
            }
        }
    }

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

    fn add_holder(&mut self, holder: &Id, value: &Value) {
        for key in keys_in(value) {
            self.holders.entry(key.clone()).or_default().push(holder.clone());
            self.held.entry(holder.clone()).or_default().push(key);
        }
    }

    fn add_value(&mut self, value: &Value, changed: Option<&Changed>, moved: &mut Vec<Id>) {
        if !value.holds_instances() {
            return;
        }
        match (changed, value.entries()) {
            (None, Some(entries)) => {
                for (key, item) in entries {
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
            (None, None) if is_one_object(value) => {}
            (None, None) => self.arrays.push(keys_in(value)),
        }
    }

    fn outdate(&self, value: &mut Value, changed: Option<&Changed>) {
        if value.outdated().is_some() {
            return;
        }
        let mut changed = changed.cloned();
        match (&mut changed, self.kept_parts(value)) {
            (_, None) => {}
            (Some(changed), Some(kept)) => changed.add(kept),
            (None, kept) => changed = kept,
        }
        if changed != Some(Changed::Whole) {
            let saved = replace(value, Value::Nil);
            *value = Object::Outdated(Outdated { saved, changed }).into();
        }
    }

    /// The parts of `value` that hold a needed object.
    fn kept_parts(&self, value: &Value) -> Option<Changed> {
        if !keys_in(value).iter().any(|key| self.needed.contains(key)) {
            return None;
        }
        let Some(entries) = value.entries() else { return Some(Changed::Whole) };
        let mut kept = Vec::new();
        for (key, item) in entries {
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
            keys.extend(edges.get(&key).into_iter().flatten().cloned());
            new.push(key);
        }
    }
    new
}

fn keys_in(value: &Value) -> Vec<Id> {
    let mut keys = Vec::new();
    value.collect_keys(&mut keys);
    keys.retain(|key| !is_file_key(key));
    keys
}

fn is_one_object(value: &Value) -> bool {
    matches!(value, Value::Object(object) if matches!(**object, Object::Instance(_)))
}
