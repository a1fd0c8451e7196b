//! The blueprint of a node that was built in code, read off the node itself.
//!
//! `Node.duplicate()` would be simpler, but it would keep a second node alive for each tracked one,
//! run its `_init`, and show up as an orphan.

use std::rc::Rc;

use godot::classes::{AnimationMixer, ClassDb, Control};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use super::SceneCache;
use super::blueprint::{Blueprint, Make, Owner, Part, ROOT, join};
use super::connections;
use super::stored::{StoredValue, own_copy};
use crate::engine::files::load_scene;
use crate::engine::script::{early_variables, named_with};
use crate::engine::{Held, cast, direct, tree};

/// A class's stored properties, each with its default.
pub type Defaults = Rc<[(StringName, Variant)]>;

impl Blueprint {
    /// Describes `root` and all under it as they are now.
    pub fn copy(cache: &SceneCache, root: &Gd<Node>) -> Self {
        let late = root.is_node_ready();
        // After `_ready`, connections within the node may be `_ready`'s own or a dying node's.
        let connections =
            if late { connections::crossing(cache, root) } else { connections::all(cache, root) };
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
        let file = Some(node.get_scene_file_path()).filter(|file| !file.is_empty());
        let class = || Make::Class((&node.get_class()).into());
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
            make: file
                .and_then(|file| load_scene(&file.to_string()))
                .map_or_else(class, Make::Scene),
            owner,
            groups: direct::groups(&node).unwrap_or_default(),
            properties: properties(cache, &node, root, self.late),
        });
        for (index, child) in (0..).zip(children.iter_shared().filter_map(|child| child.alive())) {
            self.add(cache, &child, root, join(&path, &child.get_name().to_string()), Some(index));
        }
    }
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
    for (name, default) in defaults(cache, node).iter() {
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

fn defaults(cache: &SceneCache, node: &Gd<Node>) -> Defaults {
    let (classes, class) = (ClassDb::singleton(), node.get_class());
    let list = |list: Array<VarDictionary>| -> Defaults {
        let names = named_with(&list, PropertyUsageFlags::STORAGE).into_iter();
        let default =
            |name| classes.class_get_property_default_value(&StringName::from(&class), name);
        let names: Vec<_> = names.filter(|name| *name != "script").collect();
        names.iter().map(|name| (name.clone(), default(name))).collect()
    };
    // These list theme overrides and animation libraries that differ from node to node.
    if cast::<Control>(node).is_some() || cast::<AnimationMixer>(node).is_some() {
        return list(node.get_property_list());
    }
    let known = cache.classes.borrow().get(&class).cloned();
    known.unwrap_or_else(|| {
        let found = list(classes.class_get_property_list(&StringName::from(&class)));
        cache.classes.borrow_mut().insert(class.clone(), found.clone());
        found
    })
}

/// Setting a script again would reset it, and a scene's local resources are already its own.
pub fn needs_setting(node: &Gd<Node>, name: &StringName, value: &Variant) -> bool {
    let current = node.get(name);
    current != *value
        && !current.try_to::<Gd<Resource>>().is_ok_and(|resource| resource.is_local_to_scene())
}

/// Undoes what a scene sets and the copied node's maker had set back to the default.
pub fn reset_unlisted(
    cache: &SceneCache,
    node: &mut Gd<Node>,
    listed: &[(StringName, StoredValue)],
) {
    for (name, default) in defaults(cache, node).iter().filter(|(_, default)| !default.is_nil()) {
        if listed.iter().all(|(other, _)| other != name) && node.get(name) != *default {
            node.set(name, default);
        }
    }
}
