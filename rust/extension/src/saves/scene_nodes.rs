//! Reading from a scene file what a save needs to find its nodes again.

use checkpoints_core::Id;
use checkpoints_core::save::{PlacedNode, SceneNodes};
use checkpoints_core::world::{NodeId, Step};
use godot::classes::{Resource, SceneState};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use crate::engine::files::load_scene;
use crate::engine::unique_ids;

/// The nodes of the scene file at `path`, whose contents have this `hash`.
pub fn read(path: &str, hash: Id) -> Option<SceneNodes> {
    let scene = load_scene(path)?;
    let state = scene.get_state()?;
    let mut unique_ids = unique_ids(&scene).into_iter();
    let mut nodes = SceneNodes { hash, ..SceneNodes::default() };
    let mut places = FxHashMap::<NodeId, Vector2>::default();
    for row in 0..state.get_node_count() {
        let unique_id = unique_ids.next().unwrap_or(0);
        let path = path_of(&state, row);
        let properties = Properties::of(&state, row);
        nodes.checkpoint_ids.extend(properties.checkpoint_id);

        // Where the root stands is for the scene that holds it to say.
        let place = match path.split() {
            Some((parent, _)) => {
                places.get(parent).copied().unwrap_or_default() + properties.position
            }
            None => Vector2::ZERO,
        };
        places.insert(path.clone(), place);

        let class = state.get_node_type(row);
        let kind = match state.get_node_instance(row) {
            Some(instance) => instance.get_path().to_string(),
            // This row only changes a node of an instance, which that scene's own file has.
            None if class.is_empty() => continue,
            None => properties.script.unwrap_or_else(|| class.to_string()),
        };
        let node = PlacedNode { path, place: place.round().to_vector2i().to_array(), unique_id };
        nodes.nodes.entry(kind.into()).or_default().push(node);
    }
    Some(nodes)
}

/// Those of a row's properties that tell its node from others.
#[derive(Default)]
struct Properties {
    position: Vector2,
    script: Option<String>,
    checkpoint_id: Option<Id>,
}

impl Properties {
    fn of(state: &SceneState, row: i32) -> Self {
        let mut properties = Self::default();
        for index in 0..state.get_node_property_count(row) {
            let value = || state.get_node_property_value(row, index);
            match state.get_node_property_name(row, index).to_string().as_str() {
                "position" => properties.position = value().try_to().unwrap_or_default(),
                "checkpoint_id" => properties.checkpoint_id = Some(value().to_string().into()),
                "script" => properties.script = file_of(&value()),
                _ => {}
            }
        }
        properties
    }
}

/// None for a script that is built into its scene, whose path changes when that is saved.
fn file_of(script: &Variant) -> Option<String> {
    let path = script.try_to::<Gd<Resource>>().ok()?.get_path().to_string();
    (!path.is_empty() && !path.contains("::")).then_some(path)
}

fn path_of(state: &SceneState, row: i32) -> NodeId {
    let mut id = NodeId::default();
    for name in state.get_node_path(row).to_string().split('/') {
        if name != "." {
            id = id.join(Step::Name(name.into()));
        }
    }
    id
}
