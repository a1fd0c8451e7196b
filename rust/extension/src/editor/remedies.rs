//! What mends each kind of miss in the Rollback panel.

use godot::classes::{EditorUndoRedoManager, ProjectSettings};
use godot::prelude::*;

use super::set_up::tracker;
use super::undo::Action;
use crate::debug::{CONNECTIONS, SET_BACK, STATIC, STUCK, WORK};
use crate::engine::field;
use crate::engine::message::warn_about;
use crate::engine::settings::{KEPT_AUTOLOADS, List, TRACKED_AUTOLOADS, UNTRACKED_AUTOLOADS};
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

pub enum Remedy {
    /// A tracker for the node, which lists the property.
    Track,
    /// The autoload with this name is added to the project's tracked ones.
    TrackAutoload(String),
    KeepOnDeath,
    /// Only a change of the game's script helps.
    Advice(&'static str),
}

impl From<&VarDictionary> for Miss {
    fn from(source: &VarDictionary) -> Self {
        let value = |key| field::<Variant>(source, key).unwrap_or_default();
        Self {
            source: source.clone(),
            path: value("path").to_string(),
            property: value("property").to_string(),
            expected: value("expected"),
            actual: value("actual"),
        }
    }
}

impl Remedy {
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

    pub fn remedy(&self) -> Remedy {
        let is_tracked = |name: &String| {
            TRACKED_AUTOLOADS.get().contains(name) || KEPT_AUTOLOADS.get().contains(name)
        };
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
        } else if let Some((name, _)) = self.autoload().filter(|(name, _)| !is_tracked(name)) {
            Remedy::TrackAutoload(name)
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
                Action::new(history, root, "Track").add(root, &self.new_tracker(root), -1)
            }
            Remedy::TrackAutoload(name) => {
                let mut action = Action::new(history, root, "Track Autoload");
                let mut untracked = UNTRACKED_AUTOLOADS.get();
                untracked.retain(|other| *other != name);
                action.set_setting(UNTRACKED_AUTOLOADS.name, &List::value_of(&untracked));
                add_entry(&mut action, &TRACKED_AUTOLOADS, name);
            }
            Remedy::KeepOnDeath => {
                self.keep_on_death(root, &mut Action::new(history, root, "Keep on Death"))
            }
        }
    }

    fn keep_on_death(&self, root: &Gd<Node>, action: &mut Action) {
        match self.autoload() {
            Some((name, below)) if below.is_empty() => {
                add_entry(action, &KEPT_AUTOLOADS, format!("{name}:{}", self.property))
            }
            _ => {
                let mut tracker = self.new_tracker(root);
                tracker.set("scope", &CheckpointTracker::SCOPE_TARGET.to_variant());
                tracker.set("restore_to", &CheckpointTracker::RESTORE_NEVER.to_variant());
                action.add(root, &tracker, -1);
            }
        }
        // A rollback would give the label the count that it showed at the checkpoint.
        for path in
            field::<PackedStringArray>(&self.source, "labels").unwrap_or_default().as_slice()
        {
            match root
                .get_node_or_null(&NodePath::from(path))
                .filter(|label| root.is_ancestor_of(label))
            {
                Some(label) => action.add_to_group(&label, IGNORE_GROUP),
                None => warn_about(
                    root,
                    format_args!(
                        "{path} shows that count. Add it to the group {IGNORE_GROUP} in its own scene."
                    ),
                ),
            }
        }
    }

    fn new_tracker(&self, root: &Gd<Node>) -> Gd<Node> {
        let is_outside = self.path.starts_with('/');
        // A node that was spawned in play is tracked through the nearest one above it.
        let mut known = self.path.as_str();
        while !is_outside && !root.has_node(known) {
            known = known.rsplit_once('/').map_or(".", |(parent, _)| parent);
        }
        let name = format!("{}Tracker", known.rsplit(['/', '.']).next().unwrap_or_default());
        let mut tracker =
            tracker(&name, &if is_outside { known.into() } else { format!("../{known}") });
        if known == self.path && !NOT_LISTED.contains(&&*self.property) {
            tracker.set("properties", &List::value_of(std::slice::from_ref(&self.property)));
        }
        tracker
    }

    /// The autoload that its node is in, and the path from that to the node.
    fn autoload(&self) -> Option<(String, String)> {
        let path = self.path.strip_prefix("/root/")?;
        let (name, below) = path.split_once('/').unwrap_or((path, ""));
        ProjectSettings::singleton()
            .has_setting(&format!("autoload/{name}"))
            .then(|| (name.into(), below.into()))
    }
}

/// The check shows such a resource as a dictionary of its values.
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
