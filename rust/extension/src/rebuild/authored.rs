//! The blueprint of one node, read out of the scene files that describe it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::iter::successors;
use std::rc::Rc;

use godot::classes::SceneState;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::blueprint::{Blueprint, Make, Owner, Part};
use super::connections::Connection;
use super::renames::Renames;
use super::scene_paths::{ROOT, join, relative};
use super::stored::{Link, StoredValue};
use crate::engine::direct::Direct;
use crate::engine::files::load_scene;
use crate::engine::{plain, tree, unique_ids};

/// Whether a scene file seems to describe `node`. Whether it does is known only once it is read.
pub fn is_authored(node: &Gd<Node>) -> bool {
    Direct(node).owner().is_some_and(|owner| !Direct(&owner).scene_file().is_empty())
}

/// A scene file, and the path in it of some node.
pub struct Layer {
    scene: GString,
    path: String,
}

/// The scene files that may describe a child of `parent`: its owner's, which makes it, and those
/// further out, which may override it.
pub fn layers(parent: &Gd<Node>, owner: Option<Gd<Node>>) -> Vec<Layer> {
    let layer = |owner: Gd<Node>| Layer {
        scene: Direct(&owner).scene_file(),
        path: tree::path_from(&owner, parent),
    };
    let owners = successors(owner, |node| Direct(node).owner());
    owners.map(layer).take_while(|layer| !layer.scene.is_empty()).collect()
}

/// Whether the scene file of a node above `node` does describe it. Its owner cannot be asked, because
/// the engine clears that before it takes a freed node out of the tree.
pub fn is_described(files: &SceneIndices, node: &Gd<Node>) -> bool {
    tree::lineage(node).skip(1).any(|above| {
        let scene = Direct(&above).scene_file();
        !scene.is_empty() && {
            let path = tree::path_from(&above, node);
            files.of(&scene).iter().any(|index| index.nodes.contains_key(&path))
        }
    })
}

/// The blueprint of the child `name` of the node that `layers` lead to.
pub fn read(files: &SceneIndices, layers: &[Layer], name: &str) -> Option<Blueprint> {
    let mut blueprint = Blueprint::default();
    for layer in layers {
        for index in files.of(&layer.scene).iter() {
            index.add_to(&mut blueprint, &join(&layer.path, name));
        }
    }
    let root = blueprint.parts.first()?;
    (root.path == ROOT && !matches!(root.make, Make::Nothing)).then_some(blueprint)
}

/// The scene files that were read.
#[derive(Default)]
pub struct SceneIndices(RefCell<FxHashMap<GString, Rc<[Index]>>>);

impl SceneIndices {
    pub fn forget(&self) {
        drop(self.0.take());
    }

    /// The scene's bases, oldest first, then the scene itself.
    fn of(&self, path: &GString) -> Rc<[Index]> {
        if let Some(known) = self.0.borrow().get(path) {
            return known.clone();
        }
        let mut indices: Vec<_> =
            successors(load_scene(&path.to_string()), base_of).filter_map(Index::new).collect();
        indices.reverse();
        let indices = Rc::<[Index]>::from(indices);
        self.0.borrow_mut().insert(path.clone(), indices.clone());
        indices
    }
}

fn base_of(scene: &Gd<PackedScene>) -> Option<Gd<PackedScene>> {
    let state = scene.get_state()?;
    if state.get_node_count() == 0 { None } else { state.get_node_instance(0) }
}

/// A scene's rows by path, so that one node is found without reading them all.
struct Index {
    /// Held so that the engine keeps it loaded, for reloads too.
    _scene: Gd<PackedScene>,
    state: Gd<SceneState>,
    unique_ids: Vec<i32>,
    renames: Renames,
    nodes: BTreeMap<String, Vec<i32>>,
    /// Under the paths of both ends.
    connections: BTreeMap<String, Vec<i32>>,
}

impl Index {
    fn new(scene: Gd<PackedScene>) -> Option<Self> {
        let state = scene.get_state()?;
        let renames = Renames::of(&scene);
        let (mut nodes, mut connections) = <(BTreeMap<_, Vec<_>>, BTreeMap<_, Vec<_>>)>::default();
        for row in 0..state.get_node_count() {
            nodes.entry(renames.current(&state.get_node_path(row))).or_default().push(row);
        }
        for row in 0..state.get_connection_count() {
            for end in [state.get_connection_source(row), state.get_connection_target(row)] {
                connections.entry(renames.current(&end)).or_default().push(row);
            }
        }
        Some(Self {
            unique_ids: unique_ids(&scene),
            _scene: scene,
            state,
            renames,
            nodes,
            connections,
        })
    }

    fn add_to(&self, blueprint: &mut Blueprint, root: &str) {
        blueprint
            .parts
            .extend(under(&self.nodes, root).into_iter().map(|row| self.part(row, root)));
        let connections =
            under(&self.connections, root).into_iter().map(|row| self.connection(row, root));
        blueprint.connections.extend(connections);
    }

    fn part(&self, row: i32, root: &str) -> Part {
        let state = &self.state;
        let make = match (state.get_node_instance(row), state.get_node_type(row)) {
            _ if state.is_node_instance_placeholder(row) => {
                Make::Placeholder(state.get_node_instance_placeholder(row))
            }
            (Some(scene), _) => Make::Scene(scene),
            (None, class) if class.is_empty() => Make::Nothing,
            (None, class) => Make::Class(class),
        };
        let property = |number| {
            let value = state.get_node_property_value(row, number);
            (state.get_node_property_name(row, number), stored(value))
        };
        Part {
            path: relative(&self.renames.current(&state.get_node_path(row)), root),
            index: Some(state.get_node_index(row)).filter(|index| *index >= 0),
            unique_id: usize::try_from(row)
                .ok()
                .and_then(|row| self.unique_ids.get(row))
                .copied()
                .filter(|id| *id > 0),
            make,
            owner: Owner::Outer,
            properties: (0..state.get_node_property_count(row)).map(property).collect(),
            groups: state.get_node_groups(row).as_slice().iter().map(StringName::from).collect(),
        }
    }

    fn connection(&self, row: i32, root: &str) -> Connection {
        let state = &self.state;
        Connection::of_method(
            Link::Near(relative(&self.renames.current(&state.get_connection_source(row)), root)),
            state.get_connection_signal(row),
            Link::Near(relative(&self.renames.current(&state.get_connection_target(row)), root)),
            state.get_connection_method(row),
            state.get_connection_binds(row).iter_shared().map(stored).collect(),
            state.get_connection_unbinds(row).max(0) as usize,
            state.get_connection_flags(row).cast_unsigned().into(),
        )
    }
}

fn stored(value: Variant) -> StoredValue {
    plain::to_value(&value)
        .map_or_else(|_| StoredValue::Authored(Box::new(value)), StoredValue::Plain)
}

/// The rows at or under `root`, in the scene's order.
fn under(rows: &BTreeMap<String, Vec<i32>>, root: &str) -> Vec<i32> {
    let prefix = format!("{root}/");
    let below = rows.range(prefix.clone()..).take_while(|(path, _)| path.starts_with(&prefix));
    let all = rows.get(root).into_iter().chain(below.map(|(_, rows)| rows));
    let mut found: Vec<_> = all.flatten().copied().collect();
    found.sort_unstable();
    found.dedup();
    found
}
