//! The runs that a game holds, and whether each one's level is there.

use std::collections::BTreeMap;

use crate::progress::Permanent;
use crate::{Id, LevelKey, OwnReload, Run, Scope};

/// Names one of a [`Game`](super::Game)'s runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RunId(u64);

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) enum Presence {
    InTree,
    /// Its level has left the tree. If the same level comes next, that was a reload.
    Waiting {
        /// The current scene's file while the level ran: its own, or its main scene's.
        host: Id,
    },
    /// A game of rooms, while a menu or another scene is shown.
    Away,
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
    /// The one scene that has been shown since its level left, if any. Empty if there were more.
    pub left_for: Option<Id>,
    /// The permanent flags and deaths as they were last saved.
    pub saved_permanent: Option<Permanent>,
    /// The level time as it was last saved.
    pub saved_level_time: f64,
    /// Whether anything else that no death takes back has changed since.
    pub has_unsaved_changes: bool,
}

impl Played {
    /// Whether a level that starts may continue it.
    pub fn is_waiting(&self) -> bool {
        matches!(self.presence, Presence::Waiting { .. } | Presence::Away)
    }

    pub fn scope(&self) -> Scope {
        self.key.as_ref().map_or(Scope::Level, |key| key.scope)
    }

    /// What comes next is no reload.
    pub fn stop_expecting_reload(&mut self) {
        if self.is_waiting() {
            self.presence =
                if self.scope() == Scope::Game { Presence::Away } else { Presence::Over };
        }
    }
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

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (RunId, &Played)> {
        self.played.iter().map(|(id, played)| (*id, played))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Played> {
        self.played.values_mut()
    }

    pub fn waiting_for(&self, key: &LevelKey) -> Option<RunId> {
        let fits =
            |played: &Played| played.key.as_ref().is_some_and(|own| own.shares_progress_with(key));
        self.iter().rfind(|(_, played)| played.is_waiting() && fits(played)).map(|(id, _)| id)
    }

    pub fn drop_unused(&mut self, is_used: impl Fn(RunId) -> bool) {
        self.played.retain(|id, played| played.presence != Presence::Over || is_used(*id));
    }
}
