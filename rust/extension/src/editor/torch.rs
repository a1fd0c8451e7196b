//! Add Torch.

use checkpoints_core::numbering::{claim_id, index_in_route};
use godot::classes::packed_scene::GenEditState;
use godot::classes::{
    CollisionObject2D, EditorUndoRedoManager, FileAccess, ProjectSettings, ResourceLoader,
};
use godot::prelude::*;

use super::addon;
use super::scan::SceneScan;
use super::solids::Walls;
use super::undo::Action;
use crate::engine::files::{self, load_scene};
use crate::engine::{Held, cast, message, tree};
use crate::player::shapes;

/// A finished checkpoint scene.
struct Torch {
    /// In the addon's folder.
    file: &'static str,
    /// The height of a player that it suits.
    player_height: f32,
    /// From its origin down to the ground.
    foot: f32,
    /// Its scale is a multiple of one divided by this. Pixel art is distorted by any but a whole scale.
    scale_steps: f32,
}

const SMOOTH: Torch =
    Torch { file: "checkpoint.tscn", player_height: 48.0, foot: 32.0, scale_steps: 20.0 };
const PIXEL: Torch =
    Torch { file: "checkpoint_pixel.tscn", player_height: 14.0, foot: 10.0, scale_steps: 1.0 };

/// Why a torch cannot be made.
#[derive(Debug, thiserror::Error)]
enum LoadError {
    #[error("checkpoints.gdextension was renamed, and the torch is looked for beside it")]
    NoManifest,
    #[error("{0} is missing")]
    Missing(String),
    #[error("{0} cannot be loaded as a 2D scene")]
    Broken(String),
}

impl Torch {
    /// The torch that suits the project's art.
    fn for_project() -> Self {
        let filter = ProjectSettings::singleton()
            .get_setting("rendering/textures/canvas_textures/default_texture_filter");
        let is_nearest = filter == 0.to_variant();
        if is_nearest { PIXEL } else { SMOOTH }
    }

    /// The scale at which it looks right beside `player`.
    fn scale_for(&self, player: Option<&Gd<Node2D>>) -> f32 {
        let Some(height) = player.and_then(height) else { return 1.0 };
        let steps = (height / self.player_height * self.scale_steps).round();
        steps.max(1.0) / self.scale_steps
    }

    fn instantiate(&self) -> Result<Gd<Node2D>, LoadError> {
        let path = addon::path_of(self.file).ok_or(LoadError::NoManifest)?.to_string();
        // The engine would log several errors about a missing texture, and might load the rest.
        if let Some(missing) = missing_file(&path) {
            return Err(LoadError::Missing(missing));
        }

        let Some(scene) = load_scene(&path) else { return Err(LoadError::Broken(path)) };
        let Some(root) = scene.instantiate_ex().edit_state(GenEditState::INSTANCE).done() else {
            return Err(LoadError::Broken(path));
        };
        match root.try_cast::<Node2D>() {
            Ok(torch) => Ok(torch),
            Err(other) => {
                other.free();
                Err(LoadError::Broken(path))
            }
        }
    }
}

/// The first that is not there of `scene` and the files that it needs.
fn missing_file(scene: &str) -> Option<String> {
    if !is_on_disk(scene) {
        return Some(scene.into());
    }
    for dependency in ResourceLoader::singleton().get_dependencies(scene).as_slice() {
        // It is a path, or `UID::type::path` once the editor has saved the scene.
        let dependency = dependency.to_string();
        if !dependency.split("::").any(is_on_disk) {
            return dependency.rsplit("::").next().map(String::from);
        }
    }
    None
}

/// `ResourceLoader.exists()` would also say yes for a deleted file that is still in its cache.
fn is_on_disk(path: &str) -> bool {
    FileAccess::file_exists(&*files::path_of(&path.into()))
}

/// Where a click would put a torch.
pub struct Site {
    kind: Torch,
    /// The global position of its origin.
    pub place: Vector2,
    pub scale: f32,
    pub order: i64,
}

impl Site {
    /// On the ground under the global `point`, and in the route between its neighbours.
    pub fn near(scan: &SceneScan, ground: &Walls, point: Vector2) -> Self {
        let player = scan.player();
        let kind = Torch::for_project();
        let scale = kind.scale_for(player.as_ref());
        let place = match ground.surface_near(point) {
            Some(surface) => surface + Vector2::UP * kind.foot * scale,
            None => point,
        };
        let order = order_at(scan, player, place);
        Self { kind, place, scale, order }
    }

    /// The room that the torch takes up, in global coordinates.
    pub fn bounds(&self) -> Rect2 {
        let half = Vector2::new(0.4, 1.0) * self.kind.foot * self.scale;
        Rect2::new(self.place - half, half * 2.0)
    }
}

/// The order of a new torch at `place`: that of the checkpoint that it comes before, or else the next one.
fn order_at(scan: &SceneScan, player: Option<Gd<Node2D>>, place: Vector2) -> i64 {
    let route: Vec<_> = scan.checkpoints.iter().filter(|info| info.order > 0).collect();
    let places: Vec<_> = route.iter().map(|info| info.position().to_array()).collect();
    let start = player.map(|player| player.get_global_position().to_array());
    match route.get(index_in_route(start, &places, place.to_array())) {
        Some(next) => next.order,
        None => scan.last_order() + 1,
    }
}

/// Adds a torch at `site`. Those that follow it in the route move up by one. Tells whether the click
/// was used, which it is not if no scene is open.
pub fn add(scan: &SceneScan, site: &Site, history: &Gd<EditorUndoRedoManager>) -> bool {
    let Some(root) = scan.root.in_tree() else { return false };
    match site.kind.instantiate() {
        Ok(torch) => insert(torch, &root, scan, site, history),
        Err(error) => {
            message::warn(format_args!(
                "no torch was added, because {error}. Install the addon again."
            ));
        }
    }
    true
}

/// Puts `torch` into the scene of `root`, as one step that can be undone.
fn insert(
    mut torch: Gd<Node2D>,
    root: &Gd<Node>,
    scan: &SceneScan,
    site: &Site,
    history: &Gd<EditorUndoRedoManager>,
) {
    let id = unused_id(scan);
    torch.set_name(&id);
    torch.set("checkpoint_id", &StringName::from(&id).to_variant());
    torch.set("order", &site.order.to_variant());
    torch.set_scale(Vector2::splat(site.scale));

    // With the player's z index, just before it in the tree is just behind it on the screen.
    let mut parent = root.clone();
    let mut index = -1;
    if let Some(player) = scan.player() {
        torch.set_z_index(player.get_z_index());
        // The player may be a part of an instanced scene, into which nothing can be added.
        let mut lineage = tree::lineage(&player);
        if let Some(sibling) = lineage.find(|node| node.get_owner().as_ref() == Some(root))
            && let Some(siblings_parent) = sibling.get_parent()
        {
            parent = siblings_parent;
            index = sibling.get_index();
        }
    }
    torch.set_position(match cast::<Node2D>(&parent) {
        Some(parent) => parent.to_local(site.place),
        None => site.place,
    });

    let mut action = Action::new(history, root, "Add Torch");
    for checkpoint in &scan.checkpoints {
        if checkpoint.order >= site.order
            && let Some(node) = checkpoint.node.alive()
        {
            action.set(&node.upcast(), "order", checkpoint.order + 1);
        }
    }
    action.add(&parent, &torch.upcast(), index);
}

/// A name and id for a new torch. They stay when the orders change, so they only count the torches.
fn unused_id(scan: &SceneScan) -> String {
    let mut taken =
        scan.checkpoints.iter().flat_map(|info| [info.id.clone(), info.name.clone()]).collect();
    claim_id(&format!("Torch{}", scan.checkpoints.len() + 1), &mut taken)
}

/// The height of the player's collision shapes together.
fn height(player: &Gd<Node2D>) -> Option<f32> {
    let shapes = shapes(&cast::<CollisionObject2D>(player)?);
    let rectangles = shapes.iter().map(|(shape, transform)| *transform * shape.get_rect());
    Some(rectangles.reduce(Rect2::merge)?.size.y)
}
