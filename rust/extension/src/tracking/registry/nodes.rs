//! The tracked nodes of one world: by index, by id and by instance.

use std::collections::VecDeque;
use std::rc::Rc;

use checkpoints_core::world::{NodeId, NodeStatus, Origin, Step};
use checkpoints_core::{Id, PlayerId};
use godot::classes::Engine;
use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use slab::Slab;

use super::node::{Instance, TrackedNode};
use super::paths::{self, Paths};
use super::removals::{Interest, NodeRemoval, PartRemoval, Removal, RemovalWatcher};
use super::touches;
use crate::engine::{Held, same, tree};
use crate::tracking::coverage::discovery::Discovery;
use crate::tracking::objects::{Comparer, NodeIds, Objects, Reader};
use crate::tracking::state::placement::Kind;

/// A node may drop a helper of its own, such as an editor-only label, in its first ticks.
const SETTLING_FRAMES: u64 = 2;

/// The tracked nodes of one world. A node's *index* is its key in `nodes`.
pub struct Registry {
    pub discovery: Rc<Discovery>,
    pub paths: Rc<Paths>,
    pub nodes: Slab<TrackedNode>,
    pub watcher: RemovalWatcher,
    pub objects: Rc<Objects>,
    /// The objects that nodes have started with, until their records are read.
    pub start_keys: Vec<Id>,

    by_id: FxHashMap<NodeId, usize>,
    players: FxHashMap<PlayerId, Gd<Node>>,
    /// The spawns and their parts that the checkpoint's snapshot names. Others are dropped once
    /// gone.
    needed: FxHashSet<usize>,
    /// The nodes whose first connections are still to be noted, oldest first.
    pub settling: VecDeque<Settling>,
    /// The spawns that are not tracked, and nothing under them either.
    left_alone: FxHashSet<InstanceId>,
    /// While this is set, a restore takes the nodes that it would free out of the tree, and lists
    /// them here.
    pub spared: Option<Vec<Gd<Node>>>,
    /// During a restore, the nodes that have come, gone or moved since it last looked.
    pub changed: Option<FxHashSet<usize>>,
}

/// A node that has only just come, and may still be connecting signals.
pub struct Settling {
    pub index: usize,
    /// When it came.
    pub since: Frames,
}

impl Registry {
    pub fn new(discovery: Rc<Discovery>, objects: Rc<Objects>, paths: Rc<Paths>) -> Self {
        Self {
            discovery,
            paths,
            objects,
            start_keys: Vec::new(),

            nodes: Slab::new(),
            watcher: RemovalWatcher::default(),
            by_id: FxHashMap::default(),
            players: FxHashMap::default(),
            needed: FxHashSet::default(),
            settling: VecDeque::new(),
            spared: None,
            left_alone: FxHashSet::default(),
            changed: None,
        }
    }

    /// A reader that gives nodes the ids of this world.
    pub fn reader(&self) -> Reader<'_> {
        Reader::new(&self.objects, self)
    }

    /// Compares values with their first values.
    pub fn comparer(&self) -> Comparer<'_> {
        Comparer { objects: &self.objects, nodes: self }
    }

    /// Notes that a spawn is not to be tracked, nor anything under it.
    pub fn leave_alone(&mut self, spawn: &Gd<Node>) {
        self.left_alone.retain(|other| other.lookup_validity());
        self.left_alone.insert(spawn.instance_id());
    }

    /// Whether `node` is, or lies under, a spawn that was given to [`Registry::leave_alone`].
    pub fn is_left_alone(&self, node: &Gd<Node>) -> bool {
        if self.left_alone.is_empty() {
            return false;
        }
        tree::lineage(node).any(|step| self.left_alone.contains(&step.instance_id_unchecked()))
    }

    pub fn is_restoring(&self) -> bool {
        self.changed.is_some()
    }

    pub fn reserve(&mut self, more: usize) {
        self.nodes.reserve(more);
        self.by_id.reserve(more);
    }

    pub fn insert(&mut self, tracked: TrackedNode) -> usize {
        let id = tracked.id.clone();
        let index = self.nodes.insert(tracked);
        self.by_id.insert(id, index);
        index
    }

    pub fn remove(&mut self, index: usize) {
        self.unbind(index);
        self.needed.remove(&index);
        if let Some(tracked) = self.nodes.try_remove(index) {
            self.by_id.remove(&tracked.id);
        }
    }

    pub fn index_of(&self, id: &NodeId) -> Option<usize> {
        self.by_id.get(id).copied()
    }

    pub fn with_id(&self, id: &NodeId) -> Option<&TrackedNode> {
        self.nodes.get(self.index_of(id)?)
    }

    /// The tracked node that this instance stands for.
    pub fn tracked(&self, instance: InstanceId) -> Option<&TrackedNode> {
        self.nodes.get(self.watcher.index_of(instance)?)
    }

    /// What [`Registry::tracked`] gives, to be changed.
    pub fn with_instance(&mut self, instance: InstanceId) -> Option<&mut TrackedNode> {
        self.nodes.get_mut(self.watcher.index_of(instance)?)
    }

    /// Says which node is a player. Its place and existence belong to the respawn.
    pub fn set_player(&mut self, id: PlayerId, player: Gd<Node>) {
        if let Some(tracked) = self.with_instance(player.instance_id()) {
            tracked.origin = Origin::Player;
        }
        self.discovery.add_player(player.instance_id());
        self.players.insert(id, player);
    }

    /// The id of `node`, if it is a player.
    pub fn player_id(&self, node: &Gd<Node>) -> Option<NodeId> {
        for (&id, player) in &self.players {
            if same(player, node) {
                return Some(Step::Player(id).into());
            }
        }
        None
    }

    pub fn players(&self) -> impl Iterator<Item = Gd<Node>> {
        self.players.values().filter_map(Held::alive)
    }

    /// The id of any node, tracked or not.
    pub fn id_of(&self, node: &Gd<Node>) -> NodeId {
        self.paths.id_of(node, &|node| match self.tracked(node.instance_id_unchecked()) {
            Some(tracked) => Some(tracked.id.clone()),
            None => self.player_id(node),
        })
    }

    /// The node that has this id now, if it is in the tree to stay.
    pub fn find(&self, id: &NodeId) -> Option<Gd<Node>> {
        self.look_up(id).filter(|node| !tree::is_gone_from(&self.paths.root, node))
    }

    /// The node that has this id now, even if it is out of the tree or on its way out.
    fn look_up(&self, id: &NodeId) -> Option<Gd<Node>> {
        if let Some(tracked) = self.with_id(id) {
            return tracked.node();
        }
        match id.split() {
            None => self.paths.root.alive(),
            Some((_, Step::Player(player))) => self.players.get(player)?.alive(),
            Some((parent, step)) => self.paths.child(&self.look_up(parent)?, step),
        }
    }

    /// Makes `node` the one that stands for a tracked node.
    pub fn bind(&mut self, index: usize, node: &Gd<Node>, frame: u64) {
        self.unbind(index);
        let Some(tracked) = self.nodes.get_mut(index) else { return };

        tracked.instance = node.alive().map(|node| Instance {
            kind: Kind::of(&node),
            node,
            tracked_since: frame,
            unchanged: None,
        });
        tracked.status = NodeStatus::InPlace;
        if let Some(removals) = &mut tracked.removals {
            // The new node is whole.
            removals.lost.clear();
            removals.lost_earlier.clear();
        }

        if tracked.plan.pickup_kind.is_some() {
            (self.discovery.watch_pickup)(node);
        }
        if tracked.plan.is_scripted_area {
            touches::watch(&self.discovery, node);
        }
        if tracked.plan.has_connections {
            tracked.connections.get_mut().get_or_insert_default().note_new_instance();
            self.settling.push_back(Settling { index, since: Frames::now() });
        }

        self.watch(index);
        self.note_change(index);
    }

    /// Leaves a tracked node with no node that stands for it.
    pub fn unbind(&mut self, index: usize) {
        if let Some(tracked) = self.nodes.get_mut(index)
            && let Some(instance) = tracked.instance.take()
        {
            self.watcher.unwatch(instance.node.instance_id_unchecked());
        }
    }

    /// Tells the watcher what to read off a node when it leaves the tree.
    fn watch(&self, index: usize) {
        let Some(tracked) = self.nodes.get(index) else { return };
        let Some(instance) = &tracked.instance else { return };

        let interest = if !self.is_needed(index) || !tracked.origin.is_replaceable() {
            Interest::None
        } else if tracked.recipe.wants_spare() {
            Interest::ConnectionsAndCopy
        } else {
            Interest::Connections
        };
        self.watcher.watch(instance.node.instance_id_unchecked(), index, interest);
    }

    /// Makes a restore that is in progress look at this node again.
    pub fn note_change(&mut self, index: usize) {
        if let Some(changed) = &mut self.changed {
            changed.insert(index);
        }
    }

    /// Whether a restore may have to make this node again.
    pub fn is_needed(&self, index: usize) -> bool {
        self.nodes.get(index).is_some_and(|tracked| !tracked.id.is_in_spawn())
            || self.needed.contains(&index)
    }

    /// Notes that the checkpoint's snapshot names a node.
    pub fn retain(&mut self, index: usize) {
        if !self.is_needed(index) {
            self.needed.insert(index);
            // Now that it may be rebuilt, its connections are wanted when it leaves.
            self.watch(index);
        }
    }

    /// Notes that the checkpoint's snapshot does not name a node.
    pub fn release(&mut self, index: usize) {
        self.needed.remove(&index);
        self.remove_if_spent(index);
    }

    /// Forgets a node that is freed and has nothing to be remembered for.
    fn remove_if_spent(&mut self, index: usize) {
        let Some(tracked) = self.nodes.get(index) else { return };
        if tracked.node().is_some() {
            return;
        }
        if !self.is_needed(index) || tracked.status == NodeStatus::Unloaded {
            self.remove(index);
        }
    }

    /// Forgets the nodes whose scene was freed while nothing watched.
    pub fn remove_unloaded(&mut self) {
        let mut unloaded = Vec::new();
        for (index, tracked) in &self.nodes {
            // Had the watcher seen it go, it would have been unbound.
            if tracked.instance.is_some() && tracked.node().is_none() {
                unloaded.push(index);
            }
        }
        for index in unloaded {
            self.remove(index);
        }
    }

    /// Catches up with the nodes that have left the tree.
    pub fn apply_removals(&mut self) {
        // Backwards, so that a node is met before the parts that merely left along with it.
        let mut last_node = None;
        for removal in self.watcher.take().into_iter().rev() {
            match removal {
                Removal::Node(removal) => {
                    last_node = Some(removal.instance);
                    self.apply_node_removal(removal);
                }
                Removal::Part(removal) if last_node == Some(removal.of) => {}
                Removal::Part(removal) => self.apply_part_removal(removal),
            }
        }
    }

    fn apply_node_removal(&mut self, removal: NodeRemoval) {
        let Some(index) = self.watcher.index_of(removal.instance) else { return };

        // A node above it is leaving, as when the level closes, and this one has merely gone ahead.
        if let Some(node) = self.nodes.get(index).and_then(TrackedNode::node)
            && tree::leaves_with_parent(&node)
            && !tree::is_gone_from(&self.paths.root, &node)
        {
            return;
        }

        let with_section = self.left_with_section(index);
        let Some(tracked) = self.nodes.get_mut(index) else { return };
        tracked.status = tracked.status.after_exit(with_section);
        if let Some(remains) = removal.remains {
            tracked.recipe.keep(remains);
        }
        if let Some(departure) = removal.departure {
            tracked.removals().note_departure(departure);
        }

        // A node that was only taken out or moved stays bound, so that it can be put back itself.
        if tracked.node().is_none_or(|node| tree::is_doomed(&node)) {
            self.unbind(index);
        }
        self.note_change(index);
        // A restore knows nodes by their indices, and a new node could take one that is given up.
        if !self.is_restoring() {
            self.remove_if_spent(index);
        }
    }

    fn apply_part_removal(&mut self, removal: PartRemoval) {
        if let Some(tracked) = self.with_instance(removal.of)
            && let Some(instance) = &tracked.instance
            && removal.frame > instance.tracked_since + SETTLING_FRAMES
        {
            tracked.removals().lost.insert(removal.path);
        }
    }

    /// Whether a node that has just left went along with a parent that nothing tracks.
    fn left_with_section(&self, index: usize) -> bool {
        let Some(tracked) = self.nodes.get(index) else { return false };
        !tracked.id.is_in_spawn()
            && tracked.home().lineage().all(|above| self.index_of(above).is_none())
            && self.find(tracked.home()).is_none()
    }
}

impl NodeIds for Registry {
    fn id_of(&self, node: &Gd<Node>) -> NodeId {
        Registry::id_of(self, node)
    }

    fn referred_to(&self, id: &NodeId) -> Option<Gd<Node>> {
        self.find(id).or_else(|| paths::find_outside(id))
    }
}

pub fn physics_frame() -> u64 {
    Engine::singleton().get_physics_frames()
}

/// The engine's counts of its two kinds of frame.
#[derive(Clone, Copy)]
pub struct Frames {
    physics: u64,
    process: u64,
}

impl Frames {
    pub fn now() -> Self {
        let engine = Engine::singleton();
        Self { physics: engine.get_physics_frames(), process: engine.get_process_frames() }
    }

    /// Whether a whole frame of each kind has passed since `earlier`.
    pub fn is_well_after(self, earlier: Self) -> bool {
        self.physics > earlier.physics + 1 && self.process > earlier.process + 1
    }
}
