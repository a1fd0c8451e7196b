//! Which version of the engine is running.
//!
//! The library is built against 4.3. Whatever is newer is used only after asking [`is_at_least`], which
//! `cargo xtask test api` checks.

use std::sync::OnceLock;

use godot::init::GdextBuild;

/// The environment variable that makes a debug build act as in an older engine, such as `4.3`. That
/// is how one engine tests the code for all of them.
const ACT_AS: &str = "CHECKPOINTS_ACT_AS_GODOT";

/// Whether the engine is of this version or a later one.
#[inline]
pub fn is_at_least(major: u8, minor: u8) -> bool {
    static VERSION: OnceLock<(u8, u8)> = OnceLock::new();
    *VERSION.get_or_init(find) >= (major, minor)
}

fn find() -> (u8, u8) {
    let (major, minor, _patch) = GdextBuild::godot_runtime_version_triple();
    match acted_version() {
        Some(acted) => acted.min((major, minor)),
        None => (major, minor),
    }
}

fn acted_version() -> Option<(u8, u8)> {
    if !cfg!(debug_assertions) {
        return None;
    }
    let version = std::env::var(ACT_AS).ok()?;
    let (major, minor) = version.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}
