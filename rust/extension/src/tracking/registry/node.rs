//! One tracked node, which is remembered when the node itself is gone.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use checkpoints_core::world::{
    KnownConnections, NodeFacts, NodeId, NodeState, NodeStatus, Origin, Presence,
};
use godot::prelude::*;

use super::plan::{Plan, Role};
use super::removals::Departure;
use crate::engine::direct::Direct;
use crate::engine::{Held, tree};
use crate::rebuild::Recipe;
use crate::tracking::coverage::tile::Tile;
use crate::tracking::state::placement::{Kind, Placement, Unchanged};

/// All that is known of one tracked node. It outlives the node, so that a restore can make that
/// again.
pub struct TrackedNode {
    pub id: NodeId,
    pub origin: Origin,
    pub status: NodeStatus,
    /// None once the node is known to be freed.
    pub instance: Option<Instance>,
    pub plan: Rc<Plan>,
    pub recipe: Recipe,
    /// Its cell, if a tile map makes it.
    pub tile: Option<Box<Tile>>,
    /// How it stood at the level's start. A spawn has one only if part of it returns there.
    pub start: Option<NodeState>,
    /// None until it leaves its parent or loses a child, as most nodes never do.
    pub removals: Option<Box<RemovalHistory>>,
    /// Whether code has added it to a HUD, by itself or as a part of a scene.
    pub is_hud_item: bool,
    /// What is known of the connections to its methods, if those are tracked.
    pub connections: RefCell<Option<Box<KnownConnections>>>,
}

/// The node that stands for a [`TrackedNode`] at present.
pub struct Instance {
    pub node: Gd<Node>,
    pub kind: Kind,
    /// The physics frame on which it was first tracked.
    pub tracked_since: u64,
    /// While this holds, the node stands as at its start.
    pub unchanged: Option<Unchanged>,
}

/// How a node has left its parent, and which children it has lost.
#[derive(Default)]
pub struct RemovalHistory {
    /// The first time that it left its parent since the capture.
    pub departure: Option<Departure>,
    /// Paths of the untracked children that it has lost since the capture.
    pub lost: BTreeSet<String>,
    /// Paths of those that it had lost before the capture.
    pub lost_earlier: BTreeSet<String>,
}

impl RemovalHistory {
    /// Notes that the node has left its parent. Only its first departure tells its old index.
    pub fn note_departure(&mut self, departure: Departure) {
        if self.departure.is_none_or(|first| departure < first) {
            self.departure = Some(departure);
        }
    }

    /// Notes a capture that a restore may return to. What has happened so far is not to be undone.
    pub fn note_capture(&mut self) {
        self.departure = None;
        self.lost_earlier.append(&mut self.lost);
    }
}

impl TrackedNode {
    pub fn new(id: NodeId, plan: Rc<Plan>, recipe: Recipe, origin: Origin) -> Self {
        Self {
            id,
            origin,
            status: NodeStatus::InPlace,
            instance: None,
            plan,
            recipe,
            tile: None,
            start: None,
            removals: None,
            is_hud_item: false,
            connections: RefCell::default(),
        }
    }

    /// Its node, in the tree or not, unless that was freed.
    pub fn node(&self) -> Option<Gd<Node>> {
        self.instance.as_ref()?.node.alive()
    }

    /// The parent that it came with.
    pub fn home(&self) -> &NodeId {
        &self.recipe.home().parent
    }

    /// Whether the node is in the world and is not on its way out.
    #[inline]
    pub fn is_standing(&self, root: &Gd<Node>) -> bool {
        let Some(Instance { node, .. }) = &self.instance else { return false };

        // A level is captured as it is left, when its root may be queued for deletion already.
        let is_staying =
            Direct(node).is_staying() || (self.origin == Origin::Fixed && node.is_instance_valid());
        // One that has left its parent may be anywhere, in the tree or outside it.
        is_staying && (self.status == NodeStatus::InPlace || !tree::is_gone_from(root, node))
    }

    /// What the rules need to know, as far as the node itself can tell.
    #[inline]
    pub fn facts(&self) -> NodeFacts<'_> {
        let presence = match &self.instance {
            Some(instance) if Direct(&instance.node).is_staying() => Presence::Present,
            Some(instance) if instance.node.is_instance_valid() => Presence::Leaving,
            _ => Presence::Freed,
        };
        NodeFacts {
            id: &self.id,
            origin: self.origin,
            status: self.status,
            presence,
            moment: self.plan.moment,
            home: self.home(),
            parent: None,
            needs_rebuild: self.plan.rebuild || self.has_lost_child(),
            holds_player: false,
        }
    }

    /// Whether it was whole at the capture and has lost one of its own children since.
    #[inline]
    fn has_lost_child(&self) -> bool {
        let Some(removals) = &self.removals else { return false };
        let Some(node) = self.node() else { return false };
        self.misses_any(&node, &removals.lost) && !self.misses_any(&node, &removals.lost_earlier)
    }

    /// Whether one of `paths` is that of a child which `node` was made with, and does not have now.
    fn misses_any(&self, node: &Gd<Node>, paths: &BTreeSet<String>) -> bool {
        paths.iter().any(|path| !node.has_node(path) && self.recipe.has_part(path))
    }

    /// Whether its transform, visibility and motion are tracked. A player's belong to the respawn.
    #[inline]
    pub fn has_placement(&self) -> bool {
        self.origin != Origin::Player && !self.plan.detail.is_partial()
    }

    /// Its node's transform, visibility and motion now.
    #[inline]
    pub fn placement(&self) -> Placement {
        let Some(instance) = &self.instance else { return Placement::default() };
        if let Some(start) = &self.start
            && instance.unchanged.as_ref().is_some_and(Unchanged::holds)
        {
            return Placement { pose: start.pose, visible: start.visible, motion: None };
        }
        instance.kind.placement(&instance.node)
    }

    /// Whether a save may have to make it, since no scene file has it.
    pub fn is_made_in_play(&self) -> bool {
        self.id.is_in_spawn() || matches!(self.origin, Origin::FirstFrame | Origin::MadeAtStart)
    }

    pub fn role(&self) -> Role {
        Role::of(&self.id, self.origin)
    }

    /// Its history of removals, which is begun if it has none.
    pub fn removals(&mut self) -> &mut RemovalHistory {
        self.removals.get_or_insert_default()
    }

    /// A copy for the level's next instance.
    pub fn without_node(&self) -> Self {
        let copy = Self::new(self.id.clone(), self.plan.clone(), self.recipe.clone(), self.origin);
        Self {
            start: self.start.clone(),
            tile: self.tile.clone(),
            is_hud_item: self.is_hud_item,
            ..copy
        }
    }
}
