//! The GDScript samples of the manual and the README.

use std::path::PathBuf;

use anyhow::{Result, bail};

use crate::files;

/// One block of GDScript.
pub struct Sample {
    /// The page that shows it, as a path in the checkout.
    pub page: PathBuf,
    /// The file name in its first line.
    pub name: String,
    pub script: String,
}

/// Every sample. Each must begin with a comment that names its file.
pub fn samples() -> Result<Vec<Sample>> {
    let mut pages = vec![PathBuf::from("README.md")];
    for page in files::list(&files::checkout("docs"), &["images"])? {
        pages.push(PathBuf::from("docs").join(page));
    }

    let mut samples = Vec::new();
    for page in pages {
        let text = files::read(&files::checkout("").join(&page))?;
        for rest in text.split("```gdscript\n").skip(1) {
            let script = rest.split("```").next().unwrap_or_default();
            let Some(name) = file_name(script) else {
                bail!("a GDScript sample in {} does not begin with `# name.gd`", page.display());
            };
            samples.push(Sample { page: page.clone(), name: name.into(), script: script.into() });
        }
    }
    Ok(samples)
}

fn file_name(script: &str) -> Option<&str> {
    let name = script.lines().next()?.strip_prefix("# ")?;
    name.ends_with(".gd").then_some(name)
}
