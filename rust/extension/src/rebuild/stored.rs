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

/// A value with more bytes than this is most likely a table that many nodes share, and stays shared.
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

    pub fn find(&self) -> Option<Gd<Node>> {
        let original =
            Gd::try_from_instance_id(self.instance).ok().filter(|node| !tree::is_doomed(node));
        original.in_tree().or_else(|| tree::root()?.get_node_or_null(&self.path)).or(original)
    }
}

/// A reference to a node.
#[derive(Clone)]
pub enum Link {
    /// A path from the rebuilt node.
    Near(String),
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
        let inner = |item: &Variant| self.instance_of(item, depth + 1);
        if depth > MAX_NESTING {
            value.clone()
        } else if let Ok(texture) = value.try_to::<Gd<ViewportTexture>>() {
            // Only the engine can tell a copy which scene it is in.
            let find = || {
                cast::<Viewport>(
                    &self
                        .root
                        .alive()?
                        .get_owner()?
                        .get_node_or_null(&texture.get_viewport_path_in_scene())?,
                )
            };
            find().and_then(|viewport| viewport.get_texture()).to_variant()
        } else if let Ok(array) = value.try_to::<AnyArray>() {
            let copy = emptied(&array);
            for item in array.iter_shared() {
                copy.call("append", &[inner(&item)]);
            }
            copy
        } else if let Ok(entries) = value.try_to::<AnyDictionary>() {
            let (copy, mut contents) = (value.call("duplicate", &[]), VarDictionary::new());
            for (key, item) in entries.iter_shared() {
                contents.set(&inner(&key), &inner(&item));
            }
            copy.call("clear", &[]);
            copy.call("merge", &[contents.to_variant()]);
            copy
        } else {
            let local =
                value.try_to::<Gd<Resource>>().ok().filter(|resource| resource.is_local_to_scene());
            local.map_or_else(
                || value.clone(),
                |resource| self.local_copy(&resource, depth).to_variant(),
            )
        }
    }

    fn local_copy(&self, resource: &Gd<Resource>, depth: usize) -> Gd<Resource> {
        if let Some(known) = self.local.borrow().get(&resource.instance_id()) {
            return known.clone();
        }
        let mut copy = own_copy(resource);
        self.local.borrow_mut().insert(resource.instance_id(), copy.clone());
        for name in named_with(&resource.get_property_list(), PropertyUsageFlags::STORAGE) {
            let value = resource.get(&name);
            if name != "script"
                && matches!(
                    value.get_type(),
                    VariantType::OBJECT | VariantType::ARRAY | VariantType::DICTIONARY
                )
            {
                copy.set(&name, &self.instance_of(&value, depth + 1));
            }
        }
        copy.call("setup_local_to_scene", &[]);
        copy
    }

    pub fn at(&self, path: &str) -> Option<Gd<Node>> {
        self.parts.get(path).map_or_else(|| self.root.alive()?.get_node_or_null(path), Held::alive)
    }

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
    /// An array that holds objects: an empty one of its type, and its items.
    List(Box<(Variant, Vec<StoredValue>)>),
    /// What a scene file holds, which each instance gets as the engine gives it.
    Authored(Box<Variant>),
    /// A resource, or whatever else cannot be copied.
    Shared(Box<Variant>),
}

impl StoredValue {
    /// Keeps `value`, which belongs to `root` or a node under it.
    pub fn of(value: &Variant, root: &Gd<Node>) -> Self {
        match (plain::to_value_within(value, MAX_COPIED), value.try_to::<AnyArray>()) {
            (Ok(plain), _) => Self::Plain(plain),
            (Err(NotPlain::TooLarge | NotPlain::TooDeep), _) => {
                Self::Shared(Box::new(value.clone()))
            }
            (_, Ok(array)) => {
                let items = array.iter_shared().map(|item| Self::single(&item, root));
                Self::List(Box::new((emptied(&array), items.collect())))
            }
            _ => Self::single(value, root),
        }
    }

    fn single(value: &Variant, root: &Gd<Node>) -> Self {
        match (plain::to_value_within(value, MAX_COPIED), value.try_to::<Gd<Node>>()) {
            (Ok(plain), _) => Self::Plain(plain),
            (_, Ok(node)) => Self::Node(Link::to(&node, root)),
            _ => Self::Shared(Box::new(value.clone())),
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
            Self::List(list) => list.1.iter().any(|item| item.any_link(test)),
            Self::Authored(value) if value.try_to::<Gd<ViewportTexture>>().is_ok() => true,
            Self::Plain(_) | Self::Authored(_) | Self::Shared(_) => false,
        }
    }

    pub fn value(&self, built: &Built) -> Variant {
        match self {
            Self::Plain(value) => plain::to_variant(value),
            Self::Node(link) => built.follow(link).to_variant(),
            Self::List(list) => {
                let array = list.0.call("duplicate", &[]);
                for item in &list.1 {
                    array.call("append", &[item.value(built)]);
                }
                array
            }
            Self::Authored(value) => built.instance_of(value, 0),
            Self::Shared(value) => match value.try_to::<Gd<Resource>>() {
                Ok(resource) if resource.is_local_to_scene() => own_copy(&resource).to_variant(),
                Err(_) if value.get_type() == VariantType::OBJECT && !value.booleanize() => {
                    Variant::nil()
                }
                _ => (**value).clone(),
            },
        }
    }
}

/// An empty array of the same type.
pub fn emptied(array: &AnyArray) -> Variant {
    let mut empty = array.duplicate_shallow();
    empty.clear();
    empty.to_variant()
}

pub fn own_copy(resource: &Gd<Resource>) -> Gd<Resource> {
    resource.duplicate_resource()
}
