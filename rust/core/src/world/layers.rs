//! What is remembered of one room, or of the globals: at the last commit, and since.

use std::sync::Arc;

use super::{ObjectTable, Snapshot};

/// A capture, kept apart by what it returns to, so that a rest can change a room that is not loaded.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layers {
    /// What returns to [`Moment::Checkpoint`](super::Moment::Checkpoint).
    pub checkpoint: Option<Arc<Snapshot>>,
    /// What returns to [`Moment::Rest`](super::Moment::Rest).
    pub until_rest: Option<Arc<Snapshot>>,
}

/// All that is remembered of some tracked nodes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WorldState {
    /// The nodes at the last commit.
    pub(crate) committed: Layers,
    /// The nodes as they were last left, if that was after the commit.
    pub(crate) left: Option<Layers>,
    /// What is never set back, as last seen.
    pub(crate) permanent: Option<Arc<Snapshot>>,
}

impl Layers {
    /// The layers that it has, the checkpoint's first.
    pub(crate) fn snapshots(&self) -> impl Iterator<Item = &Arc<Snapshot>> {
        self.checkpoint.iter().chain(&self.until_rest)
    }

    /// The objects that either layer owns.
    pub(crate) fn objects(&self) -> ObjectTable {
        let mut objects = ObjectTable::default();
        // The checkpoint's record wins if both have one.
        for layer in [&self.until_rest, &self.checkpoint].into_iter().flatten() {
            objects.update(&layer.objects);
        }
        objects
    }

    /// Takes out what it holds of the players.
    pub(crate) fn take_players(&mut self) -> Self {
        Self {
            checkpoint: take_players(&mut self.checkpoint),
            until_rest: take_players(&mut self.until_rest),
        }
    }

    /// Adds a capture of other nodes at the same moment.
    pub(crate) fn combine(&mut self, other: &Self) {
        merge(&mut self.checkpoint, &other.checkpoint, Snapshot::combine);
        merge(&mut self.until_rest, &other.until_rest, Snapshot::combine);
    }

    /// Lays a `newer` capture over each layer, as [`Snapshot::update`] does.
    pub(crate) fn update(&mut self, newer: &Self) {
        merge(&mut self.checkpoint, &newer.checkpoint, Snapshot::update);
        merge(&mut self.until_rest, &newer.until_rest, Snapshot::update);
    }
}

impl WorldState {
    /// How the nodes should stand now. None means as at the level's start.
    pub fn wanted(&self) -> Option<Arc<Snapshot>> {
        self.with_permanent(self.newest())
    }

    /// Whether nothing is remembered.
    pub fn is_empty(&self) -> bool {
        *self.newest() == Layers::default() && self.permanent.is_none()
    }

    /// The nodes as a save has them: at the last commit, with what is never set back.
    pub(crate) fn saved(&self) -> Option<Arc<Snapshot>> {
        self.with_permanent(&self.committed)
    }

    /// Both `layers` and what is never set back, as one snapshot.
    fn with_permanent(&self, layers: &Layers) -> Option<Arc<Snapshot>> {
        let mut all = layers.checkpoint.clone();
        merge(&mut all, &layers.until_rest, Snapshot::combine);
        merge(&mut all, &self.permanent, Snapshot::combine);
        all
    }

    /// The nodes as they were last left, or else at the last commit.
    pub(crate) fn newest(&self) -> &Layers {
        self.left.as_ref().unwrap_or(&self.committed)
    }

    /// Makes how the nodes were last left part of the commit.
    pub(crate) fn commit(&mut self) {
        if let Some(left) = self.left.take() {
            self.committed = left;
        }
    }

    /// Returns what lasts until a rest to the level's start.
    pub(crate) fn rest(&mut self) {
        self.committed.until_rest = None;
        if let Some(left) = &mut self.left {
            left.until_rest = None;
        }
    }

    /// Forgets all but what is never set back.
    pub(crate) fn forget(&mut self) {
        self.committed = Layers::default();
        self.left = None;
    }

    /// What is never set back, with a `newer` capture of its nodes laid over it.
    pub(crate) fn permanent_with(&self, newer: Snapshot) -> Option<Arc<Snapshot>> {
        let mut permanent = self.permanent.clone();
        merge(&mut permanent, &Some(Arc::new(newer)), Snapshot::update);
        permanent
    }

    /// The objects that are never set back.
    pub(crate) fn permanent_objects(&self) -> ObjectTable {
        match &self.permanent {
            Some(layer) => layer.objects.clone(),
            None => ObjectTable::default(),
        }
    }

    /// The snapshots that a save has.
    pub(crate) fn snapshots(&self) -> impl Iterator<Item = &Arc<Snapshot>> {
        [&self.committed.checkpoint, &self.committed.until_rest, &self.permanent]
            .into_iter()
            .flatten()
    }

    /// The snapshots that a save has, to change them.
    pub(crate) fn snapshots_mut(&mut self) -> impl Iterator<Item = &mut Arc<Snapshot>> {
        [&mut self.committed.checkpoint, &mut self.committed.until_rest, &mut self.permanent]
            .into_iter()
            .flatten()
    }
}

/// Merges `other` into `layer` with the function `how`. Either may be missing.
fn merge(
    layer: &mut Option<Arc<Snapshot>>,
    other: &Option<Arc<Snapshot>>,
    how: fn(&mut Snapshot, &Snapshot),
) {
    let Some(other) = other else { return };
    // An empty capture changes nothing, not even the spawns that `Snapshot::update` would drop.
    if other.is_empty() {
        return;
    }
    match layer {
        Some(layer) => how(Arc::make_mut(layer), other),
        None => *layer = Some(other.clone()),
    }
}

/// Takes the players out of `layer`, if there is one, and returns them as a layer of their own.
fn take_players(layer: &mut Option<Arc<Snapshot>>) -> Option<Arc<Snapshot>> {
    let snapshot = Arc::make_mut(layer.as_mut()?);
    Some(Arc::new(snapshot.take_players()))
}
