//! A level's way into and out of the tree. `docs/architecture.md` explains the order.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use checkpoints_core::world::{Moment, Snapshot};
use checkpoints_core::{Effect, Id, LevelKey};
use godot::prelude::*;

use super::retained::{self, ReplacementWatcher, Retained};
use super::{Level, saving};
use crate::engine::{Held, Subscription, defer, same, tree};
use crate::player::Context;
use crate::rebuild::RootOverrides;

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
    /// The current scene's file while the level runs: its own, or its main scene's.
    host: RefCell<Id>,
    /// Another level has begun beside it, as when a game adds the next before it frees the last.
    has_successor: Cell<bool>,
    watcher: Cell<Option<ReplacementWatcher>>,
    pub root_overrides: Cell<Option<RootOverrides>>,
    subscriptions: RefCell<Vec<Subscription>>,
}

impl Lifecycle {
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
        let host = tree::top(&level.root).map(|top| top.get_scene_file_path().to_string());
        self.host.replace(host.unwrap_or_default().into());
        self.watcher.set(ReplacementWatcher::new(&level.root));
        self.note_root_overrides(level);
        if level.run.with_game(|game, id| game.key(id).is_none()) {
            return self.phase.set(Phase::Entering);
        }
        self.phase.set(Phase::Opening);
        level.run.with_game(|game, id| game.begin(id));
        defer(level.callback(|level| {
            if level.lifecycle.phase.get() == Phase::Opening {
                open_worlds(level, take_retained(level));
                level.lifecycle.finish_opening(level);
            }
        }));
    }

    fn note_root_overrides(&self, level: &Level) {
        let noted = level.run.services.discovery.scenes().take_root_overrides(&level.root);
        self.root_overrides.set(self.root_overrides.take().or(noted));
    }

    /// Finds the level's progress. A script may set the slot or the level id in `_ready`, after
    /// something has asked, so this is done again whenever they have changed.
    pub(super) fn attach(&self, level: &Level) {
        if self.phase.get() != Phase::Entering {
            return;
        }
        let key = level.key();
        if level.run.with_game(|game, id| game.key(id) == Some(&key)) {
            return;
        }
        close_predecessors(level, &key);
        level.run.services.drop_unused();
        level.run.set_id(level.run.with_game(|game, id| game.attach(id, key)));
        level.refresh();
        let (own_reload, in_debug) = (level.settings().own_reload, debug_start(level).is_some());
        self.start_with(level.run.with_game(|game, id| match game.is_waiting(id) {
            true => game.reload(id, own_reload),
            false if in_debug => Vec::new(),
            false => game.load(id),
        }));
    }

    /// Begins the level, if its root is ready: the first frame shows it as its progress has it.
    pub fn begin(&self, level: &Level) {
        let is_ready = level.root.in_tree().is_some_and(|root| root.is_node_ready());
        if self.phase.get() != Phase::Entering || !is_ready {
            return;
        }
        level.prepare();
        let is_reload = level.run.with_game(|game, id| game.is_waiting(id));
        level.run.with_game(|game, id| game.begin(id));
        self.phase.set(Phase::Opening);
        self.note_root_overrides(level);
        self.add_sentinel(level);
        let retained = take_retained(level);
        level.players.note_starts(&retained.player_starts);
        open_worlds(level, retained);
        level.add_checkpoints();
        let presets = level.checkpoints.presets();
        if is_reload {
            level.run.change(|run| run.preset_after_reload(presets));
        } else {
            level.run.change(|run| run.preset(presets));
            self.start_in_debug(level);
            for other in siblings(level).filter(|other| other.lifecycle.is_running()) {
                other.lifecycle.has_successor.set(true);
            }
        }
        if self.start_effects.borrow().iter().any(|effect| matches!(effect, Effect::Place(_))) {
            level.players.slots().iter().for_each(|slot| level.players.begin_move(slot.id));
        }
        defer(level.callback(|level| {
            level.players.follow_entrances();
            level.lifecycle.finish_opening(level);
        }));
        level.queue.push_front(vec![Effect::Relight]);
        level.drain(Context::Callback);
    }

    fn start_in_debug(&self, level: &Level) {
        let Some(checkpoint) = debug_start(level) else { return };
        let Some(target) = level.checkpoints.touch_of(checkpoint.instance_id()) else {
            let advice = "Debug Start At must be a checkpoint in this level.";
            return level.run.warn_once(&checkpoint, advice);
        };
        let route = level.checkpoints.warp_order().up_to(&target);
        let mut effects = level.run.change(|run| run.warp(route));
        effects.retain(|effect| !matches!(effect, Effect::Reached(_) | Effect::Respawned(_)));
        self.start_with(effects);
    }

    /// Children leave the tree last to first, and before their parent. So this node, which is last,
    /// reports the level's exit while all in it is still whole.
    fn add_sentinel(&self, level: &Level) {
        let mut sentinel = Node::new_alloc();
        sentinel.set_name("CheckpointsSentinel");
        let close = level.callback(|level| level.lifecycle.close(level));
        let subscription = Subscription::new(&sentinel, "tree_exiting", move |_| close());
        self.subscriptions.borrow_mut().push(subscription);
        tree::add_internal(&level.root, sentinel);
    }

    fn finish_opening(&self, level: &Level) {
        if self.phase.get() != Phase::Opening {
            return;
        }
        (level.run.services.catch_up)();
        level.prepare();
        self.phase.set(Phase::Running);
        level.worlds.finish_opening();
        let mut effects = self.start_effects.take();
        effects.extend(outdated_kinds(level).into_iter().map(Effect::PickupsChanged));
        level.queue.push_front(effects);
        level.drain(Context::Safe);
        level.worlds.mark_played();
    }

    /// Ends this instance of the level. Its run waits in case another one follows.
    pub fn close(&self, level: &Level) {
        if self.is_closed() {
            return;
        }
        if self.is_running() {
            saving::finish(level);
        }
        self.phase.set(Phase::Leaving);
        let services = &level.run.services;
        services.managers_changed.set(true);
        let in_callback = services.physics.in_callback();
        level.players.release(if in_callback { Context::Callback } else { Context::Safe });
        note_shown_kinds(level);
        let retained = Retained {
            spawn_infos: level.checkpoints.spawn_infos.borrow().clone(),
            player_starts: level.players.starts(),
            worlds: level.worlds.close(),
            watcher: self.watcher.take(),
            closed_at: retained::frame(),
        };
        services.retained.borrow_mut().entry(level.run.id()).or_insert(retained);
        level.refresh_settings();
        let (host, own_reload) = (self.host.borrow().clone(), level.settings().own_reload);
        level.run.with_game(|game, id| {
            game.leave(id, host, own_reload);
            if self.has_successor.take() && !game.run(id).is_reloading() {
                game.level_replaced(id);
            }
        });
    }

    /// Carries out what a game has ordered after the close. `reload_current_scene()` takes the level
    /// out of the tree at once, and a `complete_level()` on the next line would be lost.
    pub fn finish_late_command(&self, level: &Level) {
        if !self.is_closed() {
            return;
        }
        if level.run.read(|run| run.progress().is_completed()) && level.queue.take_capture() {
            let mut retained = take_retained(level);
            if let Some(world) = &mut retained.worlds.globals {
                let globals = world.capture(Moment::LevelStart);
                level.run.change(|run| run.captured(Snapshot::default(), globals));
            }
            level.run.services.retained.borrow_mut().insert(level.run.id(), retained);
        }
        saving::finish(level);
    }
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

fn debug_start(level: &Level) -> Option<Gd<Node>> {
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
    for other in level.run.services.levels.open() {
        if tree::is_doomed(&other.root) && !same(&other.root, &level.root) {
            other.lifecycle.close(&other);
        }
    }
    let is_twin = |other: &Rc<Level>| other.lifecycle.is_running() && other.key() == *key;
    if !key.level.is_empty()
        && !level.run.with_game(|game, _| game.awaits(key))
        && let Some(twin) = siblings(level).find(is_twin)
    {
        twin.lifecycle.close(&twin);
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
        managers.flat_map(|one| one.replace_shown_kinds(Vec::new())).collect();
    for (kind, ..) in level.run.read(|run| run.progress().counts()) {
        kinds.remove(&kind);
    }
    kinds
}
