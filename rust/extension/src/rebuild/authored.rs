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
    let Some(owner) = Direct(node).owner() else { return false };
    !Direct(&owner).scene_file().is_empty()
}

/// A scene file, and the path in it of some node.
pub struct Layer {
    scene: GString,
    path: String,
}

/// The scene files that may describe a child of `parent`: its owner's, which makes it, and those
/// further out, which may override it.
pub fn layers(parent: &Gd<Node>, owner: Option<Gd<Node>>) -> Vec<Layer> {
    let mut layers = Vec::new();
    for owner in successors(owner, |node| Direct(node).owner()) {
        let scene = Direct(&owner).scene_file();
        if scene.is_empty() {
            break;
        }
        layers.push(Layer { scene, path: tree::path_from(&owner, parent) });
    }
    layers
}

/// Whether the scene file of a node above `node` does describe it. Its owner cannot be asked,
/// because the engine clears that before it takes a freed node out of the tree.
pub fn is_described(files: &SceneIndices, node: &Gd<Node>) -> bool {
    for above in tree::lineage(node).skip(1) {
        let scene = Direct(&above).scene_file();
        if scene.is_empty() {
            continue;
        }
        let path = tree::path_from(&above, node);
        if files.of(&scene).iter().any(|index| index.nodes.contains_key(&path)) {
            return true;
        }
    }
    false
}

/// The blueprint of the child `name` of the node that `layers` lead to.
pub fn read(files: &SceneIndices, layers: &[Layer], name: &str) -> Option<Blueprint> {
    let mut blueprint = Blueprint::default();
    for layer in layers {
        for index in files.of(&layer.scene).iter() {
            index.add_to(&mut blueprint, &join(&layer.path, name));
        }
    }

    // Rows that only override the node, or only describe its children, cannot make it.
    let root = blueprint.parts.first()?;
    if root.path != ROOT || matches!(root.make, Make::Nothing) {
        return None;
    }
    Some(blueprint)
}

/// The scene files that were read.
#[derive(Default)]
pub struct SceneIndices(RefCell<FxHashMap<GString, Rc<[Index]>>>);

impl SceneIndices {
    pub fn forget(&self) {
        drop(self.0.take());
    }

    /// The index of the scene at `path`, after those of the scenes that it inherits, oldest first.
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

/// The scene that `scene` inherits. An inherited scene's root row is an instance of its base.
fn base_of(scene: &Gd<PackedScene>) -> Option<Gd<PackedScene>> {
    let state = scene.get_state()?;
    if state.get_node_count() == 0 { None } else { state.get_node_instance(0) }
}

/// Row numbers of a `SceneState`, under the path of the node that each is about.
type RowsByPath = BTreeMap<String, Vec<i32>>;

/// A scene's rows by path, so that one node is found without reading them all.
struct Index {
    /// Held so that the engine keeps it loaded, for reloads too.
    _scene: Gd<PackedScene>,
    state: Gd<SceneState>,
    unique_ids: Vec<i32>,
    renames: Renames,
    nodes: RowsByPath,
    /// Each connection is listed under the paths of both of its ends.
    connections: RowsByPath,
}

impl Index {
    fn new(scene: Gd<PackedScene>) -> Option<Self> {
        let state = scene.get_state()?;
        let renames = Renames::of(&scene);

        let mut nodes = RowsByPath::new();
        for row in 0..state.get_node_count() {
            nodes.entry(renames.current(&state.get_node_path(row))).or_default().push(row);
        }

        let mut connections = RowsByPath::new();
        for row in 0..state.get_connection_count() {
            for end in [state.get_connection_source(row), state.get_connection_target(row)] {
                connections.entry(renames.current(&end)).or_default().push(row);
            }
        }

        let unique_ids = unique_ids(&scene);
        Some(Self { _scene: scene, state, unique_ids, renames, nodes, connections })
    }

    /// Adds what this scene says of the node at the path `root`, and of all under it.
    fn add_to(&self, blueprint: &mut Blueprint, root: &str) {
        for row in rows_under(&self.nodes, root) {
            blueprint.parts.push(self.part(row, root));
        }
        for row in rows_under(&self.connections, root) {
            blueprint.connections.push(self.connection(row, root));
        }
    }

    fn part(&self, row: i32, root: &str) -> Part {
        let state = &self.state;

        let count = state.get_node_property_count(row);
        let mut properties = Vec::with_capacity(count.max(0) as usize);
        for number in 0..count {
            let value = state.get_node_property_value(row, number);
            properties.push((state.get_node_property_name(row, number), stored(value)));
        }

        // It is -1 unless the file asks for a place among the parent's children.
        let index = state.get_node_index(row);
        Part {
            path: self.path_from(root, &state.get_node_path(row)),
            index: (index >= 0).then_some(index),
            unique_id: self.unique_id(row),
            make: self.how_to_make(row),
            owner: Owner::Outer,
            properties,
            groups: state.get_node_groups(row).as_slice().iter().map(StringName::from).collect(),
        }
    }

    fn how_to_make(&self, row: i32) -> Make {
        let state = &self.state;
        if state.is_node_instance_placeholder(row) {
            return Make::Placeholder(state.get_node_instance_placeholder(row));
        }
        if let Some(scene) = state.get_node_instance(row) {
            return Make::Scene(scene);
        }

        // A row with no class overrides a node that an instance or a base scene brings along.
        let class = state.get_node_type(row);
        if class.is_empty() { Make::Nothing } else { Make::Class(class) }
    }

    fn unique_id(&self, row: i32) -> Option<i32> {
        let id = *self.unique_ids.get(usize::try_from(row).ok()?)?;
        (id > 0).then_some(id)
    }

    fn connection(&self, row: i32, root: &str) -> Connection {
        let state = &self.state;
        Connection::of_method(
            Link::Near(self.path_from(root, &state.get_connection_source(row))),
            state.get_connection_signal(row),
            Link::Near(self.path_from(root, &state.get_connection_target(row))),
            state.get_connection_method(row),
            state.get_connection_binds(row).iter_shared().map(stored).collect(),
            state.get_connection_unbinds(row).max(0) as usize,
            state.get_connection_flags(row).cast_unsigned().into(),
        )
    }

    /// A path that this scene file holds, as a path from the node at `root`.
    fn path_from(&self, root: &str, path: &NodePath) -> String {
        relative(&self.renames.current(path), root)
    }
}

fn stored(value: Variant) -> StoredValue {
    match plain::to_value(&value) {
        Ok(plain) => StoredValue::Plain(plain),
        Err(_) => StoredValue::Authored(Box::new(value)),
    }
}

/// The rows at or under `root`, in the scene's order.
fn rows_under(rows: &RowsByPath, root: &str) -> Vec<i32> {
    let mut found = rows.get(root).cloned().unwrap_or_default();

    // The paths that share a prefix are next to each other in the map.
    let prefix = format!("{root}/");
    for (path, rows) in rows.range(prefix.clone()..) {
        if !path.starts_with(&prefix) {
            break;
        }
        found.extend(rows);
    }

    found.sort_unstable();
    // A connection with both ends under `root` was found twice.
    found.dedup();
    found
}
