//! The project's scene files.

use checkpoints_core::{Id, SceneFiles};
use godot::classes::{ResourceLoader, ResourceUid};
use godot::prelude::*;

/// Answers the core's questions about them.
pub struct ProjectFiles;

impl SceneFiles for ProjectFiles {
    fn exists(&self, path: &str) -> bool {
        !path.is_empty()
            && ResourceLoader::singleton().exists_ex(path).type_hint("PackedScene").done()
    }

    fn uid_of(&self, path: &str) -> Option<Id> {
        let uid = ResourceLoader::singleton().get_resource_uid(path);
        (uid >= 0).then(|| ResourceUid::singleton().id_to_text(uid).to_string().into())
    }

    fn path_of(&self, uid: &str) -> Option<Id> {
        let uids = ResourceUid::singleton();
        let uid = Some(uids.text_to_id(uid)).filter(|&uid| uids.has_id(uid))?;
        Some(Id::from(uids.get_id_path(uid).to_string())).filter(|path| self.exists(path))
    }
}

/// The path that `scene` names. The inspector stores a file as its UID.
pub fn path_of(scene: &GString) -> Id {
    let scene = scene.to_string();
    if scene.starts_with("uid://") {
        return ProjectFiles.path_of(&scene).unwrap_or_else(|| scene.into());
    }
    let is_relative = !scene.is_empty() && !scene.contains("://");
    let whole = if is_relative { format!("res://{scene}") } else { scene };
    GString::from(&whole).simplify_path().to_string().into()
}

/// The scene at `path`, without an engine error if there is none.
pub fn load_scene(path: &str) -> Option<Gd<PackedScene>> {
    ProjectFiles.exists(path).then(|| ResourceLoader::singleton().load(path))??.try_cast().ok()
}
