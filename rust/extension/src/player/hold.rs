//! Holding a player who is down or teleporting. Its children go on, so a death animation plays.

use godot::classes::{CharacterBody2D, RigidBody2D};
use godot::prelude::*;

use super::body;
use crate::engine::cast;

type Switch = (fn(&Node) -> bool, fn(&mut Node, bool));

const CALLBACKS: [Switch; 6] = [
    (Node::is_processing, Node::set_process),
    (Node::is_physics_processing, Node::set_physics_process),
    (Node::is_processing_input, Node::set_process_input),
    (Node::is_processing_shortcut_input, Node::set_process_shortcut_input),
    (Node::is_processing_unhandled_input, Node::set_process_unhandled_input),
    (Node::is_processing_unhandled_key_input, Node::set_process_unhandled_key_input),
];

/// What was switched off, so that exactly that is switched on again.
#[derive(Default)]
pub struct Hold {
    stopped: Option<[bool; CALLBACKS.len()]>,
    frozen: bool,
    place: Vector2,
}

impl Hold {
    pub fn set(&mut self, node: &Gd<Node2D>, held: bool, safe: bool) {
        let mut plain = node.clone().upcast::<Node>();
        if held && self.stopped.is_none() {
            self.stopped = Some(CALLBACKS.map(|(is_on, _)| is_on(&plain)));
            CALLBACKS.iter().for_each(|(_, switch)| switch(&mut plain, false));
            self.place = node.get_global_position();
            body::stop(node);
        } else if !held && let Some(stopped) = self.stopped.take() {
            for ((_, switch), _) in CALLBACKS.iter().zip(stopped).filter(|(_, was_on)| *was_on) {
                switch(&mut plain, true);
            }
        }
        // The server refuses to change a body's mode inside a physics callback.
        if safe
            && held != self.frozen
            && let Some(mut body) = cast::<RigidBody2D>(node)
            && (self.frozen || !body.is_freeze_enabled())
        {
            self.frozen = held;
            body.set_freeze_enabled(held);
            body::stop(node);
        }
    }

    pub fn pin_at(&mut self, place: Vector2) {
        self.place = place;
    }

    /// A state machine among the player's children may go on calling `move_and_slide()`. That shows
    /// as velocity and is undone. A tween of the position, such as a death hop, is left alone.
    pub fn keep_still(&mut self, node: &Gd<Node2D>) {
        if self.stopped.is_some()
            && cast::<CharacterBody2D>(node).is_some_and(|it| it.get_velocity() != Vector2::ZERO)
        {
            body::put(node, self.place);
        }
    }
}
