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
use super::removals::{Interest, Removal, RemovalWatcher};
use super::touches;
use crate::engine::{Held, tree};
use crate::tracking::coverage::discovery::Discovery;
use crate::tracking::objects::{Comparer, NodeIds, Objects, Reader};
use crate::tracking::state::placement::Kind;

/// A node may drop a helper of its own, such as an editor-only label, in its first ticks.
const SETTLING_FRAMES: u64 = 2;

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
    /// The spawns and their parts that the checkpoint's snapshot names. Others are dropped once gone.
    needed: FxHashSet<usize>,
    /// The nodes whose first connections are still to be noted, each with the frames on which it came.
    pub settling: VecDeque<(usize, Frames)>,
    /// The spawns that are not tracked, and nothing under them either.
    left_alone: FxHashSet<InstanceId>,
    /// While this is set, a restore takes the nodes that it would free out of the tree, and lists them here.
    pub spared: Option<Vec<Gd<Node>>>,
    /// During a restore, the nodes that have come, gone or moved since it last looked.
    pub changed: Option<FxHashSet<usize>>,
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

    /// Reads the values of these nodes.
    pub fn reader(&self) -> Reader<'_> {
        Reader::new(&self.objects, self)
    }

    /// Compares values with their first values.
    pub fn comparer(&self) -> Comparer<'_> {
        Comparer { objects: &self.objects, nodes: self }
    }

    /// Has a spawn left as it is, with all under it.
    pub fn leave_alone(&mut self, spawn: &Gd<Node>) {
        self.left_alone.retain(|other| other.lookup_validity());
        self.left_alone.insert(spawn.instance_id());
    }

    pub fn is_left_alone(&self, node: &Gd<Node>) -> bool {
        !self.left_alone.is_empty()
            && tree::lineage(node)
                .any(|step| self.left_alone.contains(&step.instance_id_unchecked()))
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

    pub fn player_id(&self, node: &Gd<Node>) -> Option<NodeId> {
        let is_node = |(_, player): &(_, &Gd<Node>)| crate::engine::same(player, node);
        self.players.iter().find(is_node).map(|(&id, _)| Step::Player(id).into())
    }

    pub fn players(&self) -> impl Iterator<Item = Gd<Node>> {
        self.players.values().filter_map(Held::alive)
    }

    /// The id of any node, tracked or not.
    pub fn id_of(&self, node: &Gd<Node>) -> NodeId {
        self.paths.id_of(node, &|node| {
            let index = self.watcher.index_of(node.instance_id_unchecked());
            let tracked = index.and_then(|index| self.nodes.get(index));
            tracked.map(|tracked| tracked.id.clone()).or_else(|| self.player_id(node))
        })
    }

    /// The node that has this id now, if it is in the tree to stay.
    pub fn find(&self, id: &NodeId) -> Option<Gd<Node>> {
        self.look_up(id).filter(|node| !tree::is_gone_from(&self.paths.root, node))
    }

    fn look_up(&self, id: &NodeId) -> Option<Gd<Node>> {
        match (self.with_id(id), id.split()) {
            (Some(tracked), _) => tracked.node(),
            (None, None) => self.paths.root.alive(),
            (None, Some((_, Step::Player(player)))) => self.players.get(player)?.alive(),
            (None, Some((parent, step))) => self.paths.child(&self.look_up(parent)?, step),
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
            self.settling.push_back((index, Frames::now()));
        }
        self.watch(index);
        self.note_change(index);
    }

    pub fn unbind(&mut self, index: usize) {
        if let Some(instance) =
            self.nodes.get_mut(index).and_then(|tracked| tracked.instance.take())
        {
            self.watcher.unwatch(instance.node.instance_id_unchecked());
        }
    }

    fn watch(&self, index: usize) {
        let Some(tracked @ TrackedNode { instance: Some(instance), .. }) = self.nodes.get(index)
        else {
            return;
        };
        let interest = if !self.is_needed(index) || !tracked.origin.is_replaceable() {
            Interest::None
        } else if tracked.recipe.wants_spare() {
            Interest::ConnectionsAndCopy
        } else {
            Interest::Connections
        };
        self.watcher.watch(instance.node.instance_id_unchecked(), index, interest);
    }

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
        let is_spent = |tracked: &TrackedNode| {
            tracked.node().is_none()
                && (!self.is_needed(index) || tracked.status == NodeStatus::Unloaded)
        };
        if self.nodes.get(index).is_some_and(is_spent) {
            self.remove(index);
        }
    }

    /// Forgets the nodes whose scene was freed while nothing watched.
    pub fn remove_unloaded(&mut self) {
        let is_unloaded = |index| {
            self.nodes
                .get(index)
                .is_some_and(|tracked| tracked.instance.is_some() && tracked.node().is_none())
        };
        let indices = self.nodes.iter().map(|(index, _)| index);
        for index in indices.filter(|&index| is_unloaded(index)).collect::<Vec<_>>() {
            self.remove(index);
        }
    }

    /// Catches up with the nodes that have left the tree.
    pub fn apply_removals(&mut self) {
        // Backwards, so that a node is met before the parts that merely left along with it.
        let mut last_node = None;
        for removal in self.watcher.take().into_iter().rev() {
            match removal {
                Removal::Node { instance, departure, remains } => {
                    last_node = Some(instance);
                    let Some(index) = self.watcher.index_of(instance) else { continue };
                    let node = self.nodes.get(index).and_then(TrackedNode::node);
                    if node.is_some_and(|node| {
                        tree::leaves_with_parent(&node)
                            && !tree::is_gone_from(&self.paths.root, &node)
                    }) {
                        continue;
                    }
                    let with_section = self.left_with_section(index);
                    let Some(tracked) = self.nodes.get_mut(index) else { continue };
                    tracked.status = tracked.status.after_exit(with_section);
                    if let Some(remains) = remains {
                        tracked.recipe.keep(remains);
                    }
                    if let Some(departure) = departure {
                        let first = &mut tracked.removals().departure;
                        *first = Some(first.map_or(departure, |first| first.min(departure)));
                    }
                    if tracked.node().is_none_or(|node| tree::is_doomed(&node)) {
                        self.unbind(index);
                    }
                    self.note_change(index);
                    if !self.is_restoring() {
                        self.remove_if_spent(index);
                    }
                }
                Removal::Part { of, .. } if last_node == Some(of) => {}
                Removal::Part { of, path, frame } => {
                    let has_settled =
                        |instance: &Instance| frame > instance.tracked_since + SETTLING_FRAMES;
                    if let Some(tracked) = self.with_instance(of)
                        && tracked.instance.as_ref().is_some_and(has_settled)
                    {
                        tracked.removals().lost.insert(path);
                    }
                }
            }
        }
    }

    /// Whether a node that has just left went along with a parent that nothing tracks.
    fn left_with_section(&self, index: usize) -> bool {
        self.nodes.get(index).is_some_and(|tracked| {
            !tracked.id.is_in_spawn()
                && tracked.home().lineage().all(|above| self.index_of(above).is_none())
                && self.find(tracked.home()).is_none()
        })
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
