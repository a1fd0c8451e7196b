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
    /// The same, but for the players.
    WithoutPlayers,
    /// The same, but only for what returns to one moment.
    Only(Moment),
    /// Only the nodes that the snapshot lists.
    Listed,
}

/// A change to the tree.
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
    /// It stands like this.
    As(&'a NodeState),
}

/// A snapshot, matched to the tracked nodes by the index that the caller keeps each under.
pub struct RestoreTarget<'a> {
    by_index: Vec<Wanted<'a>>,
    /// What is not tracked yet: a node of a late section, or a part of a spawn that is to be made.
    unmatched: HashMap<&'a NodeId, Wanted<'a>>,
    extent: Extent,
    left_out: HashSet<usize>,
}

/// The operations that give `nodes` the structure of `target`, parents first.
pub fn diff<'a>(
    nodes: impl Iterator<Item = (usize, NodeFacts<'a>)>,
    target: &RestoreTarget,
    history: History,
) -> Vec<(usize, Operation)> {
    let operation = |(index, node): (usize, NodeFacts)| {
        let wanted = target.of(index, node.id).filter(|_| target.covers(node.moment))?;
        let operation = wanted.operation(&node, history)?;
        Some((node.id.lineage().count(), index, operation))
    };
    let mut operations: Vec<_> = nodes.filter_map(operation).collect();
    operations.sort_by_key(|&(depth, index, _)| (depth, index));
    operations.into_iter().map(|(_, index, operation)| (index, operation)).collect()
}

impl<'a> Wanted<'a> {
    /// The node's state, if it is listed with one.
    pub fn state(self) -> Option<&'a NodeState> {
        if let Self::As(state) = self { Some(state) } else { None }
    }

    /// The parent that a node should have which came with `home`.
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
            (_, Self::Unlisted) => !node.id.is_in_spawn(),
            (_, Self::Gone) => false,
            (_, Self::As(_)) => true,
        }
    }

    #[inline]
    fn operation(self, node: &NodeFacts, history: History) -> Option<Operation> {
        if !node.origin.is_replaceable() {
            return None;
        }
        if node.presence == Presence::Freed {
            return self.exists(node).then_some(Operation::Build);
        }
        let is_spent = node.presence == Presence::Leaving
            || matches!(node.status, NodeStatus::Touched | NodeStatus::Collected)
            || (node.needs_rebuild && history == History::Played);
        let operation = if !self.exists(node) {
            Operation::Free
        } else if is_spent {
            Operation::Replace
        } else {
            let is_home = node.status == NodeStatus::InPlace;
            let parent = if is_home { Some(node.home) } else { node.parent.as_ref() };
            return (parent != Some(self.parent(node.home))).then_some(Operation::Move);
        };
        (!node.holds_player).then_some(operation)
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
        let states = snapshot.nodes.iter().map(|state| (&state.id, Wanted::As(state)));
        for (id, wanted) in states.chain(snapshot.gone.iter().map(|id| (id, Wanted::Gone))) {
            match locate(id, wanted) {
                Some(index) => target.set(index, wanted),
                None => _ = target.unmatched.insert(id, wanted),
            }
        }
        target
    }

    /// Changes what is wanted of the node at `index`.
    pub fn set(&mut self, index: usize, wanted: Wanted<'a>) {
        self.by_index.resize(self.by_index.len().max(index + 1), Wanted::Unlisted);
        if let Some(entry) = self.by_index.get_mut(index) {
            *entry = wanted;
        }
    }

    /// Has the node at `index` left as it is.
    pub fn leave_out(&mut self, index: usize) {
        self.left_out.insert(index);
    }

    /// What is wanted of a node, or none if it is to be left as it is.
    #[inline]
    pub fn of(&self, index: usize, id: &NodeId) -> Option<Wanted<'a>> {
        if (self.extent == Extent::WithoutPlayers && id.is_in_player())
            || self.left_out.contains(&index)
        {
            return None;
        }
        let wanted = match self.by_index.get(index) {
            Some(&wanted @ (Wanted::Gone | Wanted::As(_))) => Some(wanted),
            _ => self.unmatched.get(id).copied(),
        };
        wanted.or((self.extent != Extent::Listed).then_some(Wanted::Unlisted))
    }

    /// Whether it applies to what returns to `moment`.
    #[inline]
    pub fn covers(&self, moment: Moment) -> bool {
        !matches!(self.extent, Extent::Only(only) if only != moment)
    }

    /// Whether it lists `id`, which was not tracked when it was matched.
    pub fn awaits(&self, id: &NodeId) -> bool {
        self.unmatched.contains_key(id)
    }

    /// What it lists of the level's own nodes that are still not tracked. It applies once they come.
    pub fn pending(&self, is_tracked: impl Fn(&NodeId) -> bool) -> Snapshot {
        let is_absent = |id: &NodeId| !id.is_in_spawn() && !is_tracked(id);
        let mut absent: Vec<_> = self.unmatched.iter().filter(|(id, _)| is_absent(id)).collect();
        absent.sort_by_key(|(id, _)| *id);
        let mut pending = Snapshot::default();
        for (&id, wanted) in absent {
            match wanted.state() {
                Some(state) => pending.nodes.push(state.clone()),
                None => pending.gone.push(id.clone()),
            }
        }
        pending
    }
}
