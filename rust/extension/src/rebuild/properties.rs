//! Setting a scene file's properties on a node, as the engine does when it instantiates.

use godot::builtin::{AnyArray, AnyDictionary};
use godot::prelude::*;

use crate::engine::script::exported_variables;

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
    let is_path = |item: Variant| item.get_type() == VariantType::NODE_PATH;
    let has_paths = if let Ok(items) = stored.try_to::<AnyArray>() {
        items.iter_shared().any(is_path)
    } else if let Ok(entries) = stored.try_to::<AnyDictionary>() {
        entries.iter_shared().any(|(key, item)| is_path(key) || is_path(item))
    } else {
        is_path(stored.clone())
    };
    // A placeholder keeps the paths, for the instance that it will make.
    if !has_paths || node.is_class("InstancePlaceholder") {
        return false;
    }
    let current = node.get(name);
    match current.get_type() {
        VariantType::NODE_PATH => false,
        VariantType::ARRAY => holds_objects(&current, "get_typed_builtin"),
        VariantType::DICTIONARY => has_object_keys(&current) || has_object_values(&current),
        _ => !is_container(stored),
    }
}

/// `stored` with the nodes that its paths lead to, and whether any is missing.
pub fn named_nodes(node: &Gd<Node>, name: &StringName, stored: &Variant) -> (Variant, bool) {
    let mut has_gap = false;
    let mut find = |path: &Variant| {
        let found = path.try_to::<NodePath>().ok().and_then(|path| node.get_node_or_null(&path));
        has_gap |= found.is_none();
        found.to_variant()
    };
    let current = node.get(name);
    let value = if let Ok(paths) = stored.try_to::<AnyArray>() {
        let nodes: VarArray = paths.iter_shared().map(|path| find(&path)).collect();
        with_contents(&current, &nodes.to_variant())
    } else if let Ok(entries) = stored.try_to::<AnyDictionary>() {
        let mut nodes = VarDictionary::new();
        for (key, item) in entries.iter_shared() {
            let key = if has_object_keys(&current) { find(&key) } else { key };
            let item = if has_object_values(&current) { find(&item) } else { item };
            nodes.set(&key, &item);
        }
        with_contents(&current, &nodes.to_variant())
    } else {
        find(stored)
    };
    (value, has_gap)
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

fn can_be_typed(container: &Variant) -> bool {
    container.get_type() == VariantType::ARRAY || crate::engine::version::is_at_least(4, 4)
}

fn has_object_keys(dictionary: &Variant) -> bool {
    holds_objects(dictionary, "get_typed_key_builtin")
}

fn has_object_values(dictionary: &Variant) -> bool {
    holds_objects(dictionary, "get_typed_value_builtin")
}

fn holds_objects(container: &Variant, type_getter: &str) -> bool {
    can_be_typed(container)
        && container.call(type_getter, &[]) == VariantType::OBJECT.ord().to_variant()
}
