//! One room of a game, or a level by itself.

use std::sync::Arc;

use super::level_record::{LevelRecord, PlacedPickups};
use crate::Id;
use crate::world::{Layers, NodeId, Sections, WorldState};

/// A scene in which the game is played.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// Its `level_id`, or else its scene file.
    pub id: Id,
    /// Its scene file, or empty if it has none in the project.
    pub scene: Id,
    /// The file of the main scene that it stands in, or empty.
    pub main_scene: Id,
}

/// One room of a game. A level with progress of its own is a game's only room.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Room {
    /// Which it is.
    pub place: Place,
    /// Its tracked nodes.
    pub world: WorldState,
    pub(crate) sections: Sections,
    /// Each player's path from the root, by which a menu or a migration may ask for it.
    pub(crate) players: Vec<NodeId>,
    pub(crate) record: LevelRecord,
    /// Known only once the room has been opened in this process. No save has them.
    pub(crate) pickups: Arc<PlacedPickups>,
    /// The game was restarted since the players were last here. The room stays for its record, and
    /// because checkpoints know their rooms by index.
    pub(crate) is_unvisited: bool,
}

impl Room {
    /// The pickups that it comes with.
    pub fn pickups(&self) -> &Arc<PlacedPickups> {
        &self.pickups
    }

    /// Whether the node `id` was gone when the room was last seen, by itself or with a parent.
    pub fn is_gone(&self, id: &NodeId) -> bool {
        for gone in self.gone_in(self.world.newest()) {
            if id.lineage().any(|step| step == gone) {
                return true;
            }
        }
        false
    }

    /// Whether any of its snapshots has a state for the node `id`.
    pub fn has_state_of(&self, id: &NodeId) -> bool {
        let Layers { checkpoint, until_rest } = self.world.newest();
        for snapshot in [checkpoint, until_rest, &self.world.permanent].into_iter().flatten() {
            if snapshot.nodes.iter().any(|state| state.id == *id) {
                return true;
            }
        }
        false
    }

    pub(crate) fn add_pickups(&mut self, pickups: PlacedPickups) {
        Arc::make_mut(&mut self.pickups).append(pickups);
        self.record.total = self.pickups.total();
    }

    /// Its record, with the pickups that are gone in `layers` counted as taken.
    pub(crate) fn record_with(&self, layers: &Layers) -> LevelRecord {
        let mut record = self.record.clone();
        if !self.pickups.is_empty() {
            record.add_taken(self.pickups.taken(self.gone_in(layers)));
        }
        record
    }

    /// The nodes that are gone in `layers`, and those that are gone for good.
    fn gone_in<'a>(&'a self, layers: &'a Layers) -> impl Iterator<Item = &'a NodeId> {
        let snapshots = [&layers.checkpoint, &layers.until_rest, &self.world.permanent];
        snapshots.into_iter().flatten().flat_map(|snapshot| &snapshot.gone)
    }
}
