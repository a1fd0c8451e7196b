//! Resources that were loaded from the project's files.

use std::cell::RefCell;

use checkpoints_core::Id;
use checkpoints_core::save::is_project_scene;
use godot::classes::ResourceLoader;
use godot::prelude::*;
use rustc_hash::FxHashMap;

/// The paths of the resources that were met. Most sprites share theirs with many others.
#[derive(Default)]
pub struct FilePaths(RefCell<FxHashMap<InstanceId, Id>>);

impl FilePaths {
    pub(super) fn get(&self, resource: InstanceId) -> Option<Id> {
        self.0.borrow().get(&resource).cloned()
    }

    pub(super) fn insert(&self, resource: InstanceId, path: Id) {
        self.0.borrow_mut().insert(resource, path);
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

/// Whether `text` is such a path.
pub fn is_path(text: &str) -> bool {
    is_project_scene(holding_file(text))
}

/// The resource at `path`. A script is never loaded, since a save may name any path.
pub fn load(path: &str) -> Option<Gd<RefCounted>> {
    let mut loader = ResourceLoader::singleton();
    let file = holding_file(path);
    if !is_project_scene(file) {
        return None;
    }

    // An embedded resource is in the cache for as long as its file is.
    let mut whole = None;
    if !loader.has_cached(path) {
        if !loader.exists(file) || is_script(file) {
            return None;
        }
        whole = loader.load(file);
        if !loader.has_cached(path) {
            return None;
        }
    }
    let resource = loader.load(path)?;
    drop(whole);
    (!resource.is_class("Script")).then(|| resource.upcast())
}

fn is_script(file: &str) -> bool {
    let extensions = ResourceLoader::singleton().get_recognized_extensions_for_type("Script");
    let extension = GString::from(file).get_extension().to_lower();
    // The formats that can hold any resource are listed for every type.
    extensions.contains(&extension) && extension != "tres" && extension != "res"
}

/// The file that a resource's path names, or is embedded in.
fn holding_file(path: &str) -> &str {
    match path.split_once("::") {
        Some((file, _)) => file,
        None => path,
    }
}
