//! The UID of a file.

use std::sync::OnceLock;

use godot::classes::{FileAccess, Os, ResourceLoader};
use godot::prelude::*;
use rustc_hash::FxHashMap;

/// The file's UID, if it has one.
pub fn of(path: &str) -> Option<i64> {
    if !Os::singleton().has_feature("editor") {
        let listed = in_export().get(path).copied();
        if listed.is_some() || !super::version::is_at_least(4, 6) {
            return listed;
        }
    }
    let mut loader = ResourceLoader::singleton();
    // The engine reports an error for a file that is not there.
    if !loader.exists(path) {
        return None;
    }
    let uid = loader.get_resource_uid(path);
    if uid >= 0 { Some(uid) } else { None }
}

/// The UID of each file of an export, by its path. Before Godot 4.6, `get_resource_uid()` gives -1
/// there, but every export has the engine's own list.
fn in_export() -> &'static FxHashMap<String, i64> {
    static UIDS: OnceLock<FxHashMap<String, i64>> = OnceLock::new();
    UIDS.get_or_init(read_list)
}

fn read_list() -> FxHashMap<String, i64> {
    // The folder is not hidden if the project's settings say so.
    for file in ["res://.godot/uid_cache.bin", "res://godot/uid_cache.bin"] {
        if FileAccess::file_exists(file) {
            return parse(FileAccess::get_file_as_bytes(file).as_slice());
        }
    }
    FxHashMap::default()
}

/// The list is a count, and for each file its UID, the length of its path, and the path.
fn parse(bytes: &[u8]) -> FxHashMap<String, i64> {
    let mut uids = FxHashMap::default();
    let mut rest = bytes.get(4..).unwrap_or_default();
    while let Some((uid, after_uid)) = rest.split_first_chunk()
        && let Some((length, after_length)) = after_uid.split_first_chunk()
        && let Some((path, after_path)) =
            after_length.split_at_checked(u32::from_le_bytes(*length) as usize)
    {
        uids.insert(String::from_utf8_lossy(path).into_owned(), i64::from_le_bytes(*uid));
        rest = after_path;
    }
    uids
}
