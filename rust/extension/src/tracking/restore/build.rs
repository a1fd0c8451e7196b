//! Giving tracked nodes new instances in place of those that were freed.

use std::rc::Rc;

use checkpoints_core::world::{NodeId, NodeStatus, Origin, RestoreTarget, Step};
use godot::prelude::*;

use crate::engine::{Held, tree};
use crate::rebuild::{Made, add_all};
use crate::tracking::registry::node::TrackedNode;
use crate::tracking::registry::nodes::{Registry, physics_frame};
use crate::tracking::registry::paths;
use crate::tracking::registry::removals::{Departure, undo_departures};
use crate::tracking::state::placement;

/// A tracked node that is to be made, and the parent that it is made under.
struct Site {
    index: usize,
    parent: Gd<Node>,
}

/// Which parent a node is made under.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Under {
    /// The one that it came with.
    Home,
    /// The one that the snapshot gives it.
    WantedParent,
}

/// Builds each of `missing` that has no node, as soon as it has a parent. Returns those it built.
///
/// A node is made where the level made it, so that its relative paths hold during `_ready`. Only
/// if that parent stays away is it made under the one that it should end up with.
pub fn build_all(
    registry: &mut Registry,
    mut missing: Vec<usize>,
    target: &RestoreTarget,
) -> Vec<usize> {
    let mut built = Vec::new();
    let mut under = Under::Home;
    loop {
        let sites = take_sites(registry, &mut missing, under, target);
        if sites.is_empty() && (under == Under::WantedParent || missing.is_empty()) {
            return built;
        }
        build(registry, &sites, under, target);
        built.extend(sites.iter().map(|site| site.index));

        // A node that has just been built may be the home of one that still waits.
        under = if sites.is_empty() { Under::WantedParent } else { Under::Home };
    }
}

/// Takes the nodes whose parent is there out of `missing`, and drops those that need no building.
fn take_sites(
    registry: &Registry,
    missing: &mut Vec<usize>,
    under: Under,
    target: &RestoreTarget,
) -> Vec<Site> {
    let mut sites = Vec::new();
    for index in std::mem::take(missing) {
        let Some(tracked) = registry.nodes.get(index) else { continue };
        // It may have come back as a part of its parent.
        if tracked.node().is_some() {
            continue;
        }

        let parent = match under {
            Under::Home => tracked.home(),
            Under::WantedParent => {
                target.of(index, &tracked.id).unwrap_or_default().parent(tracked.home())
            }
        };
        match registry.find(parent) {
            Some(parent) => sites.push(Site { index, parent }),
            None => missing.push(index),
        }
    }
    sites
}

/// Makes a node for each of `sites`, and binds it and its parts to their tracked nodes.
fn build(registry: &mut Registry, sites: &[Site], under: Under, target: &RestoreTarget) {
    let nodes = registry.discovery.rebuilding(|| make_all(registry, sites, target));

    let frame = physics_frame();
    let mut roots = Vec::new();
    for (site, node) in sites.iter().zip(nodes) {
        // A later node's `_ready` may have freed it.
        let Some(node) = node.alive() else {
            give_up(registry, site);
            continue;
        };
        registry.bind(site.index, &node, frame);
        if let Some(tracked) = registry.nodes.get_mut(site.index) {
            if under == Under::WantedParent {
                tracked.status = NodeStatus::Moved;
            }
            roots.push((node, tracked.id.clone()));
        }
    }

    // Parts come last, so that one which was built by itself is bound already, and is not doubled.
    for (node, id) in roots {
        bind_parts(registry, &node, &id, frame);
    }
}

/// Warns of a node that could not be made, and keeps later restores from trying again.
fn give_up(registry: &mut Registry, site: &Site) {
    let Some(tracked) = registry.nodes.get_mut(site.index) else { return };
    tracked.origin = Origin::Fixed;

    let name = tracked.recipe.describe(&tracked.id);
    let advice = "To come back from a save, a node needs a scene file in the project.";
    let text = format!("{name} could not be made again and stays away. {advice}");
    registry.discovery.warnings.once(&site.parent, text);
}

/// The new node for each of `sites`, in the tree and ready.
fn make_all(registry: &Registry, sites: &[Site], target: &RestoreTarget) -> Vec<Option<Gd<Node>>> {
    let mut entries = Entries::default();
    let mut all_made = Vec::with_capacity(sites.len());
    for site in sites {
        all_made.push(entries.make(registry, site, target));
    }

    let Entries { singly, together, departures } = entries;
    add_all(singly, together, move || undo_departures(departures));

    let mut nodes = Vec::with_capacity(sites.len());
    for (site, made) in sites.iter().zip(all_made) {
        let tracked = registry.nodes.get(site.index);
        nodes.push(tracked.and_then(|tracked| finish(tracked, &site.parent, made)));
    }
    nodes
}

/// The nodes that are made and wait to enter the tree, as [`add_all`] takes them.
#[derive(Default)]
struct Entries {
    singly: Vec<Rc<Made>>,
    together: Vec<Rc<Made>>,
    /// The old index of each of `together`.
    departures: Vec<(Departure, Gd<Node>)>,
}

impl Entries {
    /// Makes the node for `site`, outside the tree. None if it has no blueprint, as a scene tile
    /// has not.
    fn make(
        &mut self,
        registry: &Registry,
        site: &Site,
        target: &RestoreTarget,
    ) -> Option<Rc<Made>> {
        let tracked = registry.nodes.get(site.index)?;
        let made = tracked.recipe.make(site.parent.clone())?;
        if let Some(pose) = tracked.recipe.pose() {
            placement::set_pose(made.node(), pose);
        }
        if tracked.origin == Origin::Spawned {
            leave_name_free(made.node(), tracked.home(), target);
        }

        // Nodes that enter together end up reversed, so only those whose old index is known do.
        match tracked.removals.as_ref().and_then(|removals| removals.departure) {
            Some(departure) => {
                self.departures.push((departure, made.node().alive()?));
                self.together.push(made.clone());
            }
            None => self.singly.push(made.clone()),
        }
        Some(made)
    }
}

/// Finishes a node that has entered the tree, or has its layer make it if it is a scene tile.
fn finish(tracked: &TrackedNode, parent: &Gd<Node>, made: Option<Rc<Made>>) -> Option<Gd<Node>> {
    if let Some(tile) = &tracked.tile {
        let node = tile.repaint(parent)?;
        tracked.recipe.finish_part(&node);
        return Some(node);
    }
    let made = made?;
    tracked.recipe.finish(&made);
    made.node().alive()
}

/// Binds the tracked nodes under a rebuilt one.
fn bind_parts(registry: &mut Registry, parent: &Gd<Node>, parent_id: &NodeId, frame: u64) {
    let Some(parent) = parent.alive() else { return };
    // Finishing one child runs the game's setters, which may free another.
    for child in tree::children(&parent).iter().filter_map(Held::alive) {
        let id = parent_id.join(paths::step_of(&child));
        if let Some(index) = registry.index_of(&id)
            && let Some(tracked) = registry.nodes.get(index)
        {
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
