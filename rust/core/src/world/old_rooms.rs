//! The rooms that saves of formats 1 and 2 have among their globals.

use std::collections::HashSet;

use super::snapshot::Snapshot;
use crate::node_id::{NodeId, Step};

/// Takes the room at `root` out of `globals`, and returns it with the ids that a room's own nodes have.
pub fn take_room(globals: &mut Snapshot, root: &NodeId) -> Snapshot {
    let members = RoomMembers::find(globals, root);

    let nodes = globals.nodes.extract_if(.., |state| members.contains(&state.id)).collect();
    // That the whole room was freed is a fact about the globals. A room's own root is never gone.
    let gone = globals.gone.extract_if(.., |id| id != root && members.contains(id)).collect();
    let mut room = Snapshot { nodes, gone, ..Snapshot::default() };
    room.rename_nodes(&mut |id| id_in_room(id, root));

    // The globals keep their records too, since they may hold the same objects.
    room.objects = globals.objects.reachable_from(room.held_keys());
    room
}

/// Tells which of the globals' nodes belong to one room.
struct RoomMembers<'a> {
    root: &'a NodeId,
    /// The spawns that stand in the room. Their ids do not begin with its root.
    spawns: HashSet<NodeId>,
}

impl<'a> RoomMembers<'a> {
    fn find(globals: &Snapshot, root: &'a NodeId) -> Self {
        let mut members = Self { root, spawns: HashSet::new() };
        // A spawn is listed after the one that it stands under, so one pass finds them all.
        for state in &globals.nodes {
            if let Some(parent) = state.parent()
                && state.id.is_in_spawn()
                && members.contains(parent)
            {
                members.spawns.insert(state.id.clone());
            }
        }
        members
    }

    fn contains(&self, id: &NodeId) -> bool {
        id.lineage().any(|above| above == self.root || self.spawns.contains(above))
    }
}

/// What the room at `root` calls the node that the globals call `id`.
fn id_in_room(id: &NodeId, root: &NodeId) -> NodeId {
    if let Some(from_room_root) = id.moved(root, &NodeId::default()) {
        return from_room_root;
    }
    if id.is_in_spawn() || id.is_in_player() {
        return id.clone();
    }
    // The globals' ids begin at `/root`. A room names a node outside it by its absolute path.
    let tree_root = NodeId::from(Step::Outside).join(Step::Name("root".into()));
    tree_root.join_all(&id.to_steps())
}
