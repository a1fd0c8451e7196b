//! The runs that a game holds, and whether each one's level is there.

use std::collections::BTreeMap;

use crate::progress::Record;
use crate::save::Slot;
use crate::{Id, OwnReload, Run};

/// Names one of a [`Game`](super::Game)'s runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RunId(u64);

/// What makes two instances the same level.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LevelKey {
    /// Its `level_id` or scene file. Empty if it has neither, and then it is like no other.
    pub level: Id,
    /// Its slot, if it is persisted.
    pub slot: Option<String>,
}

impl LevelKey {
    /// Its slot, unless the name is no slot's.
    pub fn valid_slot(&self) -> Option<Slot> {
        Slot::new(self.slot.as_deref()?).ok()
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) enum Presence {
    InTree,
    /// Its level has left the tree. If the same level comes next, that was a reload.
    Waiting {
        /// The current scene's file while the level ran: its own, or its main scene's.
        host: Id,
    },
    /// No new instance of its level continues it.
    #[default]
    Over,
}

#[derive(Debug, Default)]
pub(super) struct Played {
    pub run: Run,
    pub key: Option<LevelKey>,
    pub presence: Presence,
    /// What the level said a reload means, as it left.
    pub own_reload: OwnReload,
    pub saved_record: Option<Record>,
}

#[derive(Default)]
pub(super) struct Runs {
    played: BTreeMap<RunId, Played>,
    added: u64,
    blank: Played,
}

impl Runs {
    pub fn add(&mut self) -> RunId {
        self.added += 1;
        RunId(self.added)
    }

    pub fn get(&self, id: RunId) -> &Played {
        self.played.get(&id).unwrap_or(&self.blank)
    }

    pub fn get_mut(&mut self, id: RunId) -> &mut Played {
        self.played.entry(id).or_default()
    }

    pub fn waiting_for(&self, key: &LevelKey) -> Option<RunId> {
        let waits = |played: &Played| {
            matches!(played.presence, Presence::Waiting { .. }) && played.key.as_ref() == Some(key)
        };
        self.played.iter().rev().find(|(_, played)| waits(played)).map(|(id, _)| *id)
    }

    /// Ends the waiting runs for whose key and host `ends` holds.
    pub fn end_waiting(&mut self, ends: impl Fn(&LevelKey, &str) -> bool) {
        for played in self.played.values_mut() {
            if let (Some(key), Presence::Waiting { host }) = (&played.key, &played.presence)
                && ends(key, host)
            {
                played.presence = Presence::Over;
            }
        }
    }

    pub fn drop_unused(&mut self, used: &[RunId]) {
        self.played.retain(|id, played| played.presence != Presence::Over || used.contains(id));
    }
}
