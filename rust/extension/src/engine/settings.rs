//! This extension's project settings.

use godot::builtin::AnyArray;
use godot::classes::ProjectSettings;
use godot::prelude::*;
use godot::register::info::PropertyHint;

/// Whether `SceneTreeTimer`s are looked for.
pub const FIND_TIMERS: Switch = Switch { name: "checkpoints/rollback/find_timers", default: true };
/// The `progress_scope` of each manager that is left at its default.
pub const PROGRESS_SCOPE: Choice =
    Choice { name: "checkpoints/game/progress_scope", options: "Level,Game" };
/// The `persistence` of each manager that is left at its default.
pub const PERSISTENCE: Choice =
    Choice { name: "checkpoints/game/persistence", options: "Memory Only,Persisted" };
/// The `death_rolls_back` of each manager that is left at its default.
pub const DEATH_ROLLS_BACK: Switch =
    Switch { name: "checkpoints/game/death_rolls_back", default: true };

/// The autoloads that are tracked as by Everything.
pub const TRACKED_AUTOLOADS: List = List { name: "checkpoints/autoloads/tracked" };
/// The autoloads and their variables that are never set back, each as `Name` or `Name:variable`.
pub const KEPT_AUTOLOADS: List = List { name: "checkpoints/autoloads/kept_on_death" };
/// The autoloads that are not tracked. Only Set Up reads this, so as not to suggest them again.
pub const UNTRACKED_AUTOLOADS: List = List { name: "checkpoints/autoloads/not_tracked" };

/// Where saves are kept.
pub const SAVE_FOLDER: Path = Path {
    name: "checkpoints/saves/folder",
    default: "user://checkpoints",
    hint: PropertyHint::NONE,
    hint_text: "",
};
/// Whether a save holds a picture of the game.
pub const THUMBNAILS: Switch = Switch { name: "checkpoints/saves/thumbnails", default: false };
/// The script whose `migrate()` runs on a save of another version of the game.
pub const MIGRATION_SCRIPT: Path = Path {
    name: "checkpoints/saves/migration_script",
    default: "",
    hint: PropertyHint::FILE,
    hint_text: "*.gd",
};

/// A setting that names a file or a folder.
pub struct Path {
    pub name: &'static str,
    pub default: &'static str,
    hint: PropertyHint,
    hint_text: &'static str,
}

/// A setting that is on or off.
pub struct Switch {
    pub name: &'static str,
    default: bool,
}

/// A setting that is one of a few numbers, and 0 by default.
pub struct Choice {
    pub name: &'static str,
    options: &'static str,
}

/// A setting that is a list of names.
pub struct List {
    pub name: &'static str,
}

impl Switch {
    pub fn get(&self) -> bool {
        value_of(self.name).map_or(self.default, |value| value.booleanize())
    }
}

impl Choice {
    pub fn get(&self) -> i64 {
        value_of(self.name).and_then(|value| value.try_to_relaxed().ok()).unwrap_or(0)
    }

    /// What holds for a manager whose own property is `own`.
    pub fn unless_set(&self, own: i64) -> i64 {
        if own == 0 { self.get() } else { own }
    }

    fn register(&self) {
        register_default(self.name, &0.to_variant());
        describe(self.name, VariantType::INT, PropertyHint::ENUM, self.options);
    }
}

impl Path {
    pub fn get(&self) -> String {
        match value_of(self.name) {
            Some(value) => value.stringify().to_string().trim().to_owned(),
            None => self.default.to_owned(),
        }
    }

    fn register(&self) {
        register_default(self.name, &self.default.to_variant());
        describe(self.name, VariantType::STRING, self.hint, self.hint_text);
    }
}

impl List {
    /// Its entries, without blanks. One who edits `project.godot` may have typed an array or one string.
    pub fn get(&self) -> Vec<String> {
        let Some(value) = value_of(self.name) else { return Vec::new() };
        let entries: Vec<String> = match value.get_type() {
            VariantType::PACKED_STRING_ARRAY => {
                value.to::<PackedStringArray>().as_slice().iter().map(GString::to_string).collect()
            }
            VariantType::ARRAY => {
                value.to::<AnyArray>().iter_shared().map(|item| item.to_string()).collect()
            }
            _ => value.stringify().to_string().split(',').map(String::from).collect(),
        };
        let mut names = Vec::new();
        for entry in &entries {
            let name = entry.trim().to_owned();
            if !name.is_empty() && !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    /// `entries` as the setting holds them.
    pub fn value_of(entries: &[String]) -> Variant {
        entries.iter().map(GString::from).collect::<PackedStringArray>().to_variant()
    }
}

/// Has the editor list the settings. One that is left at its default is not written to `project.godot`.
pub fn register() {
    for switch in [FIND_TIMERS, THUMBNAILS, DEATH_ROLLS_BACK] {
        register_default(switch.name, &switch.default.to_variant());
    }
    SAVE_FOLDER.register();
    MIGRATION_SCRIPT.register();
    PROGRESS_SCOPE.register();
    PERSISTENCE.register();
    for list in [TRACKED_AUTOLOADS, KEPT_AUTOLOADS, UNTRACKED_AUTOLOADS] {
        register_default(list.name, &List::value_of(&[]));
    }
}

/// The game's own version, as its project settings give it.
pub fn game_version() -> String {
    value_of("application/config/version").unwrap_or("".to_variant()).stringify().to_string()
}

/// Tells the editor which kind of field to show for a setting.
fn describe(name: &str, kind: VariantType, hint: PropertyHint, hint_text: &str) {
    let info = vdict! {
        "name" => name,
        "type" => kind.ord(),
        "hint" => hint.ord(),
        "hint_string" => hint_text,
    };
    ProjectSettings::singleton().add_property_info(&info);
}

/// A setting's value, with any override for this platform.
fn value_of(name: &str) -> Option<Variant> {
    let settings = ProjectSettings::singleton();
    settings.has_setting(name).then(|| settings.get_setting_with_override(name))
}

fn register_default(name: &str, default: &Variant) {
    let mut settings = ProjectSettings::singleton();
    if !settings.has_setting(name) {
        settings.set_setting(name, default);
    }
    settings.set_initial_value(name, default);
    settings.set_as_basic(name, true);
}
