//! A level's checkpoints, by id.

use std::cell::RefCell;
use std::rc::Rc;

use checkpoints_core::{Id, LitMode, Ordering, Touch, WarpOrder};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::{CheckpointRef, RunHandle, SpawnInfo};
use crate::engine::tree;
use crate::tracking::Paths;
use crate::visuals::Look;

/// The checkpoints that are in a level, or have been.
pub struct Checkpoints {
    run: RunHandle,
    paths: Rc<Paths>,
    by_id: RefCell<FxHashMap<Id, CheckpointRef>>,
    identities: RefCell<FxHashMap<InstanceId, Identity>>,
    /// Those that have entered the tree, and have no id yet.
    new: RefCell<Vec<CheckpointRef>>,
    /// Each that has been active, as last seen, in case its node is freed.
    pub(super) spawn_infos: RefCell<FxHashMap<Id, SpawnInfo>>,
}

/// How a checkpoint's node is known to the rules.
#[derive(Clone)]
struct Identity {
    id: Id,
    /// The `checkpoint_id` that it was made from.
    named: StringName,
    added_in_play: bool,
}

impl Checkpoints {
    pub(super) fn new(run: RunHandle, paths: Rc<Paths>) -> Self {
        Self {
            run,
            paths,
            by_id: RefCell::default(),
            identities: RefCell::default(),
            new: RefCell::default(),
            spawn_infos: RefCell::default(),
        }
    }

    /// Notes a checkpoint that has entered the tree, and is yet to be given to [`Checkpoints::add`].
    pub(super) fn note_new(&self, checkpoint: CheckpointRef) {
        self.new.borrow_mut().push(checkpoint);
    }

    /// Hands over the checkpoints that have no id yet.
    pub(super) fn take_new(&self) -> Vec<CheckpointRef> {
        self.new.take()
    }

    /// Takes in a checkpoint. One that was here before keeps its id, wherever it has been moved.
    pub(super) fn add(&self, checkpoint: &CheckpointRef) -> Option<Id> {
        let named = checkpoint.in_tree()?.named_id();
        let known = self.identities.borrow().get(&checkpoint.id()).cloned();
        let identity = match known {
            Some(known) if known.named == named => known,
            _ => {
                // The game may have changed its `checkpoint_id`, which frees the old id.
                self.remove(checkpoint.id());
                let id = self.new_id(&checkpoint.node, &named.to_string());
                Identity { id, named, added_in_play: self.paths.is_in_play() }
            }
        };

        let id = identity.id.clone();
        let mut identities = self.identities.borrow_mut();
        if let Some(replaced) = self.by_id.borrow_mut().insert(id.clone(), checkpoint.clone()) {
            identities.remove(&replaced.id());
        }
        identities.insert(checkpoint.id(), identity);
        Some(id)
    }

    /// Forgets a checkpoint's id, and returns the checkpoint.
    pub(super) fn remove(&self, instance: InstanceId) -> Option<CheckpointRef> {
        let identity = self.identities.borrow_mut().remove(&instance)?;
        self.by_id.borrow_mut().remove(&identity.id)
    }

    /// Every checkpoint, whether or not it has an id yet.
    pub(super) fn all(&self) -> Vec<CheckpointRef> {
        let mut all = self.new.borrow().clone();
        all.extend(self.by_id.borrow().values().cloned());
        all
    }

    /// Forgets every id, which makes all checkpoints new ones.
    pub(super) fn forget_ids(&self) {
        self.identities.take();
        let mut all: Vec<_> = self.by_id.take().into_values().collect();
        // Of two with the same name, the one that was made first gets it.
        all.sort_by_key(|checkpoint| checkpoint.id());
        self.new.borrow_mut().extend(all);
    }

    /// An id that no other checkpoint has: from the `checkpoint_id` that it is `named`, or else from its path.
    fn new_id(&self, node: &Gd<Node>, named: &str) -> Id {
        if !named.is_empty() {
            if self.is_name_free(named) {
                return self.id_for(named);
            }
            let advice = "Give each its own checkpoint_id.";
            self.run
                .warn_once(node, format!("Another checkpoint has the id \"{named}\". {advice}"));
        }

        let mut path = self.paths.path_of(node).to_string();
        while !self.is_name_free(&path) {
            path.push('+');
        }
        self.id_for(&path)
    }

    /// The id of the checkpoint that this level calls `name`.
    fn id_for(&self, name: &str) -> Id {
        self.run.read(|run| run.progress().checkpoint_id(name))
    }

    /// Whether no checkpoint has this name, other than one that is about to be freed.
    fn is_name_free(&self, name: &str) -> bool {
        self.get(&self.id_for(name)).is_none_or(|other| tree::is_doomed(&other.node))
    }

    /// The checkpoint with this id, if it is in the tree.
    pub fn get(&self, id: &str) -> Option<CheckpointRef> {
        self.by_id.borrow().get(id).filter(|checkpoint| checkpoint.in_tree().is_some()).cloned()
    }

    pub fn id_of(&self, instance: InstanceId) -> Option<Id> {
        self.identities.borrow().get(&instance).map(|identity| identity.id.clone())
    }

    pub fn active_id(&self) -> Option<Id> {
        self.run.read(|run| run.progress().route().active().cloned())
    }

    pub fn has_reached(&self, instance: InstanceId) -> bool {
        let Some(id) = self.id_of(instance) else { return false };
        self.run.read(|run| run.progress().route().has_reached(&id))
    }

    /// Whether there have been checkpoints, and all are gone.
    pub(super) fn are_all_gone(&self) -> bool {
        let by_id = self.by_id.borrow();
        !by_id.is_empty() && by_id.values().all(|checkpoint| tree::is_gone(&checkpoint.node))
    }

    /// What the rules need to know of a checkpoint, enabled or not.
    pub fn touch_of(&self, instance: InstanceId) -> Option<Touch> {
        let Identity { id, added_in_play, .. } = self.identities.borrow().get(&instance)?.clone();
        let checkpoint = self.get(&id)?;
        let node = checkpoint.alive()?;
        // A level that is loaded again will not have this node, so the progress keeps its spawn.
        let spawn = if added_in_play { Some(node.spawn_info().spawn.to_array()) } else { None };
        Some(Touch { id, spawn, tree_position: tree::position(&checkpoint.node), ..node.touch() })
    }

    /// What the rules need to know of a checkpoint, if it is enabled.
    pub fn enabled_touch(&self, instance: InstanceId) -> Option<Touch> {
        let checkpoint = self.get(&self.id_of(instance)?)?;
        if checkpoint.alive()?.is_enabled() { self.touch_of(instance) } else { None }
    }

    /// [`Checkpoints::enabled_touch`], with all that this `ordering` asks about.
    pub(super) fn touch_in_order(&self, instance: InstanceId, ordering: Ordering) -> Option<Touch> {
        let mut touch = self.enabled_touch(instance)?;
        if ordering == Ordering::Strict {
            touch.previous_order = self.order_before(touch.order);
        }
        Some(touch)
    }

    /// What the rules need to know of a checkpoint, if it is ticked as activated in the inspector.
    pub(super) fn preset_touch(&self, instance: InstanceId) -> Option<Touch> {
        let checkpoint = self.get(&self.id_of(instance)?)?;
        if checkpoint.alive()?.is_preset() { self.touch_of(instance) } else { None }
    }

    /// The checkpoints that the level starts with as reached.
    pub(super) fn presets(&self) -> Vec<Touch> {
        self.instances().filter_map(|instance| self.preset_touch(instance)).collect()
    }

    /// The enabled checkpoints, in the order in which debug mode warps through them.
    pub fn warp_order(&self) -> WarpOrder {
        WarpOrder::new(
            self.instances().filter_map(|instance| self.enabled_touch(instance)).collect(),
        )
    }

    /// The order of each checkpoint that is in the tree.
    pub(super) fn orders(&self) -> FxHashMap<Id, i64> {
        let mut orders = FxHashMap::default();
        for (id, checkpoint) in self.by_id.borrow().iter() {
            if let Some(checkpoint) = checkpoint.in_tree() {
                orders.insert(id.clone(), checkpoint.touch().order);
            }
        }
        orders
    }

    fn instances(&self) -> impl Iterator<Item = InstanceId> + use<> {
        self.identities.borrow().keys().copied().collect::<Vec<_>>().into_iter()
    }

    /// The highest order below `order` among the enabled checkpoints, or 0.
    pub(super) fn order_before(&self, order: i64) -> i64 {
        let mut highest = 0;
        for checkpoint in self.by_id.borrow().values() {
            if let Some(checkpoint) = checkpoint.in_tree()
                && checkpoint.is_enabled()
            {
                let other = checkpoint.touch().order;
                if other < order {
                    highest = highest.max(other);
                }
            }
        }
        highest
    }

    /// The spawn of the level's first checkpoint.
    pub(super) fn any_spawn(&self) -> Option<Vector2> {
        let first = self.by_id.borrow().values().min_by_key(|checkpoint| checkpoint.id())?.clone();
        Some(first.in_tree()?.spawn_info().spawn)
    }

    /// Where the active checkpoint puts a player, if it is in this room.
    pub fn spawn_here(&self) -> Option<Vector2> {
        let info = self.active_spawn_info()?;
        let is_here = self.run.read(|run| run.progress().respawns_here());
        is_here.then_some(info.spawn)
    }

    /// The active checkpoint as it stands, or as it last stood.
    pub fn active_spawn_info(&self) -> Option<SpawnInfo> {
        self.spawn_info(&self.active_id()?)
    }

    /// A checkpoint as it stands, or as it last stood.
    pub(super) fn spawn_info(&self, id: &Id) -> Option<SpawnInfo> {
        if let Some(checkpoint) = self.get(id)
            && let Some(checkpoint) = checkpoint.alive()
        {
            self.remember(id.clone(), checkpoint.spawn_info());
        }
        if let Some(known) = self.spawn_infos.borrow().get(id) {
            return Some(known.clone());
        }

        // Its node was never seen, as when a save has brought it.
        let recorded = self.run.read(|run| run.progress().route().spawn_of(id))?;
        Some(SpawnInfo::at(Vector2::from_array(recorded)))
    }

    /// Says what a checkpoint means to a respawn for as long as it has no node.
    pub fn remember(&self, id: Id, info: SpawnInfo) {
        self.spawn_infos.borrow_mut().insert(id, info);
    }

    /// The active checkpoint's id, if it was part of the level and has been freed.
    pub(super) fn freed_active_id(&self) -> Option<Id> {
        let id = self.active_id()?;
        let checkpoint = self.by_id.borrow().get(&id)?.clone();
        let added_in_play = self.identities.borrow().get(&checkpoint.id())?.added_in_play;
        (checkpoint.alive().is_none() && !added_in_play).then_some(id)
    }

    /// Tells the run what a map shows of each reached checkpoint that is here, for when the room is not.
    pub(super) fn describe_reached(&self) {
        let mut reached = Vec::new();
        self.run.read(|run| {
            reached
                .extend(run.progress().route().reached().map(|checkpoint| checkpoint.id.clone()));
        });
        for id in reached {
            let Some(checkpoint) = self.get(&id) else { continue };
            let Some(node) = checkpoint.alive() else { continue };
            let position = node.spawn_info().position.to_array();
            let is_rest_point = node.touch().is_rest_point;
            self.run.change(|run| run.describe_checkpoint(&id, position, is_rest_point));
        }
    }

    /// Brings every checkpoint's look in line with the route.
    pub(super) fn relight(&self, mode: LitMode) {
        let lit = self.run.read(|run| run.progress().route().lit(mode));
        // Showing a look emits signals, so the list is made first.
        let mut outdated = Vec::new();
        for (id, checkpoint) in self.by_id.borrow().iter() {
            let look = if lit.contains(id) { Look::Lit } else { Look::Unlit };
            if checkpoint.alive().is_some_and(|checkpoint| !checkpoint.shows(look)) {
                outdated.push((checkpoint.clone(), look));
            }
        }

        // The signals come in the order in which the checkpoints were made, and not in that of a hash.
        outdated.sort_by_key(|(checkpoint, _)| checkpoint.id());
        for (checkpoint, look) in outdated {
            if let Some(checkpoint) = checkpoint.alive() {
                checkpoint.show(look);
            }
        }
    }
}
