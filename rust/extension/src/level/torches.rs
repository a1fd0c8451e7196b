//! A level's checkpoints, by id.

use checkpoints_core::{Effect, Id, Touch};
use godot::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Level;
use crate::engine::message::warn_once;
use crate::engine::{Held, same, tree};
use crate::nodes::Checkpoint;
use crate::tracking::stable_path;
use crate::visuals::Look;

/// What a checkpoint means to a respawn.
#[derive(Clone)]
pub struct Spot {
    /// Where it stands.
    pub position: Vector2,
    /// Where the player returns.
    pub spawn: Vector2,
    /// Its `respawn_delay_override`.
    pub respawn_delay: f64,
    /// Its `grace_time_override`.
    pub grace_time: f64,
    /// Its `modifiers`.
    pub modifiers: VarDictionary,
}

#[derive(Default)]
pub(super) struct Torches {
    nodes: FxHashMap<Id, Gd<Checkpoint>>,
    /// With the `checkpoint_id` that each was made from.
    ids: FxHashMap<InstanceId, (Id, StringName)>,
    /// Each that has been active, as last seen, in case its node is freed.
    pub spots: FxHashMap<Id, Spot>,
}

impl Level {
    /// Takes in a checkpoint. One that was here before keeps its id, wherever it has been moved.
    pub fn adopt(&self, checkpoint: &Gd<Checkpoint>) {
        let (instance, named) = (checkpoint.instance_id(), checkpoint.bind().named_id());
        let known = self.torches.borrow().ids.get(&instance).cloned();
        let id = match known {
            Some((id, from)) if from == named => id,
            renamed => {
                renamed.map(|(old, _)| self.torches.borrow_mut().nodes.remove(&old));
                self.new_id(checkpoint, &named)
            }
        };
        let mut torches = self.torches.borrow_mut();
        torches.ids.insert(instance, (id.clone(), named));
        if let Some(old) =
            torches.nodes.insert(id, checkpoint.clone()).filter(|it| !same(it, checkpoint))
        {
            torches.ids.remove(&old.instance_id_unchecked());
        }
        drop(torches);
        if self.has_begun() {
            self.preset(std::slice::from_ref(checkpoint));
            self.queue([Effect::Relight]);
        }
    }

    fn new_id(&self, checkpoint: &Gd<Checkpoint>, named: &StringName) -> Id {
        let is_free = |id: &str| self.checkpoint(id).is_none_or(|other| tree::is_doomed(&other));
        let named = named.to_string();
        if !named.is_empty() {
            if is_free(&named) {
                return named.into();
            }
            warn_once(
                checkpoint,
                format_args!(
                    "Another checkpoint has the id \"{named}\". \
                Give each its own checkpoint_id."
                ),
            );
        }
        let mut path = stable_path(&self.root, &checkpoint.clone().upcast());
        while !is_free(&path) {
            path.push('+');
        }
        path.into()
    }

    /// The checkpoint with this id, if it is in the tree.
    pub fn checkpoint(&self, id: &str) -> Option<Gd<Checkpoint>> {
        self.torches.borrow().nodes.get(id)?.in_tree()
    }

    /// The id of one of this level's checkpoints.
    pub fn id_of(&self, checkpoint: &Gd<Checkpoint>) -> Option<Id> {
        self.torches.borrow().ids.get(&checkpoint.instance_id_unchecked()).map(|(id, _)| id.clone())
    }

    /// The checkpoints that are in the tree, in no order.
    pub(super) fn checkpoints(&self) -> Vec<Gd<Checkpoint>> {
        self.torches.borrow().nodes.values().filter_map(Held::in_tree).collect()
    }

    /// Whether it has had checkpoints, and has now lost them all and its managers too.
    pub fn is_gutted(&self) -> bool {
        let torches = self.torches.borrow();
        !torches.nodes.is_empty()
            && self.managers().iter().all(tree::is_gone)
            && torches.nodes.values().all(tree::is_gone)
    }

    /// What the rules need to know of a checkpoint.
    pub(super) fn touch_of(&self, checkpoint: &Gd<Checkpoint>) -> Option<Touch> {
        let id = self.id_of(checkpoint)?;
        Some(checkpoint.in_tree()?.bind().touch(id, tree::position(checkpoint)))
    }

    /// The id of the active checkpoint.
    pub fn active_id(&self) -> Option<Id> {
        self.ask(|run| run.progress().route().active().cloned())
    }

    /// The active checkpoint as it stands, or as it last stood.
    pub fn active_spot(&self) -> Option<Spot> {
        self.spot(&self.active_id()?)
    }

    pub(super) fn spot(&self, id: &Id) -> Option<Spot> {
        let fresh = self.checkpoint(id).map(|checkpoint| Checkpoint::spot(&checkpoint));
        let mut torches = self.torches.borrow_mut();
        torches.spots.extend(fresh.map(|spot| (id.clone(), spot)));
        torches.spots.get(id).cloned()
    }

    pub(super) fn check_active_checkpoint(&self) {
        let freed =
            |id: &Id| self.torches.borrow().nodes.get(id).is_some_and(|it| it.alive().is_none());
        if let (Some(id), Some(lead)) = (self.active_id().filter(freed), self.lead()) {
            warn_once(
                &lead,
                format_args!(
                    "The active checkpoint \"{id}\" was freed, so the player \
                returns to where it last stood. Hide it or turn off Enabled instead."
                ),
            );
        }
    }

    /// Marks those of `checkpoints` that are ticked as activated in the inspector as reached.
    pub(super) fn preset(&self, checkpoints: &[Gd<Checkpoint>]) {
        let ticked = checkpoints.iter().filter(|checkpoint| checkpoint.bind().is_preset());
        let touches = ticked.filter_map(|checkpoint| self.touch_of(checkpoint)).collect();
        self.tell(|run| run.preset(touches));
    }

    /// The same after a reload. If that was a restart, the players begin where they first did.
    pub(super) fn preset_again(&self) {
        let restarted = self.active_id().is_none();
        self.preset(&self.checkpoints());
        if restarted && self.active_id().is_some() {
            self.chairs().iter().for_each(|chair| chair.detour.set(chair.start.get()));
        }
    }

    pub(super) fn relight(&self) {
        let mode = self.settings.borrow().lit_mode;
        let lit: FxHashSet<Id> = self
            .ask(|run| run.progress().route().lit(mode).iter().map(|it| it.id.clone()).collect());
        let stale = |(id, checkpoint): (&Id, &Gd<Checkpoint>)| {
            let look = if lit.contains(id) { Look::Lit } else { Look::Unlit };
            let checkpoint = checkpoint.alive().filter(|it| !it.bind().shows(look))?;
            Some((checkpoint, look))
        };
        let mut stale: Vec<_> = self.torches.borrow().nodes.iter().filter_map(stale).collect();
        stale.sort_by_key(|(checkpoint, _)| checkpoint.instance_id_unchecked());
        for (checkpoint, look) in stale {
            Checkpoint::show(&checkpoint, look);
        }
    }
}
