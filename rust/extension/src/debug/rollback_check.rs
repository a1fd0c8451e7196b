//! Comparing every node after a respawn with how it was at the checkpoint.
//!
//! It reads whatever a scene file would store, and every script variable. It knows nothing of what the
//! trackers read, or it would miss whatever they miss.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use checkpoints_core::Value;
use godot::builtin::AnyArray;
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use super::report::send;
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

/// Each node's path and properties, by a key that is the same for a node that was made again.
type Record = BTreeMap<String, (String, BTreeMap<String, Variant>)>;

/// It lasts through a reload.
#[derive(Default)]
pub struct RollbackCheck {
    /// The level's scene file, and how the level stood at its last commit.
    expected: RefCell<Option<(String, Record)>>,
    misses: RefCell<Array<VarDictionary>>,
}

impl RollbackCheck {
    pub fn of(level: &Level) -> Rc<Self> {
        let state = level.run.services.observer_state.get_or_init(|| Rc::new(Self::default()));
        state.clone().downcast().unwrap_or_default()
    }

    pub fn misses(&self) -> Array<VarDictionary> {
        self.misses.borrow().duplicate_deep()
    }

    pub fn record(&self, level: &Level) {
        self.expected.replace(Some((level.scene_file(), read(level))));
    }

    /// Compares the level with the record, and tells the editor what differs.
    pub fn compare(&self, level: &Level) {
        let expected =
            self.expected.borrow().clone().filter(|(scene, _)| *scene == level.scene_file());
        let Some((scene, expected)) = expected else { return };
        let (actual, mut misses) = (read(level), Array::new());
        let mut add = |path: &str, property: &str, expected: &Variant, actual: &Variant| {
            misses.push(&vdict! { "path" => &NodePath::from(path), "property" => property, "expected" => expected, "actual" => actual });
        };
        for (one, other, was_there) in [(&expected, &actual, true), (&actual, &expected, false)] {
            // A node's parts go with it, and need no lines of their own.
            let has_parent = |key: &str| {
                key.rsplit_once('/').is_none_or(|(parent, _)| {
                    other.contains_key(parent) || !one.contains_key(parent)
                })
            };
            for (_, (path, _)) in one.iter().filter(|(key, (_, own))| {
                !other.contains_key(*key) && has_parent(key) && !own.is_empty()
            }) {
                add(path, "exists", &was_there.to_variant(), &(!was_there).to_variant());
            }
        }
        for ((_, before), (path, now)) in
            expected.iter().filter_map(|(key, node)| Some((node, actual.get(key)?)))
        {
            for (property, before) in before {
                if let Some(now) = now.get(property).filter(|now| !are_alike(before, now)) {
                    add(path, property, before, now);
                }
            }
        }
        send("misses", &varray![scene.as_str(), &misses]);
        self.misses.replace(misses);
    }
}

fn read(level: &Level) -> Record {
    let (Some(root), Some(top)) = (level.root.in_tree(), tree::root()) else {
        return Record::new();
    };
    let players =
        level.players.slots().iter().filter_map(|slot| Some(slot.node()?.upcast())).collect();
    let mut reader =
        Reader { root: root.clone(), players, exempt: exempt(&top), record: Record::new() };
    reader.add(&root, ".".into());
    for autoload in tree::children(&top)
        .iter()
        .filter(|node| tree::in_autoload(node) && node.get_name() != "DebugManager")
    {
        reader.add(autoload, format!("/{}", autoload.get_name()));
    }
    reader.record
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
    record: Record,
}

impl Reader {
    fn add(&mut self, node: &Gd<Node>, key: String) {
        let is_exempt =
            |(other, listed): &(Gd<Node>, Vec<String>)| same(other, node) && listed.is_empty();
        if tree::is_doomed(node)
            || node.is_in_group(IGNORE_GROUP)
            || SKIPPED_CLASSES.iter().any(|class| node.is_class(*class))
            || self.exempt.iter().any(is_exempt)
        {
            return;
        }
        let path = if tree::contains(&self.root, node) {
            self.root.get_path_to(node)
        } else {
            node.get_path()
        };
        self.record.insert(key.clone(), (path.to_string(), self.properties(node)));
        let children =
            node.alive().filter(|node| !node.is_class("Checkpoint")).as_ref().map(tree::children);
        // A node that code has made has another name each time.
        let mut made = BTreeMap::<String, usize>::new();
        let mut children: Vec<_> =
            children.unwrap_or_default().into_iter().map(|child| (place(&child), child)).collect();
        children.sort_by_key(|(place, _)| *place);
        for child in children
            .iter()
            .filter_map(|(_, child)| child.alive())
            .filter(|child| !tree::is_doomed(child))
        {
            let mut name = child.get_name().to_string();
            if child.get_owner().is_none() {
                let kind = format!("{}{}", child.get_class(), child.get_scene_file_path())
                    .replace('/', ":");
                name = format!(
                    "{kind}#{}",
                    made.entry(kind.clone()).and_modify(|count| *count += 1).or_default()
                );
            }
            self.add(&child, format!("{key}/{name}"));
        }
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
                    && (is_shown(name)
                        || (variables.contains(name)
                            && node.get(name).get_type() == VariantType::INT))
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

/// Equal but for rounding, and for the order of a tile map's cells.
fn are_alike(before: &Variant, now: &Variant) -> bool {
    let near = |a: f64, b: f64| (a - b).abs() < 0.01;
    let sorted = |bytes: &[u8]| {
        let mut cells = bytes.rchunks(12).map(<[u8]>::to_vec).collect::<Vec<_>>();
        cells.sort();
        cells
    };
    match (plain::to_value(before), plain::to_value(now)) {
        (Ok(a), Ok(b)) if a == b => true,
        (Ok(Value::Float(a)), Ok(Value::Float(b))) => near(a.0, b.0),
        (Ok(Value::Reals(_, a)), Ok(Value::Reals(_, b))) => {
            a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| near(a.0.into(), b.0.into()))
        }
        (Ok(Value::Bytes(a)), Ok(Value::Bytes(b))) => sorted(&a) == sorted(&b),
        _ => false,
    }
}
