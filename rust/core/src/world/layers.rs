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
    /// At the last commit.
    pub(crate) committed: Layers,
    /// As they were last left, if that was after the commit.
    pub(crate) left: Option<Layers>,
    /// What is never set back, as last seen.
    pub(crate) permanent: Option<Arc<Snapshot>>,
}

impl Layers {
    /// The objects that either layer owns.
    pub(crate) fn objects(&self) -> ObjectTable {
        let mut objects = ObjectTable::default();
        for layer in [&self.until_rest, &self.checkpoint].into_iter().flatten() {
            objects.update(&layer.objects);
        }
        objects
    }

    /// Takes out what it holds of the players.
    pub(crate) fn take_players(&mut self) -> Self {
        let take = |layer: &mut Option<Arc<Snapshot>>| {
            Some(Arc::new(Arc::make_mut(layer.as_mut()?).take_players()))
        };
        Self { checkpoint: take(&mut self.checkpoint), until_rest: take(&mut self.until_rest) }
    }

    /// Adds a capture of other nodes at the same moment.
    pub(crate) fn combine(&mut self, other: &Self) {
        change(&mut self.checkpoint, &other.checkpoint, Snapshot::combine);
        change(&mut self.until_rest, &other.until_rest, Snapshot::combine);
    }

    /// See [`Snapshot::update`].
    pub(crate) fn update(&mut self, newer: &Self) {
        change(&mut self.checkpoint, &newer.checkpoint, Snapshot::update);
        change(&mut self.until_rest, &newer.until_rest, Snapshot::update);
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

    /// How a save has them.
    pub(crate) fn saved(&self) -> Option<Arc<Snapshot>> {
        self.with_permanent(&self.committed)
    }

    fn with_permanent(&self, layers: &Layers) -> Option<Arc<Snapshot>> {
        let mut all = layers.checkpoint.clone();
        change(&mut all, &layers.until_rest, Snapshot::combine);
        change(&mut all, &self.permanent, Snapshot::combine);
        all
    }

    pub(crate) fn newest(&self) -> &Layers {
        self.left.as_ref().unwrap_or(&self.committed)
    }

    pub(crate) fn commit(&mut self) {
        if let Some(left) = self.left.take() {
            self.committed = left;
        }
    }

    pub(crate) fn rest(&mut self) {
        for layers in std::iter::once(&mut self.committed).chain(&mut self.left) {
            layers.until_rest = None;
        }
    }

    pub(crate) fn forget(&mut self) {
        (self.committed, self.left) = Default::default();
    }

    /// What is never set back, with a `newer` capture of its nodes laid over it.
    pub(crate) fn permanent_with(&self, newer: Snapshot) -> Option<Arc<Snapshot>> {
        let mut permanent = self.permanent.clone();
        change(&mut permanent, &Some(Arc::new(newer)), Snapshot::update);
        permanent
    }

    /// The objects that are never set back.
    pub(crate) fn permanent_objects(&self) -> ObjectTable {
        self.permanent.as_ref().map(|layer| layer.objects.clone()).unwrap_or_default()
    }

    /// The snapshots that a save has.
    pub(crate) fn snapshots(&self) -> impl Iterator<Item = &Arc<Snapshot>> {
        [&self.committed.checkpoint, &self.committed.until_rest, &self.permanent]
            .into_iter()
            .flatten()
    }

    pub(crate) fn snapshots_mut(&mut self) -> impl Iterator<Item = &mut Arc<Snapshot>> {
        [&mut self.committed.checkpoint, &mut self.committed.until_rest, &mut self.permanent]
            .into_iter()
            .flatten()
    }
}

fn change(
    layer: &mut Option<Arc<Snapshot>>,
    other: &Option<Arc<Snapshot>>,
    how: fn(&mut Snapshot, &Snapshot),
) {
    match (layer, other.as_ref().filter(|other| !other.is_empty())) {
        (Some(layer), Some(other)) => how(Arc::make_mut(layer), other),
        (layer, Some(other)) => *layer = Some(other.clone()),
        (_, None) => {}
    }
}
