//! A `CheckpointManager` as its level sees it.

use checkpoints_core::{
    DeathRule, Id, LifeRules, LitMode, Ordering, OwnReload, RespawnMethod, Scope,
};
use godot::prelude::*;

use super::CheckpointManager as Manager;
use crate::debug::{self, GameDebugger, PlayFrom};
use crate::engine::settings::{DEATH_ROLLS_BACK, PROGRESS_SCOPE};
use crate::engine::{Held, same};
use crate::level::{
    DebugStart, GameObserver, HazardEffect, LevelSettings, ManagerNode, ManagerSignal, NamedRoot,
    PlayerSettings, SettledListener,
};
use crate::player::FallLimits;
use crate::waits;

impl ManagerNode for Gd<Manager> {
    fn level_settings(&self) -> LevelSettings {
        // This may run the game's code, so it comes before the borrow.
        let debug_mode = self.bind().debug_mode;
        let debug = debug::is_active(debug_mode);
        let this = self.bind();
        LevelSettings {
            level_id: this.level_id.clone(),
            scope: self.scope(),
            auto_continue: this.auto_continue,
            changes_rooms: this.changes_rooms,
            detect_deaths: this.detect_deaths,
            death: if this.death_rolls_back && DEATH_ROLLS_BACK.get() {
                DeathRule::RollsBack
            } else {
                DeathRule::KeepsWorld
            },
            ordering: match this.ordering {
                Manager::ORDERING_STRICT => Ordering::Strict,
                Manager::ORDERING_LAST_TOUCHED => Ordering::LastTouched,
                _ => Ordering::Forward,
            },
            lit_mode: match this.lit_mode {
                Manager::LIT_ACTIVE_ONLY => LitMode::ActiveOnly,
                _ => LitMode::Reached,
            },
            respawn_method: match this.respawn_method {
                Manager::RESPAWN_RELOAD_SCENE => RespawnMethod::ReloadScene,
                _ => RespawnMethod::InPlace,
            },
            own_reload: if this.keep_on_reload { OwnReload::Respawns } else { OwnReload::Restarts },
            persisted: this.is_persisted(),
            save_slot: this.save_slot.clone(),
            debug,
            debug_overlay: this.debug_overlay,
        }
    }

    fn scope(&self) -> Scope {
        if PROGRESS_SCOPE.unless_set(self.bind().progress_scope) == Manager::PROGRESS_GAME {
            Scope::Game
        } else {
            Scope::Level
        }
    }

    fn player_settings(&self) -> PlayerSettings {
        let this = self.bind();
        let Manager { respawn_delay, grace_time, auto_respawn, .. } = *this;
        PlayerSettings {
            life: LifeRules { respawn_delay, grace_time, auto_respawn },
            freeze_player: this.freeze_player,
            blink_during_grace: this.blink_during_grace,
            fall_effect: match this.fall_effect {
                Manager::EFFECT_SAFE_GROUND => HazardEffect::SafeGround,
                _ => HazardEffect::Kill,
            },
            fall_limits: FallLimits {
                line: this.fall_limit_enabled.then_some(this.fall_limit_y),
                distance: (this.fall_distance > 0.0).then_some(this.fall_distance),
            },
        }
    }

    fn own_spawn_point(&self) -> Option<Vector2> {
        Some(self.bind().own_spawn_point.in_tree()?.get_global_position())
    }

    fn named_player(&self) -> Option<Gd<Node2D>> {
        self.bind().named_player.follow()
    }

    fn named_root(&self) -> NamedRoot {
        let root = &self.bind().named_root;
        if !root.is_set() {
            return NamedRoot::Unset;
        }
        match root.follow() {
            Some(root) => NamedRoot::InTree(root),
            None => NamedRoot::Away,
        }
    }

    fn follow_root(&self, old: &Gd<Node>, new: &Gd<Node>) {
        if self.bind().named_root.get().is_some_and(|root| same(&root, old)) {
            self.clone().bind_mut().set_level_root(Some(new.clone()));
        }
    }

    fn debug_start(&self, root: &Gd<Node>) -> Option<DebugStart> {
        // The editor's Play From Here comes before the property.
        if let Some(request) = PlayFrom::requested()
            && let Some(start) = request.start_under(root)
        {
            return Some(start);
        }
        let checkpoint = self.bind().debug_start_at.alive()?;
        Some(DebugStart::Checkpoint(checkpoint.upcast()))
    }

    fn debug_scene(&self) -> Option<Id> {
        let scene = PlayFrom::requested()?.scene;
        if scene.is_empty() { None } else { Some(scene.to_string().into()) }
    }

    fn new_observer(&self) -> Box<dyn GameObserver> {
        Box::new(GameDebugger::default())
    }

    fn replace_shown_kinds(&self, kinds: Vec<Id>) -> Vec<Id> {
        self.bind().shown_kinds.replace(kinds)
    }

    fn settled_listener(&self) -> SettledListener {
        match waits::count_handlers(&self.clone().upcast(), "settled") {
            (0, _) => SettledListener::None,
            (_, 0) => SettledListener::Handler,
            _ => SettledListener::Await,
        }
    }

    fn emit(&self, signal: &ManagerSignal) {
        let mut signals = self.signals();
        match signal {
            ManagerSignal::CheckpointReached(place) => signals.checkpoint_reached().emit(*place),
            ManagerSignal::SplitReached(split) => {
                signals.split_reached().emit(split.time, split.best_time)
            }
            ManagerSignal::PlayerDied(cause) => signals.player_died().emit(&**cause),
            ManagerSignal::PlayerRespawned(place) => signals.player_respawned().emit(*place),
            ManagerSignal::PlayerRecovered(cause) => signals.player_recovered().emit(&**cause),
            ManagerSignal::RoomRequested(scene) => signals.room_requested().emit(&**scene),
            ManagerSignal::RoomEntered(scene) => signals.room_entered().emit(&**scene),
            ManagerSignal::GraceEnded => signals.grace_ended().emit(),
            ManagerSignal::PickupsChanged { kind, banked, loose } => {
                signals.pickups_changed().emit(&**kind, *banked, *loose);
            }
            ManagerSignal::WorldRestored => signals.world_restored().emit(),
            ManagerSignal::TeleportStarted => signals.teleport_started().emit(),
            ManagerSignal::TeleportFinished => signals.teleport_finished().emit(),
            ManagerSignal::Settled => signals.settled().emit(),
            ManagerSignal::Saved => signals.saved().emit(),
            ManagerSignal::SaveFailed(message) => signals.save_failed().emit(message),
            ManagerSignal::Loaded => signals.loaded().emit(),
            ManagerSignal::LoadFailed(message) => signals.load_failed().emit(message),
        }
    }
}
