//! A level's way into and out of the tree. `docs/architecture.md` explains the order.

use std::cell::{Cell, RefCell};

use checkpoints_core::{Effect, Entrance, LevelKey, LevelStart, Opening, Scope};
use godot::prelude::*;

use super::ahead::MovesAhead;
use super::checkpoints::Checkpoints;
use super::phase::Step;
use super::players::Players;
use super::retained::{self, ReplacementWatcher, Retained};
use super::sentinel::Sentinel;
use super::worlds::capture_for_replay;
use super::{DebugStart, Level, RunHandle, ahead, effects, shown_counts};
use crate::engine::{Held, Subscription, defer, same, tree};
use crate::player::Context;
use crate::rebuild::RootOverrides;
use crate::tracking::read_closed_globals;

/// What a level keeps between the steps of its start and its end.
#[derive(Default)]
pub struct Lifecycle {
    has_set_up_ahead: Cell<bool>,
    moves_ahead: MovesAhead,
    /// How the level starts. It is decided early, so that `_ready` gets true answers, and shown later.
    opening: RefCell<Opening>,
    /// What its progress was last looked up under.
    attached: RefCell<Option<LevelKey>>,

    sentinels: RefCell<Vec<Sentinel>>,
    /// Another level has begun beside it, as when a game adds the next before it frees the last.
    has_successor: Cell<bool>,
    watcher: Cell<Option<ReplacementWatcher>>,
    pub root_overrides: Cell<Option<RootOverrides>>,
    subscriptions: RefCell<Vec<Subscription>>,
}

impl Lifecycle {
    /// Keeps a connection for as long as the level exists.
    fn keep(&self, subscription: Subscription) {
        self.subscriptions.borrow_mut().push(subscription);
    }

    pub(super) fn open_with(&self, opening: Opening) {
        self.opening.replace(opening);
    }

    /// The root is in the tree: for the first time, or again with its nodes as they were.
    pub fn enter(&self, level: &Level) {
        self.watch_root(level);
        let main_scene =
            main_scene(&level.root).map(|scene| scene.get_scene_file_path().to_string());
        level.identity.main_scene.replace(main_scene.unwrap_or_default().into());
        self.watcher.set(ReplacementWatcher::new(&level.root));
        self.note_root_overrides(level);

        // A room that returns looks its progress up again, since the game has gone on without it.
        self.attached.borrow_mut().take_if(|key| key.scope == Scope::Game);
        let Some(key) = self.attached.borrow().clone() else {
            level.phase.set(Step::Entering);
            return;
        };

        // Any other level that returns goes on with the run that it had.
        level.phase.set(Step::Opening);
        level.run.with_game(|game, id| game.begin(id, &key));
        defer(level.callback(|level| {
            if level.phase.is_opening() {
                open_worlds(level, take_retained(&level.run));
                level.lifecycle.finish_opening(level);
            }
        }));
    }

    /// Has the level closed when its root leaves the tree. A level that returns is connected already.
    fn watch_root(&self, level: &Level) {
        if !self.subscriptions.borrow().is_empty() {
            return;
        }
        let close = level.callback(|level| level.lifecycle.close(level));
        let note_left = level.callback(|level| level.phase.set(Step::Left));
        self.keep(Subscription::new(&level.root, "tree_exiting", move |_| close()));
        self.keep(Subscription::new(&level.root, "tree_exited", move |_| note_left()));
    }

    fn note_root_overrides(&self, level: &Level) {
        let noted = level.run.services.discovery.scenes().entering_roots.take(&level.root);
        self.root_overrides.set(self.root_overrides.take().or(noted));
    }

    /// Sets the globals, and has the players moved before the root's `_ready`.
    pub fn set_up_ahead(&self, level: &Level) {
        if !level.phase.is_entering()
            || level.root.is_node_ready()
            || self.has_set_up_ahead.replace(true)
        {
            return;
        }
        close_doomed(level);
        if level.run.services.discovery.has_trackers() {
            level.run.services.waits.start_level();
            level.run.services.waits.separate_ready_calls(&level.root);
        }
        level.refresh_settings();
        level.saver().update_slot();
        let own_reload = level.settings().own_reload;
        let start =
            ahead::set_globals(&level.run, &level.worlds, &level.players, &level.key(), own_reload);
        if start.door.is_some() || start.checkpoint.is_some() {
            self.move_players_before_ready(level, start);
        }
    }

    /// Has the players moved between the `_ready` of the root's last child and that of the root. So a
    /// player's own `_ready` still finds it where the scene has it.
    fn move_players_before_ready(&self, level: &Level, start: LevelStart) {
        let Some(last) = ahead::last_child(&level.root) else { return };
        let move_players = level.callback(move |level| {
            if !level.phase.is_entering() {
                return;
            }
            let checkpoints = level.checkpoints.all();
            if let Some(place) = ahead::start_place(&level.root, &level.run, &checkpoints, &start) {
                level.lifecycle.moves_ahead.move_players(&level.players, place);
            }
        });
        self.keep(Subscription::new(&last, "ready", move |_| move_players()));
    }

    /// Finds the level's progress. A script may set the slot or the level id in `_ready`, after
    /// something has asked, so this is done again whenever they have changed.
    pub(super) fn attach(&self, level: &Level) {
        if !level.phase.is_entering() {
            return;
        }

        let mut key = level.key();
        let old_key = self.attached.replace(Some(key.clone()));
        if old_key.as_ref() == Some(&key) {
            return;
        }

        // The level that this one replaces must close first, so that its run waits for this one.
        close_doomed(level);
        if !key.progress_id().is_empty()
            && !level.run.with_game(|game, _| game.awaits(&key))
            && let Some(last) = level.neighbours().predecessor(&key)
        {
            last.lifecycle.close(&last);
        }
        level.run.services.drop_unused();

        // A room that the players are on their way to joins their game, whatever its own settings say.
        let game_key = level.run.with_game(|game, _| game.game_on_its_way(&key).cloned());
        if let Some(game_key) = game_key
            && !game_key.shares_progress_with(&key)
        {
            level.identity.join_game(game_key);
            key = level.key();
            self.attached.replace(Some(key.clone()));
        }

        level.saver().update_slot();
        level.run.set_id(level.run.with_game(|game, id| game.attach(id, &key)));
        level.refresh();
        self.open_with(Opening::new(opening_effects(level, &key)));
        level.renew_checkpoint_ids();
    }

    /// Begins the level, if its root is ready: the first frame shows it as its progress has it.
    pub fn begin(&self, level: &Level) {
        let is_ready = level.root.in_tree().is_some_and(|root| root.is_node_ready());
        if !level.phase.is_entering() || !is_ready {
            return;
        }
        self.moves_ahead.undo();
        level.prepare();
        if level.identity.differs_from_its_game() {
            level.players.warn_once(
                "This room differs from the game's other rooms in Progress Scope, Persistence or \
                 Save Slot. Theirs hold; give every room's manager the same.",
            );
        }

        let key = level.key();
        let has_waited = level.run.with_game(|game, id| game.is_waiting(id));
        let door = level.run.with_game(|game, id| game.begin(id, &key));
        level.phase.set(Step::Opening);
        self.note_root_overrides(level);
        self.add_sentinel(level, &level.root);

        // The starts are noted before any player is moved.
        let retained = take_retained(&level.run);
        let is_reload = retained.place == key.place && self.opening.borrow().moves_players();
        level.players.note_starts(if is_reload { &retained.player_starts } else { &[] });
        if is_reload && let Some(place) = retained.door_start {
            level.players.start_at_door(place);
            level.arrival.entry.replace(retained.entry_door.clone());
        }
        open_worlds(level, retained);

        level.add_checkpoints();
        let presets = level.checkpoints.presets();
        level.run.change(|run| {
            if is_reload { run.preset_after_reload(presets) } else { run.preset(presets) }
        });
        if !has_waited {
            self.begin_new_run(level);
        }

        let entrance = match &door {
            Some(door) => Entrance::Door(level.arrival().begin(door)),
            None if is_reload => Entrance::Reload,
            None => Entrance::SceneChange,
        };
        level.run.change(|run| self.opening.borrow_mut().enter(run, entrance));
        if self.opening.borrow().moves_players() {
            for slot in level.players.slots() {
                level.players.begin_move(slot.id);
            }
        }

        // The rest waits for the level's scene tiles and deferred `add_child` calls.
        defer(level.callback(|level| {
            level.players.follow_entrances();
            level.lifecycle.finish_opening(level);
        }));
        level.queue.push_front(vec![Effect::Relight]);
        level.drain(Context::Callback);
    }

    /// Does what is due only in a level for which no run has waited.
    fn begin_new_run(&self, level: &Level) {
        if level.settings().debug
            && let Some(start) = debug_start(&level.root, &level.players)
            && let Some(opening) = debug_opening(start, &level.run, &level.checkpoints)
        {
            self.open_with(opening);
        }
        for other in level.neighbours().siblings() {
            if other.phase.is_running() {
                other.lifecycle.has_successor.set(true);
            }
        }
    }

    /// Has the level closed as `parent` begins to leave the tree, while its children are still in it.
    fn add_sentinel(&self, level: &Level, parent: &Gd<Node>) {
        let Some(parent) = parent.alive() else { return };
        let sentinel = Sentinel::new(&parent, level.callback(|level| level.lifecycle.close(level)));
        self.sentinels.borrow_mut().push(sentinel);
    }

    /// Makes the sentinels the newest children again, so that they leave first. A node that has left the
    /// tree can still be read, but its save hook may need the tree.
    pub(super) fn renew_sentinels(&self, level: &Level) {
        if self.sentinels.borrow().iter().all(Sentinel::is_newest) {
            return;
        }
        self.sentinels.take();
        self.add_sentinel(level, &level.root);
        if let Some(main_scene) = main_scene(&level.root) {
            self.add_sentinel(level, &main_scene);
        }
    }

    /// Applies the progress to a level that has set itself up, and lets it run.
    fn finish_opening(&self, level: &Level) {
        if !level.phase.is_opening() {
            return;
        }
        level.run.services.catch_up();
        level.prepare();
        level.phase.set(Step::Running);
        if let Some(main_scene) = main_scene(&level.root) {
            self.add_sentinel(level, &main_scene);
        }

        let mut starts = Vec::new();
        for slot in level.players.slots() {
            // A start's index is its player's id, so the list ends at the first gap.
            let Some(start) = slot.start.get() else { break };
            starts.push(start.to_array());
        }
        level.worlds.finish_opening(starts);
        level.saver().note_scene();

        // The effects below free the pickups that were taken.
        level.worlds.note_pickups();
        let mut effects = self.opening.take().into_effects();
        let counts = level.run.read(|run| run.progress().counts());
        for kind in shown_counts::take_outdated(&level.players.managers(), counts) {
            effects.push(Effect::PickupsChanged(kind));
        }
        level.queue.push_front(effects);
        level.drain(Context::Safe);
        level.worlds.mark_played();

        // An effect or a handler may have closed the level.
        if level.phase.is_running() && level.may_track() {
            level.work().open(level.worlds.has_start_values());
        }
        if let Some(observer) = level.observer()
            && level.phase.is_running()
        {
            observer.on_opened(level);
        }
    }

    /// Ends this instance of the level. Its run waits in case another one follows.
    pub fn close(&self, level: &Level) {
        if level.phase.is_running() {
            record_end(level);
        }

        // It may have been closed before, or just now by a handler.
        if level.phase.is_closed() {
            return;
        }
        level.phase.set(Step::Leaving);
        self.sentinels.take();
        // Nothing was offered since the last tick, so this hides every prompt.
        level.prompts.update();

        let key = level.key();
        let globals = level.worlds.live_globals();
        let services = &level.run.services;
        services.managers_changed.set(true);
        let in_callback = services.physics.in_callback();
        level.players.release(if in_callback { Context::Callback } else { Context::Safe });
        let counts = level.run.read(|run| run.progress().counts());
        shown_counts::note(&level.players.managers(), counts);
        self.retain(level, &key);

        level.refresh_settings();
        let own_reload = level.settings().own_reload;
        level.run.with_game(|game, id| {
            game.note_slot(id, key.slot);
            game.keep_record(id);
            game.leave(id, own_reload, globals);
        });
        if self.has_successor.take() && !level.run.read(|run| run.is_reloading()) {
            give_way_to_successor(level);
        }
    }

    /// Closes the worlds, and leaves with the run what the level's next instance needs.
    fn retain(&self, level: &Level, key: &LevelKey) {
        let retained = Retained {
            spawn_infos: level.checkpoints.spawn_infos.borrow().clone(),
            player_starts: level.players.starts(),
            door_start: level.players.door_start.get(),
            entry_door: level.arrival.entry.borrow().clone(),
            gone_pickups: level.worlds.gone_pickups().unwrap_or_default(),
            worlds: level.worlds.close(),
            watcher: self.watcher.take(),
            closed_at: retained::frame(),
            place: key.place.clone(),
        };
        // A level that never began has not taken what its last instance left, and that is kept.
        level.run.services.retained.borrow_mut().entry(level.run.id()).or_insert(retained);
    }

    /// Carries out what a game has ordered after the close. `reload_current_scene()` takes the level
    /// out of the tree at once, and a `complete_level()` on the next line would be lost.
    pub fn finish_late_command(&self, level: &Level) {
        if !level.phase.is_closed() {
            return;
        }
        if level.run.read(|run| run.is_finished()) && level.queue.take_capture() {
            let mut retained = take_retained(&level.run);
            level.run.change(|run| run.record_taken(&retained.gone_pickups));
            if let Some(world) = &mut retained.worlds.globals {
                let capture = capture_for_replay(read_closed_globals(world));
                level.run.change(|run| run.captured(capture));
            }
            level.run.services.retained.borrow_mut().insert(level.run.id(), retained);
        }
        level.run.with_game(|game, id| game.keep_record(id));
        level.saver().finish();
    }
}

/// Continues the run that has waited for `level`, or loads its save. Returns the effects that show that.
fn opening_effects(level: &Level, key: &LevelKey) -> Vec<Effect> {
    let settings = level.settings();
    let has_debug_start = debug_start(&level.root, &level.players).is_some() && settings.debug;
    let debug_scene =
        level.players.primary_manager().and_then(|manager| manager.alive()?.debug_scene());

    level.run.with_game(|game, id| {
        // Debug mode may start in another room than this.
        if !has_debug_start
            && let Some(scene) = debug_scene
            && let Some(change) = game.start_in(id, key, scene)
        {
            return vec![change];
        }
        if settings.auto_continue && !settings.debug {
            game.auto_continue();
        }

        if game.is_waiting(id) {
            game.reload(id, key, settings.own_reload)
        } else if has_debug_start {
            // No save is loaded. `Lifecycle::begin` takes the players to that start.
            Vec::new()
        } else {
            game.load(id, key)
        }
    })
}

/// The scene that the level under `root` stands in, unless it is that scene itself.
fn main_scene(root: &Gd<Node>) -> Option<Gd<Node>> {
    tree::top(root).filter(|top| !same(top, root))
}

/// Captures and saves a running level that is about to close.
fn record_end(level: &Level) {
    if let Some(observer) = level.observer() {
        observer.on_closing(level);
    }
    level.saver().capture_before_closing();
    let (settlement, unfinished) = level.work().close();
    level.announce(settlement);
    level.saver().record_leaving(&unfinished, |effect| effects::carry_out(level, effect));
    level.saver().save_level_time();
    level.saver().finish();
}

/// Ends the run of a closed level, because the next level has begun beside it already.
fn give_way_to_successor(level: &Level) {
    level.run.with_game(|game, id| game.level_replaced(id));
    if let Some(successor) = level.neighbours().siblings().pop()
        && successor.phase.has_begun()
    {
        let next = successor.key();
        level.run.with_game(|game, _| game.commit_last_left(&next));
        successor.enqueue(vec![Effect::Save]);
    }
}

/// What the level's last instance has left for this one.
fn take_retained(run: &RunHandle) -> Retained {
    run.services.retained.borrow_mut().remove(&run.id()).unwrap_or_default()
}

fn open_worlds(level: &Level, retained: Retained) {
    level.checkpoints.spawn_infos.borrow_mut().extend(retained.spawn_infos);
    level.worlds.open(retained.worlds, &level.players.nodes());
}

/// Closes the other levels that are about to be freed, without waiting for them to leave the tree.
fn close_doomed(level: &Level) {
    for other in level.neighbours().doomed() {
        other.lifecycle.close(&other);
    }
}

/// Where debug mode would have the level under `root` start.
fn debug_start(root: &Gd<Node>, players: &Players) -> Option<DebugStart> {
    players.managers().iter().find_map(|manager| manager.alive()?.debug_start(root))
}

fn debug_opening(start: DebugStart, run: &RunHandle, checkpoints: &Checkpoints) -> Option<Opening> {
    match start {
        DebugStart::Position(place) => {
            Some(run.change(|run| Opening::at_position(run, place.to_array())))
        }
        DebugStart::Checkpoint(checkpoint) => {
            let Some(target) = checkpoints.touch_of(checkpoint.instance_id()) else {
                run.warn_once(&checkpoint, "Debug Start At must be a checkpoint in this level.");
                return None;
            };
            let route = checkpoints.warp_order().up_to(&target);
            Some(run.change(|run| Opening::at_checkpoint(run, route)))
        }
    }
}
