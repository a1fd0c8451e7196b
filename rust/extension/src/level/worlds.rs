//! A level's two tracked worlds: its own nodes, and the globals around it, such as autoloads.
//!
//! They are kept apart because a reload rebuilds the first and leaves the second as it is.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use checkpoints_core::world::{History, Moment, Snapshot};
use checkpoints_core::{Id, PlayerId};
use godot::prelude::*;

use super::RunHandle;
use crate::engine::{same, tree};
use crate::tracking::{Audit, LoadPhase, Paths, SpawnRecipes, World};

/// The start of one of the engine's two kinds of frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Frame {
    Physics,
    Process,
}

/// A capture or a restore calls into the game, which may call back. Such a call finds the worlds
/// busy, and does nothing.
pub struct Worlds {
    run: RunHandle,
    state: RefCell<State>,
}

struct State {
    level: World,
    /// None while the level is closed, because its next instance takes it over.
    globals: Option<World>,
    /// The snapshot that `globals` has as the level's start.
    globals_start: Option<Arc<Snapshot>>,
    history: History,
    /// The frames that the level has yet to see one of, until its first frame is over.
    first_frame: Option<Vec<Frame>>,
}

/// What the worlds hand to the level's next instance.
#[derive(Default)]
pub struct RetainedWorlds {
    spawn_recipes: SpawnRecipes,
    pub globals: Option<World>,
}

impl State {
    /// What follows a checkpoint or a respawn is play, however soon that comes.
    fn note_play(&mut self) {
        if self.history == History::Played {
            self.level.set_phase(LoadPhase::EarlyPlay);
        }
    }

    fn both(&mut self) -> impl Iterator<Item = &mut World> {
        std::iter::once(&mut self.level).chain(&mut self.globals)
    }

    fn capture_globals(&mut self, moment: Moment) -> Snapshot {
        self.globals.as_mut().map(|world| world.capture(moment)).unwrap_or_default()
    }
}

impl Worlds {
    pub(super) fn new(root: &Gd<Node>, run: RunHandle, paths: Rc<Paths>) -> Self {
        let (own, services) = (root.clone(), run.services.clone());
        let owns = move |node: &Gd<Node>| {
            services.levels.containing(node).is_some_and(|level| same(&level.root, &own))
        };
        let state = State {
            level: World::new(run.services.discovery.clone(), paths, owns),
            globals: None,
            globals_start: None,
            history: History::Fresh,
            first_frame: Some(vec![Frame::Physics, Frame::Process]),
        };
        Self { run, state: RefCell::new(state) }
    }

    pub(super) fn is_busy(&self) -> bool {
        self.state.try_borrow_mut().is_err()
    }

    fn with<R>(&self, work: impl FnOnce(&mut State) -> R) -> Option<R> {
        self.state.try_borrow_mut().ok().map(|mut state| work(&mut state))
    }

    /// Runs `work` on each world.
    pub(super) fn each(&self, work: impl FnMut(&mut World)) {
        self.with(|state| state.both().for_each(work));
    }

    /// Takes in every tracked node, and notes how it stands as the level's start.
    pub(super) fn open(&self, retained: RetainedWorlds, players: &[(PlayerId, Gd<Node2D>)]) {
        let services = self.run.services.clone();
        let new_globals = || {
            let (discovery, paths) = (services.discovery.clone(), Paths::plain(tree::root()?));
            let owns = move |node: &Gd<Node>| services.levels.containing(node).is_none();
            Some(World::new(discovery, paths, owns))
        };
        self.with(|state| {
            state.level.inherit(retained.spawn_recipes);
            state.globals = retained.globals.or_else(new_globals);
            for world in state.both() {
                players.iter().for_each(|(id, node)| world.set_player(*id, node));
                world.open();
            }
        });
    }

    /// The level has set itself up.
    pub(super) fn finish_opening(&self) {
        let globals = self.with(|state| {
            state.level.set_phase(LoadPhase::EarlyPlay);
            if let Some(globals) = &mut state.globals {
                globals.set_phase(LoadPhase::Playing);
            }
            state.capture_globals(Moment::LevelStart)
        });
        self.run.change(|run| run.opened(globals.unwrap_or_default()));
    }

    pub(super) fn mark_played(&self) {
        self.with(|state| state.history = History::Played);
    }

    pub(super) fn close(&self) -> RetainedWorlds {
        let close = |state: &mut State| {
            state.both().for_each(World::close);
            state.globals_start = None;
            let spawn_recipes = state.level.spawn_recipes();
            RetainedWorlds { spawn_recipes, globals: state.globals.take() }
        };
        self.with(close).unwrap_or_default()
    }

    /// Catches up with the nodes that have entered and left the tree.
    pub(super) fn sync(&self) {
        let has_snapshot = self.run.read(|run| run.progress().world().is_some());
        self.with(|state| {
            state.both().for_each(World::sync);
            if let Some(globals) = &mut state.globals {
                globals.clear_pending();
            }
            if !has_snapshot {
                state.level.clear_pending();
            }
            state.level.restore_pending();
        });
    }

    /// Counts off the level's first frame: one whole physics tick and one whole drawn frame.
    /// Returns false once that is over.
    pub(super) fn begin_frame(&self, frame: Frame) -> bool {
        let count_off = |state: &mut State| {
            let awaited = state.first_frame.as_mut()?;
            let phase = match awaited.extract_if(.., |other| *other == frame).count() {
                0 if awaited.is_empty() => LoadPhase::Playing,
                0 => LoadPhase::EarlyPlay,
                _ => LoadPhase::FirstFrame,
            };
            state.first_frame.take_if(|_| phase == LoadPhase::Playing);
            state.level.set_phase(phase);
            Some(())
        };
        self.with(count_off).flatten().is_some()
    }

    /// The kind that a touch of this tracked coin collects.
    pub(super) fn coin_kind(&self, coin: InstanceId) -> Option<Id> {
        self.with(|state| state.both().find_map(|world| world.pickup_kind(coin)))?
    }

    /// Gives the run a snapshot, and returns the path of a spawn in it that no save can make.
    pub(super) fn capture(&self) -> Option<String> {
        let completed = self.run.read(|run| run.progress().is_completed());
        let (level, globals, unsavable) = self.with(|state| {
            if completed {
                return (Snapshot::default(), state.capture_globals(Moment::LevelStart), None);
            }
            state.note_play();
            let level = state.level.capture(Moment::Checkpoint);
            let unsavable = state.level.unsavable(&level);
            (level, state.capture_globals(Moment::Checkpoint), unsavable)
        })?;
        self.run.change(|run| run.captured(level, globals));
        unsavable
    }

    pub(super) fn restore(&self) {
        let [level, globals, start] = self.snapshots();
        self.with(|state| {
            state.note_play();
            state.level.restore(level.as_deref(), state.history);
            let Some(world) = &mut state.globals else { return };
            let is_known =
                |start: &Arc<_>| state.globals_start.iter().any(|known| Arc::ptr_eq(known, start));
            if let Some(start) = start.filter(|start| !is_known(start)) {
                world.set_start(&start);
                state.globals_start = Some(start);
            }
            world.restore(globals.as_deref(), History::Played);
        });
    }

    /// What the run's snapshots hold and the level could not be given.
    pub(super) fn audit(&self) -> Audit {
        let ([level, globals, _], mut audit) = (self.snapshots(), Audit::default());
        self.with(|state| {
            for (world, snapshot) in state.both().zip([level, globals]) {
                if let Some(snapshot) = snapshot {
                    world.audit(&snapshot, &mut audit);
                }
            }
        });
        audit
    }

    /// What the level and the globals return to, and the globals at the level's start.
    fn snapshots(&self) -> [Option<Arc<Snapshot>>; 3] {
        self.run.read(|run| {
            let (progress, start) = (run.progress(), run.progress().autoloads_on_entry());
            [progress.world(), progress.autoloads().or(start), start].map(|found| found.cloned())
        })
    }
}
