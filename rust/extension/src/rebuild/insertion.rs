//! Adding rebuilt nodes to the tree.
//!
//! A scene's nodes all enter the tree before any is ready, so a `_ready` finds a later sibling. One
//! `add_child` after another does not give that. Here each node is added from within the entry of
//! the one after it, which lets all enter, and then become ready from first to last.

use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;

use super::Home;
use super::assembly::Assembly;
use crate::engine::{Held, Subscription};

/// Each node that waits for the others holds a few kilobytes of the stack.
const MAX_TOGETHER: usize = 256;

/// A node that is made, and is not yet in the tree.
pub struct Made {
    pub(super) assembly: Assembly,
    pub(super) home: Rc<Home>,
    pub(super) parent: Gd<Node>,
}

/// The nodes of one call of [`add_all`].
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
    let too_many = together.len().saturating_sub(MAX_TOGETHER);
    singly.extend(together.drain(..too_many));

    let count = together.len();
    Batch { singly, together, sort: Box::new(sort) }.add_first(count);
}

impl Batch {
    /// Adds the first `count` nodes of `together`: the last of them now, and the others from within
    /// its entry into the tree.
    fn add_first(self, count: usize) {
        if let Some(last) = count.checked_sub(1)
            && let Some(made) = self.together.get(last).cloned()
        {
            let last_part = made.last_part();
            made.add(last_part, move || self.add_first(last));
        } else {
            self.finish();
        }
    }

    /// Runs when all of `together` are in the tree, and none of them is ready.
    fn finish(self) {
        (self.sort)();
        for made in &self.together {
            made.assembly.link();
        }
        for made in self.singly {
            made.clone().add(None, move || made.assembly.link());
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
        let mut part = last_child(&self.node().alive()?)?;
        while let Some(child) = last_child(&part) {
            part = child;
        }
        Some(part)
    }

    /// Adds the node to its parent. Calls `before_ready` once `last_part`, or else the root, is in
    /// the tree, or once it is plain that it will not get there.
    fn add(self: Rc<Self>, last_part: Option<Gd<Node>>, before_ready: impl FnOnce() + 'static) {
        let before_ready = Rc::new(RunOnce(Cell::new(Some(before_ready))));

        if let Some(node) = self.node().alive() {
            // Owners are set as the root enters, or `%Name` would fail in a `_ready`.
            let made = self.clone();
            let root_is_last = last_part.is_none();
            let after_root = before_ready.clone();
            let _root_entered = Subscription::new(&node, "tree_entered", move |_| {
                let owner = made.home.give_owner(made.node());
                made.assembly.set_owners(owner.as_ref());
                if root_is_last {
                    after_root.run();
                }
            });

            let after_part = before_ready.clone();
            let _part_entered = last_part
                .map(|part| Subscription::new(&part, "tree_entered", move |_| after_part.run()));

            match self.parent.alive() {
                Some(mut parent) => parent.add_child(&node),
                None => node.free(),
            }
        }

        // If no signal came, the rest of the batch still has to be added.
        before_ready.run();
    }
}

/// Work that several callers may ask for, and that only the first of them starts.
struct RunOnce<F>(Cell<Option<F>>);

impl<F: FnOnce()> RunOnce<F> {
    fn run(&self) {
        if let Some(work) = self.0.take() {
            work();
        }
    }
}

fn last_child(node: &Gd<Node>) -> Option<Gd<Node>> {
    if node.get_child_count() > 0 { node.get_child(-1) } else { None }
}
