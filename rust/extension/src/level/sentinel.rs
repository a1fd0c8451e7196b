//! Hearing that a level is leaving the tree, while its nodes are still in it.

use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;

use crate::engine::{Held, Subscription, tree};

/// A hidden child. Children leave the tree before their parent, the newest first.
pub struct Sentinel {
    node: Gd<Node>,
    is_newest: Rc<Cell<bool>>,
    _subscriptions: [Subscription; 2],
}

impl Sentinel {
    /// Calls `on_exit` when `parent` begins to leave the tree.
    pub fn new(parent: &Gd<Node>, on_exit: impl Fn() + 'static) -> Self {
        let mut node = Node::new_alloc();
        node.set_name("CheckpointsSentinel");
        let is_newest = Rc::new(Cell::new(true));
        let flag = is_newest.clone();
        let own = node.instance_id();
        let subscriptions = [
            Subscription::new(&node, "tree_exiting", move |_| on_exit()),
            Subscription::with_node(parent, "child_entered_tree", move |child: Gd<Node>| {
                if child.instance_id() != own {
                    flag.set(false);
                }
            }),
        ];
        tree::add_internal(parent, node.clone());
        Self { node, is_newest, _subscriptions: subscriptions }
    }

    /// Whether no sibling has been added since, which would leave before it.
    pub fn is_newest(&self) -> bool {
        self.is_newest.get()
    }
}

impl Drop for Sentinel {
    fn drop(&mut self) {
        if let Some(mut node) = self.node.alive() {
            node.queue_free();
        }
    }
}
