//! The tracked nodes under one root: capturing them, and returning them to a capture.

use std::rc::Rc;

use checkpoints_core::save::is_project_scene;
use checkpoints_core::world::{
    Extent, History, Moment, NodeId, NodeState, NodeStatus, RestoreTarget, Snapshot, Wanted,
};
use checkpoints_core::{Id, PlayerId};
use godot::prelude::*;

use super::adopt::Adopter;
use super::capture::{self, CapturePurpose};
use super::coverage::discovery::{Discovery, Owns, Share};
use super::coverage::rule::{Detail, Partial};
use super::objects::Objects;

use super::registry::nodes::Registry;
use super::registry::paths::{LoadPhase, Paths};
use super::registry::plan::Plans;
use super::restore::audit::Audit;
use super::restore::structure::Restore;
use super::restore::target::{self, SpawnRecipes};
use super::restore::{embedded, hud, tweens};
use crate::engine::message::name_of;
use crate::engine::{physics, tree};

/// The tracked nodes under one root.
pub struct World {
    pub(super) registry: Registry,
    adopter: Adopter,
    /// Held while it is open, which makes the discovery keep new nodes for it.
    listening: Option<Rc<()>>,
    /// What the last restore found no node for, such as the coins of a section that is not loaded.
    pending: Snapshot,

    /// The spawns of the level's previous instance, until a restore has used them.
    inherited: SpawnRecipes,
    /// Whether the checkpoint was captured in another instance of the level.
    has_foreign_checkpoint: bool,
    /// Whether the level has opened at that checkpoint, and was not walked into.
    opened_at_checkpoint: bool,
    /// What code had added to the HUDs by the end of such a level's first frame.
    hud_at_checkpoint: Option<Vec<NodeState>>,
}

/// A `CheckpointPickup`, or a game's own coin.
pub struct PickupNode<'a> {
    /// What snapshots and the level's record know it by.
    pub id: &'a NodeId,
    /// Always an `Area2D`.
    pub node: Gd<Node>,
    /// What its tracker says that a touch collects.
    pub kind: Option<&'a Id>,
}

impl World {
    /// An empty world. [`World::open`] fills it.
    pub fn new(
        discovery: Rc<Discovery>,
        objects: Rc<Objects>,
        paths: Rc<Paths>,
        owns: impl Fn(&Gd<Node>) -> bool + 'static,
    ) -> Self {
        Self {
            adopter: Adopter::new(Plans::new(discovery.warnings.clone()), Box::new(owns)),
            registry: Registry::new(discovery, objects, paths),
            listening: None,
            pending: Snapshot::default(),
            inherited: SpawnRecipes::default(),
            has_foreign_checkpoint: false,
            opened_at_checkpoint: false,
            hud_at_checkpoint: None,
        }
    }

    /// Takes in every tracked node that `is_wanted`, and notes how it stands as the level's start.
    pub(super) fn open(&mut self, is_wanted: &Owns) {
        let discovery = self.registry.discovery.clone();
        self.listening = Some(discovery.open_worlds.clone());
        self.registry.remove_unloaded();
        self.registry.watcher.start(discovery.scenes().clone());
        let sightings = discovery.survey(Share {
            owns: &|node| (self.adopter.owns)(node) && is_wanted(node),
            level: self.registry.paths.level_root(),
        });
        self.adopter.adopt_all(&mut self.registry, sightings);
    }

    /// Stops watching, because the level is leaving the tree with all its nodes.
    pub fn close(&mut self) {
        if self.listening.take().is_some() && self.registry.paths.is_level {
            embedded::reset(&self.registry);
        }
        self.registry.watcher.stop();
    }

    /// Catches up with the nodes that have entered and left the tree.
    pub fn sync(&mut self) {
        self.adopter.sync(&mut self.registry);
    }

    /// How far its level has come with loading, which decides whether a new node is a spawn.
    pub fn phase(&self) -> LoadPhase {
        self.registry.paths.phase.get()
    }

    /// Moves on to `phase`. What is still pending from the first frame when that ends is made as a
    /// spawn is.
    pub fn set_phase(&mut self, phase: LoadPhase) {
        if self.registry.paths.phase.get() != LoadPhase::Playing {
            self.sync();
            self.registry.paths.phase.set(phase);
            self.adopter.has_new_nodes |= phase == LoadPhase::Playing;
            if phase == LoadPhase::Playing
                && self.has_foreign_checkpoint
                && self.opened_at_checkpoint
            {
                self.hud_at_checkpoint = Some(hud::capture_items(&mut self.registry));
            }
        }
    }

    /// The world as it stands, with all that returns to `moment`.
    pub fn capture(&mut self, moment: Moment, purpose: CapturePurpose) -> Snapshot {
        self.sync();
        if matches!(moment, Moment::Rest | Moment::Never)
            && !self.adopter.plans.any_returns_to(moment)
        {
            return Snapshot::default();
        }
        self.registry.paths.forget_freed();
        let mut snapshot = capture::capture(&mut self.registry, moment, purpose);
        if self.registry.paths.is_level && matches!(moment, Moment::Checkpoint | Moment::Rest) {
            snapshot.tweens = tweens::capture(&self.registry, moment);
        }
        if moment == Moment::Checkpoint {
            // A manual save leaves the checkpoint as it is. Any other capture replaces it.
            if purpose != CapturePurpose::Copy {
                self.has_foreign_checkpoint = false;
                self.hud_at_checkpoint = None;
            }
            // A section keeps its state until it is loaded.
            snapshot.nodes.extend_from_slice(&self.pending.nodes);
            snapshot.gone.extend_from_slice(&self.pending.gone);
        }
        snapshot
    }

    /// Takes HUDs, cameras and sound out of `snapshot`.
    pub fn remove_shown_values(&self, snapshot: &mut Snapshot) {
        snapshot.nodes.retain(|state| !self.is_partly_tracked(&state.id));
        snapshot.gone.retain(|id| !self.is_partly_tracked(id));
    }

    fn is_partly_tracked(&self, id: &NodeId) -> bool {
        self.registry.with_id(id).is_some_and(|tracked| tracked.plan.detail.is_partial())
    }

    /// What a HUD showed as the level opened.
    pub fn shown_values(&self) -> Snapshot {
        let mut states = Vec::new();
        for (_, tracked) in &self.registry.nodes {
            if tracked.plan.detail.is_interface() && !tracked.plan.names.is_empty() {
                states.extend(tracked.start.clone());
            }
        }
        Snapshot::of_nodes(states)
    }

    /// Whether it has nodes, and a respawn returns them all to the checkpoint.
    pub fn follows_checkpoint(&self) -> bool {
        let plans = &self.adopter.plans;
        !self.registry.nodes.is_empty()
            && !plans.any_returns_to(Moment::Rest)
            && !plans.any_returns_to(Moment::Never)
    }

    /// The objects that are held by variables which return to the level's start.
    pub(super) fn held_at_start(&self) -> Vec<Id> {
        let mut keys = Vec::new();
        if !self.adopter.plans.any_returns_to(Moment::LevelStart) {
            return keys;
        }
        for (_, tracked) in &self.registry.nodes {
            let Some(start) = &tracked.start else { continue };
            for (field, value) in tracked.plan.fields.iter().zip(&start.values) {
                if let (Moment::LevelStart, Some(value)) = (field.moment, value) {
                    value.collect_keys(&mut keys);
                }
            }
        }
        keys
    }

    /// How many nodes it tracks.
    pub fn node_count(&self) -> usize {
        self.registry.nodes.len()
    }

    /// The id of a node, if it is tracked.
    pub fn id_of(&self, node: InstanceId) -> Option<&NodeId> {
        Some(&self.registry.nodes.get(self.registry.watcher.index_of(node)?)?.id)
    }

    /// Whether any of its values return to the level's start, wherever the checkpoint is.
    pub fn has_start_values(&self) -> bool {
        self.adopter.plans.any_returns_to(Moment::Rest)
            || self.adopter.plans.any_returns_to(Moment::LevelStart)
    }

    /// Whether a capture calls save hooks.
    pub fn has_hooks(&self) -> bool {
        self.adopter.plans.any_has_hooks()
    }

    /// All that is tracked of the players.
    pub fn capture_players(&mut self) -> Snapshot {
        self.sync();
        let mut nodes = Vec::new();
        for (_, tracked) in &self.registry.nodes {
            // A camera's limits belong to the room that it is in.
            if tracked.id.is_in_player() && tracked.plan.detail != Detail::Partial(Partial::Camera)
            {
                nodes.extend(capture::read(&self.registry, tracked, Moment::LevelStart));
            }
        }
        Snapshot::of_nodes(nodes)
    }

    /// The node that has this id now, if it is tracked.
    pub fn instance_of(&self, id: &NodeId) -> Option<InstanceId> {
        self.registry.with_id(id)?.node().map(|node| node.instance_id())
    }

    /// Whether nodes other than spawns have entered the tree since the last restore.
    pub fn has_new_nodes(&self) -> bool {
        self.adopter.has_new_nodes
    }

    /// Returns [`World::has_new_nodes`], and clears it.
    pub fn take_has_new_nodes(&mut self) -> bool {
        std::mem::take(&mut self.adopter.has_new_nodes)
    }

    /// The states that wait, if nodes have come that they may be for.
    pub(super) fn take_due(&mut self) -> Option<Snapshot> {
        if !self.take_has_new_nodes() || self.pending.is_empty() {
            return None;
        }
        Some(std::mem::take(&mut self.pending))
    }

    /// Begins a restore: frees, builds and moves nodes until they are those of `snapshot`. Their values
    /// are set afterwards, because freeing and building run code that may change them.
    pub(super) fn restore_structure<'a>(
        &mut self,
        snapshot: &'a Snapshot,
        extent: Extent,
        history: History,
    ) -> RestoreTarget<'a> {
        let mut target = target::match_snapshot(
            &mut self.registry,
            &mut self.inherited,
            snapshot,
            extent,
            history,
        );
        if extent != Extent::Listed {
            self.has_foreign_checkpoint |=
                history == History::Fresh && self.registry.paths.is_level;
            if history == History::Fresh {
                self.opened_at_checkpoint = extent == Extent::Whole;
            }
            if self.has_foreign_checkpoint {
                hud::leave_to_game(&self.registry, &mut target);
            }
        }
        Restore::run(&mut self.registry, &mut self.adopter, &target, history);
        if self.registry.paths.is_level
            && extent != Extent::Listed
            && tweens::restore(&self.registry, &snapshot.tweens, &target)
        {
            // Their callbacks may have added or freed nodes.
            self.adopter.sync(&mut self.registry);
            Restore::run(&mut self.registry, &mut self.adopter, &target, History::Fresh);
        }
        target
    }

    /// Ends a restore, once the values are set.
    pub(super) fn finish_restore(&mut self, target: &RestoreTarget, extent: Extent) {
        let registry = &mut self.registry;
        registry.changed = None;
        // A spawn that is gone, and that the snapshot does not list, will never be made again.
        let mut spawns = Vec::new();
        for (index, tracked) in &registry.nodes {
            if tracked.id.is_in_spawn()
                && target.covers(tracked.plan.moment)
                && let Some(wanted) = target.of(index, &tracked.id)
            {
                let is_needed = !matches!(wanted, Wanted::Unlisted) || tracked.node().is_some();
                spawns.push((index, is_needed));
            }
        }
        for (index, is_needed) in spawns {
            if is_needed { registry.retain(index) } else { registry.release(index) }
        }

        let pending = target.pending(|id| registry.index_of(id).is_some());
        match extent {
            Extent::Whole | Extent::WithoutPlayers => self.pending = pending,
            Extent::Listed => self.pending.combine(&pending),
            Extent::Only(_) => {}
        }
        self.adopter.has_new_nodes = false;
        if registry.paths.phase.get() == LoadPhase::Playing {
            self.inherited = SpawnRecipes::default();
        }
        registry.paths.forget_freed();
    }

    /// What returns the HUDs' items to the checkpoint, if that is from another instance of the level and
    /// they are known all the same.
    pub(super) fn hud_items_at_checkpoint(&mut self) -> Option<Snapshot> {
        if self.hud_at_checkpoint.is_some() {
            self.sync();
        }
        let snapshot = hud::only_items(&self.registry, self.hud_at_checkpoint.as_ref()?);
        if snapshot.is_empty() { None } else { Some(snapshot) }
    }

    /// Forgets the HUDs' items of a checkpoint that a load has replaced.
    pub fn forget_hud_items(&mut self) {
        self.hud_at_checkpoint = None;
    }

    /// Forgets the states that wait, because their checkpoint was forgotten.
    pub fn clear_pending(&mut self) {
        self.hud_at_checkpoint = None;
        self.pending = Snapshot::default();
    }

    /// Takes `snapshot` as the level's start, in place of what was seen when this world opened.
    pub fn set_start(&mut self, snapshot: &Snapshot) {
        for state in &snapshot.nodes {
            let index = self.registry.index_of(&state.id);
            let Some(tracked) = index.and_then(|index| self.registry.nodes.get_mut(index)) else {
                continue;
            };
            tracked.start = Some(state.clone());
            // Being unchanged since it entered the tree no longer means standing as at the start.
            if let Some(instance) = &mut tracked.instance {
                instance.unchanged = None;
            }
        }
    }

    /// Changes how a tracked node stood at the level's start, and returns its id.
    pub fn edit_start(&mut self, node: &Gd<Node>, edit: &dyn Fn(&mut NodeState)) -> Option<NodeId> {
        let tracked = self.registry.with_instance(node.instance_id())?;
        edit(tracked.start.as_mut()?);
        Some(tracked.id.clone())
    }

    /// Makes a section one that was never seen before.
    pub fn forget(&mut self, section: &Gd<Node>) {
        if !(self.adopter.owns)(section) {
            return;
        }
        self.sync();
        let old = self.registry.id_of(section);
        let mut inside = Vec::new();
        for (index, tracked) in &self.registry.nodes {
            if tracked.home().lineage().any(|id| *id == old) {
                inside.push(index);
            }
        }
        for index in inside {
            self.registry.remove(index);
        }

        // Its nodes are taken in again, under ids that no snapshot knows.
        self.registry.paths.renew(section);
        let sightings = self
            .registry
            .discovery
            .survey(Share { owns: &|node| tree::contains(section, node), level: None });
        self.adopter.adopt_all(&mut self.registry, sightings);
    }

    /// Stops tracking `root` and all under it.
    pub(super) fn remove_nodes_under(&mut self, root: &Gd<Node>) {
        if self.registry.watcher.index_of(root.instance_id_unchecked()).is_none() {
            return;
        }
        for node in tree::family(root) {
            if let Some(index) = self.registry.watcher.index_of(node.instance_id_unchecked()) {
                self.registry.remove(index);
            }
        }
    }

    /// Makes `player` the node that snapshots know as the player with this `id`.
    pub fn set_player(&mut self, id: PlayerId, player: &Gd<Node2D>) {
        self.registry.set_player(id, player.clone().upcast());
    }

    /// The kind that a touch of this node collects, if it is a tracked coin not yet collected.
    pub fn pickup_kind(&mut self, node: InstanceId) -> Option<Id> {
        let tracked = self.registry.with_instance(node)?;
        if tracked.status == NodeStatus::Collected {
            return None;
        }
        tracked.plan.pickup_kind.clone()
    }

    /// The pickups and coins that the level has placed, and that still exist.
    pub fn placed_pickups(&self) -> Vec<PickupNode<'_>> {
        let mut pickups = Vec::new();
        for (_, tracked) in &self.registry.nodes {
            let kind = tracked.plan.pickup_kind.as_ref();
            let is_pickup = tracked.plan.counts_itself || kind.is_some();
            if !is_pickup || tracked.id.is_in_spawn() {
                continue;
            }
            // A tracker of a folder gives its kind to every child, but only an area can be touched.
            if let Some(node) = tracked.node()
                && node.is_class("Area2D")
            {
                pickups.push(PickupNode { id: &tracked.id, node, kind });
            }
        }
        pickups
    }

    /// Whether a node is gone, or is a coin that was counted. None if it is not tracked.
    pub fn is_gone(&self, id: &NodeId) -> Option<bool> {
        let tracked = self.registry.with_id(id)?;
        if tracked.status == NodeStatus::Collected {
            return Some(true);
        }
        // It left with a section that play will load again, and is not gone for that.
        if tracked.status == NodeStatus::Unloaded {
            return Some(false);
        }
        match tracked.node() {
            Some(node) => Some(tree::is_gone_from(&self.registry.paths.root, &node)),
            None => Some(true),
        }
    }

    /// Takes out of `snapshot` all that it has of the players but their variables and listed properties.
    pub(super) fn remove_player_bodies(&self, snapshot: &mut Snapshot) {
        snapshot.gone.retain(|id| !id.is_in_player());
        for state in snapshot.nodes.iter_mut().filter(|state| state.id.is_in_player()) {
            let Some(tracked) = self.registry.with_id(&state.id) else { continue };
            if let Some(start) = &tracked.start
                && state.pose.is_some()
            {
                state.pose = start.pose;
                state.unmoved = true;
                state.visible = start.visible;
            }
            for (name, value) in state.names.iter().zip(&mut state.values) {
                let field = tracked.plan.fields.iter().find(|field| field.name == *name);
                if field.is_some_and(|field| field.is_builtin && !field.listed) {
                    *value = None;
                }
            }
        }
    }

    /// Whether this tracked node is never set back.
    pub fn is_kept(&mut self, node: InstanceId) -> bool {
        self.registry
            .with_instance(node)
            .is_some_and(|tracked| tracked.plan.moment == Moment::Never)
    }

    /// Makes its rays and shape casts look again. After a restore they would keep their last hit for a tick.
    pub fn refresh_casts(&self) {
        for (_, tracked) in &self.registry.nodes {
            if tracked.plan.is_cast
                && let Some(node) = tracked.node()
            {
                physics::refresh_cast(&node);
            }
        }
    }

    /// Notes that a coin was touched or collected.
    pub fn mark(&mut self, node: InstanceId, status: NodeStatus) {
        if let Some(tracked) = self.registry.with_instance(node) {
            tracked.status = status;
        }
    }

    /// The path of a spawn in `snapshot` that no scene file of the project describes.
    pub fn unsavable(&self, snapshot: &Snapshot) -> Option<String> {
        for state in snapshot.nodes.iter().rev() {
            let has_no_file = state.spawn().is_some_and(|spawn| !is_project_scene(&spawn.scene));
            if !has_no_file || !state.id.is_in_spawn() {
                continue;
            }
            let is_hud_item =
                self.registry.with_id(&state.id).is_some_and(|tracked| tracked.is_hud_item);
            if !is_hud_item && let Some(node) = self.registry.find(&state.id) {
                return Some(name_of(&node));
            }
        }
        None
    }

    /// Adds to `audit` what a restore of `snapshot` leaves unset.
    pub fn audit(&self, snapshot: &Snapshot, audit: &mut Audit) {
        audit.add(&self.registry, snapshot);
    }

    /// What the next instance of this level needs to bring the checkpoint's spawns back.
    pub fn spawn_recipes(&self) -> SpawnRecipes {
        SpawnRecipes::of(&self.registry)
    }

    /// Takes over the previous instance's [`World::spawn_recipes`].
    pub fn inherit(&mut self, spawn_recipes: SpawnRecipes) {
        self.inherited = spawn_recipes;
    }
}
