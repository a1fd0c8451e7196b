//! Making a freed node again, as the level made it.
//!
//! A node from a scene file is read out of that file when it is first needed (`authored`), so it
//! costs nothing until then. Any other is copied as it enters the tree (`copy`). What the level did
//! to it afterwards in code is noted separately (`setup`, `connections`).

mod assembly;
mod authored;
mod blueprint;
mod cache;
mod connections;
mod copy;
mod defaults;
mod home;
mod insertion;
mod level;
mod overrides;
mod properties;
mod renames;
mod root_overrides;
mod scene_paths;
mod setup;
mod stored;

use std::cell::OnceCell;
use std::rc::Rc;

use assembly::Assembly;
pub use authored::is_authored;
pub use blueprint::Blueprint;
pub use cache::SceneCache;
use checkpoints_core::save::is_project_scene;
use checkpoints_core::world::{NodeId, Pose, Spawn};
use connections::Connection;
pub use connections::bound_arguments;
use godot::prelude::*;
pub use home::Home;
pub use insertion::{Made, add_all};
pub use level::reinstantiate;
use overrides::Overrides;
pub use root_overrides::RootOverrides;
pub use scene_paths::{part_path, paths_in};
use setup::Setup;
use stored::Built;

use crate::engine::Held;
use crate::engine::files::load_scene;
use crate::engine::tree::is_unnamed;

/// What is read off a node as it leaves the tree.
pub struct Remains {
    connections: Vec<Connection>,
    /// A copy of the node, if no scene file has turned out to describe it.
    spare: Option<Blueprint>,
}

impl Remains {
    pub fn of(cache: &SceneCache, node: &Gd<Node>, spare: Option<Blueprint>) -> Self {
        Self { connections: connections::crossing(&cache.signals, node), spare }
    }
}

/// All that is needed to make one node again.
#[derive(Clone)]
pub struct Recipe {
    name: StringName,
    home: Rc<Home>,
    /// Unset until the scene file is read, and none if there is no way to make the node.
    blueprint: OnceCell<Option<Rc<Blueprint>>>,
    /// Unset until it is noted, and none if the level did nothing to the node.
    setup: OnceCell<Option<Rc<Setup>>>,
    remains: Option<Rc<Remains>>,
    /// Where a spawn from a save is made, since no blueprint says.
    pose: Option<Rc<Pose>>,
    overrides: OnceCell<Overrides>,
}

impl Recipe {
    /// The recipe of a live node. `copy` is the one that was made before its `_ready`, if any.
    pub fn new(node: &Gd<Node>, name: StringName, home: Rc<Home>, copy: Option<Blueprint>) -> Self {
        let blueprint = match copy {
            Some(copy) => OnceCell::from(Some(Rc::new(copy))),
            // No scene file can describe it, so a late copy has to do.
            None if home.layers.is_empty() => {
                OnceCell::from(Some(Rc::new(Blueprint::copy(&home.cache, node))))
            }
            None => OnceCell::new(),
        };
        Self { blueprint, ..Self::unbuildable(name, home) }
    }

    /// The recipe of a node that something else makes. It holds only what the level did to it.
    pub fn unbuildable(name: StringName, home: Rc<Home>) -> Self {
        Self {
            name,
            home,
            blueprint: OnceCell::from(None),
            setup: OnceCell::new(),
            remains: None,
            pose: None,
            overrides: OnceCell::new(),
        }
    }

    /// The recipe of a spawn that a save names.
    pub fn of_spawn(
        cache: Rc<SceneCache>,
        spawn: &Spawn,
        parent: NodeId,
        pose: Option<Pose>,
    ) -> Self {
        // A save may name any path, and loading a script would run it.
        let scene = if is_project_scene(&spawn.scene) { load_scene(&spawn.scene) } else { None };
        let blueprint =
            scene.map(|scene| Rc::new(cache.values.blueprint(&scene, &spawn.overrides)));

        Self {
            overrides: OnceCell::from(spawn.overrides.clone()),
            name: (&*spawn.name).into(),
            home: Rc::new(Home { parent, owner: None, layers: Vec::new(), cache }),
            blueprint: OnceCell::from(blueprint),
            setup: OnceCell::new(),
            remains: None,
            pose: pose.map(Rc::new),
        }
    }

    /// What its maker changed in an instance of a scene.
    pub fn overrides(&self) -> Overrides {
        let overrides = self.overrides.get_or_init(|| match self.blueprint.get() {
            Some(Some(blueprint)) if blueprint.copied => {
                self.home.cache.values.overrides(blueprint)
            }
            _ => Overrides::default(),
        });
        overrides.clone()
    }

    /// Whether a save describes the node, and not the level.
    pub fn is_from_save(&self) -> bool {
        self.pose.is_some()
    }

    /// Where a spawn from a save is made.
    pub fn pose(&self) -> Option<Pose> {
        self.pose.as_deref().copied()
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// The node's name for a message.
    pub fn describe(&self, id: &NodeId) -> String {
        if self.name.is_empty() { id.to_string() } else { format!("\"{}\"", self.name) }
    }

    /// Whether it is still unknown if the scene file describes the node.
    pub fn wants_spare(&self) -> bool {
        self.blueprint.get().is_none()
    }

    /// Notes what the level has done to `node`, unless that was noted before. Of its variables,
    /// only `variables` are read, and of its signals only `signals`, if they are given.
    pub fn note_setup(
        &mut self,
        node: &Gd<Node>,
        variables: &[StringName],
        signals: Option<&[StringName]>,
    ) {
        self.setup
            .get_or_init(|| Setup::of(&self.home.cache, node, variables, signals).map(Rc::new));
    }

    /// Keeps what was read off the node as it left the tree.
    pub fn keep(&mut self, remains: Remains) {
        self.remains = Some(Rc::new(remains));
    }

    /// Whether the node was made with a child at `path`, as [`part_path`] gives it.
    pub fn has_part(&self, path: &str) -> bool {
        self.blueprint().is_some_and(|blueprint| blueprint.has_part(path))
    }

    /// Whether a scene file puts the node at `position`.
    pub fn is_authored_at(&self, position: Vector2) -> bool {
        self.blueprint()
            .is_some_and(|blueprint| !blueprint.copied && blueprint.position() == position)
    }

    /// The blueprint, which is read from the scene files when it is first needed.
    fn blueprint(&self) -> Option<Rc<Blueprint>> {
        if let Some(known) = self.blueprint.get() {
            return known.clone();
        }

        let name = self.name.to_string();
        let blueprint = match authored::read(&self.home.cache.scenes, &self.home.layers, &name) {
            Some(authored) => authored,
            // With no spare either, the cell stays unset: one may still come when the node leaves.
            None => self.remains.as_ref()?.spare.clone()?,
        };
        self.blueprint.get_or_init(|| Some(Rc::new(blueprint))).clone()
    }

    /// Makes the node for `parent`. [`add_all`] and [`Recipe::finish`] follow.
    pub fn make(&self, parent: Gd<Node>) -> Option<Rc<Made>> {
        let assembly = Assembly::new(self.blueprint()?, &self.home.cache.classes)?;
        let made = Made { assembly, home: self.home.clone(), parent };
        self.give_name(made.node());
        Some(Rc::new(made))
    }

    /// Does to a node that is ready what the level did to the original.
    pub fn finish(&self, made: &Made) {
        made.assembly.finish();
        self.set_up(&made.assembly.built);
    }

    /// Finishes a node that its tile map has made, or that came back as a part of its parent.
    pub fn finish_part(&self, node: &Gd<Node>) {
        self.set_up(&Built::new(node.clone()));
    }

    /// Puts the node itself, which has no parent, under `parent`.
    pub fn reattach(&self, node: &Gd<Node>, mut parent: Gd<Node>) {
        self.give_name(node);
        parent.add_child(node);
        // The engine clears the owner of a node that is taken out from under it.
        if node.alive().is_some_and(|node| node.get_owner().is_none()) {
            self.home.give_owner(node);
        }
    }

    fn give_name(&self, node: &Gd<Node>) {
        let name = self.name.to_string();
        if !name.is_empty() && !is_unnamed(&name) {
            node.clone().set_name(&name);
        }
    }

    /// Gives a new node the variables, groups and connections that the level gave the original.
    fn set_up(&self, built: &Built) {
        if let Some(Some(setup)) = self.setup.get() {
            setup.apply(built);
        }
        if let Some(remains) = &self.remains {
            for connection in &remains.connections {
                connection.connect(built);
            }
        }
    }
}
