//! A snapshot matched to the entries.

use std::rc::Rc;

use checkpoints_core::{Id, NodeState, Snapshot};
use rustc_hash::FxHashMap;

use super::entry::{Entry, Origin};
use super::latecomers::LoadPhase;
use super::plan::Plan;
use super::rule::Moment;
use super::{World, identity};
use crate::rebuild::Recipe;

/// What a snapshot says of one entry.
#[derive(Clone, Copy, Default)]
pub enum Want<'a> {
    /// Nothing: there is no checkpoint, or the node is newer than it.
    #[default]
    Unlisted,
    Gone,
    As(&'a NodeState),
}

impl<'a> Want<'a> {
    pub fn state(self) -> Option<&'a NodeState> {
        if let Self::As(state) = self { Some(state) } else { None }
    }

    /// Whether the entry's node should exist.
    pub fn exists(self, entry: &Entry) -> bool {
        match (entry.plan.moment, self) {
            (Moment::LevelStart, _) => !entry.is_spawn(),
            (_, Self::Unlisted) => !entry.transient,
            (_, Self::Gone) => false,
            (_, Self::As(_)) => true,
        }
    }

    /// The id of the parent that it should have.
    pub fn parent<'b>(self, entry: &'b Entry) -> &'b Id
    where
        'a: 'b,
    {
        self.state().and_then(NodeState::parent).unwrap_or(&entry.recipe.home().parent)
    }
}

#[derive(Default)]
pub struct Wanted<'a> {
    by_slot: Vec<Want<'a>>,
    /// What has no entry yet: a latecomer, or a part of a spawn that is still to be made.
    by_id: FxHashMap<&'a str, Want<'a>>,
    /// Whether what the snapshot does not list is left as it is.
    pub partial: bool,
}

impl<'a> Wanted<'a> {
    #[inline]
    pub fn of(&self, slot: usize, entry: &Entry) -> Want<'a> {
        match self.by_slot.get(slot) {
            Some(&want @ (Want::Gone | Want::As(_))) => want,
            _ => self.by_id.get(&*entry.id).copied().unwrap_or_default(),
        }
    }

    #[inline]
    pub fn skips(&self, want: Want) -> bool {
        self.partial && matches!(want, Want::Unlisted)
    }

    /// Whether it lists `id`, which had no entry.
    pub fn awaits(&self, id: &str) -> bool {
        self.by_id.contains_key(id)
    }

    /// What had no entry when the snapshot was matched.
    pub fn unmatched(&self) -> impl Iterator<Item = (&'a str, Want<'a>)> {
        self.by_id.iter().map(|(&id, &want)| (id, want))
    }
}

impl World {
    /// Matches `snapshot` to the entries, and adds one for each spawn that only it knows.
    pub(super) fn wanted<'a>(&mut self, snapshot: Option<&'a Snapshot>) -> Wanted<'a> {
        let mut wanted = Wanted::default();
        let Some(snapshot) = snapshot else { return wanted };
        wanted.by_slot.resize(self.entries.capacity(), Want::Unlisted);
        let states = snapshot.nodes.iter().map(|state| (&state.id, Want::As(state)));
        let (mut next, mut expected) = (0, Vec::new());
        for (id, want) in states.chain(snapshot.gone.iter().map(|id| (id, Want::Gone))) {
            // A snapshot lists most nodes in the order of their entries, which spares a lookup.
            let in_order = self
                .entries
                .get(next)
                .is_some_and(|entry| Id::ptr_eq(&entry.id, id) || entry.id == *id);
            let known = if in_order { Some(next) } else { self.by_id.get(id).copied() };
            match known.or_else(|| self.expect_spawn(id, want).inspect(|&it| expected.push(it))) {
                Some(slot) => {
                    wanted.by_slot.resize(wanted.by_slot.len().max(slot + 1), Want::Unlisted);
                    wanted.by_slot[slot] = want;
                    next = slot + 1;
                }
                None => drop(wanted.by_id.insert(id, want)),
            }
        }
        for slot in expected.into_iter().filter(|&slot| self.entries[slot].transient) {
            self.yield_to_twin(slot, &mut wanted);
        }
        wanted
    }

    /// A level's `_ready` may make a spawn again by itself, say from a flag. That node is then the one.
    fn yield_to_twin(&self, slot: usize, wanted: &mut Wanted) -> Option<()> {
        let state = wanted.by_slot[slot].state()?;
        let spawn = state.spawn().filter(|spawn| !spawn.name.is_empty())?;
        let twin = *self.by_id.get(&identity::join(state.parent()?, &spawn.name))?;
        let alike = self.entries[twin].node()?.get_scene_file_path() == &*spawn.scene;
        let unlisted = matches!(wanted.by_slot.get(twin)?, Want::Unlisted);
        (alike && unlisted).then(|| wanted.by_slot.swap(slot, twin))
    }

    fn expect_spawn(&mut self, id: &Id, want: Want) -> Option<usize> {
        let transient = identity::is_transient(id);
        // The level may yet make a node of its first frame.
        if !transient && (self.age != LoadPhase::Playing || want.state().is_none()) {
            return None;
        }
        let entry = self.inherited.0.remove(id).or_else(|| {
            let state = want.state()?;
            let (spawn, parent) = (state.spawn()?, state.parent()?);
            let recipe = Recipe::of_spawn(
                self.discovery.scenes().clone(),
                spawn,
                parent.clone(),
                state.pose,
            );
            let origin = if transient { Origin::Spawn } else { Origin::Early };
            Some(Entry::new(id.clone(), Rc::new(Plan::empty()), recipe, origin))
        })?;
        Some(self.insert(entry))
    }
}
