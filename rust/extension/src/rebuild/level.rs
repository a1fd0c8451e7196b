//! The recipe of a whole level that stands under a main scene, which may have adapted it.

use std::cell::OnceCell;
use std::iter::successors;
use std::rc::Rc;

use godot::prelude::*;

use super::SceneCache;
use super::blueprint::{Blueprint, Make, Part};
use super::stored::StoredValue;
use super::{Home, Recipe, Remains, add_all, authored, connections};
use crate::engine::script::exported_variables;
use crate::engine::{Held, cast, direct, tree};

/// The exported variables and groups that a game gave a level before adding it.
///
/// Built-in properties are left out, or a level that is faded in would come back invisible.
pub struct RootOverrides(Part);

impl SceneCache {
    /// Notes the [`RootOverrides`] of each scene that `node` enters with, before its `_ready`
    /// changes them. Which of them is a level is not known yet.
    pub fn note_root_overrides(&self, node: &Gd<Node>) {
        let scenes: Vec<_> = successors(node.get_owner(), |scene| scene.get_owner()).collect();
        for scene in scenes.iter().filter_map(Held::alive).filter(|scene| !scene.is_node_ready()) {
            let instance = scene.instance_id();
            if !self.root_overrides.borrow().contains_key(&instance) {
                let overrides = RootOverrides::of(&scene);
                self.root_overrides.borrow_mut().insert(instance, overrides);
            }
        }
    }

    /// What was noted for `root`.
    pub fn take_root_overrides(&self, root: &Gd<Node>) -> Option<RootOverrides> {
        self.root_overrides.borrow_mut().remove(&root.instance_id_unchecked())
    }

    /// Drops those that no level has taken.
    pub fn drop_root_overrides(&self) {
        drop(self.root_overrides.take());
    }
}

impl RootOverrides {
    fn of(root: &Gd<Node>) -> Self {
        let keep = |name: StringName| {
            Some((name.clone(), StoredValue::of(&direct::get(root, &name)?, root)))
        };
        let groups = direct::groups(root).unwrap_or_default();
        let properties = exported_variables(root).into_iter().filter_map(keep).collect();
        Self(Part { properties, groups, ..Part::root(Make::Nothing) })
    }
}

/// Replaces the level `old` with a new instance of `scene`, its own or another, and tells whether it could.
/// `before_swap` gets the new root while the old one is still in the tree.
pub fn reinstantiate(
    cache: &Rc<SceneCache>,
    old: &Gd<Node>,
    scene: &Gd<PackedScene>,
    overrides: Option<RootOverrides>,
    before_swap: impl FnOnce(&Gd<Node>),
) -> bool {
    let Some(mut parent) = old.get_parent() else { return false };
    let mut recipe = Recipe::of_level(cache, old, &parent, scene, overrides);
    if scene.get_path() != old.get_scene_file_path() {
        recipe.name = StringName::default();
    }
    let Some(made) = recipe.make(parent.clone()) else { return false };
    let (new, index) = (made.node(), tree::index(old).unwrap_or(-1));
    if let (Some(old), Some(mut new)) = (cast::<Node2D>(old), cast::<Node2D>(new)) {
        new.set_transform(old.get_transform());
    }
    before_swap(new);
    old.clone().queue_free();
    parent.remove_child(old);
    add_all(vec![made.clone()], Vec::new(), || ());
    if let (Some(mut parent), Some(new)) = (parent.alive(), new.in_tree()) {
        let last = parent.get_child_count() - 1;
        parent.move_child(&new, index.min(last));
        recipe.finish(&made);
    }
    true
}

impl Recipe {
    /// The recipe of `root`, which is a child of `parent` and an instance of `scene`.
    fn of_level(
        cache: &Rc<SceneCache>,
        root: &Gd<Node>,
        parent: &Gd<Node>,
        scene: &Gd<PackedScene>,
        overrides: Option<RootOverrides>,
    ) -> Self {
        let home = Home::new(cache.clone(), Default::default(), parent, root.get_owner());
        // The main scene's file may have another level in this place.
        let is_this_level =
            |blueprint: &Blueprint| match blueprint.parts.first().map(|root| &root.make) {
                Some(Make::Scene(placed)) => placed.get_path() == scene.get_path(),
                Some(Make::Class(_) | Make::Nothing) | None => false,
            };
        let placed = authored::read(cache, &home.layers, &root.get_name().to_string());
        let mut blueprint = placed.filter(is_this_level).unwrap_or_else(|| Blueprint::of(scene));
        blueprint.parts.extend(overrides.map(|overrides| overrides.0));
        Self {
            name: root.get_name(),
            home: Rc::new(home),
            blueprint: OnceCell::from(Some(Rc::new(blueprint))),
            setup: OnceCell::new(),
            remains: Some(Rc::new(Remains {
                connections: connections::of_root(cache, root),
                spare: None,
            })),
            pose: None,
        }
    }
}
