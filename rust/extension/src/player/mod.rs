//! The player's node: finding it, sensing what it touches, holding it still and moving it.

mod areas;
mod blink;
pub mod body;
mod camera;
mod fall;
pub mod find;
mod ground;
mod hold;
pub mod motion;
mod sensor;
pub mod space;
mod spacing;

use std::cell::{Cell, RefCell};

pub use areas::SensedAreas;
use blink::Blink;
pub use body::shapes;
use camera::CameraCut;
pub use fall::FallLimits;
use fall::FallWatcher;
use godot::classes::{Engine, RigidBody2D};
use godot::prelude::*;
use ground::{IsHazard, SafeGround};
use hold::Hold;
pub use sensor::Contact;
use sensor::Sensor;

use crate::engine::{Held, cast};

/// What the engine allows at the moment of a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Context {
    /// No physics callback is under way, so bodies and nodes may change.
    Safe,
    /// This may be a physics callback, in which the server refuses to change a body.
    Callback,
}

/// One player's node, and what is being done to it.
///
/// Moving a node can run the game's code, which can call back. So each field is taken out of its
/// cell for as long as the node is being changed.
pub struct Player {
    node: Gd<Node2D>,
    sensor: RefCell<Sensor>,
    fall: Cell<FallWatcher>,
    ground: Cell<SafeGround>,
    hold: Cell<Hold>,
    blink: Cell<Blink>,
    camera: Cell<CameraCut>,
    /// Where a move leads, between [`Player::begin_move`] and [`Player::finish_move`].
    pending_move: Cell<Option<Vector2>>,
    /// Where it was last seen or put.
    last_position: Cell<Option<Vector2>>,
    /// Its parent at the checkpoint.
    parent: RefCell<Option<Gd<Node>>>,
    /// The last physics frame whose overlap signals may still be about the old place.
    stale_until: Cell<Option<u64>>,
}

/// What one tick showed about a player.
pub struct Sensed {
    /// The touches of a tick or two ago, which have waited for the engine's own signals.
    pub contacts: Vec<Contact>,
    /// Whether it is standing or rising.
    pub supported: bool,
    /// Whether it is past a fall limit.
    pub fell: bool,
}

impl Player {
    /// Begins to follow `node`, which is not changed until it is held, moved or blinked.
    pub fn new(node: Gd<Node2D>, areas: SensedAreas) -> Self {
        Self {
            parent: RefCell::new(node.get_parent()),
            last_position: Cell::default(),
            node,
            sensor: RefCell::new(Sensor::new(areas)),
            fall: Cell::default(),
            ground: Cell::default(),
            hold: Cell::default(),
            blink: Cell::default(),
            camera: Cell::default(),
            pending_move: Cell::default(),
            stale_until: Cell::default(),
        }
    }

    /// None while the node is out of the tree, and once it is freed.
    pub fn node(&self) -> Option<Gd<Node2D>> {
        self.node.in_tree()
    }

    /// The node's id, which is known even once it is freed.
    pub fn id(&self) -> InstanceId {
        self.node.instance_id_unchecked()
    }

    /// Finds what the player touches and whether it has fallen. Call it once a tick.
    pub fn sense(&self, delta: f64, limits: FallLimits) -> Option<Sensed> {
        let node = self.node()?;
        let (contacts, movement) = self.sensor.borrow_mut().read(&node, delta);
        change(&self.fall, |fall| {
            let supported = fall.follow(&node, movement);
            Some(Sensed { contacts, supported, fell: fall.is_past(limits) })
        })
    }

    /// Notes where the player stands safely. Call it once a tick, while it is alive.
    pub fn follow_ground(&self, supported: bool, is_hazard: IsHazard) {
        if let Some(node) = self.node() {
            change(&self.ground, |ground| ground.follow(&node, supported, is_hazard));
        }
    }

    /// The last place where it stood safely, of those that still are safe.
    pub fn safe_ground(&self, is_hazard: IsHazard) -> Option<Vector2> {
        let node = self.node()?;
        change(&self.ground, |ground| ground.find(&node, is_hazard))
    }

    /// Notes where the player is, and returns where it was last seen or put.
    pub fn replace_last_position(&self, position: Vector2) -> Option<Vector2> {
        self.last_position.replace(Some(position))
    }

    /// Notes which parent [`Player::restore_parent`] returns it to. Call it as a checkpoint is captured.
    pub fn note_parent(&self) {
        self.parent.replace(self.node().and_then(|node| node.get_parent()));
    }

    /// Takes it off whatever it has been made a child of since, such as a cart.
    pub fn restore_parent(&self) {
        let parent = self.parent.borrow().in_tree();
        if let Some(mut node) = self.node()
            && let Some(parent) = parent
            && node.get_parent().as_ref() != Some(&parent)
            && !node.is_ancestor_of(&parent)
        {
            node.reparent(&parent);
        }
    }

    /// The nearest place at which it fits, if a body that can move is in its way at `place`.
    pub fn free_place(&self, place: Vector2, partners: &[Gd<Node2D>]) -> Option<Vector2> {
        body::nearest_free_place(&self.node()?, place, partners)
    }

    /// Forgets where it has stood, because the world has been set back.
    pub fn forget_ground(&self) {
        self.ground.take();
    }

    /// Sets the node's position and stops it. This much is allowed inside a physics callback.
    pub fn begin_move(&self, place: Vector2, partners: &[Gd<Node2D>]) {
        let Some(node) = self.node() else { return };
        self.pending_move.set(Some(place));
        self.last_position.set(Some(place));
        // The way there is neither swept for areas nor taken for a fall.
        self.sensor.borrow_mut().reset();
        self.fall.take();

        // Between two ticks, the server has made a step whose signals come only on the next.
        let engine = Engine::singleton();
        let has_unreported_step = !engine.is_in_physics_frame();
        self.stale_until.set(Some(engine.get_physics_frames() + u64::from(has_unreported_step)));
        change(&self.hold, |hold| hold.move_to(place));
        // The player's own next `move_and_slide()` may come before `finish_move`.
        spacing::pass_through(&node, partners);
        body::set_position(&node, place);
        body::forget_platform(&node);
    }

    /// Brings physics and cameras to `place`, beginning the move if need be. It needs
    /// [`Context::Safe`].
    pub fn finish_move(&self, place: Vector2, partners: &[Gd<Node2D>]) {
        // The server may have written a rigid body's old position back since `begin_move`.
        if self.pending_move() != Some(place) || cast::<RigidBody2D>(&self.node).is_some() {
            self.begin_move(place, partners);
        }
        self.cancel_move();
        let Some(node) = self.node() else { return };
        body::drop_unreported_overlaps(&node);
        body::without_physics_sync(&node, || body::finish_teleport(&node));
        if let Some(node) = self.node() {
            self.camera.set(CameraCut::start(&node, partners));
        }
    }

    /// Where a move that was begun and is not yet finished leads.
    pub fn pending_move(&self) -> Option<Vector2> {
        self.pending_move.get()
    }

    /// Forgets a move that was begun, as when the game has put the player elsewhere since.
    pub fn cancel_move(&self) {
        self.pending_move.take();
    }

    /// Whether this frame's physics callbacks are about where the player was before a move.
    pub fn has_stale_overlaps(&self) -> bool {
        let frame = Engine::singleton().get_physics_frames();
        self.stale_until.get().is_some_and(|until| frame <= until)
    }

    /// Stops the node's own processing and motion.
    pub fn hold(&self, context: Context) {
        if let Some(node) = self.node.alive() {
            change(&self.hold, |hold| hold.start(&node, context));
        }
    }

    /// Keeps a held player held through a rollback.
    pub fn renew_hold(&self) {
        if let Some(node) = self.node.alive() {
            change(&self.hold, |hold| hold.renew(&node));
        }
    }

    /// Switches on again exactly what [`Player::hold`] has switched off.
    pub fn resume(&self, context: Context) {
        if let Some(node) = self.node.alive() {
            change(&self.hold, |hold| hold.end(&node, context));
        }
    }

    /// Blinks while there is grace time left, and shows the node plainly when there is none.
    pub fn set_blinking(&self, grace_left: Option<f64>) {
        if let Some(node) = self.node.alive() {
            change(&self.blink, |blink| blink.show(node, grace_left));
        }
    }

    /// Keeps a held player still, and goes on with a camera cut. Call it after the game's nodes, on every
    /// physics tick.
    pub fn after_tick(&self) {
        change(&self.hold, |hold| hold.keep_still(&self.node));
        change(&self.camera, |camera| camera.after_tick(&self.node));
    }

    /// Goes on with a camera cut. Call it after the game's nodes, before a frame is drawn.
    pub fn before_draw(&self) {
        change(&self.camera, |camera| camera.cut(&self.node));
    }
}

/// A player may outlive its level or its manager, and must not stay frozen or dim.
impl Drop for Player {
    fn drop(&mut self) {
        self.resume(Context::Callback);
        self.set_blinking(None);
    }
}

/// Runs `work` on the value in `cell`. A call back from the game finds the default there meanwhile,
/// where a `RefCell` would panic.
fn change<T: Default, R>(cell: &Cell<T>, work: impl FnOnce(&mut T) -> R) -> R {
    let mut value = cell.take();
    let result = work(&mut value);
    cell.set(value);
    result
}
