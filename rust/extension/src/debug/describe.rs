//! Copies of what nodes hold, in a form that the rollback check can compare and show.

use godot::builtin::{AnyArray, AnyDictionary};
use godot::classes::TileMapLayer;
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
const MAX_DEPTH: usize = 4;

/// Describes values at one moment.
#[derive(Default)]
pub struct Describer {
    /// Many nodes share one resource.
    resources: FxHashMap<InstanceId, Option<Variant>>,
    /// What a scene file would store of each class of those.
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
        if value.get_type() == VariantType::OBJECT && !value.booleanize() {
            Some(Variant::nil())
        } else if depth > MAX_DEPTH {
            None
        } else if let Ok(object) = value.try_to::<Gd<RefCounted>>() {
            self.copy_object(&object, depth)
        } else if let Ok(array) = value.try_to::<AnyArray>() {
            Some(
                array
                    .iter_shared()
                    .map(|item| self.copy_part(&item, depth))
                    .collect::<VarArray>()
                    .to_variant(),
            )
        } else if let Ok(entries) = value.try_to::<AnyDictionary>() {
            let keys = self.copy_part(&entries.keys_array().to_variant(), depth);
            let values = self.copy_part(&entries.values_array().to_variant(), depth);
            Some(varray![&keys, &values].to_variant())
        } else if let Ok(callable) = value.try_to::<Callable>() {
            Some(callable.method_name()?.to_variant())
        } else {
            Some(value.try_to::<Gd<Node>>().ok()?.get_class().to_variant())
        }
    }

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
            let path = object.get("resource_path");
            (path.booleanize() && !path.to_string().contains("::")).then_some(path)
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
        let list = || {
            let mut names = named_with(&resource.get_property_list(), PropertyUsageFlags::STORAGE);
            names.retain(|name| !name.begins_with("resource_") && *name != "script");
            names
        };
        // Each shader has its own parameters.
        if resource.is_class("ShaderMaterial") {
            return list();
        }
        self.stored.entry(resource.get_class()).or_insert_with(list).clone()
    }
}

/// The game's connections to the methods and lambdas of `node`, each as `Class.signal -> method`.
pub fn connections(node: &Gd<Node>) -> Variant {
    let mut texts = Vec::new();
    for info in node.get_incoming_connections().iter_shared() {
        if let Some(signal) = field::<Signal>(&info, "signal")
            && let Some(Ok(source)) = signal.object().map(Gd::try_cast::<Node>)
            && let Some(callable) =
                field::<Callable>(&info, "callable").filter(|callable| !callable.is_rust_callable())
            && source.is_inside_tree()
            && !source.is_queued_for_deletion()
        {
            // The engine's own connections name a C++ method that no script can call.
            let method = match callable.method_name().filter(|method| node.has_method(method)) {
                Some(method) => method.to_string(),
                None if callable.to_string().contains("lambda") => "a lambda".into(),
                None => continue,
            };
            texts.push(format!("{}.{} -> {method}", source.get_class(), signal.name()));
        }
    }
    // The sources that come and go are compared as nodes.
    texts.sort();
    texts.dedup();
    texts.iter().map(GString::from).collect::<PackedStringArray>().to_variant()
}

/// A tile map's cells, sorted, since painting one again changes their order. Those that hold a scene
/// are left out, because its node is compared, and so are erased ones, which stay listed for a frame.
pub fn painted_cells(node: &Gd<Node>) -> Option<(String, Variant)> {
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
