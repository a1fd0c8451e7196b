//! What a level needs from the nodes above it. The classes in `nodes` implement these.

use std::rc::Rc;

use checkpoints_core::{Door, Effect, Id, Pickup, Scope, Settlement, Split, Touch};
use godot::classes::{Area2D, CanvasItem};
use godot::prelude::*;

use super::{Level, LevelSettings, PlayerSettings, SettledListener};
use crate::engine::Held;
use crate::visuals::Look;

/// A node with one of these interfaces. The game may free it at any time.
pub struct NodeRef<T: ?Sized> {
    pub node: Gd<Node>,
    interface: T,
}

pub type ManagerRef = Rc<NodeRef<dyn ManagerNode>>;
pub type CheckpointRef = Rc<NodeRef<dyn CheckpointNode>>;

impl<T: Inherits<Node>> NodeRef<Gd<T>> {
    pub fn new(node: &Gd<T>) -> Rc<Self> {
        Rc::new(Self { node: node.clone().upcast(), interface: node.clone() })
    }
}

impl<T: ?Sized> NodeRef<T> {
    pub fn id(&self) -> InstanceId {
        self.node.instance_id_unchecked()
    }

    /// The interface, unless the node was freed.
    pub fn alive(&self) -> Option<&T> {
        self.node.is_instance_valid().then_some(&self.interface)
    }

    /// The interface, if the node is in the tree.
    pub fn in_tree(&self) -> Option<&T> {
        self.node.in_tree().map(|_| &self.interface)
    }
}

/// A `CheckpointManager`.
pub trait ManagerNode {
    fn level_settings(&self) -> LevelSettings;
    fn scope(&self) -> Scope;
    fn player_settings(&self) -> PlayerSettings;
    /// The global position of `own_spawn_point`.
    fn own_spawn_point(&self) -> Option<Vector2>;
    /// The node that `player` names.
    fn named_player(&self) -> Option<Gd<Node2D>>;
    /// What `level_root` names.
    fn named_root(&self) -> NamedRoot;
    /// The level `old` is being replaced.
    fn follow_root(&self, old: &Gd<Node>, new: &Gd<Node>);
    /// In debug mode, where the level under `root` first starts.
    fn debug_start(&self, root: &Gd<Node>) -> Option<DebugStart>;
    /// In debug mode, the scene file in which the game starts.
    fn debug_scene(&self) -> Option<Id>;
    /// Makes what follows the game on behalf of debug mode.
    fn new_observer(&self) -> Box<dyn GameObserver>;
    /// Exchanges the list of kinds that it counted in its last level, which a HUD may still show.
    fn replace_shown_kinds(&self, kinds: Vec<Id>) -> Vec<Id>;
    fn emit(&self, signal: &ManagerSignal);
    fn settled_listener(&self) -> SettledListener;
}

/// What a manager's `level_root` names.
pub enum NamedRoot {
    Unset,
    /// A node that is out of the tree for the moment, as between two levels.
    Away,
    InTree(Gd<Node>),
}

/// Where debug mode has a level start.
pub enum DebugStart {
    Checkpoint(Gd<Node>),
    Position(Vector2),
}

/// A manager's signal, with its arguments.
pub enum ManagerSignal {
    CheckpointReached(Vector2),
    SplitReached(Split),
    PlayerDied(Id),
    PlayerRespawned(Vector2),
    PlayerRecovered(Id),
    RoomRequested(Id),
    RoomEntered(Id),
    GraceEnded,
    PickupsChanged { kind: Id, banked: i64, loose: i64 },
    WorldRestored,
    TeleportStarted,
    TeleportFinished,
    Settled,
    Saved,
    SaveFailed(String),
    Loaded,
    LoadFailed(String),
}

/// A `Checkpoint`.
pub trait CheckpointNode {
    /// Its `checkpoint_id`.
    fn named_id(&self) -> StringName;
    fn is_enabled(&self) -> bool;
    /// Whether it was reached before its level began: in the inspector, or with no manager.
    fn is_preset(&self) -> bool;
    /// Its order, reward and teleport.
    fn touch(&self) -> Touch;
    fn spawn_info(&self) -> SpawnInfo;
    fn shows(&self, look: Look) -> bool;
    /// Shows `look`, and announces what has changed.
    fn show(&self, look: Look);
    fn emit_rested(&self);
    /// Lights it where there is no manager, and tells whether it was enabled and unlit.
    fn activate_alone(&self) -> bool;
}

/// What a checkpoint means to a respawn.
#[derive(Clone)]
pub struct SpawnInfo {
    /// Where the checkpoint stands.
    pub position: Vector2,
    /// Where the player returns.
    pub spawn: Vector2,
    /// Negative if it is not overridden.
    pub respawn_delay: f64,
    /// Negative if it is not overridden.
    pub grace_time: f64,
    pub modifiers: VarDictionary,
}

impl SpawnInfo {
    /// For a checkpoint of which only the spawn is known.
    pub fn at(spawn: Vector2) -> Self {
        let modifiers = VarDictionary::new();
        Self { position: spawn, spawn, respawn_delay: -1.0, grace_time: -1.0, modifiers }
    }
}

/// An area that does something to a player who touches it.
pub trait TriggerArea {
    fn trigger(&self) -> Option<Trigger>;
}

/// What an area does to a player who touches it.
pub enum Trigger {
    Checkpoint(Activation),
    /// With its cause.
    Hazard(HazardEffect, Id),
    Door(DoorInfo),
    /// With what to call once it has been counted.
    Pickup(Pickup, fn(&Gd<Node>)),
}

/// What a hazard or a fall does.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum HazardEffect {
    #[default]
    Kill,
    SafeGround,
}

/// What it takes to use a checkpoint or a door.
pub struct Activation {
    /// An input action, or empty if a touch is enough.
    pub action: StringName,
    pub prompt: Option<Gd<CanvasItem>>,
}

/// A `CheckpointDoor` as it stands.
pub struct DoorInfo {
    pub node: Gd<Node2D>,
    pub id: Id,
    /// Where a player arrives.
    pub spawn: Vector2,
    pub keeps_motion: bool,
    pub arrival_grace_time: f64,
    pub door: Door,
    pub activation: Activation,
    pub emit_entered: fn(&Gd<Node>),
}

impl Trigger {
    pub fn is_hazard(area: &Gd<Area2D>) -> bool {
        area.is_monitoring() && matches!(Self::of(area), Some(Self::Hazard(..)))
    }

    /// The trigger that the rules know by this number.
    pub fn with_token(token: u64) -> Option<(Gd<Node>, Self)> {
        let node = Gd::try_from_instance_id(InstanceId::try_from_i64(token.cast_signed())?).ok()?;
        Self::of(&node).map(|trigger| (node, trigger))
    }

    /// What `area` does to a player, if it is a checkpoint, a hazard, a door or a pickup.
    pub fn of(area: &Gd<impl Inherits<Node>>) -> Option<Self> {
        let node = area.alive()?.upcast::<Node>();
        let area = node.try_dynify::<dyn TriggerArea>().ok()?;
        area.dyn_bind().trigger()
    }
}

/// Follows a level without being part of its rules.
pub trait Observer {
    /// Called before any player is moved.
    fn on_effects(&self, level: &Level, effects: &[Effect]);
    fn on_carried_out(&self, level: &Level, effect: &Effect);
    /// The level has begun, and stands as its progress has it.
    fn on_opened(&self, level: &Level);
    /// The level is about to end, and its nodes are still as play has left them.
    fn on_closing(&self, level: &Level);
    /// The editor has changed a property of a node in the running game.
    fn on_edited(&self, level: &Level, node: &Gd<Node>, property: &str);

    /// Jobs have counted at the checkpoint, or were left out of it.
    fn on_jobs_settled(&self, level: &Level, settlement: &Settlement);
    /// `delta` is none while the tree is paused.
    fn on_tick(&self, level: &Rc<Level>, delta: Option<f64>);
}

/// The number by which the rules know a node.
pub fn token(instance: InstanceId) -> u64 {
    instance.to_i64().cast_unsigned()
}

/// Follows a whole game, from one level to the next.
pub trait GameObserver {
    /// Makes what follows one instance of a level.
    fn follow_level(&self) -> Box<dyn Observer>;

    /// What the last respawn left different from the checkpoint.
    fn rollback_misses(&self) -> Array<VarDictionary>;
}

/// Whatever knows of the managers and checkpoints in the tree.
pub trait Arrivals {
    /// Gives those that have just entered the tree their levels.
    fn catch_up(&self);
}
