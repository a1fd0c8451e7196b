//! The crates that the workspace is built from.

use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;

use crate::process;

/// A crate, as `cargo metadata` describes it.
#[derive(Deserialize)]
pub struct Crate {
    pub name: String,
    pub version: String,
    pub license: Option<String>,
    pub repository: Option<String>,
    manifest_path: PathBuf,
}

impl Crate {
    /// Where Cargo keeps its source.
    pub fn folder(&self) -> PathBuf {
        self.manifest_path.with_file_name("")
    }
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Crate>,
}

/// Every crate that any platform needs. Cargo downloads those that it does not have yet.
pub fn all() -> Result<Vec<Crate>> {
    let metadata = process::output(&mut process::cargo(&["metadata", "--format-version=1"]))?;
    Ok(serde_json::from_str::<Metadata>(&metadata)?.packages)
}
