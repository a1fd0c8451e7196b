//! Holding a player who is down or teleporting. Its children go on, so a death animation plays.

use godot::classes::{CharacterBody2D, RigidBody2D};
use godot::prelude::*;

use super::{Context, body};
use crate::engine::{Held, cast};

type Switch = fn(&mut Node, bool);
type IsOn = fn(&Node) -> bool;

/// Each of a node's own callbacks: how to ask whether it is on, and how to switch it.
const CALLBACKS: [(IsOn, Switch); 6] = [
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
    /// Where the player is held, while it is.
    place: Option<Vector2>,
    switched_off: Vec<Switch>,
    frozen: Option<Gd<RigidBody2D>>,
}

impl Hold {
    /// Holds `node`, or goes on doing so.
    pub fn start(&mut self, node: &Gd<Node2D>, context: Context) {
        if self.place.is_none() {
            self.place = Some(node.get_global_position());
            for (is_on, switch) in CALLBACKS {
                if is_on(node) {
                    switch(&mut node.clone(), false);
                    self.switched_off.push(switch);
                }
            }
            body::stop(node);
        }

        // The server refuses this inside a physics callback. Then a later call does it.
        if context == Context::Safe
            && let Some(mut body) = cast::<RigidBody2D>(node)
            && !body.is_freeze_enabled()
        {
            body.set_freeze_enabled(true);
            body::stop(node);
            self.frozen = Some(body);
        }
    }

    /// Switches off again what a rollback has switched on.
    pub fn renew(&self, node: &Gd<Node2D>) {
        for switch in &self.switched_off {
            switch(&mut node.clone(), false);
        }
    }

    pub fn end(&mut self, node: &Gd<Node2D>, context: Context) {
        self.place = None;
        for switch in self.switched_off.drain(..) {
            switch(&mut node.clone(), true);
        }
        if let Some(mut body) = self.frozen.take().alive() {
            match context {
                Context::Safe => body.set_freeze_enabled(false),
                Context::Callback => body.set_deferred("freeze", &false.to_variant()),
            }
            body::stop(node);
        }
    }

    /// Has a player who is held stay at `place` from now on.
    pub fn move_to(&mut self, place: Vector2) {
        if self.place.is_some() {
            self.place = Some(place);
        }
    }

    /// A state machine among the player's children may go on calling `move_and_slide()`. That shows
    /// as velocity and is undone. A tween of the position, such as a death hop, is left alone.
    pub fn keep_still(&self, node: &Gd<Node2D>) {
        if let Some(place) = self.place
            && cast::<CharacterBody2D>(node)
                .is_some_and(|body| body.get_velocity() != Vector2::ZERO)
        {
            body::set_position(node, place);
        }
    }
}
