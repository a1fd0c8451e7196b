//! `cargo xtask test`.

mod engine;
mod exports;
mod games;
mod launcher;
mod verdict;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use launcher::Launcher;
use verdict::Verdict;

use crate::addon::{self, Library, Profile};
use crate::godot::{Godot, templates};
use crate::platform::Platform;
use crate::project::Project;
use crate::{cross, files, package, process};

type Group = (&'static str, fn(&mut Session, &str) -> Result<()>);

const HOST_GROUPS: &[Group] = &[
    ("rust", rust),
    ("engine", engine::suites),
    ("physics_thread", engine::physics_thread),
    ("guards", engine::guards),
    ("editor", engine::editor),
    ("demo", games::demos),
    ("migration", games::migration),
    ("patches", games::patches),
    ("export", exports::from_the_zip),
    ("export_messages", exports::messages),
];
const WEB_GROUPS: &[Group] = &[
    ("engine", engine::suites),
    ("browser", engine::browser),
    ("demo", games::demos),
    ("reload", games::page_reload),
    ("export", exports::from_the_zip),
];
const WINDOWS_GROUPS: &[Group] =
    &[("engine", engine::suites), ("demo", games::demos), ("export", exports::from_the_zip)];

/// One run of the tests.
struct Session {
    godot: Godot,
    /// Where the games are run.
    platform: Platform,
    /// The editor's, and the platform's if that is another.
    libraries: Vec<Library>,
    /// The package under test, if the libraries were not built here.
    zip: Option<PathBuf>,
    passed: usize,
    failed: usize,
    skipped: usize,
}

/// Runs what `filter` names: `[web/ or windows/]group/filter within the group`.
pub fn run(filter: &str, zip: Option<&Path>) -> Result<()> {
    let (platform, groups, filter) = match split(filter) {
        ("web", rest) => (Platform::Web, WEB_GROUPS, rest),
        ("windows", rest) => (Platform::Windows, WINDOWS_GROUPS, rest),
        _ => (Platform::host()?, HOST_GROUPS, filter),
    };
    let (group, within) = split(filter);
    let names: Vec<_> = groups.iter().map(|(name, _)| *name).collect();
    ensure!(group.is_empty() || names.contains(&group), "the groups are: {}", names.join(", "));
    let mut session = Session::new(platform, zip)?;
    for (name, run) in groups.iter().filter(|(name, _)| group.is_empty() || *name == group) {
        println!("\n== {name}");
        if let Err(error) = run(&mut session, within) {
            session.check(name, false, || format!("{error:#}"));
        }
    }
    let Session { passed, failed, skipped, .. } = session;
    println!("\n{passed} passed, {failed} failed, {skipped} skipped");
    if failed > 0 || passed == 0 {
        std::process::exit(1);
    }
    Ok(())
}

fn split(filter: &str) -> (&str, &str) {
    filter.split_once('/').unwrap_or((filter, ""))
}

impl Session {
    fn new(platform: Platform, zip: Option<&Path>) -> Result<Self> {
        let godot = Godot::find()?;
        let libraries = match zip {
            Some(zip) => package::libraries_of(zip)?,
            None if platform == Platform::host()? => vec![addon::build(Profile::Debug)?],
            None => vec![addon::build(Profile::Debug)?, cross::build(platform)?],
        };
        let zip = zip.map(PathBuf::from);
        Ok(Self { godot, platform, libraries, zip, passed: 0, failed: 0, skipped: 0 })
    }

    fn is_on_host(&self) -> bool {
        Platform::host().is_ok_and(|host| host == self.platform)
    }

    /// `name`, set apart from the same name on another platform.
    fn qualified(&self, name: &str) -> String {
        match self.is_on_host() {
            true => name.into(),
            false => format!("{:?}-{name}", self.platform).to_lowercase(),
        }
    }

    /// A scratch copy of a project in the checkout, with the addon in it, not yet imported.
    fn project(&self, source: &str, name: &str) -> Result<Project> {
        let scratch = files::target("stage").join(self.qualified(name));
        let project = Project::copy(&self.godot, source, &scratch)?;
        addon::copy_to(&project.folder.join(addon::FOLDER), &self.libraries)?;
        addon::register(&project.folder)?;
        Ok(project)
    }

    /// Makes an imported project ready to run, as a debug build, on the platform under test.
    fn launcher(&self, project: Project) -> Result<Launcher> {
        if self.is_on_host() {
            return Ok(Launcher::unexported(project));
        }
        // Tests read scene files as text, and build on them.
        project.add_settings("[editor]\nexport/convert_text_resources_to_binary=false")?;
        Launcher::exported(project, &templates::find(&self.godot, self.platform, Profile::Debug)?)
    }

    /// Runs a Godot process that reports its tests as `verdict` describes.
    fn judge(&mut self, name: &str, command: &mut Command, seconds: u64) -> Result<()> {
        let finished = process::capture(command, seconds)?;
        let log = format!("test-logs/{}.log", self.qualified(name).replace(' ', "-"));
        files::write(&files::target(&log), &finished.log)?;
        for verdict in verdict::judge(name, &finished) {
            self.record(verdict);
        }
        Ok(())
    }

    fn check(&mut self, name: &str, holds: bool, fault: impl FnOnce() -> String) {
        let faults = (!holds).then(fault).into_iter().collect();
        self.record(Verdict { name: name.into(), faults, skipped: None });
    }

    fn record(&mut self, Verdict { name, faults, skipped }: Verdict) {
        if !faults.is_empty() {
            self.failed += 1;
            println!("FAILED {name}");
            for fault in faults.iter().take(8) {
                println!("         {fault}");
            }
        } else if let Some(reason) = skipped {
            self.skipped += 1;
            println!("skip   {name}\n         {reason}");
        } else {
            self.passed += 1;
            println!("ok     {name}");
        }
    }
}

fn rust(session: &mut Session, filter: &str) -> Result<()> {
    let arguments =
        ["test", "--no-fail-fast", "--package=checkpoints-core", "--package=xtask", filter];
    let finished = process::capture(&mut process::cargo(&arguments), 1800)?;
    for line in finished.log.lines() {
        if let Some((name, result)) =
            line.strip_prefix("test ").and_then(|rest| rest.split_once(" ... "))
        {
            session.check(name, result == "ok", || result.into());
        }
    }
    ensure!(finished.status.is_some_and(|status| status.success()), "{}", finished.log);
    Ok(())
}
