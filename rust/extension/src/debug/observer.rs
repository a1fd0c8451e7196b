//! What follows each level on behalf of debug mode and the editor's playtest view.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use checkpoints_core::{Effect, Settlement};
use godot::classes::EngineDebugger;
use godot::prelude::*;

use super::overlay::DebugOverlay;
use super::report::Stopwatch;
use super::rollback_check::RollbackCheck;
use crate::engine::{Held, tree};
use crate::level::{GameObserver, Level, Observer};
use crate::waits::NoTimers;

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

#[derive(Default)]
struct DebugObserver {
    check: Rc<RollbackCheck>,
    stopwatch: RefCell<Stopwatch>,
    overlay: RefCell<Option<Gd<Node>>>,
    was_restored: Cell<bool>,
    has_compared: Cell<bool>,
    /// Ticks until the moves of the last restore have been signalled.
    ticks_to_overlaps: Cell<u8>,
    was_walked_into: Cell<bool>,
}

impl Observer for DebugObserver {
    fn on_effects(&self, level: &Level, effects: &[Effect]) {
        if effects.iter().any(|effect| matches!(effect, Effect::RestoreWorld | Effect::Reload))
            && level.settings().debug
        {
            self.check.look_for_lives(level);
        }
        let mut stopwatch = self.stopwatch.borrow_mut();
        for effect in effects {
            match effect {
                Effect::Died(player, _) | Effect::Forgiven(player) => {
                    if let Some(place) =
                        level.players.slot(*player).and_then(|slot| slot.position())
                    {
                        let is_fall =
                            !matches!(effect, Effect::Died(_, cause) if &**cause != "fall");
                        stopwatch.died(&level.root, place, is_fall);
                    }
                }
                Effect::Ignite(id) => stopwatch.cleared(&level.root, &name_in_room(level, id)),
                Effect::Completed => stopwatch.cleared(&level.root, ""),
                Effect::DoorEntered(_) if !effects.contains(&Effect::Completed) => {
                    stopwatch.cleared(&level.root, "")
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
                self.ticks_to_overlaps.set(3);
                self.check.compare(level);
            }
            _ => {}
        }
    }

    fn on_opened(&self, level: &Level) {
        super::live_edit::listen();
        let is_at_commit = level.run.read(|run| run.progress().respawns_here());
        if level.settings().debug
            && !self.has_compared.get()
            && is_at_commit
            && !self.was_walked_into.get()
        {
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
        if delta.is_some()
            && self.ticks_to_overlaps.replace(self.ticks_to_overlaps.get().saturating_sub(1)) == 1
        {
            self.check.compare_overlap_counts(level);
        }
        if level.settings().debug
            && let Some(cause) = level.run.services.waits.why_no_timers()
            && !self.check.has_warned_of_timers.replace(true)
        {
            let cause = match cause {
                NoTimers::TurnedOff => {
                    "the project setting checkpoints/rollback/find_timers is off"
                }
                NoTimers::Unsupported => "they cannot be found in this build of Godot",
            };
            level.players.warn_once(format_args!("Timers from create_timer() are not followed, because {cause}. A checkpoint may catch their work half done. Await a Timer node or a tween instead."));
        }
        let is_playing = !level.players.is_down(0) && !level.run.read(|run| run.is_teleporting());
        if level.settings().debug
            && is_playing
            && let Some(delta) = delta
        {
            self.check.follow_player(level, delta);
        }
        let played = delta.filter(|_| is_playing).unwrap_or(0.0);
        if EngineDebugger::singleton().is_active() {
            let active = level
                .checkpoints
                .active_id()
                .filter(|_| level.run.read(|run| run.progress().respawns_here()));
            let from = active.map(|id| name_in_room(level, &id)).unwrap_or_default();
            self.stopwatch.borrow_mut().advance(
                from,
                played,
                level.players.slot(0).and_then(|slot| slot.node()),
            );
        }
        let shown = self.overlay.borrow().alive();
        match (shown, level.settings().debug && level.phase.has_begun()) {
            (None, true) => {
                let overlay = DebugOverlay::for_level(Rc::downgrade(level)).upcast::<Node>();
                self.overlay.replace(Some(overlay.clone()));
                tree::add_internal(&level.root, overlay);
            }
            (Some(mut overlay), false) if !tree::is_doomed(&overlay) => overlay.queue_free(),
            _ => {}
        }
    }
}

fn name_in_room(level: &Level, id: &str) -> String {
    level.run.read(|run| run.progress().checkpoint_name(id).into())
}
