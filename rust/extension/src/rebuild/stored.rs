//! Values and node references, held so that they still mean something after the node is freed.

use std::cell::RefCell;

use checkpoints_core::Value;
use checkpoints_core::value::MAX_NESTING;
use godot::builtin::{AnyArray, AnyDictionary};
use godot::classes::{Viewport, ViewportTexture};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;
use rustc_hash::FxHashMap;

use crate::engine::plain::NotPlain;
use crate::engine::script::named_with;
use crate::engine::{Held, cast, plain, tree};

/// A value with more bytes than this is most likely a table that many nodes share, and stays
/// shared.
const MAX_COPIED: usize = 2048;

/// A node outside what is rebuilt. Its path finds it again if it was rebuilt or reloaded too.
#[derive(Clone)]
pub struct Anchor {
    instance: InstanceId,
    path: NodePath,
}

impl Anchor {
    pub fn of(node: &Gd<Node>) -> Self {
        let path = if node.is_inside_tree() { node.get_path() } else { NodePath::default() };
        Self { instance: node.instance_id_unchecked(), path }
    }

    /// The node itself if it is in the tree to stay, or else whatever has its path now.
    pub fn find(&self) -> Option<Gd<Node>> {
        let original = Gd::try_from_instance_id(self.instance).ok();
        let original = original.filter(|node| !tree::is_doomed(node));
        if let Some(node) = original.in_tree() {
            return Some(node);
        }

        let successor = tree::root().and_then(|root| root.get_node_or_null(&self.path));
        // With none in its place, the original will do even outside the tree.
        successor.or(original)
    }
}

/// A reference to a node.
#[derive(Clone)]
pub enum Link {
    /// A path from the rebuilt node.
    Near(String),
    /// A node outside the rebuilt one.
    Far(Anchor),
}

impl Link {
    /// The way to `node` from `root`, which is what will be rebuilt.
    pub fn to(node: &Gd<Node>, root: &Gd<Node>) -> Self {
        if tree::contains(root, node) {
            Self::Near(tree::path_from(root, node))
        } else {
            Self::Far(Anchor::of(node))
        }
    }

    pub fn is_near(&self) -> bool {
        matches!(self, Self::Near(_))
    }
}

/// A rebuilt node.
pub struct Built {
    pub root: Gd<Node>,
    /// Its parts by the path that the original's had. Unnamed ones have other names now.
    pub parts: FxHashMap<String, Gd<Node>>,
    /// Its copy of each resource that is local to the scene.
    local: RefCell<FxHashMap<InstanceId, Gd<Resource>>>,
}

impl Built {
    pub fn new(root: Gd<Node>) -> Self {
        Self { root, parts: FxHashMap::default(), local: RefCell::default() }
    }

    /// A value of a scene file as an instance gets it: with its own containers and local resources.
    fn instance_of(&self, value: &Variant, depth: usize) -> Variant {
        if depth > MAX_NESTING {
            // A container may hold itself.
            value.clone()
        } else if let Ok(texture) = value.try_to::<Gd<ViewportTexture>>() {
            self.texture_of_viewport(&texture).to_variant()
        } else if let Ok(array) = value.try_to::<AnyArray>() {
            let copy = emptied(&array);
            for item in array.iter_shared() {
                copy.call("append", &[self.instance_of(&item, depth + 1)]);
            }
            copy
        } else if let Ok(entries) = value.try_to::<AnyDictionary>() {
            // An emptied duplicate has the types of the original.
            let copy = value.call("duplicate", &[]);
            let mut contents = VarDictionary::new();
            for (key, item) in entries.iter_shared() {
                contents
                    .set(&self.instance_of(&key, depth + 1), &self.instance_of(&item, depth + 1));
            }
            copy.call("clear", &[]);
            copy.call("merge", &[contents.to_variant()]);
            copy
        } else if let Ok(resource) = value.try_to::<Gd<Resource>>()
            && resource.is_local_to_scene()
        {
            self.local_copy(&resource, depth).to_variant()
        } else {
            value.clone()
        }
    }

    /// The own texture of the viewport that `texture` names. A copy of `texture` would not do,
    /// because only the engine can tell it which scene it is in.
    fn texture_of_viewport(&self, texture: &Gd<ViewportTexture>) -> Option<Gd<ViewportTexture>> {
        let scene = self.root.alive()?.get_owner()?;
        let viewport = scene.get_node_or_null(&texture.get_viewport_path_in_scene())?;
        cast::<Viewport>(&viewport)?.get_texture()
    }

    /// This node's copy of a resource that is local to the scene. All its parts share that copy.
    fn local_copy(&self, resource: &Gd<Resource>, depth: usize) -> Gd<Resource> {
        if let Some(known) = self.local.borrow().get(&resource.instance_id()) {
            return known.clone();
        }

        // It is noted before it is filled, since what it holds may lead back to it.
        let mut copy = resource.duplicate_resource();
        self.local.borrow_mut().insert(resource.instance_id(), copy.clone());

        for name in named_with(&resource.get_property_list(), PropertyUsageFlags::STORAGE) {
            let value = resource.get(&name);
            let may_hold_resources = matches!(
                value.get_type(),
                VariantType::OBJECT | VariantType::ARRAY | VariantType::DICTIONARY
            );
            if may_hold_resources && name != "script" {
                copy.set(&name, &self.instance_of(&value, depth + 1));
            }
        }
        copy.call("setup_local_to_scene", &[]);
        copy
    }

    /// The node that stands for the one which was at `path` from the original.
    pub fn at(&self, path: &str) -> Option<Gd<Node>> {
        match self.parts.get(path) {
            Some(part) => part.alive(),
            None => self.root.alive()?.get_node_or_null(path),
        }
    }

    /// The node that `link` refers to now.
    pub fn follow(&self, link: &Link) -> Option<Gd<Node>> {
        match link {
            Link::Near(path) => self.at(path),
            Link::Far(anchor) => anchor.find(),
        }
    }
}

/// A property's value.
#[derive(Clone)]
pub enum StoredValue {
    Plain(Value),
    Node(Link),
    /// An array that holds objects.
    List(Box<StoredList>),
    /// What a scene file holds, which each instance gets as the engine gives it.
    Authored(Box<Variant>),
    /// A resource, or whatever else cannot be copied.
    Shared(Box<Variant>),
}

#[derive(Clone)]
pub struct StoredList {
    /// An empty array of the original's type.
    empty: Variant,
    items: Vec<StoredValue>,
}

impl StoredValue {
    /// Keeps `value`, which belongs to `root` or a node under it.
    pub fn of(value: &Variant, root: &Gd<Node>) -> Self {
        match plain::to_value_within(value, MAX_COPIED) {
            Ok(plain) => Self::Plain(plain),
            Err(NotPlain::TooLarge | NotPlain::TooDeep) => Self::Shared(Box::new(value.clone())),
            Err(_) => {
                let Ok(array) = value.try_to::<AnyArray>() else {
                    return Self::single(value, root);
                };
                let items = array.iter_shared().map(|item| Self::single(&item, root)).collect();
                Self::List(Box::new(StoredList { empty: emptied(&array), items }))
            }
        }
    }

    /// Keeps `value` without looking for nodes inside it.
    fn single(value: &Variant, root: &Gd<Node>) -> Self {
        if let Ok(plain) = plain::to_value_within(value, MAX_COPIED) {
            Self::Plain(plain)
        } else if let Ok(node) = value.try_to::<Gd<Node>>() {
            Self::Node(Link::to(&node, root))
        } else {
            Self::Shared(Box::new(value.clone()))
        }
    }

    /// Whether it refers to a node, and so can be set only once the tree is there.
    pub fn has_links(&self) -> bool {
        self.any_link(&|_| true)
    }

    /// Whether it refers to the rebuilt node or one of its parts.
    pub fn points_inside(&self) -> bool {
        self.any_link(&Link::is_near)
    }

    fn any_link(&self, test: &dyn Fn(&Link) -> bool) -> bool {
        match self {
            Self::Node(link) => test(link),
            Self::List(list) => list.items.iter().any(|item| item.any_link(test)),
            // It names its viewport by a path.
            Self::Authored(value) if value.try_to::<Gd<ViewportTexture>>().is_ok() => true,
            Self::Plain(_) | Self::Authored(_) | Self::Shared(_) => false,
        }
    }

    /// The value for the rebuilt node `built`.
    pub fn value(&self, built: &Built) -> Variant {
        match self {
            Self::Plain(value) => plain::to_variant(value),
            Self::Node(link) => built.follow(link).to_variant(),
            Self::List(list) => {
                let array = list.empty.call("duplicate", &[]);
                for item in &list.items {
                    array.call("append", &[item.value(built)]);
                }
                array
            }
            Self::Authored(value) => built.instance_of(value, 0),
            Self::Shared(value) => match value.try_to::<Gd<Resource>>() {
                Ok(resource) if resource.is_local_to_scene() => {
                    resource.duplicate_resource().to_variant()
                }
                // The object was freed meanwhile.
                Err(_) if value.get_type() == VariantType::OBJECT && !value.booleanize() => {
                    Variant::nil()
                }
                _ => (**value).clone(),
            },
        }
    }
}

/// An empty array of the same type.
fn emptied(array: &AnyArray) -> Variant {
    let mut empty = array.duplicate_shallow();
    empty.clear();
    empty.to_variant()
}
