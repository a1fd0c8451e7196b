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
    pub fn new(
        cache: Rc<SceneCache>,
        id: NodeId,
        parent: &Gd<Node>,
        owner: Option<Gd<Node>>,
    ) -> Self {
        let layers = authored::layers(parent, owner.clone());
        Self { parent: id, owner: owner.as_ref().map(Anchor::of), layers, cache }
    }

    /// Gives `node` the owner that the original had, and returns it.
    pub(super) fn own(&self, node: &Gd<Node>) -> Option<Gd<Node>> {
        let owner = self.owner.as_ref()?.find().filter(|owner| tree::contains(owner, node))?;
        node.alive()?.set_owner(&owner);
        Some(owner)
    }
}
