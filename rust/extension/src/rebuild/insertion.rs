//! Adding rebuilt nodes to the tree.
//!
//! A scene's nodes all enter the tree before any is ready, so a `_ready` finds a later sibling. One
//! `add_child` after another does not give that. Here each node is added from within the entry of
//! the one after it, which lets all enter, and then become ready from first to last.

use std::cell::Cell;
use std::iter::successors;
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
    sort: Box<dyn FnOnce()>,
}

/// Adds each node to its parent. Those in `together` enter in reverse order, which `sort` can mend
/// before any is ready.
pub fn add_all(
    mut singly: Vec<Rc<Made>>,
    mut together: Vec<Rc<Made>>,
    sort: impl FnOnce() + 'static,
) {
    singly.extend(together.drain(..together.len().saturating_sub(MAX_TOGETHER)));
    let count = together.len();
    Batch { singly, together, sort: Box::new(sort) }.add_first(count);
}

impl Batch {
    fn add_first(self, count: usize) {
        if let Some(last) = count.checked_sub(1)
            && let Some(made) = self.together.get(last).cloned()
        {
            let part = made.last_part();
            return made.add(part, move || self.add_first(last));
        }
        (self.sort)();
        for made in &self.together {
            made.link();
        }
        for made in self.singly {
            made.clone().add(None, move || made.link());
        }
    }
}

impl Made {
    /// Its root.
    pub fn node(&self) -> &Gd<Node> {
        &self.assembly.built.root
    }

    /// The part that enters the tree last, unless that is the root.
    fn last_part(&self) -> Option<Gd<Node>> {
        let last = |node: &Gd<Node>| (node.get_child_count() > 0).then(|| node.get_child(-1))?;
        successors(self.node().alive(), last).skip(1).last()
    }

    /// Gives the node its owner as it enters, without which `%Name` fails. Calls `before_ready` once
    /// `part`, or else the root, is in the tree, or once it is plain that it will not get there.
    fn add(self: Rc<Self>, part: Option<Gd<Node>>, before_ready: impl FnOnce() + 'static) {
        let pending = Rc::new(Cell::new(Some(before_ready)));
        let go_on = move || {
            if let Some(before_ready) = pending.take() {
                before_ready();
            }
        };
        if let Some(node) = self.node().alive() {
            let (made, whole, then) = (self.clone(), part.is_none(), go_on.clone());
            let _entered = Subscription::new(&node, "tree_entered", move |_| {
                made.blueprint.own(&made.assembly, made.home.own(made.node()).as_ref());
                if whole {
                    then();
                }
            });
            let then = go_on.clone();
            let _all_entered =
                part.map(|part| Subscription::new(&part, "tree_entered", move |_| then()));
            match self.parent.alive() {
                Some(mut parent) => parent.add_child(&node),
                None => node.free(),
            }
        }
        go_on();
    }

    fn link(&self) {
        self.blueprint.link(&self.assembly);
    }
}
