//! The versions of the engine other than the one that is installed.

use anyhow::Result;

use super::engine;
use super::session::Session;
use crate::api;

/// Checks each engine name in the source against every supported version.
pub fn api(session: &mut Session, _filter: &str) -> Result<()> {
    let faults = api::check()?;
    if faults.is_empty() {
        session.check(
            "api: every engine name is in each supported version, or guarded",
            true,
            String::new,
        );
    }
    for fault in &faults {
        session.check("api", false, || fault.clone());
    }
    if !faults.is_empty() {
        println!(
            "The lists are in rust/xtask/src/api/. A word that is not meant as the engine's goes into COINCIDENCES."
        );
    }
    Ok(())
}

/// Runs the code that the library has for older engines.
pub fn older_paths(session: &mut Session, filter: &str) -> Result<()> {
    let project = engine::prepare(session)?;
    for path in &api::OLDER_PATHS {
        for tests in path.tests.iter().filter(|tests| tests.contains(filter)) {
            let (suite, test) = super::split_filter(tests);
            println!("As in Godot {}:", path.version);
            let mut game = project.game();
            game.env(api::ACT_AS, path.version).args(["--", &format!("suites/{suite}"), test]);
            session.judge(
                &format!("older_paths {} {suite} {test}", path.version),
                &mut game,
                900,
            )?;
        }
    }
    Ok(())
}
