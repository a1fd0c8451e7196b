//! Carrying out the core's diff, until the right nodes exist under the right parents.

use checkpoints_core::world::{
    History, NodeFacts, NodeStatus, Operation, Presence, RestoreTarget, diff,
};
use godot::prelude::*;
use rustc_hash::FxHashSet;

use super::build;
use crate::engine::{Held, tree};
use crate::tracking::adopt::Adopter;
use crate::tracking::registry::node::TrackedNode;
use crate::tracking::registry::nodes::Registry;
use crate::tracking::registry::removals::undo_departures;

/// Each round is set off by what the one before it built or freed. A game whose nodes answer every
/// removal with a new spawn would never let them end.
const MAX_ROUNDS: usize = 16;

/// What is to be done to each node, by its index.
type Operations = [(usize, Operation)];

/// One restore in progress.
pub struct Restore<'a> {
    registry: &'a mut Registry,
    adopter: &'a mut Adopter,
    target: &'a RestoreTarget<'a>,
    /// The nodes that were put back into the tree.
    returned: Vec<usize>,
}

impl<'a> Restore<'a> {
    /// Frees, builds and moves nodes until they are those of `target`.
    pub fn run(
        registry: &'a mut Registry,
        adopter: &'a mut Adopter,
        target: &'a RestoreTarget<'a>,
        history: History,
    ) {
        let mut restore = Self { registry, adopter, target, returned: Vec::new() };
        restore.restore_structure(history);
        restore.seat_players();
    }

    fn restore_structure(&mut self, history: History) {
        let all = self.registry.nodes.iter().map(|(index, _)| index);
        let mut operations = self.diff(all, history);

        for _ in 0..MAX_ROUNDS {
            self.registry.changed = Some(FxHashSet::default());
            self.take_out(&operations);
            self.put_back(&operations);
            self.adopter.sync(self.registry);

            // The set stays in place, which tells that a restore is running until its values are
            // set too.
            let mut changed =
                self.registry.changed.replace(FxHashSet::default()).unwrap_or_default();
            if changed.is_empty() {
                break;
            }
            // The game's code has run, so all that it or this round has touched is looked at again.
            // As `Fresh`, or a node that every restore rebuilds would be rebuilt in every round.
            changed.extend(operations.iter().map(|(index, _)| index));
            operations = self.diff(changed.into_iter(), History::Fresh);
        }

        self.settle_orphans(&operations);
        self.release_unbuilt_coins(&operations);
        self.restore_order();
    }

    /// A node whose new parent never came returns to its first parent, or else is freed.
    fn settle_orphans(&self, operations: &Operations) {
        for index in nodes_to(operations, &[Operation::Move]) {
            let Some(tracked) = self.registry.nodes.get(index) else { continue };
            let Some(node) = detached_node(tracked) else { continue };
            match self.registry.find(tracked.home()) {
                Some(home) => tracked.recipe.reattach(&node, home),
                None => tree::discard(&node),
            }
        }
    }

    /// A coin whose section is away is no longer collected, and returns with it.
    fn release_unbuilt_coins(&mut self, operations: &Operations) {
        for index in nodes_to(operations, &[Operation::Build]) {
            if let Some(tracked) = self.registry.nodes.get_mut(index)
                && tracked.status == NodeStatus::Collected
                && tracked.node().is_none()
            {
                tracked.status = NodeStatus::Unloaded;
            }
        }
    }

    /// Gives each node that was put back its old index among its siblings.
    fn restore_order(&mut self) {
        let mut departures = Vec::new();
        for &index in &self.returned {
            if let Some(tracked) = self.registry.nodes.get_mut(index)
                && let Some(removals) = &mut tracked.removals
                && let Some(departure) = removals.departure.take()
                && let Some(node) = tracked.node()
            {
                departures.push((departure, node));
            }
        }
        undo_departures(departures);
    }

    /// Puts each player under what it rode at the checkpoint. A reload has left it where the scene
    /// has it.
    fn seat_players(&mut self) {
        let players: Vec<_> = self.registry.players().collect();
        for mut player in players {
            if let Some(vehicle) = self.vehicle_of(&player)
                // Moving the previous player has run the game's code.
                && player.in_tree().is_some()
                && player.get_parent().as_ref() != Some(&vehicle)
                // The engine refuses to put a node under itself.
                && !tree::contains(&player, &vehicle)
            {
                player.reparent(&vehicle);
                self.adopter.sync(self.registry);
            }
        }
    }

    /// The parent that the snapshot gives a player, unless that is the one that it came with.
    fn vehicle_of(&self, player: &Gd<Node>) -> Option<Gd<Node>> {
        let index = self.registry.watcher.index_of(player.instance_id_unchecked())?;
        let tracked = self.registry.nodes.get(index)?;
        let parent = self.target.of(index, &tracked.id)?.state()?.parent()?;
        if parent == tracked.home() { None } else { self.registry.find(parent) }
    }

    /// Asks the core what is to be done to the nodes with these indices.
    fn diff(
        &self,
        indices: impl Iterator<Item = usize>,
        history: History,
    ) -> Vec<(usize, Operation)> {
        // To free or rebuild one of these would take a player with it.
        let mut above_players = Vec::new();
        for player in self.registry.players() {
            for node in tree::lineage(&player) {
                above_players.extend(self.registry.watcher.index_of(node.instance_id()));
            }
        }

        let facts =
            indices.filter_map(|index| Some((index, self.facts_of(index, &above_players)?)));
        diff(facts, self.target, history)
    }

    #[inline]
    fn facts_of(&self, index: usize, above_players: &[usize]) -> Option<NodeFacts<'_>> {
        let tracked = self.registry.nodes.get(index)?;
        let mut facts = tracked.facts();
        facts.holds_player = above_players.contains(&index);
        // A node that is in place is under its home, so only the others are asked for their parent.
        if facts.status != NodeStatus::InPlace && facts.presence == Presence::Present {
            facts.parent = tracked.node()?.get_parent().map(|parent| self.registry.id_of(&parent));
        }
        Some(facts)
    }

    /// Takes out of the tree all that is to be moved, freed or replaced.
    fn take_out(&mut self, operations: &Operations) {
        const GOING: &[Operation] = &[Operation::Free, Operation::Replace];

        // What is to be moved comes out first, or it would be freed with a parent that is to go.
        for index in nodes_to(operations, &[Operation::Move]) {
            if let Some(node) = self.registry.nodes.get(index).and_then(TrackedNode::node) {
                tree::detach(&node);
            }
        }
        for index in nodes_to(operations, GOING) {
            self.remove_node(index);
        }

        // The removals find their tracked nodes by instance, so they are applied before those are
        // unbound.
        self.registry.apply_removals();
        for index in nodes_to(operations, GOING) {
            self.registry.unbind(index);
            self.registry.note_change(index);
        }
    }

    /// Frees a node, or only takes it out of the tree if the game or a job may still use it.
    fn remove_node(&mut self, index: usize) {
        let registry = &mut *self.registry;
        let Some(tracked) = registry.nodes.get(index) else { return };
        let Some(node) = tracked.node() else { return };

        // A part of a node that is only taken out has left with it, and stays under it.
        if is_in_pool(registry, &node) {
            if registry.objects.in_memory.has_node(&node) {
                tree::detach(&node);
            }
        } else if let Some(spared) = &mut registry.spared
            && tracked.id.is_in_spawn()
        {
            if node.is_inside_tree() {
                tree::detach(&node);
                spared.push(node);
            }
        } else {
            tree::discard(&node);
        }

        if let Some(tile) = &tracked.tile
            && let Some(layer) = registry.find(tracked.home())
        {
            tile.erase(&layer);
        }
    }

    /// Moves and builds all that is to be in the tree.
    fn put_back(&mut self, operations: &Operations) {
        // What only moves comes first, so that a `_ready` finds it, and again under new parents.
        self.reattach(operations);
        let missing =
            nodes_to(operations, &[Operation::Move, Operation::Replace, Operation::Build]);
        self.returned.extend(build::build_all(&mut *self.registry, missing.collect(), self.target));
        self.reattach(operations);

        if !self.returned.is_empty() {
            self.registry.discovery.follow_rebuilt_targets();
        }
    }

    /// Puts each node that was taken out to be moved under its wanted parent, if that is there.
    fn reattach(&mut self, operations: &Operations) {
        let registry = &mut *self.registry;
        for index in nodes_to(operations, &[Operation::Move]) {
            if let Some(tracked) = registry.nodes.get(index)
                && let Some(node) = detached_node(tracked)
                && let Some(wanted) = self.target.of(index, &tracked.id)
                && let Some(parent) = registry.find(wanted.parent(tracked.home()))
            {
                tracked.recipe.reattach(&node, parent);
                registry.note_change(index);
                self.returned.push(index);
            }
        }
    }
}

/// The nodes that have an operation of one of these kinds.
fn nodes_to(operations: &Operations, kinds: &[Operation]) -> impl Iterator<Item = usize> {
    operations.iter().filter(|(_, operation)| kinds.contains(operation)).map(|&(index, _)| index)
}

/// Whether a variable held the node, or one above it, outside the tree. Such a node is the game's
/// to free.
fn is_in_pool(registry: &Registry, node: &Gd<Node>) -> bool {
    tree::lineage(node).any(|step| {
        registry.objects.in_memory.has_node(&step) && (step == *node || !step.is_inside_tree())
    })
}

/// The tracked node's node, if that has no parent.
fn detached_node(tracked: &TrackedNode) -> Option<Gd<Node>> {
    tracked.node().filter(|node| node.get_parent().is_none())
}
