//! A node that a manager is pointed at, and that a reload may replace.

use std::cell::RefCell;

use godot::prelude::*;

use crate::engine::{Held, cast, tree};

/// Once the node is freed, whatever takes its path takes its place.
pub struct Followed<T: Inherits<Node>> {
    node: RefCell<Option<Gd<T>>>,
    path: RefCell<NodePath>,
}

impl<T: Inherits<Node>> Followed<T> {
    pub fn new(node: Option<Gd<T>>) -> Self {
        Self { node: node.into(), path: RefCell::default() }
    }

    /// Whether it was given a node, which may be gone.
    pub fn is_set(&self) -> bool {
        self.node.borrow().is_some()
    }

    pub fn get(&self) -> Option<Gd<T>> {
        self.node.borrow().alive()
    }

    /// The node or its successor, if that is in the tree.
    pub fn follow(&self) -> Option<Gd<T>> {
        let mut node = self.node.borrow_mut();
        let mut path = self.path.borrow_mut();
        if tree::is_doomed(node.as_ref()?)
            && let Some(successor) =
                tree::root()?.get_node_or_null(&*path).and_then(|node| cast(&node))
        {
            *node = Some(successor);
        }
        // A node that was freed cannot say where it was, so that is noted each time.
        let found = node.in_tree()?;
        *path = found.upcast_ref::<Node>().get_path();
        Some(found)
    }
}
