//! The tracked values outside any level, such as a score in an autoload.
//!
//! They outlive levels, so nothing resets them by itself. Each is set from the save the first time
//! that a level lists it, and again after the slot has changed.

use std::collections::HashMap;

use crate::Id;
use crate::world::{NodeId, NodeState, Snapshot};

#[derive(Default)]
pub(super) struct Globals {
    /// The instance that each property was last set on, since the game in play was begun or loaded.
    listed: HashMap<(NodeId, Option<Id>), u64>,
    /// As each was when it was first listed in this process.
    first: Snapshot,
    /// As each was when a level that lists it was last left.
    left: Snapshot,
    /// The players' and a main scene's values, on their way from one room to the next.
    carried: Snapshot,
}

impl Globals {
    /// Another game is in play from now on.
    pub fn change_game(&mut self) {
        self.listed.clear();
        self.carried = Snapshot::default();
    }

    pub fn first(&self) -> &Snapshot {
        &self.first
    }

    pub fn note_left(&mut self, live: &Snapshot) {
        self.left.update(live);
    }

    /// Hands values on to the next room, or with an empty snapshot takes them back.
    pub fn carry(&mut self, values: Snapshot) {
        self.carried = values;
    }

    /// What to set on the `live` globals of a level that is starting, where the game in play has
    /// `saved`.
    pub fn list(
        &mut self,
        live: &Snapshot,
        instance_of: impl Fn(&NodeId) -> u64,
        saved: &Snapshot,
    ) -> Snapshot {
        let mut first = live.clone();
        first.update(&self.first);
        self.first = first;
        let [carried, saved, first, left] =
            [&self.carried, saved, &self.first, &self.left].map(Snapshot::by_id);
        let mut changes = Snapshot::default();
        for state in live.nodes.iter().filter(|state| !state.id.is_in_spawn()) {
            let instance = instance_of(&state.id);
            let mut change = NodeState { id: state.id.clone(), ..NodeState::default() };
            for (name, now) in state.contents() {
                if self.listed.insert((state.id.clone(), name.cloned()), instance) == Some(instance)
                {
                    continue;
                }
                let find = |nodes: &HashMap<&NodeId, &NodeState>| {
                    nodes
                        .get(&state.id)?
                        .contents()
                        .find(|(other, _)| *other == name)
                        .map(|(_, value)| value.clone())
                };
                // A value that a menu has set since the last game, such as a difficulty, stays.
                let unused = || find(&first).filter(|_| find(&left).as_ref() == Some(now));
                let wanted = find(&carried).or_else(|| find(&saved)).or_else(unused);
                if let Some(wanted) = wanted.filter(|wanted| wanted != now) {
                    change.add(name, wanted);
                }
            }
            if change.contents().next().is_some() {
                changes.nodes.push(change);
            }
        }
        changes
    }
}
