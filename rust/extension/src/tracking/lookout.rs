//! Tracked nodes as they leave the tree. One connection serves a whole level.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use godot::classes::Engine;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use crate::engine::{Subscription, tree};
use crate::rebuild::{Blueprint, Remains, SceneCache, part_path};

/// Among more siblings than this a rebuilt node is not moved back to its index: the engine
/// renumbers them all for each such move.
pub const MAX_ORDERED_SIBLINGS: i32 = 512;

/// Something that left the tree.
pub enum Exit {
    /// A tracked node.
    Node {
        instance: InstanceId,
        /// A serial number for the order of exits, and its index among its siblings.
        left: Option<(u64, i32)>,
        remains: Option<Remains>,
    },
    /// An untracked node under a tracked one.
    Part { of: InstanceId, path: String, frame: u64 },
}

/// What is needed of a node when it leaves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Interest {
    /// It will never be rebuilt.
    None,
    /// The connections that others have made to it.
    Wiring,
    /// A copy too, in case its scene file turns out not to describe it.
    WiringAndCopy,
}

/// Knows which nodes are tracked. It can be called while the world is busy, so it only takes notes.
#[derive(Default)]
pub struct Lookout {
    notes: Rc<Notes>,
    subscription: Option<Subscription>,
}

#[derive(Default)]
struct Notes {
    watched: RefCell<FxHashMap<InstanceId, (u32, Interest)>>,
    exits: RefCell<Vec<Exit>>,
    serial: Cell<u64>,
}

impl Lookout {
    pub fn start(&mut self, cache: Rc<SceneCache>) {
        let notes = self.notes.clone();
        let on_removed = move |node| notes.removed(&cache, &node);
        self.subscription =
            tree::get().map(|tree| Subscription::with_node(&tree, "node_removed", on_removed));
    }

    pub fn stop(&mut self) {
        self.subscription = None;
    }

    pub fn watch(&self, instance: InstanceId, slot: usize, interest: Interest) {
        self.notes.watched.borrow_mut().insert(instance, (slot as u32, interest));
    }

    pub fn unwatch(&self, instance: InstanceId) {
        self.notes.watched.borrow_mut().remove(&instance);
    }

    pub fn slot(&self, instance: InstanceId) -> Option<usize> {
        self.notes.watched.borrow().get(&instance).map(|&(slot, _)| slot as usize)
    }

    pub fn take_exits(&self) -> Vec<Exit> {
        self.notes.exits.take()
    }
}

impl Notes {
    fn interest(&self, node: &Gd<Node>) -> Option<Interest> {
        self.watched.borrow().get(&node.instance_id_unchecked()).map(|&(_, interest)| interest)
    }

    fn removed(&self, cache: &SceneCache, node: &Gd<Node>) {
        if self.watched.borrow().is_empty() {
            return;
        }
        let exit = match self.interest(node) {
            Some(interest) => Some(self.node_exit(cache, node, interest)),
            None => self.part_exit(node),
        };
        self.exits.borrow_mut().extend(exit);
    }

    fn node_exit(&self, cache: &SceneCache, node: &Gd<Node>, interest: Interest) -> Exit {
        let wanted = interest != Interest::None;
        let few = |parent: Gd<Node>| {
            parent.get_child_count_ex().include_internal(true).done() <= MAX_ORDERED_SIBLINGS
        };
        let serial = self.serial.replace(self.serial.get() + 1);
        let index = || node.get_index_ex().include_internal(true).done();
        let copy = (interest == Interest::WiringAndCopy).then(|| Blueprint::copy(cache, node));
        Exit::Node {
            instance: node.instance_id_unchecked(),
            left: (wanted && node.get_parent().is_some_and(few)).then(|| (serial, index())),
            remains: wanted.then(|| Remains::of(cache, node, copy)),
        }
    }

    fn part_exit(&self, node: &Gd<Node>) -> Option<Exit> {
        let whole = tree::lineage(node).find(|step| self.interest(step).is_some())?;
        (self.interest(&whole) != Some(Interest::None)).then(|| Exit::Part {
            of: whole.instance_id_unchecked(),
            path: part_path(&whole.get_path_to(node).to_string()),
            frame: Engine::singleton().get_physics_frames(),
        })
    }
}
