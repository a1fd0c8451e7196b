//! A level's two tracked worlds: its own nodes, and the autoloads and others around it.
//!
//! They are kept apart because a reload rebuilds the first and leaves the second as it is.

use std::sync::Arc;

use checkpoints_core::{Id, Seat, Snapshot, State};
use godot::prelude::*;

use super::Level;
use super::agenda::Step;
use super::lifecycle::Phase;
use crate::engine::message::warn_once;
use crate::engine::{defer, same, tree};
use crate::session::{self, Beat};
use crate::tracking::{Audit, History, LoadPhase, Moment, SpawnRecipes, World};

pub(super) struct Worlds {
    inside: World,
    /// None while the level is closed, because its next instance takes it over.
    outside: Option<World>,
    /// The snapshot that `outside` has as the level's start.
    base: Option<Arc<Snapshot>>,
    history: History,
    /// The beats that the level's first frame still waits for, until that is over.
    first_frame: Option<Vec<Beat>>,
}

/// What the worlds hand to the level's next instance.
pub(super) struct Legacy {
    spawn_recipes: SpawnRecipes,
    outside: Option<World>,
}

impl Legacy {
    /// The autoloads as they stand, as the start of a replay.
    pub fn capture_outside(&mut self) -> Snapshot {
        capture(&mut self.outside, Moment::LevelStart)
    }
}

impl Worlds {
    pub fn new(root: &Gd<Node>) -> Self {
        let own = root.clone();
        let owns =
            move |node: &Gd<Node>| session::level_at(node).is_some_and(|it| same(it.root(), &own));
        let inside = World::new(session::discovery(), root.clone(), owns);
        let first_frame = Some(vec![Beat::Physics, Beat::Process]);
        Self { inside, outside: None, base: None, history: History::Fresh, first_frame }
    }

    /// What follows a checkpoint or a respawn is play, however soon that comes.
    fn note_play(&mut self) {
        if self.history == History::Played {
            self.inside.set_phase(LoadPhase::EarlyPlay);
        }
    }

    fn both(&mut self) -> impl Iterator<Item = &mut World> {
        std::iter::once(&mut self.inside).chain(&mut self.outside)
    }
}

fn capture(world: &mut Option<World>, moment: Moment) -> Snapshot {
    world.as_mut().map(|world| world.capture(moment)).unwrap_or_default()
}

impl Level {
    /// Whether a capture or restore has called into the game, and the game is calling back.
    pub(super) fn worlds_are_busy(&self) -> bool {
        self.worlds.try_borrow_mut().is_err()
    }

    fn with_worlds<R>(&self, work: impl FnOnce(&mut Worlds) -> R) -> Option<R> {
        self.worlds.try_borrow_mut().ok().map(|mut worlds| work(&mut worlds))
    }

    pub(super) fn open_worlds(&self, legacy: Option<Legacy>) {
        let (spawn_recipes, outside) =
            legacy.map(|it| (it.spawn_recipes, it.outside)).unwrap_or_default();
        let new = || {
            Some(World::new(session::discovery(), tree::root()?, |node| {
                session::level_at(node).is_none()
            }))
        };
        self.with_worlds(|worlds| {
            worlds.inside.inherit(spawn_recipes);
            worlds.outside = outside.or_else(new);
        });
        for (seat, chair) in self.chairs().iter().enumerate() {
            chair.player_node().iter().for_each(|node| self.introduce_player(seat, node));
        }
        self.with_worlds(|worlds| worlds.both().for_each(World::open));
    }

    pub(super) fn finish_opening_worlds(&self) {
        let autoloads = self.with_worlds(|worlds| {
            worlds.inside.set_phase(LoadPhase::EarlyPlay);
            worlds.outside.iter_mut().for_each(|world| world.set_phase(LoadPhase::Playing));
            capture(&mut worlds.outside, Moment::LevelStart)
        });
        self.tell(|run| run.opened(autoloads.unwrap_or_default()));
    }

    pub(super) fn mark_worlds_played(&self) {
        self.with_worlds(|worlds| worlds.history = History::Played);
    }

    pub(super) fn close_worlds(&self) -> Option<Legacy> {
        self.with_worlds(|worlds| {
            worlds.inside.close();
            worlds.outside.iter_mut().for_each(World::close);
            worlds.base = None;
            Legacy { spawn_recipes: worlds.inside.spawn_recipes(), outside: worlds.outside.take() }
        })
    }

    pub(super) fn introduce_player(&self, seat: Seat, player: &Gd<Node2D>) {
        self.with_worlds(|worlds| worlds.both().for_each(|world| world.set_player(seat, player)));
    }

    pub(super) fn sync_worlds(&self) {
        let forgotten = self.ask(|run| run.progress().world().is_none());
        self.with_worlds(|worlds| {
            worlds.both().for_each(World::sync);
            worlds.outside.iter_mut().for_each(World::clear_pending);
            if forgotten {
                worlds.inside.clear_pending();
            }
            worlds.inside.restore_pending();
        });
    }

    /// Counts off the level's first frame: one whole physics tick and one whole drawn frame.
    pub fn beat(&self, beat: Beat) {
        let count_off = |worlds: &mut Worlds| {
            let awaited = worlds.first_frame.as_mut()?;
            let age = match awaited.iter().position(|&other| other == beat) {
                Some(index) => {
                    awaited.remove(index);
                    LoadPhase::FirstFrame
                }
                None if awaited.is_empty() => LoadPhase::Playing,
                None => LoadPhase::EarlyPlay,
            };
            worlds.first_frame.take_if(|_| age == LoadPhase::Playing);
            worlds.inside.set_phase(age);
            Some(())
        };
        if self.phase.get() == Phase::Running && self.with_worlds(count_off).flatten().is_some() {
            defer(self.callback(|level| {
                if level.has_begun() {
                    level.sync_worlds();
                }
            }));
        }
    }

    /// The kind that a touch of this tracked coin collects.
    pub(super) fn coin_kind(&self, coin: InstanceId) -> Option<Id> {
        self.with_worlds(|worlds| worlds.both().find_map(|world| world.pickup_kind(coin)))?
    }

    pub(super) fn mark_coin(&self, coin: InstanceId, mark: fn(&mut World, InstanceId)) {
        self.with_worlds(|worlds| worlds.both().for_each(|world| mark(world, coin)));
    }

    pub(super) fn capture_worlds(&self) {
        // A tracked `modulate` must not be caught in the dim half of a blink.
        self.players().for_each(|it| it.set_blinking(None));
        let completed = self.ask(|run| run.progress().is_completed());
        let persisted = self.settings.borrow().persisted;
        let captured = self.with_worlds(|worlds| {
            if completed {
                return (
                    Snapshot::default(),
                    capture(&mut worlds.outside, Moment::LevelStart),
                    Vec::new(),
                );
            }
            worlds.note_play();
            let inside = worlds.inside.capture(Moment::Checkpoint);
            let unsavable = if persisted { worlds.inside.unsavable(&inside) } else { Vec::new() };
            (inside, capture(&mut worlds.outside, Moment::Checkpoint), unsavable)
        });
        let Some((inside, outside, unsavable)) = captured else { return };
        self.tell(|run| run.captured(inside, outside));
        if let (Some(lead), Some(example)) = (self.lead(), unsavable.first()) {
            warn_once(
                &lead,
                format_args!(
                    "{example} was spawned with no scene file in the project, \
                so no save can bring it back. Make it a scene."
                ),
            );
        }
    }

    pub(super) fn restore_worlds(&self) {
        let progress = self.ask(|run| run.progress().clone());
        let place = |seat| {
            let node = self.player_node(seat)?;
            Some((node.get_global_position(), self.spawn_position(seat)))
        };
        let before: Vec<_> = (0..self.chairs().len()).map(place).collect();
        self.with_worlds(|worlds| {
            worlds.note_play();
            worlds.inside.restore(progress.world().map(Arc::as_ref), worlds.history);
            let (Some(outside), entry) = (&mut worlds.outside, progress.autoloads_on_entry())
            else {
                return;
            };
            if let Some(entry) =
                entry.filter(|it| !worlds.base.iter().any(|base| Arc::ptr_eq(base, it)))
            {
                outside.set_start(entry);
                worlds.base = Some(entry.clone());
            }
            outside.restore(progress.autoloads().or(entry).map(Arc::as_ref), History::Played);
        });
        session::catch_up();
        // The checkpoint may ride a platform that has just been set back, or the player may.
        for (seat, before) in before.into_iter().enumerate() {
            if place(seat) != before && self.ask(|run| run.state(seat) != State::Respawning) {
                self.land(seat);
            }
        }
    }

    pub(super) fn audit_worlds(&self) {
        let (progress, mut audit) = (self.ask(|run| run.progress().clone()), Audit::default());
        self.with_worlds(|worlds| {
            progress.world().iter().for_each(|it| worlds.inside.audit(it, &mut audit));
            if let (Some(world), Some(it)) =
                (&worlds.outside, progress.autoloads().or(progress.autoloads_on_entry()))
            {
                world.audit(it, &mut audit);
            }
        });
        if let (Some(lead), Some(example)) = (self.lead(), audit.unknown.first()) {
            warn_once(
                &lead,
                format_args!(
                    "The save holds {example}, which the level no longer \
                has, or has with another type. The rest was loaded."
                ),
            );
        }
        if let Some(example) = audit.untracked.first() {
            let message = format!(
                "{}: it sets {example}, which no tracker lists; that was \
                refused and the rest loaded",
                self.source_of_progress()
            );
            self.agenda.push_front(vec![Step::LoadFailed(message)]);
        }
    }
}
