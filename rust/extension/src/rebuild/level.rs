//! The recipe of a whole level that stands under a main scene, which may have adapted it.

use std::cell::{OnceCell, RefCell};
use std::iter::successors;
use std::rc::Rc;

use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::blueprint::{Blueprint, Make, Part};
use super::kept::Kept;
use super::{Home, Recipe, Remains, authored, setup, wiring};
use crate::engine::{Held, direct};
use crate::tracking::property::exported_variables;

thread_local! {
    static NOTED: RefCell<FxHashMap<InstanceId, Fittings>> = RefCell::default();
}

/// The exported variables and groups that a game gave a level before adding it.
///
/// Built-in properties are left out, or a level that is faded in would come back invisible.
pub struct Fittings(Part);

impl Fittings {
    /// Notes those of each scene that `node` enters with, before its `_ready` changes them. Which of
    /// them is a level is not known yet.
    pub fn note_around(node: &Gd<Node>) {
        let scenes: Vec<_> = successors(node.get_owner(), |scene| scene.get_owner()).collect();
        for scene in scenes.iter().filter_map(Held::alive).filter(|it| !it.is_node_ready()) {
            let instance = scene.instance_id();
            if !NOTED.with_borrow(|noted| noted.contains_key(&instance)) {
                let fittings = Self::of(&scene);
                NOTED.with_borrow_mut(|noted| noted.insert(instance, fittings));
            }
        }
    }

    /// What was noted for `root`.
    pub fn take(root: &Gd<Node>) -> Option<Self> {
        NOTED.with_borrow_mut(|noted| noted.remove(&root.instance_id_unchecked()))
    }

    /// Drops those that no level has taken.
    pub fn drop_unclaimed() {
        drop(NOTED.take());
    }

    fn of(root: &Gd<Node>) -> Self {
        let keep =
            |name: StringName| Some((name.clone(), Kept::of(&direct::get(root, &name)?, root)));
        let groups = setup::groups(root);
        let properties = exported_variables(root).into_iter().filter_map(keep).collect();
        Self(Part { properties, groups, ..Part::root(Make::Nothing) })
    }
}

impl Recipe {
    /// The recipe of `root`, which is a child of `parent` and an instance of `scene`.
    pub fn of_level(
        root: &Gd<Node>,
        parent: &Gd<Node>,
        scene: &Gd<PackedScene>,
        fittings: Option<Fittings>,
    ) -> Self {
        let home = Home::new(Default::default(), parent, root.get_owner());
        // The main scene's file may have another level in this place.
        let is_this_level = |blueprint: &Blueprint| match &blueprint.parts[0].make {
            Make::Scene(placed) => placed.get_path() == scene.get_path(),
            Make::Class(_) | Make::Nothing => false,
        };
        let placed = authored::read(&home.layers, &root.get_name().to_string());
        let mut blueprint = placed.filter(is_this_level).unwrap_or_else(|| Blueprint::of(scene));
        blueprint.parts.extend(fittings.map(|it| it.0));
        Self {
            name: root.get_name(),
            home: Rc::new(home),
            blueprint: OnceCell::from(Some(Rc::new(blueprint))),
            setup: OnceCell::new(),
            remains: Some(Rc::new(Remains { wires: wiring::of_root(root), spare: None })),
            pose: None,
        }
    }
}
