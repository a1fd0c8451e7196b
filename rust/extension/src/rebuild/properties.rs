//! Setting a scene file's properties on a node, as the engine does when it instantiates.

use godot::builtin::{AnyArray, AnyDictionary};
use godot::prelude::*;

use crate::engine::script::exported_variables;

/// A property's value, with nodes in place of the references to them.
pub struct Resolved {
    pub value: Variant,
    /// Whether a reference led to no node, so that the value has null in its place.
    pub misses_node: bool,
}

/// Sets a property that refers to no node.
pub fn set(node: &mut Gd<Node>, name: &StringName, value: &Variant) {
    if *name == "script" {
        return replace_script(node, value);
    }

    // A scene file may have a plain array for a typed one, which `set()` would refuse.
    if is_container(value) && !is_typed(value) {
        let current = node.get(name);
        if current.get_type() == value.get_type() && is_typed(&current) {
            return node.set(name, &with_contents(&current, value));
        }
    }
    node.set(name, value);
}

/// Whether `stored` has paths in place of the nodes that the property holds.
pub fn names_nodes(node: &Gd<Node>, name: &StringName, stored: &Variant) -> bool {
    // A placeholder keeps the paths, for the instance that it will make.
    if !is_or_holds_path(stored) || node.is_class("InstancePlaceholder") {
        return false;
    }

    // A scene file holds an exported node as a path. Only the property's type tells that from a
    // property that is meant to hold a path.
    let current = node.get(name);
    match current.get_type() {
        VariantType::NODE_PATH => false,
        VariantType::ARRAY => holds_objects(&current, "get_typed_builtin"),
        VariantType::DICTIONARY => has_object_keys(&current) || has_object_values(&current),
        _ => !is_container(stored),
    }
}

/// Puts the nodes that the paths in `stored` lead to in their place.
pub fn resolve_paths(node: &Gd<Node>, name: &StringName, stored: &Variant) -> Resolved {
    let mut finder = Finder { from: node, misses_node: false };
    let current = node.get(name);

    let value = if let Ok(paths) = stored.try_to::<AnyArray>() {
        let nodes: VarArray = paths.iter_shared().map(|path| finder.find(&path)).collect();
        with_contents(&current, &nodes.to_variant())
    } else if let Ok(entries) = stored.try_to::<AnyDictionary>() {
        let mut nodes = VarDictionary::new();
        for (key, item) in entries.iter_shared() {
            let key = if has_object_keys(&current) { finder.find(&key) } else { key };
            let item = if has_object_values(&current) { finder.find(&item) } else { item };
            nodes.set(&key, &item);
        }
        with_contents(&current, &nodes.to_variant())
    } else {
        finder.find(stored)
    };
    Resolved { value, misses_node: finder.misses_node }
}

/// Follows paths from one node, and notes whether any has led nowhere.
struct Finder<'a> {
    from: &'a Gd<Node>,
    misses_node: bool,
}

impl Finder<'_> {
    fn find(&mut self, path: &Variant) -> Variant {
        let found = match path.try_to::<NodePath>() {
            Ok(path) => self.from.get_node_or_null(&path),
            Err(_) => None,
        };
        self.misses_node |= found.is_none();
        found.to_variant()
    }
}

fn is_or_holds_path(value: &Variant) -> bool {
    if let Ok(items) = value.try_to::<AnyArray>() {
        items.iter_shared().any(|item| is_path(&item))
    } else if let Ok(entries) = value.try_to::<AnyDictionary>() {
        entries.iter_shared().any(|(key, item)| is_path(&key) || is_path(&item))
    } else {
        is_path(value)
    }
}

fn is_path(value: &Variant) -> bool {
    value.get_type() == VariantType::NODE_PATH
}

/// An instance whose script is replaced keeps the values that its own scene gave it.
fn replace_script(node: &mut Gd<Node>, script: &Variant) {
    let mut values = Vec::new();
    for name in exported_variables(node) {
        values.push((node.get(&name), name));
    }
    node.set("script", script);
    for (value, name) in values {
        node.set(&name, &value);
    }
}

/// A new container with the types of `model` and the items of `contents`.
fn with_contents(model: &Variant, contents: &Variant) -> Variant {
    if model.get_type() != contents.get_type() {
        return contents.clone();
    }
    let container = model.call("duplicate", &[]);
    container.call("assign", std::slice::from_ref(contents));
    container
}

fn is_container(value: &Variant) -> bool {
    matches!(value.get_type(), VariantType::ARRAY | VariantType::DICTIONARY)
}

fn is_typed(container: &Variant) -> bool {
    can_be_typed(container) && container.call("is_typed", &[]).booleanize()
}

/// Dictionaries have types only from Godot 4.4 on.
fn can_be_typed(container: &Variant) -> bool {
    container.get_type() == VariantType::ARRAY || crate::engine::version::is_at_least(4, 4)
}

fn has_object_keys(dictionary: &Variant) -> bool {
    holds_objects(dictionary, "get_typed_key_builtin")
}

fn has_object_values(dictionary: &Variant) -> bool {
    holds_objects(dictionary, "get_typed_value_builtin")
}

/// Whether the container's method `type_getter` says that it is typed to hold objects.
fn holds_objects(container: &Variant, type_getter: &str) -> bool {
    can_be_typed(container)
        && container.call(type_getter, &[]) == VariantType::OBJECT.ord().to_variant()
}
