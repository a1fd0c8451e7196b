//! `Checkpoint`.

use std::rc::Rc;

use checkpoints_core::{Id, Teleport, Touch};
use godot::classes::notify::CanvasItemNotification as Notification;
use godot::classes::{Area2D, IArea2D};
use godot::prelude::*;
use godot::register::info::PropertyInfo;

use super::inspector;
use super::nullable::OrNull;
use super::vetting::Vetting;
use crate::engine::{Held, emit, in_editor};
use crate::level::{Level, Spot};
use crate::session::{self, unmanaged};
use crate::visuals::preview::Preview;
use crate::visuals::{self, Look};

/// A place that the player returns to after a death.
///
/// Give it a collision shape, or use the finished torch in `addons/checkpoints/checkpoint.tscn`.
/// Only the player triggers it, on any collision layer and at any speed. Its rules are those of the
/// level's [CheckpointManager]; with none, it just lights for a body in the group `player`.
///
/// Its children are optional. An [AnimatedSprite2D] or [AnimationPlayer] plays `unlit` (or `idle`),
/// `ignite` and `lit`. A plain [Sprite2D] is tinted. Lights and particles are on while it is lit,
/// and an audio player plays when it is reached.
#[derive(GodotClass)]
#[class(tool, base = Area2D)]
pub struct Checkpoint {
    /// Its place in the level. It is accepted only if this is above all reached so far. 0 is
    /// unnumbered: it counts the first time that it is touched.
    #[export(range = (0.0, 100.0, 1.0, or_greater))]
    #[var(set)]
    order: i64,

    /// Its identity in saves. If empty, its path in the level is used, and renaming it loses them.
    #[export]
    #[var(set)]
    checkpoint_id: StringName,

    /// If `false`, touches are ignored.
    #[export]
    enabled: bool,

    /// Whether it was reached. Setting it in a running game is [method activate] or [method reset].
    /// If ticked in the inspector, the level starts with it reached.
    #[export]
    #[var(get, set)]
    activated: bool,

    /// Where the player returns. If empty, the checkpoint's own position.
    #[export_group(name = "Respawn")]
    #[export]
    #[var(get)]
    spawn_point: Option<Gd<Node2D>>,

    /// Replaces [member CheckpointManager.respawn_delay] while it is active. Negative: it does not.
    #[export(range = (-1.0, 10.0, 0.01, or_greater, suffix = "s"))]
    #[var(set)]
    respawn_delay_override: f64,

    /// Replaces [member CheckpointManager.grace_time] while it is active. Negative: it does not.
    #[export(range = (-1.0, 10.0, 0.01, or_greater, suffix = "s"))]
    #[var(set)]
    grace_time_override: f64,

    /// Values of your own that hold while it is active, such as a difficulty. Read them with
    /// [method CheckpointManager.get_modifier].
    #[export]
    modifiers: VarDictionary,

    /// Pickups of the kind `pickup` that are banked the first time that it is reached.
    #[export_group(name = "Activation")]
    #[export(range = (0.0, 100.0, 1.0, or_greater))]
    #[var(set)]
    pickup_reward: i64,

    /// An effect that plays once when it is reached, and is freed when it ends.
    #[export]
    activation_particles_scene: Option<Gd<PackedScene>>,

    /// Makes it a teleport checkpoint: the player is held, then goes on from this node, and returns
    /// there after a death.
    #[export_group(name = "Teleport")]
    #[export]
    #[var(get)]
    exit: Option<Gd<Node2D>>,

    /// Seconds for which the player is held, unhurt, before the teleport.
    #[export(range = (0.0, 10.0, 0.01, or_greater, suffix = "s"))]
    #[var(set)]
    exit_freeze_time: f64,

    /// If `true`, the level is rebuilt during the teleport. Progress is kept.
    #[export]
    exit_reloads_level: bool,

    /// Whether it is shown lit; unknown until it is first shown.
    lit: Option<bool>,
    preview: Option<Preview>,
    vetting: Vetting,
    base: Base<Area2D>,
}

#[godot_api]
impl Checkpoint {
    /// Emitted when it is reached. Not emitted when a reload or a save lights it again.
    #[signal]
    fn checkpoint_activated(checkpoint_position: Vector2);

    /// Emitted whenever it becomes lit, also by a reload or a save.
    #[signal]
    fn torch_lit();

    /// Emitted when it stops being lit.
    #[signal]
    fn torch_unlit();

    /// Reaches it at once, under the same rules as a touch, and returns whether it was accepted.
    /// With two players, `player` says which one did.
    #[func(gd_self)]
    fn activate(
        this: Gd<Self>,
        #[opt(default = OrNull(None))] player: OrNull<Option<Gd<Node>>>,
    ) -> bool {
        match Self::level(&this) {
            Some(level) => level.activate(&this, player.0.alive().as_ref()),
            None => !in_editor() && unmanaged::activate(&this),
        }
    }

    /// Makes it unlit and usable again, whatever its order. If it was active, the one reached
    /// before it takes over. What it banked stays banked.
    #[func(gd_self)]
    fn reset(mut this: Gd<Self>) {
        match Self::level(&this) {
            Some(level) => level.reset(&this),
            None if in_editor() => {}
            None => {
                this.bind_mut().activated = false;
                Self::show(&this, Look::Unlit);
            }
        }
    }

    #[func]
    fn get_activated(&self) -> bool {
        let this = self.to_gd();
        match this.is_node_ready().then(|| Self::level(&this)).flatten() {
            Some(level) => level.has_reached(&this) || (self.activated && !level.has_begun()),
            None => self.activated,
        }
    }

    #[func(gd_self)]
    fn set_activated(this: impl Into<Gd<Self>>, activated: bool) {
        let mut this: Gd<Self> = this.into();
        if in_editor() || !this.is_inside_tree() {
            this.bind_mut().activated = activated;
            Self::preview(&this, activated);
        } else if activated {
            Self::activate(this, OrNull(None));
        } else {
            this.bind_mut().activated = false;
            Self::reset(this);
        }
    }

    #[func]
    fn set_order(&mut self, order: i64) {
        self.order = self.vetting.count(&self.node(), "order", order);
    }

    #[func]
    fn set_checkpoint_id(&mut self, id: StringName) {
        self.checkpoint_id = id;
        if !in_editor() && self.base().is_inside_tree() {
            session::checkpoint_entered(self.to_gd());
        }
    }

    #[func]
    pub fn get_spawn_point(&self) -> Option<Gd<Node2D>> {
        self.spawn_point.alive()
    }

    #[func]
    fn set_respawn_delay_override(&mut self, seconds: f64) {
        let name = "respawn_delay_override";
        self.respawn_delay_override = self.vetting.finite(&self.node(), name, seconds, -1.0);
    }

    #[func]
    fn set_grace_time_override(&mut self, seconds: f64) {
        let name = "grace_time_override";
        self.grace_time_override = self.vetting.finite(&self.node(), name, seconds, -1.0);
    }

    #[func]
    fn set_pickup_reward(&mut self, reward: i64) {
        self.pickup_reward = self.vetting.count(&self.node(), "pickup_reward", reward);
    }

    #[func]
    pub fn get_exit(&self) -> Option<Gd<Node2D>> {
        self.exit.alive()
    }

    #[func]
    fn set_exit_freeze_time(&mut self, seconds: f64) {
        let (name, old) = ("exit_freeze_time", self.exit_freeze_time);
        self.exit_freeze_time = self.vetting.measure(&self.node(), name, seconds, old);
    }
}

#[godot_api]
impl IArea2D for Checkpoint {
    fn init(base: Base<Area2D>) -> Self {
        base.to_init_gd().add_to_group("checkpoint");
        Self {
            order: 0,
            checkpoint_id: StringName::default(),
            enabled: true,
            activated: false,
            spawn_point: None,
            respawn_delay_override: -1.0,
            grace_time_override: -1.0,
            modifiers: VarDictionary::new(),
            pickup_reward: 0,
            activation_particles_scene: None,
            exit: None,
            exit_freeze_time: 2.67,
            exit_reloads_level: false,
            lit: None,
            preview: None,
            vetting: Vetting::default(),
            base,
        }
    }

    fn on_notification(&mut self, what: Notification) {
        let (ticked, editing) = (self.activated, in_editor());
        let react: fn(&Gd<Self>, bool) = match what {
            Notification::READY | Notification::EDITOR_POST_SAVE if editing => Self::preview,
            Notification::EDITOR_PRE_SAVE => |this, _| Self::preview(this, false),
            _ if editing => return,
            Notification::ENTER_TREE => {
                self.vetting.speak(&self.node());
                |this, _| {
                    session::sensed_areas().add(&this.clone().upcast());
                    session::checkpoint_entered(this.clone());
                    crate::session::discovery()
                        .scenes()
                        .note_root_overrides(&this.clone().upcast());
                }
            }
            Notification::READY => |this, ticked| {
                if this.bind().lit.is_none() {
                    Self::show(this, if ticked { Look::Lit } else { Look::Unlit });
                }
                session::catch_up();
            },
            Notification::EXIT_TREE => |this, _| session::checkpoint_left(this),
            _ => return,
        };
        let this = self.to_gd();
        let _reentrant = self.base_mut();
        react(&this, ticked);
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let teleports = self.exit.alive().is_some();
        let options = [
            ("spawn_point", !teleports),
            ("exit_freeze_time", teleports),
            ("exit_reloads_level", teleports),
        ];
        inspector::fit(property, &["exit"], &options);
    }

    #[func(gd_self)]
    fn get_configuration_warnings(this: Gd<Self>) -> PackedStringArray {
        super::warnings::of(&this.upcast())
    }
}

// The bindings check a setter by calling it with `self`. This lets one take `this` instead.
impl From<&mut Checkpoint> for Gd<Checkpoint> {
    fn from(checkpoint: &mut Checkpoint) -> Self {
        checkpoint.to_gd()
    }
}

impl Checkpoint {
    pub(crate) fn order(&self) -> i64 {
        self.order
    }

    pub(crate) fn named_id(&self) -> StringName {
        self.checkpoint_id.clone()
    }

    pub(crate) fn is_enabled(&self) -> bool {
        self.enabled
    }

    /// Whether it was reached before its level began: in the inspector, or with no manager.
    pub(crate) fn is_preset(&self) -> bool {
        self.activated
    }

    /// Marks it reached where there is no manager, and tells whether it could be.
    pub(crate) fn reach_alone(&mut self) -> bool {
        self.enabled && !std::mem::replace(&mut self.activated, true)
    }

    pub(crate) fn touch(&self, id: Id, tree_position: Vec<i32>) -> Touch {
        let teleport =
            Teleport { freeze_time: self.exit_freeze_time, reloads: self.exit_reloads_level };
        let teleport = self.exit.in_tree().map(|_| teleport);
        Touch { id, order: self.order, tree_position, reward: self.pickup_reward, teleport }
    }

    pub(crate) fn spot(this: &Gd<Self>) -> Spot {
        let (position, it) = (this.get_global_position(), this.bind());
        let spawn = it.exit.in_tree().or_else(|| it.spawn_point.in_tree());
        Spot {
            position,
            spawn: spawn.map_or(position, |node| node.get_global_position()),
            respawn_delay: it.respawn_delay_override,
            grace_time: it.grace_time_override,
            modifiers: it.modifiers.clone(),
        }
    }

    pub(crate) fn shows(&self, look: Look) -> bool {
        self.lit == Some(look != Look::Unlit)
    }

    /// Shows `look`, and announces what has changed.
    pub(crate) fn show(this: &Gd<Self>, look: Look) {
        let Some(mut this) = this.alive() else { return };
        let lit = look != Look::Unlit;
        let was_lit = this.bind_mut().lit.replace(lit).unwrap_or(false);
        let (position, burst) =
            (this.get_global_position(), this.bind().activation_particles_scene.clone());
        visuals::show(&visuals::parts(&this), look);
        if let (Some(burst), Some(this)) = (burst.filter(|_| look == Look::Igniting), this.alive())
        {
            visuals::burst::play(&burst, &this.upcast());
        }
        if lit != was_lit {
            emit(&this, if lit { "torch_lit" } else { "torch_unlit" }, &[]);
        }
        if look == Look::Igniting {
            emit(&this, "checkpoint_activated", vslice![position]);
        }
    }

    fn preview(this: &Gd<Self>, lit: bool) {
        let shown = this.clone().bind_mut().preview.take();
        shown.into_iter().for_each(Preview::end);
        if lit && in_editor() && this.is_inside_tree() {
            let preview = Preview::start(visuals::parts(this));
            this.clone().bind_mut().preview = Some(preview);
        }
    }

    fn level(this: &Gd<Self>) -> Option<Rc<Level>> {
        if in_editor() || !this.is_inside_tree() || !godot::init::is_main_thread() {
            return None;
        }
        session::catch_up();
        session::level_at(this).inspect(|level| level.prepare())
    }

    fn node(&self) -> Gd<Node> {
        self.to_gd().upcast()
    }
}
