//! The licences of the crates that are linked into the library.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};

use crate::{files, process};

const PREAMBLE: &str = "\
The Checkpoints library contains the Rust standard library (MIT OR Apache-2.0,
https://github.com/rust-lang/rust) and the crates below, all unmodified. The source of each is at
the address given. The Mozilla Public License 2.0 is at https://mozilla.org/MPL/2.0/.

";

/// A list of the crates, then each distinct licence text once.
pub fn text() -> Result<String> {
    let tree = [
        "tree",
        "--package=checkpoints",
        "--edges=normal,no-proc-macro",
        "--target=all",
        "--prefix=none",
    ];
    let linked = process::output(&mut process::cargo(&tree))?;
    let metadata = process::output(&mut process::cargo(&["metadata", "--format-version=1"]))?;
    let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
    let mut notices = PREAMBLE.to_owned();
    let mut licences = BTreeMap::<String, Vec<String>>::new();
    for package in metadata["packages"].as_array().context("cargo lists no packages")? {
        let field = |name: &str| package[name].as_str().unwrap_or_default();
        let name = format!("{} v{}", field("name"), field("version"));
        let is_linked = linked.lines().any(|line| line.trim_end_matches(" (*)") == name);
        let Some(folder) = Path::new(field("manifest_path")).parent().filter(|_| is_linked) else {
            continue;
        };
        notices += &format!("{name}\n    {}\n    {}\n", field("license"), field("repository"));
        for file in folder.read_dir()?.flatten().filter(|entry| entry.path().is_file()) {
            let title = file.file_name().to_string_lossy().to_uppercase();
            if title.starts_with("LICENSE") || title.starts_with("COPYRIGHT") {
                licences.entry(files::read(&file.path())?).or_default().push(name.clone());
            }
        }
    }
    for (licence, crates) in licences {
        notices += &format!("\n{}\n{}\n\n{licence}", "=".repeat(80), crates.join(", "));
    }
    Ok(notices)
}
