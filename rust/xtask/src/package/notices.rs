//! The licences of the crates that are linked into the library.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use crate::crates::{self, Crate};
use crate::{files, process};

const PREAMBLE: &str = "\
The Checkpoints library contains the Rust standard library (MIT OR Apache-2.0,
https://github.com/rust-lang/rust) and the crates below, all unmodified. The source of each is at
the address given. The Mozilla Public License 2.0 is at https://mozilla.org/MPL/2.0/.

";

/// A list of the crates, then each distinct licence text once.
pub fn text() -> Result<String> {
    let mut notices = PREAMBLE.to_owned();
    let mut crates_by_licence = BTreeMap::<String, Vec<String>>::new();
    for linked in linked_crates()? {
        let title = title(&linked);
        let licence = linked.license.as_deref().unwrap_or_default();
        let repository = linked.repository.as_deref().unwrap_or_default();
        notices += &format!("{title}\n    {licence}\n    {repository}\n");
        for file in licence_files(&linked)? {
            crates_by_licence.entry(files::read(&file)?).or_default().push(title.clone());
        }
    }

    for (licence, crates) in crates_by_licence {
        notices += &format!("\n{}\n{}\n\n{licence}", "=".repeat(80), crates.join(", "));
    }
    Ok(notices)
}

/// The crates whose code is in the library on any platform. Macros and build scripts leave none there.
fn linked_crates() -> Result<Vec<Crate>> {
    let arguments = [
        "tree",
        "--package=checkpoints",
        "--edges=normal,no-proc-macro",
        "--target=all",
        "--prefix=none",
    ];
    let tree = process::output(&mut process::cargo(&arguments))?;
    // Cargo puts a star after a crate that it has shown before. Our own crates have their path there,
    // and so match no title.
    let titles: Vec<_> = tree.lines().map(|line| line.trim_end_matches(" (*)")).collect();

    let mut crates = crates::all()?;
    crates.retain(|candidate| titles.contains(&title(candidate).as_str()));
    Ok(crates)
}

/// The crate's name and version, as `cargo tree` prints them.
fn title(of: &Crate) -> String {
    format!("{} v{}", of.name, of.version)
}

fn licence_files(of: &Crate) -> Result<Vec<PathBuf>> {
    let mut found = files::named(&of.folder(), |name| {
        let name = name.to_uppercase();
        name.starts_with("LICENSE") || name.starts_with("COPYRIGHT")
    })?;
    found.retain(|path| path.is_file());
    Ok(found)
}
