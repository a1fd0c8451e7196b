//! Values that no save can hold, and that a snapshot keeps by reference: a `Callable`, a texture
//! that was made in code, a node outside the tree.

use std::cell::{Cell, RefCell};

use checkpoints_core::value::Handle;
use checkpoints_core::world::NodeId;
use godot::prelude::*;
use rustc_hash::FxHashMap;

/// The values that snapshots refer to.
#[derive(Default)]
pub struct InMemory {
    entries: RefCell<FxHashMap<u64, Entry>>,
    /// The entries' numbers, by the engine's hash of their values.
    by_hash: RefCell<FxHashMap<u32, Vec<u64>>>,
    next_number: Cell<u64>,
}

struct Entry {
    handle: Handle,
    kept: Kept,
}

/// One value that only memory can hold.
#[derive(Clone)]
pub struct Kept {
    pub value: Variant,
    /// Its holder had it from the start, so another instance of that holder makes its own.
    pub is_from_start: bool,
    /// The node and the method, if it is a plain `Callable`. The node may be rebuilt.
    pub method: Option<(NodeId, StringName)>,
}

impl InMemory {
    /// The handle of `value`. It is the same for as long as any snapshot has it.
    pub(super) fn handle_of(&self, value: &Variant, describe: impl FnOnce() -> Kept) -> Handle {
        if let Some(handle) = self.find(value) {
            return handle;
        }

        let number = self.next_number.replace(self.next_number.get() + 1);
        let handle = Handle::new(number);
        let entry = Entry { handle: handle.clone(), kept: describe() };
        self.entries.borrow_mut().insert(number, entry);
        self.by_hash.borrow_mut().entry(value.hash_u32()).or_default().push(number);
        handle
    }

    pub(super) fn get(&self, handle: &Handle) -> Option<Kept> {
        Some(self.entries.borrow().get(handle)?.kept.clone())
    }

    /// Whether no value is kept.
    pub fn is_empty(&self) -> bool {
        self.entries.borrow().is_empty()
    }

    /// Whether play has made this value, so that nothing makes it again when a save is loaded.
    pub fn is_made_in_play(&self, handle: &Handle) -> bool {
        self.get(handle).is_some_and(|kept| !kept.is_from_start && kept.value.booleanize())
    }

    /// Whether a snapshot has a variable that held this node while it was outside the tree.
    pub fn has_node(&self, node: &Gd<Node>) -> bool {
        if self.is_empty() {
            return false;
        }
        // One clone is the entry's, and one has just been made.
        self.find(&node.to_variant()).is_some_and(|handle| Handle::strong_count(&handle) > 2)
    }

    fn find(&self, value: &Variant) -> Option<Handle> {
        let entries = self.entries.borrow();
        for number in self.by_hash.borrow().get(&value.hash_u32())? {
            // Different values may share a hash.
            if let Some(entry) = entries.get(number)
                && godot::global::is_same(&entry.kept.value, value)
            {
                return Some(entry.handle.clone());
            }
        }
        None
    }

    /// Lets go of the values whose handle no snapshot has.
    pub(super) fn drop_unused(&self) {
        let mut entries = self.entries.borrow_mut();
        let unused: Vec<_> =
            entries.extract_if(|_, entry| Handle::strong_count(&entry.handle) == 1).collect();
        self.by_hash.borrow_mut().retain(|_, numbers| {
            numbers.retain(|number| entries.contains_key(number));
            !numbers.is_empty()
        });

        // Freeing a value may run the game's code.
        drop(entries);
        drop(unused);
    }
}

impl Kept {
    /// Whether the object that it is, or is a method or a signal of, still exists.
    pub fn is_alive(&self) -> bool {
        if let Ok(callable) = self.value.try_to::<Callable>() {
            return callable.is_null() || callable.is_valid();
        }
        if let Ok(signal) = self.value.try_to::<Signal>() {
            return signal.is_null() || signal.object().is_some();
        }
        self.value.get_type() != VariantType::OBJECT || self.value.booleanize()
    }
}
