//! Where the addon is. A game may keep it in any folder.

use godot::classes::GDExtensionManager;
use godot::prelude::*;

/// Whether `path` is the file that tells Godot of the addon's libraries.
pub fn is_manifest(path: &GString) -> bool {
    path.get_file() == "checkpoints.gdextension"
}

/// The path of one of the addon's files. None if the manifest, by which they are found, was renamed.
pub fn path_of(file: &str) -> Option<GString> {
    let manifests = GDExtensionManager::singleton().get_loaded_extensions();
    let ours = manifests.as_slice().iter().find(|path| is_manifest(path))?;
    Some(ours.get_base_dir().path_join(file))
}
