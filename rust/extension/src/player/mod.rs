//! The player's node: finding it, sensing what it touches, holding it and putting it back.

mod blink;
pub mod body;
mod camera;
mod fall;
pub mod find;
mod hold;
mod sensor;
mod spacing;

use std::cell::{Cell, RefCell};

use blink::Blink;
use camera::Cut;
pub use fall::FallLimits;
use fall::Footing;
use godot::classes::{Engine, RigidBody2D};
use godot::prelude::*;
use hold::Hold;
use sensor::Sensor;
pub use sensor::{Contact, expose, shapes};
use spacing::Spacing;

use crate::engine::{Held, cast};

/// One player's node, and what is being done to it.
///
/// Moving a node can run the game's code, which can call back. So each part is a cell, and is taken
/// out of it for as long as the node is being changed.
pub struct Player {
    node: Gd<Node2D>,
    sensor: RefCell<Sensor>,
    footing: Cell<Footing>,
    hold: Cell<Hold>,
    blink: Cell<Blink>,
    cut: Cell<Cut>,
    spacing: Cell<Spacing>,
    /// The last physics frame whose overlap signals may still be about the old place.
    stale_until: Cell<Option<u64>>,
}

/// What one tick showed about a player.
pub struct Sensed {
    /// The areas that it touches.
    pub contacts: Vec<Contact>,
    /// Whether something holds it up.
    pub supported: bool,
    /// Whether it is past a fall limit.
    pub fell: bool,
}

impl Player {
    /// Takes charge of `node`.
    pub fn new(node: Gd<Node2D>) -> Self {
        Self {
            node,
            sensor: RefCell::new(Sensor::new()),
            footing: Cell::default(),
            hold: Cell::default(),
            blink: Cell::default(),
            cut: Cell::default(),
            spacing: Cell::default(),
            stale_until: Cell::default(),
        }
    }

    /// The node, if it is in the tree.
    pub fn node(&self) -> Option<Gd<Node2D>> {
        self.node.in_tree()
    }

    /// The node's id, which is known even once it is freed.
    pub fn id(&self) -> InstanceId {
        self.node.instance_id_unchecked()
    }

    /// Looks around, once a tick.
    pub fn sense(&self, delta: f64, limits: FallLimits) -> Option<Sensed> {
        let node = self.node()?;
        let reading = self.sensor.borrow_mut().read(&node, delta);
        let (supported, fell) =
            change(&self.footing, |footing| footing.check(&node, reading.teleported, limits));
        Some(Sensed { contacts: reading.contacts, supported, fell })
    }

    /// Moves the node and stops it. This much is allowed inside a physics callback.
    pub fn put(&self, place: Vector2, others: &[Gd<Node2D>]) {
        self.sensor.borrow_mut().forget();
        self.footing.take();
        let engine = Engine::singleton();
        let next_step_unreported = !engine.is_in_physics_frame();
        self.stale_until.set(Some(engine.get_physics_frames() + u64::from(next_step_unreported)));
        if let Some(node) = self.node() {
            body::put(&node, place);
            change(&self.hold, |hold| hold.pin_at(place));
            // The player's own next move may come before the landing.
            change(&self.spacing, |spacing| spacing.excuse(&node, others));
            body::step_off_platform(&node);
        }
    }

    /// Finishes a [`Player::put`] at a safe moment: physics and cameras arrive with the node.
    pub fn land(&self, place: Vector2, alone: bool) {
        let Some(node) = self.node() else { return };
        // Since the `put`, the physics server may have written a rigid body's old place back.
        if cast::<RigidBody2D>(&node).is_some() {
            body::put(&node, place);
        }
        body::land(&node);
        self.cut.set(Cut::start(&node, alone));
    }

    /// Whether a report made during this physics callback is about where the player was before.
    pub fn is_stale(&self) -> bool {
        let frame = Engine::singleton().get_physics_frames();
        self.stale_until.get().is_some_and(|until| frame <= until) && crate::session::in_callback()
    }

    /// Stops or resumes the node's own processing and motion. `safe` is false inside a callback.
    pub fn set_held(&self, held: bool, safe: bool) {
        if let Some(node) = self.node.alive() {
            change(&self.hold, |hold| hold.set(&node, held, safe));
        }
    }

    /// Blinks while there is grace time left, and shows the node plainly when there is none.
    pub fn set_blinking(&self, grace_left: Option<f64>) {
        if let Some(node) = self.node.alive() {
            change(&self.blink, |blink| blink.show(node, grace_left));
        }
    }

    /// Runs after the game's nodes, on every physics tick.
    pub fn after_tick(&self) {
        if let Some(node) = self.node() {
            change(&self.hold, |hold| hold.keep_still(&node));
            change(&self.spacing, |spacing| spacing.release(&node));
            change(&self.cut, |cut| cut.after_tick(&node));
        }
    }

    /// Runs after the game's nodes, before a frame is drawn.
    pub fn before_draw(&self) {
        if let Some(node) = self.node() {
            change(&self.cut, |cut| cut.before_draw(&node));
        }
    }

    /// Leaves the node as it would be without us, for a player who outlives the level.
    pub fn release(&self) {
        self.set_held(false, !crate::session::in_callback());
        self.set_blinking(None);
    }
}

fn change<T: Default, R>(cell: &Cell<T>, work: impl FnOnce(&mut T) -> R) -> R {
    let mut part = cell.take();
    let result = work(&mut part);
    cell.set(part);
    result
}
