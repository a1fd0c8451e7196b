//! HUDs, menus and fades, which are told apart by what they do.

use checkpoints_core::Value;
use checkpoints_core::value::Type;
use godot::builtin::Side;
use godot::classes::node::ProcessMode;
use godot::classes::texture_rect::StretchMode;
use godot::classes::{
    AnimationPlayer, CanvasItem, ColorRect, Control, TextureRect, TranslationServer,
};
use godot::prelude::*;

use super::parts::{float, item, list};
use crate::engine::direct::{Class, Direct};
use crate::engine::{Held, cast, plain, same, tree};

/// Whether a node is part of a HUD, a menu or a fade.
pub fn is_interface(node: &Gd<Node>) -> bool {
    tree::lineage(node).any(|step| is_canvas_layer(&step))
}

/// A `ParallaxBackground` is one too, but what hangs under it is part of the world.
pub fn is_canvas_layer(node: &Gd<Node>) -> bool {
    static CLASS: Class = Class::new("CanvasLayer");
    static BACKGROUND: Class = Class::new("ParallaxBackground");
    Direct(node).is(&CLASS) && !Direct(node).is(&BACKGROUND)
}

pub fn is_camera(node: &Gd<Node>) -> bool {
    static CLASS: Class = Class::new("Camera2D");
    Direct(node).is(&CLASS)
}

/// The properties by which an icon such as a heart shows a value, beyond those of its class.
pub fn icon_properties(node: &Gd<Node>) -> Vec<&'static str> {
    let repeats = |rect: Gd<TextureRect>| rect.get_stretch_mode() == StretchMode::TILE;
    let is_strip =
        cast(node).is_some_and(repeats) && node.get("anchor_right") == node.get("anchor_left");
    let in_row = is_icon_in_a_row(node).then_some("modulate");
    in_row.into_iter().chain(is_strip.then_some("size")).collect()
}

/// Whether a container lays it out, or it has a sibling of its class.
fn is_icon_in_a_row(node: &Gd<Node>) -> bool {
    let is_any =
        |node: &Gd<Node>, classes: &[&str]| classes.iter().any(|class| node.is_class(*class));
    let is_twin = |other: &Gd<Node>| !same(other, node) && other.get_class() == node.get_class();
    is_any(node, &["TextureRect", "Sprite2D", "AnimatedSprite2D"])
        && node.get_parent().is_some_and(|parent| {
            is_any(&parent, &["BoxContainer", "GridContainer", "FlowContainer"])
                || tree::children(&parent).iter().any(is_twin)
        })
}

/// Whether the node is an `AnimationPlayer` in the middle of a fade or a title. Those are not set
/// back, so they would stay on the screen if it were stopped.
pub fn is_playing_on_interface(node: &Gd<Node>) -> bool {
    match cast::<AnimationPlayer>(node).in_tree() {
        Some(player) if player.is_playing() => {
            let name = StringName::from(&node.get("current_animation").to_string());
            tracks_of(&player, &name).iter().any(|(target, _)| is_interface(target))
        }
        _ => false,
    }
}

/// The node and the property that each track of an animation changes.
fn tracks_of(player: &Gd<AnimationPlayer>, name: &StringName) -> Vec<(Gd<Node>, StringName)> {
    let mut tracks = Vec::new();
    if player.has_animation(name)
        && let Some(animation) = player.get_animation(name)
        && let Some(root) = player.get_node_or_null(&player.get_root_node())
    {
        for track in 0..animation.get_track_count() {
            let path = animation.track_get_path(track);
            if let Some(target) = root.get_node_or_null(&path) {
                tracks.push((target, path.get_concatenated_subnames()));
            }
        }
    }
    tracks
}

/// Whether the node runs while the game is paused.
pub fn is_menu(node: &Gd<Node>) -> bool {
    for step in tree::lineage(node) {
        match step.get_process_mode() {
            ProcessMode::ALWAYS | ProcessMode::WHEN_PAUSED => return true,
            ProcessMode::PAUSABLE => return false,
            _ => {}
        }
    }
    false
}

/// Whether the node and all above it are visible.
pub fn is_on_screen(node: &Gd<Node>) -> bool {
    tree::lineage(node).all(|step| step.get("visible") != false.to_variant())
}

/// Whether all that the node draws is one rectangle over the whole screen.
pub fn is_fade(node: &Gd<Node>) -> bool {
    cover_of(node).is_some()
}

fn cover_of(node: &Gd<Node>) -> Option<Gd<Control>> {
    let mut drawn = tree::children(node);
    drawn.retain(|child| child.is_class("CanvasItem"));
    match &drawn[..] {
        [] if node.is_class("ColorRect") || node.is_class("TextureRect") => {
            let rect = cast::<Control>(node).in_tree()?;
            let is_anchored = rect.get_anchor(Side::RIGHT) - rect.get_anchor(Side::LEFT) >= 1.0
                && rect.get_anchor(Side::BOTTOM) - rect.get_anchor(Side::TOP) >= 1.0;
            let is_in_control =
                rect.get_parent_control().is_some_and(|parent| !fills_screen(&parent));
            (fills_screen(&rect) || (is_anchored && !is_in_control)).then_some(rect)
        }
        [only] => cover_of(only),
        _ => None,
    }
}

fn fills_screen(control: &Gd<Control>) -> bool {
    let (size, screen) = (control.get_size(), control.get_viewport_rect().size);
    size.x >= screen.x && size.y >= screen.y
}

/// Whether a part of a HUD is visible.
pub fn shown(node: &Gd<Node>) -> Option<Value> {
    Some(Value::Bool(node.alive()?.get("visible").try_to().ok()?))
}

pub fn set_shown(node: &Gd<Node>, state: &Variant) -> Option<()> {
    let is_wanted = state.try_to::<bool>().ok()?;
    // The animation is not set back with it. What one has hidden, such as a title, would stay for good.
    for player in animation_players_near(node) {
        for name in player.get_animation_list().as_slice() {
            let is_playing =
                player.is_playing() && player.get("current_animation").stringify() == *name;
            let tracks = tracks_of(&player, &name.into());
            let is_animated = tracks
                .iter()
                .any(|(target, property)| same(target, node) && *property == "visible");
            if is_animated && (is_wanted || is_playing) {
                return None;
            }
        }
    }
    node.alive()?.set("visible", state);
    Some(())
}

fn animation_players_near(node: &Gd<Node>) -> Vec<Gd<AnimationPlayer>> {
    let mut players = Vec::new();
    for step in tree::lineage(node) {
        players.extend(tree::children(&step).iter().filter_map(cast));
    }
    players
}

/// Whether a fade is visible, and how opaque it is.
pub fn fade(node: &Gd<Node>) -> Option<Value> {
    Some(list([shown(node)?, float(opacity(node)?)]))
}

/// One that has been made more or less opaque since is in progress, and is the game's to end.
pub fn set_fade(node: &Gd<Node>, state: &Variant) -> Option<()> {
    if opacity(node)? != item::<f32>(state, 1)? {
        return None;
    }
    set_shown(node, &item::<bool>(state, 0)?.to_variant())
}

fn opacity(node: &Gd<Node>) -> Option<f32> {
    let cover = cover_of(&node.alive()?)?;
    let mut opacity = cover.get_self_modulate().a;
    if let Some(rect) = cast::<ColorRect>(&cover) {
        opacity *= rect.get_color().a;
    }
    for step in tree::lineage(&cover).map_while(|step| cast::<CanvasItem>(&step)) {
        opacity *= step.get_modulate().a;
    }
    // What a shader draws cannot be known.
    cover.get_material().is_none().then_some(opacity)
}

/// A label's text. In a game with translations, its language too.
pub fn text(node: &Gd<Node>) -> Option<Value> {
    let text = plain::to_value(&Direct(node).get(&"text".into())?).ok()?;
    let translations = TranslationServer::singleton();
    if translations.get_loaded_locales().is_empty() {
        return Some(text);
    }
    Some(list([text, Value::Text(Type::String, translations.get_locale().to_string().into())]))
}

pub fn set_text(node: &Gd<Node>, state: &Variant) -> Option<()> {
    let text = match item::<GString>(state, 1) {
        Some(language) if language != TranslationServer::singleton().get_locale() => return None,
        Some(_) => item::<GString>(state, 0)?,
        None => state.try_to::<GString>().ok()?,
    };
    node.alive()?.set("text", &text.to_variant());
    Some(())
}

/// Whether the game is paused and the node goes on. It may be the countdown that ends the pause.
pub fn runs_in_this_pause(node: &Gd<Node>) -> bool {
    tree::get().is_some_and(|tree| tree.is_paused()) && node.is_inside_tree() && node.can_process()
}
