//! Telling which jobs a player's touch of an area has begun.

use std::rc::Rc;

use godot::prelude::*;

use crate::engine::tree;
use crate::tracking::coverage::discovery::Discovery;

/// Call it once the area is ready, so that the game's own handlers run first.
pub fn watch(discovery: &Discovery, area: &Gd<Node>) {
    let waits = Rc::downgrade(&discovery.waits);
    let players = discovery.players.clone();
    let instance = area.instance_id();
    let on_touch = Callable::from_linked_fn("touched", area, move |arguments| {
        let Some(Ok(visitor)) = arguments.first().map(|visitor| visitor.try_to::<Gd<Node>>())
        else {
            return;
        };
        let is_player =
            tree::lineage(&visitor).any(|node| players.borrow().contains(&node.instance_id()));
        match waits.upgrade() {
            Some(waits) if is_player => waits.note_touch(instance),
            Some(waits) => waits.catch_up(),
            None => {}
        }
    });
    area.clone().connect("body_entered", &on_touch);
    area.clone().connect("area_entered", &on_touch);
}
