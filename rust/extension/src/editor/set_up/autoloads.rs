//! Set Up's table of autoloads: each with its variables, and what a death does to it.

use checkpoints_core::script_tokens::ScriptTokens;
use godot::classes::tree_item::TreeCellMode;
use godot::classes::{ProjectSettings, ResourceLoader, Script, Tree, TreeItem};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use crate::editor::table;
use crate::editor::undo::Action;
use crate::engine::field;
use crate::engine::files::{load_scene, path_of};
use crate::engine::script::named_with;
use crate::engine::settings::{KEPT_AUTOLOADS, List, TRACKED_AUTOLOADS, UNTRACKED_AUTOLOADS};

/// What only the player's options and the music use.
const CLASSES_OF_OPTIONS: [&str; 5] =
    ["AudioServer", "DisplayServer", "InputMap", "TranslationServer", "AudioStreamPlayer"];
/// Only a suggestion rests on these, which the designer sees and may change.
const NAMES_OF_OPTIONS: [&str; 13] = [
    "setting",
    "option",
    "config",
    "pref",
    "music",
    "audio",
    "sound",
    "sfx",
    "input",
    "scene",
    "loader",
    "transition",
    "fade",
];

/// What a death does to an autoload, in the order in which the table offers it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Answer {
    Progress,
    Kept,
    NotTracked,
}

struct Autoload {
    name: String,
    /// Its script or its scene.
    file: String,
}

pub fn new_table() -> Gd<Tree> {
    let columns = ["Autoload", "On a death"];
    let mut table = table::new(&columns, &columns);
    table.set_hide_folding(false);
    table
}

/// Lists every autoload with the project's answer, or else a suggestion. `targets` are those of the level's
/// own trackers.
pub fn fill(table: &mut Gd<Tree>, targets: &[String]) {
    table::clear(table);
    let kept = KEPT_AUTOLOADS.get();
    for Autoload { name, file } in in_project() {
        let script = script_in(&file);
        let variables = script.as_ref().map(data_variables).unwrap_or_default();
        let has_tracker = targets.iter().any(|path| path.trim_start_matches("/root/") == name);
        let answer = if kept.contains(&name) {
            Answer::Kept
        } else if TRACKED_AUTOLOADS.get().contains(&name) {
            Answer::Progress
        } else if has_tracker || UNTRACKED_AUTOLOADS.get().contains(&name) || variables.is_empty() {
            Answer::NotTracked
        } else {
            suggestion(&name, script.as_ref())
        };

        let Some(mut row) = table::add_row(table, std::slice::from_ref(&name)) else { return };
        // A range cell whose text is a list shows as a drop-down.
        let choices = if has_tracker {
            "Progress,Kept on death,As this level's tracker says"
        } else {
            "Progress,Kept on death,Not tracked"
        };
        row.set_cell_mode(1, TreeCellMode::RANGE);
        row.set_text(1, choices);
        row.set_range(1, f64::from(answer as u8));
        row.set_editable(1, true);
        row.set_collapsed(answer == Answer::NotTracked);

        for variable in &variables {
            let Some(mut below) = row.create_child() else { return };
            below.set_text(0, variable);
            below.set_cell_mode(1, TreeCellMode::CHECK);
            below.set_text(1, "Kept on death");
            below.set_checked(1, kept.contains(&format!("{name}:{variable}")));
            below.set_editable(1, true);
        }
    }
}

/// Writes the table's answers to the project's settings.
pub fn apply(table: &Gd<Tree>, action: &mut Action) {
    let Some(root) = table.get_root() else { return };
    let mut tracked = Vec::new();
    let mut kept = KEPT_AUTOLOADS.get();
    let mut untracked = Vec::new();
    for row in root.get_children().iter_shared() {
        let name = row.get_text(0).to_string();
        set_listed(&mut kept, &name, answer_in(&row) == Answer::Kept);
        // An entry that the table does not show, such as one for a child's property, stays.
        for below in row.clone().get_children().iter_shared() {
            set_listed(&mut kept, &format!("{name}:{}", below.get_text(0)), below.is_checked(1));
        }
        match answer_in(&row) {
            Answer::Progress => tracked.push(name),
            Answer::Kept => {}
            Answer::NotTracked => untracked.push(name),
        }
    }
    action.set_setting(TRACKED_AUTOLOADS.name, &List::value_of(&tracked));
    action.set_setting(KEPT_AUTOLOADS.name, &List::value_of(&kept));
    action.set_setting(UNTRACKED_AUTOLOADS.name, &List::value_of(&untracked));
}

fn set_listed(entries: &mut Vec<String>, entry: &str, is_listed: bool) {
    if !is_listed {
        entries.retain(|other| other != entry);
    } else if entries.iter().all(|other| other != entry) {
        entries.push(entry.into());
    }
}

fn answer_in(row: &Gd<TreeItem>) -> Answer {
    match row.get_range(1) as u8 {
        0 => Answer::Progress,
        1 => Answer::Kept,
        _ => Answer::NotTracked,
    }
}

/// The answer to suggest for an autoload. A death must not undo the player's options, restart the music
/// or stop a change of scene.
fn suggestion(name: &str, script: Option<&Gd<Script>>) -> Answer {
    let source = script.map(|script| script.get_source_code().to_string()).unwrap_or_default();
    let tokens = ScriptTokens::from_source(&source);
    let name = name.to_lowercase();
    if NAMES_OF_OPTIONS.iter().any(|word| name.contains(word))
        || CLASSES_OF_OPTIONS.iter().any(|class| tokens.mentions(class))
    {
        Answer::NotTracked
    } else {
        Answer::Progress
    }
}

/// The project's autoloads, but for the one that only switches debug mode on.
fn in_project() -> Vec<Autoload> {
    let settings = ProjectSettings::singleton();
    let mut autoloads = Vec::new();
    for info in settings.get_property_list().iter_shared() {
        let setting = field::<String>(&info, "name").unwrap_or_default();
        if let Some(name) = setting.strip_prefix("autoload/")
            && name != "DebugManager"
        {
            // A star marks one that is a global variable too.
            let file =
                GString::from(settings.get_setting(&setting).to_string().trim_start_matches('*'));
            autoloads.push(Autoload { name: name.to_owned(), file: path_of(&file).to_string() });
        }
    }
    autoloads
}

/// The script in `file`, or that of its root if it is a scene.
fn script_in(file: &str) -> Option<Gd<Script>> {
    let Some(scene) = load_scene(file) else {
        let mut loader = ResourceLoader::singleton();
        if !loader.exists(file) {
            return None;
        }
        return loader.load(file)?.try_cast().ok();
    };
    let state = scene.get_state()?;
    let index = (0..state.get_node_property_count(0))
        .find(|&index| state.get_node_property_name(0, index) == "script")?;
    state.get_node_property_value(0, index).try_to().ok()
}

/// The variables that may hold progress: all but those that only point at a node.
pub fn data_variables(script: &Gd<Script>) -> Vec<String> {
    let source = script.get_source_code().to_string();
    let names = named_with(&script.get_script_property_list(), PropertyUsageFlags::SCRIPT_VARIABLE);
    let mut variables: Vec<String> = names.iter().map(StringName::to_string).collect();
    variables.retain(|name| !source.contains(&format!("@onready var {name}")));
    variables
}
