//! Add Torch.

use checkpoints_core::numbering::{claim_id, index_in_route};
use godot::classes::packed_scene::GenEditState;
use godot::classes::{CollisionObject2D, EditorUndoRedoManager, ProjectSettings};
use godot::prelude::*;

use super::scan::SceneScan;
use super::solids::Walls;
use super::undo::Action;
use crate::engine::files::load_scene;
use crate::engine::{Held, cast, tree};
use crate::player::shapes;

/// A finished checkpoint scene.
struct Torch {
    file: &'static str,
    /// The height of a player that it suits.
    player_height: f32,
    /// From its origin down to the ground.
    foot: f32,
}

const SMOOTH: Torch =
    Torch { file: "res://addons/checkpoints/checkpoint.tscn", player_height: 48.0, foot: 32.0 };
const PIXEL: Torch = Torch {
    file: "res://addons/checkpoints/checkpoint_pixel.tscn",
    player_height: 14.0,
    foot: 10.0,
};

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
        let filter = ProjectSettings::singleton()
            .get_setting("rendering/textures/canvas_textures/default_texture_filter");
        let is_pixel_art = filter == 0.to_variant();
        let kind = if is_pixel_art { PIXEL } else { SMOOTH };
        let scale =
            player.as_ref().and_then(height).map_or(1.0, |height| height / kind.player_height);
        let scale = if is_pixel_art {
            scale.round().max(1.0)
        } else {
            (scale * 20.0).round().max(1.0) / 20.0
        };
        let place = ground
            .surface_near(point)
            .map_or(point, |surface| surface + Vector2::UP * kind.foot * scale);

        let route: Vec<_> = scan.checkpoints.iter().filter(|info| info.order > 0).collect();
        let places: Vec<_> = route.iter().map(|info| info.position().to_array()).collect();
        let start = player.map(|player| player.get_global_position().to_array());
        let order = match route.get(index_in_route(start, &places, place.to_array())) {
            Some(next) => next.order,
            None => scan.last_order() + 1,
        };
        Self { kind, place, scale, order }
    }

    /// The room that the torch takes up, in global coordinates.
    pub fn bounds(&self) -> Rect2 {
        let half = Vector2::new(0.4, 1.0) * self.kind.foot * self.scale;
        Rect2::new(self.place - half, half * 2.0)
    }
}

/// Adds a torch at `site`. Those that follow it in the route move up by one.
pub fn add(scan: &SceneScan, site: &Site, history: &Gd<EditorUndoRedoManager>) -> Option<()> {
    let (root, player) = (scan.root.in_tree()?, scan.player());
    let mut torch = load_scene(site.kind.file)?
        .instantiate_ex()
        .edit_state(GenEditState::INSTANCE)
        .done()?
        .try_cast::<Node2D>()
        .ok()?;
    // Its name and id stay when the orders change, so they only count the torches.
    let mut taken =
        scan.checkpoints.iter().flat_map(|info| [info.id.clone(), info.name.clone()]).collect();
    let id = claim_id(&format!("Torch{}", scan.checkpoints.len() + 1), &mut taken);
    torch.set_name(&id);
    torch.set("checkpoint_id", &StringName::from(&id).to_variant());
    torch.set("order", &site.order.to_variant());
    torch.set_scale(Vector2::splat(site.scale));
    torch.set_z_index(player.as_ref().map_or(0, |player| player.get_z_index()));

    // Just before the player in the tree is just behind it on the screen.
    let own = player.and_then(|player| {
        tree::lineage(&player).find(|node| node.get_owner().as_ref() == Some(&root))
    });
    let (parent, index) = own
        .and_then(|node| Some((node.get_parent()?, node.get_index())))
        .unwrap_or((root.clone(), -1));
    torch.set_position(
        cast::<Node2D>(&parent).map_or(site.place, |parent| parent.to_local(site.place)),
    );
    let mut action = Action::new(history, &root, "Add Torch");
    for later in scan.checkpoints.iter().filter(|info| info.order >= site.order) {
        if let Some(node) = later.node.alive() {
            action.set(&node.upcast(), "order", later.order + 1);
        }
    }
    action.add(&parent, &torch.upcast(), index);
    Some(())
}

fn height(player: &Gd<Node2D>) -> Option<f32> {
    let shapes = shapes(&cast::<CollisionObject2D>(player)?);
    shapes
        .iter()
        .map(|(shape, at)| *at * shape.get_rect())
        .reduce(Rect2::merge)
        .map(|bounds| bounds.size.y)
}
