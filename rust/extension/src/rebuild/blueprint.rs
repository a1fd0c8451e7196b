//! A node and its children, described closely enough to build them.

use godot::classes::ClassDb;
use godot::prelude::*;

use super::connections::Connection;
use super::scene_paths::{ROOT, join, part_path, paths_in};
use super::stored::StoredValue;
use crate::engine::plain;

/// How to build a node with all under it. It is read from scene files, or copied off a live node.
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

/// One node of a blueprint.
#[derive(Clone)]
pub(super) struct Part {
    /// From the blueprint's root.
    pub path: String,
    /// Its index under its parent. An unnamed child that `_init` makes is recognised by it.
    pub index: Option<i32>,
    /// The id by which an override finds a node that its own scene has renamed.
    pub unique_id: Option<i32>,
    pub make: Make,
    pub owner: Owner,
    pub properties: Vec<(StringName, StoredValue)>,
    pub groups: Vec<StringName>,
}

/// How a part's node is made.
#[derive(Clone)]
pub(super) enum Make {
    Class(StringName),
    Scene(Gd<PackedScene>),
    /// An `InstancePlaceholder` for this scene file.
    Placeholder(GString),
    /// It comes with a scene, and is only changed.
    Nothing,
}

/// What a part's node gets as its `owner`.
#[derive(Clone)]
pub(super) enum Owner {
    Nobody,
    /// The owner of the blueprint's root.
    Outer,
    /// The part at this path.
    Part(String),
}

impl Blueprint {
    /// A plain instance of `scene`.
    pub(super) fn of(scene: &Gd<PackedScene>) -> Self {
        Self { parts: vec![Part::root(Make::Scene(scene.clone()))], ..Self::default() }
    }

    /// The position that it gives its root.
    pub(super) fn position(&self) -> Vector2 {
        // Backwards, because a later part overrides an earlier one.
        for part in self.parts.iter().rev() {
            if part.path == ROOT
                && let Some((_, stored)) =
                    part.properties.iter().rfind(|(name, _)| *name == "position")
            {
                return match stored {
                    StoredValue::Plain(value) => {
                        plain::to_variant(value).try_to().unwrap_or_default()
                    }
                    _ => Vector2::ZERO,
                };
            }
        }
        Vector2::ZERO
    }

    /// Whether it makes a node at `path`, by itself or as a part of a scene that it instances.
    pub(super) fn has_part(&self, path: &str) -> bool {
        for part in &self.parts {
            if part_path(&part.path) == path {
                return true;
            }
            if let Make::Scene(scene) = &part.make
                && paths_in(scene).iter().any(|inner| join(&part.path, inner) == path)
            {
                return true;
            }
        }
        false
    }
}

impl Part {
    /// A root with no properties and no groups.
    pub fn root(make: Make) -> Self {
        Self {
            path: ROOT.into(),
            index: None,
            unique_id: None,
            make,
            owner: Owner::Outer,
            properties: Vec::new(),
            groups: Vec::new(),
        }
    }

    /// Whether its node starts out at its class's defaults, with no scene to set anything first.
    pub fn starts_at_defaults(&self) -> bool {
        matches!((&self.make, &self.owner), (Make::Class(_), Owner::Nobody | Owner::Outer))
    }
}

impl Make {
    pub fn instantiate(&self) -> Option<Gd<Node>> {
        match self {
            Self::Class(class) => ClassDb::singleton().instantiate(class).try_to().ok(),
            Self::Scene(scene) => scene.instantiate(),
            Self::Placeholder(file) => placeholder(file),
            Self::Nothing => None,
        }
    }
}

/// Only a scene can make an `InstancePlaceholder`, so this packs a scene that has no other node.
fn placeholder(file: &GString) -> Option<Gd<Node>> {
    const NONE: i32 = -1;
    /// The index 0 in `variants`, with the flag by which the engine marks a placeholder.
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
