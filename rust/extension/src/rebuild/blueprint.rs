//! A node and its children, described closely enough to build them.

use std::cell::RefCell;

use godot::builtin::AnyArray;
use godot::classes::ClassDb;
use godot::prelude::*;

use super::connections::Connection;
use super::defaults::ClassDefaults;
use super::renames::find_renamed;
use super::scene_paths::{ROOT, join, part_path, paths_in};
use super::stored::{Built, StoredValue};
use super::{defaults, properties};
use crate::engine::tree::is_unnamed;
use crate::engine::{Held, plain, same};

#[derive(Clone, Default)]
pub struct Blueprint {
    /// Parents come first. A later part may add to an earlier one at the same path.
    pub(super) parts: Vec<Part>,
    pub(super) connections: Vec<Connection>,
    /// It is a copy, so a property that it does not list is at its class's default.
    pub(super) copied: bool,
    /// It was copied after `_ready`, so it may hold children that `_ready` makes again.
    pub(super) late: bool,
}

#[derive(Clone)]
pub(super) struct Part {
    pub path: String,
    /// Its index under its parent. An unnamed child that `_init` makes is recognised by it.
    pub index: Option<i32>,
    /// By which an override finds a node that its own scene has renamed.
    pub unique_id: Option<i32>,
    pub make: Make,
    pub owner: Owner,
    pub properties: Vec<(StringName, StoredValue)>,
    pub groups: Vec<StringName>,
}

#[derive(Clone)]
pub(super) enum Make {
    Class(StringName),
    Scene(Gd<PackedScene>),
    /// An `InstancePlaceholder` for this scene file.
    Placeholder(GString),
    /// It comes with a scene, and is only changed.
    Nothing,
}

#[derive(Clone)]
pub(super) enum Owner {
    Nobody,
    /// The owner of the blueprint's root.
    Outer,
    Part(String),
}

/// A blueprint's nodes, not yet in the tree.
pub struct Assembly {
    pub(super) built: Built,
    /// The parts that were made here, with their index in the blueprint.
    made: Vec<(usize, Gd<Node>)>,
    /// Properties that refer to nodes not yet found, as part and property index.
    unlinked: RefCell<Vec<(usize, usize)>>,
    /// How many children the root had before its `_ready`.
    children: i32,
}

impl Blueprint {
    /// A plain instance of `scene`.
    pub(super) fn of(scene: &Gd<PackedScene>) -> Self {
        Self { parts: vec![Part::root(Make::Scene(scene.clone()))], ..Self::default() }
    }

    /// The position that it gives its root.
    pub(super) fn position(&self) -> Vector2 {
        let roots = self.parts.iter().filter(|part| part.path == ROOT);
        match roots.flat_map(|part| &part.properties).rfind(|(name, _)| *name == "position") {
            Some((_, StoredValue::Plain(value))) => {
                plain::to_variant(value).try_to().unwrap_or_default()
            }
            _ => Vector2::ZERO,
        }
    }

    pub(super) fn has_part(&self, path: &str) -> bool {
        self.parts.iter().any(|part| match &part.make {
            _ if part_path(&part.path) == path => true,
            Make::Scene(scene) => {
                paths_in(scene).iter().any(|inner| join(&part.path, inner) == path)
            }
            _ => false,
        })
    }

    pub(super) fn assemble(&self, classes: &ClassDefaults) -> Option<Assembly> {
        let root = self.parts.first().filter(|part| part.path == ROOT)?.make.instantiate()?;
        let built = Built::new(root);
        let mut assembly =
            Assembly { built, made: Vec::new(), unlinked: RefCell::default(), children: 0 };
        for (index, part) in self.parts.iter().enumerate() {
            let Some(mut node) = assembly.find_or_make(index, part) else { continue };
            for (number, (name, stored)) in part.properties.iter().enumerate() {
                let value = stored.value(&assembly.built);
                if stored.has_links() || properties::names_nodes(&node, name, &value) {
                    assembly.unlinked.get_mut().push((index, number));
                } else if !self.copied || defaults::needs_setting(&node, name, &value) {
                    properties::set(&mut node, name, &value);
                }
            }
            if self.copied && !part.is_plain_class() {
                classes.reset_unlisted(&mut node, &part.properties);
            }
            for group in &part.groups {
                node.add_to_group_ex(group).persistent(!self.copied).done();
            }
        }
        assembly.children = assembly.built.root.get_child_count();
        Some(assembly)
    }

    /// Gives the parts their owners, as the root enters the tree.
    pub(super) fn own(&self, assembly: &Assembly, outer: Option<&Gd<Node>>) {
        let built = &assembly.built;
        for (index, node) in &assembly.made {
            let owner = match self.parts.get(*index).map(|part| &part.owner) {
                None | Some(Owner::Nobody) => None,
                Some(Owner::Outer) => outer.cloned(),
                Some(Owner::Part(path)) => built.at(path),
            };
            if let (Some(mut node), Some(owner)) = (node.alive(), owner) {
                node.set_owner(&owner);
            }
        }
    }

    /// Sets node references and makes connections, which need the tree.
    pub(super) fn link(&self, assembly: &Assembly) {
        self.link_again(assembly);
        for connection in &self.connections {
            connection.connect(&assembly.built);
        }
    }

    /// Sets the references to nodes that were missing at the last try.
    pub(super) fn link_again(&self, assembly: &Assembly) {
        let (built, mut unlinked) = (&assembly.built, assembly.unlinked.take());
        unlinked.retain(|&(index, number)| {
            let Some(part) = self.parts.get(index) else { return false };
            let Some((name, stored)) = part.properties.get(number) else { return false };
            let Some(mut node) = built.at(&part.path) else { return false };
            let value = stored.value(built);
            let (value, has_gap) = if stored.has_links() {
                let is_missing = |nodes: AnyArray| nodes.iter_shared().any(|node| node.is_nil());
                let has_gap = value.is_nil() || value.try_to().is_ok_and(is_missing);
                (value, has_gap)
            } else {
                properties::named_nodes(&node, name, &value)
            };
            if node.get(name) != value {
                node.set(name, &value);
            }
            has_gap
        });
        assembly.unlinked.replace(unlinked);
    }

    /// Frees each copied child that the node's own `_ready` has just made again.
    pub(super) fn drop_doubles(&self, assembly: &Assembly) {
        let Some(mut root) = assembly.built.root.alive().filter(|_| self.late) else { return };
        let again: Vec<_> =
            root.get_children().iter_shared().skip(assembly.children as usize).collect();
        let mut copies: Vec<_> =
            assembly.made.iter().filter_map(|(_, node)| node.alive()).collect();
        copies.retain(|copy| copy.get_parent().is_some_and(|parent| same(&parent, &root)));
        for mut child in again.into_iter().rev() {
            let twin = |copy: &Gd<Node>| {
                copy.get_class() == child.get_class() && copy.get_script() == child.get_script()
            };
            if let Some(mut copy) = copies.iter().rposition(twin).map(|index| copies.remove(index))
            {
                root.remove_child(&copy);
                copy.queue_free();
                let name = copy.get_name().to_string();
                if !is_unnamed(&name) {
                    child.set_name(&name);
                }
            }
        }
    }
}

impl Part {
    pub fn root(make: Make) -> Self {
        let (properties, groups) = Default::default();
        Self {
            path: ROOT.into(),
            index: None,
            unique_id: None,
            make,
            owner: Owner::Outer,
            properties,
            groups,
        }
    }

    /// Whether it starts out at its class's defaults.
    fn is_plain_class(&self) -> bool {
        matches!((&self.make, &self.owner), (Make::Class(_), Owner::Nobody | Owner::Outer))
    }
}

impl Assembly {
    fn find_or_make(&mut self, index: usize, part: &Part) -> Option<Gd<Node>> {
        if part.path == ROOT {
            return self.built.root.alive();
        }
        let (parent, name) = part.path.rsplit_once('/').unwrap_or((ROOT, &part.path));
        let mut parent = self.built.at(parent)?;
        let existing = if is_unnamed(name) {
            part.index
                .filter(|&at| at < parent.get_child_count())
                .and_then(|at| parent.get_child(at))
        } else {
            parent.get_node_or_null(name)
        };
        let renamed = || {
            find_renamed(&parent, part.unique_id.filter(|_| matches!(part.make, Make::Nothing))?)
        };
        let node = existing.or_else(renamed).or_else(|| {
            let mut node = part.make.instantiate()?;
            if !is_unnamed(name) {
                node.set_name(name);
            }
            parent.add_child(&node);
            if let Some(at) = part.index.filter(|&at| at < parent.get_child_count() - 1) {
                parent.move_child(&node, at);
            }
            self.made.push((index, node.clone()));
            Some(node)
        })?;
        self.built.parts.insert(part.path.clone(), node.clone());
        Some(node)
    }
}

impl Make {
    fn instantiate(&self) -> Option<Gd<Node>> {
        match self {
            Self::Class(class) => ClassDb::singleton().instantiate(class).try_to().ok(),
            Self::Scene(scene) => scene.instantiate(),
            Self::Placeholder(file) => placeholder(file),
            Self::Nothing => None,
        }
    }
}

/// Only a scene can make an `InstancePlaceholder`, so this is the table of one that has no other node.
fn placeholder(file: &GString) -> Option<Gd<Node>> {
    const NONE: i32 = -1;

    const FIRST_VALUE_AS_PLACEHOLDER: i32 = 1 << 30;
    // Parent, owner, class, name, instance, and the counts of properties and of groups.
    let row = [NONE, NONE, 0, 0, FIRST_VALUE_AS_PLACEHOLDER, 0, 0];
    let mut table = VarDictionary::new();
    table.set("names", &PackedStringArray::from(["Placeholder".into()]));
    table.set("variants", &varray![file]);
    table.set("node_count", 1);
    table.set("nodes", &PackedInt32Array::from(row));
    table.set("conn_count", 0);
    table.set("conns", &PackedInt32Array::new());
    let mut scene = PackedScene::new_gd();
    scene.set("_bundled", &table.to_variant());
    scene.instantiate()
}
