//! The tracked part of a level: capturing it, and returning it to a capture.
//!
//! Nothing here runs per node per frame. Nodes announce themselves when they arrive ([`Discovery`])
//! and when they leave (`lookout`), and only a capture or a restore visits them all.

mod adopt;
mod audit;
mod capture;
mod discovery;
mod entry;
mod exits;
mod identity;
mod latecomers;
mod lookout;
mod plan;
mod property;
mod rebuild;

mod restore;
mod rule;
mod structure;
mod subject;
mod tile;
mod wanted;

use std::rc::Rc;

pub use audit::Audit;
use checkpoints_core::Id;
pub use discovery::{Discovery, Source, Tracker, trackable};
use entry::Entry;
use godot::prelude::*;
use identity::Places;
pub use identity::stable_path;
use latecomers::Latecomers;
pub use latecomers::LoadPhase;
use lookout::Lookout;
use plan::Plans;
pub use property::Access;
pub use restore::History;
pub use rule::{Moment, Rule};
use rustc_hash::{FxHashMap, FxHashSet};
use slab::Slab;
pub use subject::Stillness;

/// Whether a node is one world's, and not that of a level nested in it.
type Owns = dyn Fn(&Gd<Node>) -> bool;

/// The tracked nodes under one root.
pub struct World {
    discovery: Rc<Discovery>,
    listening: Option<Rc<()>>,
    root: Gd<Node>,
    owns: Box<Owns>,
    entries: Slab<Entry>,
    by_id: FxHashMap<Id, usize>,
    places: Places,
    plans: Plans,
    lookout: Lookout,
    players: Vec<InstanceId>,
    /// Entries that have come, gone or moved since a restore last looked.
    stirred: FxHashSet<usize>,
    age: LoadPhase,
    latecomers: Latecomers,
    restoring: bool,
    spawns: u64,
    /// The spawns of the level's previous instance, until a restore has used them.
    inherited: SpawnRecipes,
}

/// How to make again the spawns that a checkpoint holds, after their level was reloaded.
#[derive(Default)]
pub struct SpawnRecipes(FxHashMap<Id, Entry>);

impl World {
    /// An empty world. [`World::open`] fills it.
    pub fn new(
        discovery: Rc<Discovery>,
        root: Gd<Node>,
        owns: impl Fn(&Gd<Node>) -> bool + 'static,
    ) -> Self {
        Self {
            plans: Plans::new(discovery.warnings.clone()),
            discovery,
            listening: None,
            root,
            owns: Box::new(owns),
            entries: Slab::new(),
            by_id: FxHashMap::default(),
            places: Places::default(),
            lookout: Lookout::default(),
            players: Vec::new(),
            stirred: FxHashSet::default(),
            age: LoadPhase::Opening,
            latecomers: Latecomers::default(),
            restoring: false,
            spawns: 0,
            inherited: SpawnRecipes::default(),
        }
    }

    /// Takes in every tracked node, and notes how it stands as the level's start.
    pub fn open(&mut self) {
        self.listening = Some(self.discovery.open_worlds.clone());
        self.lookout.start(self.discovery.scenes().clone());
        let sightings = self.discovery.survey(&self.owns);
        self.adopt_all(sightings);
    }

    /// Stops watching, because the level is leaving the tree with all its nodes.
    pub fn close(&mut self) {
        self.listening = None;
        self.lookout.stop();
    }

    /// Says which nodes are players, by their number. Their place and existence belong to the respawn.
    pub fn set_player(&mut self, player_id: usize, player: &Gd<Node2D>) {
        let instance = player.instance_id_unchecked();
        self.players.retain(|player| player.lookup_validity());
        self.players.push(instance);
        match self.lookout.slot(instance) {
            Some(slot) => self.entries[slot].become_player(),
            None => self.places.name(&player.clone().upcast(), identity::of_player(player_id)),
        }
    }

    /// The kind that a touch of this node collects, if it is a tracked coin not yet collected.
    pub fn pickup_kind(&self, node: InstanceId) -> Option<Id> {
        let entry = &self.entries[self.lookout.slot(node)?];
        entry.plan.pickup_kind.clone().filter(|_| !entry.taken)
    }

    /// Notes that a coin was touched. Counted or not, it may now be on its way out.
    pub fn mark_touched(&mut self, node: InstanceId) {
        if let Some(slot) = self.lookout.slot(node) {
            self.entries[slot].touched = true;
        }
    }

    /// Notes that a coin was counted. It is gone, however long it stays in the tree.
    pub fn mark_collected(&mut self, node: InstanceId) {
        if let Some(slot) = self.lookout.slot(node) {
            self.entries[slot].taken = true;
        }
    }

    /// What the next instance of this level needs to bring the checkpoint's spawns back.
    pub fn spawn_recipes(&self) -> SpawnRecipes {
        let kept =
            self.entries.iter().filter(|(_, it)| it.is_early() || (it.pinned && it.transient));
        SpawnRecipes(kept.map(|(_, entry)| (entry.id.clone(), entry.heirloom())).collect())
    }

    /// Takes over the previous instance's [`World::spawn_recipes`].
    pub fn inherit(&mut self, spawn_recipes: SpawnRecipes) {
        self.inherited = spawn_recipes;
    }
}
