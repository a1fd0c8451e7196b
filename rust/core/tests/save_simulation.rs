//! Saves on a simulated disk, which stops or fails at every step and at every pair of steps.

use std::collections::BTreeMap;
use std::io::{Error, ErrorKind, Result};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use checkpoints_core::save::{
    Backup, Fingerprint, Folder, Lock, Save, SaveError, Slot, Slots, Storage,
};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    /// One call fails, and the process goes on.
    Fails,
    /// The process ends. The system keeps what it was given.
    Killed,
    /// Nothing that was not synced is kept.
    PowerCut,
    /// The same, but the names had reached the disk before the contents.
    PowerCutAfterNames,
}

/// A defect that the simulation must notice.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Defect {
    NoFileSync,
    NoFolderSync,
    /// The damaged save goes before its backup has taken its place.
    EarlyRemoval,
}

struct File {
    contents: Vec<u8>,
    /// What a power cut leaves of it.
    synced: Vec<u8>,
}

#[derive(Default)]
struct State {
    files: Vec<File>,
    /// Each name's index in `files`.
    names: BTreeMap<String, usize>,
    synced_names: BTreeMap<String, usize>,
    steps: usize,
    faults: Vec<(usize, Fault)>,
    stopped: Option<Fault>,
    defect: Option<Defect>,
}

#[derive(Default)]
struct Simulated(Mutex<State>);

impl Simulated {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Counts one call to the disk. It fails if a fault is due, or the process has stopped.
    fn step(&self) -> Result<MutexGuard<'_, State>> {
        let mut state = self.state();
        if state.stopped.is_some() {
            return Err(Error::other("a fault"));
        }

        state.steps += 1;
        let due = state.faults.iter().find(|(step, _)| *step == state.steps);
        let Some(&(_, fault)) = due else { return Ok(state) };
        if fault != Fault::Fails {
            state.stopped = Some(fault);
        }
        Err(Error::other("a fault"))
    }

    /// Starts the process again. After a power cut, what was not synced is lost.
    fn restart(&self) {
        let mut state = self.state();
        let fault = state.stopped.take();
        if matches!(fault, Some(Fault::PowerCut | Fault::PowerCutAfterNames)) {
            for file in &mut state.files {
                file.contents.clone_from(&file.synced);
            }
            if fault == Some(Fault::PowerCut) {
                state.names = state.synced_names.clone();
            }
            state.synced_names = state.names.clone();
        }
    }
}

impl State {
    fn file(&mut self, name: &str) -> Result<&mut File> {
        Ok(&mut self.files[*self.names.get(name).ok_or(ErrorKind::NotFound)?])
    }
}

impl Storage for Simulated {
    fn path(&self, name: &str) -> PathBuf {
        name.into()
    }

    fn names(&self) -> Vec<String> {
        self.state().names.keys().cloned().collect()
    }

    fn fingerprint(&self, name: &str) -> Result<Option<Fingerprint>> {
        Ok(self.step()?.file(name).ok().map(|file| (file.contents.len() as u64, None)))
    }

    fn read(&self, name: &str, _limit: u64) -> Result<Vec<u8>> {
        Ok(self.step()?.file(name)?.contents.clone())
    }

    fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let mut state = self.step()?;
        let file = state.files.len();
        // A write takes two steps, so that a fault can leave half of it.
        state.files.push(File { contents: bytes[..bytes.len() / 2].into(), synced: Vec::new() });
        state.names.insert(name.into(), file);
        drop(state);
        self.step()?.files[file].contents = bytes.into();
        Ok(())
    }

    fn sync_file(&self, name: &str) -> Result<()> {
        let mut state = self.step()?;
        if state.defect != Some(Defect::NoFileSync) {
            let File { contents, synced } = state.file(name)?;
            synced.clone_from(contents);
        }
        Ok(())
    }

    fn rename(&self, from: &str, to: &str) -> Result<()> {
        let mut state = self.step()?;
        let file = state.names.remove(from).ok_or(ErrorKind::NotFound)?;
        state.names.insert(to.into(), file);
        if state.defect == Some(Defect::EarlyRemoval) && to.contains("damaged") {
            state.names.remove("a.json");
        }
        Ok(())
    }

    fn remove(&self, name: &str) -> Result<()> {
        self.step()?.names.remove(name);
        Ok(())
    }

    fn sync_folder(&self) -> Result<()> {
        let mut state = self.step()?;
        if state.defect != Some(Defect::NoFolderSync) {
            state.synced_names = state.names.clone();
        }
        Ok(())
    }

    fn lock(&self, _name: &str) -> Result<Option<Lock>> {
        Ok(Some(Arc::new(())))
    }
}

#[derive(Clone, Copy, Debug)]
enum Work {
    Write(Backup),
    Recover,
    Delete,
    /// A manual save over the slot's.
    Copy,
    /// The save is replaced by one that was migrated.
    Migrate,
}

fn at(saved_at: i64) -> Save {
    Save { saved_at, ..Save::default() }
}

fn migrate(folder: &Folder, slot: &Slot, time: i64) -> std::result::Result<(), SaveError> {
    folder.keep_before_update(slot)?;
    folder.write(slot, &at(time), Backup::Keep)
}

/// Starts with save 2 and backup 1, does `work` twice under `faults`, and loads. Returns the number of
/// steps, or what was wrong.
fn simulate(
    work: Work,
    faults: &[(usize, Fault)],
    defect: Option<Defect>,
) -> std::result::Result<usize, String> {
    let disk = Arc::new(Simulated::default());
    let slot = Slot::new("a").map_err(|error| error.to_string())?;
    let folder = Folder::in_storage(disk.clone());
    for time in [1, 2] {
        folder.write(&slot, &at(time), Backup::Keep).map_err(|error| error.to_string())?;
    }
    // What a load may find: the newest save that was acknowledged, or any that was tried since.
    let mut allowed = vec![Some(2)];
    let mut state = disk.state();
    if let (Work::Recover, Ok(file)) = (work, state.file("a.json")) {
        *file = File { contents: b"{".into(), synced: b"{".into() };
        allowed = vec![Some(1)];
    }
    state.steps = 0;
    state.faults = faults.into();
    state.defect = defect;
    drop(state);
    for time in [3, 4] {
        let (result, outcome) = match work {
            Work::Write(backup) => (folder.write(&slot, &at(time), backup), Some(time)),
            Work::Recover => (folder.load(&slot).map(drop), Some(1)),
            Work::Delete => (folder.delete(&slot), None),
            Work::Copy => (Slots::new(folder.clone()).write_copy(&slot, &at(time)), Some(time)),
            Work::Migrate => (migrate(&folder, &slot, time), Some(time)),
        };
        if result.is_ok() {
            allowed.clear();
        }
        allowed.push(outcome);
        disk.restart();
    }
    let steps = disk.state().steps;
    disk.state().faults.clear();
    disk.state().stopped = Some(Fault::PowerCut);
    disk.restart();
    let found = folder.load(&slot).map(|loaded| loaded.save.map(|save| save.saved_at));
    if matches!(work, Work::Migrate) && found.as_ref().is_ok_and(|found| *found != Some(2)) {
        let kept =
            disk.read("a.before-update-1", 0).ok().and_then(|bytes| Save::decode(&bytes).ok());
        if kept != Some(at(2)) {
            return Err(format!("a migration under {faults:?} keeps {kept:?} beside the save"));
        }
    }
    match found {
        Ok(found) if allowed.contains(&found) => Ok(steps),
        found => Err(format!("{work:?} under {faults:?} leaves {found:?}, not one of {allowed:?}")),
    }
}

fn simulate_all(defect: Option<Defect>) -> std::result::Result<usize, String> {
    let kinds = [Fault::Fails, Fault::Killed, Fault::PowerCut, Fault::PowerCutAfterNames];
    let writes = [Backup::Keep, Backup::Discard, Backup::Unchanged].map(Work::Write);
    let mut runs = 0;
    for work in writes.into_iter().chain([Work::Recover, Work::Delete, Work::Copy, Work::Migrate]) {
        // A run that is stopped begins again, and so takes more steps than one that is not.
        let steps = 2 * simulate(work, &[], defect)?;
        let faults: Vec<_> = (1..=steps).flat_map(|step| kinds.map(|kind| (step, kind))).collect();
        for &first in &faults {
            for &second in faults.iter().filter(|second| second.0 > first.0) {
                simulate(work, &[first, second], defect)?;
                runs += 1;
            }
        }
    }
    Ok(runs)
}

#[test]
fn the_newest_acknowledged_save_outlives_any_two_faults() {
    let runs = simulate_all(None).unwrap();
    assert!(runs > 10_000, "{runs}");
}

#[test]
fn the_simulation_notices_a_missing_sync_and_a_wrong_order() {
    for defect in [Defect::NoFileSync, Defect::NoFolderSync, Defect::EarlyRemoval] {
        assert!(simulate_all(Some(defect)).is_err(), "{defect:?}");
    }
}

#[test]
fn a_failed_write_is_told_once_and_stays_due_until_it_lands() {
    let disk = Arc::new(Simulated::default());
    let slot = Slot::new("a").unwrap();
    let mut slots = Slots::new(Folder::in_storage(disk.clone()));
    slots.open(&slot);
    disk.state().stopped = Some(Fault::Killed);
    slots.update(&slot, Backup::Keep, |save| *save = at(1)).unwrap();
    for _ in 0..3 {
        slots.flush();
    }
    let told: Vec<_> =
        slots.poll(Duration::ZERO).iter().map(|written| written.result.is_ok()).collect();
    assert_eq!((told, slots.is_written(&slot)), (vec![false], false));
    disk.restart();
    while !slots.poll(Duration::from_secs(60)).iter().any(|written| written.result.is_ok()) {
        std::thread::yield_now();
    }
    assert_eq!(Folder::in_storage(disk).peek(&slot), Some(at(1)));
}

#[test]
fn a_migrated_save_is_never_written_unless_the_old_file_is_kept() {
    let slot = Slot::new("a").unwrap();
    for step in 1..40 {
        let disk = Arc::new(Simulated::default());
        let folder = Folder::in_storage(disk.clone());
        folder.write(&slot, &at(1), Backup::Keep).unwrap();
        let mut slots = Slots::new(folder.clone());
        slots.open(&slot);
        let now = disk.state().steps;
        disk.state().faults = vec![(now + step, Fault::Fails)];

        slots.replace_migrated(&slot, at(2), true);
        disk.state().faults.clear();
        slots.update(&slot, Backup::Keep, |save| save.saved_at += 1).unwrap();
        slots.flush();
        let kept = Save::decode(&disk.read("a.before-update-1", 0).unwrap()).unwrap();
        assert_eq!((kept, folder.peek(&slot)), (at(1), Some(at(3))), "step {step}");
    }
}
