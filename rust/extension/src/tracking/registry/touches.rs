//! Telling which jobs a player's touch of an area has begun.

use std::rc::Rc;

use godot::prelude::*;

use crate::engine::tree;
use crate::tracking::coverage::discovery::Discovery;

/// Reports each touch of `area` to the waits. Call it once the area is ready, so that the game's
/// own handlers run first.
pub fn watch(discovery: &Discovery, area: &Gd<Node>) {
    let waits = Rc::downgrade(&discovery.waits);
    let players = discovery.players.clone();
    let instance = area.instance_id();

    let on_touch = Callable::from_linked_fn("touched", area, move |arguments| {
        let Some(visitor) = arguments.first() else { return };
        let Ok(visitor) = visitor.try_to::<Gd<Node>>() else { return };
        let Some(waits) = waits.upgrade() else { return };

        // The visitor may be a part of a player, such as its hitbox.
        if tree::lineage(&visitor).any(|node| players.borrow().contains(&node.instance_id())) {
            waits.note_touch(instance);
        } else {
            waits.catch_up();
        }
    });
    area.clone().connect("body_entered", &on_touch);
    area.clone().connect("area_entered", &on_touch);
}
