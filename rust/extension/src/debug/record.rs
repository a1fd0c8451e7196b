//! Reading every node, for the rollback check.
//!
//! It reads whatever a scene file would store, and every script variable. It knows nothing of what the
//! trackers read, or it would miss whatever they miss.

use std::collections::{BTreeMap, BTreeSet};

use checkpoints_core::jobs::Side;
use checkpoints_core::world::NodeId;
use godot::builtin::{AnyArray, AnyDictionary};
use godot::classes::TileMapLayer;
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use crate::engine::script::{is_derived, named_with, script_of, script_variables};
use crate::engine::{Held, OwnClass, cast, plain, same, tree};
use crate::level::Level;
use crate::tracking::IGNORE_GROUP;
use crate::tracking::interface::{is_camera, is_interface, is_playing_on_interface};

/// These change by themselves, or are not meant to return.
const SKIPPED_CLASSES: [&str; 4] =
    ["AudioStreamPlayer", "AudioStreamPlayer2D", "GPUParticles2D", "CPUParticles2D"];
const SKIPPED_OWN: [OwnClass; 3] = [OwnClass::Manager, OwnClass::Tracker, OwnClass::Indicator];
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
    pub instance: InstanceId,
    /// Its world and its id there, if it is tracked.
    id: Option<(Side, NodeId)>,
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
    let reader = Reader { level, root: root.clone(), players, exempt: exempt(&top) };
    let autoloads = tree::children(&top)
        .into_iter()
        .filter(|node| tree::in_autoload(node) && node.get_name() != "DebugManager")
        .map(|node| (format!("/{}", node.get_name()), node));
    let tops: Vec<_> = std::iter::once((".".into(), root)).chain(autoloads).collect();
    tops.into_iter().filter_map(|(name, node)| reader.read(&node.alive()?, name)).collect()
}

/// Removes the tracked `nodes` from `records`, at any depth.
pub fn remove(records: &mut Vec<Record>, nodes: &BTreeSet<(Side, NodeId)>) {
    records.retain(|record| record.id.as_ref().is_none_or(|id| !nodes.contains(id)));
    for record in records {
        remove(&mut record.children, nodes);
    }
}

/// The nodes that a tracker returns to another moment than the checkpoint, each with the properties
/// that it lists. With none, the whole node is exempt.
fn exempt(top: &Gd<Node>) -> Vec<(Gd<Node>, Vec<String>)> {
    let trackers = top.find_children_ex("*").type_(&OwnClass::Tracker.name()).owned(false).done();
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

struct Reader<'a> {
    level: &'a Level,
    root: Gd<Node>,
    players: Vec<Gd<Node>>,
    exempt: Vec<(Gd<Node>, Vec<String>)>,
}

impl Reader<'_> {
    fn read(&self, node: &Gd<Node>, name: String) -> Option<Record> {
        let is_exempt =
            |(other, listed): &(Gd<Node>, Vec<String>)| same(other, node) && listed.is_empty();
        if tree::is_doomed(node)
            || node.is_in_group(IGNORE_GROUP)
            || SKIPPED_CLASSES.iter().any(|class| node.is_class(*class))
            || SKIPPED_OWN.iter().any(|class| class.has(node))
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
        let parent = node.alive().filter(|node| !OwnClass::Checkpoint.has(node));
        let mut children: Vec<_> = parent.iter().flat_map(tree::children).collect();
        children.sort_by_cached_key(|child| child.alive().as_ref().map(place));
        let children = children
            .iter()
            .filter_map(Held::alive)
            .filter_map(|child| self.read(&child, lasting_name(&child)))
            .collect();
        Some(Record {
            instance,
            id: self.level.locate(instance),
            name,
            path: path.to_string(),
            properties,
            children,
        })
    }

    fn properties(&self, node: &Gd<Node>) -> BTreeMap<String, Variant> {
        if is_camera(node) {
            return BTreeMap::new();
        }
        let mut variables = script_variables(node);
        variables.retain(|name| !is_derived(node, name));
        let mut names = named_with(&node.get_property_list(), PropertyUsageFlags::STORAGE);
        names.extend(variables.iter().cloned().chain(UNSTORED.map(StringName::from)));
        if is_interface(node) {
            names = shown_values(node).into_iter().map(StringName::from).collect();
            let holds_data =
                |name: &StringName| node.alive().is_some_and(|node| is_data(&node.get(name)));
            names.extend(variables.into_iter().filter(holds_data));
        }
        let is_player = self.players.iter().any(|player| same(player, node));
        let listed = self
            .exempt
            .iter()
            .filter(|(other, _)| same(other, node))
            .flat_map(|(_, listed)| listed);
        let is_compared = |name: &String| {
            let is_skipped = OF_ENGINE.contains(&&**name)
                || name.starts_with("metadata/_")
                || (name == "current_animation" && is_playing_on_interface(node))
                || name.starts_with("parameters/")
                || name.ends_with("/tile_data")
                || (is_player && OF_PLAYER.contains(&&**name));
            !is_skipped && !listed.clone().any(|listed| listed == name)
        };
        let read = |name: String| Some((name.clone(), describe(&node.alive()?.get(&name), 0)?));
        let compared = names.iter().map(StringName::to_string).filter(is_compared);
        let mut properties: BTreeMap<_, _> = compared.filter_map(read).collect();
        properties.extend(node.alive().as_ref().and_then(painted_cells));
        properties
    }
}

/// The properties by which a part of a HUD may show progress. A fade covers the screen, and has none.
fn shown_values(node: &Gd<Node>) -> Vec<&'static str> {
    let is_any = |classes: &[&str]| classes.iter().any(|class| node.is_class(*class));
    let is_anchored = node.get("anchor_left") != node.get("anchor_right");
    let is_laid_out = node.get_parent().is_some_and(|parent| parent.is_class("Container"));
    let is_icon = is_any(&["TextureRect", "Sprite2D", "AnimatedSprite2D"]) && !is_anchored;
    let is_bar =
        is_any(&["TextureRect", "ColorRect", "NinePatchRect"]) && !is_anchored && !is_laid_out;
    let shown = [
        ("text", is_any(&["Label"])),
        ("value", is_any(&["ProgressBar", "TextureProgressBar"])),
        ("visible", is_icon),
        ("size", is_bar),
    ];
    shown.into_iter().filter_map(|(name, applies)| applies.then_some(name)).collect()
}

/// Whether a HUD's variable may hold progress: a count, a collection, or an object of the game's own.
/// A menu keeps its own state in switches, timings and texts.
fn is_data(value: &Variant) -> bool {
    let has_script = |object: Gd<RefCounted>| script_of(&object).is_some();
    matches!(value.get_type(), VariantType::INT | VariantType::ARRAY | VariantType::DICTIONARY)
        || value.try_to().is_ok_and(has_script)
}

/// A tile map's cells, sorted, since painting one again changes their order. Those that hold a scene
/// are left out, because its node is compared, and so are erased ones, which stay listed for a frame.
fn painted_cells(node: &Gd<Node>) -> Option<(String, Variant)> {
    let (name, layers) = if node.is_class("TileMap") {
        ("@layers", node.get_children_ex().include_internal(true).done().iter_shared().collect())
    } else {
        ("tile_map_data", Vec::from_iter(node.is_class("TileMapLayer").then(|| node.clone())))
    };
    let cells_of = |layer: Gd<TileMapLayer>| {
        let tiles = layer.get_tile_set();
        let is_scene = |cell: &[u8; 12]| {
            let source = i32::from(u16::from_le_bytes([cell[4], cell[5]]));
            let tiles = tiles.as_ref().filter(|tiles| tiles.has_source(source));
            let source = tiles.and_then(|tiles| tiles.get_source(source));
            source.is_some_and(|source| source.is_class("TileSetScenesCollectionSource"))
        };
        let data = layer.get_tile_map_data_as_array();
        let mut cells = data.as_slice().as_rchunks().1.to_vec();
        cells.retain(|cell| !is_scene(cell) && cell[4..6] != [0xff; 2]);
        cells.sort_unstable();
        cells.concat()
    };
    let data: Vec<u8> = layers.iter().filter_map(cast).flat_map(cells_of).collect();
    (!layers.is_empty()).then(|| (name.into(), PackedByteArray::from(data).to_variant()))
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
    } else if let Ok(entries) = value.try_to::<AnyDictionary>() {
        Some(
            varray![
                &inner(entries.keys_array().to_variant()),
                &inner(entries.values_array().to_variant())
            ]
            .to_variant(),
        )
    } else if let Ok(callable) = value.try_to::<Callable>() {
        Some(callable.method_name()?.to_variant())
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

/// A node that changes its parent loses its owner, and so do its parts, which keep their names.
fn lasting_name(node: &Gd<Node>) -> String {
    let (name, file) = (node.get_name().to_string(), node.get_scene_file_path());
    if node.get_owner().is_some() || (file.is_empty() && !tree::is_unnamed(&name)) {
        name
    } else {
        format!("{}:{file}", node.get_class())
    }
}
