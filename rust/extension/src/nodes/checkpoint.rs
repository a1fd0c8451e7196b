//! `Checkpoint`.

use std::rc::Rc;

use checkpoints_core::{Teleport, Touch};
use godot::classes::notify::CanvasItemNotification as Notification;
use godot::classes::{Area2D, CanvasItem, IArea2D};
use godot::prelude::*;
use godot::register::info::PropertyInfo;

use super::nullable::OrNull;
use super::reentry::unbound;
use super::validator::Validator;
use super::{hide_prompt, inspector};
use crate::engine::message::name_of;
use crate::engine::{Held, in_editor};
use crate::level::{Activation, CheckpointNode, Level, NodeRef, SpawnInfo, Trigger, TriggerArea};
use crate::session::{self, warn_once};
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

    /// Its identity in saves, and the sure way to keep them when it is renamed or moved. If empty, its path
    /// in the level is used. After a rename it is then found again by its node id on Godot 4.6, or by its
    /// place if it is an instanced scene.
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

    /// If `true`, it is a bench: it can be used again and again, whatever its order. Each use first sets
    /// back everything with [constant CheckpointTracker.RESTORE_ON_REST], in every room.
    #[export]
    rest_point: bool,

    /// An input action that must be pressed while the player is in range. If empty, a touch is enough.
    #[export]
    activation_action: StringName,

    /// Shown while the player is in range and [member activation_action] can be pressed.
    #[export]
    #[var(get)]
    prompt: Option<Gd<CanvasItem>>,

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
    validator: Validator,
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

    /// Emitted on each use of a [member rest_point], when things have been set back and before the
    /// game is saved.
    #[signal]
    fn rested();

    #[func]
    fn get_prompt(&self) -> Option<Gd<CanvasItem>> {
        self.prompt.alive()
    }

    /// Reaches it at once, under the same rules as a touch, and returns whether it was accepted.
    /// With two players, `player` says which one did.
    #[func(gd_self)]
    fn activate(
        this: Gd<Self>,
        #[opt(default = OrNull(None))] player: OrNull<Option<Gd<Node>>>,
    ) -> bool {
        match Self::level(&this) {
            Some(level) => Self::activate_in(&level, &this, player.0.alive()),
            None => !in_editor() && this.activate_alone(),
        }
    }

    /// Makes it unlit and usable again, whatever its order. If it was active, the one reached
    /// before it takes over. What it banked stays banked.
    #[func(gd_self)]
    fn reset(mut this: Gd<Self>) {
        match Self::level(&this) {
            Some(level) => {
                if let Some(id) = level.checkpoints.id_of(this.instance_id()) {
                    level.command(|run| run.reset(id));
                }
            }
            None if in_editor() => {}
            None => {
                this.bind_mut().activated = false;
                CheckpointNode::show(&this, Look::Unlit);
            }
        }
    }

    #[func]
    fn get_activated(&self) -> bool {
        let this = self.to_gd();
        let level = if this.is_node_ready() { Self::level(&this) } else { None };
        match level {
            Some(level) => {
                // The inspector's tick counts as reached only once the level has begun.
                level.checkpoints.has_reached(this.instance_id())
                    || (self.activated && !level.phase.has_begun())
            }
            None => self.activated,
        }
    }

    #[func(gd_self)]
    fn set_activated(this: impl Into<Gd<Self>>, activated: bool) {
        let mut this: Gd<Self> = this.into();
        if in_editor() || !this.is_inside_tree() {
            this.bind_mut().activated = activated;
            Self::preview(&this, if activated { Look::Lit } else { Look::Unlit });
        } else if activated {
            Self::activate(this, OrNull(None));
        } else {
            this.bind_mut().activated = false;
            Self::reset(this);
        }
    }

    #[func]
    fn set_order(&mut self, order: i64) {
        self.order = self.validator.count(&self.node(), "order", order);
    }

    #[func]
    fn set_checkpoint_id(&mut self, id: StringName) {
        self.checkpoint_id = id;
        if !in_editor() && self.base().is_inside_tree() {
            session::get().checkpoint_entered(NodeRef::new(&self.to_gd()));
        }
    }

    #[func]
    pub fn get_spawn_point(&self) -> Option<Gd<Node2D>> {
        self.spawn_point.alive()
    }

    #[func]
    fn set_respawn_delay_override(&mut self, seconds: f64) {
        let name = "respawn_delay_override";
        self.respawn_delay_override = self.validator.finite(&self.node(), name, seconds, -1.0);
    }

    #[func]
    fn set_grace_time_override(&mut self, seconds: f64) {
        let name = "grace_time_override";
        self.grace_time_override = self.validator.finite(&self.node(), name, seconds, -1.0);
    }

    #[func]
    fn set_pickup_reward(&mut self, reward: i64) {
        self.pickup_reward = self.validator.count(&self.node(), "pickup_reward", reward);
    }

    #[func]
    pub fn get_exit(&self) -> Option<Gd<Node2D>> {
        self.exit.alive()
    }

    #[func]
    fn set_exit_freeze_time(&mut self, seconds: f64) {
        self.exit_freeze_time = self.validator.measure(
            &self.node(),
            "exit_freeze_time",
            seconds,
            self.exit_freeze_time,
        );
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
            rest_point: false,
            activation_action: StringName::default(),
            prompt: None,
            activation_particles_scene: None,
            exit: None,
            exit_freeze_time: 2.67,
            exit_reloads_level: false,
            lit: None,
            preview: None,
            validator: Validator::default(),
            base,
        }
    }

    fn on_notification(&mut self, what: Notification) {
        let look = if self.activated { Look::Lit } else { Look::Unlit };
        let is_editing = in_editor();
        match what {
            Notification::READY | Notification::EDITOR_POST_SAVE if is_editing => {
                unbound(self, |this| Self::preview(this, look));
            }
            // What the preview has changed in its children must not be saved with the scene.
            Notification::EDITOR_PRE_SAVE => unbound(self, |this| Self::preview(this, Look::Unlit)),
            _ if is_editing => {}
            Notification::ENTER_TREE => {
                self.validator.print_waiting(&self.node());
                unbound(self, |this| {
                    session::get().services.areas.add(&this.clone().upcast());
                    session::get().checkpoint_entered(NodeRef::new(this));
                });
            }
            Notification::READY => unbound(self, |this| {
                hide_prompt(&this.clone().upcast());
                if this.bind().lit.is_none() {
                    CheckpointNode::show(this, look);
                }
                session::get().catch_up();
            }),
            Notification::EXIT_TREE => {
                unbound(self, |this| session::get().checkpoint_left(this.instance_id()));
            }
            _ => {}
        }
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let teleports = self.exit.alive().is_some();
        let options = [
            ("spawn_point", !teleports),
            ("prompt", !self.activation_action.is_empty()),
            ("exit_freeze_time", teleports),
            ("exit_reloads_level", teleports),
        ];
        inspector::fit(property, &["exit", "activation_action"], &options);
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

#[godot_dyn]
impl TriggerArea for Checkpoint {
    fn trigger(&self) -> Option<Trigger> {
        Some(Trigger::Checkpoint(Activation {
            action: self.activation_action.clone(),
            prompt: self.prompt.alive(),
        }))
    }
}

impl CheckpointNode for Gd<Checkpoint> {
    fn named_id(&self) -> StringName {
        self.bind().checkpoint_id.clone()
    }

    fn is_enabled(&self) -> bool {
        self.bind().enabled
    }

    fn is_preset(&self) -> bool {
        self.bind().activated
    }

    fn touch(&self) -> Touch {
        let this = self.bind();
        let teleport = if this.exit.in_tree().is_some() {
            Some(Teleport { freeze_time: this.exit_freeze_time, reloads: this.exit_reloads_level })
        } else {
            None
        };
        Touch {
            order: this.order,
            reward: this.pickup_reward,
            is_rest_point: this.rest_point,
            teleport,
            ..Touch::default()
        }
    }

    fn spawn_info(&self) -> SpawnInfo {
        let position = self.get_global_position();
        let this = self.bind();
        let spawn = this.exit.in_tree().or_else(|| this.spawn_point.in_tree());
        SpawnInfo {
            position,
            spawn: spawn.map_or(position, |node| node.get_global_position()),
            respawn_delay: this.respawn_delay_override,
            grace_time: this.grace_time_override,
            modifiers: this.modifiers.clone(),
        }
    }

    fn shows(&self, look: Look) -> bool {
        self.bind().lit == Some(look != Look::Unlit)
    }

    fn show(&self, look: Look) {
        let is_lit = look != Look::Unlit;
        let is_igniting = look == Look::Igniting;
        let was_lit = self.clone().bind_mut().lit.replace(is_lit).unwrap_or(false);
        let position = self.get_global_position();
        let burst = self.bind().activation_particles_scene.clone();

        // Each step can run the game's code, which may free the checkpoint.
        visuals::show(&visuals::parts(self), look);
        if is_igniting
            && let Some(burst) = burst
            && let Some(this) = self.alive()
        {
            visuals::burst::play(&burst, &this.upcast());
        }
        if is_lit != was_lit
            && let Some(this) = self.alive()
        {
            if is_lit {
                this.signals().torch_lit().emit();
            } else {
                this.signals().torch_unlit().emit();
            }
        }
        if is_igniting && let Some(this) = self.alive() {
            this.signals().checkpoint_activated().emit(position);
        }
    }

    fn emit_rested(&self) {
        self.signals().rested().emit();
    }

    fn activate_alone(&self) -> bool {
        if !self.is_enabled() || self.bind().activated {
            return false;
        }
        self.clone().bind_mut().activated = true;
        CheckpointNode::show(self, Look::Igniting);
        true
    }
}

impl Checkpoint {
    /// Reaches it for `player`, or for the first player who can. Tells whether it did.
    fn activate_in(level: &Level, this: &Gd<Self>, player: Option<Gd<Node>>) -> bool {
        let mut slots = level.players.slots();
        if let Some(node) = player {
            slots = Vec::from_iter(level.players.containing(&node));
            if slots.is_empty() {
                let name = name_of(&node);
                let advice = "Pass the player, or nothing.";
                warn_once(
                    this,
                    format!("activate() was given {name}, which is not a player. {advice}"),
                );
            }
        }

        let Some(touch) = level.touch_of(this.instance_id()) else { return false };
        for slot in slots {
            let effects = level.players.report(slot.id, |run| run.activate(slot.id, touch.clone()));
            if let Some(effects) = effects {
                level.command(|_| effects);
                return true;
            }
        }
        false
    }

    /// Shows `look` in the editor, in place of what was shown before.
    fn preview(this: &Gd<Self>, look: Look) {
        let shown = this.clone().bind_mut().preview.take();
        if let Some(shown) = shown {
            shown.end();
        }
        if look == Look::Lit && in_editor() && this.is_inside_tree() {
            let preview = Preview::start(visuals::parts(this));
            this.clone().bind_mut().preview = Some(preview);
        }
    }

    /// The level that it is in, up to date. None if that has no manager.
    fn level(this: &Gd<Self>) -> Option<Rc<Level>> {
        if in_editor() || !this.is_inside_tree() || !godot::init::is_main_thread() {
            return None;
        }
        session::get().catch_up();
        let level = session::get().services.levels.containing(this)?;
        level.prepare();
        Some(level)
    }

    fn node(&self) -> Gd<Node> {
        self.to_gd().upcast()
    }
}
