//! One level in the tree: its [`Run`], and the nodes that the run's effects are carried out on.
//!
//! Any method here can be re-entered from a game's signal handler or setter. So a cell is borrowed
//! only for a moment, and never across a call into a node. The worlds are the exception; what needs
//! them while they are busy waits its turn on the agenda.

mod agenda;
mod commands;
mod debugging;
mod handover;
mod lifecycle;
mod persistence;
mod reload;
mod seats;
mod sensing;
mod settings;
mod torches;
mod worlds;

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use agenda::Agenda;
use checkpoints_core::Run;
pub use debugging::Status;
use godot::prelude::*;
pub use handover::Carried;
pub use lifecycle::Identity;
use lifecycle::{Arrival, Phase};
pub use persistence::{announce_writes, delete_slot, hold_import};
use seats::Chair;
pub use sensing::listen_to_coin;
pub use settings::{LevelSettings, PlayerSettings};
pub use torches::Spot;
use torches::Torches;
use worlds::Worlds;

use crate::debug::Stopwatch;
use crate::engine::{Subscription, defer};
use crate::rebuild::RootOverrides;
use crate::session::parking::Neighbours;

/// One instance of a level.
pub struct Level {
    this: Weak<Level>,
    root: Gd<Node>,
    phase: Cell<Phase>,
    /// What its progress was looked up under, once it has been.
    identity: RefCell<Option<Identity>>,
    arrival: RefCell<Arrival>,
    run: RefCell<Run>,
    /// The first manager's, as last seen.
    settings: RefCell<LevelSettings>,
    debug: Cell<bool>,
    chairs: RefCell<Vec<Rc<Chair>>>,
    torches: RefCell<Torches>,
    worlds: RefCell<Worlds>,
    root_overrides: Cell<Option<RootOverrides>>,
    agenda: Agenda,
    /// The progress as it was last handed to the save.
    stored: RefCell<Option<checkpoints_core::Progress>>,
    stopwatch: RefCell<Stopwatch>,
    overlay: RefCell<Option<Gd<Node>>>,
    neighbours: RefCell<Rc<Neighbours>>,
    subscriptions: RefCell<Vec<Subscription>>,
}

impl Level {
    /// The level under `root`. It begins once `root` is ready.
    pub fn new(root: &Gd<Node>) -> Rc<Self> {
        let level = Rc::new_cyclic(|this| Self {
            this: this.clone(),
            root: root.clone(),
            phase: Cell::default(),
            identity: RefCell::default(),
            arrival: RefCell::default(),
            run: RefCell::default(),
            settings: RefCell::default(),
            debug: Cell::default(),
            chairs: RefCell::default(),
            torches: RefCell::default(),
            worlds: RefCell::new(Worlds::new(root)),
            root_overrides: Cell::new(
                crate::session::discovery().scenes().take_root_overrides(root),
            ),
            agenda: Agenda::default(),
            stored: RefCell::default(),
            stopwatch: RefCell::default(),
            overlay: RefCell::default(),
            neighbours: RefCell::new(Rc::new(Neighbours::of(root))),
            subscriptions: RefCell::default(),
        });
        level.watch_root();
        defer(crate::session::begin_levels);
        level
    }

    /// Its root, which may be freed.
    pub fn root(&self) -> &Gd<Node> {
        &self.root
    }

    /// Asks the rules a question.
    pub fn ask<R>(&self, question: impl FnOnce(&Run) -> R) -> R {
        question(&self.run.borrow())
    }

    /// Tells the rules something that has no effects of its own.
    pub fn tell<R>(&self, news: impl FnOnce(&mut Run) -> R) -> R {
        news(&mut self.run.borrow_mut())
    }

    /// A closure that calls `work` if the level still exists.
    fn callback(&self, work: impl Fn(&Rc<Self>) + 'static) -> impl Fn() + 'static {
        let this = self.this.clone();
        move || this.upgrade().iter().for_each(&work)
    }
}
