//! One run of the tests: what it tests, and how many have passed.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::launcher::Launcher;
use super::verdict::{self, Verdict};
use crate::addon::{self, Library, Profile};
use crate::godot::{Godot, templates};
use crate::platform::Platform;
use crate::project::Project;
use crate::{cross, files, package, process};

/// How many of a test's faults are printed. Its log has them all.
const MAX_FAULTS_SHOWN: usize = 8;

pub struct Session {
    pub godot: Godot,
    /// Where the games are run.
    pub platform: Platform,
    /// The editor's, and the platform's if that is another.
    pub libraries: Vec<Library>,
    /// The package under test, if the libraries were not built here.
    pub zip: Option<PathBuf>,
    pub counts: Counts,
}

/// The tests so far, by how they went.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
}

impl Session {
    pub fn new(platform: Platform, zip: Option<&Path>) -> Result<Self> {
        let godot = Godot::find()?;
        let libraries = match zip {
            Some(zip) => package::libraries_of(zip)?,
            None if platform == Platform::host()? => vec![addon::build(Profile::Debug)?],
            None => vec![addon::build(Profile::Debug)?, cross::build(platform)?],
        };
        // The editor is started in another folder, and is given this path.
        let zip = zip.map(std::path::absolute).transpose()?;
        Ok(Self { godot, platform, libraries, zip, counts: Counts::default() })
    }

    pub fn is_on_host(&self) -> bool {
        Platform::host().is_ok_and(|host| host == self.platform)
    }

    /// `name`, set apart from the same name on another platform.
    fn qualified(&self, name: &str) -> String {
        if self.is_on_host() {
            name.into()
        } else {
            format!("{:?}-{name}", self.platform).to_lowercase()
        }
    }

    /// A scratch copy of a project in the checkout, with the addon in it, not yet imported.
    pub fn project(&self, source: &str, name: &str) -> Result<Project> {
        let scratch = files::target("stage").join(self.qualified(name));
        let project = Project::copy(&self.godot, source, &scratch)?;
        addon::copy_to(&project.folder.join(addon::FOLDER), &self.libraries)?;
        addon::register(&project.folder)?;
        Ok(project)
    }

    /// Makes an imported project ready to run, as a debug build, on the platform under test.
    pub fn launcher(&self, project: Project) -> Result<Launcher> {
        if self.is_on_host() {
            return Ok(Launcher::unexported(project));
        }
        // Tests read scene files as text, and build on them.
        project.add_settings("[editor]\nexport/convert_text_resources_to_binary=false")?;
        Launcher::exported(project, &templates::find(&self.godot, self.platform, Profile::Debug)?)
    }

    /// Runs a Godot process that reports its tests as `verdict` describes.
    pub fn judge(&mut self, name: &str, command: &mut Command, seconds: u64) -> Result<()> {
        let finished = process::capture(command, seconds)?;
        let log = format!("test-logs/{}.log", self.qualified(name).replace(' ', "-"));
        files::write(&files::target(&log), &finished.log)?;
        for verdict in verdict::judge(name, &finished) {
            self.record(verdict);
        }
        Ok(())
    }

    /// Records a test that xtask has made itself. `fault` says why it fails, if it does not hold.
    pub fn check(&mut self, name: &str, holds: bool, fault: impl FnOnce() -> String) {
        let faults = if holds { Vec::new() } else { vec![fault()] };
        self.record(Verdict { name: name.into(), faults, skipped: None });
    }

    fn record(&mut self, Verdict { name, faults, skipped }: Verdict) {
        if !faults.is_empty() {
            self.counts.failed += 1;
            println!("FAILED {name}");
            for fault in faults.iter().take(MAX_FAULTS_SHOWN) {
                println!("         {fault}");
            }
        } else if let Some(reason) = skipped {
            self.counts.skipped += 1;
            println!("skip   {name}\n         {reason}");
        } else {
            self.counts.passed += 1;
            println!("ok     {name}");
        }
    }
}
