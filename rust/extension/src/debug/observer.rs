//! What follows each level on behalf of debug mode and the editor's playtest view.

use std::cell::RefCell;
use std::rc::Rc;

use checkpoints_core::Effect;
use godot::prelude::*;

use super::overlay::DebugOverlay;
use super::report::Stopwatch;
use crate::engine::{Held, tree};
use crate::level::{Level, Observer};

#[derive(Default)]
pub struct DebugObserver {
    stopwatch: RefCell<Stopwatch>,
    overlay: RefCell<Option<Gd<Node>>>,
}

impl Observer for DebugObserver {
    fn on_effects(&self, level: &Level, effects: &[Effect]) {
        let mut stopwatch = self.stopwatch.borrow_mut();
        for effect in effects {
            match effect {
                Effect::Died(player, _) | Effect::Forgiven(player) => {
                    if let Some(place) =
                        level.players.slot(*player).and_then(|slot| slot.position())
                    {
                        stopwatch.died(&level.root, place);
                    }
                }
                Effect::Ignite(id) => stopwatch.cleared(&level.root, Some(id)),
                Effect::Completed => stopwatch.cleared(&level.root, None),
                _ => {}
            }
        }
    }

    fn on_tick(&self, level: &Rc<Level>, delta: Option<f64>) {
        let is_playing = !level.players.is_down(0) && !level.run.read(|run| run.is_teleporting());
        let played = delta.filter(|_| is_playing).unwrap_or(0.0);
        self.stopwatch.borrow_mut().advance(level.checkpoints.active_id(), played);
        let shown = self.overlay.borrow().alive();
        match (shown, level.settings().debug && level.lifecycle.has_begun()) {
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
