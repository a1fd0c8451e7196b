//! From the tracked nodes and a snapshot, to what must be freed, rebuilt or moved.

use std::collections::{HashMap, HashSet};

use super::{Moment, NodeFacts, NodeId, NodeState, NodeStatus, Origin, Presence, Snapshot};

/// Whether anything can have happened to a level's nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum History {
    /// They have only just been made, so none needs a fresh instance.
    Fresh,
    /// They have been played.
    Played,
}

/// What a restore applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Everything. What the snapshot does not list returns to the level's start.
    Whole,
    /// Like `Whole`, but the players are left as they are.
    WithoutPlayers,
    /// Like `Whole`, but only for what returns to one moment.
    Only(Moment),
    /// Only the nodes that the snapshot lists.
    Listed,
}

/// What a restore does with one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Put it under [`Wanted::parent`].
    Move,
    /// Free it.
    Free,
    /// Free it, and make it again.
    Replace,
    /// Make it again.
    Build,
}

/// What a snapshot says of one node.
#[derive(Clone, Copy, Debug, Default)]
pub enum Wanted<'a> {
    /// Nothing: it stands as at the level's start, or it is newer than the snapshot.
    #[default]
    Unlisted,
    /// It is gone.
    Gone,
    /// It exists, with this state.
    As(&'a NodeState),
}

/// A snapshot, matched to the tracked nodes by the index that the caller keeps each under.
pub struct RestoreTarget<'a> {
    by_index: Vec<Wanted<'a>>,
    /// What is not tracked yet: a node of a late section, or a part of a spawn that is to be made.
    unmatched: HashMap<&'a NodeId, Wanted<'a>>,
    extent: Extent,
    /// The indices of the nodes that are left as they are.
    left_out: HashSet<usize>,
}

/// The operations that give `nodes` the structure of `target`, each with its node's index, parents
/// first.
pub fn diff<'a>(
    nodes: impl Iterator<Item = (usize, NodeFacts<'a>)>,
    target: &RestoreTarget,
    history: History,
) -> Vec<(usize, Operation)> {
    let mut planned = Vec::new();
    for (index, node) in nodes {
        if target.covers(node.moment)
            && let Some(wanted) = target.of(index, node.id)
            && let Some(operation) = wanted.operation(&node, history)
        {
            planned.push(Planned { depth: node.id.lineage().count(), index, operation });
        }
    }

    // A node can only be built or moved once its parent is there.
    planned.sort_by_key(|plan| (plan.depth, plan.index));
    planned.into_iter().map(|plan| (plan.index, plan.operation)).collect()
}

/// An operation, with what [`diff`] sorts it by.
struct Planned {
    /// How many steps the node's id has.
    depth: usize,
    index: usize,
    operation: Operation,
}

impl<'a> Wanted<'a> {
    /// The node's state, if it is listed with one.
    pub fn state(self) -> Option<&'a NodeState> {
        if let Self::As(state) = self { Some(state) } else { None }
    }

    /// The parent that the node should have. `home` is the parent that it came with.
    pub fn parent<'b>(self, home: &'b NodeId) -> &'b NodeId
    where
        'a: 'b,
    {
        self.state().and_then(NodeState::parent).unwrap_or(home)
    }

    /// Whether `node` should exist.
    #[inline]
    pub fn exists(self, node: &NodeFacts) -> bool {
        match (node.moment, self) {
            (Moment::LevelStart, _) => node.origin != Origin::Spawned,
            // A snapshot lists every spawn that existed, but not every node of the level.
            (_, Self::Unlisted) => !node.id.is_in_spawn(),
            (_, Self::Gone) => false,
            (_, Self::As(_)) => true,
        }
    }

    /// What must be done to the tree for `node` to be as wanted, if anything.
    #[inline]
    fn operation(self, node: &NodeFacts, history: History) -> Option<Operation> {
        if !node.origin.is_replaceable() {
            return None;
        }

        let should_exist = self.exists(node);
        if node.presence == Presence::Freed {
            return if should_exist { Some(Operation::Build) } else { None };
        }

        // Neither a `queue_free()` nor a pickup can be undone on the instance that it happened to.
        let is_spent = node.presence == Presence::Leaving
            || matches!(node.status, NodeStatus::Touched | NodeStatus::Collected)
            || (node.needs_rebuild && history == History::Played);
        if should_exist && !is_spent {
            return if self.has_wanted_parent(node) { None } else { Some(Operation::Move) };
        }

        // The instance has to go, but the player would be freed with it.
        if node.holds_player {
            return None;
        }
        Some(if should_exist { Operation::Replace } else { Operation::Free })
    }

    #[inline]
    fn has_wanted_parent(self, node: &NodeFacts) -> bool {
        let parent = match node.status {
            // The engine is asked only about a node that has left its parent.
            NodeStatus::InPlace => Some(node.home),
            _ => node.parent.as_ref(),
        };
        parent == Some(self.parent(node.home))
    }
}

impl<'a> RestoreTarget<'a> {
    /// Matches each node of `snapshot` to the index that `locate` finds for it.
    pub fn new(
        snapshot: &'a Snapshot,
        extent: Extent,
        mut locate: impl FnMut(&NodeId, Wanted) -> Option<usize>,
    ) -> Self {
        let mut target = Self {
            by_index: Vec::new(),
            unmatched: HashMap::new(),
            extent,
            left_out: HashSet::new(),
        };
        for state in &snapshot.nodes {
            let wanted = Wanted::As(state);
            target.add(&state.id, wanted, locate(&state.id, wanted));
        }
        for id in &snapshot.gone {
            target.add(id, Wanted::Gone, locate(id, Wanted::Gone));
        }
        target
    }

    /// Adds what the snapshot says of the node `id`, which has an `index` if it is tracked.
    #[inline]
    fn add(&mut self, id: &'a NodeId, wanted: Wanted<'a>, index: Option<usize>) {
        match index {
            Some(index) => self.set(index, wanted),
            None => {
                self.unmatched.insert(id, wanted);
            }
        }
    }

    /// Changes what is wanted of the node at `index`.
    pub fn set(&mut self, index: usize, wanted: Wanted<'a>) {
        if index >= self.by_index.len() {
            self.by_index.resize(index + 1, Wanted::Unlisted);
        }
        if let Some(entry) = self.by_index.get_mut(index) {
            *entry = wanted;
        }
    }

    /// Makes the restore leave the node at `index` as it is.
    pub fn leave_out(&mut self, index: usize) {
        self.left_out.insert(index);
    }

    /// What is wanted of a node, or none if it is to be left as it is.
    #[inline]
    pub fn of(&self, index: usize, id: &NodeId) -> Option<Wanted<'a>> {
        if self.extent == Extent::WithoutPlayers && id.is_in_player() {
            return None;
        }
        if self.left_out.contains(&index) {
            return None;
        }

        if let Some(&wanted) = self.by_index.get(index)
            && !matches!(wanted, Wanted::Unlisted)
        {
            return Some(wanted);
        }
        // The node may have come since the snapshot was matched, as a part of a rebuilt spawn does.
        if let Some(&wanted) = self.unmatched.get(id) {
            return Some(wanted);
        }
        if self.extent == Extent::Listed { None } else { Some(Wanted::Unlisted) }
    }

    /// Whether the restore applies to what returns to `moment`.
    #[inline]
    pub fn covers(&self, moment: Moment) -> bool {
        match self.extent {
            Extent::Only(only) => only == moment,
            Extent::Whole | Extent::WithoutPlayers | Extent::Listed => true,
        }
    }

    /// Whether the snapshot lists `id`, which was not tracked when it was matched.
    pub fn awaits(&self, id: &NodeId) -> bool {
        self.unmatched.contains_key(id)
    }

    /// What the snapshot lists of the level's own nodes that are still not tracked. It applies once
    /// they come.
    pub fn pending(&self, is_tracked: impl Fn(&NodeId) -> bool) -> Snapshot {
        let mut absent = Vec::new();
        for (&id, &wanted) in &self.unmatched {
            if !id.is_in_spawn() && !is_tracked(id) {
                absent.push((id, wanted));
            }
        }
        // A hash map's order differs from run to run.
        absent.sort_by_key(|(id, _)| *id);

        let mut pending = Snapshot::default();
        for (id, wanted) in absent {
            match wanted.state() {
                Some(state) => pending.nodes.push(state.clone()),
                None => pending.gone.push(id.clone()),
            }
        }
        pending
    }
}
