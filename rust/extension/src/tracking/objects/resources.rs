//! Resources that were loaded from the project's files.

use std::cell::RefCell;

use checkpoints_core::Id;
use checkpoints_core::save::is_project_scene;
use checkpoints_core::value::Object;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use crate::engine::files::holding_file;

/// What each of the engine's resources that was met is read as. Most sprites share theirs with many
/// others.
#[derive(Default)]
pub struct KnownResources(RefCell<FxHashMap<InstanceId, Object>>);

impl KnownResources {
    pub(super) fn get(&self, resource: InstanceId) -> Option<Object> {
        self.0.borrow().get(&resource).cloned()
    }

    pub(super) fn insert(&self, resource: InstanceId, described: Object) {
        self.0.borrow_mut().insert(resource, described);
    }

    /// Call it before nodes are read, since a resource may have been given another path.
    pub fn forget(&self) {
        self.0.borrow_mut().clear();
    }
}

/// The path of a resource that is a file of the project, or is embedded in one.
pub fn path_of(object: &Gd<RefCounted>) -> Option<Id> {
    let resource = object.clone().try_cast::<Resource>().ok()?;
    let path = resource.get_path().to_string();
    is_path(&path).then(|| path.into())
}

/// Whether `text` is the path of a resource that is a file of the project, or is embedded in one.
pub fn is_path(text: &str) -> bool {
    is_project_scene(holding_file(text))
}
