//! Where the level put a node.

use std::rc::Rc;

use checkpoints_core::world::NodeId;
use godot::prelude::*;

use super::authored::{self, Layer};
use super::cache::SceneCache;
use super::stored::Anchor;
use crate::engine::{Held, tree};

/// Where the level put a node. Siblings share one.
pub struct Home {
    pub parent: NodeId,
    pub(super) owner: Option<Anchor>,
    /// The scene files that describe the parent's children, innermost first.
    pub(super) layers: Vec<Layer>,
    pub(super) cache: Rc<SceneCache>,
}

impl Home {
    /// The home of the children of `parent` that have this `owner`. `parent_id` is the id of
    /// `parent`.
    pub fn new(
        cache: Rc<SceneCache>,
        parent_id: NodeId,
        parent: &Gd<Node>,
        owner: Option<Gd<Node>>,
    ) -> Self {
        let layers = authored::layers(parent, owner.clone());
        Self { parent: parent_id, owner: owner.as_ref().map(Anchor::of), layers, cache }
    }

    /// Gives `node` the owner that the original had, and returns it.
    pub(super) fn give_owner(&self, node: &Gd<Node>) -> Option<Gd<Node>> {
        let owner = self.owner.as_ref()?.find()?;
        // The engine refuses an owner that is not above the node, which may be put elsewhere now.
        if !tree::contains(&owner, node) {
            return None;
        }
        node.alive()?.set_owner(&owner);
        Some(owner)
    }
}
