//! The blueprint of a node that was built in code, read off the node itself.
//!
//! `Node.duplicate()` would be simpler, but it would keep a second node alive for each tracked one,
//! run its `_init`, and show up as an orphan.

use godot::classes::InstancePlaceholder;
use godot::prelude::*;

use super::blueprint::{Blueprint, Make, Owner, Part};
use super::scene_paths::{ROOT, join};
use super::stored::StoredValue;
use super::{SceneCache, connections};
use crate::engine::files::load_scene;
use crate::engine::{Held, cast, tree};

impl Blueprint {
    /// Describes `root` and all under it as they are now.
    pub fn copy(cache: &SceneCache, root: &Gd<Node>) -> Self {
        let late = root.is_node_ready();
        // After `_ready`, connections within the node may be `_ready`'s own or a dying node's.
        let connections = if late {
            connections::crossing(&cache.signals, root)
        } else {
            connections::all(&cache.signals, root)
        };

        let mut blueprint = Self { parts: Vec::new(), connections, copied: true, late };
        blueprint.add(cache, root, root, ROOT.into(), None);
        blueprint
    }

    /// Adds a part for `node`, which is at `path` from `root`, and for each node under it.
    fn add(
        &mut self,
        cache: &SceneCache,
        node: &Gd<Node>,
        root: &Gd<Node>,
        path: String,
        index: Option<i32>,
    ) {
        let Some(node) = node.alive() else { return };

        // Reading the properties runs the game's getters, which may free nodes. So that comes last.
        let owner = owner_within(&node, root);
        let children = node.get_children();
        self.parts.push(Part {
            path: path.clone(),
            index,
            unique_id: None,
            make: how_to_make(&node),
            owner,
            groups: tree::groups(&node),
            properties: self.read_properties(cache, &node, root),
        });

        let mut index = 0;
        for child in children.iter_shared() {
            if let Some(child) = child.alive() {
                let path = join(&path, &child.get_name().to_string());
                self.add(cache, &child, root, path, Some(index));
                index += 1;
            }
        }
    }

    /// All that a new node of its class must be given to be like `node`.
    fn read_properties(
        &self,
        cache: &SceneCache,
        node: &Gd<Node>,
        root: &Gd<Node>,
    ) -> Vec<(StringName, StoredValue)> {
        let mut properties = Vec::new();

        // Properties are set in this order, and the script's variables exist only once it is set.
        let script = node.get_script();
        if let Some(script) = &script {
            properties.push(("script".into(), store(script.to_variant(), root)));
        }

        for (name, default) in cache.classes.of(node).iter() {
            let value = node.get(name);
            if value != *default {
                properties.push((name.clone(), store(value, root)));
            }
        }

        for name in node.get_meta_list().iter_shared() {
            let property = StringName::from(&format!("metadata/{name}"));
            properties.push((property, store(node.get_meta(&name), root)));
        }

        // After `_ready`, the variables hold the node's own state, and not what its maker set.
        if let Some(script) = script
            && !self.late
        {
            for name in cache.early_variables(node, script.instance_id_unchecked()).iter() {
                // The getter of the previous variable may have freed the node.
                if !node.is_instance_valid() {
                    break;
                }
                let value = node.get(name);
                if !is_helper(&value) {
                    properties.push((name.clone(), store(value, root)));
                }
            }
        }
        properties
    }
}

fn how_to_make(node: &Gd<Node>) -> Make {
    if let Some(placeholder) = cast::<InstancePlaceholder>(node) {
        return Make::Placeholder(placeholder.get_instance_path());
    }
    let file = node.get_scene_file_path();
    if !file.is_empty()
        && let Some(scene) = load_scene(&file.to_string())
    {
        return Make::Scene(scene);
    }
    Make::Class((&node.get_class()).into())
}

fn owner_within(node: &Gd<Node>, root: &Gd<Node>) -> Owner {
    match node.get_owner() {
        None => Owner::Nobody,
        Some(owner) if tree::contains(root, &owner) => {
            Owner::Part(root.get_path_to(&owner).to_string())
        }
        Some(_) => Owner::Outer,
    }
}

/// Keeps a value that belongs to `root` or to a node under it.
fn store(value: Variant, root: &Gd<Node>) -> StoredValue {
    let value = match value.try_to::<Gd<Resource>>() {
        // The node goes on changing its own; the copy stays as it is now.
        Ok(resource) if resource.is_local_to_scene() => resource.duplicate_resource().to_variant(),
        _ => value,
    };
    StoredValue::of(&value, root)
}

/// Whether `value` is the kind of thing that a variable's initialiser makes, such as a state
/// machine or a lambda. A new node has its own.
fn is_helper(value: &Variant) -> bool {
    match value.try_to::<Gd<RefCounted>>() {
        Ok(object) => object.try_cast::<Resource>().is_err(),
        Err(_) => matches!(value.get_type(), VariantType::CALLABLE | VariantType::SIGNAL),
    }
}
