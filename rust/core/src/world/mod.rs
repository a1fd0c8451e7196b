//! The tracked world: how its nodes are named, what a snapshot holds, and what a rollback does.

mod cells;
mod connections;
mod diff;
mod layers;
pub mod marks;
mod node;
mod objects;
pub(crate) mod old_rooms;
pub(crate) mod ownership;
mod sections;
mod snapshot;

pub use cells::{CellChange, PaintedTile, changed_cells};
pub use connections::{Connection, ConnectionChanges, Connections, KnownConnections};
pub use diff::{Extent, History, Operation, RestoreTarget, Wanted, diff};
pub use layers::{Layers, WorldState};
pub use marks::Marks;
pub use node::{Moment, NodeFacts, NodeStatus, Origin, Presence, Recorded};
pub use objects::{ObjectState, ObjectTable, WantedObjects, is_file_key};
pub use sections::{Added, Section, Sections};
pub use snapshot::{Extra, LoopingTween, Motion, NodeState, Pose, Snapshot, Spawn, Values};

pub use crate::node_id::{NodeId, Step};
