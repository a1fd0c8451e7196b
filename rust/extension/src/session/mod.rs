//! All that is in play in this process: the game, and the managers and checkpoints in the tree.
//!
//! Nodes only say that they have come or gone. Which level they belong to is worked out when it is
//! first asked, by which time a whole scene has entered the tree.

mod clock;
mod launch;
mod managers;
mod rooms;
mod unmanaged;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::rc::{Rc, Weak};

use checkpoints_core::Game;
use checkpoints_core::save::{Folder, Slots};
use clock::Clock;
use godot::prelude::*;
use launch::Launch;
pub use launch::start_after_launch;
use managers::Managers;
use unmanaged::UnmanagedPlayers;

use crate::engine::files::ProjectFiles;
use crate::engine::message::Warnings;
use crate::engine::{Subscription, defer};
use crate::level::{
    Arrivals, CheckpointRef, Level, Levels, ManagerRef, Services, saves, watch_coin, when_entered,
};
use crate::player::find::Search;
use crate::player::space;
use crate::tracking::{Discovery, ProjectAutoloads};
use crate::waits::Waits;

thread_local! {
    /// The extension's one global. Another thread gets one of its own, with no levels in it.
    static SESSION: RefCell<Option<Rc<Session>>> = RefCell::default();
}

pub struct Session {
    pub services: Rc<Services>,
    pub managers: Managers,
    clock: Clock,
    launch: Launch,
    autoloads: ProjectAutoloads,
    unmanaged: UnmanagedPlayers,
    /// Ids rise with creation, so this is the order in which a scene lists them.
    checkpoints: RefCell<BTreeMap<InstanceId, CheckpointRef>>,
    /// Those that no level has been offered yet.
    new_checkpoints: RefCell<Vec<CheckpointRef>>,
    /// The `ready` of each root whose level may have yet to begin.
    roots: RefCell<Vec<Subscription>>,
    /// The moments at which levels that are entering the tree are set up ahead of their `_ready`.
    entering: RefCell<Vec<Subscription>>,
}

/// The session, which is started if need be.
pub fn get() -> Rc<Session> {
    SESSION.with_borrow_mut(|session| session.get_or_insert_with(Session::new).clone())
}

/// The session, for a call about saves. It looks for them where the project's settings say now.
pub fn with_saves() -> Rc<Session> {
    let session = get();
    session.services.follow_folder_setting();
    session
}

/// Prints a warning about `node`, unless it was printed before.
pub fn warn_once(node: &Gd<impl Inherits<Node>>, text: impl Display) {
    get().services.warnings.once(node, text);
}

/// Writes what is unsaved and lets go of every engine object, which must not outlive the engine.
pub fn shut_down() {
    if let Some(session) = SESSION.take() {
        session.services.clear();
        session.services.game.borrow_mut().slots().flush();
        saves::announce_writes(&session.services);
    }
}

impl Session {
    fn new() -> Rc<Self> {
        // `follow_folder_setting` gives the folder before any save is touched.
        let game = Game::new(Slots::new(Folder::new("")), Box::new(ProjectFiles));
        let levels = Rc::new(Levels::default());
        let watched = Rc::downgrade(&levels);
        let waits = Waits::new(watched.clone());
        let discovery =
            Discovery::new(Warnings::default(), waits, move |coin| watch_coin(&watched, coin));
        Rc::new_cyclic(|this: &Weak<Self>| Self {
            services: Rc::new(Services::new(game, levels, discovery, this.clone())),
            managers: Managers::default(),
            clock: Clock::default(),
            launch: Launch::default(),
            autoloads: ProjectAutoloads::default(),
            unmanaged: UnmanagedPlayers::default(),
            checkpoints: RefCell::default(),
            new_checkpoints: RefCell::default(),
            roots: RefCell::default(),
            entering: RefCell::default(),
        })
    }

    /// A manager has entered the tree. It gets its level when something asks.
    pub fn manager_entered(&self, manager: ManagerRef) {
        self.services.follow_folder_setting();
        self.clock.start();
        self.services.discovery.scenes().entering_roots.note(&manager.node);
        self.autoloads.update(&self.services.discovery);
        self.set_up_when_entered(&manager.node);
        self.managers.add(manager);
        // A player who joins in a physics frame may move in that frame too.
        space::apply_queued_changes();
        self.services.managers_changed.set(true);
    }

    pub fn manager_left(&self, manager: InstanceId) {
        self.managers.remove(manager);
        self.services.managers_changed.set(true);
    }

    /// A manager has been pointed at another level.
    pub fn level_root_changed(&self) {
        self.services.managers_changed.set(true);
        defer(|| get().begin_levels());
    }

    /// A checkpoint has entered the tree, or has a new id.
    pub fn checkpoint_entered(&self, checkpoint: CheckpointRef) {
        self.clock.start();
        self.services.discovery.scenes().entering_roots.note(&checkpoint.node);
        let node = checkpoint.node.clone();
        self.checkpoints.borrow_mut().insert(checkpoint.id(), checkpoint.clone());
        self.new_checkpoints.borrow_mut().push(checkpoint);
        self.room_may_have_entered(&node);
    }

    /// A checkpoint or a door has entered the tree. It may be the first sign of a room.
    pub fn room_may_have_entered(&self, node: &Gd<Node>) {
        if self.managers.any_finds_rooms() {
            self.set_up_when_entered(node);
            self.services.managers_changed.set(true);
        }
    }

    /// Writes what is unsaved, because the game may be ended without warning.
    pub fn flush(&self) {
        for level in self.services.levels.open() {
            if level.phase.is_running() {
                level.saver().finish();
            }
        }
        self.services.game.borrow_mut().slots().flush();
        saves::announce_writes(&self.services);
    }

    pub fn checkpoint_left(&self, checkpoint: InstanceId) {
        self.checkpoints.borrow_mut().remove(&checkpoint);
    }

    /// Gives each manager and checkpoint that has none its level.
    pub fn catch_up(&self) {
        self.managers.assign(self, Search::Quick);
        for checkpoint in self.new_checkpoints.take() {
            if let Some(level) = self.services.levels.containing(&checkpoint.node) {
                level.checkpoint_entered(checkpoint);
            }
        }
    }

    /// The level that entered the tree last and is still in it, up to date.
    pub fn newest_level(&self) -> Option<Rc<Level>> {
        self.catch_up();
        let level = self.services.levels.open().pop()?;
        level.prepare();
        Some(level)
    }

    /// Begins each level whose root is ready.
    fn begin_levels(&self) {
        self.managers.assign(self, Search::Full);
        self.catch_up();
        for level in self.services.levels.open() {
            level.lifecycle.begin(&level);
            if level.phase.has_begun() {
                for problem in self.autoloads.take_problems() {
                    level.players.warn_once(problem);
                }
            }
        }
    }

    /// Has the level that `node` enters the tree with set up, before any of its nodes is ready.
    fn set_up_when_entered(&self, node: &Gd<Node>) {
        let Some(moment) = when_entered(node, || get().set_up_levels()) else { return };
        let mut entering = self.entering.borrow_mut();
        entering.retain(Subscription::is_alive);
        // The nodes of one scene all wait for the same moment.
        if !entering.iter().any(|other| other.has_source_of(&moment)) {
            entering.push(moment);
        }
    }

    /// Sets up each level that has entered the tree, and whose root is not ready yet.
    fn set_up_levels(&self) {
        self.entering.take();
        self.managers.assign(self, Search::Full);
        self.catch_up();
        for level in self.services.levels.open() {
            level.lifecycle.set_up_ahead(&level);
        }
    }

    fn begin_when_ready(&self, root: &Gd<Node>) {
        let mut roots = self.roots.borrow_mut();
        roots.retain(|other| other.is_alive() && !other.is_on(root));
        roots.push(Subscription::new(root, "ready", |_| get().begin_levels()));
    }

    /// The level at `root`, which is made or reopened if need be.
    fn open_level(&self, root: &Gd<Node>) -> Rc<Level> {
        let level = match self.services.levels.with_root(root) {
            Some(level) if !level.phase.is_closed() => return level,
            Some(level) => level,
            None => {
                let level = Level::new(root, self.services.clone());
                self.services.levels.add(level.clone());
                level
            }
        };
        level.lifecycle.enter(&level);
        self.begin_when_ready(root);
        // The root may be ready already, as when a manager is added in play.
        defer(|| get().begin_levels());
        // Any checkpoint may be this level's, even one that has entered the tree long before.
        self.new_checkpoints.replace(self.checkpoints.borrow().values().cloned().collect());
        level
    }
}

impl Arrivals for Session {
    fn catch_up(&self) {
        Session::catch_up(self);
    }
}
