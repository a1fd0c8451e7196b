//! The name of a save.

use super::SaveError;
use crate::LevelKey;

/// The longest name, in bytes. Most disks allow 255, and a slot's files add their endings.
const MAX_NAME_BYTES: usize = 200;

/// What Windows allows in no file name.
const FORBIDDEN: &str = r#"/\:*?"<>|"#;

/// A name that is a plain file name on every platform, and so cannot lead out of the folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot(String);

impl Slot {
    /// Checks `name`.
    ///
    /// # Errors
    /// [`SaveError::BadSlot`] if it is empty, too long, a path, or a name that Windows reserves.
    pub fn new(name: &str) -> Result<Self, SaveError> {
        if is_plain_file_name(name) {
            Ok(Self(name.into()))
        } else {
            Err(SaveError::BadSlot(name.into()))
        }
    }

    /// The name.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

fn is_plain_file_name(name: &str) -> bool {
    if name.is_empty() || name.len() > MAX_NAME_BYTES {
        return false;
    }
    // Windows drops dots and spaces at the end, Unix hides a file that begins with a dot, and `..`
    // is the folder above.
    if name.starts_with(['.', ' ']) || name.ends_with(['.', ' ']) {
        return false;
    }
    if name.contains(|letter: char| letter.is_control() || FORBIDDEN.contains(letter)) {
        return false;
    }
    !is_windows_device(name)
}

/// Whether Windows takes `name` for a device, such as `NUL` or `COM1`, whatever ending follows.
fn is_windows_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).to_ascii_uppercase();
    match stem.as_bytes() {
        b"CON" | b"PRN" | b"AUX" | b"NUL" => true,
        [port @ .., b'1'..=b'9'] => port == b"COM" || port == b"LPT",
        _ => false,
    }
}

impl LevelKey {
    /// The level's slot, if it is persisted under a name that is allowed.
    pub fn valid_slot(&self) -> Option<Slot> {
        Slot::new(self.slot.as_deref()?).ok()
    }
}
