//! What has been read from scene files, classes and scripts, so that each is read once.

use std::cell::RefCell;
use std::rc::Rc;

use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::RootOverrides;
use super::authored::Index;
use super::copy::Defaults;

type Map<K, V> = RefCell<FxHashMap<K, V>>;

/// All that rebuilding remembers between nodes.
#[derive(Default)]
pub struct SceneCache {
    /// By file: the scene's bases, oldest first, then the scene itself.
    pub(super) scenes: Map<GString, Rc<[Index]>>,
    pub(super) classes: Map<GString, Defaults>,
    pub(super) scripts: Map<InstanceId, Rc<[StringName]>>,
    pub(super) signals: Map<(GString, Option<InstanceId>), Rc<[StringName]>>,
    pub(super) root_overrides: Map<InstanceId, RootOverrides>,
}

impl SceneCache {
    /// Lets go of the scene files and class lists that were read, so that an edit to them is seen.
    pub fn forget(&self) {
        drop((self.scenes.take(), self.classes.take(), self.scripts.take(), self.signals.take()));
    }
}
