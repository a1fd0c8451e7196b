//! The project's scene files.

use checkpoints_core::save::is_project_scene;
use checkpoints_core::{Id, SceneFiles};
use godot::classes::{ResourceLoader, ResourceUid};
use godot::prelude::*;

use super::uids;

/// Answers the core's questions about the project's scene files.
pub struct ProjectFiles;

impl SceneFiles for ProjectFiles {
    fn exists(&self, path: &str) -> bool {
        !path.is_empty()
            && ResourceLoader::singleton().exists_ex(path).type_hint("PackedScene").done()
    }

    fn uid_of(&self, path: &str) -> Option<Id> {
        let uid = uids::of(path)?;
        Some(ResourceUid::singleton().id_to_text(uid).to_string().into())
    }

    fn path_of(&self, uid: &str) -> Option<Id> {
        listed_path(uid).filter(|path| ResourceLoader::singleton().exists(&**path))
    }

    /// Looks for a file only if it has moved, since a save names hundreds.
    fn moved_to(&self, path: &str, uid: &str) -> Option<Id> {
        if *listed_path(uid)? == *path { None } else { self.path_of(uid) }
    }
}

/// The path that the engine lists for a `uid://` text. That file may have been deleted.
fn listed_path(uid: &str) -> Option<Id> {
    let uids = ResourceUid::singleton();
    let uid = uids.text_to_id(uid);
    // To ask for an unknown one is an engine error.
    if !uids.has_id(uid) {
        return None;
    }
    Some(uids.get_id_path(uid).to_string().into())
}

/// The path that `scene` names. The inspector stores a file as its UID.
pub fn path_of(scene: &GString) -> Id {
    let scene = scene.to_string();
    if scene.starts_with("uid://") {
        return ProjectFiles.path_of(&scene).unwrap_or_else(|| scene.into());
    }

    // One file must have one path, however a script has spelt it.
    let is_relative = !scene.is_empty() && !scene.contains("://");
    let whole = if is_relative { format!("res://{scene}") } else { scene };
    GString::from(&whole).simplify_path().to_string().into()
}

/// A level as a game names it: by its file, which may be given as a UID, or by its `level_id`.
pub fn level_name(name: &GString) -> Id {
    if name.contains("://") { path_of(name) } else { name.to_string().into() }
}

/// The scene at `path`, without an engine error if there is none.
pub fn load_scene(path: &str) -> Option<Gd<PackedScene>> {
    if !ProjectFiles.exists(path) {
        return None;
    }
    ResourceLoader::singleton().load(path)?.try_cast().ok()
}

/// The resource at `path`. A script is never loaded, since a save may name any path.
pub fn load_resource(path: &str) -> Option<Gd<RefCounted>> {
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

    // A script may be cached already, or be embedded in a file of another kind.
    if resource.is_class("Script") {
        return None;
    }
    Some(resource.upcast())
}

/// Whether a file is a script, by its extension.
fn is_script(file: &str) -> bool {
    let extensions = ResourceLoader::singleton().get_recognized_extensions_for_type("Script");
    let extension = GString::from(file).get_extension().to_lower();
    // The formats that can hold any resource are listed for every type.
    extensions.contains(&extension) && extension != "tres" && extension != "res"
}

/// The file that a resource's path names, or is embedded in.
pub fn holding_file(path: &str) -> &str {
    match path.split_once("::") {
        Some((file, _)) => file,
        None => path,
    }
}
