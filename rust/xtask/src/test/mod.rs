//! `cargo xtask test`.

mod engine;
mod exports;
mod games;
mod install;
mod launcher;
mod session;
mod verdict;
mod versions;

use std::path::Path;

use anyhow::{Result, ensure};
use session::{Counts, Session};

use crate::platform::Platform;
use crate::process;

/// A group's name, and the function that runs those of its tests that a filter names.
type Group = (&'static str, fn(&mut Session, &str) -> Result<()>);

const HOST_GROUPS: &[Group] = &[
    ("rust", rust),
    ("api", versions::api),
    ("engine", engine::suites),
    ("older_paths", versions::older_paths),
    ("physics_thread", engine::physics_thread),
    ("guards", engine::guards),
    ("editor", engine::editor),
    ("install", install::run),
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

/// Runs what `filter` names: `[web/ or windows/]group/filter within the group`.
pub fn run(filter: &str, zip: Option<&Path>) -> Result<()> {
    let (platform, groups, filter) = match split_filter(filter) {
        ("web", rest) => (Platform::Web, WEB_GROUPS, rest),
        ("windows", rest) => (Platform::Windows, WINDOWS_GROUPS, rest),
        _ => (Platform::host()?, HOST_GROUPS, filter),
    };
    let (wanted, within) = split_filter(filter);
    let names: Vec<_> = groups.iter().map(|(name, _)| *name).collect();
    ensure!(wanted.is_empty() || names.contains(&wanted), "the groups are: {}", names.join(", "));

    let mut session = Session::new(platform, zip)?;
    for &(name, run_group) in groups {
        if !wanted.is_empty() && name != wanted {
            continue;
        }
        println!("\n== {name}");
        // A group that cannot go on is one failure, and the others still run.
        if let Err(error) = run_group(&mut session, within) {
            session.check(name, false, || format!("{error:#}"));
        }
    }

    let Counts { passed, failed, skipped } = session.counts;
    println!("\n{passed} passed, {failed} failed, {skipped} skipped");
    // A filter that is misspelt runs nothing, which must not look like success.
    if failed > 0 || passed == 0 {
        std::process::exit(1);
    }
    Ok(())
}

/// A filter's first part, and the rest of it.
fn split_filter(filter: &str) -> (&str, &str) {
    filter.split_once('/').unwrap_or((filter, ""))
}

/// The tests of the crates that need no engine.
fn rust(session: &mut Session, filter: &str) -> Result<()> {
    let arguments =
        ["test", "--no-fail-fast", "--package=checkpoints-core", "--package=xtask", filter];
    let finished = process::capture(&mut process::cargo(&arguments), 1800)?;
    for line in finished.log.lines() {
        if let Some(report) = line.strip_prefix("test ")
            && let Some((name, result)) = report.split_once(" ... ")
        {
            session.check(name, result == "ok", || result.into());
        }
    }
    ensure!(finished.status.is_some_and(|status| status.success()), "{}", finished.log);
    Ok(())
}
