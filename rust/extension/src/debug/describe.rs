//! Copies of what nodes hold, in a form that the rollback check can compare and show.

use godot::builtin::{AnyArray, AnyDictionary};
use godot::classes::{TileMapLayer, TileSet};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use rustc_hash::FxHashMap;

use crate::engine::script::{is_derived, named_with, script_of, script_variables};
use crate::engine::{cast, field, plain};

/// The engine's resources that games change in play, and that are small enough to be read whole.
const SMALL_RESOURCES: [&str; 10] = [
    "Shape2D",
    "Material",
    "PhysicsMaterial",
    "StyleBox",
    "LabelSettings",
    "Gradient",
    "Curve",
    "Curve2D",
    "OccluderPolygon2D",
    "Environment",
];
/// How deep objects and containers are followed. They may hold each other.
const MAX_DEPTH: usize = 4;

/// A cell as a `TileMapLayer` stores it: x, y, source, atlas x, atlas y and alternative, of 16 bits each.
type Cell = [u8; 12];
/// The source of a cell that was erased.
const NO_SOURCE: u16 = 0xffff;

/// Describes values at one moment.
#[derive(Default)]
pub struct Describer {
    /// The copy of each resource that was met. Many nodes share one.
    resources: FxHashMap<InstanceId, Option<Variant>>,
    /// What a scene file would store of each class of resource.
    stored: FxHashMap<GString, Vec<StringName>>,
}

impl Describer {
    /// A copy of a value, with each object as what it holds. None for what cannot be compared.
    #[inline]
    pub fn describe(&mut self, value: Variant) -> Option<Variant> {
        // The types before this one are copied by being read.
        if value.get_type().ord() < VariantType::RID.ord() {
            Some(value)
        } else {
            self.copy(&value, 0)
        }
    }

    fn copy(&mut self, value: &Variant, depth: usize) -> Option<Variant> {
        if let Ok(plain) = plain::to_value(value) {
            return Some(plain::to_variant(&plain));
        }

        // A freed object is as good as null.
        if value.get_type() == VariantType::OBJECT && !value.booleanize() {
            Some(Variant::nil())
        } else if depth > MAX_DEPTH {
            None
        } else if let Ok(object) = value.try_to::<Gd<RefCounted>>() {
            self.copy_object(&object, depth)
        } else if let Ok(array) = value.try_to::<AnyArray>() {
            let mut copy = VarArray::new();
            for item in array.iter_shared() {
                copy.push(&self.copy_part(&item, depth));
            }
            Some(copy.to_variant())
        } else if let Ok(entries) = value.try_to::<AnyDictionary>() {
            // Two keys that are objects may have equal copies, which one dictionary could not hold.
            let keys = self.copy_part(&entries.keys_array().to_variant(), depth);
            let values = self.copy_part(&entries.values_array().to_variant(), depth);
            Some(varray![&keys, &values].to_variant())
        } else if let Ok(callable) = value.try_to::<Callable>() {
            Some(callable.method_name()?.to_variant())
        } else {
            // A node that was rebuilt is another object, so only its class can be compared.
            let node = value.try_to::<Gd<Node>>().ok()?;
            Some(node.get_class().to_variant())
        }
    }

    /// Copies what a container or an object at `depth` holds. What cannot be compared is null.
    fn copy_part(&mut self, part: &Variant, depth: usize) -> Variant {
        self.copy(part, depth + 1).unwrap_or_default()
    }

    fn copy_object(&mut self, object: &Gd<RefCounted>, depth: usize) -> Option<Variant> {
        if let Some(known) = self.resources.get(&object.instance_id()) {
            return known.clone();
        }
        if script_of(object).is_some() {
            let mut variables = script_variables(object);
            variables.retain(|name| !is_derived(object, name));
            return Some(self.copy_properties(object, &variables, depth));
        }

        let copy = if SMALL_RESOURCES.iter().any(|class| object.is_class(*class)) {
            let names = self.stored_properties(object);
            Some(self.copy_properties(object, &names, depth))
        } else {
            // A large resource, such as a texture, goes by its file. One that is embedded has none.
            let path = object.get("resource_path");
            let has_own_file = path.booleanize() && !path.to_string().contains("::");
            has_own_file.then_some(path)
        };
        self.resources.insert(object.instance_id(), copy.clone());
        copy
    }

    fn copy_properties(
        &mut self,
        object: &Gd<RefCounted>,
        names: &[StringName],
        depth: usize,
    ) -> Variant {
        let mut copy = VarDictionary::new();
        for name in names {
            copy.set(&name.to_variant(), &self.copy_part(&object.get(name), depth));
        }
        copy.to_variant()
    }

    fn stored_properties(&mut self, resource: &Gd<RefCounted>) -> Vec<StringName> {
        // Each shader has its own parameters.
        if resource.is_class("ShaderMaterial") {
            return list_stored(resource);
        }
        self.stored.entry(resource.get_class()).or_insert_with(|| list_stored(resource)).clone()
    }
}

/// What a scene file would store of a resource, without what every resource has.
fn list_stored(resource: &Gd<RefCounted>) -> Vec<StringName> {
    let mut names = named_with(&resource.get_property_list(), PropertyUsageFlags::STORAGE);
    names.retain(|name| !name.begins_with("resource_") && *name != "script");
    names
}

/// The game's connections to the methods and lambdas of `node`, each as `Class.signal -> method`.
pub fn connections(node: &Gd<Node>) -> Variant {
    let mut texts = Vec::new();
    for info in node.get_incoming_connections().iter_shared() {
        if let Some(text) = describe_connection(node, &info) {
            texts.push(text);
        }
    }
    // The sources that come and go are compared as nodes.
    texts.sort();
    texts.dedup();
    texts.iter().map(GString::from).collect::<PackedStringArray>().to_variant()
}

/// One incoming connection of `node`. None unless the game has made it, from a node that is staying.
fn describe_connection(node: &Gd<Node>, info: &VarDictionary) -> Option<String> {
    let signal = field::<Signal>(info, "signal")?;
    let source = signal.object()?.try_cast::<Node>().ok()?;
    let callable = field::<Callable>(info, "callable")?;
    if callable.is_rust_callable() || !source.is_inside_tree() || source.is_queued_for_deletion() {
        return None;
    }

    let method = match callable.method_name() {
        Some(method) if node.has_method(&method) => method.to_string(),
        _ if callable.to_string().contains("lambda") => "a lambda".into(),
        // The engine's own connections name a C++ method that no script can call.
        _ => return None,
    };
    Some(format!("{}.{} -> {method}", source.get_class(), signal.name()))
}

/// The cells of a `TileMap` or a `TileMapLayer`, with what a miss calls them.
pub fn painted_cells(node: &Gd<Node>) -> Option<(String, Variant)> {
    let (name, layers) = if node.is_class("TileMap") {
        // Its layers are internal children.
        ("@layers", node.get_children_ex().include_internal(true).done().iter_shared().collect())
    } else if node.is_class("TileMapLayer") {
        ("tile_map_data", vec![node.clone()])
    } else {
        return None;
    };
    if layers.is_empty() {
        return None;
    }

    let mut data = Vec::new();
    for layer in layers.iter().filter_map(cast::<TileMapLayer>) {
        data.extend_from_slice(compared_cells(&layer).as_flattened());
    }
    Some((name.into(), PackedByteArray::from(data).to_variant()))
}

fn compared_cells(layer: &Gd<TileMapLayer>) -> Vec<Cell> {
    // The data begins with a version, so the cells are counted off from its end.
    let data = layer.get_tile_map_data_as_array();
    let (_version, cells) = data.as_slice().as_rchunks();
    let mut cells: Vec<Cell> = cells.to_vec();

    // An erased cell stays listed for a frame, and a scene's cell is compared as its node.
    let tiles = layer.get_tile_set();
    cells.retain(|cell| {
        let source = u16::from_le_bytes([cell[4], cell[5]]);
        source != NO_SOURCE && !holds_scenes(tiles.as_ref(), source.into())
    });

    // To paint a cell again changes its place in the list.
    cells.sort_unstable();
    cells
}

/// Whether the source with this id is a collection of scenes.
fn holds_scenes(tiles: Option<&Gd<TileSet>>, source: i32) -> bool {
    let Some(tiles) = tiles else { return false };
    tiles.has_source(source)
        && tiles
            .get_source(source)
            .is_some_and(|source| source.is_class("TileSetScenesCollectionSource"))
}
