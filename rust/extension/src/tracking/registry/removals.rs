//! Tracked nodes as they leave the tree. One connection serves a whole level.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use godot::classes::Engine;
use godot::prelude::*;
use rustc_hash::FxHashMap;

use crate::engine::direct::{Children, Direct};
use crate::engine::{Held, Subscription, tree};
use crate::rebuild::{Blueprint, Remains, SceneCache, part_path};
use crate::tracking::coverage::everything::IGNORE_GROUP;

/// Among more siblings than this a rebuilt node is not moved back to its index: the engine
/// renumbers them all for each such move.
const MAX_ORDERED_SIBLINGS: i64 = 512;

/// When a node left its parent, and its index there.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Departure {
    serial: u64,
    index: i32,
}

/// Something that left the tree.
pub enum Removal {
    Node(NodeRemoval),
    Part(PartRemoval),
}

/// A tracked node has left the tree.
pub struct NodeRemoval {
    pub instance: InstanceId,
    /// None if it will not be moved back to its index.
    pub departure: Option<Departure>,
    /// None if it will not be rebuilt by itself.
    pub remains: Option<Remains>,
}

/// An untracked node under a tracked one has left the tree.
pub struct PartRemoval {
    /// The nearest tracked node above it.
    pub of: InstanceId,
    /// Its path from that node.
    pub path: String,
    /// The physics frame on which it left.
    pub frame: u64,
}

/// What is needed of a node when it leaves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Interest {
    /// It will never be rebuilt.
    None,
    /// The connections that others have made to it.
    Connections,
    /// A copy too, in case its scene file turns out not to describe it.
    ConnectionsAndCopy,
}

/// Knows which nodes are tracked. It can be called while the world is busy, so it only takes notes.
#[derive(Default)]
pub struct RemovalWatcher {
    notes: Rc<Notes>,
    subscription: Option<Subscription>,
}

/// What the watcher shares with its signal handler.
#[derive(Default)]
struct Notes {
    ignore_group: OnceCell<StringName>,
    watched: RefCell<FxHashMap<InstanceId, Watched>>,
    removals: RefCell<Vec<Removal>>,
    /// How many tracked nodes have left so far, which puts departures in order.
    serial: Cell<u64>,
}

struct Watched {
    /// The node's index in the registry.
    index: usize,
    interest: Interest,
}

impl RemovalWatcher {
    pub fn start(&mut self, cache: Rc<SceneCache>) {
        let notes = self.notes.clone();
        self.subscription = tree::get().map(|tree| {
            Subscription::with_node(&tree, "node_removed", move |node| notes.removed(&cache, &node))
        });
    }

    pub fn stop(&mut self) {
        self.subscription = None;
    }

    pub fn watch(&self, instance: InstanceId, index: usize, interest: Interest) {
        self.notes.watched.borrow_mut().insert(instance, Watched { index, interest });
    }

    pub fn unwatch(&self, instance: InstanceId) {
        self.notes.watched.borrow_mut().remove(&instance);
    }

    /// The index in the registry of the tracked node that this instance stands for.
    pub fn index_of(&self, instance: InstanceId) -> Option<usize> {
        self.notes.watched.borrow().get(&instance).map(|watched| watched.index)
    }

    /// Whether anything has left the tree since [`RemovalWatcher::take`].
    pub fn has_any(&self) -> bool {
        !self.notes.removals.borrow().is_empty()
    }

    pub fn take(&self) -> Vec<Removal> {
        self.notes.removals.take()
    }
}

impl Notes {
    /// None for a node that is not tracked.
    fn interest(&self, node: &Gd<Node>) -> Option<Interest> {
        self.watched.borrow().get(&node.instance_id_unchecked()).map(|watched| watched.interest)
    }

    /// Runs for every node that leaves the tree, while its parent is still set.
    fn removed(&self, cache: &SceneCache, node: &Gd<Node>) {
        if self.watched.borrow().is_empty() {
            return;
        }
        let removal = match self.interest(node) {
            Some(interest) => Some(Removal::Node(self.node_removal(cache, node, interest))),
            None => self.part_removal(node).map(Removal::Part),
        };
        self.removals.borrow_mut().extend(removal);
    }

    fn node_removal(&self, cache: &SceneCache, node: &Gd<Node>, interest: Interest) -> NodeRemoval {
        let instance = node.instance_id_unchecked();
        let serial = self.serial.replace(self.serial.get() + 1);
        if interest == Interest::None || self.comes_back_with_parent(node) {
            return NodeRemoval { instance, departure: None, remains: None };
        }

        let copy = if interest == Interest::ConnectionsAndCopy && !cache.describes(node) {
            Some(Blueprint::copy(cache, node))
        } else {
            None
        };
        NodeRemoval {
            instance,
            departure: departure_of(node, serial),
            remains: Some(Remains::of(cache, node, copy)),
        }
    }

    /// Whether `node` is a mere part that leaves because a tracked node above it is freed. It is
    /// then rebuilt with that node, connections and all. The root of a scene is never taken for
    /// such a part.
    fn comes_back_with_parent(&self, node: &Gd<Node>) -> bool {
        if !Direct(node).scene_file().is_empty() || !Direct(node).is_staying() {
            return false;
        }
        for above in tree::lineage(node).skip(1) {
            if !Direct(&above).is_staying()
                && self.interest(&above).is_some_and(|interest| interest != Interest::None)
            {
                return true;
            }
        }
        false
    }

    fn part_removal(&self, node: &Gd<Node>) -> Option<PartRemoval> {
        let whole = self.tracked_above(node)?;
        // Parts do not matter to a node that is never rebuilt, or is about to be freed.
        if self.interest(&whole) == Some(Interest::None) || !Direct(&whole).is_staying() {
            return None;
        }
        Some(PartRemoval {
            of: whole.instance_id_unchecked(),
            path: part_path(&tree::path_from(&whole, node)),
            frame: Engine::singleton().get_physics_frames(),
        })
    }

    /// The nearest tracked node above `node`, unless an ignored node comes first.
    fn tracked_above(&self, node: &Gd<Node>) -> Option<Gd<Node>> {
        let ignore_group = self.ignore_group.get_or_init(|| IGNORE_GROUP.into());
        for step in tree::lineage(node) {
            if self.interest(&step).is_some() {
                return Some(step);
            }
            if Direct(&step).is_in_group(ignore_group) {
                break;
            }
        }
        None
    }
}

/// The departure of a node that is leaving, unless it has too many siblings to be moved back.
fn departure_of(node: &Gd<Node>, serial: u64) -> Option<Departure> {
    let parent = Direct(node).parent()?;
    if Direct(&parent).child_count(Children::WithInternal) > MAX_ORDERED_SIBLINGS {
        return None;
    }
    Some(Departure { serial, index: node.get_index_ex().include_internal(true).done() })
}

/// Undoes departures in reverse, which gives each node its old index and so its draw order.
pub fn undo_departures(mut departures: Vec<(Departure, Gd<Node>)>) {
    departures.sort_by_key(|(departure, _)| std::cmp::Reverse(*departure));

    // An index counts none of the nodes that left before, so all are first moved out of the way.
    for (_, node) in &departures {
        if let Some(mut parent) = parent_in_tree(node) {
            parent.move_child(node, -1);
        }
    }

    for (departure, node) in &departures {
        let Some(mut parent) = parent_in_tree(node) else { continue };
        let Some(index) = tree::index(node) else { continue };
        // A departure counts the internal children in front, and `move_child` does not.
        let internal = node.get_index_ex().include_internal(true).done() - index;
        let last = parent.get_child_count() - 1;
        parent.move_child(node, (departure.index - internal).min(last).max(0));
    }
}

fn parent_in_tree(node: &Gd<Node>) -> Option<Gd<Node>> {
    node.in_tree()?.get_parent()
}
