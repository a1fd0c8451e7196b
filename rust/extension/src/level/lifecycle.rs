//! A level's way into and out of the tree. `docs/architecture.md` explains the order.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use checkpoints_core::{Effect, Id, LevelKey, Scope};
use godot::prelude::*;

use super::retained::{self, ReplacementWatcher, Retained};
use super::sentinel::Sentinel;
use super::worlds::capture_for_replay;
use super::{DebugStart, Level, doors, effects, saving};
use crate::engine::{Held, Subscription, defer, same, tree};
use crate::player::Context;
use crate::rebuild::RootOverrides;
use crate::tracking::read_closed_globals;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    /// Its root is not ready. It answers questions, and its effects wait.
    #[default]
    Entering,
    /// Its root is ready, but scene tiles and deferred `add_child` calls are still to come.
    Opening,
    Running,
    /// It is on its way out of the tree.
    Leaving,
    /// It is out of the tree.
    Left,
}

#[derive(Default)]
pub struct Lifecycle {
    phase: Cell<Phase>,
    /// How the level starts. It is decided early, so that `_ready` gets true answers, and shown later.
    start_effects: RefCell<Vec<Effect>>,
    /// What its progress was last looked up under.
    attached: RefCell<Option<LevelKey>>,
    /// The scope and slot of the game that it is a room of, if its own settings say otherwise.
    game_settings: RefCell<Option<(Scope, Option<String>)>>,
    main_scene: RefCell<Id>,
    sentinels: RefCell<Vec<Sentinel>>,
    /// Another level has begun beside it, as when a game adds the next before it frees the last.
    has_successor: Cell<bool>,
    watcher: Cell<Option<ReplacementWatcher>>,
    pub root_overrides: Cell<Option<RootOverrides>>,
    subscriptions: RefCell<Vec<Subscription>>,
}

impl Lifecycle {
    /// Whether its root has yet to be ready.
    pub fn is_entering(&self) -> bool {
        self.phase.get() == Phase::Entering
    }

    /// Whether it has begun and is still in the tree.
    pub fn has_begun(&self) -> bool {
        matches!(self.phase.get(), Phase::Opening | Phase::Running)
    }

    pub fn is_running(&self) -> bool {
        self.phase.get() == Phase::Running
    }

    /// Whether it has left the tree, or is leaving.
    pub fn is_closed(&self) -> bool {
        matches!(self.phase.get(), Phase::Leaving | Phase::Left)
    }

    /// Whether it has closed while its root is still in the tree.
    pub fn is_leaving(&self) -> bool {
        self.phase.get() == Phase::Leaving
    }

    /// The file of the scene that it stands in, or empty if it is the scene.
    pub(super) fn main_scene(&self) -> Id {
        self.main_scene.borrow().clone()
    }

    pub(super) fn game_settings(&self) -> Option<(Scope, Option<String>)> {
        self.game_settings.borrow().clone()
    }

    /// Keeps a connection for as long as the level exists.
    pub(super) fn keep(&self, subscription: Subscription) {
        self.subscriptions.borrow_mut().push(subscription);
    }

    pub(super) fn start_with(&self, effects: Vec<Effect>) {
        self.start_effects.replace(effects);
    }

    /// The root is in the tree: for the first time, or again with its nodes as they were.
    pub fn enter(&self, level: &Level) {
        let close = level.callback(|level| level.lifecycle.close(level));
        let left = level.callback(|level| level.lifecycle.phase.set(Phase::Left));
        let mut subscriptions = self.subscriptions.borrow_mut();
        if subscriptions.is_empty() {
            subscriptions.push(Subscription::new(&level.root, "tree_exiting", move |_| close()));
            subscriptions.push(Subscription::new(&level.root, "tree_exited", move |_| left()));
        }
        drop(subscriptions);
        let main_scene = main_scene(level).map(|scene| scene.get_scene_file_path().to_string());
        self.main_scene.replace(main_scene.unwrap_or_default().into());
        self.watcher.set(ReplacementWatcher::new(&level.root));
        self.note_root_overrides(level);
        // A room that returns looks its progress up again, since the game has gone on without it.
        self.attached.borrow_mut().take_if(|key| key.scope == Scope::Game);
        let Some(key) = self.attached.borrow().clone() else {
            return self.phase.set(Phase::Entering);
        };
        self.phase.set(Phase::Opening);
        level.run.with_game(|game, id| game.begin(id, &key));
        defer(level.callback(|level| {
            if level.lifecycle.phase.get() == Phase::Opening {
                open_worlds(level, take_retained(level));
                level.lifecycle.finish_opening(level);
            }
        }));
    }

    fn note_root_overrides(&self, level: &Level) {
        let noted = level.run.services.discovery.scenes().entering_roots.take(&level.root);
        self.root_overrides.set(self.root_overrides.take().or(noted));
    }

    /// Finds the level's progress. A script may set the slot or the level id in `_ready`, after
    /// something has asked, so this is done again whenever they have changed.
    pub(super) fn attach(&self, level: &Level) {
        if self.phase.get() != Phase::Entering {
            return;
        }
        let mut key = level.key();
        if self.attached.replace(Some(key.clone())).as_ref() == Some(&key) {
            return;
        }
        close_predecessors(level, &key);
        level.run.services.drop_unused();
        let game_key = level.run.with_game(|game, _| game.game_on_its_way(&key).cloned());
        if let Some(LevelKey { scope, slot, .. }) =
            game_key.filter(|game| !game.shares_progress_with(&key))
        {
            self.game_settings.replace(Some((scope, slot)));
            key = level.key();
            self.attached.replace(Some(key.clone()));
        }
        level.run.set_id(level.run.with_game(|game, id| game.attach(id, &key)));
        level.refresh();
        let (settings, in_debug) = (level.settings(), debug_start(level).is_some());
        let debug_scene =
            level.players.primary_manager().and_then(|manager| manager.alive()?.debug_scene());
        self.start_with(level.run.with_game(|game, id| {
            if let Some(change) =
                debug_scene.filter(|_| !in_debug).and_then(|scene| game.start_in(id, &key, scene))
            {
                return vec![change];
            }
            if settings.auto_continue && !settings.debug {
                game.auto_continue();
            }
            match game.is_waiting(id) {
                true => game.reload(id, &key, settings.own_reload),
                false if in_debug => Vec::new(),
                false => game.load(id, &key),
            }
        }));
        level.renew_checkpoint_ids();
    }

    /// Begins the level, if its root is ready: the first frame shows it as its progress has it.
    pub fn begin(&self, level: &Level) {
        let is_ready = level.root.in_tree().is_some_and(|root| root.is_node_ready());
        if self.phase.get() != Phase::Entering || !is_ready {
            return;
        }
        level.players.undo_moves_ahead();
        level.prepare();
        self.check_game_settings(level);
        let key = level.key();
        let (has_waited, door) =
            level.run.with_game(|game, id| (game.is_waiting(id), game.begin(id, &key)));
        self.phase.set(Phase::Opening);
        self.note_root_overrides(level);
        self.add_sentinel(level, &level.root);
        let retained = take_retained(level);
        let is_place = |effect: &Effect| matches!(effect, Effect::Place(_));
        let is_reload =
            retained.place == key.place && self.start_effects.borrow().iter().any(is_place);
        level.players.note_starts(if is_reload { &retained.player_starts } else { &[] });
        if let Some(place) = retained.door_start.filter(|_| is_reload) {
            level.players.start_at_door(place);
        }
        open_worlds(level, retained);
        level.add_checkpoints();
        let presets = level.checkpoints.presets();
        level.run.change(|run| {
            if is_reload { run.preset_after_reload(presets) } else { run.preset(presets) }
        });
        if !has_waited {
            self.start_in_debug(level);
            for other in siblings(level).filter(|other| other.lifecycle.is_running()) {
                other.lifecycle.has_successor.set(true);
            }
        }
        let mut effects = self.start_effects.take();
        let arrival = door.as_ref().map(|door| doors::arrive(level, door)).unwrap_or_default();
        effects.retain(|effect| arrival.is_empty() || !is_place(effect));
        effects.splice(..0, arrival);
        effects.extend(
            (door.is_some() || (key.scope == Scope::Game && !is_reload))
                .then_some(Effect::RoomEntered),
        );
        let moves = effects.iter().any(is_place);
        self.start_with(effects);
        for slot in level.players.slots().iter().filter(|_| moves) {
            level.players.begin_move(slot.id);
        }
        defer(level.callback(|level| {
            level.players.follow_entrances();
            level.lifecycle.finish_opening(level);
        }));
        level.queue.push_front(vec![Effect::Relight]);
        level.drain(Context::Callback);
    }

    /// A room's `_ready` may have set its slot by now, so only now is a difference a mistake.
    fn check_game_settings(&self, level: &Level) {
        let Some(game_settings) = self.game_settings.take() else { return };
        let own = level.key();
        if (own.scope, own.slot) != game_settings {
            self.game_settings.replace(Some(game_settings));
            level.warn_once(
                "This room differs from the game's other rooms in Progress Scope, Persistence or \
                Save Slot. Theirs hold; give every room's manager the same.",
            );
        }
    }

    fn start_in_debug(&self, level: &Level) {
        let mut effects = match debug_start(level) {
            None => return,
            Some(DebugStart::Position(place)) => level.run.change(|run| {
                [run.move_players(place.to_array()), run.add_temporary(0, place.to_array())]
                    .concat()
            }),
            Some(DebugStart::Checkpoint(checkpoint)) => {
                let Some(target) = level.checkpoints.touch_of(checkpoint.instance_id()) else {
                    let advice = "Debug Start At must be a checkpoint in this level.";
                    return level.run.warn_once(&checkpoint, advice);
                };
                let route = level.checkpoints.warp_order().up_to(&target);
                level.run.change(|run| run.warp(route))
            }
        };
        effects.retain(|effect| !matches!(effect, Effect::Reached(_) | Effect::Respawned(_)));
        self.start_with(effects);
    }

    fn add_sentinel(&self, level: &Level, parent: &Gd<Node>) {
        let Some(parent) = parent.alive() else { return };
        let sentinel = Sentinel::new(&parent, level.callback(|level| level.lifecycle.close(level)));
        self.sentinels.borrow_mut().push(sentinel);
    }

    /// A node that has left the tree can still be read, but its save hook may need the tree.
    pub(super) fn renew_sentinels(&self, level: &Level) {
        if self.sentinels.borrow().iter().all(Sentinel::is_newest) || !level.worlds.has_hooks() {
            return;
        }
        self.sentinels.take();
        for parent in std::iter::once(level.root.clone()).chain(main_scene(level)) {
            self.add_sentinel(level, &parent);
        }
    }

    fn finish_opening(&self, level: &Level) {
        if self.phase.get() != Phase::Opening {
            return;
        }
        (level.run.services.catch_up)();
        level.prepare();
        self.phase.set(Phase::Running);
        if let Some(main_scene) = main_scene(level) {
            self.add_sentinel(level, &main_scene);
        }
        let starts = level.players.slots().into_iter().map_while(|slot| slot.start.get());
        level.worlds.finish_opening(starts.map(|start| start.to_array()).collect());
        let mut effects = self.start_effects.take();
        effects.extend(outdated_kinds(level).into_iter().map(Effect::PickupsChanged));
        level.queue.push_front(effects);
        level.drain(Context::Safe);
        level.worlds.mark_played();
        if let Some(observer) = level.observer().filter(|_| self.is_running()) {
            observer.on_opened(level);
        }
    }

    /// Ends this instance of the level. Its run waits in case another one follows.
    pub fn close(&self, level: &Level) {
        if self.is_closed() {
            return;
        }
        if self.is_running() {
            record_leaving(level);
            saving::finish(level);
        }
        if self.is_closed() {
            return; // A handler has closed it meanwhile.
        }
        self.phase.set(Phase::Leaving);
        self.sentinels.take();
        level.prompts.update();
        let (key, globals) = (level.key(), level.worlds.live_globals());
        let services = &level.run.services;
        services.managers_changed.set(true);
        let in_callback = services.physics.in_callback();
        level.players.release(if in_callback { Context::Callback } else { Context::Safe });
        note_shown_kinds(level);
        let retained = Retained {
            spawn_infos: level.checkpoints.spawn_infos.borrow().clone(),
            player_starts: level.players.starts(),
            door_start: level.players.door_start.get(),
            worlds: level.worlds.close(),
            watcher: self.watcher.take(),
            closed_at: retained::frame(),
            place: key.place.clone(),
        };
        services.retained.borrow_mut().entry(level.run.id()).or_insert(retained);
        level.refresh_settings();
        let own_reload = level.settings().own_reload;
        level.run.with_game(|game, id| {
            game.leave(id, own_reload, globals);
        });
        if self.has_successor.take() && !level.run.read(|run| run.is_reloading()) {
            level.run.with_game(|game, id| game.level_replaced(id));
            if let Some(successor) =
                siblings(level).last().filter(|next| next.lifecycle.has_begun())
            {
                let next = successor.key();
                level.run.with_game(|game, _| game.commit_last_left(&next));
                successor.enqueue(vec![Effect::Save]);
            }
        }
    }

    /// Carries out what a game has ordered after the close. `reload_current_scene()` takes the level
    /// out of the tree at once, and a `complete_level()` on the next line would be lost.
    pub fn finish_late_command(&self, level: &Level) {
        if !self.is_closed() {
            return;
        }
        if level.run.read(|run| run.is_finished()) && level.queue.take_capture() {
            let mut retained = take_retained(level);
            if let Some(world) = &mut retained.worlds.globals {
                let capture = capture_for_replay(read_closed_globals(world));
                level.run.change(|run| run.captured(capture));
            }
            level.run.services.retained.borrow_mut().insert(level.run.id(), retained);
        }
        saving::finish(level);
    }
}

/// Records the level as it is left, or rolls it back if the players are down.
fn record_leaving(level: &Level) {
    saving::capture_before_closing(level);
    level.remove_from_checkpoint(level.worlds.take_dead());
    level.remove_from_checkpoint(level.worlds.about_to_be_freed());
    if !level.run.with_game(|game, id| game.outlives_level(id)) {
        return;
    }
    if level.run.read(|run| run.is_lost()) || level.queue.has_restore() {
        level.worlds.remember();
        level.run.with_game(|game, id| game.record_leaving(id, None));
        let globals = level.run.read(|run| run.progress().worlds().wanted_globals());
        return level.worlds.write_globals(globals.map(Arc::unwrap_or_clone).unwrap_or_default());
    }
    for player in level.players.all() {
        player.set_blinking(None);
    }
    for effect in level.run.change(|run| run.settle_before_leaving()) {
        effects::carry_out(level, effect);
    }
    if let Some(capture) = level.worlds.capture_leaving() {
        level.run.with_game(|game, id| game.record_leaving(id, Some(capture)));
    }
}

fn main_scene(level: &Level) -> Option<Gd<Node>> {
    tree::top(&level.root).filter(|top| !same(top, &level.root))
}

fn take_retained(level: &Level) -> Retained {
    level.run.services.retained.borrow_mut().remove(&level.run.id()).unwrap_or_default()
}

fn open_worlds(level: &Level, retained: Retained) {
    level.checkpoints.spawn_infos.borrow_mut().extend(retained.spawn_infos);
    let slots = level.players.slots();
    let players: Vec<_> = slots.iter().filter_map(|slot| Some((slot.id, slot.node()?))).collect();
    level.worlds.open(retained.worlds, &players);
}

fn debug_start(level: &Level) -> Option<DebugStart> {
    let managers = level.players.managers();
    let start = managers.iter().find_map(|manager| manager.alive()?.debug_start(&level.root));
    start.filter(|_| level.settings().debug)
}

/// The other open levels under the same parent.
fn siblings(level: &Level) -> impl Iterator<Item = Rc<Level>> {
    let parent = |level: &Level| level.root.alive()?.get_parent();
    let levels = level.run.services.levels.open().into_iter();
    levels.filter(move |other| !same(&other.root, &level.root) && parent(other) == parent(level))
}

/// A game often adds the next level, or this one again, before the last one is freed.
fn close_predecessors(level: &Level, key: &LevelKey) {
    close_doomed(level);
    let is_twin =
        |other: &Rc<Level>| other.lifecycle.is_running() && other.key().shares_progress_with(key);
    let any_room = || {
        level
            .run
            .services
            .levels
            .open()
            .into_iter()
            .filter(|_| key.scope == Scope::Game)
            .find(is_twin)
    };
    if !key.progress_id().is_empty()
        && !level.run.with_game(|game, _| game.awaits(key))
        && let Some(twin) = siblings(level).find(is_twin).or_else(any_room)
    {
        twin.lifecycle.close(&twin);
    }
}

/// Closes the other levels that are about to be freed.
pub(super) fn close_doomed(level: &Level) {
    for other in level.run.services.levels.open() {
        if tree::is_doomed(&other.root) && !same(&other.root, &level.root) {
            other.lifecycle.close(&other);
        }
    }
}

fn note_shown_kinds(level: &Level) {
    let counts = level.run.read(|run| run.progress().counts());
    let shown = counts.into_iter().filter(|(_, banked, loose)| (*banked, *loose) != (0, 0));
    let kinds: Vec<Id> = shown.map(|(kind, ..)| kind).collect();
    for manager in level.players.managers().iter().filter_map(|manager| manager.alive()) {
        manager.replace_shown_kinds(kinds.clone());
    }
}

/// The kinds that a manager counted in its last level, and that this one does not announce.
fn outdated_kinds(level: &Level) -> BTreeSet<Id> {
    let managers = level.players.managers();
    let managers = managers.iter().filter_map(|manager| manager.alive());
    let mut kinds: BTreeSet<_> =
        managers.flat_map(|manager| manager.replace_shown_kinds(Vec::new())).collect();
    for (kind, ..) in level.run.read(|run| run.progress().counts()) {
        kinds.remove(&kind);
    }
    kinds
}
