//! HUDs, menus and fades, of which only what shows a value is set back.

use godot::classes::texture_rect::StretchMode;
use godot::classes::{AnimationPlayer, TextureRect};
use godot::prelude::*;

use crate::engine::direct::{Class, Direct};
use crate::engine::{Held, cast, same, tree};

/// Whether a node is part of a HUD, a menu or a fade.
pub fn is_interface(node: &Gd<Node>) -> bool {
    tree::lineage(node).any(|step| is_canvas_layer(&step))
}

pub fn is_canvas_layer(node: &Gd<Node>) -> bool {
    static CLASS: Class = Class::new("CanvasLayer");
    Direct(node).is(&CLASS)
}

/// A camera shows no value, so nothing of it is set back. A HUD may hang under it.
pub fn is_camera(node: &Gd<Node>) -> bool {
    static CLASS: Class = Class::new("Camera2D");
    Direct(node).is(&CLASS)
}

/// The properties by which an icon such as a heart shows a value, beyond those of its class.
pub fn icon_properties(node: &Gd<Node>) -> Vec<&'static str> {
    let repeats = |rect: Gd<TextureRect>| rect.get_stretch_mode() == StretchMode::TILE;
    let is_strip =
        cast(node).is_some_and(repeats) && node.get("anchor_right") == node.get("anchor_left");
    let in_row = is_icon_in_a_row(node).then_some(["visible", "modulate"]);
    in_row.into_iter().flatten().chain(is_strip.then_some("size")).collect()
}

/// Whether a container lays it out, or it has a sibling of its name, as `Heart1` has `Heart2`.
fn is_icon_in_a_row(node: &Gd<Node>) -> bool {
    let is_any =
        |node: &Gd<Node>, classes: &[&str]| classes.iter().any(|class| node.is_class(*class));
    let stem = |node: &Gd<Node>| node.get_name().to_string().replace(char::is_numeric, "");
    let is_twin = |other: &Gd<Node>| !same(other, node) && stem(other) == stem(node);
    is_any(node, &["TextureRect", "Sprite2D", "AnimatedSprite2D"])
        && node.get_parent().is_some_and(|parent| {
            is_any(&parent, &["BoxContainer", "GridContainer", "FlowContainer"])
                || tree::children(&parent).iter().any(is_twin)
        })
}

/// Whether the node is an `AnimationPlayer` in the middle of a fade or a title. Those are not set
/// back, so they would stay on the screen if it were stopped.
pub fn is_playing_on_interface(node: &Gd<Node>) -> bool {
    let check = || {
        let player =
            cast::<AnimationPlayer>(&node.in_tree()?).filter(|player| player.is_playing())?;
        let name = StringName::from(&node.get("current_animation").to_string());
        let animation = player.has_animation(&name).then(|| player.get_animation(&name))??;
        let root = player.get_node_or_null(&player.get_root_node())?;
        let paths = (0..animation.get_track_count()).map(|track| animation.track_get_path(track));
        let mut animated = paths.filter_map(|path| root.get_node_or_null(&path));
        Some(animated.any(|target| is_interface(&target)))
    };
    check() == Some(true)
}

/// Whether the game is paused and the node goes on. It may be the countdown that ends the pause.
pub fn runs_in_this_pause(node: &Gd<Node>) -> bool {
    tree::get().is_some_and(|tree| tree.is_paused()) && node.is_inside_tree() && node.can_process()
}
