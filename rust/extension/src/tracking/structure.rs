//! The first half of a restore: the right nodes exist, each under the right parent.

use std::cmp::Reverse;

use godot::prelude::*;

use super::World;
use super::entry::{Entry, Origin};
use super::wanted::{Want, Wanted};
use crate::engine::{Held, direct, tree};

/// Each round is set off by what the one before it built or freed. A game whose nodes answer every
/// removal with a new spawn would never let them end.
const MAX_ROUNDS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Task {
    Move,
    Remove,
    Replace,
    Build,
}

impl World {
    /// `played` is false in a level that has only just been made, where nothing needs renewing.
    pub(super) fn restore_structure(&mut self, wanted: &Wanted, played: bool) {
        let mut tasks = Vec::new();
        for slot in 0..self.entries.capacity() {
            if self.entries.contains(slot) {
                tasks.extend(self.task(slot, wanted, played).map(|task| (slot, task)));
            }
        }
        let mut returned = Vec::new();
        for _ in 0..MAX_ROUNDS {
            self.stirred.clear();
            tasks.sort_by_key(|&(slot, _)| (self.entries[slot].id.matches('/').count(), slot));
            self.clear_away(&tasks);
            self.bring_in(&tasks, wanted, &mut returned);
            self.sync();
            if self.stirred.is_empty() {
                break;
            }
            self.stirred.extend(tasks.drain(..).map(|(slot, _)| slot));
            for slot in std::mem::take(&mut self.stirred) {
                tasks.extend(self.task(slot, wanted, false).map(|task| (slot, task)));
            }
        }
        // What was taken out to be moved, and whose new parent never came, goes home or goes.
        for (slot, _) in tasks.into_iter().filter(|(_, task)| *task == Task::Move) {
            let entry = &self.entries[slot];
            match (entry.node().filter(|node| node.get_parent().is_none()), self.home_of(entry)) {
                (Some(node), Some(home)) => entry.recipe.reattach(&node, home),
                (Some(node), None) => discard(&node),
                (None, _) => {}
            }
        }
        self.restore_order(returned);
    }

    #[inline]
    fn task(&mut self, slot: usize, wanted: &Wanted, renew: bool) -> Option<Task> {
        let entry = &self.entries[slot];
        let want = wanted.of(slot, entry);
        if !entry.is_replaceable() || wanted.skips(want) {
            return None;
        }
        let staying = entry.body.as_ref().filter(|body| direct::is_staying(&body.node));
        let Some(body) = staying.or_else(|| entry.body()) else {
            return want.exists(entry).then_some(Task::Build);
        };
        let task = if !want.exists(entry) {
            Task::Remove
        } else if entry.taken
            || entry.touched
            || staying.is_none()
            || (renew && (entry.plan.rebuild || entry.is_maimed()))
        {
            Task::Replace
        } else {
            let plainly_home = !entry.moved && want.state().is_none_or(|it| it.parent().is_none());
            return (!plainly_home && !self.is_under_right_parent(slot, want))
                .then_some(Task::Move);
        };
        (!self.shelters_player(&body.node)).then_some(task)
    }

    fn is_under_right_parent(&mut self, slot: usize, want: Want) -> bool {
        let parent = self.entries[slot].node().and_then(|node| node.get_parent());
        parent.is_some_and(|parent| self.id_of(&parent) == *want.parent(&self.entries[slot]))
    }

    /// A player who rides a node as its child would be freed with it.
    fn shelters_player(&self, node: &Gd<Node>) -> bool {
        let players =
            self.players.iter().filter_map(|&id| Gd::<Node>::try_from_instance_id(id).ok());
        players.into_iter().any(|player| tree::contains(node, &player))
    }

    /// What is to be moved comes out first, or it would be freed with a parent that is to go.
    fn clear_away(&mut self, tasks: &[(usize, Task)]) {
        for slot in doing(tasks, &[Task::Move]) {
            self.entries[slot].node().iter().for_each(detach);
        }
        for slot in doing(tasks, &[Task::Remove, Task::Replace]) {
            let entry = &self.entries[slot];
            let Some(node) = entry.node() else { continue };
            discard(&node);
            if let (Origin::Tile(tile), Some(layer)) = (&entry.origin, self.home_of(entry)) {
                tile.erase(&layer);
            }
        }
        self.note_exits();
        for slot in doing(tasks, &[Task::Remove, Task::Replace]) {
            self.unbind(slot);
            self.stir(slot);
        }
    }

    fn bring_in(&mut self, tasks: &[(usize, Task)], wanted: &Wanted, returned: &mut Vec<usize>) {
        // What only moves comes first, so that a `_ready` finds it, and again under new parents.
        self.reattach(doing(tasks, &[Task::Move]), wanted, returned);
        self.build_all(
            doing(tasks, &[Task::Move, Task::Replace, Task::Build]).collect(),
            wanted,
            returned,
        );
        self.reattach(doing(tasks, &[Task::Move]), wanted, returned);
        if !returned.is_empty() {
            self.discovery.follow_rebuilt_targets();
        }
    }

    fn reattach(
        &mut self,
        slots: impl Iterator<Item = usize>,
        wanted: &Wanted,
        returned: &mut Vec<usize>,
    ) {
        for slot in slots {
            let entry = &self.entries[slot];
            let Some(node) = entry.node().filter(|it| it.get_parent().is_none()) else { continue };
            let Some(parent) = self.find(wanted.of(slot, entry).parent(entry)) else { continue };
            entry.recipe.reattach(&node, parent);
            self.stir(slot);
            returned.push(slot);
        }
    }

    pub(super) fn home_of(&self, entry: &Entry) -> Option<Gd<Node>> {
        self.find(&entry.recipe.home().parent)
    }

    fn restore_order(&mut self, returned: Vec<usize>) {
        let departure = |slot| {
            let entry: &mut Entry = &mut self.entries[slot];
            Some((entry.mishaps.as_mut()?.left.take()?, entry.node()?))
        };
        undo_departures(returned.into_iter().filter_map(departure).collect());
    }
}

/// Undoes them in reverse, which gives each node its old index and so its draw order.
pub(super) fn undo_departures(mut departures: Vec<((u64, i32), Gd<Node>)>) {
    departures.sort_by_key(|(left, _)| Reverse(*left));
    let housed = |node: &Gd<Node>| node.in_tree()?.get_parent();
    // An index counts none of the nodes that left before.
    for (_, node) in &departures {
        housed(node).iter_mut().for_each(|parent| parent.move_child(node, -1));
    }
    for ((_, index), node) in &departures {
        if let Some(mut parent) = housed(node) {
            let internal = node.get_index_ex().include_internal(true).done() - node.get_index();
            let last = parent.get_child_count() - 1;
            parent.move_child(node, (index - internal).min(last).max(0));
        }
    }
}

impl Entry {
    /// Whether it was whole at the capture and has lost one of its own children since.
    fn is_maimed(&self) -> bool {
        let Some(mishaps) = &self.mishaps else { return false };
        let Some(node) = self.node() else { return false };
        let missing = |path: &String| !node.has_node(path) && self.recipe.has_part(path);
        mishaps.lost.iter().any(missing) && !mishaps.lost_earlier.iter().any(missing)
    }
}

/// The slots of the tasks of these kinds.
fn doing(tasks: &[(usize, Task)], kinds: &[Task]) -> impl Iterator<Item = usize> {
    tasks.iter().filter(|(_, task)| kinds.contains(task)).map(|&(slot, _)| slot)
}

fn detach(node: &Gd<Node>) {
    if let Some(mut parent) = node.get_parent() {
        parent.remove_child(node);
    }
}

/// Takes a node out at once, so that its name is free and it touches nothing. It is freed later,
/// because its own code may be running.
pub(super) fn discard(node: &Gd<Node>) {
    node.clone().queue_free();
    detach(node);
}
