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
    /// A tracked node.
    Node { instance: InstanceId, departure: Option<Departure>, remains: Option<Remains> },
    /// An untracked node under a tracked one.
    Part { of: InstanceId, path: String, frame: u64 },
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

#[derive(Default)]
struct Notes {
    ignore_group: OnceCell<StringName>,
    watched: RefCell<FxHashMap<InstanceId, (usize, Interest)>>,
    removals: RefCell<Vec<Removal>>,
    serial: Cell<u64>,
}

impl RemovalWatcher {
    pub fn start(&mut self, cache: Rc<SceneCache>) {
        let notes = self.notes.clone();
        let on_removed = move |node| notes.removed(&cache, &node);
        self.subscription =
            tree::get().map(|tree| Subscription::with_node(&tree, "node_removed", on_removed));
    }

    pub fn stop(&mut self) {
        self.subscription = None;
    }

    pub fn watch(&self, instance: InstanceId, index: usize, interest: Interest) {
        self.notes.watched.borrow_mut().insert(instance, (index, interest));
    }

    pub fn unwatch(&self, instance: InstanceId) {
        self.notes.watched.borrow_mut().remove(&instance);
    }

    pub fn index_of(&self, instance: InstanceId) -> Option<usize> {
        self.notes.watched.borrow().get(&instance).map(|&(index, _)| index)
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
    fn interest(&self, node: &Gd<Node>) -> Option<Interest> {
        self.watched.borrow().get(&node.instance_id_unchecked()).map(|&(_, interest)| interest)
    }

    fn removed(&self, cache: &SceneCache, node: &Gd<Node>) {
        if self.watched.borrow().is_empty() {
            return;
        }
        let removal = match self.interest(node) {
            Some(interest) => Some(self.node_removal(cache, node, interest)),
            None => self.part_removal(node),
        };
        self.removals.borrow_mut().extend(removal);
    }

    fn node_removal(&self, cache: &SceneCache, node: &Gd<Node>, interest: Interest) -> Removal {
        // A part that goes with a tracked parent comes back with it, connections and all.
        let goes_along = || {
            Direct(node).is_staying()
                && tree::lineage(node).skip(1).any(|above| {
                    !Direct(&above).is_staying()
                        && self.interest(&above).is_some_and(|interest| interest != Interest::None)
                })
        };
        let interest = if interest != Interest::None && !Direct(node).scene_file().is_empty()
            || !goes_along()
        {
            interest
        } else {
            Interest::None
        };
        let wanted = interest != Interest::None;
        let few = |parent: Gd<Node>| {
            Direct(&parent).child_count(Children::WithInternal) <= MAX_ORDERED_SIBLINGS
        };
        let serial = self.serial.replace(self.serial.get() + 1);
        let index = || node.get_index_ex().include_internal(true).done();
        let copy = (interest == Interest::ConnectionsAndCopy && !cache.describes(node))
            .then(|| Blueprint::copy(cache, node));
        Removal::Node {
            instance: node.instance_id_unchecked(),
            departure: (wanted && Direct(node).parent().is_some_and(few))
                .then(|| Departure { serial, index: index() }),
            remains: wanted.then(|| Remains::of(cache, node, copy)),
        }
    }

    fn part_removal(&self, node: &Gd<Node>) -> Option<Removal> {
        let ignore_group = self.ignore_group.get_or_init(|| IGNORE_GROUP.into());
        let mut above = tree::lineage(node).take_while(|step| {
            !Direct(step).is_in_group(ignore_group) || self.interest(step).is_some()
        });
        let whole = above.find(|step| self.interest(step).is_some())?;
        // The parts of a node that is about to be freed do not matter.
        (self.interest(&whole) != Some(Interest::None) && Direct(&whole).is_staying()).then(|| {
            Removal::Part {
                of: whole.instance_id_unchecked(),
                path: part_path(&tree::path_from(&whole, node)),
                frame: Engine::singleton().get_physics_frames(),
            }
        })
    }
}

/// Undoes them in reverse, which gives each node its old index and so its draw order.
pub fn undo_departures(mut departures: Vec<(Departure, Gd<Node>)>) {
    departures.sort_by_key(|(departure, _)| std::cmp::Reverse(*departure));
    let with_parent = || {
        departures
            .iter()
            .filter_map(|(departure, node)| Some((departure, node, node.in_tree()?.get_parent()?)))
    };
    // An index counts none of the nodes that left before.
    for (_, node, mut parent) in with_parent() {
        parent.move_child(node, -1);
    }
    for (departure, node, mut parent) in with_parent() {
        let Some(index) = tree::index(node) else { continue };
        let internal = node.get_index_ex().include_internal(true).done() - index;
        let last = parent.get_child_count() - 1;
        parent.move_child(node, (departure.index - internal).min(last).max(0));
    }
}
