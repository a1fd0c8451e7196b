//! What has been read from scene files, classes and scripts, so that each is read once.

use std::cell::RefCell;
use std::rc::Rc;

use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::authored::{self, SceneIndices};
use super::connections::SignalNames;
use super::defaults::ClassDefaults;
use super::overrides::SceneValues;
use super::root_overrides::EnteringRoots;
use crate::engine::script::early_variables;

/// All that rebuilding remembers between nodes.
#[derive(Default)]
pub struct SceneCache {
    pub(super) scenes: SceneIndices,
    pub(super) values: SceneValues,
    pub(super) classes: ClassDefaults,
    /// The variables of each script that a copy reads.
    scripts: RefCell<FxHashMap<InstanceId, Rc<[StringName]>>>,
    /// The signals of each class and script.
    pub signals: SignalNames,
    /// The roots of the scenes that are entering the tree.
    pub entering_roots: EnteringRoots,
}

impl SceneCache {
    /// Whether the scene file of a node above `node` describes it.
    pub fn describes(&self, node: &Gd<Node>) -> bool {
        authored::is_described(&self.scenes, node)
    }

    /// The variables of `node` that can be read before its `_ready`. `script` is its script.
    pub(super) fn early_variables(&self, node: &Gd<Node>, script: InstanceId) -> Rc<[StringName]> {
        let mut scripts = self.scripts.borrow_mut();
        scripts.entry(script).or_insert_with(|| early_variables(node).into()).clone()
    }

    /// Lets go of the scene files and class lists that were read, so that an edit to them is seen.
    pub fn forget(&self) {
        self.scenes.forget();
        self.classes.forget();
        self.values.forget();
        self.signals.forget();
        drop(self.scripts.take());
    }
}
