//! The name of a save.

use super::SaveError;
use crate::LevelKey;

/// A name that is a plain file name on every platform, and so cannot lead out of the folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot(String);

impl Slot {
    /// Checks `name`.
    ///
    /// # Errors
    /// [`SaveError::BadSlot`] if it is empty, too long, a path, or a name that Windows reserves.
    pub fn new(name: &str) -> Result<Self, SaveError> {
        let plain = (1..=200).contains(&name.len())
            && name.trim_matches(['.', ' ']) == name
            && !name.contains(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c))
            && !is_windows_device(name);
        if plain { Ok(Self(name.into())) } else { Err(SaveError::BadSlot(name.into())) }
    }

    /// The name.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

fn is_windows_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).to_ascii_uppercase();
    match stem.as_bytes() {
        b"CON" | b"PRN" | b"AUX" | b"NUL" => true,
        [port @ .., b'1'..=b'9'] => port == b"COM" || port == b"LPT",
        _ => false,
    }
}

impl LevelKey {
    /// Its slot, unless the name is no slot's.
    pub fn valid_slot(&self) -> Option<Slot> {
        Slot::new(self.slot.as_deref()?).ok()
    }
}
