//! What trackers and pickups tell the discovery as nodes enter the tree.

use std::rc::Rc;

use godot::prelude::*;

use super::everything::Coverage;
use super::tracker::Tracker;
use crate::engine::direct::Direct;
use crate::engine::{Held, OwnClass, same, tree};
use crate::tracking::state::placement::Unchanged;

/// A node that asks for tracking.
#[derive(Clone)]
pub enum Source {
    /// A tracker asks for its target.
    Tracker(Rc<dyn Tracker>),
    /// A pickup asks for itself.
    Pickup(Gd<Node>, Unchanged),
}

/// News of nodes that are to be tracked. It waits until their world takes it.
pub enum Announcement {
    /// All that a source covers.
    Whole(Source, Entered),
    /// The nodes that have entered under a tracker's target, one after another.
    Children(Rc<dyn Tracker>, Vec<(Gd<Node>, Entered)>),
}

/// How a node came into the tree.
#[derive(Clone, Copy)]
pub enum Entered {
    /// Before its tracker did.
    Earlier,
    /// As a part of a scene or subtree, under this parent.
    With(InstanceId),
    /// By itself, under a parent that was ready.
    Alone,
}

impl Source {
    /// The node that it covers, or whose children it covers.
    pub(super) fn anchor(&self) -> Option<Gd<Node>> {
        match self {
            Self::Tracker(tracker) => tracker.target(),
            Self::Pickup(pickup, _) => pickup.in_tree(),
        }
    }

    pub(super) fn covers_children(&self) -> bool {
        matches!(self, Self::Tracker(tracker) if tracker.covers_children())
    }

    pub(super) fn covers_everything(&self) -> bool {
        matches!(self, Self::Tracker(tracker) if tracker.covers_everything())
    }
}

impl Announcement {
    pub fn source(&self) -> Source {
        match self {
            Self::Whole(source, _) => source.clone(),
            Self::Children(tracker, _) => Source::Tracker(tracker.clone()),
        }
    }

    /// The nodes that it is about, of those that its `tracker` covers now. A tracker of everything
    /// comes with its `coverage`.
    pub fn into_covered(
        self,
        tracker: &dyn Tracker,
        target: &Gd<Node>,
        coverage: Option<&Coverage>,
    ) -> Vec<(Gd<Node>, Entered)> {
        match (self, coverage) {
            (Self::Whole(_, entered), None) => {
                tracker.covered().into_iter().map(|node| (node, entered)).collect()
            }
            (Self::Whole(_, entered), Some(coverage)) => {
                let nodes = coverage.all();
                let mut covered = Vec::with_capacity(nodes.len());
                for node in nodes {
                    // When a whole scene is announced, only its root can have come by itself.
                    let entered = if same(&node, target) { entered } else { Entered::Earlier };
                    covered.push((node, entered));
                }
                covered
            }
            (Self::Children(_, mut children), _) => {
                children.retain(|(child, _)| is_still_covered(child, coverage));
                children
            }
        }
    }
}

impl Entered {
    /// How `node` is entering the tree at this moment.
    pub fn of(node: &Gd<Node>) -> Self {
        let Some(parent) = Direct(node).parent() else { return Self::Alone };
        // A node with an owner is part of a scene, and a parent that is not ready is entering too.
        if Direct(node).owner().is_some() || !parent.is_node_ready() {
            Self::With(parent.instance_id_unchecked())
        } else {
            Self::Alone
        }
    }

    /// Whether `node`, which entered like this, counts as having come by itself.
    pub fn is_alone(self, node: &Gd<Node>) -> bool {
        match self {
            Self::Earlier => false,
            // A part that has left its parent by the time that it is looked at is on its own too.
            Self::With(parent) => match Direct(node).parent() {
                Some(current) => current.instance_id_unchecked() != parent,
                None => true,
            },
            Self::Alone => true,
        }
    }
}

/// Whether a child that was announced is covered now. It may have been freed or moved since.
fn is_still_covered(child: &Gd<Node>, coverage: Option<&Coverage>) -> bool {
    if !Direct(child).is_inside_tree() {
        return false;
    }
    match coverage {
        Some(coverage) => coverage.covers(child),
        None => is_trackable(child),
    }
}

/// Whether a target's child is the game's own, and not a tracker, a manager or an internal node.
pub fn is_trackable(child: &Gd<Node>) -> bool {
    let Some(class) = Direct(child).class() else { return false };
    class != OwnClass::Tracker.name()
        && class != OwnClass::Manager.name()
        && !tree::is_internal(child)
}
