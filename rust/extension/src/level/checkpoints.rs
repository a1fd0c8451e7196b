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

pub struct Checkpoints {
    run: RunHandle,
    paths: Rc<Paths>,
    by_id: RefCell<FxHashMap<Id, CheckpointRef>>,
    identities: RefCell<FxHashMap<InstanceId, Identity>>,
    /// Each that has been active, as last seen, in case its node is freed.
    pub(super) spawn_infos: RefCell<FxHashMap<Id, SpawnInfo>>,
}

#[derive(Clone)]
struct Identity {
    id: Id,
    /// The `checkpoint_id` that it was made from.
    named: StringName,
    added_in_play: bool,
}

impl Checkpoints {
    pub(super) fn new(run: RunHandle, paths: Rc<Paths>) -> Self {
        let (by_id, identities, spawn_infos) = Default::default();
        Self { run, paths, by_id, identities, spawn_infos }
    }

    /// Takes in a checkpoint. One that was here before keeps its id, wherever it has been moved.
    pub(super) fn add(&self, checkpoint: &CheckpointRef) -> Option<Id> {
        let named = checkpoint.in_tree()?.named_id();
        let known = self.identities.borrow().get(&checkpoint.id()).cloned();
        let identity = known.filter(|known| known.named == named).unwrap_or_else(|| {
            self.remove(checkpoint.id());
            let id = self.new_id(&checkpoint.node, &named.to_string());
            Identity { id, named, added_in_play: self.paths.is_in_play() }
        });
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

    /// The checkpoints that have ids.
    pub(super) fn all(&self) -> Vec<CheckpointRef> {
        self.by_id.borrow().values().cloned().collect()
    }

    /// Forgets every id, and returns the checkpoints.
    pub(super) fn take_all(&self) -> Vec<CheckpointRef> {
        self.identities.take();
        let mut all: Vec<_> = self.by_id.take().into_values().collect();
        all.sort_by_key(|checkpoint| checkpoint.id());
        all
    }

    fn new_id(&self, node: &Gd<Node>, named: &str) -> Id {
        let id_for = |name: &str| self.run.read(|run| run.progress().checkpoint_id(name));
        let is_free =
            |name: &str| self.get(&id_for(name)).is_none_or(|other| tree::is_doomed(&other.node));
        if !named.is_empty() {
            if is_free(named) {
                return id_for(named);
            }
            let advice = "Give each its own checkpoint_id.";
            self.run
                .warn_once(node, format!("Another checkpoint has the id \"{named}\". {advice}"));
        }
        let mut path = self.paths.path_of(node).to_string();
        while !is_free(&path) {
            path.push('+');
        }
        id_for(&path)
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
        let reached = |id: Id| self.run.read(|run| run.progress().route().has_reached(&id));
        self.id_of(instance).is_some_and(reached)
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
        let spawn = added_in_play.then(|| node.spawn_info().spawn.to_array());
        Some(Touch { id, spawn, tree_position: tree::position(&checkpoint.node), ..node.touch() })
    }

    /// The same, if it is enabled.
    pub fn enabled_touch(&self, instance: InstanceId) -> Option<Touch> {
        let enabled = self.get(&self.id_of(instance)?)?.alive()?.is_enabled();
        enabled.then(|| self.touch_of(instance))?
    }

    /// The same, with all that this `ordering` asks about.
    pub(super) fn touch_in_order(&self, instance: InstanceId, ordering: Ordering) -> Option<Touch> {
        let mut touch = self.enabled_touch(instance)?;
        if ordering == Ordering::Strict {
            touch.previous_order = self.order_before(touch.order);
        }
        Some(touch)
    }

    /// The same, if it is ticked as activated in the inspector.
    pub(super) fn preset_touch(&self, instance: InstanceId) -> Option<Touch> {
        let preset = self.get(&self.id_of(instance)?)?.alive()?.is_preset();
        preset.then(|| self.touch_of(instance))?
    }

    pub(super) fn presets(&self) -> Vec<Touch> {
        self.instances().filter_map(|instance| self.preset_touch(instance)).collect()
    }

    pub fn warp_order(&self) -> WarpOrder {
        WarpOrder::new(
            self.instances().filter_map(|instance| self.enabled_touch(instance)).collect(),
        )
    }

    /// The order of each checkpoint that is in the tree.
    pub(super) fn orders(&self) -> FxHashMap<Id, i64> {
        let by_id = self.by_id.borrow();
        let order = |(id, checkpoint): (&Id, &CheckpointRef)| {
            Some((id.clone(), checkpoint.in_tree()?.touch().order))
        };
        by_id.iter().filter_map(order).collect()
    }

    fn instances(&self) -> impl Iterator<Item = InstanceId> + use<> {
        self.identities.borrow().keys().copied().collect::<Vec<_>>().into_iter()
    }

    /// The highest order below `order` among the enabled checkpoints, or 0.
    pub(super) fn order_before(&self, order: i64) -> i64 {
        let by_id = self.by_id.borrow();
        let enabled = by_id
            .values()
            .filter_map(|checkpoint| checkpoint.in_tree())
            .filter(|checkpoint| checkpoint.is_enabled());
        enabled
            .map(|checkpoint| checkpoint.touch().order)
            .filter(|&other| other < order)
            .max()
            .unwrap_or(0)
    }

    /// The spawn of the level's first checkpoint.
    pub(super) fn any_spawn(&self) -> Option<Vector2> {
        let first = self.by_id.borrow().values().min_by_key(|checkpoint| checkpoint.id())?.clone();
        Some(first.in_tree()?.spawn_info().spawn)
    }

    /// Where the active checkpoint puts a player, if it is in this room.
    pub fn spawn_here(&self) -> Option<Vector2> {
        let is_here = self.run.read(|run| run.progress().respawns_here());
        self.active_spawn_info().filter(|_| is_here).map(|info| info.spawn)
    }

    /// The active checkpoint as it stands, or as it last stood.
    pub fn active_spawn_info(&self) -> Option<SpawnInfo> {
        self.spawn_info(&self.active_id()?)
    }

    pub(super) fn spawn_info(&self, id: &Id) -> Option<SpawnInfo> {
        if let Some(fresh) =
            self.get(id).and_then(|checkpoint| Some(checkpoint.alive()?.spawn_info()))
        {
            self.remember(id.clone(), fresh);
        }
        let recorded = || self.run.read(|run| run.progress().route().spawn_of(id));
        let known = self.spawn_infos.borrow().get(id).cloned();
        known.or_else(|| Some(SpawnInfo::at(Vector2::from_array(recorded()?))))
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
        let outdated = |(id, checkpoint): (&Id, &CheckpointRef)| {
            let look = if lit.contains(id) { Look::Lit } else { Look::Unlit };
            (!checkpoint.alive()?.shows(look)).then(|| (checkpoint.clone(), look))
        };
        let mut outdated: Vec<_> = self.by_id.borrow().iter().filter_map(outdated).collect();
        outdated.sort_by_key(|(checkpoint, _)| checkpoint.id());
        for (checkpoint, look) in outdated {
            if let Some(checkpoint) = checkpoint.alive() {
                checkpoint.show(look);
            }
        }
    }
}
