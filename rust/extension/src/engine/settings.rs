//! This extension's project settings.

use godot::classes::ProjectSettings;
use godot::prelude::*;

/// Whether `SceneTreeTimer`s are looked for.
pub const FIND_TIMERS: Switch = Switch { name: "checkpoints/rollback/find_timers", default: true };

/// A setting that is on or off.
pub struct Switch {
    name: &'static str,
    default: bool,
}

impl Switch {
    /// Its value, with any override for this platform.
    pub fn get(&self) -> bool {
        let settings = ProjectSettings::singleton();
        if settings.has_setting(self.name) {
            settings.get_setting_with_override(self.name).booleanize()
        } else {
            self.default
        }
    }

    fn register(&self) {
        let mut settings = ProjectSettings::singleton();
        if !settings.has_setting(self.name) {
            settings.set_setting(self.name, &self.default.to_variant());
        }
        settings.set_initial_value(self.name, &self.default.to_variant());
        settings.set_as_basic(self.name, true);
    }
}

/// Has the editor list them. One that is left at its default is not written to `project.godot`.
pub fn register() {
    FIND_TIMERS.register();
}
