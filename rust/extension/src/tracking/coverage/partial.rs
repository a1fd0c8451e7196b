//! The nodes of which Everything sets back only a part.

use std::rc::Rc;

use godot::prelude::*;

use super::rule::{Detail, Partial, Rule};
use crate::tracking::state::interface::{icon_properties, is_camera, is_fade, is_menu};
use crate::tracking::state::sound::is_sound_player;

/// Which kind of those `node` is, if any. A tracker's own target is tracked whole, unless it is in a HUD.
pub fn kind_of(node: &Gd<Node>, is_interface: bool, is_target: bool) -> Option<Partial> {
    if !is_target && is_sound_player(node) {
        Some(Partial::Sound)
    } else if !is_target && is_camera(node) {
        Some(Partial::Camera)
    } else if !is_interface {
        None
    } else if is_menu(node) {
        Some(Partial::Menu)
    } else if is_fade(node) {
        Some(Partial::Fade)
    } else {
        Some(Partial::Hud)
    }
}

/// What a tracker's `rule` comes to for a node of that kind.
pub fn rule_for(rule: &Rule, kind: Partial, node: &Gd<Node>) -> Rc<Rule> {
    let mut rule = Rule { detail: Detail::Partial(kind), ..rule.clone() };
    if matches!(kind, Partial::Hud | Partial::Menu) {
        rule.properties.extend(icon_properties(node).into_iter().map(String::from));
    }
    Rc::new(rule)
}
