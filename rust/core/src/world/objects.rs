//! The game's own objects, such as Resources, as plain data: one record for each, however many hold it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::marks::Marks;
use crate::{Id, Value};

/// One object of one of the game's classes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ObjectState {
    /// Its `class_name`, or else where its script is.
    pub class: Id,
    /// Its script variables. Other objects among them are named by their keys.
    pub variables: Vec<(Id, Value)>,
    /// Whether it comes from a room of a format 2 save, which has copies of what it shared with a global.
    pub may_be_copy: bool,
    /// Which of its variables play has changed.
    pub marks: Marks,
}

/// Objects by their keys. The key of a resource that was loaded is its path.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ObjectTable(BTreeMap<Id, Arc<ObjectState>>);

/// What a restore does with objects. One that is in none of the tables is left as it is.
#[derive(Clone, Debug, Default)]
pub struct WantedObjects {
    /// The objects that are set to these records.
    pub recorded: ObjectTable,
    /// The objects that are left as they are. Their records are used only if they have to be made
    /// again.
    pub untouched: ObjectTable,
    /// The objects as the level starts them. Each is set, unless one of the other tables has it.
    pub start: ObjectTable,
}

/// Whether the object with this key is a resource file, and not merely embedded in one.
pub fn is_file_key(key: &str) -> bool {
    key.starts_with("res://") && !key.contains("::")
}

impl ObjectState {
    /// The value of one variable.
    pub fn value(&self, name: &str) -> Option<&Value> {
        let (_, value) = self.variables.iter().find(|(own, _)| &**own == name)?;
        Some(value)
    }

    /// Gives a variable a value.
    pub fn set(&mut self, name: &Id, value: Value) {
        match self.variables.iter_mut().find(|(own, _)| own == name) {
            Some((_, known)) => {
                self.marks.add_change(name, Some(known), &value);
                *known = value;
            }
            None => {
                self.marks.add_change(name, None, &value);
                self.variables.push((name.clone(), value));
            }
        }
    }

    /// Adds to `keys` those of the objects that its variables hold.
    pub fn collect_keys(&self, keys: &mut Vec<Id>) {
        for (_, value) in &self.variables {
            value.collect_keys(keys);
        }
    }
}

impl ObjectTable {
    /// Whether it has no object.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The record of one object.
    pub fn get(&self, key: &str) -> Option<&Arc<ObjectState>> {
        self.0.get(key)
    }

    /// The record of one object, to change it. It is copied first if another table shares it.
    pub fn get_mut(&mut self, key: &str) -> Option<&mut ObjectState> {
        self.0.get_mut(key).map(Arc::make_mut)
    }

    /// Whether it has a record of this object.
    pub fn contains(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    /// Adds a record, or replaces it.
    pub fn insert(&mut self, key: Id, state: impl Into<Arc<ObjectState>>) {
        self.0.insert(key, state.into());
    }

    /// Each key with its record.
    pub fn iter(&self) -> impl Iterator<Item = (&Id, &Arc<ObjectState>)> {
        self.0.iter()
    }

    /// Each key with its record, to change it. Those that another table shares are copied first.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&Id, &mut ObjectState)> {
        self.0.iter_mut().map(|(key, state)| (key, Arc::make_mut(state)))
    }

    /// The keys.
    pub fn keys(&self) -> impl Iterator<Item = &Id> {
        self.0.keys()
    }

    /// The keys of the resource files.
    pub fn files(&self) -> impl Iterator<Item = &Id> {
        self.keys().filter(|key| is_file_key(key))
    }

    /// Takes every record of `newer`, and keeps the others.
    pub fn update(&mut self, newer: &Self) {
        for (key, state) in newer.iter() {
            self.0.insert(key.clone(), state.clone());
        }
    }

    /// Keeps only the objects whose keys `keep` accepts.
    pub fn retain(&mut self, keep: impl Fn(&Id) -> bool) {
        self.0.retain(|key, _| keep(key));
    }

    /// The keys among `roots` that it has a record of, and those of all the objects that these
    /// hold, however indirectly.
    pub fn reach(&self, roots: impl IntoIterator<Item = Id>) -> BTreeSet<Id> {
        let mut reached = BTreeSet::new();
        let mut waiting = Vec::from_iter(roots);
        while let Some(key) = waiting.pop() {
            // Objects may hold each other in a cycle, so each is entered only once.
            if let Some(state) = self.0.get(&key)
                && reached.insert(key)
            {
                state.collect_keys(&mut waiting);
            }
        }
        reached
    }

    /// A table of the objects that [`ObjectTable::reach`] finds.
    #[must_use]
    pub fn reachable_from(&self, roots: impl IntoIterator<Item = Id>) -> Self {
        let mut part = Self::default();
        for key in self.reach(roots) {
            if let Some(state) = self.0.get(&key) {
                part.0.insert(key, state.clone());
            }
        }
        part
    }
}
