//! `cargo xtask test`.

mod engine;
mod games;
mod verdict;

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use verdict::Verdict;

use crate::addon::{self, Profile};
use crate::godot::Godot;
use crate::project::Project;
use crate::{files, process};

type Group = fn(&mut Session, &str) -> Result<()>;

const GROUPS: [(&str, Group); 7] = [
    ("rust", rust),
    ("engine", engine::suites),
    ("guards", engine::guards),
    ("editor", engine::editor),
    ("demo", games::demo),
    ("migration", games::migration),
    ("export", games::export),
];

/// One run of the tests.
struct Session {
    godot: Godot,
    library: PathBuf,
    passed: usize,
    failed: usize,
}

/// Runs the groups that `filter` names. What follows a slash is a filter within the group.
pub fn run(filter: &str) -> Result<()> {
    let (group, within) = filter.split_once('/').unwrap_or((filter, ""));
    let chosen: Vec<_> =
        GROUPS.iter().filter(|(name, _)| group.is_empty() || *name == group).collect();
    anyhow::ensure!(
        !chosen.is_empty(),
        "the groups are: {}",
        GROUPS.map(|(name, _)| name).join(", ")
    );
    let (godot, library) = (Godot::find()?, addon::build(Profile::Debug)?);
    let mut session = Session { godot, library, passed: 0, failed: 0 };
    for (name, group) in chosen {
        println!("\n== {name}");
        if let Err(error) = group(&mut session, within) {
            session.record(Verdict { name: (*name).into(), faults: vec![format!("{error:#}")] });
        }
    }
    println!("\n{} passed, {} failed", session.passed, session.failed);
    if session.failed > 0 || session.passed == 0 {
        std::process::exit(1);
    }
    Ok(())
}

impl Session {
    /// A scratch copy of a project in the checkout, with the addon in it, not yet imported.
    fn project(&self, source: &str, name: &str) -> Result<Project> {
        let project = Project::copy(&self.godot, source, &files::target("stage").join(name))?;
        project.add_addon(&self.library)?;
        Ok(project)
    }

    /// Runs a Godot process that reports its tests as `verdict` describes.
    fn judge(&mut self, name: &str, command: &mut Command, seconds: u64) -> Result<()> {
        let finished = process::capture(command, seconds)?;
        files::write(
            &files::target(&format!("test-logs/{}.log", name.replace(' ', "-"))),
            &finished.log,
        )?;
        verdict::judge(name, &finished).into_iter().for_each(|verdict| self.record(verdict));
        Ok(())
    }

    fn check(&mut self, name: &str, holds: bool, fault: impl FnOnce() -> String) {
        self.record(Verdict {
            name: name.into(),
            faults: (!holds).then(fault).into_iter().collect(),
        });
    }

    fn record(&mut self, Verdict { name, faults }: Verdict) {
        let (word, count) =
            if faults.is_empty() { ("ok", &mut self.passed) } else { ("FAILED", &mut self.failed) };
        *count += 1;
        println!("{word:6} {name}");
        faults.iter().take(8).for_each(|fault| println!("         {fault}"));
    }
}

fn rust(session: &mut Session, filter: &str) -> Result<()> {
    let arguments =
        ["test", "--no-fail-fast", "--package=checkpoints-core", "--package=xtask", filter];
    let finished = process::capture(&mut process::cargo(&arguments), 1800)?;
    for line in finished.log.lines() {
        if let Some((name, result)) =
            line.strip_prefix("test ").and_then(|it| it.split_once(" ... "))
        {
            session.check(name, result == "ok", || result.into());
        }
    }
    anyhow::ensure!(finished.status.is_some_and(|status| status.success()), "{}", finished.log);
    Ok(())
}
