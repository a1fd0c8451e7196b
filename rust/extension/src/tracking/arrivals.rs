//! Tracked nodes as they enter the tree, before it is known which level they are in.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::Owns;
use super::rule::Rule;
use super::tile::Tile;
use crate::engine::{Held, direct};
use crate::nodes::{CheckpointManager, CheckpointPickup, CheckpointTracker};
use crate::rebuild::{Blueprint, is_authored};

/// A node that a rule covers.
pub(super) struct Sighting {
    pub node: Gd<Node>,
    pub rule: Rc<Rule>,
    /// The rule that its tracker had before its settings were changed.
    pub replaces: Option<Rc<Rule>>,
    /// Whether it came by itself, and not as a part of a scene or subtree.
    pub alone: bool,
}

/// A node that asks for tracking.
#[derive(Clone)]
pub enum Source {
    /// For its target.
    Tracker(Gd<CheckpointTracker>),
    /// For itself.
    Pickup(Gd<CheckpointPickup>),
}

struct Arrival {
    source: Source,
    /// One new child of the tracker's target, or none for all that the source covers.
    child: Option<Gd<Node>>,
    entrance: Entrance,
}

/// How a node came into the tree.
#[derive(Clone, Copy)]
enum Entrance {
    /// Before its tracker did.
    Earlier,
    /// As a part of a scene or subtree, under this parent.
    With(InstanceId),
    Alone,
}

#[derive(Default)]
struct Arrivals {
    /// Ids rise with creation, so this is the order in which a scene lists them.
    sources: BTreeMap<InstanceId, Source>,
    /// The trackers among them.
    trackers: BTreeMap<InstanceId, Gd<CheckpointTracker>>,
    waiting: Vec<Arrival>,
    copies: FxHashMap<InstanceId, Blueprint>,
    /// How many copies there may be before those of freed nodes are dropped.
    copy_limit: usize,
}

thread_local! {
    static ARRIVALS: RefCell<Arrivals> = RefCell::default();
    static REBUILDING: Cell<bool> = const { Cell::new(false) };
    static PICKUP_RULE: Rc<Rule> = Rc::default();
}

/// A source has entered the tree, or its settings have changed.
pub fn announce(source: Source) {
    let Some(anchor) = source.anchor() else { return };
    let whole = source.covers_children();
    let new = !whole && !anchor.is_node_ready();
    if whole {
        // Those that code has added come after those of the scene file.
        let children = (0..anchor.get_child_count()).rev().filter_map(|at| anchor.get_child(at));
        let added: Vec<_> = children.take_while(|child| !is_authored(child)).collect();
        added.iter().filter_map(Held::alive).for_each(|child| copy(&child));
    } else {
        copy(&anchor);
    }
    wait(Arrival {
        source,
        child: None,
        entrance: if new { Entrance::of(&anchor) } else { Entrance::Earlier },
    });
}

/// A child has entered the target of a tracker with `SCOPE_CHILDREN`.
pub fn child_entered(tracker: &Gd<CheckpointTracker>, child: Gd<Node>) {
    copy(&child);
    if crate::session::is_playing() {
        let entrance = Entrance::of(&child);
        wait(Arrival { source: Source::Tracker(tracker.clone()), child: Some(child), entrance });
    }
}

/// A source has entered the tree.
pub fn register(instance: InstanceId, source: Source) {
    ARRIVALS.with_borrow_mut(|it| {
        it.sources.insert(instance, source.clone());
        if let Source::Tracker(tracker) = &source {
            it.trackers.insert(instance, tracker.clone());
        }
    });
    announce(source);
}

/// A source has left the tree.
pub fn unregister(instance: InstanceId) {
    ARRIVALS.with_borrow_mut(|it| (it.sources.remove(&instance), it.trackers.remove(&instance)));
}

/// Drops the arrivals that no level has taken. A level that opens later surveys all sources.
pub fn drop_unclaimed() {
    ARRIVALS.with_borrow_mut(|it| it.waiting.clear());
}

/// Lets go of every node and resource.
pub fn clear() {
    drop(ARRIVALS.take());
}

/// Runs `build`, during which nodes that enter the tree already have a recipe and need no copy.
pub(super) fn rebuilding<R>(build: impl FnOnce() -> R) -> R {
    let before = REBUILDING.replace(true);
    let built = build();
    REBUILDING.set(before);
    built
}

/// The copy that was made of `node` before its `_ready`.
pub(super) fn take_copy(node: &Gd<Node>) -> Option<Blueprint> {
    ARRIVALS.with_borrow_mut(|it| it.copies.remove(&node.instance_id_unchecked()))
}

/// Every covered node for which `owns` holds.
pub(super) fn survey(owns: &Owns) -> Vec<Sighting> {
    claim(owns);
    let sources: Vec<_> = ARRIVALS.with_borrow(|it| it.sources.values().cloned().collect());
    let mut sightings = Vec::new();
    for source in sources.into_iter().filter(|source| source.is_in(owns)) {
        Arrival { source, child: None, entrance: Entrance::Earlier }.sight(&mut sightings);
    }
    sightings
}

/// Those that have arrived since the last call.
pub(super) fn take(owns: &Owns) -> Vec<Sighting> {
    let mut sightings = Vec::new();
    let mut claimed = claim(owns);
    // A node's first sighting decides whether it is a spawn, so those that saw it come go first.
    claimed.sort_by_key(|arrival| matches!(arrival.entrance, Entrance::Earlier));
    claimed.into_iter().for_each(|arrival| arrival.sight(&mut sightings));
    sightings
}

/// Points each tracker whose target was rebuilt without it at the new node.
pub(super) fn follow_rebuilt_targets() {
    let trackers: Vec<_> = ARRIVALS.with_borrow(|it| it.trackers.values().cloned().collect());
    trackers.iter().filter_map(Held::alive).for_each(|it| CheckpointTracker::follow_target(&it));
}

fn claim(owns: &Owns) -> Vec<Arrival> {
    let waiting = ARRIVALS.with_borrow_mut(|it| std::mem::take(&mut it.waiting));
    let (mine, others): (_, Vec<_>) = waiting.into_iter().partition(|it| it.source.is_in(owns));
    ARRIVALS.with_borrow_mut(|it| it.waiting.extend(others));
    mine
}

fn wait(arrival: Arrival) {
    if crate::session::is_playing() {
        ARRIVALS.with_borrow_mut(|it| it.waiting.push(arrival));
    }
}

impl Entrance {
    fn of(node: &Gd<Node>) -> Self {
        let whole =
            node.get_parent().filter(|it| node.get_owner().is_some() || !it.is_node_ready());
        whole.map_or(Self::Alone, |parent| Self::With(parent.instance_id_unchecked()))
    }

    /// A part that has left its parent by the time that it is looked at is on its own too.
    fn is_alone(self, node: &Gd<Node>) -> bool {
        match self {
            Self::Earlier => false,
            Self::With(parent) => {
                node.get_parent().is_none_or(|it| it.instance_id_unchecked() != parent)
            }
            Self::Alone => true,
        }
    }
}

/// A node that no scene file describes is copied now, as its maker left it and before its `_ready`
/// changes it.
fn copy(node: &Gd<Node>) {
    let instance = node.instance_id_unchecked();
    let needless = REBUILDING.get()
        || is_authored(node)
        || node.is_node_ready()
        || node.get_parent().and_then(|parent| parent.get_parent()).is_none()
        || Tile::of(node).is_some()
        || ARRIVALS.with_borrow(|it| it.copies.contains_key(&instance));
    if needless {
        return;
    }
    let blueprint = Blueprint::copy(node);
    ARRIVALS.with_borrow_mut(|it| {
        if it.copies.len() >= it.copy_limit {
            it.copies.retain(|instance, _| instance.lookup_validity());
            it.copy_limit = it.copies.len() * 2 + 16;
        }
        it.copies.insert(instance, blueprint);
    });
}

impl Source {
    /// The node that it covers, or whose children it covers.
    fn anchor(&self) -> Option<Gd<Node>> {
        match self {
            Self::Tracker(tracker) => CheckpointTracker::find_target(&tracker.in_tree()?),
            Self::Pickup(pickup) => pickup.in_tree().map(Gd::upcast),
        }
    }

    fn covers_children(&self) -> bool {
        matches!(self, Self::Tracker(tracker) if tracker.bind().covers_children())
    }

    fn is_in(&self, owns: &Owns) -> bool {
        self.anchor().is_some_and(|anchor| owns(&anchor))
    }
}

impl Arrival {
    fn sight(self, sightings: &mut Vec<Sighting>) {
        let (nodes, rule, replaces) = match &self.source {
            Source::Pickup(pickup) => (
                Vec::from_iter(pickup.in_tree().map(Gd::upcast)),
                PICKUP_RULE.with(Rc::clone),
                None,
            ),
            Source::Tracker(tracker) => {
                let Some(tracker) = tracker.in_tree() else { return };
                let nodes = match self.child {
                    Some(child) => {
                        trackable(Vec::from_iter(child.in_tree().filter(is_plain_child)))
                    }
                    None => CheckpointTracker::covered(&tracker),
                };
                let (rule, replaces) = CheckpointTracker::issue_rule(&tracker, &nodes);
                (nodes, rule, replaces)
            }
        };
        sightings.extend(nodes.into_iter().map(|node| Sighting {
            alone: self.entrance.is_alone(&node),
            node,
            rule: rule.clone(),
            replaces: replaces.clone(),
        }));
    }
}

/// Those of a target's `children` that are part of the game, and not of the machinery.
pub fn trackable(mut children: Vec<Gd<Node>>) -> Vec<Gd<Node>> {
    let machinery =
        [CheckpointTracker::class_id(), CheckpointManager::class_id()].map(|it| it.to_gstring());
    children.retain(|child| direct::class(child).is_some_and(|class| !machinery.contains(&class)));
    children
}

fn is_plain_child(child: &Gd<Node>) -> bool {
    !child.has_meta(crate::level::INTERNAL)
}
