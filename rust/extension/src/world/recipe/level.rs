//! The recipe of a whole level that stands under a main scene, which may have adapted it.

use std::cell::OnceCell;
use std::rc::Rc;

use godot::prelude::*;

use super::blueprint::{Blueprint, Make, Part};
use super::{Home, Recipe, Remains, authored, copy, setup, wiring};

/// The settings and groups of a level's root as it began, some of which a game sets in code.
pub struct Fittings(Part);

impl Fittings {
    /// Reads them off `root`.
    pub fn of(root: &Gd<Node>) -> Self {
        let (properties, groups) = (copy::settings(root), setup::groups(root));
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
        let is_this_level = |it: &Blueprint| matches!(&it.parts[0].make, Make::Scene(it) if it.get_path() == scene.get_path());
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
