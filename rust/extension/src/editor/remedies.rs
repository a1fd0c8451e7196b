//! What mends each kind of miss in the Rollback panel.

use godot::classes::EditorUndoRedoManager;
use godot::prelude::*;

use super::set_up::tracker;
use super::undo::Action;
use crate::debug::{CONNECTIONS, SET_BACK, STATIC, STUCK, WORK};
use crate::engine::message::warn_about;
use crate::engine::settings::{KEPT_AUTOLOADS, List, TRACKED_AUTOLOADS, UNTRACKED_AUTOLOADS};
use crate::engine::{field, tree};
use crate::nodes::CheckpointTracker;
use crate::tracking::IGNORE_GROUP;

/// The properties that a tracker of everything sets back in another way than by their names.
const NOT_LISTED: [&str; 4] = ["exists", "time_left", "current_animation", "stream"];

/// One entry of `get_rollback_misses()`.
pub struct Miss {
    pub source: VarDictionary,
    pub path: String,
    pub property: String,
    pub expected: Variant,
    pub actual: Variant,
}

/// What the Fix button does for a miss.
pub enum Remedy {
    /// A tracker for the node, which lists the property.
    Track,
    /// The autoload with this name is added to the project's tracked ones.
    TrackAutoload(String),
    /// The value is no longer set back, as befits a count of lives.
    KeepOnDeath,
    /// Only a change of the game's script helps.
    Advice(&'static str),
}

/// The autoload that a miss's node is in.
struct Autoload {
    name: String,
    /// Whether the node is the autoload itself, and not one under it.
    is_the_node: bool,
}

impl From<&VarDictionary> for Miss {
    fn from(source: &VarDictionary) -> Self {
        Self {
            source: source.clone(),
            path: source.get("path").unwrap_or_default().to_string(),
            property: source.get("property").unwrap_or_default().to_string(),
            expected: source.get("expected").unwrap_or_default(),
            actual: source.get("actual").unwrap_or_default(),
        }
    }
}

impl Remedy {
    /// The text of the panel's column "What to do".
    pub fn describe(&self) -> &'static str {
        match self {
            Self::Track => "Fix adds a tracker for it.",
            Self::TrackAutoload(_) => "Fix tracks this autoload in every level.",
            Self::KeepOnDeath => "Fix keeps it on a death, and leaves its label to your script.",
            Self::Advice(advice) => advice,
        }
    }
}

impl Miss {
    /// One of its values, in the inspector's units.
    pub fn show(&self, value: &Variant) -> String {
        match value.try_to::<f64>() {
            Ok(radians) if ["rotation", "skew"].contains(&&*self.property) => {
                format!("{:.1}°", radians.to_degrees())
            }
            _ => value.to_string(),
        }
    }

    /// What mends it.
    pub fn remedy(&self) -> Remedy {
        if self.property == WORK {
            Remedy::Advice(
                "Call hold_checkpoints() before that work, and release_checkpoints() after it.",
            )
        } else if self.property == STUCK {
            Remedy::Advice(
                "What stops the player was not set back. Undo it on the manager's player_respawned.",
            )
        } else if self.actual.to_string() == SET_BACK {
            Remedy::KeepOnDeath
        } else if let Some(autoload) = self.autoload()
            && !autoload.is_tracked()
        {
            Remedy::TrackAutoload(autoload.name)
        } else if self.property == CONNECTIONS {
            Remedy::Advice(
                "Connect a method in place of a lambda, and track both nodes with Scope: Everything.",
            )
        } else if self.property.starts_with(STATIC) {
            Remedy::Advice("Track a node that has this script with Scope: Everything.")
        } else if self.expected.get_type() == VariantType::DICTIONARY
            && is_engine_resource(&self.property)
        {
            Remedy::Advice(
                "List the resource's value in a tracker's Properties, as in material:blend_mode.",
            )
        } else {
            Remedy::Track
        }
    }

    /// Carries out its remedy in the scene under `root`, as one step to undo.
    pub fn fix(&self, root: &Gd<Node>, history: &Gd<EditorUndoRedoManager>) {
        match self.remedy() {
            Remedy::Advice(advice) => warn_about(root, format_args!("{}: {advice}", self.path)),
            Remedy::Track => {
                let mut action = Action::new(history, root, "Track");
                action.add(root, &self.new_tracker(root), -1);
            }
            Remedy::TrackAutoload(name) => {
                let mut action = Action::new(history, root, "Track Autoload");
                remove_entry(&mut action, &UNTRACKED_AUTOLOADS, &name);
                add_entry(&mut action, &TRACKED_AUTOLOADS, name);
            }
            Remedy::KeepOnDeath => {
                let mut action = Action::new(history, root, "Keep on Death");
                self.keep_on_death(root, &mut action);
                self.ignore_labels(root, &mut action);
            }
        }
    }

    fn keep_on_death(&self, root: &Gd<Node>, action: &mut Action) {
        // The project's setting can name only an autoload's own variables.
        if let Some(Autoload { name, is_the_node: true }) = self.autoload() {
            return add_entry(action, &KEPT_AUTOLOADS, format!("{name}:{}", self.property));
        }
        let mut tracker = self.new_tracker(root);
        tracker.set("scope", &CheckpointTracker::SCOPE_TARGET.to_variant());
        tracker.set("restore_to", &CheckpointTracker::RESTORE_NEVER.to_variant());
        action.add(root, &tracker, -1);
    }

    /// A rollback would give each label of a kept count the number that it showed at the checkpoint.
    fn ignore_labels(&self, root: &Gd<Node>, action: &mut Action) {
        let labels = field::<PackedStringArray>(&self.source, "labels").unwrap_or_default();
        for path in labels.as_slice() {
            match root.get_node_or_null(&NodePath::from(path)) {
                Some(label) if root.is_ancestor_of(&label) => {
                    action.add_to_group(&label, IGNORE_GROUP);
                }
                _ => warn_about(
                    root,
                    format_args!(
                        "{path} shows that count. Add it to the group {IGNORE_GROUP} in its own \
                         scene."
                    ),
                ),
            }
        }
    }

    /// A tracker for the miss's node, to be made a child of `root`.
    fn new_tracker(&self, root: &Gd<Node>) -> Gd<Node> {
        // A node that was spawned in play is tracked through the nearest one above it.
        let is_outside = self.path.starts_with('/');
        let known = if is_outside { &self.path } else { nearest_in_scene(root, &self.path) };

        // The root's path is ".", which leaves just "Tracker".
        let name = format!("{}Tracker", known.rsplit(['/', '.']).next().unwrap_or_default());
        let target = if is_outside { known.to_owned() } else { format!("../{known}") };
        let mut tracker = tracker(&name, &target);
        if known == self.path && !NOT_LISTED.contains(&&*self.property) {
            tracker.set("properties", &List::value_of(std::slice::from_ref(&self.property)));
        }
        tracker
    }

    fn autoload(&self) -> Option<Autoload> {
        let path = self.path.strip_prefix("/root/")?;
        let (name, below) = path.split_once('/').unwrap_or((path, ""));
        if !tree::is_autoload(name) {
            return None;
        }
        Some(Autoload { name: name.into(), is_the_node: below.is_empty() })
    }
}

impl Autoload {
    fn is_tracked(&self) -> bool {
        TRACKED_AUTOLOADS.get().contains(&self.name) || KEPT_AUTOLOADS.get().contains(&self.name)
    }
}

/// `path`, cut back until it names a node of the scene under `root`.
fn nearest_in_scene<'a>(root: &Gd<Node>, mut path: &'a str) -> &'a str {
    while !root.has_node(path) {
        path = match path.rsplit_once('/') {
            Some((parent, _)) => parent,
            None => ".",
        };
    }
    path
}

/// Whether a property holds one of the engine's resources. The check shows such a one as a
/// dictionary of its values.
fn is_engine_resource(property: &str) -> bool {
    ["material", "shape", "curve", "gradient", "label_settings", "occluder", "environment"]
        .contains(&property)
        || property.starts_with("theme_override_styles/")
}

fn add_entry(action: &mut Action, list: &List, entry: String) {
    let mut entries = list.get();
    entries.push(entry);
    action.set_setting(list.name, &List::value_of(&entries));
}

fn remove_entry(action: &mut Action, list: &List, entry: &str) {
    let mut entries = list.get();
    entries.retain(|other| other != entry);
    action.set_setting(list.name, &List::value_of(&entries));
}
