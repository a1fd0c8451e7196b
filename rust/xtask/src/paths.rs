//! Where the checkout is.

use std::path::PathBuf;

/// A path in the checkout. Cargo says where that is at run time, so a moved checkout still works.
pub fn checkout(path: &str) -> PathBuf {
    let xtask = match std::env::var_os("CARGO_MANIFEST_DIR") {
        Some(folder) => PathBuf::from(folder),
        // The program was started without Cargo.
        None => PathBuf::from(env!("CARGO_MANIFEST_DIR")),
    };
    // That folder is `rust/xtask`, two below the checkout.
    let checkout = xtask.ancestors().nth(2).unwrap_or(&xtask);
    checkout.join(path)
}
