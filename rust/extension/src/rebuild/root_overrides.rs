//! What a game gave a level's root before adding it, which a reload gives the new root too.

use std::cell::RefCell;
use std::iter::successors;

use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::blueprint::{Make, Part};
use super::stored::StoredValue;
use crate::engine::script::exported_variables;
use crate::engine::{Held, tree};

/// A root's exported variables and groups.
///
/// Built-in properties are left out, or a level that is faded in would come back invisible.
pub struct RootOverrides(pub(super) Part);

/// The overrides of each scene that is entering the tree. Which of them is a level is not known
/// yet.
#[derive(Default)]
pub struct EnteringRoots(RefCell<FxHashMap<InstanceId, RootOverrides>>);

impl EnteringRoots {
    /// Notes each scene that `node` enters with, before its `_ready` changes it.
    pub fn note(&self, node: &Gd<Node>) {
        // The owners are listed first, because reading their variables runs the game's getters.
        let scenes: Vec<_> = successors(node.get_owner(), |scene| scene.get_owner()).collect();
        for scene in scenes.iter().filter_map(Held::alive) {
            if !scene.is_node_ready() && !self.0.borrow().contains_key(&scene.instance_id()) {
                let overrides = RootOverrides::of(&scene);
                self.0.borrow_mut().insert(scene.instance_id_unchecked(), overrides);
            }
        }
    }

    /// What was noted for `root`.
    pub fn take(&self, root: &Gd<Node>) -> Option<RootOverrides> {
        self.0.borrow_mut().remove(&root.instance_id_unchecked())
    }

    /// Drops the overrides that no level has taken.
    pub fn clear(&self) {
        drop(self.0.take());
    }
}

impl RootOverrides {
    fn of(root: &Gd<Node>) -> Self {
        let groups = tree::groups(root);
        let mut properties = Vec::new();
        for name in exported_variables(root) {
            // The getter of the previous variable may have freed the root.
            if let Some(root) = root.alive() {
                let value = root.get(&name);
                properties.push((name, StoredValue::of(&value, &root)));
            }
        }
        Self(Part { properties, groups, ..Part::root(Make::Nothing) })
    }
}
