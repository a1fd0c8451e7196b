//! Giving entries new nodes in place of those that were freed.

use std::rc::Rc;

use godot::classes::Engine;
use godot::prelude::*;

use super::entry::Origin;
use super::structure::{discard, undo_departures};
use super::wanted::Wanted;
use super::{World, identity, subject};
use crate::engine::{Held, tree};
use crate::rebuild::{Made, add_all};

/// An entry, and the parent that its node is made under.
type Site = (usize, Gd<Node>);

impl World {
    /// Builds each of `slots` that has no node, as soon as it has a parent.
    ///
    /// A node is made where the level made it, so that its relative paths hold during `_ready`. Only
    /// if that parent stays away is it made under the one that it should end up with.
    pub(super) fn build_all(
        &mut self,
        mut slots: Vec<usize>,
        wanted: &Wanted,
        returned: &mut Vec<usize>,
    ) {
        let mut at_home = true;
        loop {
            let mut sites = Vec::new();
            slots.retain(|&slot| {
                // It may have come back as a part of its parent.
                let Some(entry) = self.entries.get(slot).filter(|it| it.body().is_none()) else {
                    return false;
                };
                let abroad = || self.find(wanted.of(slot, entry).parent(entry));
                let parent = if at_home { self.home_of(entry) } else { abroad() };
                parent.map(|parent| sites.push((slot, parent))).is_none()
            });
            if sites.is_empty() && (!at_home || slots.is_empty()) {
                return;
            }
            self.build(&sites, at_home, wanted);
            returned.extend(sites.iter().map(|(slot, _)| slot));
            at_home = !sites.is_empty();
        }
    }

    fn build(&mut self, sites: &[Site], at_home: bool, wanted: &Wanted) {
        let nodes = self.discovery.rebuilding(|| self.make_all(sites, wanted));
        let now = Engine::singleton().get_physics_frames();
        for ((slot, parent), node) in sites.iter().zip(&nodes) {
            match node.alive() {
                Some(node) => {
                    self.bind(*slot, &node, now);
                    self.entries[*slot].moved = !at_home;
                }
                None => self.give_up(*slot, parent),
            }
        }
        for ((slot, _), node) in sites.iter().zip(&nodes) {
            if let Some(node) = node.alive() {
                self.bind_parts(&node, &self.entries[*slot].id.clone(), now);
            }
        }
    }

    /// The new node for each of `sites`, in the tree and ready.
    fn make_all(&self, sites: &[Site], wanted: &Wanted) -> Vec<Option<Gd<Node>>> {
        let (mut singly, mut together) = (Vec::new(), Vec::new());
        let mut make = |(slot, parent): &Site| {
            let entry = &self.entries[*slot];
            let made = entry.recipe.make(parent.clone())?;
            if let Some(pose) = entry.recipe.pose() {
                subject::set_pose(made.node(), pose);
            }
            if entry.is_spawn() {
                leave_name_free(made.node(), &entry.recipe.home().parent, wanted);
            }
            // Entering together reverses their order, which takes an old index to mend.
            match entry.mishaps.as_ref().and_then(|it| it.left) {
                Some(left) => together.push((left, made.clone())),
                None => singly.push(made.clone()),
            }
            Some(made)
        };
        let made: Vec<Option<Rc<Made>>> = sites.iter().map(&mut make).collect();
        let departures = together.iter().map(|(left, made)| (*left, made.node().clone())).collect();
        let together = together.into_iter().map(|(_, made)| made).collect();
        add_all(singly, together, move || undo_departures(departures));
        let finish = |((slot, parent), made): (&Site, Option<Rc<Made>>)| {
            let entry = &self.entries[*slot];
            if let Origin::Tile(tile) = &entry.origin {
                return tile.repaint(parent).inspect(|node| entry.recipe.finish_part(node));
            }
            made.inspect(|made| entry.recipe.finish(made))?.node().alive()
        };
        sites.iter().zip(made).map(finish).collect()
    }

    fn give_up(&mut self, slot: usize, parent: &Gd<Node>) {
        let entry = &mut self.entries[slot];
        let name = entry.recipe.describe(&entry.id);
        entry.origin = Origin::Fixture;
        self.discovery.warnings.once(
            parent,
            format_args!(
                "{name} could not be made again and stays away. \
                To come back from a save, a node needs a scene file in the project."
            ),
        );
    }

    /// Gives the tracked nodes under a rebuilt one back to their entries.
    fn bind_parts(&mut self, parent: &Gd<Node>, parent_id: &str, now: u64) {
        for child in tree::children(parent).iter().filter_map(Held::alive) {
            let id = identity::join(parent_id, &identity::segment_of(&child));
            if let Some(&slot) = self.by_id.get(&id) {
                if self.entries[slot].body().is_some() {
                    // The original lives on elsewhere.
                    discard(&child);
                    continue;
                }
                self.entries[slot].recipe.finish_part(&child);
                self.bind(slot, &child, now);
            }
            if child.is_instance_valid() {
                self.bind_parts(&child, &id, now);
            }
        }
    }
}

/// A spawn may have taken over the name of a node that the level has yet to make, and to be known by.
fn leave_name_free(spawn: &Gd<Node>, parent: &str, wanted: &Wanted) {
    let name = spawn.get_name().to_string();
    if wanted.awaits(&identity::join(parent, &name)) {
        spawn.clone().set_name(&format!("{name}_"));
    }
}
