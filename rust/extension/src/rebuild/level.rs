//! The recipe of a whole level that stands under a main scene, which may have adapted it.

use std::cell::OnceCell;
use std::rc::Rc;

use godot::prelude::*;

use super::blueprint::{Blueprint, Make};
use super::root_overrides::RootOverrides;
use super::{Home, Recipe, Remains, SceneCache, add_all, authored, connections};
use crate::engine::{Held, cast, tree};

/// Replaces the level `old` with a new instance of `scene`, its own or another, and tells whether
/// it could. `before_swap` gets the new root while the old one is still in the tree.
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
        // Another level keeps the name that its own scene gives it.
        recipe.name = StringName::default();
    }

    let Some(made) = recipe.make(parent.clone()) else { return false };
    let new = made.node();
    let index = tree::index(old).unwrap_or(-1);
    if let Some(old) = cast::<Node2D>(old)
        && let Some(mut new) = cast::<Node2D>(new)
    {
        new.set_transform(old.get_transform());
    }
    before_swap(new);

    // The old root leaves at once, so that its name is free for the new one.
    old.clone().queue_free();
    parent.remove_child(old);
    add_all(vec![made.clone()], Vec::new(), || ());

    // The new level's `_ready` has run, and may have freed either of them.
    if let Some(mut parent) = parent.alive()
        && let Some(new) = new.in_tree()
    {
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
        let placed = authored::read(&cache.scenes, &home.layers, &root.get_name().to_string());
        let mut blueprint = match placed {
            Some(placed) if is_instance_of(&placed, scene) => placed,
            // The main scene's file has no level in this place, or has another.
            _ => Blueprint::of(scene),
        };
        if let Some(RootOverrides(part)) = overrides {
            blueprint.parts.push(part);
        }

        Self {
            name: root.get_name(),
            home: Rc::new(home),
            blueprint: OnceCell::from(Some(Rc::new(blueprint))),
            setup: OnceCell::new(),
            remains: Some(Rc::new(Remains {
                connections: connections::of_root(&cache.signals, root),
                spare: None,
            })),
            pose: None,
            overrides: OnceCell::new(),
        }
    }
}

/// Whether the root of `blueprint` is an instance of `scene`.
fn is_instance_of(blueprint: &Blueprint, scene: &Gd<PackedScene>) -> bool {
    match blueprint.parts.first().map(|root| &root.make) {
        Some(Make::Scene(placed)) => placed.get_path() == scene.get_path(),
        _ => false,
    }
}
