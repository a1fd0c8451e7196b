//! `CheckpointDoor`.

use checkpoints_core::{Door, Id};
use godot::classes::notify::CanvasItemNotification as Notification;
use godot::classes::{Area2D, CanvasItem, IArea2D, SceneState};
use godot::prelude::*;
use godot::register::info::{PropertyHint, PropertyInfo};

use super::reentry::unbound;
use super::validator::Validator;
use super::{hide_prompt, inspector};
use crate::engine::files::{load_scene, path_of};
use crate::engine::{Held, cast, in_editor};
use crate::level::{Activation, DoorInfo, Trigger, TriggerArea, doors, token};
use crate::session;

/// A way from one level or room to another.
///
/// Give it a collision shape, and pick its [member target_scene] and [member target_door]. From the
/// touch on the player cannot die, and arriving in a door does not trigger it. With no target it only
/// marks the exit of a game that changes the scene itself.
#[derive(GodotClass)]
#[class(tool, base = Area2D)]
pub struct CheckpointDoor {
    /// The scene file that it leads to.
    #[export(file = "*.tscn,*.scn")]
    target_scene: GString,

    /// The [member door_id] of the door at which the player arrives. If empty, the player starts where
    /// that scene puts it.
    #[export]
    target_door: StringName,

    /// What other doors call this one. If empty, its name.
    #[export]
    door_id: StringName,

    /// Where a player arrives who comes through it. If empty, the door's own position.
    #[export]
    #[var(get)]
    spawn_point: Option<Gd<Node2D>>,

    /// If `true`, entering it is [method CheckpointManager.complete_level] too.
    #[export]
    completes_level: bool,
    /// The most game seconds that it waits for awaits, timers and tweens that have just begun, such as a
    /// coin's flourish or the player's flinch. The player is held and safe meanwhile. With no such work it
    /// does not wait.
    #[export(range = (0.0, 5.0, 0.05, or_greater, suffix = "s"))]
    #[var(set)]
    wait_time: f64,

    /// If `true`, a player who arrives at this door keeps its velocity, its facing and its offset along the
    /// door, as for a jump through a ceiling. One who falls back out of it travels back.
    #[export_group(name = "Arrival")]
    #[export]
    keeps_motion: bool,
    /// Game seconds for which hits are ignored after arriving at this door.
    #[export(range = (0.0, 5.0, 0.05, or_greater, suffix = "s"))]
    #[var(set)]
    arrival_grace_time: f64,

    /// An input action that must be pressed while the player is in range. If empty, a touch is enough.
    #[export_group(name = "Activation")]
    #[export]
    activation_action: StringName,

    /// Shown while the player is in range and [member activation_action] can be pressed.
    #[export]
    #[var(get)]
    prompt: Option<Gd<CanvasItem>>,

    validator: Validator,
    base: Base<Area2D>,
}

#[godot_api]
impl CheckpointDoor {
    /// Emitted when the player has entered it, before the scene changes.
    #[signal]
    fn entered();

    #[func]
    pub fn get_spawn_point(&self) -> Option<Gd<Node2D>> {
        self.spawn_point.alive()
    }

    #[func]
    fn get_prompt(&self) -> Option<Gd<CanvasItem>> {
        self.prompt.alive()
    }

    #[func]
    fn set_wait_time(&mut self, seconds: f64) {
        let this = self.to_gd().upcast();
        self.wait_time = self.validator.measure(&this, "wait_time", seconds, self.wait_time);
    }

    #[func]
    fn set_arrival_grace_time(&mut self, seconds: f64) {
        let this = self.to_gd().upcast();
        self.arrival_grace_time =
            self.validator.measure(&this, "arrival_grace_time", seconds, self.arrival_grace_time);
    }

    fn emit_entered(node: &Gd<Node>) {
        if let Some(this) = cast::<Self>(node) {
            this.signals().entered().emit();
        }
    }

    /// The ids of the doors in a scene file, or none if there is no such scene.
    pub(crate) fn ids_in(scene: &str) -> Option<Vec<Id>> {
        let doors = doors_in(&*load_scene(scene)?.get_state()?);
        let mut ids = Vec::new();
        for door in doors {
            ids.push(if door.id.is_empty() { door.name } else { door.id });
        }
        Some(ids)
    }
}

#[godot_dyn]
impl TriggerArea for CheckpointDoor {
    fn trigger(&self) -> Option<Trigger> {
        let base = self.base();
        let spawn = match self.spawn_point.in_tree() {
            Some(point) => point.get_global_position(),
            None => base.get_global_position(),
        };
        let id = if self.door_id.is_empty() { base.get_name() } else { self.door_id.clone() };
        Some(Trigger::Door(DoorInfo {
            node: base.clone().upcast(),
            id: id.to_string().into(),
            spawn,
            keeps_motion: self.keeps_motion,
            arrival_grace_time: self.arrival_grace_time,
            door: Door {
                token: Some(token(base.instance_id())),
                scene: path_of(&self.target_scene),
                target_door: self.target_door.to_string().into(),
                target_checkpoint: None,
                completes_level: self.completes_level,
                wait_time: self.wait_time,
            },
            activation: Activation {
                action: self.activation_action.clone(),
                prompt: self.prompt.alive(),
            },
            emit_entered: Self::emit_entered,
        }))
    }
}

#[godot_api]
impl IArea2D for CheckpointDoor {
    fn init(base: Base<Area2D>) -> Self {
        base.to_init_gd().add_to_group(doors::GROUP);
        Self {
            target_scene: GString::new(),
            target_door: StringName::default(),
            door_id: StringName::default(),
            spawn_point: None,
            completes_level: false,
            wait_time: Door::DEFAULT_WAIT_TIME,
            keeps_motion: false,
            arrival_grace_time: 0.0,
            activation_action: StringName::default(),
            prompt: None,
            validator: Validator::default(),
            base,
        }
    }

    fn on_notification(&mut self, what: Notification) {
        if in_editor() {
            return;
        }
        match what {
            Notification::ENTER_TREE => {
                self.validator.print_waiting(&self.to_gd().upcast());
                unbound(self, |this| {
                    session::get().services.areas.add(&this.clone().upcast());
                    session::get().room_may_have_entered(&this.clone().upcast());
                });
            }
            Notification::READY => unbound(self, |this| {
                hide_prompt(&this.clone().upcast());
                session::get().catch_up();
            }),
            _ => {}
        }
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let options = [
            ("target_door", !self.target_scene.is_empty()),
            ("prompt", !self.activation_action.is_empty()),
        ];
        inspector::fit(property, &["target_scene", "activation_action"], &options);
        if property.property_name == "target_door" && in_editor() {
            let ids = Self::ids_in(&path_of(&self.target_scene)).unwrap_or_default();
            property.hint_info.hint = PropertyHint::ENUM_SUGGESTION;
            property.hint_info.hint_string = (&ids.join(",")).into();
        }
    }

    #[func(gd_self)]
    fn get_configuration_warnings(this: Gd<Self>) -> PackedStringArray {
        super::warnings::of(&this.upcast())
    }
}

/// A door as a scene file lists it.
struct ListedDoor {
    /// As the file has it: `.` for the root, and `./A/B` for any other node.
    path: String,
    name: Id,
    /// Its `door_id`. Empty if it goes by its name.
    id: Id,
}

/// The doors of a scene. It reads the file, since an instance would run the scripts of its tool nodes.
fn doors_in(scene: &SceneState) -> Vec<ListedDoor> {
    let mut doors = Vec::new();
    for row in 0..scene.get_node_count() {
        let path = scene.get_node_path(row).to_string();
        let name = Id::from(scene.get_node_name(row).to_string());
        if scene.get_node_type(row) == "CheckpointDoor" {
            doors.push(ListedDoor { path: path.clone(), name: name.clone(), id: Id::default() });
        }

        if let Some(instance) = scene.get_node_instance(row)
            && let Some(inner) = instance.get_state()
        {
            for door in doors_in(&inner) {
                doors.push(match door.path.strip_prefix("./") {
                    Some(below) => ListedDoor { path: format!("{path}/{below}"), ..door },
                    // The instance's root is the door, and has this row's name.
                    None => ListedDoor { path: path.clone(), name: name.clone(), ..door },
                });
            }
        }

        // The row may be the door's own, or one that overrides a door inside an instance.
        if let Some(door) = doors.iter_mut().find(|door| door.path == path)
            && let Some(id) = door_id_in(scene, row)
        {
            door.id = id;
        }
    }
    doors
}

/// The `door_id` that this row of a scene sets.
fn door_id_in(scene: &SceneState, row: i32) -> Option<Id> {
    let mut properties = 0..scene.get_node_property_count(row);
    let index = properties.find(|&index| scene.get_node_property_name(row, index) == "door_id")?;
    Some(scene.get_node_property_value(row, index).to_string().into())
}
