//! Where the checkout is.

use std::path::PathBuf;

/// A path in the checkout. Cargo says where that is at run time, so a moved checkout still works.
pub fn checkout(path: &str) -> PathBuf {
    let manifest = std::env::var_os("CARGO_MANIFEST_DIR");
    let xtask = manifest.map_or_else(|| env!("CARGO_MANIFEST_DIR").into(), PathBuf::from);
    xtask.ancestors().nth(2).unwrap_or(&xtask).join(path)
}
