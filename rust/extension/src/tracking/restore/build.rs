//! Giving tracked nodes new instances in place of those that were freed.

use std::rc::Rc;

use checkpoints_core::world::{NodeId, NodeStatus, Origin, RestoreTarget, Step};
use godot::prelude::*;

use crate::engine::{Held, tree};
use crate::rebuild::{Made, add_all};
use crate::tracking::registry::nodes::{Registry, physics_frame};
use crate::tracking::registry::paths;
use crate::tracking::registry::removals::undo_departures;
use crate::tracking::state::placement;

/// A tracked node's index, and the parent that it is made under.
type Site = (usize, Gd<Node>);

/// Builds each of `missing` that has no node, as soon as it has a parent. Returns those it built.
///
/// A node is made where the level made it, so that its relative paths hold during `_ready`. Only
/// if that parent stays away is it made under the one that it should end up with.
pub fn build_all(
    registry: &mut Registry,
    mut missing: Vec<usize>,
    target: &RestoreTarget,
) -> Vec<usize> {
    let (mut built, mut status) = (Vec::new(), NodeStatus::InPlace);
    loop {
        let mut sites = Vec::new();
        missing.retain(|&index| {
            // It may have come back as a part of its parent.
            let Some(tracked) =
                registry.nodes.get(index).filter(|tracked| tracked.node().is_none())
            else {
                return false;
            };
            let wanted = target.of(index, &tracked.id).filter(|_| status == NodeStatus::Moved);
            let parent = registry.find(wanted.unwrap_or_default().parent(tracked.home()));
            let Some(parent) = parent else { return true };
            sites.push((index, parent));
            false
        });
        if sites.is_empty() && (status == NodeStatus::Moved || missing.is_empty()) {
            return built;
        }
        build(registry, &sites, status, target);
        built.extend(sites.iter().map(|(index, _)| index));
        status = if sites.is_empty() { NodeStatus::Moved } else { NodeStatus::InPlace };
    }
}

fn build(registry: &mut Registry, sites: &[Site], status: NodeStatus, target: &RestoreTarget) {
    let nodes = registry.discovery.rebuilding(|| make_all(registry, sites, target));
    let (frame, mut wholes) = (physics_frame(), Vec::new());
    for ((index, parent), node) in sites.iter().zip(nodes) {
        if let Some(node) = node.alive() {
            registry.bind(*index, &node, frame);
        }
        let Some(tracked) = registry.nodes.get_mut(*index) else { continue };
        if let Some(node) = node.alive() {
            tracked.status = status;
            wholes.push((node, tracked.id.clone()));
        } else {
            tracked.origin = Origin::Fixed;
            let name = tracked.recipe.describe(&tracked.id);
            let advice = "To come back from a save, a node needs a scene file in the project.";
            let text = format!("{name} could not be made again and stays away. {advice}");
            registry.discovery.warnings.once(parent, text);
        }
    }
    for (node, id) in wholes {
        bind_parts(registry, &node, &id, frame);
    }
}

/// The new node for each of `sites`, in the tree and ready.
fn make_all(registry: &Registry, sites: &[Site], target: &RestoreTarget) -> Vec<Option<Gd<Node>>> {
    let (mut singly, mut together, mut departures) = (Vec::new(), Vec::new(), Vec::new());
    let mut make = |(index, parent): &Site| {
        let tracked = registry.nodes.get(*index)?;
        let made = tracked.recipe.make(parent.clone())?;
        if let Some(pose) = tracked.recipe.pose() {
            placement::set_pose(made.node(), pose);
        }
        if tracked.origin == Origin::Spawned {
            leave_name_free(made.node(), tracked.home(), target);
        }
        // Nodes that enter together end up reversed, so only those whose old index is known do.
        match tracked.removals.as_ref().and_then(|removals| removals.departure) {
            Some(departure) => {
                departures.push((departure, made.node().alive()?));
                together.push(made.clone());
            }
            None => singly.push(made.clone()),
        }
        Some(made)
    };
    let made: Vec<Option<Rc<Made>>> = sites.iter().map(&mut make).collect();
    add_all(singly, together, move || undo_departures(departures));
    let finish = |((index, parent), made): (&Site, Option<Rc<Made>>)| {
        let tracked = registry.nodes.get(*index)?;
        if let Some(tile) = &tracked.tile {
            let node = tile.repaint(parent)?;
            tracked.recipe.finish_part(&node);
            return Some(node);
        }
        let made = made?;
        tracked.recipe.finish(&made);
        made.node().alive()
    };
    sites.iter().zip(made).map(finish).collect()
}

/// Binds the tracked nodes under a rebuilt one.
fn bind_parts(registry: &mut Registry, parent: &Gd<Node>, parent_id: &NodeId, frame: u64) {
    let children = parent.alive().as_ref().map(tree::children).unwrap_or_default();
    for child in children.iter().filter_map(Held::alive) {
        let id = parent_id.join(paths::step_of(&child));
        if let Some((index, tracked)) = registry.index_of(&id).zip(registry.with_id(&id)) {
            if tracked.node().is_some() {
                // The original lives on elsewhere.
                tree::discard(&child);
                continue;
            }
            tracked.recipe.finish_part(&child);
            if child.is_instance_valid() {
                registry.bind(index, &child, frame);
            }
        }
        bind_parts(registry, &child, &id, frame);
    }
}

/// Renames a spawn that has the name of a node which the level has yet to make. That node's id is
/// made from its name.
fn leave_name_free(spawn: &Gd<Node>, parent: &NodeId, target: &RestoreTarget) {
    let name = spawn.get_name().to_string();
    if target.awaits(&parent.join(Step::Name(name.as_str().into()))) {
        spawn.clone().set_name(&format!("{name}_"));
    }
}
