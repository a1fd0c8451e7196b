//! What a spawn's maker changed before adding it, in a form that a save can hold.
//!
//! A copy made by `duplicate()` has the overrides of its original, and code may set exported
//! variables that `_ready` then reads. A new instance of the scene has neither.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use checkpoints_core::save::is_project_scene;
use checkpoints_core::value::Object;
use checkpoints_core::{Id, Value};
use godot::classes::{ClassDb, Script};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use rustc_hash::FxHashMap;

use super::blueprint::{Blueprint, Make, Part};
use super::scene_paths::{ROOT, clean, join};
use super::stored::StoredValue;
use crate::engine::files::load_resource;
use crate::engine::plain;
use crate::engine::script::named_with;

/// The changed values, each under its node's path and its property's name, as in `Sprite:modulate`.
pub type Overrides = Arc<[(Id, Value)]>;

/// The properties of a spawn's root that a snapshot has anyway, in its pose.
const OF_POSE: [&str; 4] = ["position", "rotation", "scale", "skew"];

/// What the scene files of spawns give their nodes, by file.
#[derive(Default)]
pub struct SceneValues(RefCell<FxHashMap<GString, Rc<Nodes>>>);

/// The nodes of one scene, by their paths.
type Nodes = FxHashMap<String, AuthoredNode>;

#[derive(Default)]
struct AuthoredNode {
    /// Each property that a scene file could store, with the value that this one has for it, if
    /// any.
    properties: FxHashMap<StringName, Option<Variant>>,
}

impl SceneValues {
    /// Where `copy` differs from its scene.
    pub fn overrides(&self, copy: &Blueprint) -> Overrides {
        // After `_ready`, what the node has done to itself cannot be told from what its maker did.
        if copy.late {
            return Overrides::default();
        }
        let Some(Part { make: Make::Scene(scene), .. }) = copy.parts.first() else {
            return Overrides::default();
        };

        let nodes = self.of(scene);
        let mut overrides = Vec::new();
        for part in &copy.parts {
            let Some(node) = nodes.get(&part.path) else { continue };
            for (name, stored) in &part.properties {
                let Some(authored) = node.properties.get(name) else { continue };
                if part.path == ROOT && OF_POSE.iter().any(|of_pose| name == of_pose) {
                    continue;
                }
                let Some(value) = savable(stored) else { continue };

                let in_scene = authored.as_ref().and_then(savable_variant);
                if in_scene.as_ref() != Some(&value) {
                    overrides.push((format!("{}:{name}", part.path).into(), value));
                }
            }
        }
        overrides.into()
    }

    /// The blueprint of an instance of `scene` with `overrides`. A save cannot set what no scene
    /// file could.
    pub fn blueprint(&self, scene: &Gd<PackedScene>, overrides: &[(Id, Value)]) -> Blueprint {
        let mut blueprint = Blueprint::of(scene);
        for (key, value) in overrides {
            let Some((path, name)) = key.split_once(':') else { continue };
            let name = StringName::from(name);
            let can_be_stored =
                self.of(scene).get(path).is_some_and(|node| node.properties.contains_key(&name));
            if can_be_stored && let Some(value) = from_save(value) {
                let properties = vec![(name, value)];
                blueprint.parts.push(Part {
                    path: path.into(),
                    properties,
                    ..Part::root(Make::Nothing)
                });
            }
        }
        blueprint
    }

    pub fn forget(&self) {
        drop(self.0.take());
    }

    fn of(&self, scene: &Gd<PackedScene>) -> Rc<Nodes> {
        let file = scene.get_path();
        if let Some(known) = self.0.borrow().get(&file) {
            return known.clone();
        }

        let mut nodes = Nodes::default();
        add_nodes(scene, ROOT, &mut nodes);
        let nodes = Rc::new(nodes);
        self.0.borrow_mut().insert(file, nodes.clone());
        nodes
    }
}

/// Adds the nodes of an instance of `scene` whose root is at the path `prefix`.
fn add_nodes(scene: &Gd<PackedScene>, prefix: &str, nodes: &mut Nodes) {
    let Some(state) = scene.get_state() else { return };
    for row in 0..state.get_node_count() {
        let path = join(prefix, &clean(&state.get_node_path(row)));
        // The instanced scene goes first, so that this row's values override its own.
        if let Some(instance) = state.get_node_instance(row) {
            add_nodes(&instance, &path, nodes);
        }

        let node = nodes.entry(path).or_default();
        let class = state.get_node_type(row);
        if ClassDb::singleton().class_exists(&class) {
            node.allow(&ClassDb::singleton().class_get_property_list(&class));
        }

        for number in 0..state.get_node_property_count(row) {
            let value = state.get_node_property_value(row, number);
            if let Ok(script) = value.try_to::<Gd<Script>>() {
                node.allow(&script.get_script_property_list());
            } else {
                node.properties.insert(state.get_node_property_name(row, number), Some(value));
            }
        }
    }
}

impl AuthoredNode {
    /// Lets overrides set the stored properties in a property list. A save must not replace a
    /// script.
    fn allow(&mut self, list: &Array<VarDictionary>) {
        for name in named_with(list, PropertyUsageFlags::STORAGE) {
            if name != "script" {
                self.properties.entry(name).or_default();
            }
        }
    }
}

/// A copied value as a save holds it, if a save can.
fn savable(stored: &StoredValue) -> Option<Value> {
    match stored {
        StoredValue::Plain(value) => Some(value.clone()),
        StoredValue::Shared(value) => file_of(value),
        _ => None,
    }
}

/// A scene file's value as a save holds it, if a save can.
fn savable_variant(value: &Variant) -> Option<Value> {
    plain::to_value(value).ok().or_else(|| file_of(value))
}

/// A reference to the file of a resource, if it is one of the project's.
fn file_of(value: &Variant) -> Option<Value> {
    let path = value.try_to::<Gd<Resource>>().ok()?.get_path().to_string();
    is_project_scene(&path).then(|| Object::File(path.into()).into())
}

/// The reverse of [`savable`]. Of objects, only a resource file is accepted.
fn from_save(value: &Value) -> Option<StoredValue> {
    if let Value::Object(object) = value {
        let Object::File(path) = &**object else { return None };
        return Some(StoredValue::Shared(Box::new(load_resource(path)?.to_variant())));
    }
    if value.holds_objects() { None } else { Some(StoredValue::Plain(value.clone())) }
}
