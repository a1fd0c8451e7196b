//! The nodes that a HUD's code adds, such as a row of hearts.
//!
//! After a reload or a load, the HUD has drawn itself from the values that were set before its
//! `_ready`. Its third heart is then not the snapshot's third, and to apply the snapshot would add
//! or take one twice. So the snapshot's items are left out. If the level opened at the checkpoint,
//! the items that were drawn then stand in for them at each later respawn.

use checkpoints_core::save::is_project_scene;
use checkpoints_core::world::{Moment, NodeState, RestoreTarget, Snapshot, Wanted};
use rustc_hash::FxHashSet;

use crate::engine::tree;
use crate::tracking::capture;
use crate::tracking::coverage::rule::{Detail, Partial};
use crate::tracking::registry::node::TrackedNode;
use crate::tracking::registry::nodes::Registry;

/// Makes `target` leave such nodes as they are. A spawn that the HUD has not drawn by itself is
/// still made.
pub fn leave_to_game(registry: &Registry, target: &mut RestoreTarget) {
    for (index, tracked) in &registry.nodes {
        let Some(holder) = holding_hud(registry, tracked) else { continue };
        let state = target.of(index, &tracked.id).and_then(Wanted::state);
        let is_listed_spawn = tracked.id.is_in_spawn() && state.is_some();

        let is_wanted = match tracked.node() {
            Some(_) => is_listed_spawn,
            None => is_listed_spawn && can_be_made(tracked, state) && !has_drawn_itself(holder),
        };
        if !is_wanted {
            target.leave_out(index);
        }
    }
}

/// The part of a HUD that code has added `tracked` to, at any depth.
fn holding_hud<'a>(registry: &'a Registry, tracked: &TrackedNode) -> Option<&'a TrackedNode> {
    if !may_be_item(tracked) {
        return None;
    }

    let mut holder = registry.with_id(tracked.home())?;
    // A damaged save may name two spawns as each other's parent.
    for _ in 0..registry.nodes.len() {
        if !may_be_item(holder) {
            break;
        }
        holder = registry.with_id(holder.home())?;
    }

    // A spawn that only a save knows is an item only if it turns out to hang in a HUD.
    let is_in_hud = tracked.is_hud_item || holder.plan.detail == Detail::Partial(Partial::Hud);
    is_in_hud.then_some(holder)
}

/// Whether code has added the node to a HUD, or may have.
fn may_be_item(tracked: &TrackedNode) -> bool {
    tracked.is_hud_item || is_only_in_save(tracked)
}

/// A spawn that only a save knows has no rules yet.
fn is_only_in_save(tracked: &TrackedNode) -> bool {
    tracked.plan.rules.is_empty()
}

fn can_be_made(tracked: &TrackedNode, state: Option<&NodeState>) -> bool {
    // A node that has existed has a recipe. A save can only name a scene file.
    if !is_only_in_save(tracked) {
        return true;
    }
    state.and_then(NodeState::spawn).is_some_and(|spawn| is_project_scene(&spawn.scene))
}

/// Whether code has added any child to this part of a HUD.
fn has_drawn_itself(holder: &TrackedNode) -> bool {
    let Some(node) = holder.node() else { return false };
    tree::children(&node).iter().any(|child| child.get_owner().is_none())
}

/// The nodes that code has added to HUDs, as they stand. A restore can make each again from now on.
pub fn capture_items(registry: &mut Registry) -> Vec<NodeState> {
    let mut states = Vec::new();
    for index in existing_items(registry) {
        states.extend(capture::capture_spawn(registry, index));
    }
    states
}

/// What a restore needs to give the HUDs exactly the items `drawn`.
pub fn only_items(registry: &Registry, drawn: &[NodeState]) -> Snapshot {
    let mut snapshot = Snapshot::of_nodes(drawn.to_vec());
    let wanted: FxHashSet<_> = drawn.iter().map(|state| &state.id).collect();
    for index in existing_items(registry) {
        if let Some(tracked) = registry.nodes.get(index)
            && !wanted.contains(&tracked.id)
        {
            snapshot.gone.push(tracked.id.clone());
        }
    }
    snapshot
}

/// The indices of the items that are there, and that return to the checkpoint.
fn existing_items(registry: &Registry) -> Vec<usize> {
    let mut indices = Vec::new();
    for (index, tracked) in &registry.nodes {
        if tracked.is_hud_item
            && tracked.plan.moment == Moment::Checkpoint
            && tracked.is_standing(&registry.paths.root)
        {
            indices.push(index);
        }
    }
    indices
}
