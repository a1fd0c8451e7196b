//! Debug mode's keys. A project rebinds one by adding its action to the Input Map.

use godot::classes::{InputEventKey, InputMap};
use godot::global::Key;
use godot::prelude::*;

use super::commands;
use crate::level::Level;

/// One key, and the command that it runs.
pub struct Shortcut {
    pub action: &'static str,
    /// F7 to F10 are left alone: the editor uses them to pause, stop and step the running game.
    default: Key,
    pub label: &'static str,
    pub run: fn(&Level),
}

pub const SHORTCUTS: [Shortcut; 6] = [
    Shortcut {
        action: "checkpoints_previous",
        default: Key::F1,
        label: "Previous checkpoint",
        run: |level| _ = commands::warp_by(level, -1),
    },
    Shortcut {
        action: "checkpoints_next",
        default: Key::F2,
        label: "Next checkpoint",
        run: |level| _ = commands::warp_by(level, 1),
    },
    Shortcut {
        action: "checkpoints_respawn",
        default: Key::F3,
        label: "Respawn",
        run: commands::respawn,
    },
    Shortcut {
        action: "checkpoints_temporary",
        default: Key::F4,
        label: "Temporary checkpoint here",
        run: commands::add_temporary,
    },
    Shortcut {
        action: "checkpoints_reload",
        default: Key::F5,
        label: "Reload level from disk",
        run: commands::reload_from_disk,
    },
    Shortcut {
        action: "checkpoints_rewind",
        default: Key::F6,
        label: "Rewind one checkpoint",
        run: |level| _ = commands::rewind(level),
    },
];

/// Adds each action that the Input Map lacks.
pub fn register_all() {
    for shortcut in &SHORTCUTS {
        shortcut.register();
    }
}

impl Shortcut {
    /// Adds the action with its default key, unless the project has it.
    fn register(&self) {
        let mut map = InputMap::singleton();
        if !map.has_action(self.action) {
            let mut key = InputEventKey::new_gd();
            key.set_keycode(self.default);
            map.add_action(self.action);
            map.action_add_event(self.action, &key);
        }
    }

    /// The name of the key or button that its action is bound to.
    pub fn binding(&self) -> String {
        self.register();
        let Some(event) = InputMap::singleton().action_get_events(self.action).front() else {
            return "-".into();
        };
        // The engine marks a physical key in one of two ways, by its version.
        let text = event.as_text().to_string();
        text.trim_end_matches(" - Physical").trim_end_matches(" (Physical)").into()
    }
}
