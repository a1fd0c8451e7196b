//! Reading every node, for the rollback check.
//!
//! It reads whatever a scene file would store, and every script variable. It knows nothing of what the
//! trackers read, or it would miss whatever they miss.

use std::collections::BTreeMap;

use godot::builtin::AnyArray;
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use crate::engine::script::{is_derived, named_with, script_of, script_variables};
use crate::engine::{Held, plain, same, tree};
use crate::level::Level;
use crate::tracking::{IGNORE_GROUP, is_interface};

/// These change by themselves, or are not meant to return.
const SKIPPED_CLASSES: [&str; 8] = [
    "Camera2D",
    "AudioStreamPlayer",
    "AudioStreamPlayer2D",
    "GPUParticles2D",
    "CPUParticles2D",
    "CheckpointManager",
    "CheckpointTracker",
    "CheckpointIndicator",
];
/// What the respawn itself sets on a player, and what only the engine changes.
const OF_PLAYER: [&str; 8] = [
    "position",
    "velocity",
    "linear_velocity",
    "angular_velocity",
    "freeze",
    "sleeping",
    "modulate",
    "processing",
];
const OF_ENGINE: [&str; 9] = [
    "script",
    "activated",
    "process_mode",
    "tile_set",
    "libraries",
    "offset_left",
    "offset_top",
    "offset_right",
    "offset_bottom",
];
/// State that no scene file stores.
const UNSTORED: [&str; 4] = ["velocity", "time_left", "current_animation", "text"];

/// How one node stood, with all under it.
#[derive(Clone)]
pub struct Record {
    instance: InstanceId,
    /// Its name. A node that code has made has another name each time, so it goes by its kind.
    pub name: String,
    pub path: String,
    pub properties: BTreeMap<String, Variant>,
    /// In the order of their positions.
    pub children: Vec<Record>,
}

/// The level's root, and every autoload.
pub fn read(level: &Level) -> Vec<Record> {
    let (Some(root), Some(top)) = (level.root.in_tree(), tree::root()) else {
        return Vec::new();
    };
    let players =
        level.players.slots().iter().filter_map(|slot| Some(slot.node()?.upcast())).collect();
    let reader = Reader { root: root.clone(), players, exempt: exempt(&top) };
    let autoloads = tree::children(&top)
        .into_iter()
        .filter(|node| tree::in_autoload(node) && node.get_name() != "DebugManager")
        .map(|node| (format!("/{}", node.get_name()), node));
    let tops: Vec<_> = std::iter::once((".".into(), root)).chain(autoloads).collect();
    tops.into_iter().filter_map(|(name, node)| reader.read(&node.alive()?, name)).collect()
}

/// Removes `nodes` from `records`, at any depth.
pub fn remove(records: &mut Vec<Record>, nodes: &[InstanceId]) {
    records.retain(|record| !nodes.contains(&record.instance));
    for record in records {
        remove(&mut record.children, nodes);
    }
}

/// The nodes that a tracker returns to another moment than the checkpoint, each with the properties
/// that it lists. With none, the whole node is exempt.
fn exempt(top: &Gd<Node>) -> Vec<(Gd<Node>, Vec<String>)> {
    let trackers = top.find_children_ex("*").type_("CheckpointTracker").owned(false).done();
    let exempt = |tracker: Gd<Node>| {
        let path = tracker.get("target").try_to::<NodePath>().ok()?;
        let target = tracker.get_node_or_null(&path).or_else(|| top.get_node_or_null(&path))?;
        let listed = tracker.get("properties").try_to::<PackedStringArray>().ok()?.to_vec();
        let is_partial =
            !tracker.get("scope").booleanize() && !tracker.get("all_script_variables").booleanize();
        Some((target, listed.iter().filter(|_| is_partial).map(GString::to_string).collect()))
    };
    trackers
        .iter_shared()
        .filter(|tracker| tracker.get("restore_to").booleanize())
        .filter_map(exempt)
        .collect()
}

struct Reader {
    root: Gd<Node>,
    players: Vec<Gd<Node>>,
    exempt: Vec<(Gd<Node>, Vec<String>)>,
}

impl Reader {
    fn read(&self, node: &Gd<Node>, name: String) -> Option<Record> {
        let is_exempt =
            |(other, listed): &(Gd<Node>, Vec<String>)| same(other, node) && listed.is_empty();
        if tree::is_doomed(node)
            || node.is_in_group(IGNORE_GROUP)
            || SKIPPED_CLASSES.iter().any(|class| node.is_class(*class))
            || self.exempt.iter().any(is_exempt)
        {
            return None;
        }
        let path = if tree::contains(&self.root, node) {
            self.root.get_path_to(node)
        } else {
            node.get_path()
        };
        let (instance, properties) = (node.instance_id(), self.properties(node));
        let parent = node.alive().filter(|node| !node.is_class("Checkpoint"));
        let mut children: Vec<_> = parent.iter().flat_map(tree::children).collect();
        children.sort_by_cached_key(|child| child.alive().as_ref().map(place));
        let children = children
            .iter()
            .filter_map(Held::alive)
            .filter_map(|child| self.read(&child, lasting_name(&child)))
            .collect();
        Some(Record { instance, name, path: path.to_string(), properties, children })
    }

    fn properties(&self, node: &Gd<Node>) -> BTreeMap<String, Variant> {
        let mut variables = script_variables(node);
        variables.retain(|name| !is_derived(node, name));
        let mut names = named_with(&node.get_property_list(), PropertyUsageFlags::STORAGE);
        names.extend(variables.iter().cloned().chain(UNSTORED.map(StringName::from)));
        if is_interface(node) {
            let is_shown = |name: &StringName| {
                (*name == "text" && node.is_class("Label"))
                    || (*name == "value" && !node.is_class("Slider"))
            };
            names.retain(|name| {
                node.is_instance_valid()
                    && (is_shown(name) || (variables.contains(name) && is_data(&node.get(name))))
            });
            names.retain(|name| !node.get(name).is_nil());
        }
        let is_player = self.players.iter().any(|player| same(player, node));
        let listed = self
            .exempt
            .iter()
            .filter(|(other, _)| same(other, node))
            .flat_map(|(_, listed)| listed);
        let is_compared = |name: &String| {
            let is_skipped = OF_ENGINE.contains(&&**name)
                || name.starts_with("metadata/")
                || name.starts_with("parameters/")
                || (is_player && OF_PLAYER.contains(&&**name));
            !is_skipped && !listed.clone().any(|listed| listed == name)
        };
        let read = |name: String| Some((name.clone(), describe(&node.alive()?.get(&name), 0)?));
        names.iter().map(StringName::to_string).filter(is_compared).filter_map(read).collect()
    }
}

/// Whether a HUD's variable may hold progress: a count, a collection, or an object of the game's own.
/// A menu keeps its own state in switches, timings and texts.
fn is_data(value: &Variant) -> bool {
    let has_script = |object: Gd<RefCounted>| script_of(&object).is_some();
    matches!(value.get_type(), VariantType::INT | VariantType::ARRAY | VariantType::DICTIONARY)
        || value.try_to().is_ok_and(has_script)
}

fn place(node: &Gd<Node>) -> [i32; 2] {
    node.get("position").try_to::<Vector2>().unwrap_or_default().round().to_vector2i().to_array()
}

/// A copy of a value, with each object as what it holds. None for what cannot be compared.
fn describe(value: &Variant, depth: usize) -> Option<Variant> {
    if let Ok(plain) = plain::to_value(value) {
        return Some(plain::to_variant(&plain));
    }
    let inner = |item: Variant| describe(&item, depth + 1).unwrap_or_default();
    if depth > 4 {
        None
    } else if let Ok(array) = value.try_to::<AnyArray>() {
        Some(array.iter_shared().map(inner).collect::<VarArray>().to_variant())
    } else if let Ok(node) = value.try_to::<Gd<Node>>() {
        Some(node.get_class().to_variant())
    } else {
        let object = value.try_to::<Gd<RefCounted>>().ok()?;
        if script_of(&object).is_none() {
            return Some(object.get("resource_path"))
                .filter(|path| path.booleanize() && !path.to_string().contains("::"));
        }
        let variables =
            script_variables(&object).into_iter().filter(|name| !is_derived(&object, name));
        Some(
            variables
                .map(|name| (name.to_variant(), inner(object.get(&name))))
                .collect::<VarDictionary>()
                .to_variant(),
        )
    }
}

fn lasting_name(node: &Gd<Node>) -> String {
    match node.get_owner() {
        Some(_) => node.get_name().to_string(),
        None => format!("{}:{}", node.get_class(), node.get_scene_file_path()),
    }
}
