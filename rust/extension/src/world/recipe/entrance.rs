//! Adding rebuilt nodes to the tree.
//!
//! A scene's nodes all enter the tree before any is ready, so a `_ready` finds a later sibling. One
//! `add_child` after another does not give that. Here each node is added from within the entry of
//! the one after it, which lets all enter, and then become ready from first to last.

use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;

use super::Home;
use super::blueprint::{Assembly, Blueprint};
use crate::engine::{Held, Subscription};

/// Each node that waits for the others holds a few kilobytes of the stack.
const MAX_TOGETHER: usize = 256;

/// A node that is made, and is not yet in the tree.
pub struct Made {
    pub(super) blueprint: Rc<Blueprint>,
    pub(super) assembly: Assembly,
    pub(super) home: Rc<Home>,
    pub(super) parent: Gd<Node>,
}

struct Batch {
    singly: Vec<Rc<Made>>,
    together: Vec<Rc<Made>>,
}

/// Adds each node to its parent. Those in `together` end up in reverse order among their siblings.
pub fn add_all(mut singly: Vec<Rc<Made>>, mut together: Vec<Rc<Made>>) {
    singly.extend(together.drain(..together.len().saturating_sub(MAX_TOGETHER)));
    let count = together.len();
    Rc::new(Batch { singly, together }).add_first(count);
}

impl Batch {
    fn add_first(self: Rc<Self>, count: usize) {
        match count.checked_sub(1) {
            Some(last) => self.together[last].clone().add(move || self.add_first(last)),
            None => {
                self.together.iter().for_each(|made| made.link());
                for made in &self.singly {
                    let entering = made.clone();
                    made.clone().add(move || entering.link());
                }
            }
        }
    }
}

impl Made {
    /// Its root.
    pub fn node(&self) -> &Gd<Node> {
        &self.assembly.built.root
    }

    /// Calls `before_ready` once the node is in the tree and has its owner, without which `%Name`
    /// fails, or else once it is plain that it will not get there.
    fn add(self: Rc<Self>, before_ready: impl FnOnce() + 'static) {
        let pending = Rc::new(Cell::new(Some(before_ready)));
        if let Some(node) = self.node().alive() {
            let (made, pending) = (self.clone(), pending.clone());
            let _entered = Subscription::new(&node, "tree_entered", move |_| {
                if let Some(before_ready) = pending.take() {
                    made.blueprint.own(&made.assembly, made.home.own(made.node()).as_ref());
                    before_ready();
                }
            });
            match self.parent.alive() {
                Some(mut parent) => parent.add_child(&node),
                None => node.free(),
            }
        }
        pending.take().into_iter().for_each(|before_ready| before_ready());
    }

    fn link(&self) {
        self.blueprint.link(&self.assembly);
    }
}
