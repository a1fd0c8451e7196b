//! Debug mode in a level: warps, the temporary checkpoint, the overlay, and playtest reports.

use checkpoints_core::{Effect, Reached, Run, State};
use godot::prelude::*;

use super::agenda::Step;
use super::{Level, Spot};
use crate::debug::{self, DebugOverlay};
use crate::engine::message::warn_once;
use crate::engine::{Held, tree};
use crate::nodes::Checkpoint;

const TEMPORARY: &str = "<temporary>";

/// What the overlay shows.
pub struct Status {
    /// Each player's state and timer.
    pub lives: Vec<String>,
    /// The active checkpoint and its place in the route.
    pub checkpoint: String,
    /// Each kind's counts.
    pub counts: Vec<String>,
}

impl Level {
    /// Whether debug mode is on.
    pub fn is_debug(&self) -> bool {
        self.debug.get()
    }

    /// The enabled checkpoints by order, and in tree order where that is equal.
    fn route(&self) -> Vec<Reached> {
        let enabled = self.checkpoints().into_iter().filter(|it| it.bind().is_enabled());
        let mut touches: Vec<_> = enabled.filter_map(|it| self.touch_of(&it)).collect();
        touches.sort_by(|a, b| (a.order, &a.tree_position).cmp(&(b.order, &b.tree_position)));
        touches.into_iter().map(|touch| Reached { id: touch.id, order: touch.order }).collect()
    }

    /// How many checkpoints of `route` lie behind the player, the active one included.
    fn passed(&self, route: &[Reached]) -> usize {
        let place = |reached: &Reached| route.iter().position(|it| it.id == reached.id);
        let last = self.ask(|run| run.progress().route().reached().iter().rev().find_map(place));
        last.map_or(0, |index| index + 1)
    }

    fn route_to(&self, checkpoint: &Gd<Checkpoint>) -> Option<Vec<Reached>> {
        let (touch, mut route) = (self.touch_of(checkpoint)?, self.route());
        let before = |it: &Reached| it.id != touch.id && it.order <= touch.order;
        route.truncate(route.iter().take_while(|it| before(it)).count());
        route.push(Reached { id: touch.id, order: touch.order });
        Some(route)
    }

    /// Moves the players to `checkpoint` as if they had played up to it. Tells whether it did.
    pub fn warp(&self, checkpoint: &Gd<Checkpoint>) -> bool {
        self.warp_along(self.route_to(checkpoint))
    }

    /// Warps `steps` checkpoints on, or back. Before the first lies the level's start.
    pub fn warp_by(&self, steps: isize) -> bool {
        let route = self.route();
        // From a temporary checkpoint, one back is the real one before it.
        let steps =
            steps + isize::from(steps < 0 && self.active_id().as_deref() == Some(TEMPORARY));
        let end = self.passed(&route).checked_add_signed(steps);
        self.warp_along(end.and_then(|end| route.get(..end)).map(<[_]>::to_vec))
    }

    fn warp_along(&self, route: Option<Vec<Reached>>) -> bool {
        route.filter(|_| self.is_debug()).map(|route| self.command(|run| run.warp(route))).is_some()
    }

    /// Where the level first starts, if debug mode says so.
    pub(super) fn debug_start(&self) -> Option<Gd<Checkpoint>> {
        let named =
            || self.managers().iter().find_map(|manager| manager.bind().get_debug_start_at());
        debug::play_from(&self.root).or_else(named).filter(|_| self.is_debug())
    }

    pub(super) fn start_in_debug(&self) {
        let Some(checkpoint) = self.debug_start() else { return };
        let Some(route) = self.route_to(&checkpoint) else {
            return warn_once(&checkpoint, "Debug Start At must be a checkpoint in this level.");
        };
        let mut effects = self.tell(|run| run.warp(route));
        effects.retain(|effect| !matches!(effect, Effect::Reached(_) | Effect::Respawned(_)));
        self.arrival.borrow_mut().steps = effects.into_iter().map(Step::from).collect();
    }

    /// Makes the place where the first player stands the active checkpoint.
    pub fn plant_temporary(&self) {
        let Some(node) = self.player_node(0) else { return };
        let modifiers = self.active_spot().map(|spot| spot.modifiers).unwrap_or_default();
        let effects = self.tell(|run| run.plant(0, TEMPORARY));
        if !effects.is_empty() {
            let position = node.get_global_position();
            let spot = Spot {
                position,
                spawn: position,
                respawn_delay: -1.0,
                grace_time: -1.0,
                modifiers,
            };
            self.torches.borrow_mut().spots.insert(TEMPORARY.into(), spot);
            self.command(|_| effects);
        }
    }

    /// Rebuilds the level from the files as they are now, and leaves the players where they stand.
    pub fn reload_from_disk(&self) {
        let effects = self.tell(Run::reload_edited);
        if effects.is_empty() {
            return;
        }
        for (seat, chair) in self.chairs().iter().enumerate() {
            let alive = self.ask(|run| run.state(seat) != State::Respawning);
            chair.detour.set(chair.player_position().filter(|_| alive));
        }
        self.root_overrides.take();
        crate::session::discovery().scenes().forget();
        debug::read_again(&self.scene_file());
        self.command(|_| effects);
    }

    /// What the overlay shows.
    pub fn status(&self) -> Status {
        let route = self.route();
        let checkpoint = self.active_id().map_or_else(|| "Level start".into(), |id| id.to_string());
        let checkpoint = format!("{checkpoint}  ({} of {})", self.passed(&route), route.len());
        self.ask(|run| {
            let life = |seat| {
                let (left, deaths) = (run.time_left(seat), run.progress().deaths(seat));
                let state = match run.state(seat) {
                    State::Respawning => format!("Respawning {left:.1} s"),
                    _ if run.is_teleporting() => format!("Teleporting {left:.1} s"),
                    _ if run.in_grace(seat) => format!("Protected {left:.1} s"),
                    State::Fresh | State::Saved => "Alive".into(),
                };
                format!("{state}  |  deaths {deaths}")
            };
            let count = |(kind, banked, loose)| format!("{kind}: {banked} banked, {loose} loose");
            let counts = run.progress().counts().into_iter().map(count).collect();
            Status { lives: (0..run.seats()).map(life).collect(), checkpoint, counts }
        })
    }

    /// Whether the overlay's panel is wanted. Its keys work either way.
    pub fn shows_overlay(&self) -> bool {
        self.lead().is_some_and(|lead| lead.bind().shows_overlay())
    }

    pub(super) fn show_overlay(&self) {
        let shown = self.overlay.borrow().alive();
        match (shown, self.is_debug() && self.has_begun()) {
            (None, true) => {
                let overlay = DebugOverlay::for_level(self.this.clone()).upcast::<Node>();
                self.overlay.replace(Some(overlay.clone()));
                self.add_internal(overlay);
            }
            (Some(mut overlay), false) if !tree::is_doomed(&overlay) => overlay.queue_free(),
            _ => {}
        }
    }

    pub(super) fn time_playtest(&self, delta: f64) {
        let playing = self.ask(|run| run.state(0) != State::Respawning && !run.is_teleporting());
        self.stopwatch.borrow_mut().advance(self.active_id(), if playing { delta } else { 0.0 });
    }

    /// Called before any player is moved, so that a death is marked where it happened.
    pub(super) fn note_for_playtest(&self, effects: &[Effect]) {
        for effect in effects {
            let mut stopwatch = self.stopwatch.borrow_mut();
            match effect {
                Effect::Died(seat, _) | Effect::Forgiven(seat) => {
                    let node = self.chair(*seat).and_then(|chair| chair.player_node());
                    node.iter().for_each(|it| stopwatch.died(&self.root, it.get_global_position()));
                }
                Effect::Ignite(id) => stopwatch.cleared(&self.root, Some(id)),
                _ => {}
            }
        }
    }

    pub(super) fn note_completion(&self) {
        if !self.ask(|run| run.progress().is_completed()) {
            self.stopwatch.borrow_mut().cleared(&self.root, None);
        }
    }
}
