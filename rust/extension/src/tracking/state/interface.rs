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

/// Whether the node is a `CanvasLayer` of the interface. A `ParallaxBackground` extends that class,
/// but what hangs under it is part of the world.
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
    let mut properties = Vec::new();
    if is_icon_in_a_row(node) {
        properties.push("modulate");
    }
    if is_icon_strip(node) {
        properties.push("size");
    }
    properties
}

/// Whether the node repeats one icon, so that its width shows a count. Anchors that set its width
/// rule that out.
fn is_icon_strip(node: &Gd<Node>) -> bool {
    let Some(rect) = cast::<TextureRect>(node) else { return false };
    rect.get_stretch_mode() == StretchMode::TILE
        && node.get("anchor_right") == node.get("anchor_left")
}

/// Whether the node is a picture that a container lays out, or that has a sibling of its class.
fn is_icon_in_a_row(node: &Gd<Node>) -> bool {
    if !is_any_of(node, &["TextureRect", "Sprite2D", "AnimatedSprite2D"]) {
        return false;
    }
    let Some(parent) = node.get_parent() else { return false };
    if is_any_of(&parent, &["BoxContainer", "GridContainer", "FlowContainer"]) {
        return true;
    }
    let siblings = tree::children(&parent);
    siblings.iter().any(|other| !same(other, node) && other.get_class() == node.get_class())
}

fn is_any_of(node: &Gd<Node>, classes: &[&str]) -> bool {
    classes.iter().any(|class| node.is_class(*class))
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
    // A plain `Node` has no such property, gives null, and hides nothing.
    tree::lineage(node).all(|step| step.get("visible") != false.to_variant())
}

/// Whether all that the node draws is one rectangle over the whole screen.
pub fn is_fade(node: &Gd<Node>) -> bool {
    cover_of(node).is_some()
}

/// The rectangle over the whole screen, if that is all that `node` and those under it draw.
fn cover_of(node: &Gd<Node>) -> Option<Gd<Control>> {
    let mut drawn = tree::children(node);
    drawn.retain(|child| child.is_class("CanvasItem"));
    match &drawn[..] {
        [] if is_any_of(node, &["ColorRect", "TextureRect"]) => {
            cast::<Control>(node).in_tree().filter(covers_screen)
        }
        [only] => cover_of(only),
        _ => None,
    }
}

/// Whether a control is as large as the screen, or is anchored to all of something that is.
fn covers_screen(control: &Gd<Control>) -> bool {
    if fills_screen(control) {
        return true;
    }
    let fills_parent = control.get_anchor(Side::RIGHT) - control.get_anchor(Side::LEFT) >= 1.0
        && control.get_anchor(Side::BOTTOM) - control.get_anchor(Side::TOP) >= 1.0;
    // With no control above it, its anchors are to the screen.
    fills_parent && control.get_parent_control().is_none_or(|parent| fills_screen(&parent))
}

fn fills_screen(control: &Gd<Control>) -> bool {
    let size = control.get_size();
    let screen = control.get_viewport_rect().size;
    size.x >= screen.x && size.y >= screen.y
}

/// Whether a part of a HUD is visible.
pub fn shown(node: &Gd<Node>) -> Option<Value> {
    Some(Value::Bool(node.alive()?.get("visible").try_to().ok()?))
}

/// Shows or hides a part of a HUD, unless that is an animation's business.
pub fn set_shown(node: &Gd<Node>, state: &Variant) {
    let Ok(is_to_be_shown) = state.try_to::<bool>() else { return };

    // The animation is not set back with it. What one has hidden, such as a title, would stay for
    // good.
    for player in animation_players_near(node) {
        for name in player.get_animation_list().as_slice() {
            let is_playing =
                player.is_playing() && player.get("current_animation").stringify() == *name;
            if (is_to_be_shown || is_playing) && animates_visibility(&player, &name.into(), node) {
                return;
            }
        }
    }

    if let Some(mut node) = node.alive() {
        node.set("visible", state);
    }
}

/// Whether the animation `name` has a track for the `visible` of `node`.
fn animates_visibility(player: &Gd<AnimationPlayer>, name: &StringName, node: &Gd<Node>) -> bool {
    tracks_of(player, name)
        .iter()
        .any(|(target, property)| same(target, node) && *property == "visible")
}

/// The players among the children of `node` and of each node above it.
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

/// Shows or hides a fade. One that has been made more or less opaque since is in progress, and is
/// the game's to end.
pub fn set_fade(node: &Gd<Node>, state: &Variant) {
    if let Some(is_shown) = item::<bool>(state, 0)
        && let Some(recorded_opacity) = item::<f32>(state, 1)
        && opacity(node) == Some(recorded_opacity)
    {
        set_shown(node, &is_shown.to_variant());
    }
}

/// How opaque a fade's rectangle is drawn, with every colour that is multiplied into it.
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

pub fn set_text(node: &Gd<Node>, state: &Variant) {
    let text = match item::<GString>(state, 1) {
        // The player has chosen another language since, and the old text would undo that.
        Some(language) if language != TranslationServer::singleton().get_locale() => return,
        Some(_) => item::<GString>(state, 0),
        None => state.try_to::<GString>().ok(),
    };
    if let Some(text) = text
        && let Some(mut node) = node.alive()
    {
        node.set("text", &text.to_variant());
    }
}

/// Whether the game is paused and the node goes on. It may be the countdown that ends the pause.
pub fn runs_in_this_pause(node: &Gd<Node>) -> bool {
    tree::get().is_some_and(|tree| tree.is_paused()) && node.is_inside_tree() && node.can_process()
}
