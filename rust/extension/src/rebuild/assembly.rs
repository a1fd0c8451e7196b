//! Building the nodes that a [`Blueprint`] describes.
//!
//! The steps, in order: [`Assembly::new`] outside the tree, [`Assembly::set_owners`] as the root
//! enters it, [`Assembly::link`] before `_ready`, and [`Assembly::finish`] after it.

use std::cell::RefCell;
use std::rc::Rc;

use godot::builtin::AnyArray;
use godot::prelude::*;

use super::blueprint::{Blueprint, Make, Owner, Part};
use super::defaults::{self, ClassDefaults};
use super::properties::{self, Resolved};
use super::renames::find_renamed;
use super::scene_paths::ROOT;
use super::stored::Built;
use crate::engine::tree::is_unnamed;
use crate::engine::{Held, same};

/// The nodes that were made from one blueprint.
pub struct Assembly {
    pub built: Built,
    blueprint: Rc<Blueprint>,
    /// The parts that were made here, and did not come with a scene or from an `_init`.
    made: Vec<MadePart>,
    /// The properties that refer to nodes which have not been found yet.
    unlinked: RefCell<Vec<PropertyIndex>>,
    /// How many children the root had before its `_ready`.
    children_before_ready: i32,
}

struct MadePart {
    /// Its index among the blueprint's parts.
    part: usize,
    node: Gd<Node>,
}

/// Where a blueprint has one property.
#[derive(Clone, Copy)]
struct PropertyIndex {
    part: usize,
    property: usize,
}

impl Assembly {
    /// Makes the nodes, with their groups and every property that refers to no node.
    pub fn new(blueprint: Rc<Blueprint>, classes: &ClassDefaults) -> Option<Self> {
        let root = blueprint.parts.first()?;
        if root.path != ROOT {
            return None;
        }
        let mut assembly = Self {
            built: Built::new(root.make.instantiate()?),
            blueprint: blueprint.clone(),
            made: Vec::new(),
            unlinked: RefCell::default(),
            children_before_ready: 0,
        };

        for (index, part) in blueprint.parts.iter().enumerate() {
            let Some(mut node) = assembly.find_or_make(index, part) else { continue };
            assembly.set_properties(&mut node, index, part);
            if blueprint.copied && !part.starts_at_defaults() {
                classes.reset_unlisted(&mut node, &part.properties);
            }
            for group in &part.groups {
                // A scene file's groups are persistent, and those that code adds are not.
                node.add_to_group_ex(group).persistent(!blueprint.copied).done();
            }
        }

        assembly.children_before_ready = assembly.built.root.get_child_count();
        Some(assembly)
    }

    /// Gives the parts their owners, as the root enters the tree. `outer` is the root's own.
    pub fn set_owners(&self, outer: Option<&Gd<Node>>) {
        for made in &self.made {
            let Some(part) = self.blueprint.parts.get(made.part) else { continue };
            let owner = match &part.owner {
                Owner::Nobody => None,
                Owner::Outer => outer.cloned(),
                Owner::Part(path) => self.built.at(path),
            };
            if let Some(owner) = owner
                && let Some(mut node) = made.node.alive()
            {
                node.set_owner(&owner);
            }
        }
    }

    /// Sets node references and makes connections, which need the tree.
    pub fn link(&self) {
        self.link_properties();
        for connection in &self.blueprint.connections {
            connection.connect(&self.built);
        }
    }

    /// Does what is left once the nodes are ready.
    pub fn finish(&self) {
        self.free_doubled_children();
        // A node that was missing may have come since, as one that is rebuilt later does.
        self.link_properties();
    }

    fn find_or_make(&mut self, index: usize, part: &Part) -> Option<Gd<Node>> {
        if part.path == ROOT {
            return self.built.root.alive();
        }
        let (parent, name) = part.path.rsplit_once('/').unwrap_or((ROOT, &part.path));
        let mut parent = self.built.at(parent)?;

        let node = match existing_child(&parent, name, part) {
            Some(node) => node,
            None => {
                let node = make_child(&mut parent, name, part)?;
                self.made.push(MadePart { part: index, node: node.clone() });
                node
            }
        };
        self.built.parts.insert(part.path.clone(), node.clone());
        Some(node)
    }

    fn set_properties(&mut self, node: &mut Gd<Node>, index: usize, part: &Part) {
        for (property, (name, stored)) in part.properties.iter().enumerate() {
            let value = stored.value(&self.built);
            if stored.has_links() || properties::names_nodes(node, name, &value) {
                // Its node may be a later part, or lie outside, where only the tree leads.
                self.unlinked.get_mut().push(PropertyIndex { part: index, property });
            } else if !self.blueprint.copied || defaults::needs_setting(node, name, &value) {
                properties::set(node, name, &value);
            }
        }
    }

    /// Sets the references to nodes. Those that miss a node are kept for the next try.
    fn link_properties(&self) {
        // The list is taken out, because a setter is the game's code.
        let mut unlinked = self.unlinked.take();
        unlinked.retain(|&at| self.link_property(at));
        self.unlinked.replace(unlinked);
    }

    /// Sets one property that refers to nodes. Tells whether any of them is still missing.
    fn link_property(&self, at: PropertyIndex) -> bool {
        let Some(part) = self.blueprint.parts.get(at.part) else { return false };
        let Some((name, stored)) = part.properties.get(at.property) else { return false };
        let Some(mut node) = self.built.at(&part.path) else { return false };

        let value = stored.value(&self.built);
        let resolved = if stored.has_links() {
            Resolved { misses_node: is_or_holds_null(&value), value }
        } else {
            properties::resolve_paths(&node, name, &value)
        };
        if node.get(name) != resolved.value {
            node.set(name, &resolved.value);
        }
        resolved.misses_node
    }

    /// Frees each copied child that the node's own `_ready` has just made again.
    fn free_doubled_children(&self) {
        if !self.blueprint.late {
            return;
        }
        let Some(mut root) = self.built.root.alive() else { return };

        let made_by_ready: Vec<_> =
            root.get_children().iter_shared().skip(self.children_before_ready as usize).collect();
        let mut copies = Vec::new();
        for made in &self.made {
            if let Some(copy) = made.node.alive()
                && copy.get_parent().is_some_and(|parent| same(&parent, &root))
            {
                copies.push(copy);
            }
        }

        // From the end, because the original's `_ready` added its children last too.
        for mut child in made_by_ready.into_iter().rev() {
            let Some(index) = copies.iter().rposition(|copy| is_same_kind(copy, &child)) else {
                continue;
            };
            let mut copy = copies.remove(index);
            root.remove_child(&copy);
            copy.queue_free();

            // The copy had the name, so the engine has given the new child another.
            let name = copy.get_name().to_string();
            if !is_unnamed(&name) {
                child.set_name(&name);
            }
        }
    }
}

/// The node for `part`, if a scene or an `_init` has made it already.
fn existing_child(parent: &Gd<Node>, name: &str, part: &Part) -> Option<Gd<Node>> {
    let child = if !is_unnamed(name) {
        parent.get_node_or_null(name)
    } else if let Some(index) = part.index
        && index < parent.get_child_count()
    {
        // The engine makes up another name each time.
        parent.get_child(index)
    } else {
        None
    };

    // An override may be for a node that its own scene has renamed since.
    if child.is_none() && matches!(part.make, Make::Nothing) {
        return find_renamed(parent, part.unique_id?);
    }
    child
}

fn make_child(parent: &mut Gd<Node>, name: &str, part: &Part) -> Option<Gd<Node>> {
    let mut node = part.make.instantiate()?;
    if !is_unnamed(name) {
        node.set_name(name);
    }
    parent.add_child(&node);
    if let Some(index) = part.index
        && index < parent.get_child_count() - 1
    {
        parent.move_child(&node, index);
    }
    Some(node)
}

fn is_same_kind(a: &Gd<Node>, b: &Gd<Node>) -> bool {
    a.get_class() == b.get_class() && a.get_script() == b.get_script()
}

fn is_or_holds_null(value: &Variant) -> bool {
    match value.try_to::<AnyArray>() {
        Ok(items) => items.iter_shared().any(|item| item.is_nil()),
        Err(_) => value.is_nil(),
    }
}
