//! The rooms that saves of formats 1 and 2 have among their globals.

use std::collections::HashSet;

use super::snapshot::Snapshot;
use crate::node_id::{NodeId, Step};

/// Takes the room at `root` out of `globals`, and returns it with the ids that a room's own nodes have.
pub fn take_room(globals: &mut Snapshot, root: &NodeId) -> Snapshot {
    let is_under = |id: &NodeId, top: &NodeId| id.lineage().any(|above| above == top);
    let mut spawns = HashSet::new();
    // A spawn is listed after the one that it stands under.
    for state in &globals.nodes {
        if let Some(parent) = state.parent()
            && state.id.is_in_spawn()
            && (is_under(parent, root) || parent.lineage().any(|above| spawns.contains(above)))
        {
            spawns.insert(state.id.clone());
        }
    }
    let is_in_room =
        |id: &NodeId| is_under(id, root) || id.lineage().any(|above| spawns.contains(above));

    let mut room = Snapshot {
        nodes: globals.nodes.extract_if(.., |state| is_in_room(&state.id)).collect(),
        gone: globals.gone.extract_if(.., |id| id != root && is_in_room(id)).collect(),
        ..Snapshot::default()
    };
    let tree_root = NodeId::from(Step::Outside).join(Step::Name("root".into()));
    room.rename_nodes(&mut |id| match id.moved(root, &NodeId::default()) {
        Some(in_room) => in_room,
        None if id.is_in_spawn() || id.is_in_player() => id.clone(),
        None => tree_root.join_all(&id.to_steps()),
    });
    room.objects = globals.objects.reachable_from(room.held_keys());
    room
}
