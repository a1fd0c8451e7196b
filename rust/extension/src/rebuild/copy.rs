//! The blueprint of a node that was built in code, read off the node itself.
//!
//! `Node.duplicate()` would be simpler, but it would keep a second node alive for each tracked one,
//! run its `_init`, and show up as an orphan.

use godot::classes::InstancePlaceholder;
use godot::prelude::*;

use super::blueprint::{Blueprint, Make, Owner, Part};
use super::scene_paths::{ROOT, join};
use super::stored::{StoredValue, own_copy};
use super::{SceneCache, connections};
use crate::engine::files::load_scene;
use crate::engine::script::early_variables;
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

    fn add(
        &mut self,
        cache: &SceneCache,
        node: &Gd<Node>,
        root: &Gd<Node>,
        path: String,
        index: Option<i32>,
    ) {
        let Some(node) = node.alive() else { return };

        let owner =
            node.get_owner().map_or(Owner::Nobody, |owner| match tree::contains(root, &owner) {
                true => Owner::Part(root.get_path_to(&owner).to_string()),
                false => Owner::Outer,
            });
        let children = node.get_children();
        self.parts.push(Part {
            path: path.clone(),
            index,
            unique_id: None,
            make: how_to_make(&node),
            owner,
            groups: tree::groups(&node),
            properties: properties(cache, &node, root, self.late),
        });
        for (index, child) in (0..).zip(children.iter_shared().filter_map(|child| child.alive())) {
            self.add(cache, &child, root, join(&path, &child.get_name().to_string()), Some(index));
        }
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

fn properties(
    cache: &SceneCache,
    node: &Gd<Node>,
    root: &Gd<Node>,
    late: bool,
) -> Vec<(StringName, StoredValue)> {
    let mut properties = Vec::new();
    let mut keep = |name: StringName, value: Variant| {
        let value = match value.try_to::<Gd<Resource>>() {
            // The node goes on changing its own; the copy stays as it is now.
            Ok(resource) if resource.is_local_to_scene() => own_copy(&resource).to_variant(),
            _ => value,
        };
        properties.push((name, StoredValue::of(&value, root)));
    };
    let script = node.get_script();
    if let Some(script) = &script {
        keep("script".into(), script.to_variant());
    }
    for (name, default) in cache.classes.of(node).iter() {
        let value = node.get(name);
        if value != *default {
            keep(name.clone(), value);
        }
    }
    for name in node.get_meta_list().iter_shared() {
        keep((&format!("metadata/{name}")).into(), node.get_meta(&name));
    }
    // After `_ready`, the variables hold the node's own state, and not what its maker set.
    if let Some(script) = script.filter(|_| !late) {
        let (names, script) = (|| early_variables(node).into(), script.instance_id_unchecked());
        let cached = cache.scripts.borrow_mut().entry(script).or_insert_with(names).clone();
        for name in cached.iter().filter(|_| node.is_instance_valid()) {
            let value = node.get(name);
            if !is_helper(&value) {
                keep(name.clone(), value);
            }
        }
    }
    properties
}

/// An object that a variable's initialiser makes, such as a state machine. A new node has its own.
fn is_helper(value: &Variant) -> bool {
    value.try_to::<Gd<RefCounted>>().is_ok_and(|object| object.try_cast::<Resource>().is_err())
        || matches!(value.get_type(), VariantType::CALLABLE | VariantType::SIGNAL)
}
