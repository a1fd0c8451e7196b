//! Between a level's run and its tracked nodes: what is captured for the rules, and what they want set.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use checkpoints_core::jobs::{Outcome, Side};
use checkpoints_core::world::{Extent, History, Layers, Moment, NodeId, Snapshot, is_file_key};
use checkpoints_core::{Capture, Effect, GlobalChanges, Id, LevelStart, PlayerId, Point, Scope};
use godot::prelude::*;

use super::first_frame::{FirstFrame, Frame};
use super::player_guard::PlayerGuard;
use super::retained::RetainedWorlds;
use super::{RunHandle, placed_pickups, token};
use crate::engine::{same, tree};
use crate::tracking::jobs::first_frame_changes;
use crate::tracking::{Audit, CapturePurpose, Goal, LoadPhase, Pass, Paths, TrackedWorlds, World};

/// A level's tracked nodes, and the globals around it.
///
/// A capture or a restore calls into the game, which may call back. Such a call finds the worlds
/// busy: a question gets no answer, and a change is made as soon as they are free.
pub struct Worlds {
    run: RunHandle,
    state: RefCell<State>,
    queued: RefCell<VecDeque<Change>>,
    player_guard: PlayerGuard,
}

/// A change that waits for the worlds to be free.
type Change = Box<dyn FnOnce(&mut State)>;

struct State {
    tracked: TrackedWorlds,
    /// The snapshot that the globals have as the level's start.
    globals_start: Option<Arc<Snapshot>>,
    history: History,
    /// Progress is about to be applied, so the nodes have nothing to be remembered yet.
    is_loading: bool,
    first_frame: FirstFrame,
}

impl State {
    /// Nodes that are added after a checkpoint or a respawn are spawns, even in the first frame.
    fn note_play(&mut self) {
        if self.history == History::Played {
            self.tracked.level.set_phase(LoadPhase::EarlyPlay);
        }
    }

    /// A number that tells the node which has `id` now from others that have had it. 0 if none has it.
    fn instance_of(&self, id: &NodeId) -> u64 {
        if let Some(globals) = &self.tracked.globals
            && let Some(instance) = globals.instance_of(id)
        {
            return token(instance);
        }
        self.tracked.level.instance_of(id).map_or(0, token)
    }

    fn set_globals_start(&mut self, start: Arc<Snapshot>, scope: Scope) {
        let Some(globals) = &mut self.tracked.globals else { return };
        if self.globals_start.as_ref().is_some_and(|known| Arc::ptr_eq(known, &start)) {
            return;
        }
        globals.set_start(&start);
        // In a game of rooms, the players' values are kept among the globals.
        if scope == Scope::Game {
            self.tracked.level.set_start(&Snapshot::clone(&start).take_players());
        }
        self.globals_start = Some(start);
    }

    fn close(&mut self) -> RetainedWorlds {
        for world in self.tracked.both() {
            world.close();
        }
        self.globals_start = None;
        RetainedWorlds {
            spawn_recipes: self.tracked.level.spawn_recipes(),
            embedded_at_start: self.tracked.embedded_at_start(),
            globals: self.tracked.globals.take(),
        }
    }
}

/// A capture of `globals` alone, as what the replay of a completed level begins with.
pub fn capture_for_replay(globals: Snapshot) -> Capture {
    let globals = Layers { checkpoint: Some(Arc::new(globals)), until_rest: None };
    Capture { globals, ..Capture::default() }
}

impl Worlds {
    pub(super) fn new(root: &Gd<Node>, run: RunHandle, paths: Rc<Paths>) -> Self {
        let own_root = root.clone();
        let services = run.services.clone();
        let discovery = services.discovery.clone();
        let objects = services.objects.clone();

        // Levels may be nested, and a node belongs to the innermost.
        let level = World::new(discovery, objects, paths, move |node| {
            services.levels.containing(node).is_some_and(|level| same(&level.root, &own_root))
        });

        let state = State {
            tracked: TrackedWorlds::new(level),
            globals_start: None,
            history: History::Fresh,
            is_loading: true,
            first_frame: FirstFrame::default(),
        };
        Self {
            run,
            state: RefCell::new(state),
            queued: RefCell::default(),
            player_guard: PlayerGuard::default(),
        }
    }

    /// Whether this call comes from the game's code in the middle of a capture or a restore.
    pub(super) fn is_busy(&self) -> bool {
        self.state.try_borrow_mut().is_err()
    }

    /// Whether the game's setters are being called with recorded values.
    pub(super) fn is_setting_values(&self) -> bool {
        self.player_guard.is_setting_values()
    }

    /// Runs `work`, unless the worlds are busy.
    fn with<R>(&self, work: impl FnOnce(&mut State) -> R) -> Option<R> {
        let mut state = self.state.try_borrow_mut().ok()?;
        let result = work(&mut state);

        // The game's code may have asked for changes meanwhile, and each may ask for more.
        loop {
            let Some(change) = self.queued.borrow_mut().pop_front() else { return Some(result) };
            change(&mut state);
        }
    }

    /// Makes a change now, or as soon as the worlds are free.
    fn change(&self, change: impl FnOnce(&mut State) + 'static) {
        self.queued.borrow_mut().push_back(Box::new(change));
        self.with(|_| {});
    }

    /// Runs `work` on the tracked nodes, unless the worlds are busy.
    pub(super) fn with_tracked<R>(&self, work: impl FnOnce(&mut TrackedWorlds) -> R) -> Option<R> {
        self.with(|state| work(&mut state.tracked))
    }

    /// Runs `work`, which sets recorded values on the tracked nodes, unless the worlds are busy.
    pub(super) fn set_tracked(&self, work: impl FnOnce(&mut TrackedWorlds)) {
        self.setting_values(|state| work(&mut state.tracked));
    }

    /// Makes a change to each world: now, or as soon as they are free.
    pub(super) fn change_each(&self, change: impl FnMut(&mut World) + 'static) {
        self.change(|state| state.tracked.both().for_each(change));
    }

    /// Runs `work`, which sets recorded values, unless the worlds are busy. The players stay where they are.
    fn setting_values<R>(&self, work: impl FnOnce(&mut State) -> R) -> Option<R> {
        self.with(|state| self.player_guard.run(|| work(state)))
    }

    /// Says which node is a player.
    pub(super) fn set_player(&self, id: PlayerId, node: Gd<Node2D>) {
        self.player_guard.add(&node);
        self.change_each(move |world| {
            if node.is_instance_valid() {
                world.set_player(id, &node);
            }
        });
    }

    /// An empty world for all that is in no level.
    fn new_globals(&self) -> Option<World> {
        let services = self.run.services.clone();
        let discovery = services.discovery.clone();
        let objects = services.objects.clone();
        let paths = Paths::plain(tree::root()?);
        Some(World::new(discovery, objects, paths, move |node| !services.levels.is_in_any(node)))
    }

    /// Gives the globals their values before the level's `_ready`. `globals` is the world of the run
    /// that waits for this level, if there is one. It is returned as it came.
    pub(super) fn set_globals_ahead(
        &self,
        start: &LevelStart,
        globals: &mut Option<World>,
        players: &[(PlayerId, Gd<Node2D>)],
    ) {
        for (_, node) in players {
            self.player_guard.add(node);
        }

        let is_lent = globals.is_some();
        self.setting_values(|state| {
            state.tracked.globals = globals.take().or_else(|| self.new_globals());
            if let Some(world) = &mut state.tracked.globals {
                for (id, node) in players {
                    world.set_player(*id, node);
                }
            }
            state.tracked.open_ready_globals();
            if let Some(saved) = &start.saved_globals {
                self.load_files(saved);
            }

            let live = state.tracked.live_globals(Scope::Level);
            let changes = self.run.with_game(|game, _| {
                game.list_globals_ahead(start, &live, |id| state.instance_of(id))
            });
            state.tracked.write_globals(&changes, Pass::First);
            self.run.with_game(|game, _| game.set_globals_ahead(&changes));

            if let Some(world) = &mut state.tracked.globals {
                world.close();
            }
            // The level may yet attach to another run, so the waiting one gets its world back.
            if is_lent {
                *globals = state.tracked.globals.take();
            }
        });
    }

    /// A resource file has the values of the save, even if it is only loaded later.
    fn load_files(&self, saved: &Snapshot) {
        for key in saved.objects.files() {
            self.run.services.objects.load_file(key);
        }
    }

    /// Takes in every tracked node, and notes how it stands as the level's start.
    pub(super) fn open(&self, retained: RetainedWorlds, players: &[(PlayerId, Gd<Node2D>)]) {
        self.with(|state| {
            let tracked = &mut state.tracked;
            tracked.level.inherit(retained.spawn_recipes);
            tracked.inherit_start(&retained.embedded_at_start);
            let opened_ahead = tracked.globals.take();
            tracked.globals = retained.globals.or(opened_ahead).or_else(|| self.new_globals());
            for (id, node) in players {
                self.player_guard.add(node);
                for world in tracked.both() {
                    world.set_player(*id, node);
                }
            }
            tracked.release_level_from_globals();
            tracked.open();
        });
    }

    fn scope(&self) -> Scope {
        self.run.read(|run| run.progress().worlds().scope())
    }

    /// The level has set itself up, and its players start at `starts`.
    pub(super) fn finish_opening(&self, starts: Vec<Point>) {
        let shown = self.with(|state| {
            state.tracked.sync();
            state.tracked.level.set_phase(LoadPhase::EarlyPlay);
            let globals = state.tracked.globals.as_mut()?;
            globals.set_phase(LoadPhase::Playing);
            // All are listed below, and the next `sync` need not list them again.
            globals.take_has_new_nodes();
            if globals.follows_checkpoint() {
                Some(state.tracked.level.shown_values())
            } else {
                None
            }
        });
        if let Some(shown) = shown.flatten()
            && !shown.is_empty()
        {
            self.run.change(|run| run.note_shown_values(shown));
        }
        self.list_globals(starts);
    }

    /// Sets the globals that are listed for the first time to what the game in play has for them.
    pub(super) fn list_globals(&self, starts: Vec<Point>) {
        let scope = self.scope();
        let globals = self.setting_values(|state| {
            self.load_files(&self.run.with_game(|game, id| game.saved_globals(id)));
            let live = state.tracked.live_globals(scope);
            let changes = self
                .run
                .with_game(|game, id| game.list_globals(id, &live, |id| state.instance_of(id)));
            if changes.is_empty() {
                return live;
            }
            state.tracked.write_globals(&changes, Pass::Only);
            // What was read above is out of date now.
            state.tracked.live_globals(scope)
        });
        self.run.with_game(|game, id| game.opened(id, globals.unwrap_or_default(), starts));
    }

    /// The globals as they stand. Empty while the worlds are busy.
    pub(super) fn live_globals(&self) -> Snapshot {
        self.with(|state| state.tracked.live_globals(self.scope())).unwrap_or_default()
    }

    /// Sets globals, players and objects to `values`.
    pub(super) fn write_globals(&self, values: Snapshot) {
        let changes = GlobalChanges::to(values);
        if self.is_busy() {
            self.change(move |state| state.tracked.write_globals(&changes, Pass::First));
        } else {
            self.setting_values(|state| state.tracked.write_globals(&changes, Pass::First));
        }
    }

    /// Whether a capture of the level calls the game's save hooks.
    pub(super) fn has_hooks(&self) -> bool {
        self.with(|state| state.tracked.level.has_hooks()) == Some(true)
    }

    /// Whether any of the level's values return to its start, wherever the checkpoint is.
    pub(super) fn has_start_values(&self) -> bool {
        self.with(|state| state.tracked.level.has_start_values()) == Some(true)
    }

    /// Notes that the level stands as its progress has it, and that play begins.
    pub(super) fn mark_played(&self) {
        self.change(|state| {
            state.history = History::Played;
            state.is_loading = false;
        });
    }

    /// Notes that progress is about to be applied to the nodes.
    pub(super) fn expect_load(&self) {
        self.change(|state| {
            state.is_loading = true;
            state.tracked.level.forget_hud_items();
        });
    }

    /// Gives the run the values that are never set back, as they stand.
    pub(super) fn remember(&self) {
        self.with(|state| {
            if !state.is_loading {
                let of_game = self.run.read(|run| run.progress().worlds().permanent_objects());
                let capture = state.tracked.capture_permanent(of_game);
                self.run.with_game(|game, id| game.remember(id, capture));
            }
        });
    }

    /// Stops tracking, and returns what the level's next instance takes over.
    pub(super) fn close(&self) -> RetainedWorlds {
        let retained = self.with(State::close);
        if retained.is_none() {
            // The game has closed the level in the middle of a capture or a restore.
            self.change(|state| drop(state.close()));
        }
        self.run.services.objects.level_closed();
        retained.unwrap_or_default()
    }

    /// Catches up with the nodes that have entered and left the tree.
    pub(super) fn sync(&self) {
        let has_snapshot = self
            .run
            .read(|run| run.progress().worlds().room().is_some_and(|room| !room.world.is_empty()));
        let has_new_globals = self.with(|state| {
            state.tracked.sync();
            // The level is still adding its own pickups. Those that were taken are freed below.
            if !state.first_frame.is_over() && state.tracked.level.has_new_nodes() {
                placed_pickups::note(&self.run, &state.tracked.level);
            }
            if !has_snapshot {
                state.tracked.level.clear_pending();
            }
            state.tracked.restore_pending(|| {
                self.run.with_game(|game, id| game.wanted_objects(id, Extent::Listed))
            });
            state.tracked.globals.as_mut().is_some_and(World::take_has_new_nodes)
        });
        if has_new_globals == Some(true) {
            self.list_globals(Vec::new());
        }
    }

    /// Notes that `frame` begins. Returns false if the level's first frame was over before that.
    pub(super) fn begin_frame(&self, frame: Frame) -> bool {
        let is_counted = self.with(|state| {
            if state.first_frame.is_over() {
                return false;
            }
            let old_phase = state.tracked.level.phase();
            let new_phase = state.first_frame.begin(frame);
            state.tracked.level.set_phase(new_phase);

            if old_phase == LoadPhase::FirstFrame && new_phase != LoadPhase::FirstFrame {
                let changes = first_frame_changes(&state.tracked);
                self.run.with_jobs(|jobs| jobs.add_to_start(changes));
            }
            true
        });
        is_counted == Some(true)
    }

    /// The kind that a touch of this tracked coin collects.
    pub(super) fn coin_kind(&self, coin: InstanceId) -> Option<Id> {
        self.with(|state| state.tracked.both().find_map(|world| world.pickup_kind(coin)))?
    }

    /// Whether this tracked node is never set back.
    pub(super) fn is_kept(&self, node: InstanceId) -> bool {
        self.with(|state| state.tracked.both().any(|world| world.is_kept(node))) == Some(true)
    }

    /// Makes the tracked rays and shape casts look again. They would keep their last hit for a tick.
    pub(super) fn refresh_casts(&self) {
        self.with(|state| {
            for world in state.tracked.both() {
                world.refresh_casts();
            }
        });
    }

    /// Captures both worlds, and tells the game of the objects that were read.
    fn capture(&self, state: &mut State, purpose: CapturePurpose) -> Capture {
        let of_game = self.run.read(|run| run.progress().worlds().game_objects());
        let capture = state.tracked.capture(of_game, purpose);

        let objects = &capture.objects;
        self.run.with_game(|game, _| {
            // A resource file that is met for the first time gives the game its first values.
            let new_files =
                objects.keys().filter(|key| is_file_key(key) && !game.has_first_values(key));
            let first_values = objects.reachable_from(new_files.cloned());
            game.note_objects(objects, first_values);
        });
        capture
    }

    /// Gives the run a capture as its checkpoint. If that `is_saved`, this warns of what a save cannot
    /// hold, and returns the path of a spawn that no save can make again.
    pub(super) fn commit(&self, is_saved: bool) -> Option<String> {
        self.run.services.waits.find_all();
        let is_finished = self.run.read(|run| run.is_finished());
        if is_finished && let Some(gone) = self.gone_pickups() {
            self.run.change(|run| run.record_taken(&gone));
        }

        let mut unsavable = None;
        let capture = self.with(|state| {
            if is_finished {
                // A replay starts the level afresh, so only the globals are kept.
                return capture_for_replay(state.tracked.live_globals(Scope::Level));
            }
            state.note_play();
            let capture = self.capture(state, CapturePurpose::Restore);
            if is_saved && let Some(room) = &capture.room.checkpoint {
                state.tracked.warn_of_unsaved(&capture);
                unsavable = state.tracked.level.unsavable(room);
            }
            capture
        })?;
        if self.run.change(|run| run.captured(capture)) {
            self.run.with_jobs(|jobs| jobs.note_commit());
        }
        self.run.services.objects.drop_unused();
        unsavable
    }

    /// The level as it stands, for a manual save. None while it is being captured or restored.
    pub(super) fn capture_copy(&self) -> Option<Capture> {
        self.run.services.waits.find_all();
        self.with(|state| {
            let capture = self.capture(state, CapturePurpose::Copy);
            state.tracked.warn_of_unsaved(&capture);
            capture
        })
    }

    /// Lets the rules decide which objects a rest sets back, by what holds them now.
    pub(super) fn begin_rest(&self) {
        if !self.run.services.objects.keys.is_empty()
            && let Some(capture) = self.with(|state| self.capture(state, CapturePurpose::Restore))
        {
            self.run.change(|run| run.rest_from(capture));
        }
    }

    /// The level as it is left, with what is known of its `unfinished` work.
    pub(super) fn capture_leaving(&self, unfinished: &Outcome) -> Option<Capture> {
        // With no door, this may be the game's own reload, which is its way of dying.
        let may_be_death = self.run.read(|run| run.death_keeps_world() && run.door().is_none());
        self.with(|state| {
            let mut capture = self.capture(state, CapturePurpose::Restore);
            self.prepare_for_next_instance(state, &mut capture, unfinished);
            if may_be_death {
                state.tracked.remove_player_bodies(&mut capture);
            }
            capture
        })
    }

    /// Commits the level as it stands, for a death that does not roll back.
    pub(super) fn keep(&self, unfinished: &Outcome) {
        self.run.services.waits.find_all();
        let stays = self.run.read(|run| !run.is_reloading() && !run.is_lost());
        let capture = self.with(|state| {
            state.note_play();
            let mut capture = self.capture(state, CapturePurpose::Restore);
            // While the players are down, only a reload or a load can come to this capture. A respawn in
            // place takes another.
            if !stays {
                self.prepare_for_next_instance(state, &mut capture, unfinished);
            }
            state.tracked.remove_player_bodies(&mut capture);
            capture
        });
        if let Some(capture) = capture {
            self.run.change(|run| run.kept_world(capture));
            self.run.with_jobs(|jobs| jobs.note_kept_world());
        }
    }

    /// Commits the level as it stands, before a hold. See [`checkpoints_core::Run::commit_before_hold`].
    pub(super) fn commit_before_hold(&self) -> Vec<Effect> {
        self.run.services.waits.find_all();
        let capture = self.with(|state| {
            // The nodes of a level that is still loading are not yet as its progress has them.
            if state.is_loading {
                return None;
            }
            state.note_play();
            Some(self.capture(state, CapturePurpose::Restore))
        });
        let Some(capture) = capture else { return Vec::new() };

        let is_captured = capture.is_some();
        let effects = self.run.change(|run| run.commit_before_hold(capture));
        if is_captured {
            self.run.with_jobs(|jobs| jobs.note_kept_world());
        }
        self.run.with_game(|game, id| game.note_changed_commit(id));
        effects
    }

    /// Makes `capture` fit for another instance of the level, in which the `unfinished` work does not go on.
    fn prepare_for_next_instance(
        &self,
        state: &State,
        capture: &mut Capture,
        unfinished: &Outcome,
    ) {
        unfinished.apply_to_nodes(&mut capture.room, &mut capture.globals, Scope::Level);

        // By the time of a return the globals have changed, and the HUD shows them by itself.
        let has_globals =
            capture.globals.checkpoint.as_ref().is_some_and(|globals| !globals.is_empty());
        if (has_globals || self.scope() == Scope::Game)
            && let Some(room) = &mut capture.room.checkpoint
        {
            state.tracked.level.remove_shown_values(Arc::make_mut(room));
        }
    }

    /// Tells the run which pickups the level comes with. It must not have been restored yet.
    pub(super) fn note_pickups(&self) {
        self.with(|state| placed_pickups::note(&self.run, &state.tracked.level));
    }

    /// Those of the level's own pickups that are gone now. None while the worlds are busy.
    pub(super) fn gone_pickups(&self) -> Option<Vec<NodeId>> {
        self.with(|state| placed_pickups::gone(&self.run, &state.tracked.level))?
    }

    /// Whether the tracked node `id` is gone now. None if the level tracks no such node.
    pub(super) fn is_gone(&self, id: &NodeId) -> Option<bool> {
        self.with(|state| state.tracked.level.is_gone(id))?
    }

    /// Whether the nodes have been given the run's progress, and can be asked.
    pub(super) fn is_restored(&self) -> bool {
        self.with(|state| !state.is_loading) == Some(true)
    }

    /// Returns the level to what the run wants of it, and unless the players stay as they are, the
    /// globals too.
    pub(super) fn restore(&self, extent: Extent) {
        self.remember();
        let mut level = self.run.read(|run| run.progress().worlds().wanted()).unwrap_or_default();
        let mut globals =
            self.run.read(|run| run.progress().worlds().wanted_globals()).unwrap_or_default();
        let start = self.run.read(|run| run.progress().worlds().globals_on_entry().cloned());
        let mut objects = self.run.with_game(|game, id| game.wanted_objects(id, extent));
        let done_at_start = if extent == Extent::Whole {
            self.run.with_jobs(|jobs| jobs.done_at_start().cloned())
        } else {
            None
        };

        self.setting_values(|state| {
            if let Some(start) = start {
                state.set_globals_start(start, self.scope());
            }
            state.note_play();
            if let Some(done) = &done_at_start {
                apply_to_checkpoint(done, Side::Room, &mut level);
                apply_to_checkpoint(done, Side::Globals, &mut globals);
                state.tracked.change_objects(&mut objects, done);
            }

            let globals = if extent == Extent::WithoutPlayers { None } else { Some(&*globals) };
            state.tracked.restore(Goal {
                level: &level,
                globals,
                objects,
                extent,
                history: state.history,
            });
            if extent == Extent::Whole {
                state.tracked.restore_hud_items(|| {
                    self.run.with_game(|game, id| game.wanted_objects(id, Extent::Listed))
                });
            }
            state.is_loading = false;
        });
    }

    /// Gives the room what an older save has of it among the globals.
    pub(super) fn take_room_from_globals(&self) {
        if let Some(Some(root)) = self.with(|state| state.tracked.root_among_globals()) {
            self.run.with_game(|game, id| game.take_room_from_globals(id, &root));
        }
    }

    /// What the run's snapshots hold and the level could not be given.
    pub(super) fn audit(&self) -> Audit {
        let level = self.run.read(|run| run.progress().worlds().wanted()).unwrap_or_default();
        let globals =
            self.run.read(|run| run.progress().worlds().wanted_globals()).unwrap_or_default();
        let mut audit = Audit::default();
        self.with(|state| {
            state.tracked.level.audit(&level, &mut audit);
            let untracked_in_level = audit.untracked.len();
            if let Some(world) = &state.tracked.globals {
                world.audit(&globals, &mut audit);
            }
            // In a game of rooms the globals hold what other rooms list too.
            if self.scope() == Scope::Game {
                audit.untracked.truncate(untracked_in_level);
            }
            for snapshot in [&level, &globals] {
                audit.add_objects(&self.run.services.objects, &snapshot.objects);
            }
        });
        audit
    }
}

/// Adds to `snapshot`, which is of the world on `side`, what jobs have `done` to the values that return
/// to the checkpoint.
fn apply_to_checkpoint(done: &Outcome, side: Side, snapshot: &mut Arc<Snapshot>) {
    done.apply_to_snapshot(Arc::make_mut(snapshot), &|changed_side, moment, _| {
        changed_side == side && moment == Moment::Checkpoint
    });
}
