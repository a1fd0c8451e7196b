//! The nodes of which Everything sets back only a part.

use std::rc::Rc;

use godot::prelude::*;

use super::rule::{Detail, Partial, Rule};
use crate::tracking::state::interface::{icon_properties, is_camera, is_fade, is_menu};
use crate::tracking::state::sound::is_sound_player;

/// Where a node stands, as far as that decides how much of it is tracked.
#[derive(Clone, Copy)]
pub struct Place {
    /// It is the tracker's own target, which is tracked whole unless it is in a HUD.
    pub is_target: bool,
    /// It is under a `CanvasLayer`.
    pub in_interface: bool,
}

/// Which kind of partly tracked node `node` is. None if it is tracked whole.
pub fn kind_of(node: &Gd<Node>, place: Place) -> Option<Partial> {
    if !place.is_target && is_sound_player(node) {
        Some(Partial::Sound)
    } else if !place.is_target && is_camera(node) {
        Some(Partial::Camera)
    } else if !place.in_interface {
        None
    } else if is_menu(node) {
        Some(Partial::Menu)
    } else if is_fade(node) {
        Some(Partial::Fade)
    } else {
        Some(Partial::Hud)
    }
}

/// What a tracker's `rule` comes to for a node of this `kind`.
pub fn rule_for(rule: &Rule, kind: Partial, node: &Gd<Node>) -> Rc<Rule> {
    let mut rule = Rule { detail: Detail::Partial(kind), ..rule.clone() };
    if matches!(kind, Partial::Hud | Partial::Menu) {
        rule.properties.extend(icon_properties(node).into_iter().map(String::from));
    }
    Rc::new(rule)
}
