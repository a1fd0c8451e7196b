//! `CheckpointManager`: its properties, signals and constants. Its methods are beside this file.

mod debug;
mod followed;
mod interface;
mod map;
mod play;
mod rooms;
mod saves;

use std::cell::Cell;

use checkpoints_core::{Id, LifeRules};
use followed::Followed;
use godot::classes::INode;
use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use godot::register::info::PropertyInfo;

use super::reentry::unbound;
use super::validator::Validator;
use super::{Checkpoint, inspector};
use crate::engine::settings::PERSISTENCE;
use crate::engine::{Held, in_editor, tree};
use crate::level::NodeRef;
use crate::session;

/// Runs a level's checkpoints, deaths, respawns and saves for one player.
///
/// Put it under the player, anywhere in the level, or in the project's autoloads under a name of
/// its own. [Checkpoint]s and [CheckpointTracker]s find it by themselves. Two players have a manager
/// each, and share the level's progress.
///
/// A game reports what happens, and the manager settles it once per physics tick: death first, then
/// pickups, then checkpoints.
///
/// ```gdscript
/// func _on_lava_body_entered(body: Node2D) -> void:
///     if body.is_in_group(&"player"):
///         CheckpointManager.of(body).kill(&"lava")
/// ```
#[derive(GodotClass)]
#[class(init, tool, base = Node)]
pub struct CheckpointManager {
    /// The player. If empty: the parent if it is a physics body, else the node in the group `player`
    /// or `Player`, else the body named `Player`.
    #[export]
    #[var(get, set)]
    player: PhantomVar<Option<Gd<Node2D>>>,

    /// The root of the level. If empty, the current scene. Set it in a game that swaps levels under
    /// one main scene; a reload then replaces that node only.
    #[export_group(name = "Level")]
    #[export]
    #[var(get, set)]
    level_root: PhantomVar<Option<Gd<Node>>>,

    /// The level's identity in saves. If empty, its scene file.
    #[export]
    level_id: StringName,

    /// Which touched checkpoints are accepted.
    #[var(set, hint = ENUM, hint_string = "Forward,Last Touched,Strict", usage_flags = [DEFAULT])]
    ordering: i64,

    /// Which checkpoints are shown lit.
    #[var(set, hint = ENUM, hint_string = "Reached,Active Only", usage_flags = [DEFAULT])]
    lit_mode: i64,

    /// Whether each level has its own progress, or the levels are rooms of one game: with one active
    /// checkpoint, and each room found as it was left. Left at Level, it follows the project setting
    /// `checkpoints/game/progress_scope`.
    #[export_group(name = "Game")]
    #[var(set, hint = ENUM, hint_string = "Level,Game", usage_flags = [DEFAULT])]
    progress_scope: i64,

    /// If `true`, the first level after the launch gives way to the saved one. It is for games with no
    /// title screen.
    #[export]
    auto_continue: bool,

    /// If `false`, doors and respawns do not change the scene. They emit [signal room_requested] and
    /// wait for your own transition to bring that scene.
    #[export]
    #[init(val = true)]
    changes_rooms: bool,

    /// If `false`, the player stays down until [method respawn_player] or [method restart_level],
    /// as for a death menu.
    #[export_group(name = "Respawn")]
    #[export]
    #[init(val = true)]
    auto_respawn: bool,

    /// Game seconds from a death to the respawn. Never below 0.05.
    #[export(range = (0.05, 10.0, 0.01, or_greater, suffix = "s"))]
    #[var(set)]
    #[init(val = LifeRules::DEFAULT.respawn_delay)]
    respawn_delay: f64,

    /// Whether a respawn sets the tracked nodes back in the running level, or reloads it first.
    #[var(set, hint = ENUM, hint_string = "In Place,Reload Scene", usage_flags = [DEFAULT])]
    respawn_method: i64,

    /// If `false`, a death keeps the world and all that the player holds, and is a rest at the last
    /// checkpoint: only what has [constant CheckpointTracker.RESTORE_ON_REST] is set back, so give that to the
    /// player's health. Left on, it follows the project setting `checkpoints/game/death_rolls_back`.
    #[export]
    #[init(val = true)]
    death_rolls_back: bool,
    /// If `true`, the game's own reload of the level is a respawn at the checkpoint. If `false`, it
    /// is [method restart_level].
    #[export]
    #[init(val = true)]
    keep_on_reload: bool,

    /// If `true`, the player's own processing and motion stop while it is down. Its children, such
    /// as a death animation, go on.
    #[export]
    #[init(val = true)]
    freeze_player: bool,

    /// Game seconds after a respawn in which hits are ignored. Falls and [method kill] are not.
    #[export(range = (0.0, 10.0, 0.01, or_greater, suffix = "s"))]
    #[var(set)]
    #[init(val = LifeRules::DEFAULT.grace_time)]
    grace_time: f64,

    /// If `true`, the player blinks during the grace time.
    #[export]
    #[init(val = true)]
    blink_during_grace: bool,

    /// For a game that dies by putting the player back at the start, or by reloading the scene. If
    /// `true`, that is a death with the cause `game`, and the player respawns at once.
    #[export]
    detect_deaths: bool,

    /// Where the game puts the player when it dies. If empty, the level's start.
    #[export]
    #[var(get)]
    own_spawn_point: Option<Gd<Node2D>>,

    /// If `true`, a player below [member fall_limit_y] has fallen.
    #[export_group(name = "Falls")]
    #[export]
    fall_limit_enabled: bool,

    /// The global y below which the player has fallen.
    #[export(range = (-10000.0, 10000.0, 1.0, or_greater, or_less, hide_slider, suffix = "px"))]
    #[var(set)]
    #[init(val = 1000.0)]
    fall_limit_y: f64,

    /// If above 0, a player this far below the last floor has fallen.
    #[export(range = (0.0, 2000.0, 1.0, or_greater, suffix = "px"))]
    #[var(set)]
    fall_distance: f64,

    /// Whether a fall kills the player, or returns it to the last safe ground.
    #[var(set, hint = ENUM, hint_string = "Kill,Safe Ground", usage_flags = [DEFAULT])]
    fall_effect: i64,

    /// Whether progress lives in memory only, or is saved, by default in `user://checkpoints/`. Left at Memory Only,
    /// it follows the project setting `checkpoints/game/persistence`.
    #[export_group(name = "Saving")]
    #[var(set, hint = ENUM, hint_string = "Memory Only,Persisted", usage_flags = [DEFAULT])]
    persistence: i64,

    /// The save's name. It must be a plain file name.
    #[export]
    #[init(val = "default".into())]
    save_slot: GString,

    /// If `true`, a fall returns the player at once, warps and debug keys work, and nothing is
    /// saved. An autoload `DebugManager` whose `debug_mode` is `true` turns it on too. Ignored in
    /// release exports.
    #[export_group(name = "Debug")]
    #[export]
    debug_mode: bool,

    /// In debug mode the level first starts at this checkpoint, and no save is loaded.
    #[export]
    #[var(get)]
    debug_start_at: Option<Gd<Checkpoint>>,

    /// If `false`, debug mode does not show its panel. Its keys still work.
    #[export]
    #[init(val = true)]
    debug_overlay: bool,

    /// Whether a checkpoint is active. Read-only.
    #[var(get = has_active_checkpoint, no_set)]
    has_checkpoint: PhantomVar<bool>,

    /// The active checkpoint's global position, or zero if there is none. Read-only.
    #[var(get, no_set)]
    current_checkpoint_position: PhantomVar<Vector2>,

    #[init(val = Followed::new(None))]
    named_player: Followed<Node2D>,
    #[init(val = Followed::new(None))]
    named_root: Followed<Node>,
    /// The kinds that it counted in its last level, which a HUD that outlives levels still shows.
    shown_kinds: Cell<Vec<Id>>,
    validator: Validator,
    base: Base<Node>,
}

#[godot_api]
impl CheckpointManager {
    /// Alive, with no checkpoint yet.
    #[constant]
    const STATE_FRESH: i64 = 0;

    /// Alive, with an active checkpoint.
    #[constant]
    const STATE_SAVED: i64 = 1;

    /// Down, and waiting for the respawn.
    #[constant]
    const STATE_RESPAWNING: i64 = 2;

    /// Accept a checkpoint only if it is further on than all reached so far.
    #[constant]
    const ORDERING_FORWARD: i64 = 0;

    /// Accept any checkpoint but the active one.
    #[constant]
    const ORDERING_LAST_TOUCHED: i64 = 1;

    /// Accept only the checkpoint with the next number.
    #[constant]
    const ORDERING_STRICT: i64 = 2;

    /// Each level has its own checkpoints, counts and flags.
    #[constant]
    const PROGRESS_LEVEL: i64 = 0;

    /// The levels are rooms of one game.
    #[constant]
    const PROGRESS_GAME: i64 = 1;

    /// A fall is a death.
    #[constant]
    const EFFECT_KILL: i64 = 0;

    /// A fall returns the player to the last safe ground, and nothing rolls back.
    #[constant]
    const EFFECT_SAFE_GROUND: i64 = 1;

    /// Every reached checkpoint stays lit.
    #[constant]
    const LIT_REACHED: i64 = 0;

    /// Only the active checkpoint is lit.
    #[constant]
    const LIT_ACTIVE_ONLY: i64 = 1;

    /// Set the tracked nodes back in the running level.
    #[constant]
    const RESPAWN_IN_PLACE: i64 = 0;

    /// Reload the level, then apply its progress.
    #[constant]
    const RESPAWN_RELOAD_SCENE: i64 = 1;

    /// Write nothing to the disk. Progress ends with a change to any other scene.
    #[constant]
    const PERSISTENCE_MEMORY_ONLY: i64 = 0;

    /// Save at each checkpoint, and load when the level starts.
    #[constant]
    const PERSISTENCE_PERSISTED: i64 = 1;

    /// The slot holds no save.
    #[constant]
    const SAVE_NONE: i64 = 0;
    /// The slot holds a save that can be loaded, if only from its backup.
    #[constant]
    const SAVE_OK: i64 = 1;
    /// The slot holds a file that cannot be loaded.
    #[constant]
    const SAVE_DAMAGED: i64 = 2;
    /// The slot holds a save that a later release of the addon wrote.
    #[constant]
    const SAVE_NEWER: i64 = 3;

    /// Emitted when a checkpoint becomes the active one. What its handlers change in tracked nodes
    /// and flags is part of that checkpoint.
    #[signal]
    pub fn checkpoint_reached(checkpoint_position: Vector2);

    /// Emitted after [signal checkpoint_reached], the first time in an attempt that a checkpoint is reached.
    /// `time` is [method get_level_time]. `best_time` is the best there before, or 0 if there is none.
    #[signal]
    pub fn split_reached(time: f64, best_time: f64);
    /// Emitted once for each death. `cause` is `hit`, `fall`, a hazard's own, what [method kill] was
    /// given, or `game` for one that [member detect_deaths] has seen.
    #[signal]
    pub fn player_died(cause: StringName);

    /// Emitted when the player is back and the world has been restored.
    #[signal]
    pub fn player_respawned(position: Vector2);

    /// Emitted when the player is back on safe ground. Take a heart here.
    #[signal]
    pub fn player_recovered(cause: StringName);

    /// Emitted while [member changes_rooms] is off, when a door or a respawn needs the scene file
    /// `scene`. The player is held until you change to it.
    #[signal]
    pub fn room_requested(scene: GString);

    /// Emitted when a room has begun, with its state restored and the player in place.
    #[signal]
    pub fn room_entered(scene: GString);

    /// Emitted when hits kill again: the grace time has run out, or what [method protect] began has ended.
    #[signal]
    pub fn grace_ended();

    /// Emitted when a count changes, and for each kind after a reload or a load.
    #[signal]
    pub fn pickups_changed(kind: StringName, banked: i64, loose: i64);

    /// Emitted when tracked nodes and flags have been set back, by a respawn, a reload or a load.
    #[signal]
    pub fn world_restored();

    /// Emitted when a teleport checkpoint starts to hold the player.
    #[signal]
    pub fn teleport_started();

    /// Emitted when the teleport is over.
    #[signal]
    pub fn teleport_finished();

    /// Emitted when [method is_settled] turns `true`. An `await` on it never hangs: it ends on the next
    /// tick if the level is settled already, and after 1.5 seconds at the latest.
    #[signal]
    pub fn settled();

    /// Emitted when the newest save is safely on the disk.
    #[signal]
    pub fn saved();

    /// Emitted when a save could not be written. The old one is still there.
    #[signal]
    pub fn save_failed(message: GString);

    /// Emitted when the level has been set up from a save.
    #[signal]
    pub fn loaded();

    /// Emitted when a save was refused. [signal loaded] follows if its backup could be used.
    #[signal]
    pub fn load_failed(message: GString);

    /// Returns whether a checkpoint is active.
    #[func]
    fn has_active_checkpoint(&self) -> bool {
        Self::ask(&self.to_gd(), |level, _| level.checkpoints.active_id().is_some())
    }

    #[func]
    fn get_current_checkpoint_position(&self) -> Vector2 {
        Self::ask(&self.to_gd(), |level, _| {
            level.checkpoints.active_spawn_info().map(|info| info.position).unwrap_or_default()
        })
    }

    #[func]
    pub fn get_player(&self) -> Option<Gd<Node2D>> {
        self.named_player.get()
    }

    #[func]
    fn set_player(&mut self, player: Option<Gd<Node2D>>) {
        self.named_player = Followed::new(player);
    }

    #[func]
    pub fn get_level_root(&self) -> Option<Gd<Node>> {
        self.named_root.get()
    }

    #[func]
    fn set_level_root(&mut self, root: Option<Gd<Node>>) {
        if let Some(internal) = root.alive().filter(tree::is_in_internal) {
            let name = format!("the internal node \"{}\"", internal.get_name());
            let this = self.to_gd().upcast();
            self.validator.refuse(&this, "level_root", name, "the root of a scene");
            return;
        }
        self.named_root = Followed::new(root);
        if self.base().is_inside_tree() && !in_editor() {
            session::get().level_root_changed();
        }
    }

    #[func]
    fn set_ordering(&mut self, value: i64) {
        self.ordering = self
            .validator
            .choice(&self.node(), "ordering", value, Self::ORDERING_STRICT)
            .unwrap_or(self.ordering);
    }

    #[func]
    fn get_own_spawn_point(&self) -> Option<Gd<Node2D>> {
        self.own_spawn_point.alive()
    }

    #[func]
    fn set_progress_scope(&mut self, value: i64) {
        let valid =
            self.validator.choice(&self.node(), "progress_scope", value, Self::PROGRESS_GAME);
        self.progress_scope = valid.unwrap_or(self.progress_scope);
    }

    #[func]
    fn set_fall_effect(&mut self, value: i64) {
        let valid =
            self.validator.choice(&self.node(), "fall_effect", value, Self::EFFECT_SAFE_GROUND);
        self.fall_effect = valid.unwrap_or(self.fall_effect);
    }

    #[func]
    fn set_lit_mode(&mut self, value: i64) {
        self.lit_mode = self
            .validator
            .choice(&self.node(), "lit_mode", value, Self::LIT_ACTIVE_ONLY)
            .unwrap_or(self.lit_mode);
    }

    #[func]
    fn set_respawn_delay(&mut self, seconds: f64) {
        let seconds =
            self.validator.measure(&self.node(), "respawn_delay", seconds, self.respawn_delay);
        self.respawn_delay = seconds.max(LifeRules::MIN_RESPAWN_DELAY);
    }

    #[func]
    fn set_respawn_method(&mut self, value: i64) {
        self.respawn_method = self
            .validator
            .choice(&self.node(), "respawn_method", value, Self::RESPAWN_RELOAD_SCENE)
            .unwrap_or(self.respawn_method);
    }

    #[func]
    fn set_grace_time(&mut self, seconds: f64) {
        self.grace_time =
            self.validator.measure(&self.node(), "grace_time", seconds, self.grace_time);
    }

    #[func]
    fn set_fall_limit_y(&mut self, y: f64) {
        self.fall_limit_y =
            self.validator.finite(&self.node(), "fall_limit_y", y, self.fall_limit_y);
    }

    #[func]
    fn set_fall_distance(&mut self, pixels: f64) {
        self.fall_distance =
            self.validator.measure(&self.node(), "fall_distance", pixels, self.fall_distance);
    }

    #[func]
    fn set_persistence(&mut self, value: i64) {
        self.persistence = self
            .validator
            .choice(&self.node(), "persistence", value, Self::PERSISTENCE_PERSISTED)
            .unwrap_or(self.persistence);
    }

    #[func]
    pub fn get_debug_start_at(&self) -> Option<Gd<Checkpoint>> {
        self.debug_start_at.alive()
    }

    /// Whether it saves, by its own property or by the project's setting.
    pub fn is_persisted(&self) -> bool {
        PERSISTENCE.unless_set(self.persistence) == Self::PERSISTENCE_PERSISTED
    }

    fn node(&self) -> Gd<Node> {
        self.to_gd().upcast()
    }
}

#[godot_api]
impl INode for CheckpointManager {
    fn on_notification(&mut self, what: NodeNotification) {
        if in_editor() {
            return;
        }
        match what {
            NodeNotification::ENTER_TREE => {
                self.validator.print_waiting(&self.node());
                unbound(self, |this| {
                    rooms::start_from_requested_save();
                    session::get().manager_entered(NodeRef::new(this));
                });
            }
            NodeNotification::READY => unbound(self, |_| session::get().catch_up()),
            // The game may be ended without warning after any of these. The web sends only the last.
            NodeNotification::PAUSED
            | NodeNotification::APPLICATION_PAUSED
            | NodeNotification::APPLICATION_FOCUS_OUT
            | NodeNotification::WM_WINDOW_FOCUS_OUT => unbound(self, |_| session::get().flush()),
            NodeNotification::EXIT_TREE => {
                unbound(self, |this| session::get().manager_left(this.instance_id()));
            }
            _ => {}
        }
    }

    fn on_validate_property(&self, property: &mut PropertyInfo) {
        let options = [
            ("respawn_delay", self.auto_respawn),
            ("blink_during_grace", self.grace_time > 0.0),
            ("fall_limit_y", self.fall_limit_enabled),
            ("auto_continue", self.is_persisted()),
            ("own_spawn_point", self.detect_deaths),
            ("save_slot", self.is_persisted()),
        ];
        let switches =
            ["detect_deaths", "auto_respawn", "grace_time", "fall_limit_enabled", "persistence"];
        inspector::fit(property, &switches, &options);
    }

    #[func(gd_self)]
    fn get_configuration_warnings(this: Gd<Self>) -> PackedStringArray {
        super::warnings::of(&this.upcast())
    }
}
