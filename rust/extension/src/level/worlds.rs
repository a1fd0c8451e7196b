//! A level's two tracked worlds: its own nodes, and the globals around it, such as autoloads.
//!
//! They are kept apart because a reload rebuilds the first and leaves the second as it is.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use checkpoints_core::world::{Extent, History, Layers, Moment, Snapshot};
use checkpoints_core::{Capture, Id, PlayerId, Point, Scope};
use godot::prelude::*;

use super::{RunHandle, coins};
use crate::engine::{same, tree};
use crate::tracking::{Audit, LoadPhase, Paths, SpawnRecipes, Suspect, World};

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
    /// Progress is about to be applied, so the nodes have nothing to be remembered yet.
    is_loading: bool,
    /// The kinds of frame that have not begun yet. None once the level's first frame is over.
    first_frame: Option<Vec<Frame>>,
}

/// What the worlds hand to the level's next instance.
#[derive(Default)]
pub struct RetainedWorlds {
    spawn_recipes: SpawnRecipes,
    pub globals: Option<World>,
}

impl State {
    /// Nodes that are added after a checkpoint or a respawn are spawns, even in the first frame.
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

    /// All that is tracked outside the level, and in a game of rooms of the players too.
    fn live_globals(&mut self, scope: Scope) -> Snapshot {
        let mut globals = self.capture_globals(Moment::LevelStart);
        if scope == Scope::Game {
            globals.combine(&self.level.capture_players());
        }
        globals
    }

    fn capture(&mut self) -> Capture {
        let layers = |world: &mut World| {
            let [checkpoint, until_rest] =
                [Moment::Checkpoint, Moment::Rest].map(|moment| Arc::new(world.capture(moment)));
            Layers {
                checkpoint: Some(checkpoint),
                until_rest: Some(until_rest).filter(|layer| !layer.is_empty()),
            }
        };
        Capture {
            room: layers(&mut self.level),
            globals: self.globals.as_mut().map(layers).unwrap_or_default(),
        }
    }

    fn write_globals(&mut self, mut values: Snapshot) {
        if let Some(globals) = &self.globals {
            globals.write_values(&values);
        }
        self.level.write_values(&values.take_players());
    }
}

/// The globals as they stand, as what the replay of a completed level begins with.
pub fn capture_for_replay(globals: &mut World) -> Capture {
    let checkpoint = Some(Arc::new(globals.capture(Moment::LevelStart)));
    Capture { globals: Layers { checkpoint, until_rest: None }, ..Capture::default() }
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
            is_loading: true,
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
                for (id, node) in players {
                    world.set_player(*id, node);
                }
                world.open();
            }
        });
    }

    fn scope(&self) -> Scope {
        self.run.read(|run| run.progress().worlds().scope())
    }

    /// The level has set itself up, and its players start at `starts`.
    pub(super) fn finish_opening(&self, starts: Vec<Point>) {
        self.with(|state| {
            state.level.set_phase(LoadPhase::EarlyPlay);
            if let Some(globals) = &mut state.globals {
                globals.set_phase(LoadPhase::Playing);
                globals.take_has_new_nodes();
            }
        });
        let shown = self.with(|state| {
            let shows_globals = state.globals.as_ref().is_some_and(World::follows_checkpoint);
            shows_globals.then(|| state.level.shown_values())
        });
        if let Some(shown) = shown.flatten().filter(|shown| !shown.is_empty()) {
            self.run.change(|run| run.note_shown_values(shown));
        }
        self.list_globals(starts);
    }

    /// Sets the globals that are listed for the first time to what the game in play has for them.
    pub(super) fn list_globals(&self, starts: Vec<Point>) {
        let scope = self.scope();
        let globals = self.with(|state| {
            let live = state.live_globals(scope);
            let instance_of = |id: &_| {
                let outside = state.globals.as_ref().and_then(|world| world.instance_of(id));
                outside.or_else(|| state.level.instance_of(id)).map_or(0, coins::token)
            };
            let changes = self.run.with_game(|game, id| game.list_globals(id, &live, instance_of));
            if changes.is_empty() {
                return live;
            }
            state.write_globals(changes);
            state.live_globals(scope)
        });
        self.run.with_game(|game, id| game.opened(id, globals.unwrap_or_default(), starts));
    }

    pub(super) fn live_globals(&self) -> Snapshot {
        self.with(|state| state.live_globals(self.scope())).unwrap_or_default()
    }

    pub(super) fn write_globals(&self, values: Snapshot) {
        self.with(|state| state.write_globals(values));
    }

    pub(super) fn end_slow_motion(&self) {
        self.with(|state| state.level.end_slow_motion());
    }

    pub(super) fn has_hooks(&self) -> bool {
        self.with(|state| state.level.has_hooks()) == Some(true)
    }

    pub(super) fn mark_played(&self) {
        self.with(|state| (state.history, state.is_loading) = (History::Played, false));
    }

    pub(super) fn expect_load(&self) {
        self.with(|state| state.is_loading = true);
    }

    /// Gives the run the values that are never set back, as they stand.
    pub(super) fn remember(&self) {
        let capture = |state: &mut State| {
            (!state.is_loading)
                .then(|| (state.level.capture(Moment::Never), state.capture_globals(Moment::Never)))
        };
        if let Some((level, globals)) = self.with(capture).flatten() {
            self.run.with_game(|game, id| game.remember(id, level, globals));
        }
    }

    pub(super) fn close(&self) -> RetainedWorlds {
        let close = |state: &mut State| {
            for world in state.both() {
                world.close();
            }
            state.globals_start = None;
            let spawn_recipes = state.level.spawn_recipes();
            RetainedWorlds { spawn_recipes, globals: state.globals.take() }
        };
        self.with(close).unwrap_or_default()
    }

    /// Catches up with the nodes that have entered and left the tree.
    pub(super) fn sync(&self) {
        let has_snapshot = self
            .run
            .read(|run| run.progress().worlds().room().is_some_and(|room| !room.world.is_empty()));
        let has_new_globals = self.with(|state| {
            for world in state.both() {
                world.sync();
            }
            if !has_snapshot {
                state.level.clear_pending();
            }
            state.level.restore_pending();
            state.globals.as_mut().is_some_and(World::take_has_new_nodes)
        });
        if has_new_globals == Some(true) {
            self.list_globals(Vec::new());
        }
    }

    /// The nodes that had begun to die at the checkpoint, and that the game has now freed.
    pub(super) fn take_dead(&self) -> Vec<Suspect> {
        self.with(|state| state.level.take_dead()).unwrap_or_default()
    }

    /// The others of them that it would free if the level went on.
    pub(super) fn about_to_be_freed(&self) -> Vec<Suspect> {
        self.with(|state| state.level.about_to_be_freed()).unwrap_or_default()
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
            if phase == LoadPhase::Playing {
                state.first_frame = None;
            }
            state.level.set_phase(phase);
            Some(())
        };
        self.with(count_off).flatten().is_some()
    }

    /// The kind that a touch of this tracked coin collects.
    pub(super) fn coin_kind(&self, coin: InstanceId) -> Option<Id> {
        self.with(|state| state.both().find_map(|world| world.pickup_kind(coin)))?
    }

    /// Commits, and returns the path of a spawn that no save can make.
    pub(super) fn commit(&self) -> Option<String> {
        let is_finished = self.run.read(|run| run.is_finished());
        let (capture, unsavable) = self.with(|state| {
            if is_finished {
                return (state.globals.as_mut().map(capture_for_replay).unwrap_or_default(), None);
            }
            state.note_play();
            let capture = state.capture();
            let unsavable =
                capture.room.checkpoint.as_ref().and_then(|room| state.level.unsavable(room));
            (capture, unsavable)
        })?;
        self.run.change(|run| run.captured(capture));
        unsavable
    }

    /// The level as it is left.
    pub(super) fn capture(&self) -> Option<Capture> {
        self.with(|state| {
            let mut capture = state.capture();
            for dying in state.level.about_to_be_freed() {
                let layers = [&mut capture.room.checkpoint, &mut capture.room.until_rest];
                for layer in layers.into_iter().flatten() {
                    if layer.nodes.iter().any(|node| node.id == dying.id) {
                        Arc::make_mut(layer).mark_gone(std::slice::from_ref(&dying.id));
                    }
                }
            }
            // By the time of a return the globals have changed, and the HUD shows them by itself.
            let has_globals =
                capture.globals.checkpoint.as_ref().is_some_and(|globals| !globals.is_empty());
            if let Some(room) = capture
                .room
                .checkpoint
                .as_mut()
                .filter(|_| has_globals || self.scope() == Scope::Game)
            {
                state.level.remove_shown_values(Arc::make_mut(room));
            }
            capture
        })
    }

    /// Returns the level to what the run wants of it, and unless the players stay as they are, the
    /// globals too.
    pub(super) fn restore(&self, extent: Extent) {
        self.remember();
        let ([level, globals, start], scope) = (self.snapshots(), self.scope());
        self.with(|state| {
            let is_known =
                |start: &Arc<_>| state.globals_start.iter().any(|known| Arc::ptr_eq(known, start));
            if let Some((start, world)) =
                start.filter(|start| !is_known(start)).zip(state.globals.as_mut())
            {
                world.set_start(&start);
                if scope == Scope::Game {
                    state.level.set_start(&Snapshot::clone(&start).take_players());
                }
                state.globals_start = Some(start);
            }
            state.note_play();
            state.level.restore(level.as_deref(), extent, state.history);
            if let Some(world) = state.globals.as_mut().filter(|_| extent != Extent::WithoutPlayers)
            {
                world.restore(globals.as_deref(), extent, History::Played);
                world.clear_pending();
            }
            state.is_loading = false;
        });
    }

    /// What the run's snapshots hold and the level could not be given.
    pub(super) fn audit(&self) -> Audit {
        let ([level, globals, _], mut audit) = (self.snapshots(), Audit::default());
        let scope = self.scope();
        self.with(|state| {
            // In a game of rooms, the globals hold what other rooms list too.
            for (world, snapshot) in
                state.both().zip([level, globals.filter(|_| scope == Scope::Level)])
            {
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
            let worlds = run.progress().worlds();
            [worlds.wanted(), worlds.wanted_globals(), worlds.globals_on_entry().cloned()]
        })
    }
}
