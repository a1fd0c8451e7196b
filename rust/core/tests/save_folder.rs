//! Saves on disk.

use std::error::Error;
use std::fs;

use checkpoints_core::save::{Backup, Folder, Save, SaveError, Slot, Slots};

type Outcome = Result<(), Box<dyn Error>>;

fn at(saved_at: i64) -> Save {
    Save { saved_at, ..Save::default() }
}

#[test]
fn a_slot_is_a_plain_file_name_everywhere() {
    for name in ["default", "slot 1", "セーブ.2", "console"] {
        assert!(Slot::new(name).is_ok(), "{name}");
    }
    for name in
        ["", "..", "../x", "a/b", "a\\b", "c:", "nul", "COM1.x", "x.", "a\0", &"x".repeat(201)]
    {
        assert!(Slot::new(name).is_err(), "{name}");
    }
}

#[test]
fn a_damaged_save_and_a_damaged_backup_are_both_kept() -> Outcome {
    let scratch = tempfile::tempdir()?;
    let slot = Slot::new("a")?;
    for file in ["a.json", "a.json.bak"] {
        fs::write(scratch.path().join(file), file)?;
    }
    let loaded = Folder::new(scratch.path()).load(&slot)?;
    assert_eq!((loaded.save, loaded.damaged.len()), (None, 2));
    assert_eq!(fs::read_to_string(scratch.path().join("a.damaged-2"))?, "a.json.bak");
    Ok(())
}

#[test]
fn queued_writes_end_with_the_newest_and_an_erasure_among_them_holds() -> Outcome {
    let scratch = tempfile::tempdir()?;
    let slot = Slot::new("a")?;
    let folder = Folder::new(scratch.path().join("saves"));
    folder.write(&slot, &at(0), Backup::Keep)?;
    let mut slots = Slots::new(folder.clone());
    for time in 1..=50 {
        let backup = if time == 25 { Backup::Discard } else { Backup::Keep };
        slots.update(&slot, backup, |save| *save = at(time))?;
    }
    drop(slots);
    assert_eq!(folder.peek(&slot), Some(at(50)));
    fs::write(folder.path(&slot), "")?;
    assert!(folder.load(&slot)?.save.is_none_or(|backup| backup.saved_at >= 25));
    Ok(())
}

#[test]
fn a_second_copy_of_the_game_is_told_and_writes_nothing() -> Outcome {
    let scratch = tempfile::tempdir()?;
    let slot = Slot::new("a")?;
    let folder = Folder::new(scratch.path().join("saves"));
    let mut first = Slots::new(folder.clone());
    let mut second = Slots::new(folder.clone());
    first.update(&slot, Backup::Keep, |save| *save = at(1))?;
    let refusal = second.update(&slot, Backup::Keep, |save| *save = at(2));
    assert!(matches!(refusal, Err(SaveError::InUse(_))), "{refusal:?}");
    drop(first);
    while folder.lock(&slot).is_err() {
        std::thread::yield_now();
    }
    assert_eq!(folder.peek(&slot), Some(at(1)));
    second.update(&slot, Backup::Keep, |save| *save = at(3))?;
    assert_eq!(second.peek(&slot), Some(at(3)));
    Ok(())
}

#[test]
fn a_second_copy_of_the_game_deletes_nothing() -> Outcome {
    let scratch = tempfile::tempdir()?;
    let slot = Slot::new("a")?;
    let folder = Folder::new(scratch.path().join("saves"));
    folder.write(&slot, &at(1), Backup::Keep)?;
    let first_copy = folder.lock(&slot)?;
    let mut second = Slots::new(folder.clone());
    let refusal = second.delete(&slot);
    assert!(matches!(refusal, Err(SaveError::InUse(_))), "{refusal:?}");
    assert_eq!(folder.peek(&slot), Some(at(1)));
    drop(first_copy);
    second.delete(&slot)?;
    assert_eq!(folder.peek(&slot), None);
    Ok(())
}

#[test]
fn a_slot_that_differs_from_another_only_in_case_is_refused() -> Outcome {
    let scratch = tempfile::tempdir()?;
    let lower = Slot::new("alice")?;
    let upper = Slot::new("Alice")?;
    let mut slots = Slots::new(Folder::new(scratch.path().join("saves")));
    slots.update(&lower, Backup::Keep, |save| *save = at(1))?;
    let refusal = slots.update(&upper, Backup::Keep, |save| *save = at(2));
    assert!(refusal.is_err_and(|error| error.to_string().contains("only in case")));
    assert!(slots.delete(&upper).is_err());
    assert_eq!(slots.peek(&lower), Some(at(1)));
    Ok(())
}
