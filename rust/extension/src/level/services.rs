//! What all levels share, and a level's way to its own part of the game.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::PathBuf;
use std::rc::{Rc, Weak};

use checkpoints_core::save::{Folder, Save, Slot, Slots};
use checkpoints_core::{Game, Run, RunId, RunJobs};
use godot::prelude::*;

use super::departure::Departure;
use super::retained::Retained;
use super::speed::NormalSpeed;
use super::{Arrivals, GameObserver, Levels};
use crate::engine::browser::{self, BrowserStorage};
use crate::engine::message::Warnings;
use crate::engine::physics::PhysicsFrames;
use crate::player::SensedAreas;
use crate::saves::{self, Updates};
use crate::tracking::{Discovery, Objects, World};
use crate::visuals::fade::Fade;
use crate::waits::Waits;

/// The session owns this, and lends it to each level.
pub struct Services {
    pub game: RefCell<Game>,
    pub levels: Rc<Levels>,
    pub discovery: Rc<Discovery>,
    pub objects: Rc<Objects>,
    pub updates: Updates,
    /// Where the game's slots are.
    folder: RefCell<PathBuf>,
    pub areas: SensedAreas,
    pub physics: PhysicsFrames,
    pub warnings: Warnings,
    pub fade: Fade,
    pub waits: Rc<Waits>,
    pub(super) normal_speed: NormalSpeed,
    pub observer: OnceCell<Box<dyn GameObserver>>,
    pub(super) browser: BrowserStorage,
    /// Set when a manager may belong to another level than before.
    pub managers_changed: Cell<bool>,
    arrivals: Weak<dyn Arrivals>,
    pub(super) retained: RefCell<BTreeMap<RunId, Retained>>,
    /// The globals of the last run that ended, for a new game to set back.
    pub(super) last_globals: Cell<Option<World>>,
    /// How the players went into the door that they are on their way through.
    pub(super) departure: RefCell<Option<Departure>>,
}

impl Services {
    pub fn new(
        game: Game,
        levels: Rc<Levels>,
        discovery: Rc<Discovery>,
        arrivals: Weak<dyn Arrivals>,
    ) -> Self {
        Self {
            game: RefCell::new(game),
            levels,
            warnings: discovery.warnings.clone(),
            waits: discovery.waits.clone(),
            normal_speed: NormalSpeed::default(),
            discovery,
            objects: Rc::default(),
            updates: Updates::default(),
            folder: RefCell::default(),
            areas: SensedAreas::default(),
            physics: PhysicsFrames::default(),
            fade: Fade::default(),
            observer: OnceCell::new(),
            browser: BrowserStorage::default(),
            last_globals: Cell::default(),
            departure: RefCell::default(),
            managers_changed: Cell::new(false),
            arrivals,
            retained: RefCell::default(),
        }
    }

    /// Looks for saves where the project's settings say now. A level that is running keeps its folder.
    pub fn follow_folder_setting(&self) {
        let folder = saves::folder(&self.warnings);
        if *self.folder.borrow() != folder && self.levels.running().is_empty() {
            browser::take_over_storage(&folder);
            *self.game.borrow_mut().slots() = Slots::new(Folder::new(&folder));
            self.folder.replace(folder);
        }
    }

    /// Brings the save in `slot` up to date with the game's files as they are now, before it is played.
    pub fn update_slot(&self, slot: &Slot, may_write: bool) {
        self.objects.first.compare_with_files();
        self.updates.files.look_again();
        self.updates.update_slot(&self.game, slot, may_write);
    }

    /// Brings a save that is not its slot's up to date, or says why its migration has failed.
    pub fn update_save(&self, save: Save) -> Result<Save, String> {
        self.objects.first.compare_with_files();
        self.updates.files.look_again();
        self.updates.announce_version(&self.game);
        Ok(self.updates.update(save)?.save)
    }

    /// Gives the managers and checkpoints that have just entered the tree their levels.
    pub(super) fn catch_up(&self) {
        if let Some(arrivals) = self.arrivals.upgrade() {
            arrivals.catch_up();
        }
    }

    /// Lets go of the levels that were freed, and of the progress that nothing can continue.
    pub fn drop_unused(&self) {
        self.levels.retain(|level| level.root.is_instance_valid());
        let mut game = self.game.borrow_mut();
        let mut retained = self.retained.borrow_mut();
        for (&run, kept) in retained.iter() {
            if kept.is_replaced() {
                game.level_replaced(run);
            }
        }

        let used: Vec<_> = self.levels.all().iter().map(|level| level.run.id()).collect();
        game.drop_runs(&used);
        for (_, ended) in
            retained.extract_if(.., |run, _| !game.is_waiting(*run) && !used.contains(run))
        {
            self.last_globals.set(ended.worlds.globals);
        }
    }

    /// Whether any level that has left the tree may yet be reloaded.
    pub fn expects_reload(&self) -> bool {
        self.retained.borrow().keys().any(|&run| self.game.borrow().is_waiting(run))
    }

    /// Lets go of every level. They hold these services, so neither would be dropped otherwise.
    pub fn clear(&self) {
        self.waits.stop();
        self.levels.retain(|_| false);
        self.retained.take();
        self.last_globals.take();
        self.departure.take();
    }
}

/// A level's [`Run`], which the [`Game`] owns. Clones follow the same level.
#[derive(Clone)]
pub struct RunHandle {
    pub services: Rc<Services>,
    id: Rc<Cell<RunId>>,
}

impl RunHandle {
    pub(super) fn new(services: Rc<Services>) -> Self {
        let id = services.game.borrow_mut().add_run();
        Self { services, id: Rc::new(Cell::new(id)) }
    }

    pub(super) fn id(&self) -> RunId {
        self.id.get()
    }

    pub(super) fn set_id(&self, id: RunId) {
        self.id.set(id);
    }

    pub fn read<R>(&self, read: impl FnOnce(&Run) -> R) -> R {
        read(self.services.game.borrow().run(self.id()))
    }

    /// Changes the run. The game is borrowed meanwhile, so `change` must not call into a node.
    pub fn change<R>(&self, change: impl FnOnce(&mut Run) -> R) -> R {
        self.with_game(|game, id| change(game.run_mut(id)))
    }

    /// Lends the whole game, with this run's id. `work` must not call into a node.
    pub fn with_game<R>(&self, work: impl FnOnce(&mut Game, RunId) -> R) -> R {
        work(&mut self.services.game.borrow_mut(), self.id())
    }

    /// Lends what the run knows of jobs. `work` must not call into a node.
    pub(super) fn with_jobs<R>(&self, work: impl FnOnce(&mut RunJobs) -> R) -> R {
        self.change(|run| work(&mut run.jobs(&self.services.waits.jobs.borrow())))
    }

    pub fn warn_once(&self, node: &Gd<impl Inherits<Node>>, text: impl Display) {
        self.services.warnings.once(node, text);
    }
}
