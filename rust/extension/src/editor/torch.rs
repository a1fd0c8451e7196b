//! Add Torch.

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

/// Stands a torch on the ground under the global `point`, with the next order.
pub fn add(scan: &SceneScan, point: Vector2, history: &Gd<EditorUndoRedoManager>) -> Option<()> {
    let (root, player) = (scan.root.in_tree()?, scan.player());
    let filter = ProjectSettings::singleton()
        .get_setting("rendering/textures/canvas_textures/default_texture_filter");
    let is_pixel_art = filter == 0.to_variant();
    let kind = if is_pixel_art { PIXEL } else { SMOOTH };
    let scale = player.as_ref().and_then(height).map_or(1.0, |height| height / kind.player_height);
    let scale =
        if is_pixel_art { scale.round().max(1.0) } else { (scale * 20.0).round().max(1.0) / 20.0 };
    let ground = Walls::under(&root).surface_near(point);
    let place = ground.map_or(point, |ground| ground + Vector2::UP * kind.foot * scale);

    let mut torch = load_scene(kind.file)?
        .instantiate_ex()
        .edit_state(GenEditState::INSTANCE)
        .done()?
        .try_cast::<Node2D>()
        .ok()?;
    let order = scan.last_order() + 1;
    torch.set_name(&format!("Torch{order}"));
    torch.set("order", &order.to_variant());
    torch.set_scale(Vector2::splat(scale));
    torch.set_z_index(player.as_ref().map_or(0, |player| player.get_z_index()));
    // Just before the player in the tree is just behind it on the screen.
    let own = player.and_then(|player| {
        tree::lineage(&player).find(|node| node.get_owner().as_ref() == Some(&root))
    });
    let (parent, index) = own
        .and_then(|node| Some((node.get_parent()?, node.get_index())))
        .unwrap_or((root.clone(), -1));
    torch.set_position(cast::<Node2D>(&parent).map_or(place, |parent| parent.to_local(place)));
    Action::new(history, &root, "Add Torch").add(&parent, &torch.upcast(), index);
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
