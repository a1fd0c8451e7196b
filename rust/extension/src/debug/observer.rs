//! What follows each level on behalf of debug mode and the editor's playtest view.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use checkpoints_core::{Effect, PlayerId, Run, Settlement};
use godot::classes::EngineDebugger;
use godot::prelude::*;

use super::overlay::DebugOverlay;
use super::report::{Death, Stopwatch};
use super::rollback_check::RollbackCheck;
use crate::engine::{Held, tree};
use crate::level::{GameObserver, Level, Observer};
use crate::waits::NoTimers;

/// How many ticks after a respawn the physics engine has signalled all of the restore's moves.
const TICKS_TO_SIGNAL_OVERLAPS: u8 = 3;

/// What debug mode keeps from one level to the next.
#[derive(Default)]
pub struct GameDebugger {
    check: Rc<RollbackCheck>,
}

impl GameObserver for GameDebugger {
    fn follow_level(&self) -> Box<dyn Observer> {
        Box::new(DebugObserver { check: self.check.clone(), ..DebugObserver::default() })
    }

    fn rollback_misses(&self) -> Array<VarDictionary> {
        self.check.misses()
    }
}

/// Follows one instance of a level.
#[derive(Default)]
struct DebugObserver {
    check: Rc<RollbackCheck>,
    stopwatch: RefCell<Stopwatch>,
    overlay: RefCell<Option<Gd<Node>>>,
    /// Whether the world has been set back, and the respawn that goes with that is still to come.
    was_restored: Cell<bool>,
    has_compared: Cell<bool>,
    /// Ticks until the moves of the last restore have been signalled.
    ticks_to_overlaps: Cell<u8>,
    /// Whether this is a room that stands as it was left, and not as at the checkpoint.
    was_walked_into: Cell<bool>,
}

impl Observer for DebugObserver {
    fn on_effects(&self, level: &Level, effects: &[Effect]) {
        // The count of lives must be read before the rollback sets it back.
        let rolls_back =
            effects.iter().any(|effect| matches!(effect, Effect::RestoreWorld | Effect::Reload));
        if rolls_back && level.settings().debug {
            self.check.look_for_lives(level);
        }

        for effect in effects {
            match effect {
                Effect::Died(player, cause) if &**cause != "fall" => {
                    self.report_death(level, *player, Death::Hit);
                }
                Effect::Died(player, _) | Effect::Forgiven(player) => {
                    self.report_death(level, *player, Death::Fall);
                }
                Effect::Ignite(id) => self.report_clear(level, &name_in_room(level, id)),
                Effect::Completed => self.report_clear(level, ""),
                // A door that completes the level would end the stretch twice.
                Effect::DoorEntered(_) if !effects.contains(&Effect::Completed) => {
                    self.report_clear(level, "");
                }
                _ => {}
            }
        }
    }

    fn on_carried_out(&self, level: &Level, effect: &Effect) {
        if !level.settings().debug || !level.phase.is_running() {
            return;
        }
        match effect {
            Effect::Capture => self.check.record(level),
            Effect::Died(..) => self.check.look_for_lives(level),
            Effect::RestoreRoom => self.was_walked_into.set(true),
            Effect::WorldRestored => self.was_restored.set(true),
            Effect::Respawned(_) if self.was_restored.take() => {
                self.has_compared.set(true);
                if level.run.read(Run::death_keeps_world) {
                    self.check.watch_player_only(level);
                } else {
                    self.ticks_to_overlaps.set(TICKS_TO_SIGNAL_OVERLAPS);
                    self.check.compare(level);
                }
            }
            _ => {}
        }
    }

    fn on_opened(&self, level: &Level) {
        super::live_edit::listen();

        // A level that a respawn has reloaded keeps the record that it was compared with.
        let is_at_commit =
            level.run.read(|run| run.progress().respawns_here()) && !self.was_walked_into.get();
        if level.settings().debug && is_at_commit && !self.has_compared.get() {
            self.check.record(level);
        }
        self.was_restored.set(false);
    }

    fn on_closing(&self, level: &Level) {
        if level.settings().debug {
            self.check.look_for_lives(level);
        }
    }

    fn on_edited(&self, level: &Level, node: &Gd<Node>, property: &str) {
        self.check.note_edit(&level.root.get_path_to(node).to_string(), property);
    }

    fn on_jobs_settled(&self, level: &Level, settlement: &Settlement) {
        if level.settings().debug {
            self.check.note_jobs(level, settlement);
        }
    }

    fn on_tick(&self, level: &Rc<Level>, delta: Option<f64>) {
        let is_paused = delta.is_none();
        if !is_paused {
            self.count_down_to_overlaps(level);
        }
        if level.settings().debug {
            self.warn_of_unfollowed_timers(level);
        }

        let is_playing = !level.players.is_down(0) && !level.run.read(|run| run.is_teleporting());
        let played = if is_playing { delta } else { None };
        if let Some(played) = played
            && level.settings().debug
        {
            self.check.follow_player(level, played);
        }
        // The editor gets the times of every run that it starts, in debug mode or not.
        if EngineDebugger::singleton().is_active() {
            self.advance_stopwatch(level, played.unwrap_or(0.0));
        }

        self.add_or_remove_overlay(level);
    }
}

impl DebugObserver {
    fn report_death(&self, level: &Level, player: PlayerId, death: Death) {
        if let Some(place) = level.players.slot(player).and_then(|slot| slot.position()) {
            self.stopwatch.borrow_mut().died(&level.root, place, death);
        }
    }

    /// `to` is the name of a checkpoint, or empty for the level's end.
    fn report_clear(&self, level: &Level, to: &str) {
        self.stopwatch.borrow_mut().cleared(&level.root, to);
    }

    fn count_down_to_overlaps(&self, level: &Level) {
        let ticks_left = self.ticks_to_overlaps.get();
        self.ticks_to_overlaps.set(ticks_left.saturating_sub(1));
        if ticks_left == 1 {
            self.check.compare_overlap_counts(level);
        }
    }

    /// Says once in a game that `create_timer()` is not followed, if that is so.
    fn warn_of_unfollowed_timers(&self, level: &Level) {
        let Some(cause) = level.run.services.waits.why_no_timers() else { return };
        if self.check.has_warned_of_timers.replace(true) {
            return;
        }
        let cause = match cause {
            NoTimers::TurnedOff => "the project setting checkpoints/rollback/find_timers is off",
            NoTimers::Unsupported => "they cannot be found in this build of Godot",
        };
        level.players.warn_once(format_args!(
            "Timers from create_timer() are not followed, because {cause}. A checkpoint may catch \
             their work half done. Await a Timer node or a tween instead."
        ));
    }

    fn advance_stopwatch(&self, level: &Level, seconds: f64) {
        // With the checkpoint in another room, the stretch begins at this room's start.
        let from = match level.checkpoints.active_id() {
            Some(id) if level.run.read(|run| run.progress().respawns_here()) => {
                name_in_room(level, &id)
            }
            _ => String::new(),
        };
        let player = level.players.slot(0).and_then(|slot| slot.node());
        self.stopwatch.borrow_mut().advance(from, seconds, player);
    }

    /// A game may turn debug mode on and off at any time.
    fn add_or_remove_overlay(&self, level: &Rc<Level>) {
        let shown = self.overlay.borrow().alive();
        let is_wanted = level.settings().debug && level.phase.has_begun();
        match shown {
            None if is_wanted => {
                let overlay = DebugOverlay::for_level(Rc::downgrade(level)).upcast::<Node>();
                self.overlay.replace(Some(overlay.clone()));
                tree::add_internal(&level.root, overlay);
            }
            Some(mut overlay) if !is_wanted && !tree::is_doomed(&overlay) => overlay.queue_free(),
            _ => {}
        }
    }
}

/// A checkpoint's id as the editor knows it, without the room that a game of rooms adds.
fn name_in_room(level: &Level, id: &str) -> String {
    level.run.read(|run| run.progress().checkpoint_name(id).into())
}
