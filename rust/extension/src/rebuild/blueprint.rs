//! A node and its children, described closely enough to build them.

use std::cell::RefCell;

use godot::builtin::AnyArray;
use godot::classes::ClassDb;
use godot::prelude::*;

use super::connections::Connection;
use super::stored::{Built, StoredValue, emptied};
use super::{SceneCache, authored, copy};
use crate::engine::tree::is_unnamed;
use crate::engine::{Held, plain, same};

/// The path of a blueprint's root.
pub const ROOT: &str = ".";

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

/// A path with the numbers taken out of the engine's made-up names, which no two nodes share.
pub fn part_path(path: &str) -> String {
    let plain = |name| match is_unnamed(name) {
        true => name.trim_end_matches(|c: char| c.is_ascii_digit()),
        false => name,
    };
    path.split('/').map(plain).collect::<Vec<_>>().join("/")
}

pub(super) fn join(parent: &str, name: &str) -> String {
    match (parent, name) {
        (ROOT, path) | (path, ROOT) => path.into(),
        _ => format!("{parent}/{name}"),
    }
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
                authored::paths_in(scene).iter().any(|inner| join(&part.path, inner) == path)
            }
            _ => false,
        })
    }

    pub(super) fn assemble(&self, cache: &SceneCache) -> Option<Assembly> {
        let root = self.parts.first().filter(|part| part.path == ROOT)?.make.instantiate()?;
        let built = Built::new(root);
        let mut assembly =
            Assembly { built, made: Vec::new(), unlinked: RefCell::default(), children: 0 };
        for (index, part) in self.parts.iter().enumerate() {
            let Some(mut node) = assembly.find_or_make(index, part) else { continue };
            for (number, (name, stored)) in part.properties.iter().enumerate() {
                let value = stored.value(&assembly.built);
                if stored.has_links() || names_nodes(&node, name, &value) {
                    assembly.unlinked.get_mut().push((index, number));
                } else if !self.copied || copy::needs_setting(&node, name, &value) {
                    node.set(name, &value);
                }
            }
            if self.copied && !part.is_plain_class() {
                copy::reset_unlisted(cache, &mut node, &part.properties);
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
            let value = if stored.has_links() { value } else { named_nodes(&node, name, &value) };
            if node.get(name) != value {
                node.set(name, &value);
            }
            let has_gap = |nodes: AnyArray| nodes.iter_shared().any(|node| node.is_nil());
            value.is_nil() || value.try_to().is_ok_and(has_gap)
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
            authored::find_renamed(
                &parent,
                part.unique_id.filter(|_| matches!(part.make, Make::Nothing))?,
            )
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
            Self::Nothing => None,
        }
    }
}

/// A scene file stores an exported node, or an array of them, as paths.
fn names_nodes(node: &Gd<Node>, name: &StringName, stored: &Variant) -> bool {
    match stored.get_type() {
        VariantType::NODE_PATH => node.get(name).get_type() != VariantType::NODE_PATH,
        VariantType::ARRAY => {
            let is_path = |item: Variant| item.get_type() == VariantType::NODE_PATH;
            let of_objects =
                |array: AnyArray| array.element_type().variant_type() == VariantType::OBJECT;
            stored.to::<AnyArray>().iter_shared().any(is_path)
                && node.get(name).try_to().is_ok_and(of_objects)
        }
        _ => false,
    }
}

fn named_nodes(node: &Gd<Node>, name: &StringName, stored: &Variant) -> Variant {
    let find = |path: &Variant| {
        path.try_to::<NodePath>().ok().and_then(|path| node.get_node_or_null(&path)).to_variant()
    };
    let (Ok(paths), Ok(current)) = (stored.try_to::<AnyArray>(), node.get(name).try_to()) else {
        return find(stored);
    };
    let nodes = emptied(&current);
    for path in paths.iter_shared() {
        nodes.call("append", &[find(&path)]);
    }
    nodes
}
