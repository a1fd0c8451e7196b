//! Carrying out the core's diff, until the right nodes exist under the right parents.

use checkpoints_core::world::{
    History, NodeStatus, Operation, Presence, RestoreTarget, Wanted, diff,
};
use godot::prelude::*;

use super::build;
use crate::engine::{Held, tree};
use crate::tracking::adopt::Adopter;
use crate::tracking::registry::nodes::Registry;
use crate::tracking::registry::removals::undo_departures;

/// Each round is set off by what the one before it built or freed. A game whose nodes answer every
/// removal with a new spawn would never let them end.
const MAX_ROUNDS: usize = 16;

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
            self.registry.changed = Some(Default::default());
            self.take_out(&operations);
            self.put_back(&operations);
            self.adopter.sync(self.registry);
            let mut changed = self.registry.changed.replace(Default::default()).unwrap_or_default();
            if changed.is_empty() {
                break;
            }
            changed.extend(operations.iter().map(|(index, _)| index));
            operations = self.diff(changed.into_iter(), History::Fresh);
        }
        let registry = &mut *self.registry;
        // A node whose new parent never came returns to its first parent, or else is freed.
        for tracked in
            with(&operations, &[Operation::Move]).filter_map(|index| registry.nodes.get(index))
        {
            match (
                tracked.node().filter(|node| node.get_parent().is_none()),
                registry.find(tracked.home()),
            ) {
                (Some(node), Some(home)) => tracked.recipe.reattach(&node, home),
                (Some(node), None) => tree::discard(&node),
                (None, _) => {}
            }
        }
        // A coin whose section is away is no longer collected, and returns with it.
        for index in with(&operations, &[Operation::Build]) {
            if let Some(tracked) = registry.nodes.get_mut(index)
                && tracked.status == NodeStatus::Collected
                && tracked.node().is_none()
            {
                tracked.status = NodeStatus::Unloaded;
            }
        }
        let departure = |&index: &usize| {
            let tracked = registry.nodes.get_mut(index)?;
            Some((tracked.removals.as_mut()?.departure.take()?, tracked.node()?))
        };
        undo_departures(self.returned.iter().filter_map(departure).collect());
    }

    /// Puts each player under what it rode at the checkpoint. A reload has left it where the scene has it.
    fn seat_players(&mut self) {
        for mut player in self.registry.players().collect::<Vec<_>>() {
            if let Some(index) = self.registry.watcher.index_of(player.instance_id_unchecked())
                && let Some(tracked) = self.registry.nodes.get(index)
                && let Some(wanted) = self.target.of(index, &tracked.id).and_then(Wanted::state)
                && let Some(parent) = wanted.parent().filter(|parent| *parent != tracked.home())
                && let Some(parent) = self.registry.find(parent)
                && player
                    .in_tree()
                    .is_some_and(|player| player.get_parent().as_ref() != Some(&parent))
                && !tree::contains(&player, &parent)
            {
                player.reparent(&parent);
                self.adopter.sync(self.registry);
            }
        }
    }

    fn diff(
        &self,
        indices: impl Iterator<Item = usize>,
        history: History,
    ) -> Vec<(usize, Operation)> {
        let registry = &*self.registry;
        let above_players = registry.players().flat_map(|player| tree::lineage(&player));
        let holders: Vec<_> = above_players
            .filter_map(|node| registry.watcher.index_of(node.instance_id()))
            .collect();
        let facts = |index| {
            let tracked = registry.nodes.get(index)?;
            let mut facts = tracked.facts();

            facts.holds_player = holders.contains(&index);
            if facts.status != NodeStatus::InPlace && facts.presence == Presence::Present {
                facts.parent = tracked.node()?.get_parent().map(|parent| registry.id_of(&parent));
            }
            Some((index, facts))
        };
        diff(indices.filter_map(facts), self.target, history)
    }

    /// What is to be moved comes out first, or it would be freed with a parent that is to go.
    fn take_out(&mut self, operations: &Operations) {
        let registry = &mut *self.registry;
        for node in with(operations, &[Operation::Move])
            .filter_map(|index| registry.nodes.get(index)?.node())
        {
            tree::detach(&node);
        }
        let freed = || with(operations, &[Operation::Free, Operation::Replace]);
        let mut spared = registry.spared.take();
        for tracked in freed().filter_map(|index| registry.nodes.get(index)) {
            let Some(node) = tracked.node() else { continue };
            if is_in_pool(registry, &node) {
                take_out_of_tree(registry, &node);
            } else if let Some(spared) = spared.as_mut().filter(|_| tracked.id.is_in_spawn()) {
                // Its parts leave with it, and stay under it.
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
        registry.spared = spared;
        registry.apply_removals();
        for index in freed() {
            registry.unbind(index);
            registry.note_change(index);
        }
    }

    fn put_back(&mut self, operations: &Operations) {
        // What only moves comes first, so that a `_ready` finds it, and again under new parents.
        self.reattach(operations);
        let missing = with(operations, &[Operation::Move, Operation::Replace, Operation::Build]);
        self.returned.extend(build::build_all(&mut *self.registry, missing.collect(), self.target));
        self.reattach(operations);
        if !self.returned.is_empty() {
            self.registry.discovery.follow_rebuilt_targets();
        }
    }

    fn reattach(&mut self, operations: &Operations) {
        let registry = &mut *self.registry;
        for index in with(operations, &[Operation::Move]) {
            if let Some(tracked) = registry.nodes.get(index)
                && let Some(node) = tracked.node().filter(|node| node.get_parent().is_none())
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
fn with(operations: &Operations, kinds: &[Operation]) -> impl Iterator<Item = usize> {
    operations.iter().filter(|(_, operation)| kinds.contains(operation)).map(|&(index, _)| index)
}

/// Whether a variable held the node, or one above it, outside the tree. Such a node is the game's to free.
fn is_in_pool(registry: &Registry, node: &Gd<Node>) -> bool {
    tree::lineage(node).any(|step| {
        registry.objects.in_memory.has_node(&step) && (step == *node || !step.is_inside_tree())
    })
}

/// Its parts leave with it, and stay under it.
fn take_out_of_tree(registry: &Registry, node: &Gd<Node>) {
    if registry.objects.in_memory.has_node(node) {
        tree::detach(node);
    }
}
