//! Which object each key stands for.

use std::cell::RefCell;
use std::hash::{BuildHasher, RandomState};

use checkpoints_core::Id;
use checkpoints_core::world::is_file_key;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::classes::Classes;
use super::resources;
use crate::engine::files::load_resource;

/// The game's objects by their keys. They are held, so that one which play has dropped comes back
/// as itself.
#[derive(Default)]
pub struct Keys {
    entries: RefCell<FxHashMap<InstanceId, Entry>>,
    /// An object keeps its earlier keys when a save gives it another.
    by_key: RefCell<FxHashMap<Id, InstanceId>>,
}

struct Entry {
    object: Gd<RefCounted>,
    /// The key that it is read as.
    key: Id,
    /// No variable has been seen to hold it since a level closed.
    is_left_behind: bool,
}

/// The object that a key was last given to.
pub struct Known {
    pub object: Gd<RefCounted>,
    /// No variable has been seen to hold it since a level closed.
    pub is_left_behind: bool,
    /// Nothing of the game's holds it.
    pub is_unused: bool,
}

impl Keys {
    /// The key of an object that a variable holds. It is given one if need be.
    pub(super) fn key_of(&self, object: &Gd<RefCounted>) -> Id {
        if let Some(entry) = self.entries.borrow_mut().get_mut(&object.instance_id()) {
            entry.is_left_behind = false;
            return entry.key.clone();
        }

        // A resource goes by its path, which finds it again after a relaunch.
        let key = match resources::path_of(object) {
            Some(path) if !self.by_key.borrow().contains_key(&path) => path,
            // Random, so that it is unlike the keys in a save.
            _ => format!("#{:x}", RandomState::new().hash_one(object.instance_id())).into(),
        };
        self.bind(&key, object);
        key
    }

    /// The key that a variable with this object is read as, if it has one.
    pub(super) fn existing_key(&self, object: &Gd<RefCounted>) -> Option<Id> {
        Some(self.entries.borrow().get(&object.instance_id())?.key.clone())
    }

    /// The object with this key.
    pub fn get(&self, key: &str) -> Option<Known> {
        let entries = self.entries.borrow();
        let entry = entries.get(self.by_key.borrow().get(key)?)?;
        // The one reference is the entry's own, so this is asked before the object is cloned.
        let is_unused = entry.object.get_reference_count() == 1;
        Some(Known {
            object: entry.object.clone(),
            is_left_behind: entry.is_left_behind,
            is_unused,
        })
    }

    /// Makes `object` the one that `key` stands for, and `key` what it is read as.
    pub(super) fn bind(&self, key: &Id, object: &Gd<RefCounted>) {
        let instance = object.instance_id();
        let replaced = self.by_key.borrow_mut().insert(key.clone(), instance);

        // An object that was read as this key would be left with none, so it is let go.
        let mut entries = self.entries.borrow_mut();
        let mut dropped = None;
        if let Some(old) = replaced
            && entries.get(&old).is_some_and(|entry| entry.key == *key)
        {
            dropped = entries.remove(&old);
        }
        entries.insert(
            instance,
            Entry { object: object.clone(), key: key.clone(), is_left_behind: false },
        );
        // Freeing an object runs the game's code.
        drop(entries);
        drop(dropped);
    }

    /// Makes `key` stand for an object that goes on being read as another.
    pub(super) fn add_alias(&self, key: &Id, object: &Gd<RefCounted>) {
        self.by_key.borrow_mut().insert(key.clone(), object.instance_id());
    }

    /// Whether no variable has held any object.
    pub fn is_empty(&self) -> bool {
        self.entries.borrow().is_empty()
    }

    /// The keys of the resource files. These stay loaded, or the engine would forget their values.
    pub fn files(&self) -> Vec<Id> {
        self.by_key.borrow().keys().filter(|key| is_file_key(key)).cloned().collect()
    }

    /// Loads the resource file with this key, so that it can be given the values of a save.
    pub(super) fn load_file(&self, key: &str) {
        if !self.by_key.borrow().contains_key(key)
            && let Some(resource) = load_resource(key)
            && resource.get("script").booleanize()
        {
            self.key_of(&resource);
        }
    }

    /// Lets go of the objects that nothing else holds, as far as no restore can miss them.
    pub(super) fn drop_unused(&self, classes: &Classes) {
        self.remove(|entry| entry.can_be_dropped(classes));
    }

    /// A level has closed. Each object but the resource files counts as gone with it, until a
    /// variable is seen to hold it again.
    pub(super) fn leave_behind(&self, classes: &Classes) {
        self.remove(|entry| {
            // Held here, a scene's own resource would keep its values when that is loaded afresh.
            let is_embedded =
                resources::path_of(&entry.object).is_some_and(|path| !is_file_key(&path));
            is_embedded || (entry.is_left_behind && entry.can_be_dropped(classes))
        });
        for entry in self.entries.borrow_mut().values_mut() {
            entry.is_left_behind = !is_file_key(&entry.key);
        }
    }

    fn remove(&self, is_removed: impl Fn(&Entry) -> bool) {
        let mut entries = self.entries.borrow_mut();
        let removed: Vec<_> = entries.extract_if(|_, entry| is_removed(entry)).collect();
        if !removed.is_empty() {
            self.by_key.borrow_mut().retain(|_, instance| entries.contains_key(instance));
        }
        // Freeing an object runs the game's code.
        drop(entries);
        drop(removed);
    }
}

impl Entry {
    /// Whether only this table holds the object, and a restore either does not need it or can make
    /// another.
    fn can_be_dropped(&self, classes: &Classes) -> bool {
        // The two tables here hold one clone of the key each.
        let is_in_a_snapshot = Id::strong_count(&self.key) > 2;
        self.object.get_reference_count() == 1
            && !is_file_key(&self.key)
            && (!is_in_a_snapshot || classes.can_make_again(&self.object))
    }
}

/// Whether a save of format 2 made this key up. It did so for embedded resources too.
pub fn is_from_format_2(key: &str) -> bool {
    !key.starts_with('#') && !resources::is_path(key)
}
